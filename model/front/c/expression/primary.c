// Unary and postfix expressions, casts, and what they start from.
#include "model/front/c/parser.h"

static const char foreign_words[] =
    "goto switch case default struct class union enum asm __asm__ __asm new delete this try throw "
    "catch template namespace operator";

static Operand step(Parser *p, Operand object, const Token *mark, Span span) {
    c_refuse_overloaded(p, mark->text, &object, 1);
    Operand one = c_value_from(c_integer(p, TYPE_I32, 1, span));
    object.span = span;
    return c_apply_binary(p, token_is(mark, "++") ? OP_ADD : OP_SUBTRACT, object, one);
}

// Where the old value cannot be used, no copy of it is made.
static Operand step_after(Parser *p, Operand object, const Token *first) {
    const Token *mark = c_next(p);
    Span span = span_join(object.span, mark->span);
    c_refuse_overloaded(p, mark->text,
                        (Operand[]){object, c_value_from(c_integer(p, TYPE_I32, 0, span))}, 2);
    Operand old = c_value_of(p, object);
    bool is_statement = first == p->statement_start && (c_at(p, ";") || c_at(p, ")"));
    if (!is_statement)
        old = c_pin_object(p, old);
    c_store(p, object, step(p, old, mark, span), span);
    old.span = span;
    return old;
}

Operand parse_construction(Parser *p, const CType *type, Span start) {
    if (c_at(p, "{"))
        return parse_braced_value(p, type);
    if (type->record)
        return parse_record_value(p, type, true, start);
    Operands arguments = parse_arguments(p);
    Span span = c_span_since(p, start);
    if (arguments.count == 1)
        return c_cast(p, arguments.items[0], type, span);
    bool is_short = arguments.count > 0 && arguments.count < type->width && !type->is_dim3;
    if (!type_is_number(type->scalar) || type->target || arguments.count > type->width || is_short)
        return c_fail(p, span, "a %s cannot be made from %zu values", ctype_name(p->arena, type),
                      arguments.count);
    Operand value = {.type = ctype_plain(p->arena, type), .span = span};
    for (unsigned part = 0; part < type->width; part++) {
        const Expr *number = part < arguments.count ? c_number_of(p, arguments.items[part])
                                                    : c_integer(p, TYPE_I32, type->is_dim3, span);
        value.parts[part] = c_converted(p, number, type->scalar);
    }
    return value;
}

static Operand parse_named_cast(Parser *p) {
    const Token *word = c_next(p);
    c_expect(p, "<");
    const CType *type = parse_type(p);
    c_expect(p, ">");
    c_expect(p, "(");
    Operand operand = parse_expression(p);
    c_expect(p, ")");
    return (token_is(word, "reinterpret_cast") ? c_reinterpret : c_cast)(
        p, operand, type, c_span_since(p, word->span));
}

static Operand parse_file_macro(Parser *p, Name name) {
    bool is_host = c_sees_host_file(p) && preprocessor_defines(p->host_macros, name.text);
    Tokens tokens =
        preprocess(is_host ? p->host_macros : &p->file_macros, snippet_at(name.text, name.span));
    Frame *frame = arena_make(p->arena, Frame);
    frame->unit = is_host ? p->host_file : &p->file;
    Position before = c_jump_to(
        p, (Position){tokens.items, .frame = frame, .directives = frame->unit->directives});
    Operand operand = parse_expression(p);
    if (!c_at_end(p))
        c_fail(p, name.span, "the macro '%s' is not one expression", name.text);
    c_jump_to(p, before);
    return operand;
}

// False if the name means nothing of the user's.
static bool parse_declared(Parser *p, Found found, Name name, Operand *operand) {
    DeclarationList declarations = found.declarations;
    // Where nothing is in sight, a call's arguments may still lead to a function.
    bool may_be_found = c_in_file(p) && c_at(p, "(") && !found.library &&
                        names_get(&p->at.frame->unit->latest, name.text);
    if (declarations.count ? declaration_is_function(declarations.items[0]) : may_be_found)
        return parse_call(p, found, name, operand);
    if (declarations.count > 1)
        c_fail(p, name.span, "'%s' is declared on lines %u and %u; say which namespace is meant",
               name.text, span_locate(declarations.items[1]->name->span).line,
               span_locate(declarations.items[0]->name->span).line);
    if (declarations.count && p->launcher && declarations.items[0]->kind == DECLARES_VARIABLE &&
        declarations.items[0]->template_list)
        *operand = parse_variable_instance(p, declarations.items[0], name);
    else if (declarations.count)
        *operand = c_read_declared(p, declarations.items[0], name.span);
    return declarations.count;
}

