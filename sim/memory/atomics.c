// Atomics, which are done lane by lane, in the order of the lanes.
#include "sim/memory/operation.h"
#include "sim/state/strong.h"

// A kernel with more atomics than this is bound by them, and gains nothing from more host threads.
enum { MOST_UPDATES = 1 << 19 };

uint64_t memory_update(const Memory *memory, const Atomic *atomic, int64_t offset, uint64_t value,
                       uint64_t expected) {
    Type type = atomic->value->type;
    uint64_t old = number_load(type, memory->bytes + offset, 0);
    number_store(type, memory->bytes + offset, 0,
                 atomic_apply(atomic->kind, type, memory->buffer->space, old, value, expected));
    return old;
}

static void update(MemoryOp *op, const Memory *memory, uint32_t lane) {
    Engine *engine = op->engine;
    int64_t at = (int64_t)op->offsets[lane];
    uint64_t value = column_bits(op->values[0], lane);
    uint64_t expected = op->stmt->atomic.expected ? column_bits(op->values[1], lane) : 0;
    if (engine->mode.work_queue && memory->buffer->space == SPACE_GLOBAL) {
        array_push(engine->arena, &engine->memory.deferred,
                   {(uint32_t)op->team->block->index, memory->id, op->stmt, at, value, expected});
        if (engine->memory.deferred.count > MOST_UPDATES)
            engine_stop(engine, STOP_ABANDONED, "");
        return;
    }
    uint64_t old = memory_update(memory, &op->stmt->atomic, at, value, expected);
    engine->queue.changes += number_load(op->type, memory->bytes + at, 0) != old;
    op->results[0]->lanes->bits[lane] = old;
}

static bool result_steers(const MemoryOp *op) {
    VariableId result = op->stmt->atomic.result;
    return result != NO_VARIABLE && program_slot(op->team->simt.program, result)->steers &&
           !op->engine->now.instruction->is_in_retry_loop;
}

static void serve_atomic(MemoryOp *op, Allocation *allocation, LaneRange lanes) {
    Engine *engine = op->engine;
    const Memory *memory = allocation->memory;
    for (uint32_t lane = lanes.first; lane < lanes.end; lane++) {
        LaneAccess access = memory_op_next_access(op, (LaneRange){lane, lane + 1});
        int64_t at = access.bytes.first;
        if (memory_op_note_undefined(op, allocation, lane, at) && !allocation->undefined)
            report_undefined_bytes(engine, &op->accessor, lane, memory, at,
                                   "is updated by this atomic");
        memory_op_watch_write(op, allocation, &access);
        // One that is to read a given message changes nothing.
        if (!engine->mode.order || !strong_thread(engine, op->accessor.first + lane)->source)
            update(op, memory, lane);
        if (memory_op_is_strong(op, allocation))
            strong_access(op, allocation, lane, result_steers(op));
        if (op->has_undefined_values)
            memory_op_store_undefined(op, allocation, access.lanes);
    }
}

void run_atomic(Engine *engine, ResidentTeam *team, const Stmt *stmt) {
    const Atomic *atomic = &stmt->atomic;
    SimtGroup *simt = &team->simt;
    MemoryOp op;
    memory_op_open(&op, engine, team, stmt);
    op.values[0] = simt_evaluate(simt, atomic->value, false);
    op.value_exprs = &atomic->value;
    if (atomic->expected) {
        op.values[1] = simt_evaluate(simt, atomic->expected, false);
        Mask undefined = column_undefined(op.values[1], &simt->active.mask);
        if (mask_any(&undefined))
            report_undefined(engine, &undefined, atomic->expected, "is compared by this atomic");
    }
    op.has_undefined_values = op.values[0]->has_undefined;
    memory_op_open_results(&op);
    memory_op_serve(&op, serve_atomic);
    array_each (id, &atomic->address.targets) {
        BufferState *state = &engine->memory.buffers[*id];
        state->has_racing_atomics |= op.context.is_contended;
        state->has_telling_atomic |=
            (atomic->result != NO_VARIABLE || !buffer_atomics_commute(&engine->run->uses[*id])) &&
            !engine->now.instruction->is_in_retry_loop;
        if (result_steers(&op) && !engine->run->uses[*id].is_ordered)
            state->steering_atomic = stmt;
        if (!state->has_racing_atomics || !state->steering_atomic)
            continue;
        state->depends_on_order = true;
        engine_note_dependence(
            engine, state->steering_atomic->span,
            "the schedule decides what this atomic returns, and a branch depends on that");
    }
    if (atomic->result != NO_VARIABLE)
        simt_assign(simt, atomic->result, column_simplify(op.results[0], &simt->active));
}
