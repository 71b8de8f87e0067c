// Template parameters and arguments, and explicit specializations.
#include "model/eval/eval.h"
#include "model/front/c/call/call.h"

static TemplateArgument parse_known_argument(Parser *p) {
    TemplateArgument argument = {0};
    bool closes_template = p->at.closes_template;
    p->at.closes_template = true;
    argument.written = p->at;
    if ((c_at_type(p) && (!token_is(c_peek(p) + 1, "(") || c_at(p, "decltype"))) ||
        c_at_foreign_type(p))
        argument.type = parse_type(p);
    else
        argument.value = record_unwrap(p, parse_folded(p, parse_conditional));
    p->at.closes_template = closes_template;
    return argument;
}

// A launcher may hand any argument on to a compiled kernel.
TemplateArgument parse_template_argument(Parser *p) {
    if (!p->launcher || p->is_probing)
        return parse_known_argument(p);
    Attempt attempt;
    c_attempt(p, &attempt);
    TemplateArgument argument = parse_known_argument(p);
    if (!c_at(p, ",") && !c_at(p, ">"))
        c_expect(p, ">");
    if (argument.value.type && argument.value.type->target)
        c_unsupported(p, argument.value.span, "a pointer as a template argument");
    if (c_succeeds(p, &attempt))
        return argument;
    argument = (TemplateArgument){.written = p->at, .problem = attempt.problem};
    argument.type = parse_spelling(p, ", >");
    return argument;
}

bool c_at_pack(const Parser *p, const char *close) {
    const Token *token = c_peek(p);
    while (p->launcher && token->kind != TOKEN_END && !token_is_any(token, ", ... ; =") &&
           !token_is(token, close))
        token = token_skip(token);
    return p->launcher && token_is(token, "...");
}

const Token *parse_template_parameter(Parser *p, const CType **type) {
    const Token *name = NULL;
    *type = NULL;
    if (c_at(p, "template") || token_is(c_peek(p) + !c_at_end(p), "..."))
        c_unsupported(p, c_peek(p)->span,
                      "a template of templates, or of any number of arguments,");
    else if (c_consume(p, "typename") || c_consume(p, "class"))
        name = c_peek(p)->kind == TOKEN_NAME ? c_next(p) : NULL;
    else
        *type = parse_declarator(p, parse_specifiers(p).type, &name);
    if (*type && (*type)->shape == SHAPE_FOREIGN)
        c_unsupported(p, p->last, "a constraint on a template");
    if (*type == launcher_function_type()) // a function is known only by its spelling
        *type = NULL;
    return name;
}

void c_bind_template_parameter(Parser *p, const Token *name, const CType *type,
                               TemplateArgument argument) {
    if (type && argument.problem.message)
        c_fail_with(p, argument.problem);
    if (!type != !!argument.type) {
        c_fail(p, argument.written.token ? argument.written.token->span : p->last,
               "'%s' stands for a %s", name ? name->text : "this parameter",
               type ? "value, not a type" : "type, not a value");
        return;
    }
    if (!type) {
        c_declare(p, name, c_void_value(p->last))->alias = argument.type;
        return;
    }
    Operand value = c_convert(p, argument.value, type);
    const Expr *number = value.parts[0];
    bool is_host_value = number && number->op == OP_VARIABLE &&
                         p->builder.storage != STORAGE_HOST &&
                         p->builder.spec->variables.items[number->variable].storage == STORAGE_HOST;
    type = value.type;
    value.type = ctype_const(p->arena, type);
    if (!is_host_value) {
        const Symbol *locals = p->at.locals;
        value = c_bind_name(p, NULL, value.type, &value)->operand;
        p->at.locals = locals;
    }
    Symbol *symbol = c_declare(p, name, value);
    symbol->initializer = argument.written;
    symbol->declared = type;
}

void c_skip_default(Parser *p, const char *close) {
    if (!c_consume(p, "="))
        return;
    while (!c_at_end(p) && !c_at(p, ",") && !c_at(p, close))
        if (*close == '>' && c_at(p, "<"))
            p->at.token = token_skip_angles(c_peek(p));
        else
            c_skip_brackets(p);
}

