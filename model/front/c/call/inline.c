// Inlines a call of one of the user's functions.
#include <assert.h>

#include "model/front/c/call/call.h"

// The defaults stand in the declaration that the call saw, which may not be the definition.
void add_default_arguments(Parser *p, Call *call, const Match *match) {
    if (call->arguments.count >= match->parameters.count)
        return;
    TemplateArguments arguments = match->template_arguments;
    Position before = c_jump_to(p, c_inside(p, match->function, match->function->first));
    template_bind(p, match->function, &arguments, NULL);
    parse_parameters_start(p, match->function);
    for (size_t i = 0; c_list_continues(p, ")", i); i++) {
        const Token *name;
        const CType *type = parse_parameter(p, &name);
        if (i < call->arguments.count) {
            c_skip_default(p, ")");
            continue;
        }
        c_expect(p, "=");
        array_push(p->arena, &call->arguments,
                   c_at(p, "{") ? parse_braced_value(p, type) : parse_assignment(p));
    }
    c_jump_to(p, before);
}

// The last parameter, as in `Args &&...args`, takes the arguments from `first` on.
static void bind_pack(Parser *p, const Call *call, size_t first) {
    static const CType any = {SHAPE_OPEN, .width = 1};
    while (!c_at_end(p) && !c_at(p, "..."))
        c_next(p);
    const CType *type =
        token_is_any(p->at.token - 1, "& &&") ? ctype_reference(p->arena, &any, true) : &any;
    c_expect(p, "...");
    Operands *pack = arena_make(p->arena, Operands);
    for (size_t i = first; i < call->arguments.count; i++)
        array_push(p->arena, pack, c_bind_name(p, NULL, type, &call->arguments.items[i])->operand);
    c_declare(p, c_at(p, ")") ? NULL : c_next(p), c_void_value(p->last))->pack = pack;
    c_expect(p, ")");
}

// Returns whether the function can change a variable of its caller. Sets `copied` to an argument
// that a const reference has a copy of, where C++ would give it the object.
static bool bind_parameters(Parser *p, const Call *call, const Declaration *function,
                            const Operand **copied) {
    TemplateArguments *instance = &p->at.frame->instance;
    bool borrows = false;
    instance->capacity = instance->count; // the list is shared
    parse_parameters_start(p, function);
    size_t count = 0;
    for (; c_list_continues(p, ")", count); count++) {
        if (c_at_pack(p, ")")) {
            bind_pack(p, call, count);
            return true;
        }
        if (count == call->arguments.count)
            break;
        const Token *name;
        const CType *type = parse_parameter(p, &name);
        Operand argument = call->arguments.items[count];
        c_skip_default(p, ")");
        borrows |= type->is_reference || (argument.cells.count && type->target);
        if (argument.is_copy && type->is_const && type->is_reference)
            *copied = &call->arguments.items[count];
        argument.is_copy &= !type->is_const;
        const CType *bound = c_bind_name(p, name, type, &argument)->operand.type;
        if (ctype_is_open(type))
            array_push(p->arena, instance, {.type = bound});
    }
    if (count < call->arguments.count || !token_is(p->at.token - 1, ")"))
        c_fail(p, call->span, "'%s' does not take %zu arguments", function->name->text,
               call->arguments.count);
    return borrows;
}

static void find_store(Stmt *stmt, void *has_store) {
    *(bool *)has_store |=
        stmt->kind == STMT_STORE || stmt->kind == STMT_ATOMIC || stmt->kind == STMT_TEAM;
}

static Operand inline_body(Parser *p, const Call *call, Declaration *function) {
    Frame *frame = p->at.frame;
    const Operand *copied = NULL;
    Sequence sequence = c_sequence_start(p);
    bool borrows = bind_parameters(p, call, function, &copied);
    const CType *type = frame->result_type = parse_result_type(p, function);
    if (function->meaning)
        record_start_constructor(p, function);
    Block body = parse_function_body(p);
    // The copy serves only if nothing in the call can change the object.
    bool may_change = c_sequence_end(p, sequence);
    if (copied)
        block_walk(&body, find_store, &may_change);
    if (copied && may_change)
        return c_unsupported(p, copied->span,
                             "a reference to a conditional whose arms load or compute");
    if (!frame->has_result && !ctype_is_void(type) && !ctype_is_open(type))
        return frame->refusal.message
                   ? c_fail_with(p, frame->refusal)
                   : c_fail(p, function->name->span, "'%s' returns no value", function->name->text);
    Operand result = frame->has_result ? frame->result : c_void_value(call->span);
    bool is_stored = frame->has_result && frame->leave.is_taken && !type->is_reference;
    for (size_t i = 0; is_stored && !frame->ends_in_return && i < result.cells.count; i++) {
        const Expr *cell = result.cells.items[i];
        if (cell->op == OP_VARIABLE)
            build_assign(&p->builder, cell->variable,
                         build_leaf(&p->builder, OP_UNDEFINED, cell->type, function->name->span),
                         function->name->span);
    }
    build_append(&p->builder, &frame->presets);
    c_append_scope(p, frame->leave, body, call->span);
    result.span = call->span;
    result.is_expiring = type->is_rvalue && type->shape != SHAPE_OPEN;
    if (is_stored)
        return c_value_of(p, result);
    return borrows && !type->is_reference ? c_pin_object(p, result) : result;
}

