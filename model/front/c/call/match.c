// Fits one function to a call: deduces its template arguments, and ranks each argument.
#include "model/front/c/call/call.h"

enum { NOT_DEPENDENT = 1 << 16 }; // the specificity of a type that no template parameter is in

void probe_start(Parser *p, Probe *probe, Declaration *function, Error *aside) {
    *probe = (Probe){p->error, .last = p->last, .was_probing = p->is_probing};
    probe->block = build_into(&p->builder, &probe->unused);
    probe->position = c_jump_to(p, c_inside(p, function, function->first));
    *aside = *p->error;
    p->error = aside;
    p->is_probing = true;
}

void probe_end(Parser *p, const Probe *probe) {
    p->error = probe->error;
    p->last = probe->last;
    p->is_probing = probe->was_probing;
    c_jump_to(p, probe->position);
    build_into(&p->builder, probe->block);
    c_charge(p, 1); // a limit that was passed meanwhile holds here too
}

void parse_parameters_start(Parser *p, const Declaration *function) {
    p->at.token = function->parameters;
    c_expect(p, "(");
    if (c_at(p, "void") && token_is(c_peek(p) + 1, ")"))
        c_next(p);
}

const CType *parse_parameter(Parser *p, const Token **name) {
    const CType *type = parse_declarator(p, parse_specifiers(p).type, name);
    if (type->shape != SHAPE_ARRAY)
        return type;
    return type->is_reference ? type : ctype_pointer(p->arena, type->target);
}

const CType *parse_result_type(Parser *p, const Declaration *function) {
    static const CType open = {SHAPE_OPEN, .width = 1};
    const Token *name = function->name;
    p->at.token = function->specifiers;
    bool is_written = function->specifiers != name; // a lambda's or a constructor's is not
    const CType *type = is_written ? parse_declarator(p, parse_specifiers(p).type, &name) : &open;
    if (name != function->name)
        c_fail(p, (name ? name : c_peek(p))->span, "the result type of '%s' cannot be read",
               function->name->text);
    const Token *end = function->body ? function->body : function->end;
    for (const Token *token = function->parameters; token < end; token = token_skip(token))
        if (token_is(token, "->")) {
            p->at.token = token + 1;
            type = parse_type(p);
        } else if (token_is_any(token, "requires try")) {
            c_unsupported(p, token->span, arena_format(p->arena, "'%s'", token->text));
        }
    return type;
}

static void rule_out(Parser *p, Match *match, const Call *call, const char *reason) {
    match->is_viable &= c_failed(p); // what follows an error means nothing
    c_fail(p, call->span, "'%s' %s", match->function->name->text, reason);
}

// Commas alone say how many arguments a function takes, even if its types cannot be read.
static void check_arity(Parser *p, Match *match, const Call *call) {
    size_t most = 0, least = 0, count = call->arguments.count;
    bool has_default = false;
    parse_parameters_start(p, match->function);
    const Token *first = c_peek(p), *end = token_skip(match->function->parameters) - 1;
    for (const Token *token = first; !c_failed(p) && token <= end && first < end;
         token = token_skip(token)) {
        if (!has_default && token_is(token, "<"))
            token = token_skip_angles(token) - 1;
        if (token_is(token, "...") || token->kind == TOKEN_END)
            return;
        has_default |= token_is(token, "=");
        most += token == end || token_is(token, ",");
        least = has_default ? least : most;
    }
    if (count < least)
        rule_out(p, match, call, arena_format(p->arena, "takes more than %zu arguments", count));
    if (count > most)
        rule_out(p, match, call,
                 arena_format(p->arena, "takes %zu arguments, not %zu", most, count));
}

