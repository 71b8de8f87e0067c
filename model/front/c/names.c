// Scopes: what a name means where it stands.
#include "model/front/c/parser.h"

enum { SYMBOLS_FOR_ONE_TOKEN = 8, SLIP = 2 /* letters that are mistyped */ };

Name parse_name(Parser *p) {
    const Token *first = c_peek(p);
    Text qualifier = {.arena = p->arena};
    if (c_consume(p, "::"))
        text_add(&qualifier, "::");
    while (c_peek(p)->kind == TOKEN_NAME && token_is(c_peek(p) + 1, "::")) {
        text_add(&qualifier, "%s::", c_next(p)->text);
        c_next(p);
    }
    if (c_peek(p)->kind != TOKEN_NAME)
        c_expected(p, "a name");
    const char *text = c_next(p)->text;
    return (Name){qualifier.length ? text_string(&qualifier) : "", text,
                  c_span_since(p, first->span), first};
}

bool name_is_standard(Name name) {
    const char *qualifier = name.qualifier + strspn(name.qualifier, ":");
    return !*qualifier || token_is_any(&(Token){.text = qualifier}, "std:: cuda::std:: cuda::");
}

static const Symbol *find_local(Parser *p, const char *name, const Symbol *end) {
    size_t steps = 0;
    const Symbol *symbol = p->at.locals;
    for (; symbol && symbol != end; symbol = symbol->outer, steps++)
        if (symbol->name[0] == name[0] && strcmp(symbol->name, name) == 0)
            break;
    c_charge(p, steps / SYMBOLS_FOR_ONE_TOKEN);
    return symbol == end ? NULL : symbol;
}

// What the spec takes from its file. The host cannot call a function that is only __device__, so a
// spec that names one means the device's.
static DeclarationList find_in_file(Parser *p, const char *qualifier, const char *name) {
    DeclarationList found = {0};
    if (c_sees_host_file(p))
        found = unit_find(p->arena, p->host_file, qualifier, name);
    bool is_for_host = false;
    array_each (declaration, &found)
        is_for_host |= !declaration_says(*declaration, "__device__") ||
                       declaration_says(*declaration, "__host__");
    return is_for_host ? found : unit_find(p->arena, &p->file, qualifier, name);
}

// The spec's own functions may stand in any order.
Viewpoint c_viewpoint(const Parser *p) {
    const Frame *frame = p->at.frame;
    return (Viewpoint){frame->space ? frame->space : "",
                       c_in_file(p) && frame->function ? frame->function->first : NULL,
                       p->at.directives};
}

Meaning c_resolve(Parser *p, Name *name) {
    const Frame *frame = p->at.frame;
    const Symbol *symbol = *name->qualifier ? NULL : find_local(p, name->text, NULL);
    if (!symbol && !*name->qualifier && !frame->unit)
        symbol = names_get(&p->globals, name->text);
    if (symbol && !symbol->used)
        return (Meaning){.symbol = symbol};
    Unit *unit = frame->unit ? frame->unit : &p->functions;
    Found found = symbol ? *symbol->used
                         : unit_lookup(p->arena, unit, c_viewpoint(p), name->qualifier, name->text);
    const char *listed = unit->is_file ? NULL : names_get(&p->imported, name->text);
    if (!found.declarations.count && listed)
        found.declarations =
            find_in_file(p, *name->qualifier ? name->qualifier : listed, name->text);
    if (p->launcher && !symbol)
        found = launcher_lookup(p, *name, found);
    if (found.library)
        name->qualifier = found.library;
    c_charge(p, found.declarations.count / 2);
    return (Meaning){.found = found};
}

Meaning c_resolve_unlisted(Parser *p, Name name) {
    if (c_in_file(p))
        return (Meaning){0};
    return (Meaning){.found.declarations = find_in_file(p, name.qualifier, name.text)};
}

static void refuse_second(Parser *p, Span span, const Symbol *earlier) {
    if (earlier && *earlier->name && !earlier->used)
        c_fail(p, span, "'%s' is already declared on line %u", earlier->name,
               span_locate(earlier->span).line);
}

Symbol *c_declare(Parser *p, const Token *name, Operand operand) {
    Symbol *symbol = arena_make(p->arena, Symbol);
    *symbol = (Symbol){name ? name->text : "", name ? name->span : operand.span, operand,
                       .is_late = p->at.frame->leave.is_taken, .outer = p->at.locals};
    refuse_second(p, symbol->span, find_local(p, symbol->name, p->at.frame->block_start));
    p->at.locals = symbol;
    return symbol;
}

Symbol *c_declare_global(Parser *p, const char *name, Span span, Operand operand) {
    refuse_second(p, span, names_get(&p->globals, name));
    Symbol *symbol = arena_make(p->arena, Symbol);
    operand.type = ctype_const(p->arena, operand.type);
    *symbol = (Symbol){name, span, operand, .is_host_value = operand.type->scalar != TYPE_POINTER};
    names_set(p->arena, &p->globals, name, symbol);
    return symbol;
}

static bool is_known_on_host(const Parser *p, const Operand *operand) {
    const Expr *value = operand->cells.count ? operand->cells.items[0] : operand->parts[0];
    if (!value || value->op != OP_VARIABLE)
        return value && value->op == OP_CONSTANT;
    return p->builder.spec->variables.items[value->variable].storage == STORAGE_HOST;
}

