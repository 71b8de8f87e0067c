// Loads, with an address for each lane.
#include "sim/memory/operation.h"

// For shared and local memory. `positions` has one for each of the lanes.
static void find_undefined_loads(const MemoryOp *op, const Allocation *allocation, LaneRange lanes,
                                 const uint64_t *positions) {
    uint64_t flags[MAX_LANES], any = 0;
    size_t count = lanes.end - lanes.first;
    for (size_t part = 0; part < op->width; part++) {
        lanes_gather(flags, allocation->undefined + part * op->element, positions, count, op->type);
        for (size_t i = 0; i < count; i++)
            any |= flags[i];
        for (uint32_t i = 0; any && i < count; i++)
            if (flags[i])
                memory_op_note_undefined(op, allocation, lanes.first + i, (int64_t)positions[i]);
    }
}

static void fetch(const MemoryOp *op, const Allocation *allocation, LaneRange lanes,
                  const uint64_t *positions) {
    size_t count = lanes.end - lanes.first;
    for (size_t part = 0; part < op->width; part++)
        lanes_gather(op->results[part]->lanes->bits + lanes.first,
                     allocation->memory->bytes + part * op->element, positions, count, op->type);
}

static void load_local(const MemoryOp *op, const Allocation *allocation, LaneRange lanes) {
    uint64_t positions[MAX_LANES];
    memory_op_find_positions(op, allocation, lanes, positions);
    fetch(op, allocation, lanes, positions);
    find_undefined_loads(op, allocation, lanes, positions);
}

static void count_reads(MemoryOp *op, Allocation *allocation, const LaneAccess *access) {
    if (!op->counted || allocation->memory->buffer->read == USAGE_FREE) {
        allocation_count(op->engine, allocation, &op->accessor, access, false);
        return;
    }
    for (uint32_t lane = access->lanes.first; lane < access->lanes.end; lane++)
        if (mask_has(op->counted, lane)) {
            LaneAccess alone = memory_op_next_access(op, (LaneRange){lane, lane + 1});
            allocation_count(op->engine, allocation, &op->accessor, &alone, false);
        }
}

static void watch_reads(MemoryOp *op, Allocation *allocation, const LaneAccess *access) {
    if (!op->used) {
        shadow_access(allocation->shadow, &op->context, access);
        return;
    }
    for (uint32_t lane = access->lanes.first; lane < access->lanes.end; lane++)
        if (mask_has(op->used, lane)) {
            LaneAccess alone = memory_op_next_access(op, (LaneRange){lane, lane + 1});
            shadow_access(allocation->shadow, &op->context, &alone);
        }
}

static void serve_load(MemoryOp *op, Allocation *allocation, LaneRange lanes) {
    const Memory *memory = allocation->memory;
    const uint64_t *offsets = op->offsets + lanes.first;
    if (memory->buffer->space == SPACE_LOCAL) {
        load_local(op, allocation, lanes);
        return;
    }
    if (op->is_in_a_row && op->width == 1)
        lanes_load(op->results[0]->lanes->bits + lanes.first, memory->bytes + *offsets,
                   lanes.end - lanes.first, op->type);
    else
        fetch(op, allocation, lanes, offsets);
    if (allocation->undefined && !op->is_in_a_row && !op->context.is_strong_read &&
        (!allocation->shadow || shadow_defer_reads(allocation->shadow, &op->context, op->offsets,
                                                   lanes, (unsigned)op->operand.bytes))) {
        if (!allocation_is_all_defined(allocation))
            find_undefined_loads(op, allocation, lanes, offsets);
        return;
    }
    while (lanes.first < lanes.end &&
           (allocation->shadow || allocation->reads.once || !memory->is_filled)) {
        LaneAccess access = memory_op_next_access(op, lanes);
        if (allocation->shadow)
            watch_reads(op, allocation, &access);
        if (allocation->reads.once)
            count_reads(op, allocation, &access);
        if (allocation_find_undefined(allocation, access.bytes) < access.bytes.end)
            for (uint32_t lane = lanes.first; lane < access.lanes.end; lane++)
                memory_op_note_undefined(op, allocation, lane, (int64_t)op->offsets[lane]);
        lanes.first = access.lanes.end;
    }
}

static void serve_ordered_load(MemoryOp *op, Allocation *allocation, LaneRange lanes) {
    op->context.is_strong_read = memory_op_is_strong(op, allocation);
    serve_load(op, allocation, lanes);
    for (uint32_t lane = lanes.first; op->context.is_strong_read && lane < lanes.end; lane++)
        strong_access(op, allocation, lane, true);
}

// NULL if the condition is, or if it holds in all active lanes.
static const Mask *lanes_where(SimtGroup *simt, const Expr *condition, Test *test) {
    Share share = condition ? frame_test(&simt->frame, &simt->active, condition, test) : SHARE_ALL;
    if (share == SHARE_NONE)
        test->holds = (Mask){0};
    return share == SHARE_ALL ? NULL : &test->holds;
}

void run_load(Engine *engine, ResidentTeam *team, const Stmt *stmt) {
    const Access *access = &stmt->access;
    SimtGroup *simt = &team->simt;
    MemoryOp op;
    memory_op_open(&op, engine, team, stmt);
    // A non-coherent load is sure to see only what was written before its launch.
    ClockClass at_launch = {0, op.accessor.size, engine->grid.ranks[team->block->rank].start};
    if (access->is_non_coherent) {
        op.accessor.clocks = &at_launch;
        op.accessor.class_count = 1;
        op.context.lacks_program_order = true;
    }
    op.context.is_strong_read = engine->now.instruction->is_in_retry_loop;
    Test counted, used;
    op.counted = lanes_where(simt, access->counted, &counted);
    op.used = lanes_where(simt, access->used, &used);
    memory_op_open_results(&op);
    memory_op_serve(&op, access->order == MEMORY_WEAK ? serve_load : serve_ordered_load);
    for (unsigned part = 0; part < access->width; part++)
        simt_assign(simt, access->results[part], column_simplify(op.results[part], &simt->active));
}
