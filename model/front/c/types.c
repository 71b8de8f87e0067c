// Parses specifiers and declarators.
#include "model/front/c/parser.h"

enum { MAX_DECLARATOR_LEVELS = 16, MAX_ALIGN = 1 << 16 };

static const char idle_words[] =
    "register inline __restrict__ __restrict restrict __device__ __host__ __global__ "
    "__forceinline__ __noinline__ __inline__ __inline __constant__ __grid_constant__ typename";
static const char marking_words[] = "const volatile constexpr static extern typedef __shared__";
static const char integer_words[] = "signed unsigned char short int long";

// Skips what follows the name of a class. A member of one might be any type.
static const CType *skip_foreign_type(Parser *p) {
    static const CType foreign = {SHAPE_FOREIGN, .width = 1};
    if (c_at(p, "<"))
        p->at.token = token_skip_angles(c_peek(p));
    if (c_at(p, "::"))
        c_unsupported(p, c_peek(p)->span, "a member of a class");
    return &foreign;
}

const CType *parse_declared_type(Parser *p, const Declaration *declaration,
                                 Specifiers *specifiers) {
    p->at.token = declaration->specifiers;
    *specifiers = parse_specifiers(p);
    for (const Token *token = c_peek(p); !c_failed(p) && token < declaration->name;
         token = token_skip(token))
        if (token_is(token, ","))
            p->at.token = token + 1;
    const Token *name;
    const CType *type = parse_declarator(p, specifiers->type, &name);
    parse_trailing_attributes(p, specifiers);
    if (name != declaration->name)
        c_unsupported(p, declaration->name->span, "this declarator");
    return specifiers->is_constexpr ? ctype_const(p->arena, type) : type;
}

static const CType *declared_type(Parser *p, Declaration *declaration, Name name) {
    if (declaration->kind == DECLARES_ENUM)
        return c_enum_type(p, declaration);
    if (declaration->kind == DECLARES_RECORD && p->launcher)
        return parse_record_type(p, declaration, name);
    if (declaration->kind == DECLARES_ALIAS && declaration->template_list && p->launcher)
        return parse_alias_instance(p, declaration, name);
    if (declaration->kind == DECLARES_RECORD && p->is_probing)
        return skip_foreign_type(p);
    if (declaration->kind == DECLARES_RECORD || declaration->template_list)
        return c_unsupported(p, name.span,
                             arena_format(p->arena, "the %s '%s'",
                                          declaration->kind == DECLARES_RECORD ? "struct or class"
                                                                               : "alias template",
                                          name.text))
            .type;
    declaration->is_used = true;
    Position before = c_jump_to(p, c_inside(p, declaration, declaration->name + 2));
    bool is_using = token_is(declaration->name + 1, "=");
    const CType *type =
        is_using ? parse_type(p) : parse_declared_type(p, declaration, &(Specifiers){0});
    if (!c_at(p, ";") && !c_at(p, ","))
        c_unsupported(p, c_peek(p)->span, "this form of a type");
    c_jump_to(p, before);
    p->last = name.span;
    return type;
}

const CType *parse_type_meant(Parser *p, Meaning meaning, Name name) {
    if (meaning.symbol)
        return meaning.symbol->alias;
    Declaration *meant = NULL; // of `typedef struct S S;` and the struct, the struct
    array_each (declaration, &meaning.found.declarations)
        if (!meant || (meant->kind == DECLARES_ALIAS && (*declaration)->kind == DECLARES_RECORD))
            meant = *declaration;
    return meant && declaration_is_type(meant) ? declared_type(p, meant, name) : NULL;
}

static bool at_name(const Parser *p) {
    return c_peek(p)->kind == TOKEN_NAME || (c_at(p, "::") && c_peek(p)[1].kind == TOKEN_NAME);
}

// Reads a name if it is that of a type. With NULL for `type`, it only looks.
static bool accept_type_name(Parser *p, const CType **type) {
    if (!at_name(p))
        return false;
    const Token *start = p->at.token;
    Span last = p->last;
    Name name;
    Meaning meaning;
    if (!p->launcher || !parse_static_member(p, &meaning, &name)) {
        name = parse_name(p);
        meaning = c_resolve(p, &name);
    }
    const CType *found = meaning.symbol ? meaning.symbol->alias : NULL;
    if (!meaning.symbol && !meaning.found.declarations.count) {
        found = name_is_standard(name) ? ctype_named(p->arena, name.text) : NULL;
        if (!found)
            meaning = c_resolve_unlisted(p, name);
    }
    bool is_type = found || (meaning.found.declarations.count &&
                             declaration_is_type(*meaning.found.declarations.items));
    if (is_type && type) {
        *type = found ? found : parse_type_meant(p, meaning, name);
    } else {
        p->at.token = start;
        p->last = last;
    }
    return is_type;
}