static Operand parse_named(Parser *p) {
    Name name;
    Meaning meaning;
    if (!p->launcher || !parse_static_member(p, &meaning, &name)) {
        name = parse_name(p);
        meaning = c_resolve(p, &name);
    }
    Operand operand;
    // A variable called `sum` or `min` need not hide the function.
    if (meaning.symbol &&
        (!c_at(p, "(") || meaning.symbol->problem.message || meaning.symbol->operand.type->record))
        return c_read_symbol(p, meaning.symbol, name.span);
    if (p->launcher && !meaning.symbol && parse_launcher_name(p, name, meaning.found, &operand))
        return operand;
    if (!meaning.symbol && parse_declared(p, meaning.found, name, &operand))
        return operand;
    if (name_is_standard(name) &&
        (c_read_built_in(p, name, &operand) || parse_built_in_call(p, name, &operand)))
        return operand;
    if (meaning.symbol)
        return c_fail(p, name.span, "'%s' is not a function", name.text);
    if (!c_in_file(p) && parse_declared(p, c_resolve_unlisted(p, name).found, name, &operand))
        return operand;
    if (!c_in_file(p) && preprocessor_defines(&p->file_macros, name.text))
        return parse_file_macro(p, name);
    bool is_type = c_peek(p)->kind == TOKEN_NAME;
    return c_unknown_name(p, name, c_at(p, "(") ? "function" : is_type ? "type" : "name");
}

// A cast, as against the start of `(float(x) + 1)`.
static bool at_type_in_parentheses(Parser *p) {
    if (!c_at(p, "("))
        return false;
    const Token *open = p->at.token++;
    bool is_type = c_at_type(p);
    p->at.token = open;
    const Token *token = open + 1;
    while (is_type && (token->kind == TOKEN_NAME || token_is(token, "::")))
        token = token_is(token, "decltype") ? token_skip(token + 1) : token + 1;
    bool is_array_pointer = token_is(token, "(") && token_is(token_skip(token), "[");
    return is_type && (is_array_pointer || !token_is_any(token, "( {"));
}

static Operand parse_primary(Parser *p) {
    const Token *token = c_peek(p);
    Operand own;
    if (p->launcher && parse_launcher_primary(p, &own))
        return own;
    if (token->kind == TOKEN_NUMBER)
        return parse_number(p);
    if (token->kind == TOKEN_CHARACTER)
        return parse_character(p);
    if (token->kind == TOKEN_STRING) { // it can only be tested
        static const CType string = {SHAPE_FOREIGN, TYPE_BOOL, .width = 1};
        while (c_peek(p)->kind == TOKEN_STRING)
            c_next(p);
        return (Operand){
            .type = &string, token->span, .parts = {c_integer(p, TYPE_BOOL, true, token->span)}};
    }
    if (c_consume(p, "(")) {
        Operand operand = parse_expression(p);
        c_expect(p, ")");
        operand.span = c_span_since(p, token->span);
        return operand;
    }
    if (token_is(token, "["))
        return c_unsupported(p, token->span, "a lambda");
    if (token->kind != TOKEN_NAME && !token_is(token, "::")) {
        c_expected(p, "an expression");
        return c_value_of(p, c_void_value(token->span));
    }
    if (token_is_any(token, foreign_words))
        return c_unsupported(p, token->span, arena_format(p->arena, "'%s'", token->text));
    if (token_is_any(token, "static_cast reinterpret_cast const_cast"))
        return parse_named_cast(p);
    if (!c_at_type(p))
        return parse_named(p);
    const CType *type = parse_specifiers(p).type;
    return parse_construction(p, type, token->span);
}

