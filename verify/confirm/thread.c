// The hooks with which the evaluator runs one thread. The thread stops at its first overflow, since
// whatever goes wrong after that has the same cause.
#include <string.h>

#include "verify/confirm/state.h"

void thread_stop(ConcreteRun *run) {
    run->evaluator.halt = HALT_ABANDONED;
    run->is_inconclusive = true;
    run->incomplete.all = true;
}

// ---- Expressions

// A bad divisor or shift count is a fault whatever it is applied to.
static bool faults_for_any_first(const Expr *expr, const Value operands[]) {
    Value result;
    Op op = expr->op;
    return (op == OP_DIVIDE || op == OP_REMAINDER || op == OP_CEIL_DIV || op == OP_SHIFT_LEFT ||
            op == OP_SHIFT_RIGHT) &&
           op_apply(expr, (Value[]){{0}, operands[1]}, &result);
}

static void on_fault(void *context, const Expr *expr, const Value operands[]) {
    ConcreteRun *run = context;
    bool is_certain = !run->evaluator.undefined_choices;
    for (unsigned i = faults_for_any_first(expr, operands); i < expr_operand_count(expr); i++)
        is_certain &= !operands[i].is_undefined;
    run->is_inconclusive = true;
    if (!is_certain)
        return;
    Finding *finding = thread_violation(run, CHECK_OVERFLOW, NULL, expr->span, expr);
    if (finding)
        finding->message = op_describe_fault(run->arena, expr, operands);
    thread_stop(run);
}

// Other data may have made the expression fault.
static Value note_result(ConcreteRun *run, const Expr *expr, Value value) {
    if (value.is_undefined && !run->is_inconclusive)
        run->is_inconclusive = analysis_may_fault(expr, run->spec->is_compiled);
    return value;
}

Value thread_evaluate(ConcreteRun *run, const Expr *expr) {
    return note_result(run, expr, evaluate(&run->evaluator, expr));
}

static void on_assigned(void *context, const Assign *assign) {
    ConcreteRun *run = context;
    note_result(run, assign->value, run->evaluator.variables[assign->variable]);
    run->last_values[assign->variable] = assign->value;
}

// ---- Statements

static void forget_assigned(ConcreteRun *run, const Scan *scan) {
    array_each (variable, &scan->assigned)
        run->evaluator.variables[*variable] = UNKNOWN;
}

static void lose_barriers(ConcreteRun *run) {
    if (run->is_scout && run->barriers < run->scouted_barriers)
        run->scouted_barriers = run->barriers;
    run->barriers = UINT64_MAX;
}

// Passes over a statement whose course depends on data.
static bool on_undecided(void *context, const Stmt *stmt) {
    ConcreteRun *run = context;
    const Scan *scan = analysis_scan(run->runner->analysis, stmt);
    forget_assigned(run, scan);
    marks_add(&run->incomplete, scan->touched.items, scan->touched.count);
    run->is_inconclusive = true;
    if (scan->has_block_barrier || scan->may_leave)
        lose_barriers(run);
    return scan->may_leave;
}

static void fast_forward(ConcreteRun *run, const Stmt *stmt) {
    const Thread *thread = run->thread;
    if (run->fast_forwards_taken == thread->fast_forwards.count ||
        thread->fast_forwards.items[run->fast_forwards_taken].loop != stmt)
        return;
    const FastForward *target = &thread->fast_forwards.items[run->fast_forwards_taken++];
    if (target->stays)
        return;
    lose_barriers(run);
    Value *variables = run->evaluator.variables;
    Value *kept = arena_array(run->arena, Value, target->presets.count);
    for (size_t i = 0; i < target->presets.count; i++) {
        const Preset *preset = &target->presets.items[i];
        Type type = run->spec->variables.items[preset->variable].type;
        kept[i] = value_from_integer(type == TYPE_POINTER ? TYPE_I64 : type, preset->value);
        kept[i].buffer = variables[preset->variable].buffer;
        kept[i].rank = variables[preset->variable].rank;
    }
    forget_assigned(run, analysis_scan(run->runner->analysis, stmt));
    for (size_t i = 0; i < target->presets.count; i++)
        variables[target->presets.items[i].variable] = kept[i];
}

