// Template arguments as text for nvcc, which reads them at the end of the file.
#include "model/eval/eval.h"
#include "model/front/c/launcher/launcher.h"

const CType *launcher_foreign_type(Parser *p, const char *spelling) {
    return arena_copy(p->arena, &(CType){SHAPE_FOREIGN, .width = 1, .spelling = spelling}, 1,
                      sizeof(CType));
}

const char *spell_number(Arena *arena, Type type, uint64_t bits) {
    static const char *const suffixes[TYPE_COUNT] = {
        [TYPE_U32] = "u", [TYPE_I64] = "l", [TYPE_U64] = "ul"};
    if (type == TYPE_BOOL)
        return bits ? "true" : "false";
    Wide number = integer_decode(type, bits);
    return arena_format(arena, number < 0 ? "(%s%s)" : "%s%s", wide_string(arena, number),
                        suffixes[type] ? suffixes[type] : "");
}

const char *spell_argument(Parser *p, const TemplateArgument *argument) {
    const char *type = argument->type ? ctype_spelling(p->arena, argument->type) : NULL;
    if (argument->type && !type)
        c_unsupported(p, p->last, "a lambda or an array as a template argument");
    if (argument->type)
        return type;
    const Expr *value = c_integer_of(p, argument->value);
    if (value->op != OP_CONSTANT)
        return NULL;
    const char *number = spell_number(p->arena, value->type, value->bits);
    const char *enumeration = argument->value.type->enumeration;
    return enumeration && !strstr(enumeration, "::enum") && strcmp(enumeration, "enum") != 0
               ? arena_format(p->arena, "static_cast<%s>(%s)", enumeration, number)
               : number;
}

static const char *spell_symbol(Parser *p, const Symbol *symbol, Span span) {
    TemplateArgument argument = {.type = symbol->alias};
    if (!symbol->alias)
        argument.value = c_value_of(p, c_read_symbol(p, symbol, span));
    const char *text = spell_argument(p, &argument);
    if (!text)
        c_fail(p, span,
               "'%s' must have one value here, since only nvcc can read what it is part of",
               symbol->name);
    return text ? text : "";
}

// The launcher's own names give way to what they stand for, and the file's get their namespaces.
static const char *parse_spelled_name(Parser *p) {
    Name name = parse_name(p);
    Meaning meaning = c_resolve(p, &name);
    if (meaning.symbol)
        return spell_symbol(p, meaning.symbol, name.span);
    const Declaration *found =
        meaning.found.declarations.count ? meaning.found.declarations.items[0] : NULL;
    if (found && (found->scope || found->unit == &p->functions))
        c_unsupported(p, name.span, "this name, in a template argument that only nvcc can read,");
    if (found || !*name.qualifier || *name.qualifier == ':')
        return arena_format(p->arena, "%s%s", found ? found->space : name.qualifier, name.text);
    p->at.token = name.first; // its first part may be a class of the user's
    Name first = {"", c_next(p)->text, name.first->span, name.first};
    meaning = c_resolve(p, &first);
    found = meaning.found.declarations.count ? meaning.found.declarations.items[0] : NULL;
    return meaning.symbol ? spell_symbol(p, meaning.symbol, first.span)
                          : arena_format(p->arena, "%s%s", found ? found->space : "", first.text);
}

const CType *parse_spelling(Parser *p, const char *ends) {
    const Token *first = c_peek(p), *end = first;
    while (end->kind != TOKEN_END && !token_is_any(end, ends) && !token_is(end, ";"))
        end = token_is(end, "<") ? token_skip_angles(end) : token_skip(end);
    Text text = {.arena = p->arena};
    while (!c_at_end(p) && p->at.token < end) {
        const Token *token = c_peek(p);
        bool is_member = token > first && token_is_any(token - 1, ":: . -> template");
        text_add(&text, "%s", token > first && token->follows_space ? " " : "");
        text_add(&text, "%s",
                 token->kind == TOKEN_NAME && !is_member ? parse_spelled_name(p) : c_next(p)->text);
    }
    if (!text.length)
        c_expected(p, "a type");
    return launcher_foreign_type(p, text_string(&text));
}