// A type that a library's namespace or the compiler declares is taken for a class, unless it is
// named as the standard library's aliases are.
bool c_at_foreign_type(Parser *p) {
    if (!p->is_probing || !at_name(p))
        return false;
    const Token *start = p->at.token;
    Name name = parse_name(p);
    Meaning meaning = c_resolve(p, &name);
    size_t length = strlen(name.text);
    bool is_alias = length > 2 && strcmp(name.text + length - 2, "_t") == 0;
    bool is_class = name_is_standard(name)
                        ? !is_alias && (c_at(p, "<") || strncmp(name.text, "__", 2) == 0 ||
                                        strcmp(name.text, "string") == 0)
                        : !is_alias || strstr(name.text, "half") || strstr(name.text, "float");
    p->at.token = start;
    return is_class && !meaning.symbol && !meaning.found.declarations.count &&
           !token_is_any(&(Token){.text = name.text}, "numeric_limits is_same is_same_v");
}

static bool at_member_of_decltype(const Parser *p) {
    return p->launcher && c_at(p, "decltype") && token_is(token_skip(c_peek(p) + 1), "::");
}

bool c_at_type(Parser *p) {
    const Token *token = c_peek(p);
    if (token->kind != TOKEN_NAME || at_member_of_decltype(p))
        return accept_type_name(p, NULL) || (c_at(p, "[") && token_is(token + 1, "["));
    return token_is_any(token, integer_words) || token_is_any(token, marking_words) ||
           token_is_any(token, idle_words) || (p->launcher && token_is(token, "struct")) ||
           token_is_any(token, "auto decltype __align__ alignas __attribute__") ||
           accept_type_name(p, NULL);
}

static const CType *integer_type(const unsigned counts[]) {
    enum { SIGNED, UNSIGNED, CHAR, SHORT, INT, LONG };
    Type type = counts[CHAR]    ? TYPE_I8
                : counts[SHORT] ? TYPE_I16
                : counts[LONG]  ? TYPE_I64
                                : TYPE_I32;
    bool is_twin = counts[LONG] > 1 || (counts[CHAR] && !counts[SIGNED]);
    return (is_twin ? ctype_twin : ctype_scalar)(type + (counts[UNSIGNED] > 0));
}

