// One run of one case, from the host code to the last check.
#include "sim/engine/engine.h"
#include "sim/explain/nan.h"
#include "sim/state/strong.h"
#include <inttypes.h>
#include <stdlib.h>

enum { MOST_RANKS = 1 << 16 };

static void report_fault(void *context, const Expr *expr, const Value operands[], uint32_t lane,
                         uint32_t count) {
    Engine *engine = context;
    Finding *finding = lane_violation(engine, lane, count, CHECK_OVERFLOW, NULL, expr->span);
    if (finding)
        finding->message = op_describe_fault(engine->run->report->arena, expr, operands);
}

bool engine_open(SimRun *run, const RunMode *mode) {
    size_t buffer_count = run->spec->buffers.count;
    Engine *engine = run->engine = arena_make(run->arena, Engine);
    *engine = (Engine){run,
                       run->arena,
                       *mode,
                       .budget = budget_new(),
                       .blocks = block_pool_new(run),
                       .pending = pending_work_new(run->arena),
                       .semaphores = semaphores_new(run->arena),
                       .grid_barriers = grid_barriers_new(run),
                       .timeline = run->options.keeps_history ? timeline_new(run->arena) : NULL};
    kernel_code_open(&engine->kernel, run, mode->explores);
    if (!grid_open(&engine->grid, run, &engine->kernel)) {
        engine_stop(
            engine, STOP_ERROR,
            arena_format(engine->arena,
                         "it has %" PRIu64 " blocks of %u threads, and a run can tell apart "
                         "about 4 billion threads",
                         engine->grid.block_count * run->ranks, engine->grid.block_threads));
        return false;
    }
    engine->machine =
        (Machine){.pool = {run->arena, (engine->grid.block_threads + 63) / 64 * 64, 0},
                  .point = run->point,
                  .on_fault = report_fault,
                  .on_float = mode->nan_trace ? nan_trace_operation : NULL,
                  .context = engine};
    grid_lay_out_teams(&engine->grid, run, &engine->machine.pool);
    engine->memory.undefined_loads =
        arena_array(run->arena, UndefinedLoad, run->spec->statements.count);
    engine->memory.undefined_uses = arena_array(run->arena, Finding *, run->spec->statements.count);
    engine->memory.buffers = arena_array(run->arena, BufferState, buffer_count);
    engine->memory.globals = engine_take(engine, run->ranks * buffer_count, sizeof(Allocation));
    return !engine->budget.stop;
}

bool engine_watch(Engine *engine) {
    const SimRun *run = engine->run;
    for (uint32_t rank = 0; rank < run->ranks; rank++) {
        engine_hold(engine, &engine->grid.ranks[rank].start);
        engine_hold(engine, &engine->grid.ranks[rank].end);
        for (BufferId id = 0; id < run->spec->buffers.count && !engine->budget.stop; id++)
            if (run->spec->buffers.items[id].space == SPACE_GLOBAL)
                allocation_open_global(engine, engine_allocation(engine, id, rank),
                                       run_memory(run, id, rank));
    }
    return !engine->budget.stop;
}

void engine_close(Engine *engine) {
    if (!engine)
        return;
    size_t allocation_count = engine->run->ranks * engine->run->spec->buffers.count;
    for (size_t i = 0; engine->memory.globals && i < allocation_count; i++)
        allocation_close(&engine->memory.globals[i]);
    strong_records_free(engine);
    block_pool_free(engine);
    semaphores_free(engine->semaphores);
    pending_work_free(engine->pending);
    array_each (clock, &engine->held_clocks)
        clock_drop(**clock);
    free(engine->memory.scratch);
}

// Where data only ever moves in whole ranges, sim/ranges watches it, at a cost that does not
// depend on their sizes.
static bool is_worth_ranges(const SimRun *run) {
    const KernelCode *kernel = &run->engine->kernel;
    bool has_collective = false, has_expression = false, is_written = false;
    array_each (buffer, &run->spec->buffers) {
        has_collective |= buffer->collective.kind != COLLECTIVE_NONE;
        is_written |= run->uses[buffer - run->spec->buffers.items].is_written;
        has_expression |= buffer->expect.value != NULL;
    }
    bool only_moves_between_ranks = run->ranks > 1 && is_written && !has_expression;
    return kernel->moves_ranges && (kernel->has_packets || kernel->has_queues || has_collective ||
                                    only_moves_between_ranks);
}