static bool on_statement(void *context, const Stmt *stmt) {
    ConcreteRun *run = context;
    run->barriers += analysis_is_block_barrier(stmt) && run->barriers != UINT64_MAX;
    if (run->runner->analysis->relevance[stmt->id].is_dead)
        return false;
    fast_forward(run, stmt);
    return concrete_take_step(run);
}

static void on_failed(void *context, const Stmt *stmt) {
    ConcreteRun *run = context;
    const Require *require = &stmt->require;
    Finding *finding =
        thread_violation(run, require->check, require->subject, stmt->span, require->condition);
    if (!finding)
        return;
    Wide *values = arena_array(run->arena, Wide, require->values.count);
    for (size_t i = 0; i < require->values.count; i++)
        values[i] = value_integer(require->values.items[i]->type,
                                  thread_evaluate(run, require->values.items[i]));
    require_describe(run->arena, require, values, &finding->message, &finding->help);
}

// Whether it is `threadIdx.x / 32` or the like, which is the same throughout a warp.
static bool is_warp_number(const ConcreteRun *run, const Expr *expr, bool may_follow) {
    enum { WARP_BITS = 5 };
    Value by;
    if (expr->op == OP_CONVERT)
        return is_warp_number(run, expr->operands[0], may_follow);
    if (expr->op == OP_VARIABLE)
        return may_follow && run->last_values[expr->variable] &&
               is_warp_number(run, run->last_values[expr->variable], false);
    if ((expr->op != OP_DIVIDE && expr->op != OP_SHIFT_RIGHT) ||
        !expr_constant(expr->operands[1], &by))
        return false;
    const int64_t *block = run->point->launch + LAUNCH_BLOCK;
    return expr->operands[0]->op == OP_INDEX && expr->operands[0]->index == INDEX_THREAD_X &&
           (block[0] % WARP_SIZE == 0 || block[1] * block[2] == 1) &&
           (expr->op == OP_DIVIDE ? by.bits % WARP_SIZE == 0 : by.bits >= WARP_BITS);
}

static void on_effect(void *context, const Stmt *stmt) {
    ConcreteRun *run = context;
    const Analysis *analysis = run->runner->analysis;
    const Effects *effects = stmt->effects;
    Value data = UNKNOWN, pointer = UNKNOWN;
    array_each (input, &effects->inputs)
        if (analysis_evaluates(analysis, stmt, input)) {
            Value value = thread_evaluate(run, *input->value);
            data = input->use == USE_DATA ? value : data;
        }
    array_each (access, &effects->accesses)
        pointer = run->is_scout ? evaluate(&run->evaluator, access->address->pointer)
                                : thread_access(run, stmt, access);
    if (run->is_scout && analysis->relevance[stmt->id].is_handed_off)
        handoff_store(run, stmt, pointer);
    if (analysis->relevance[stmt->id].is_isolated)
        return;
    bool is_load = stmt->kind == STMT_LOAD, is_forwarded = analysis->handoffs[stmt->id];
    bool keeps_data = analysis_is_broadcast(stmt) && is_warp_number(run, stmt->warp.value, true);
    for (unsigned lane = 0; lane < effects->outputs.count; lane++) {
        VariableId output = *effects->outputs.items[lane];
        run->evaluator.variables[output] = is_forwarded ? handoff_load(run, stmt, pointer, lane)
                                           : is_load
                                               ? concrete_load(run, &stmt->access, pointer, lane)
                                           : keeps_data ? data
                                                        : UNKNOWN;
        run->last_values[output] = is_load ? stmt->access.address.pointer : NULL;
    }
}

void thread_run(ConcreteRun *run, const Thread *thread) {
    Evaluator *evaluator = &run->evaluator;
    run->thread = thread;
    run->fast_forwards_taken = run->team_calls = run->barriers = 0;
    run->is_placed = false;
    *evaluator = (Evaluator){run->point,
                             run->point->variables,
                             .steps_left = evaluator->steps_left,
                             .control = run->runner->control,
                             .on_fault = on_fault,
                             .on_failed = on_failed,
                             .on_effect = on_effect,
                             .on_statement = on_statement,
                             .on_assigned = on_assigned,
                             .on_undecided = on_undecided,
                             .context = run};
    memcpy(evaluator->indices, thread->indices, sizeof thread->indices);
    if (concrete_take_step(run))
        evaluate_block(evaluator, &thread->role->code);
    if (evaluator_gave_up(evaluator)) {
        lose_barriers(run);
        thread_stop(run);
    }
}