static bool accept_integer_word(Parser *p, unsigned counts[]) {
    static const char *const words[] = {"signed", "unsigned", "char", "short", "int", "long"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (c_consume(p, words[i]))
            return ++counts[i];
    return false;
}

static uint32_t parse_alignment(Parser *p) {
    c_expect(p, "(");
    if (c_at_type(p) && !token_is(c_peek(p) + 1, "(")) {
        const CType *type = ctype_leaf(parse_type(p));
        c_expect(p, ")");
        if (ctype_is_opaque(type))
            c_unsupported(p, p->last, "the alignment of a class");
        return ctype_alignment(type);
    }
    const Expr *bytes = parse_hoisted(p);
    c_expect(p, ")");
    int64_t align;
    if (!expr_is_number(bytes, &align) || align < 1 || align > MAX_ALIGN || (align & (align - 1))) {
        c_fail(p, bytes->span, "an alignment must be a constant power of two");
        return 0;
    }
    return (uint32_t)align;
}

// A bare name or member has the type that it was declared with. Any other lvalue is a reference.
const CType *parse_decltype(Parser *p) {
    const Token *end = token_skip(c_peek(p)) - 1;
    Block unused = {0};
    Block *outer = build_into(&p->builder, &unused);
    bool is_hoisting = p->is_hoisting;
    p->is_hoisting = false;
    c_expect(p, "(");
    const Token *first = c_peek(p), *token = first;
    Operand operand = parse_expression(p);
    c_expect(p, ")");
    p->is_hoisting = is_hoisting;
    build_into(&p->builder, outer);
    if (c_failed(p))
        return operand.type;
    while (token < end && (token->kind == TOKEN_NAME || token_is(token, "::")))
        token++;
    bool is_member = token_is_any(end - 2, ". ->");
    for (const Token *at = first; at < end - 2; at = token_skip(at))
        is_member &= at->kind != TOKEN_MARK || token_is_any(at, ". -> :: [ (");
    if (is_member)
        return ctype_plain(p->arena, operand.type);
    if (token < end)
        return c_is_object(&operand) || operand.type->is_const
                   ? ctype_reference(p->arena, operand.type, operand.is_expiring)
                   : operand.type;
    const Symbol *symbol =
        first + 1 == end ? c_resolve(p, &(Name){"", first->text, .first = first}).symbol : NULL;
    if (symbol && symbol->is_host_value)
        return ctype_plain(p->arena, operand.type);
    return symbol && symbol->declared ? symbol->declared : operand.type;
}

// GNU's attributes say nothing that matters here, but for these.
static void parse_gnu_attributes(Parser *p, Specifiers *specifiers) {
    const Token *end = token_skip(c_peek(p));
    while (!c_at_end(p) && p->at.token < end) {
        const Token *word = c_next(p);
        if (token_is_any(word, "aligned __aligned__") && c_at(p, "(") && specifiers)
            specifiers->align = parse_alignment(p);
        else if (token_is_any(word, "mode __mode__ vector_size __vector_size__ ext_vector_type "
                                    "shared cleanup enable_if"))
            c_unsupported(p, word->span, arena_format(p->arena, "the attribute '%s'", word->text));
    }
}

static bool accept_alignment(Parser *p, Specifiers *specifiers) {
    if (c_consume(p, "__attribute__"))
        parse_gnu_attributes(p, specifiers);
    else if (c_consume(p, "__align__") || c_consume(p, "alignas"))
        specifiers->align = parse_alignment(p);
    else
        return false;
    return true;
}

void parse_trailing_attributes(Parser *p, Specifiers *specifiers) {
    while (accept_alignment(p, specifiers))
        continue;
}

// In a file, a name in capitals before the type is a macro of a header that was not read.
static bool accept_decoration(Parser *p, bool has_type) {
    const Token *token = c_peek(p);
    if (token_is(token, "[") && token_is(token + 1, "[")) {
        c_skip_brackets(p);
        return true;
    }
    if (token_is_any(token, p->launcher ? "enum struct mutable" : "enum") &&
        token[1].kind == TOKEN_NAME && !token_is_any(token + 2, "{ :"))
        return c_next(p);
    bool is_macro = false;
    if (c_in_file(p) && token_is_capitals(token) && !accept_type_name(p, NULL)) {
        const Token *after = token_is(token + 1, "(") ? token_skip(token + 1) : token + 1;
        is_macro = after->kind == TOKEN_NAME && (has_type || !token_is_any(after + 1, ", ) = ;"));
    }
    if (c_consume(p, "__attribute__")) {
        parse_gnu_attributes(p, NULL);
        return true;
    }
    if (is_macro)
        preprocessor_note(
            &p->file_macros,
            "'%s' is not defined, and was taken for a macro that changes nothing; if it "
            "does, give it under `source.defines`",
            token->text);
    if (!is_macro && !token_is_attribute(token) && !token_is_any(token, idle_words))
        return false;
    c_next(p);
    if (c_at(p, "(") && !token_is_any(token, idle_words))
        c_skip_brackets(p);
    return true;
}

static void refuse_missing_type(Parser *p) {
    if (token_is_any(c_peek(p), "struct class union enum thread_local"))
        c_unsupported(p, c_peek(p)->span, arena_format(p->arena, "'%s'", c_peek(p)->text));
    else if (at_name(p))
        c_unknown_name(p, parse_name(p), "type");
    else
        c_expected(p, "a type");
}

Specifiers parse_specifiers(Parser *p) {
    static const CType open = {SHAPE_OPEN, .width = 1};
    Specifiers specifiers = {0};
    unsigned counts[6] = {0};
    bool is_const = false, is_volatile = false, is_integer = false;
    c_nest(p);
    while (!c_at_end(p)) {
        bool has_type = specifiers.type || is_integer;
        if (token_is_any(c_peek(p), marking_words)) {
            const Token *word = c_next(p);
            is_const |= token_is(word, "const");
            is_volatile |= token_is(word, "volatile");
            specifiers.is_constexpr |= token_is(word, "constexpr");
            specifiers.is_static |= token_is(word, "static");
            specifiers.is_extern |= token_is(word, "extern");
            specifiers.is_typedef |= token_is(word, "typedef");
            specifiers.is_shared |= token_is(word, "__shared__");
            if (token_is(word, "extern") && c_peek(p)->kind == TOKEN_STRING)
                c_next(p);
        } else if (accept_alignment(p, &specifiers)) {
            continue;
        } else if (!specifiers.type && accept_integer_word(p, counts)) {
            is_integer = true;
        } else if (!has_type && c_consume(p, "auto")) {
            specifiers.type = &open;
        } else if (!has_type && !at_member_of_decltype(p) && c_consume(p, "decltype")) {
            specifiers.type = parse_decltype(p);
        } else if (!accept_decoration(p, has_type) &&
                   (has_type || !accept_type_name(p, &specifiers.type))) {
            if (has_type || !c_at_foreign_type(p))
                break;
            parse_name(p);
            specifiers.type = skip_foreign_type(p);
        }
    }
    c_unnest(p);
    if (is_integer && c_at(p, "double"))
        c_unsupported(p, c_peek(p)->span, "'long double'");
    if (!specifiers.type && !is_integer)
        refuse_missing_type(p);
    if (!specifiers.type)
        specifiers.type = integer_type(counts);
    if (is_const)
        specifiers.type = ctype_const(p->arena, specifiers.type);
    if (is_volatile)
        specifiers.type = ctype_volatile(p->arena, specifiers.type);
    return specifiers;
}

static void limit_levels(Parser *p, const CType *type) {
    unsigned levels = 0;
    for (; type; type = type->target)
        levels++;
    if (levels > MAX_DECLARATOR_LEVELS)
        c_fail(p, p->last, "this type nests deeper than the limit of %d levels",
               MAX_DECLARATOR_LEVELS);
}

static const CType *parse_pointers(Parser *p, const CType *type) {
    for (;; limit_levels(p, type)) {
        if (c_consume(p, "*"))
            type = ctype_pointer(p->arena, type);
        else if (c_at(p, "&") || c_at(p, "&&"))
            type = ctype_reference(p->arena, type, token_is(c_next(p), "&&"));
        else if (c_consume(p, "volatile"))
            type = ctype_volatile(p->arena, type);
        else if (c_consume(p, "const"))
            type = ctype_const(p->arena, type);
        else if (!accept_decoration(p, true))
            return type;
    }
}

static const CType *parse_extents(Parser *p, const CType *element) {
    if (!c_consume(p, "["))
        return element;
    const Expr *extent = c_at(p, "]") ? NULL : parse_hoisted(p);
    c_expect(p, "]");
    c_nest(p);
    element = parse_extents(p, element);
    c_unnest(p);
    limit_levels(p, element);
    if (element->shape == SHAPE_ARRAY && !element->extent)
        return c_fail(p, p->last, "only the first extent of an array may be left out").type;
    return ctype_array(p->arena, element, extent);
}

const CType *parse_declarator(Parser *p, const CType *base, const Token **name) {
    const CType *type = parse_pointers(p, base);
    if (c_at(p, "(") && token_is_any(c_peek(p) + 1, "* &") &&
        token_is(token_skip(c_peek(p)), "[")) {
        const Token *inner = c_peek(p) + 1;
        c_skip_brackets(p);
        type = parse_extents(p, type);
        const Token *after = p->at.token;
        p->at.token = inner;
        type = parse_pointers(p, type);
        *name = c_peek(p)->kind == TOKEN_NAME ? c_next(p) : NULL;
        c_expect(p, ")");
        p->at.token = after;
        return type;
    }
    bool points_to_function = p->launcher && c_at(p, "(") && token_is(c_peek(p) + 1, "*") &&
                              token_is(token_skip(c_peek(p)), "(");
    if (points_to_function) {
        p->at.token += 2;
        c_consume(p, "const");
    }
    *name = c_peek(p)->kind == TOKEN_NAME ? c_next(p) : NULL;
    if (!points_to_function)
        return *name && token_is(*name, "operator") ? type : parse_extents(p, type);
    c_expect(p, ")");
    c_skip_brackets(p);
    return launcher_function_type();
}

const CType *parse_type(Parser *p) {
    const Token *name;
    const CType *type = parse_declarator(p, parse_specifiers(p).type, &name);
    if (name)
        c_fail(p, name->span, "expected the end of the type before '%s'", name->text);
    return ctype_is_open(type) ? c_fail(p, p->last, "this type cannot be deduced here").type : type;
}

const Expr *c_scalar_count(Parser *p, const CType *type, Span span) {
    int64_t known = ctype_scalar_count(type);
    if (ctype_is_opaque(type))
        return c_unsupported(p, span, "the size of a string or class").parts[0];
    if (known > 0 && known < INT32_MAX)
        return c_integer(p, TYPE_I64, known, span);
    if (!type->extent)
        return c_integer_of(p, c_fail(p, span, "the size of this array is not known"));
    if (ctype_scalar_count(type->target) == 1)
        return type->extent;
    return c_make(p, OP_MULTIPLY, TYPE_I64, span, type->extent,
                  c_scalar_count(p, type->target, span), NULL);
}