static Operand inline_call(Parser *p, const Call *call, Declaration *function,
                           TemplateArguments arguments) {
    if (function->is_open)
        return c_unsupported(
            p, call->span,
            arena_format(p->arena, "'%s' calls itself, and recursion", function->name->text));
    if (declaration_says(function, "__global__"))
        return c_unsupported(p, call->span, "launching a kernel");
    Position before = c_jump_to(p, c_inside(p, function, function->first));
    bool was_probing = p->is_probing;
    function->is_open = true;
    declaration_use(function);
    survey_addresses(p, function->body, function->end);
    p->inlining++;
    p->is_probing = false;
    template_bind(p, function, &arguments, NULL);
    Operand result = inline_body(p, call, function);
    p->is_probing = was_probing;
    p->inlining--;
    function->is_open = false;
    c_jump_to(p, before);
    p->last = call->span;
    return result;
}

Operand c_call_function(Parser *p, Declaration *function, Operands arguments, Span span) {
    return inline_call(p, &(Call){.arguments = arguments, .span = span}, function,
                       (TemplateArguments){0});
}

Declaration *call_target(Parser *p, Call *call, Match *match) {
    if (!match->function) {
        assert(c_failed(p));
        return NULL;
    }
    Declaration *special = template_specialization(p, call, match);
    Declaration *function = special ? special : match->function;
    if (!c_failed(p))
        add_default_arguments(p, call, match);
    if (!c_failed(p) && !function->body)
        function = overload_definition(p, call, match);
    if (special)
        match->template_arguments = (TemplateArguments){0};
    return c_failed(p) ? NULL : function;
}

static Operand call_match(Parser *p, Call *call, Match match) {
    Declaration *function = call_target(p, call, &match);
    return function ? inline_call(p, call, function, match.template_arguments)
                    : c_fail(p, call->span, "unreadable");
}

Operand c_call_overloads(Parser *p, DeclarationList functions, Operands arguments, Span span) {
    // The qualifier keeps the arguments' namespaces out of it.
    Call call = {{"::", functions.items[0]->name->text, span, NULL}, .arguments = arguments, span};
    p->call_span = span;
    return call_match(p, &call, overload_resolve(p, &call, (Found){.declarations = functions}));
}

Call parse_callee(Parser *p, Name name) {
    Call call = {name, .has_list = c_consume(p, "<")};
    while (call.has_list && c_list_continues(p, ">", call.given.count))
        array_push(p->arena, &call.given, parse_template_argument(p));
    call.span = c_span_since(p, name.span);
    return call;
}

bool parse_call(Parser *p, Found found, Name name, Operand *result) {
    if (p->launcher && parse_accessor_call(p, found, name, result))
        return true;
    const Token *start = p->at.token;
    size_t emitted = p->builder.block->count;
    Call call = parse_callee(p, name);
    if (!c_at(p, "("))
        c_unsupported(
            p, name.span,
            arena_format(p->arena, "using the function '%s' other than in a call", name.text));
    call.arguments = parse_arguments(p);
    p->call_span = call.span = c_span_since(p, name.span);
    Match match = c_failed(p) ? (Match){0} : overload_resolve(p, &call, found);
    if (!match.function && !c_failed(p)) {
        p->at.token = start;
        p->builder.block->count = emitted;
        return false;
    }
    *result = call_match(p, &call, match);
    return true;
}

// Inlines it with arguments that stand for any, and keeps nothing but an error.
void c_check_function(Parser *p, Declaration *function) {
    Spec *spec = p->builder.spec;
    Parser trial = *p;
    Spec scratch = {.targets = spec->targets};
    trial.builder = (Builder){p->arena, &scratch, &scratch.host, STORAGE_THREAD};
    trial.counts = (ExprList){0};
    trial.arrays = (Names){0};
    trial.shared_arrays = (__typeof__(trial.shared_arrays)){0};
    trial.ranks = trial.team_size = trial.group_size =
        c_integer(p, TYPE_I64, 1, function->name->span);
    for (int field = 0; field < LAUNCH_FIELD_COUNT; field++)
        trial.launch[field] = trial.ranks;
    trial.at = c_inside(p, function, function->first);
    Operands arguments = {0};
    parse_parameters_start(&trial, function);
    while (c_list_continues(&trial, ")", arguments.count)) {
        const Token *name;
        const CType *type = ctype_referred(p->arena, parse_parameter(&trial, &name));
        if (ctype_is_open(type) || type->shape == SHAPE_ARRAY)
            return;
        c_skip_default(&trial, ")");
        array_push(p->arena, &arguments, c_new_cells(&trial, NULL, type, function->name->span));
    }
    c_call_function(&trial, function, arguments, function->name->span);
    p->work = trial.work;
}
