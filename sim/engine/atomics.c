#include "sim/engine/batch.h"

// A kernel with more atomics than this is bound by them, and gains nothing from more host threads.
enum { MOST_UPDATES = 1 << 19 };

static uint64_t flush_subnormal(uint64_t bits) {
    return bits & 0x7f800000 ? bits : bits & 0x80000000;
}

static uint64_t combine(Op op, Type type, Space space, uint64_t old, uint64_t value) {
    if (op == OP_ADD && type == TYPE_F32 && space == SPACE_GLOBAL) // as atom.add.f32 does there
        return flush_subnormal(
            number_add(type, flush_subnormal(old), flush_subnormal(value), false));
    if (op == OP_ADD)
        return number_add(type, old, value, false);
    if (type_is_float(type))
        return float_apply(op, type, old, value, 0);
    return (integer_decode(type, old) < integer_decode(type, value)) == (op == OP_MIN) ? old
                                                                                       : value;
}

uint64_t memory_update(const Memory *memory, const Atomic *atomic, int64_t offset, uint64_t value) {
    Type type = atomic->value->type;
    uint64_t old = number_load(type, memory->bytes + offset, 0);
    number_store(type, memory->bytes + offset, 0,
                 combine(atomic->op, type, memory->buffer->space, old, value));
    return old;
}

static void update(Batch *batch, const Memory *memory, uint32_t lane) {
    Engine *engine = batch->engine;
    int64_t at = (int64_t)batch->offsets[lane];
    uint64_t value = column_bits(batch->values[0], lane);
    if (engine->trial.dealer && memory->buffer->space == SPACE_GLOBAL) {
        array_push(engine->arena, &engine->updates,
                   {(uint32_t)batch->squad->block->index, memory->id, batch->stmt, at, value});
        if (engine->updates.count > MOST_UPDATES)
            engine_stop(engine, STOP_ABANDONED, "");
        return;
    }
    uint64_t old = memory_update(memory, &batch->stmt->atomic, at, value);
    engine->changes += number_load(batch->type, memory->bytes + at, 0) != old;
    batch->results[0]->lanes->bits[lane] = old;
}

static void serve_atomic(Batch *batch, Area *area, Stretch lanes) {
    Engine *engine = batch->engine;
    const Memory *memory = area->memory;
    for (uint32_t lane = lanes.first; lane < lanes.end; lane++) {
        Visit visit = batch_next_visit(batch, (Stretch){lane, lane + 1});
        int64_t at = visit.bytes.first;
        if (batch_note_undefined(batch, area, lane, at) && !area->undefined)
            report_undefined_bytes(engine, &batch->crew, lane, memory, at,
                                   "is updated by this atomic");
        batch_watch_write(batch, area, &visit);
        update(batch, memory, lane);
        if (batch->has_undefined_values)
            batch_store_undefined(batch, area, visit.lanes);
    }
}

void run_atomic(Engine *engine, Squad *squad, const Stmt *stmt) {
    const Atomic *atomic = &stmt->atomic;
    Gang *gang = &squad->gang;
    Batch batch = {engine, squad, stmt, .type = atomic->value->type, .width = 1};
    batch_open(&batch, &atomic->address, USE_ATOMIC);
    batch.values[0] = gang_evaluate(gang, atomic->value, false);
    batch.has_undefined_values = batch.values[0]->has_undefined;
    batch_open_results(&batch);
    batch_serve(&batch, serve_atomic);
    if (batch.sight.is_contended)
        engine->contended |= atomic->address.buffers;
    if (atomic->result == NO_VARIABLE)
        return;
    if (program_slot(gang->program, atomic->result)->steers) {
        engine->steering_atomics |= atomic->address.buffers;
        engine->steering_span = stmt->span;
    }
    batch_assign(&batch, atomic->result, batch.results[0]);
}
