// Declarations inside code.
#include "model/front/c/parser.h"

static bool ends_operand(const Token *token) {
    return token->kind != TOKEN_MARK
               ? !token_is(token, "return")
               : token_is_any(token, ") ] ++ --") && !token_is(token - 1, "*");
}

// A variable is declared before the uses that say whether it needs memory, so those are found
// first: an address that goes anywhere but into a call, and an array that is used whole. Finding
// too many does no harm, since scalar replacement takes what it can out of memory again.
void survey_addresses(Parser *p, const Token *first, const Token *end) {
    Frame *frame = p->at.frame;
    for (const Token *token = first + 1; token < end && token->kind != TOKEN_END; token++) {
        if (token->kind != TOKEN_NAME)
            continue;
        const Token *before = token - 1;
        long room = before - first;
        bool is_addressed = room >= 2 && token_is(before, "&") && !ends_operand(before - 1);
        bool is_argument = is_addressed && token_is_any(token + 1, ", )") &&
                           (token_is(before - 1, ",") ||
                            (token_is(before - 1, "(") && before[-2].kind == TOKEN_NAME));
        bool is_cast_to_reference =
            room >= 2 &&
            ((token_is(before, "(") && token_is(before - 1, ">") && token_is(before - 2, "&")) ||
             (token_is(before, ")") && token_is(before - 1, "&")));
        if (is_cast_to_reference || (is_addressed && !is_argument && !token_is(token + 1, "[")))
            names_set(p->arena, &frame->in_memory, token->text, frame);
        if (is_cast_to_reference || is_addressed || !token_is(token + 1, "["))
            names_set(p->arena, &frame->not_subscripted, token->text, frame);
    }
}

static Operand new_variable(Parser *p, const Token *name, const CType *type, const Operand *value) {
    Span span = name ? name->span : p->last;
    if (type->record) {
        Operand object = record_variable(p, name ? name->text : NULL,
                                         value ? *value : parse_record_value(p, type, false, span));
        object.type = c_failed(p) ? object.type : type;
        return object;
    }
    if (!type_is_number(type->scalar) && type->shape != SHAPE_POINTER)
        return c_fail(p, span, "a variable cannot be of type %s", ctype_name(p->arena, type));
    bool is_in_memory = name && p->builder.storage == STORAGE_THREAD && !type->target &&
                        names_get(&p->at.frame->in_memory, name->text);
    const CType *plain = ctype_plain(p->arena, type);
    Operand variable = is_in_memory
                           ? c_new_buffer(p, (Specifiers){0}, plain, name, value || type->is_dim3)
                           : c_new_cells(p, name ? name->text : NULL, plain, span);
    Operand undefined = {.type = plain, .span = span};
    for (unsigned part = 0; part < type->width; part++)
        undefined.parts[part] = type->is_dim3
                                    ? c_integer(p, TYPE_U32, 1, span)
                                    : build_leaf(&p->builder, OP_UNDEFINED, type->scalar, span);
    if (value || !is_in_memory || type->is_dim3)
        c_store(p, variable, value ? *value : undefined, c_span_since(p, span));
    variable.type = type;
    return variable;
}

// A name is declared from its declarator on, so its initializer cannot mean an outer one. A spec's
// own code may, as in `int n = n / 4`.
static void hide_name(Parser *p, const Token *name) {
    if (c_in_file(p))
        c_declare(p, name, c_void_value(name->span));
}

static Symbol *bind_value(Parser *p, const Token *name, const CType *type, const Operand *given) {
    Operand value = c_convert(p, *given, type);
    bool is_volatile = type->is_volatile;
    type = type->is_const ? ctype_const(p->arena, value.type) : value.type;
    type = is_volatile ? ctype_volatile(p->arena, type) : type;
    // No IR variable can hold the address of another.
    if (value.cells.count && !type->record)
        return c_declare(p, name, c_pin_object(p, value));
    bool needs_address = name && names_get(&p->at.frame->in_memory, name->text);
    const Expr *constant = type->is_const && ctype_is_number(type) && !needs_address
                               ? c_folded(p, &(Code){.value = value.parts[0]}, NO_VARIABLE)
                               : NULL;
    if (constant)
        return c_declare(p, name, (Operand){.type = type, .parts = {constant}});
    return c_declare(p, name, new_variable(p, name, type, &value));
}

Symbol *c_bind_name(Parser *p, const Token *name, const CType *type, const Operand *given) {
    if (!given)
        return c_declare(p, name, new_variable(p, name, type, NULL));
    if (!type->is_reference)
        return bind_value(p, name, type, given);
    Operand object;
    Symbol *symbol = c_bind_reference(p, type, *given, &object)
                         ? c_declare(p, name, object)
                         : bind_value(p, name, ctype_referred(p->arena, type), given);
    bool forwards = type->shape == SHAPE_OPEN && !type->is_const && c_is_lvalue(given);
    symbol->declared =
        ctype_reference(p->arena, symbol->operand.type, type->is_rvalue && !forwards);
    return symbol;
}

