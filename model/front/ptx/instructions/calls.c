// Arguments and results of inlined calls, the calls into CUDA's runtime, and other odds of control.
#include <string.h>

#include "model/front/ptx/instructions/translator.h"

static bool is_parameter(const Operand *operand) {
    return operand->kind == OPERAND_SYMBOL && operand->symbol->kind == SYMBOL_VARIABLE &&
           operand->symbol->space == STATE_PARAM;
}

static Type register_type(const Symbol *symbol) {
    return symbol->type->element == TYPE_BOOL ? TYPE_BOOL : type_integer(symbol->type->bits, false);
}

// Returns false, and refuses the call, if the lists do not match.
static bool share_parameters(Translator *t, const CallFrame *callee, const SymbolList *formals,
                             const Operand *actuals) {
    bool matches = formals->count == actuals->count;
    for (size_t at = 0; matches && at < formals->count; at++) {
        const Symbol *formal = formals->items[at];
        matches = (formal->space == STATE_PARAM) == is_parameter(&actuals->items[at]);
        if (matches && formal->space == STATE_PARAM)
            ptx_slot(t, callee, formal)->parameter =
                ptx_parameter(t, t->frame, actuals->items[at].symbol);
    }
    if (!matches)
        ptx_refuse(t, "a call whose arguments do not match its function");
    return matches;
}

void ptx_pass_arguments(Translator *t, const CallFrame *callee) {
    CallOperands call = ptx_call_operands(callee->call);
    const SymbolList *formals = &callee->function->parameters;
    if (!share_parameters(t, callee, &callee->function->results, &call.results) ||
        !share_parameters(t, callee, formals, &call.arguments))
        return;
    for (size_t at = 0; at < formals->count; at++) {
        if (formals->items[at]->space == STATE_PARAM)
            continue;
        const Expr *value =
            ptx_read(t, &call.arguments.items[at], register_type(formals->items[at]));
        FrameSlot *slot = ptx_slot(t, callee, formals->items[at]);
        slot->read = ptx_variable(t, value->type);
        ptx_assign(t, slot->read->variable, value, false);
    }
}

void ptx_pass_results(Translator *t, const CallFrame *callee) {
    CallOperands call = ptx_call_operands(callee->call);
    const SymbolList *formals = &callee->function->results;
    for (size_t at = 0; at < formals->count && at < call.results.count; at++) {
        if (formals->items[at]->space == STATE_PARAM)
            continue;
        const Expr *value = ptx_slot(t, callee, formals->items[at])->read;
        ptx_write(t, &call.results.items[at],
                  value ? value : ptx_variable(t, register_type(formals->items[at])));
    }
    ptx_assign_results(t);
}

// The text that the first argument points to, or NULL.
static const char *text_argument(Translator *t, const Operand *arguments) {
    if (!arguments->count || !is_parameter(arguments->items))
        return NULL;
    const Expr *address = ptx_parameter(t, t->frame, arguments->items->symbol)->last_stored;
    return address ? ptx_string_at(t, address) : NULL;
}

static void fail_assertion(Translator *t, const char *condition) {
    enum { LONGEST_CONDITION = 200 };
    Text message = {.arena = t->builder->arena};
    text_add(&message, condition ? "`" : "an assertion");
    for (size_t at = 0; condition && condition[at] && at < LONGEST_CONDITION; at++) {
        bool is_printable = condition[at] >= ' ' && condition[at] <= '~';
        // A pair of braces would stand for a value.
        text_add(&message, "%c%s", is_printable ? condition[at] : '?',
                 condition[at] == '{' && condition[at + 1] == '}' ? " " : "");
    }
    text_add(&message, "%s is false", condition ? "`" : "");
    ptx_require(t, CHECK_ASSERT, ptx_number(t, TYPE_BOOL, false), text_string(&message));
}

// Nothing is printed. The result is the number of arguments that the format takes.
static void print(Translator *t, const CallOperands *call) {
    const char *format = text_argument(t, &call->arguments);
    unsigned count = 0;
    for (const char *at = format; at && (at = strchr(at, '%')) && at[1]; at += 2)
        count += at[1] != '%';
    if (format && call->results.count && is_parameter(call->results.items))
        ptx_store_parameter(t, ptx_parameter(t, t->frame, call->results.items->symbol), 0,
                            ptx_number(t, TYPE_U32, count));
}

void ptx_external_call(Translator *t) {
    CallOperands call = ptx_call_operands(t->at);
    ptx_take(t, ".uni");
    if (call.pointer)
        ptx_require(t, CHECK_BOUNDS, ptx_number(t, TYPE_BOOL, false),
                    "this calls through a pointer that holds no function of its type");
    else if (!call.callee)
        ptx_refuse(t, NULL);
    else if (strcmp(call.callee->name, "__assertfail") == 0)
        fail_assertion(t, text_argument(t, &call.arguments));
    else if (strcmp(call.callee->name, "vprintf") == 0)
        print(t, &call);
    else
        ptx_refuse(t,
                   arena_format(t->builder->arena, "a call of '%s', whose code is not in the PTX",
                                ptx_source_name(t->builder->arena, call.callee->name)));
}

void ptx_trap(Translator *t) {
    ptx_require(t, CHECK_ASSERT, ptx_number(t, TYPE_BOOL, false), "a thread reaches a trap");
}

// The graph has the branch itself, and has made sure of the table.
void ptx_check_case(Translator *t) {
    t->untaken = 0;
    ptx_require(
        t, CHECK_BOUNDS,
        ptx_op_by(t, OP_LESS, ptx_source(t, 0, TYPE_U32), ptx_operand(t, 1)->symbol->targets.count),
        "this switch has no case for its value");
}

// A kernel is checked by itself, with the grids before it finished, so these change only its
// timing.
void ptx_scheduling_hint(Translator *t) {
    PTX_TAKE_ONE(t, ".wait", ".launch_dependents", ".mask");
}