static bool can_check_collectives(SimRun *run) {
    array_each (buffer, &run->spec->buffers)
        if (buffer->collective.kind != COLLECTIVE_NONE && !run->is_ranged)
            return error_set(&run->report->error, run->report->arena, buffer->expect_span,
                             "a collective is checked only where data never passes through shared "
                             "memory; write `expect` as an expression");
    return true;
}

static void list_memories(SimRun *run) {
    const Spec *spec = run->spec;
    run->memories = arena_array(run->arena, Memory, run->ranks * spec->buffers.count);
    for (BufferId id = 0; id < spec->buffers.count; id++) {
        const Buffer *buffer = &spec->buffers.items[id];
        int64_t count = point_integer(run->point, buffer->count), size;
        if (__builtin_mul_overflow(count, (int64_t)type_size(buffer->type), &size))
            size = INT64_MAX;
        for (uint32_t rank = 0; rank < run->ranks && buffer->space == SPACE_GLOBAL; rank++)
            *run_memory(run, id, rank) = (Memory){buffer, id, rank, count, .size = size};
    }
}

static bool open_memories(SimRun *run, const RunMode *mode) {
    int64_t ranks =
        run->spec->ranks == NO_VARIABLE ? 1 : point_integer(run->point, run->spec->ranks);
    if (ranks < 1 || ranks > MOST_RANKS)
        return error_set(&run->report->error, run->report->arena, run->at->span,
                         "this case cannot be simulated: a run takes 1 to %d ranks", MOST_RANKS);
    run->ranks = (uint32_t)ranks;
    list_memories(run);
    if (!engine_open(run, mode))
        return false;
    run->is_ranged = is_worth_ranges(run);
    if (!can_check_collectives(run))
        return false;
    run->shadow_bytes = allocations_estimate(run);
    if (run->is_ranged)
        ranges_open(run);
    if (data_open(run))
        return true;
    if (!run->report->error.message)
        engine_stop(run->engine, STOP_MEMORY, "memory ran out before the buffers were set up");
    return false;
}

static void run_alone(Engine *engine) {
    if (!engine_watch(engine))
        return;
    for (uint32_t rank = 0; rank < engine->run->ranks; rank++)
        launch_begin(engine, rank);
    for (uint32_t rank = 0; rank < engine->run->ranks && !engine->grid.block_count; rank++)
        launch_end(engine, rank);
    engine_run(engine);
    timeline_stop(engine);
}

SimRun *run_once(const Spec *spec, const Case *at, const SimOptions *options, const RunMode *mode,
                 Report *report) {
    Arena *arena = arena_new();
    SimRun *run = arena_make(arena, SimRun);
    *run = (SimRun){arena, spec, case_copy(arena, spec, at), *options, .report = report};
    run->point = point_resolve(arena, spec, run->at, report);
    if ((run->point->outcome != POINT_LAUNCHES && run->point->outcome != POINT_SKIPS) ||
        !spec->roles.count || !open_memories(run, mode))
        return run;
    run->has_started = true;
    for (uint32_t rank = 0; rank < run->ranks; rank++)
        data_fill(run, rank, 0);
    Engine *engine = run->engine;
    assert(engine);
    engine_poll_time(engine); // contents that were cut short are of no use
    if (engine->budget.stop)
        return run;
    if (mode->nan_trace)
        nan_trace_inputs(engine);
    if (mode->is_speculative && grid_is_worth_sharing(engine))
        run_shared(engine);
    else
        run_alone(engine);
    for (uint32_t rank = 0; rank < run->ranks && !engine->budget.stop; rank++)
        launch_judge(engine, rank);
    return run;
}

void sim_run_free(SimRun *run) {
    if (!run)
        return;
    engine_close(run->engine);
    ranges_close(run);
    data_close(run);
    arena_free(run->arena);
}