// N in a parameter `float (&values)[N]` comes from the array that is passed.
static void deduce_extents(Parser *p, Match *match, Symbol **symbols, const CType *actual) {
    bool is_reference = false;
    for (const Token *token = c_peek(p); token->kind != TOKEN_END && !token_is_any(token, ", )");
         token = token_skip(token)) {
        // Any other parameter is a pointer, to the first element or, if it is `(*a)[N]`, as
        // written.
        if (token_is(token, "(") && token_is(token + 1, "*") && actual->target)
            actual = actual->target;
        is_reference |= token_is(token, "(");
        if (!token_is(token, "[") || !actual->target)
            continue;
        for (size_t i = 0; is_reference && actual->extent && i < match->template_arguments.count;
             i++)
            if (symbols[i] && token_is(token + 1, symbols[i]->name) && token_is(token + 2, "]") &&
                !match->template_arguments.items[i].value.type)
                symbols[i]->operand = match->template_arguments.items[i].value =
                    c_value_from(actual->extent);
        is_reference = true;
        actual = actual->target;
    }
}

static unsigned specificity_of(const CType *pattern) {
    unsigned specificity = pattern->is_reference && pattern->is_const;
    for (; pattern->shape != SHAPE_OPEN && !pattern->deduced; pattern = pattern->target) {
        if (!pattern->target)
            return NOT_DEPENDENT;
        specificity += 3 + (unsigned)pattern->target->is_const + pattern->target->is_volatile;
    }
    return specificity;
}

// A later parameter may say decltype of this one.
static void declare_unevaluated(Parser *p, const Token *name, const CType *type) {
    const Expr *nowhere = build_leaf(&p->builder, OP_UNDEFINED, TYPE_POINTER, p->last);
    Operand object = {PLACE_MEMORY, ctype_referred(p->arena, type), p->last, .parts = {nowhere}};
    c_declare(p, name, object)->declared = type;
}

// With `symbols`, template parameters are still open, and this deduces them.
static void read_parameters(Parser *p, Match *match, const Call *call, Symbol **symbols) {
    parse_parameters_start(p, match->function);
    for (size_t i = 0; c_list_continues(p, ")", i); i++) {
        if (c_at_pack(p, ")")) {
            while (match->parameters.count < call->arguments.count)
                array_push(p->arena, &match->parameters,
                           {.type = call->arguments.items[match->parameters.count].type});
            return;
        }
        const Operand *argument = i < call->arguments.count ? &call->arguments.items[i] : NULL;
        if (argument && symbols)
            deduce_extents(p, match, symbols, argument->type);
        const Token *name;
        const CType *pattern = parse_parameter(p, &name), *type = pattern;
        c_skip_default(p, ")");
        if (i == match->parameters.count)
            array_push(p->arena, &match->parameters, {.specificity = specificity_of(pattern)});
        Parameter *parameter = &match->parameters.items[i];
        match->is_template |= ctype_is_open(pattern);
        parameter->must_be_exact |= ctype_is_open(pattern);
        if (argument && !(argument->is_null && pattern->target))
            type = ctype_deduce(p->arena, pattern, conversion_source(p, pattern, argument));
        parameter->type = type ? type : pattern;
        declare_unevaluated(p, name, parameter->type);
        if (!argument || c_failed(p) || (symbols && type))
            continue;
        parameter->conversion = conversion_of(p, parameter->type, argument);
        if (!type || parameter->conversion.rank == RANK_NONE)
            match->is_viable = false;
        else if (parameter->must_be_exact && parameter->conversion.rank != RANK_EXACT)
            parameter->conversion =
                (Conversion){RANK_LENIENT, .detail = parameter->conversion.rank};
    }
}

Match match_function(Parser *p, const Call *call, Declaration *function) {
    Match match = {function, .is_template = function->template_list != NULL, .is_viable = true};
    array_each (given, &call->given)
        array_push(p->arena, &match.template_arguments, *given);
    Probe probe;
    Error problem;
    probe_start(p, &probe, function, &problem);
    check_arity(p, &match, call);
    if (function->template_list) {
        Symbol **symbols;
        match.is_viable &= template_bind(p, function, &match.template_arguments, &symbols);
        read_parameters(p, &match, call, symbols);
        p->at.locals = function->scope;
    }
    match.is_viable &= template_bind(p, function, &match.template_arguments, NULL);
    read_parameters(p, &match, call, NULL);
    probe_end(p, &probe);
    match.problem = problem;
    match.is_viable &= match.is_template || !call->has_list;
    return match;
}
