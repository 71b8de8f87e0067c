#include "sim/sweep/state.h"

static void on_fault(void *context, const Expr *expr, const Value operands[], uint32_t lane,
                     uint32_t count) {
    (void)count;
    Sweep *sweep = context;
    if (!sweep->fault.message)
        sweep_set_fault(sweep, CHECK_OVERFLOW, expr->span, lane,
                        op_describe_fault(sweep->machine.pool.arena, expr, operands));
}

Sweep *sweep_new(const SimRun *run, const Code *code, VariableId extra, uint32_t rank,
                 uint32_t launch) {
    Arena *arena = arena_new();
    Sweep *sweep = arena_make(arena, Sweep);
    *sweep = (Sweep){run, code, extra,
                     .machine = {.pool = {arena, SWEEP_LANES, 0},
                                 .point = run->point,
                                 .on_fault = on_fault,
                                 .context = sweep}};
    SimtProgram *program =
        program_compile(arena, run->spec, &code->setup, code->value, run->spec->element);
    program_trace_influence(program, arena_array(arena, bool, run->spec->buffers.count), false);
    if (program_slot(program, extra))
        program_slot(program, extra)->last = UINT32_MAX;
    else
        sweep->extra = NO_VARIABLE;
    sweep->simt = arena_make(arena, SimtGroup);
    simt_init(sweep->simt, &sweep->machine, program);
    column_set_bits(&sweep->simt->frame.indices[INDEX_RANK], rank);
    column_set_bits(&sweep->simt->frame.indices[INDEX_LAUNCH], launch);
    sweep->estimator = (Estimator){program, &sweep->simt->frame,
                                   arena_array(arena, IntegerBounds, program->slot_count)};
    return sweep;
}

void sweep_free(Sweep *sweep) {
    if (sweep)
        arena_free(sweep->machine.pool.arena);
}

const CodeFault *sweep_fault(const Sweep *sweep) {
    return sweep->fault.message ? &sweep->fault : NULL;
}

static void require(Sweep *sweep, const Stmt *stmt) {
    SimtGroup *simt = sweep->simt;
    Active failed;
    const char *message, *help;
    if (sweep->fault.message || !simt_find_failures(simt, &stmt->require, &failed, NULL))
        return;
    simt_describe_failure(simt, sweep->machine.pool.arena, &stmt->require, failed.first, &message,
                          &help);
    sweep_set_fault(sweep, stmt->require.check, stmt->span, failed.first, message);
}

static void watch_loop(Sweep *sweep, const Instruction *back_edge) {
    SimtGroup *simt = sweep->simt;
    bool is_endless = back_edge->nest->has_no_end || (!sweep_skip_series(sweep, back_edge) &&
                                                      simt_repeats(simt) && !sweep->locals);
    bool is_cancelled = sweep_is_cancelled(sweep);
    sweep->has_stopped = is_endless || is_cancelled || sweep->machine.steps >= SWEEP_STEP_LIMIT;
    if (sweep->has_stopped && !is_cancelled && !sweep->fault.message)
        sweep_set_fault(sweep, CHECK_DEADLOCK, back_edge->stmt->span, simt->active.first,
                        is_endless ? "this loop never ends"
                                   : "this loop has not ended within the step limit");
}

static void finish_lanes(Sweep *sweep, uint8_t *values, int64_t *extras) {
    SimtGroup *simt = sweep->simt;
    const Expr *value = sweep->code->value;
    const Column *result = simt_evaluate(simt, value, false);
    const uint64_t *bits = machine_spread(&sweep->machine, result, &simt->active);
    size_t size = type_size(value->type);
    mask_each_range (lanes, &simt->active.mask)
        lanes_pack(values + lanes.first * size, bits + lanes.first, lanes.end - lanes.first,
                   (unsigned)size, size);
    if (extras && sweep->extra != NO_VARIABLE)
        mask_each (lane, &simt->active.mask)
            extras[lane] = (int64_t)column_bits(frame_variable(&simt->frame, sweep->extra), lane);
    if (result->has_undefined && !sweep->fault.message) {
        Mask undefined = column_undefined(result, &simt->active.mask);
        if (mask_any(&undefined))
            sweep_set_fault(sweep, CHECK_UNINITIALIZED, value->span, mask_first(&undefined),
                            "this value comes from a variable that was never assigned");
    }
    simt_retire(simt);
}

void sweep_run_effect(Sweep *sweep, const Stmt *stmt) {
    if (stmt->kind == STMT_LOAD)
        sweep_load(sweep, stmt);
    else if (stmt->kind == STMT_STORE)
        sweep_store(sweep, stmt);
    else if (stmt->kind == STMT_REQUIRE)
        require(sweep, stmt);
    simt_proceed(sweep->simt);
}

static void run_batch(Sweep *sweep, uint32_t count, uint8_t *values, int64_t *extras) {
    SimtGroup *simt = sweep->simt;
    uint64_t *elements =
        column_open(frame_variable(&simt->frame, sweep->run->spec->element), &sweep->machine.pool);
    lanes_count(elements, (uint64_t)sweep->first, count);
    sweep->machine.steps = 0;
    simt_start(simt, 0, count, count);
    sweep->has_stopped |= sweep_is_cancelled(sweep);
    for (const Instruction *next; !sweep->has_stopped && (next = simt_advance(simt));) {
        if (next->action == ACTION_EFFECT)
            sweep_run_effect(sweep, next->stmt);
        else if (next->action == ACTION_EXIT)
            finish_lanes(sweep, values, extras);
        else if (next->action == ACTION_BACK_EDGE)
            watch_loop(sweep, next);
    }
    if (sweep->has_stopped)
        memset(values, 0, (size_t)count * type_size(sweep->code->value->type));
}

void sweep_run(Sweep *sweep, int64_t first, int64_t count, void *values, int64_t *extras) {
    int64_t size = type_size(sweep->code->value->type);
    if (extras)
        memset(extras, 0, (size_t)count * sizeof *extras);
    for (int64_t done = 0; done < count; done += SWEEP_LANES) {
        sweep->first = first + done;
        run_batch(sweep, count - done < SWEEP_LANES ? (uint32_t)(count - done) : SWEEP_LANES,
                  (uint8_t *)values + done * size, extras ? extras + done : NULL);
    }
}

static void add_range(Arena *arena, RangeList *list, Range range) {
    if (list->count && list->items[list->count - 1].end == range.first)
        list->items[list->count - 1].end = range.end;
    else
        array_push(arena, list, range);
}

static void find_where(Sweep *sweep, Arena *arena, Range elements, RangeList *found) {
    int64_t count = elements.end - elements.first;
    Share share = count > 0 ? estimate_condition(&sweep->estimator, elements) : SHARE_NONE;
    if (share == SHARE_ALL)
        add_range(arena, found, elements);
    if (share != SHARE_SOME || control_should_stop(&sweep->run->options.control))
        return;
    if (count > SWEEP_LANES) {
        find_where(sweep, arena, (Range){elements.first, elements.first + count / 2}, found);
        find_where(sweep, arena, (Range){elements.first + count / 2, elements.end}, found);
        return;
    }
    uint8_t holds[SWEEP_LANES] = {0};
    sweep_run(sweep, elements.first, count, holds, NULL);
    for (int64_t i = 0; i < count; i++)
        if (holds[i])
            add_range(arena, found, (Range){elements.first + i, elements.first + i + 1});
}

RangeList sweep_where(Sweep *sweep, Arena *arena, Range elements) {
    RangeList found = {0};
    find_where(sweep, arena, elements, &found);
    return found;
}