static bool is_given(const TemplateArgument *argument) {
    return argument->type || argument->value.type;
}

// A type is marked as a template parameter's even where the call gives it.
static Symbol *open_parameter(Parser *p, const Token *name, const CType *type,
                              TemplateArgument *argument) {
    Symbol *symbol = c_declare(p, name, c_void_value(p->last));
    if (type)
        return symbol;
    CType alias = argument->type ? *argument->type : (CType){SHAPE_OPEN, .width = 1};
    alias.deduced = &argument->type;
    symbol->alias = arena_copy(p->arena, &alias, 1, sizeof alias);
    return NULL;
}

bool template_bind(Parser *p, const Declaration *function, TemplateArguments *arguments,
                   Symbol ***symbols) {
    size_t count = 0, given = arguments->count;
    // There is room for all from the start, since open types point into the list.
    for (const Token *token = function->template_list; token && token < function->specifiers;
         token++)
        if (token_is_any(token, "< ,") && ++count > arguments->count)
            array_push(p->arena, arguments, {0});
    if (symbols)
        *symbols = arena_array(p->arena, Symbol *, arguments->count);
    if (function->template_list)
        p->at.token = function->template_list + 1;
    bool fits = true;
    for (count = 0; function->template_list && c_list_continues(p, ">", count); count++) {
        if (c_at_pack(p, ">")) { // it comes last, and only the function's own pack is used
            if (!token_is(token_skip_angles(function->template_list) - 3, "...") ||
                is_given(&arguments->items[count]))
                c_unsupported(p, c_peek(p)->span, "this use of a pack");
            break;
        }
        const CType *type;
        const Token *name = parse_template_parameter(p, &type);
        TemplateArgument *argument = &arguments->items[count];
        if (c_failed(p))
            break;
        if (symbols && (type ? !is_given(argument) : !argument->value.type)) {
            (*symbols)[count] = open_parameter(p, name, type, argument);
        } else if (is_given(argument)) {
            fits &= !type == !!argument->type || argument->problem.message;
            c_bind_template_parameter(p, name, type, *argument);
        } else if (c_consume(p, "=")) {
            TemplateArgument taken = parse_template_argument(p);
            c_bind_template_parameter(p, name, type, taken);
            if (taken.type || (taken.value.parts[0] && taken.value.parts[0]->op == OP_CONSTANT))
                *argument = taken;
        } else {
            fits = false;
            c_fail(p, p->call_span, "this call does not say what '%s' is",
                   name ? name->text : "a parameter");
        }
        c_skip_default(p, ">");
    }
    if (!c_failed(p) && count < given) {
        fits = false;
        c_fail(p, p->call_span, "'%s' takes %zu template arguments", function->name->text, count);
    }
    arguments->count = c_failed(p) ? given : count;
    p->at.frame->instance = *arguments;
    return fits;
}

// False if the value is read straight from a param that cannot be this number.
static bool may_equal(const Parser *p, const Expr *value, int64_t number) {
    while (value->op == OP_CONVERT && type_size(value->type) >= type_size(value->operands[0]->type))
        value = value->operands[0];
    array_each (param, &p->builder.spec->params)
        if (value->op == OP_VARIABLE && value->variable == param->variable)
            return param_allows(param, number);
    return true;
}

// Sets *is_undecided, and returns true, where that depends on the params.
static bool is_same_argument(Parser *p, TemplateArgument written, TemplateArgument actual,
                             bool *is_undecided) {
    if (written.type || actual.type)
        return written.type && actual.type && ctype_identical(written.type, actual.type);
    if (!actual.value.type)
        return *is_undecided = true;
    const Expr *a = c_integer_of(p, written.value), *b = c_integer_of(p, actual.value);
    if (a->op == OP_CONSTANT && b->op == OP_CONSTANT)
        return a->bits == b->bits;
    return (a->op != OP_CONSTANT || may_equal(p, b, (int64_t)a->bits)) && (*is_undecided = true);
}

bool c_is_same_parameter(Parser *p, const CType *a, const CType *b) {
    return a->is_reference ? ctype_identical(a, b)
                           : !b->is_reference && ctype_identical(ctype_plain(p->arena, a),
                                                                 ctype_plain(p->arena, b));
}