static Operand read_on_host(Parser *p, const Symbol *symbol, Span span) {
    if (!symbol->initializer.token)
        return c_fail(p, span, "'%s' is not known before the launch, as an extent must be",
                      symbol->name);
    Span last = p->last;
    Position before = c_jump_to(p, symbol->initializer);
    Operand value = c_convert(p, parse_conditional(p), symbol->operand.type);
    c_jump_to(p, before);
    p->last = last;
    return value;
}

Operand c_read_symbol(Parser *p, const Symbol *symbol, Span span) {
    if (symbol->problem.message)
        return c_fail(p, span, "'%s' is needed here, and %s", symbol->name,
                      symbol->problem.message);
    if (symbol->alias)
        return c_fail(p, span, "'%s' is a type, where a value is needed", symbol->name);
    if (ctype_is_void(symbol->operand.type))
        return c_unsupported(
            p, span, arena_format(p->arena, "using '%s' before it has a value", symbol->name));
    Operand operand = symbol->operand;
    if (p->is_hoisting && !is_known_on_host(p, &operand))
        operand = read_on_host(p, symbol, span);
    else if (p->builder.storage == STORAGE_HOST && operand.type->shape == SHAPE_POINTER &&
             operand.parts[0] && symbol == names_get(&p->globals, symbol->name))
        return c_fail(p, span, "the buffer '%s' cannot be used before the launch", symbol->name);
    operand.span = span;
    if (operand.parts[0])
        operand.parts[0] = c_placed(p, operand.parts[0], span);
    p->has_read_late |= symbol->is_host_value && symbol->is_late;
    if (!p->at.frame->dialect.widens || !symbol->is_host_value || !ctype_is_number(operand.type) ||
        !type_is_integer(operand.type->scalar))
        return operand;
    return c_convert(p, operand, ctype_scalar(TYPE_I64));
}

static void offer_all(Suggestion *suggestion, const Names *names) {
    for (size_t slot = 0; slot < names->capacity; slot++)
        if (names->slots[slot].value)
            suggestion_offer(suggestion, names->slots[slot].name);
}

static bool is_of_a_library(Name name) {
    static const char *const stems[] = {"__",    "atomic", "printf", "memcpy",
                                        "std::", "cuda",   "cg::",   "cooperative_groups::",
                                        "cub::", "cute::", "wmma::", "nvcuda::"};
    const char *qualifier = name.qualifier + strspn(name.qualifier, ":");
    const char *start = *qualifier ? qualifier : name.text;
    for (size_t i = 0; i < COUNT_OF(stems); i++)
        if (strncmp(start, stems[i], strlen(stems[i])) == 0)
            return true;
    return false;
}

static const char *where_it_may_be(Parser *p, Name name) {
    if (c_in_file(p) && p->file_macros.missing_header)
        return arena_format(
            p->arena,
            "; the header \"%s\" was not found, so list its folder under `source.include`",
            p->file_macros.missing_header);
    if (c_in_file(p) && token_is_capitals(&(Token){TOKEN_NAME, .text = name.text}))
        return "; if the build defines it, give it under `source.defines`";
    if (p->launcher)
        return "; a function or constant under `functions` can stand in for it";
    return c_in_file(p) ? "; if it is a library's, add `compile: true` under `source`" : "";
}

Operand c_unknown_name(Parser *p, Name name, const char *kind) {
    const Unit *unit = p->at.frame->unit;
    if (unit && !c_in_file(p) && names_get(&p->globals, name.text))
        return c_fail(p, name.span, "a function sees only its arguments; pass '%s' as one",
                      name.text);
    Suggestion suggestion = {.word = name.text};
    for (const Symbol *symbol = p->at.locals; symbol; symbol = symbol->outer)
        suggestion_offer(&suggestion, symbol->name);
    if (!unit)
        offer_all(&suggestion, &p->globals);
    offer_all(&suggestion, unit ? &unit->latest : &p->functions.latest);
    c_offer_built_in_values(&suggestion);
    c_offer_built_in_functions(&suggestion);
    ctype_offer_names(&suggestion);
    const char *whole = arena_format(p->arena, "%s%s", name.qualifier, name.text);
    if (!*name.qualifier && suggestion.nearest && suggestion.distance <= SLIP &&
        strcmp(suggestion.nearest, name.text) != 0)
        return c_fail(p, name.span, "unknown %s '%s'%s", kind, whole,
                      suggestion_text(p->arena, &suggestion));
    if (is_of_a_library(name) || (*name.qualifier && !p->file_macros.missing_header))
        return c_unsupported(p, name.span, arena_format(p->arena, "'%s'", whole));
    return c_fail(p, name.span, "unknown %s '%s'%s", kind, whole, where_it_may_be(p, name));
}

Position c_inside(Parser *p, Declaration *declaration, const Token *token) {
    Frame *frame = arena_make(p->arena, Frame);
    *frame = (Frame){declaration, declaration->unit, .space = declaration->space,
                     .block_start = declaration->scope};
    return (Position){token, declaration->scope, .frame = frame,
                      .directives = declaration->unit->is_file ? declaration->directives
                                                               : declaration->unit->directives};
}
