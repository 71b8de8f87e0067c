#include "sim/memory/operation.h"

enum { LANE_STEPS = 8 };

void memory_op_open(MemoryOp *op, Engine *engine, ResidentTeam *team, const Stmt *stmt) {
    assert(stmt->effects->accesses.count == 1);
    const MemoryAccess *access = stmt->effects->accesses.items;
    // Field by field: zeroing the arrays would cost a tenth of a short access.
    op->engine = engine;
    op->team = team;
    op->stmt = stmt;
    op->accessor = team_accessor(engine, team);
    op->context = (AccessContext){engine->run, &op->accessor, .use = access->kind};
    op->operand = (AddressOperand){access, access->unit};
    op->type = access->type;
    op->element = type_size(access->type);
    op->width = access->unit >> __builtin_ctz(op->element);
    op->has_results = op->has_undefined_values = false;
    op->counted = op->used = NULL;
}

// A load from a bad address gives 0. To see where that goes, a further run makes it undefined.
static void leave_out(const MemoryOp *op, unsigned part, uint32_t lane) {
    UseTrace *trace = op->engine->mode.use_trace;
    op->results[part]->lanes->bits[lane] = 0;
    if (trace && span_equals(trace->load, op->operand.access->address->pointer->span)) {
        Mask alone = mask_of(lane, lane + 1);
        column_mark_undefined(op->results[part], &alone);
    }
}

void memory_op_serve(MemoryOp *op, ServeLanes *serve) {
    Engine *engine = op->engine;
    SimtGroup *simt = &op->team->simt;
    const Column *pointer = simt_evaluate(simt, op->operand.access->address->pointer, true);
    op->offsets = machine_spread(&engine->machine, pointer, &simt->active);
    bool is_plain = !pointer->has_boxed && !pointer->has_undefined;
    Allocation *allocation = is_plain ? team_allocation(engine, op->team, &pointer->uniform) : NULL;
    int64_t last = allocation ? allocation->memory->size - op->operand.bytes : -1;
    active_each_range (lanes, &simt->active) {
        engine->machine.steps += (uint64_t)LANE_STEPS * (lanes.end - lanes.first);
        Fit fit =
            last < 0
                ? FIT_NONE
                : lanes_fit(op->offsets + lanes.first, lanes.end - lanes.first,
                            (Limits){(uint64_t)last, allocation->base, (unsigned)op->operand.bytes,
                                     op->operand.access->alignment});
        op->is_in_a_row = fit == FIT_IN_A_ROW;
        if (fit != FIT_NONE) {
            lifetime_check_lanes(engine, allocation, lanes);
            serve(op, allocation, lanes);
            continue;
        }
        for (uint32_t lane = lanes.first; lane < lanes.end; lane++) {
            Allocation *own =
                check_address(engine, &op->operand, column_get(pointer, TYPE_POINTER, lane), lane);
            if (own)
                serve(op, own, (LaneRange){lane, lane + 1});
            for (unsigned part = 0; !own && op->has_results && part < op->width; part++)
                leave_out(op, part, lane);
        }
    }
}

void memory_op_open_results(MemoryOp *op) {
    Machine *machine = &op->engine->machine;
    op->has_results = true;
    for (unsigned part = 0; part < op->width; part++) {
        op->results[part] = machine_temporary(machine);
        column_open(op->results[part], &machine->pool);
    }
}

void memory_op_find_positions(const MemoryOp *op, const Allocation *allocation, LaneRange lanes,
                              uint64_t *positions) {
    uint64_t size = (uint64_t)allocation->memory->size, start = lanes.first * size;
    for (size_t lane = lanes.first; lane < lanes.end; lane++, start += size)
        *positions++ = start + op->offsets[lane];
}

bool memory_op_note_undefined(const MemoryOp *op, const Allocation *allocation, uint32_t lane,
                              int64_t at) {
    bool has_any = false;
    for (unsigned part = 0; part < op->width; part++, at += op->element) {
        if (allocation_find_undefined(allocation, (Range){at, at + op->element}) ==
            at + op->element)
            continue;
        Mask alone = mask_of(lane, lane + 1);
        column_mark_undefined(op->results[part], &alone);
        op->engine->memory.undefined_loads[op->stmt->id] =
            (UndefinedLoad){op->stmt, allocation->memory, (int64_t)op->offsets[lane]};
        has_any = true;
    }
    return has_any;
}

// Where a lane's bytes lie in the allocation.
static int64_t position(const MemoryOp *op, const Allocation *allocation, uint32_t lane) {
    bool is_local = allocation->memory->buffer->space == SPACE_LOCAL;
    return (int64_t)op->offsets[lane] + (is_local ? lane * allocation->memory->size : 0);
}

void memory_op_store_undefined(const MemoryOp *op, Allocation *allocation, LaneRange lanes) {
    for (unsigned part = 0; part < op->width; part++) {
        Mask among = mask_of(lanes.first, lanes.end);
        Mask undefined = column_undefined(op->values[part], &among);
        if (!mask_any(&undefined))
            continue;
        if (!allocation->undefined) {
            report_undefined(op->engine, &undefined, op->value_exprs[part],
                             "is stored to global memory");
            continue;
        }
        allocation->defined_until = 0;
        mask_each (lane, &undefined)
            memset(allocation->undefined + position(op, allocation, lane) +
                       (size_t)part * op->element,
                   1, op->element);
    }
}

void memory_op_watch_write(MemoryOp *op, Allocation *allocation, const LaneAccess *access) {
    const Buffer *buffer = allocation->memory->buffer;
    if (buffer->write == USAGE_NEVER || buffer->region.value)
        allocation_check_writable(op->engine, allocation, &op->accessor, access);
    allocation_watch_mbarriers(op->engine, allocation, &op->accessor, access);
    if (allocation->shadow)
        shadow_access(allocation->shadow, &op->context, access);
    if (allocation->writes.once)
        allocation_count(op->engine, allocation, &op->accessor, access, true);
}