static Operand parse_postfix(Parser *p) {
    const Token *first = c_peek(p);
    Operand operand = parse_primary(p);
    for (;;) {
        if (p->launcher && parse_launcher_postfix(p, &operand))
            continue;
        if (c_consume(p, "[")) {
            if (operand.type->shape == SHAPE_POINTER)
                operand = c_value_of(p, operand);
            Sequence sequence = c_sequence_start(p);
            Operand index = parse_expression(p);
            if (c_sequence_end(p, sequence))
                c_freeze(p, sequence, &operand, 1);
            c_expect(p, "]");
            operand = c_subscript(p, operand, index, c_span_since(p, operand.span));
        } else if (c_consume(p, ".")) {
            operand = c_member(p, operand, c_next(p));
        } else if (c_consume(p, "->")) {
            operand = c_dereference(p, operand, operand.span);
            operand = c_member(p, operand, c_next(p));
        } else if (c_at(p, "++") || c_at(p, "--")) {
            operand = step_after(p, operand, first);
        } else if (p->at.frame->dialect.is_yaml_scalar && c_unit_bytes(c_peek(p)->text)) {
            const Token *unit = c_next(p);
            operand = c_apply_binary(
                p, OP_MULTIPLY, operand,
                c_value_from(c_integer(p, TYPE_I64, c_unit_bytes(unit->text), unit->span)));
        } else {
            return operand;
        }
    }
}

static Operand parse_sizeof(Parser *p) {
    const Token *word = c_next(p);
    const CType *type;
    if (at_type_in_parentheses(p)) {
        c_next(p);
        type = parse_type(p);
        c_expect(p, ")");
    } else {
        Block unused = {0};
        Block *outer = build_into(&p->builder, &unused);
        bool is_hoisting = p->is_hoisting;
        uint32_t reads = c_begin_expression(p);
        p->is_hoisting = false;
        type = parse_unary(p).type;
        p->is_hoisting = is_hoisting;
        p->expression = reads;
        build_into(&p->builder, outer);
    }
    Span span = c_span_since(p, word->span);
    if (type->record)
        return c_value_from(c_integer(p, TYPE_U64, record_size(p, type, span), span));
    if (ctype_is_opaque(type) || ctype_is_void(type))
        return c_unsupported(p, span, "the size of a string, a class or void");
    Type size_type =
        p->at.frame->dialect.counts_in_64 || p->at.frame->dialect.widens ? TYPE_I64 : TYPE_U64;
    const Expr *count = c_converted(p, c_scalar_count(p, type, span), size_type);
    int64_t number, size = type_size(type->scalar);
    if (expr_is_number(count, &number) && number < INT32_MAX)
        return c_value_from(c_integer(p, size_type, number * size, span));
    return c_value_from(
        c_make(p, OP_MULTIPLY, size_type, span, count, c_integer(p, size_type, size, span), NULL));
}

static Operand parse_prefixed(Parser *p) {
    const Token *mark = c_peek(p);
    if (token_is(mark, "sizeof"))
        return parse_sizeof(p);
    if (at_type_in_parentheses(p)) {
        c_next(p);
        const CType *type = parse_type(p);
        c_expect(p, ")");
        Operand operand = c_at(p, "{") ? parse_braced_value(p, type) : parse_unary(p);
        return c_cast(p, operand, type, c_span_since(p, mark->span));
    }
    if (mark->kind == TOKEN_NAME ? !token_is(mark, "not")
                                 : !token_is_any(mark, "- + ! ~ * & ++ --"))
        return parse_postfix(p);
    c_next(p);
    Operand operand = parse_unary(p);
    Span span = c_span_since(p, mark->span);
    if (token_is_any(mark, "* &"))
        c_refuse_overloaded(p, mark->text, &operand, 1);
    if (token_is(mark, "*"))
        return c_dereference(p, operand, span);
    if (token_is(mark, "&"))
        return c_address_of(p, operand, span);
    if (token_is_any(mark, "++ --"))
        return c_store(p, operand, step(p, operand, mark, span), span);
    return c_apply_unary(p, mark, operand);
}

Operand parse_unary(Parser *p) {
    c_nest(p);
    Operand operand = parse_prefixed(p);
    c_unnest(p);
    return operand;
}
