// A launcher's lambdas. Each is a function that sees the names around it, and is inlined as any is.
#include "model/front/c/launcher/launcher.h"

static bool is_listed(const Token *captures, const char *name, bool by_reference) {
    for (const Token *token = captures + 1, *end = token_skip(captures); token < end; token++)
        if (token_is(token, name) && token_is(token - 1, "&") == by_reference)
            return true;
    return false;
}

// What it captures by value is copied where the lambda is written.
static const Symbol *capture(Parser *p, const Token *captures, TokenRange code) {
    bool copies_all = token_is(captures + 1, "=");
    for (const Token *token = captures + 1 + copies_all, *end = token_skip(captures); token < end;
         token++)
        if (token_is_any(token, "= this ..."))
            c_unsupported(p, token->span, "this capture");
    Frame *frame = p->at.frame;
    const Symbol *outer = p->at.locals, *block_start = frame->block_start;
    Names seen = {0};
    frame->block_start = outer;
    for (const Token *token = code.first; token < code.end && !c_failed(p); token++) {
        if (token->kind != TOKEN_NAME || names_get(&seen, token->text))
            continue;
        names_set(p->arena, &seen, token->text, p);
        const Symbol *symbol = c_resolve(p, &(Name){"", token->text, token->span, token}).symbol;
        // What a reference to const refers to may still change.
        if (symbol && symbol->operand.place != PLACE_NONE &&
            (!symbol->operand.type->is_const || symbol->declared) &&
            (copies_all ? !is_listed(captures, token->text, true)
                        : is_listed(captures, token->text, false))) {
            if (symbol->operand.type->shape == SHAPE_ARRAY)
                c_unsupported(p, token->span, "a copy of an array in a lambda");
            c_bind_name(p, token, symbol->operand.type, &symbol->operand);
        }
    }
    const Symbol *scope = c_declare(p, NULL, c_void_value(captures->span));
    p->at.locals = outer;
    frame->block_start = block_start;
    return scope;
}

// The lambda's text as that of a function with a name and a list of parameters.
static Declaration *as_function(Parser *p, Span span, TokenRange code, const Token *body) {
    Tokens tokens = {0};
    array_push(p->arena, &tokens, {TOKEN_NAME, .text = "lambda", .span = span});
    if (!token_is(code.first, "(")) {
        array_push(p->arena, &tokens, {TOKEN_MARK, .text = "(", .span = span});
        array_push(p->arena, &tokens, {TOKEN_MARK, .text = ")", .span = span});
    }
    size_t body_place = tokens.count + (size_t)(body - code.first);
    for (const Token *token = code.first; token < code.end; token++)
        array_push(p->arena, &tokens, *token);
    array_push(p->arena, &tokens, {TOKEN_END, .text = "", .span = span});
    c_charge(p, tokens.count);
    const Frame *frame = p->at.frame;
    Declaration function = {DECLARES_FUNCTION,
                            frame->unit,
                            frame->space,
                            frame->function->first,
                            tokens.items + tokens.count - 1,
                            tokens.items,
                            .specifiers = tokens.items,
                            .parameters = tokens.items + 1,
                            .body = tokens.items + body_place,
                            .directives = p->at.directives};
    return arena_copy(p->arena, &function, 1, sizeof function);
}

Operand parse_lambda(Parser *p) {
    const Token *captures = c_peek(p);
    c_skip_brackets(p);
    TokenRange code = {.first = c_peek(p)};
    while (!c_at_end(p) && !c_at(p, "{") && !c_at(p, ";")) {
        if (c_at(p, "mutable") || (c_at(p, "<") && c_peek(p) == code.first))
            c_unsupported(p, c_peek(p)->span, "a lambda that is mutable or has a template list");
        c_skip_brackets(p);
    }
    const Token *body = c_peek(p);
    if (!c_at(p, "{") || !p->at.frame->function)
        return c_unsupported(p, captures->span, "this lambda");
    c_skip_brackets(p);
    code.end = p->at.token;
    Record *record = arena_make(p->arena, Record);
    *record = (Record){
        .cell_count = 1, .is_read = true, .call = as_function(p, captures->span, code, body)};
    record->call->scope = capture(p, captures, code);
    const CType *type =
        arena_copy(p->arena, &(CType){SHAPE_RECORD, .width = 1, .record = record}, 1, sizeof *type);
    return record_new_cells(p, NULL, type, captures->span);
}