static Operand parse_initializer(Parser *p, const CType *type, const Token *name,
                                 bool is_assigned) {
    if (!c_at(p, "{") && (is_assigned || !c_at(p, "(")))
        // A const whose calls can all be worked out here becomes a constant.
        return type->is_const && !type->is_reference ? parse_folded(p, parse_assignment)
                                                     : parse_assignment(p);
    if (!type->is_reference)
        return parse_construction(p, type, name->span);
    const char *close = token_is(c_next(p), "{") ? "}" : ")";
    Operand object = parse_assignment(p);
    c_expect(p, close);
    return object;
}

static void declare_scalar(Parser *p, const CType *type, const Token *name) {
    bool is_assigned = c_consume(p, "=");
    if (!is_assigned && !c_at(p, "{") && !c_at(p, "(")) {
        if ((type->is_const && !type->record) || type->is_reference || ctype_is_open(type))
            c_fail(p, name->span, "'%s' needs a value", name->text);
        c_bind_name(p, name, type, NULL)->is_late = true;
        return;
    }
    Position initializer = p->at;
    if (!is_assigned || c_at(p, "{"))
        initializer.token = NULL;
    hide_name(p, name);
    Operand value = parse_initializer(p, type, name, is_assigned);
    p->at.locals = initializer.locals;
    Symbol *symbol = c_bind_name(p, name, type, &value);
    if (type->is_const)
        symbol->initializer = initializer;
}

static void declare_one(Parser *p, Specifiers specifiers) {
    const Token *name;
    const CType *type = parse_declarator(p, specifiers.type, &name);
    parse_trailing_attributes(p, &specifiers);
    if (specifiers.is_constexpr)
        type = ctype_const(p->arena, type);
    if (!name) {
        c_expected(p, "a name");
    } else if (specifiers.is_typedef) {
        c_declare(p, name, c_void_value(name->span))->alias = type;
    } else if (specifiers.is_static && !specifiers.is_shared && !ctype_leaf(type)->is_const) {
        c_unsupported(p, name->span, "a static variable");
    } else if (specifiers.is_extern && !specifiers.is_shared) {
        c_unsupported(p, name->span, "an extern variable");
    } else if (specifiers.is_shared || (type->shape == SHAPE_ARRAY && !type->is_reference)) {
        const Symbol *locals = p->at.locals;
        hide_name(p, name);
        Operand array = c_declare_array(p, specifiers, type, name);
        p->at.locals = locals;
        c_declare(p, name, array);
    } else {
        declare_scalar(p, type, name);
        // It would keep the value that it got the first time.
        if (specifiers.is_static && (p->inlining || p->loop_depth || p->launcher) &&
            !specifiers.is_constexpr && !c_failed(p) && p->at.locals->operand.place != PLACE_NONE)
            c_unsupported(p, name->span, "a static const whose value is no constant");
    }
}

// A launcher may hand any type on to a compiled kernel.
static const CType *parse_aliased_type(Parser *p) {
    if (!p->launcher)
        return parse_type(p);
    Attempt attempt;
    c_attempt(p, &attempt);
    const CType *type = parse_type(p);
    if (!c_at(p, ";"))
        c_expect(p, ";");
    return c_succeeds(p, &attempt) ? type : parse_spelling(p, ";");
}

static void parse_using(Parser *p) {
    if (c_peek(p)->kind == TOKEN_NAME && token_is_any(c_peek(p) + 1, "= [")) {
        const Token *name = c_next(p);
        if (c_at(p, "[")) // as in [[maybe_unused]]
            c_skip_brackets(p);
        c_expect(p, "=");
        const CType *type = parse_aliased_type(p);
        c_declare(p, name, c_void_value(name->span))->alias = type;
        return;
    }
    // A spec's code can name whatever lies in its file anyway.
    Unit *unit = p->at.frame->unit ? p->at.frame->unit : &p->functions;
    if (c_consume(p, "namespace")) {
        p->at.directives = unit_add_directive(p->arena, unit, c_viewpoint(p), c_peek(p), true);
    } else {
        const Token *name;
        Found found = unit_find_used(p->arena, unit, c_viewpoint(p), c_peek(p), &name);

        for (const Symbol *at = p->at.locals; at && at != p->at.frame->block_start; at = at->outer)
            if (at->used && token_is(name, at->name))
                c_unsupported(p, name->span, "a second using-declaration of one name in a block");
        found.is_global = false;
        c_declare(p, name, c_void_value(name->span))->used =
            arena_copy(p->arena, &found, 1, sizeof found);
    }
    parse_name(p);
}

void parse_declaration(Parser *p) {
    if (c_consume(p, "using")) {
        parse_using(p);
        return;
    }
    Specifiers specifiers = parse_specifiers(p);
    do {
        uint32_t outer = c_begin_expression(p);
        declare_one(p, specifiers);
        p->expression = outer;
    } while (c_consume(p, ","));
}