// Whether the function's signature says what each template parameter from `first` on is.
static bool can_deduce_from(Parser *p, Declaration *function, size_t first) {
    bool can = true;
    p->at = c_inside(p, function, function->template_list + 1);
    for (size_t count = 0; c_list_continues(p, ">", count); count++) {
        const CType *type;
        const Token *name = parse_template_parameter(p, &type), *token = function->specifiers;
        const Token *end = token_skip(function->parameters);
        c_skip_default(p, ">");
        while (name && token < end && !token_is(token, name->text))
            token++;
        can &= count < first || (name && token < end);
    }
    return can;
}

static bool specializes(Parser *p, const Call *call, const Match *match, Declaration *special,
                        bool *is_undecided) {
    size_t listed = 0, count = 0;
    p->at.token = special->name + 1;
    for (bool has_list = c_consume(p, "<"); has_list && c_list_continues(p, ">", listed);
         listed++) {
        TemplateArgument written = parse_template_argument(p);
        if (!c_failed(p) &&
            (listed >= match->template_arguments.count ||
             !is_same_argument(p, written, match->template_arguments.items[listed], is_undecided)))
            return false;
    }
    parse_parameters_start(p, special);
    for (const Token *name; c_list_continues(p, ")", count); count++) {
        const CType *type = parse_parameter(p, &name);
        if (!c_failed(p) && (count >= match->parameters.count ||
                             !c_is_same_parameter(p, type, match->parameters.items[count].type)))
            return false;
    }
    if (c_failed(p) || count != match->parameters.count || listed >= call->given.count)
        return c_failed(p) || count == match->parameters.count;
    // The call gives arguments that the specialization leaves to be deduced, perhaps from its
    // result.
    const CType *result = parse_result_type(p, special);
    TemplateArguments arguments = match->template_arguments;
    *is_undecided |= !can_deduce_from(p, match->function, listed);
    template_bind(p, match->function, &arguments, NULL);
    const CType *general = parse_result_type(p, match->function);
    return c_failed(p) || ctype_is_open(general) || ctype_identical(result, general);
}

Declaration *template_specialization(Parser *p, const Call *call, const Match *match) {
    Declaration *primary = match->function, *found = NULL;
    for (Declaration *at = names_get(&primary->unit->latest, primary->name->text);
         at && at != primary && primary->template_list && !primary->scope && !c_failed(p);
         at = at->namesake) {
        if (!declaration_is_function(at) || !declaration_specializes(at) ||
            strcmp(at->space, primary->space) != 0)
            continue;
        Probe probe;
        Error problem;
        bool is_undecided = false;
        probe_start(p, &probe, at, &problem);
        bool is_meant = specializes(p, call, match, at, &is_undecided);
        probe_end(p, &probe);
        unsigned line = span_locate(at->name->span).line;
        if (problem.message)
            c_fail(p, problem.span, "%s; line %u may mean this specialization", problem.message,
                   span_locate(call->span).line);
        else if (is_meant && (is_undecided || (found && found->body && at->body)))
            c_unsupported(p, call->span,
                          arena_format(p->arena, "choosing the specialization of line %u by %s",
                                       line,
                                       is_undecided ? "a value that is no constant" : "its place"));
        else if (is_meant && (!found || !found->body))
            found = at;
    }
    if (found && !found->body)
        c_fail(p, call->span,
               "the specialization of line %u is declared, but this file does not define it",
               span_locate(found->name->span).line);
    return found;
}

Declaration *c_find_specialization(Parser *p, Declaration *kernel, TemplateArguments arguments) {
    Call call = {.has_list = true, .given = arguments, .span = kernel->name->span};
    Match match = {kernel, .template_arguments = arguments};
    Position before = p->at;
    parse_parameters_start(p, kernel);
    for (const Token *name; c_list_continues(p, ")", match.parameters.count);
         c_skip_default(p, ")"))
        array_push(p->arena, &match.parameters, {.type = parse_parameter(p, &name)});
    p->at = before;
    return template_specialization(p, &call, &match);
}
