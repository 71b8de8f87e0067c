#include "sim/engine/batch.h"

enum { WIDEST_ACCESS = MAX_VECTOR_WIDTH * 8 };

static void store_local(const Batch *batch, const Area *area, Stretch lanes) {
    static const uint64_t defined[MAX_LANES];
    uint64_t positions[MAX_LANES];
    size_t count = lanes.end - lanes.first;
    batch_find_positions(batch, area, lanes, positions);
    for (size_t part = 0; part < batch->width; part++) {
        size_t at = part * batch->element;
        lanes_scatter(area->memory->bytes + at, positions, batch->bits[part] + lanes.first, count,
                      batch->element);
        lanes_scatter(area->undefined + at, positions, defined, count, batch->element);
    }
}

static void store_visible(Batch *batch, Area *area, Stretch lanes) {
    while (lanes.first < lanes.end) {
        Visit visit = batch_next_visit(batch, lanes);
        visit.incoming = batch->packed + lanes.first * batch->reach.bytes;
        batch_watch_write(batch, area, &visit);
        size_t size = (size_t)(visit.bytes.end - visit.bytes.first);
        memcpy(area->memory->bytes + visit.bytes.first, visit.incoming, size);
        if (area->undefined)
            memset(area->undefined + visit.bytes.first, 0, size);
        lanes.first = visit.lanes.end;
    }
}

static void serve_store(Batch *batch, Area *area, Stretch lanes) {
    if (area->memory->buffer->space == SPACE_LOCAL)
        store_local(batch, area, lanes);
    else
        store_visible(batch, area, lanes);
    if (batch->has_undefined_values)
        batch_store_undefined(batch, area, lanes);
}

void run_store(Engine *engine, Squad *squad, const Stmt *stmt) {
    const Access *access = &stmt->access;
    const Active *active = &squad->gang.active;
    Batch batch = {engine, squad, stmt, .type = access->type, .width = access->width};
    batch_open(&batch, &access->address, USE_WRITE);
    uint8_t *packed = engine_scratch(engine, (size_t)MAX_LANES * WIDEST_ACCESS);
    size_t stride = (size_t)batch.reach.bytes;
    for (size_t part = 0; part < access->width; part++) {
        batch.values[part] = gang_evaluate(&squad->gang, access->values[part], false);
        batch.has_undefined_values |= batch.values[part]->has_undefined;
        batch.bits[part] = machine_spread(&engine->machine, batch.values[part], active);
        lanes_pack(packed + active->first * stride + part * batch.element,
                   batch.bits[part] + active->first, active->end - active->first, batch.element,
                   stride);
    }
    batch.packed = packed;
    engine->changes++;
    batch_serve(&batch, serve_store);
}
