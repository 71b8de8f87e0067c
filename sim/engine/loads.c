#include "sim/engine/batch.h"

// For shared and local memory. `positions` has one for each of the lanes.
static void find_undefined_loads(const Batch *batch, const Area *area, Stretch lanes,
                                 const uint64_t *positions) {
    uint64_t flags[MAX_LANES], any = 0;
    size_t count = lanes.end - lanes.first;
    for (size_t part = 0; part < batch->width; part++) {
        lanes_gather(flags, area->undefined + part * batch->element, positions, count, batch->type);
        for (size_t i = 0; i < count; i++)
            any |= flags[i];
        for (uint32_t i = 0; any && i < count; i++)
            if (flags[i])
                batch_note_undefined(batch, area, lanes.first + i, (int64_t)positions[i]);
    }
}

static void fetch(const Batch *batch, const Area *area, Stretch lanes, const uint64_t *positions) {
    size_t count = lanes.end - lanes.first;
    for (size_t part = 0; part < batch->width; part++)
        lanes_gather(batch->results[part]->lanes->bits + lanes.first,
                     area->memory->bytes + part * batch->element, positions, count, batch->type);
}

static void load_local(const Batch *batch, const Area *area, Stretch lanes) {
    uint64_t positions[MAX_LANES];
    batch_find_positions(batch, area, lanes, positions);
    fetch(batch, area, lanes, positions);
    find_undefined_loads(batch, area, lanes, positions);
}

static void count_reads(Batch *batch, Area *area, const Visit *visit) {
    if (!batch->counted || area->memory->buffer->read == USAGE_FREE) {
        area_count(batch->engine, area, &batch->crew, visit, false);
        return;
    }
    for (uint32_t lane = visit->lanes.first; lane < visit->lanes.end; lane++)
        if (mask_has(batch->counted, lane)) {
            Visit alone = batch_next_visit(batch, (Stretch){lane, lane + 1});
            area_count(batch->engine, area, &batch->crew, &alone, false);
        }
}

static void serve_load(Batch *batch, Area *area, Stretch lanes) {
    const Memory *memory = area->memory;
    const uint64_t *offsets = batch->offsets + lanes.first;
    if (memory->buffer->space == SPACE_LOCAL) {
        load_local(batch, area, lanes);
        return;
    }
    if (batch->is_in_a_row && batch->width == 1)
        lanes_load(batch->results[0]->lanes->bits + lanes.first, memory->bytes + *offsets,
                   lanes.end - lanes.first, batch->type);
    else
        fetch(batch, area, lanes, offsets);
    if (area->undefined && !batch->is_in_a_row &&
        (!area->shadow || shadow_defer_reads(area->shadow, &batch->sight, batch->offsets, lanes,
                                             (unsigned)batch->reach.bytes))) {
        if (!area_is_all_defined(area))
            find_undefined_loads(batch, area, lanes, offsets);
        return;
    }
    while (lanes.first < lanes.end && (area->shadow || area->reads.once || !memory->is_filled)) {
        Visit visit = batch_next_visit(batch, lanes);
        if (area->shadow)
            shadow_visit(area->shadow, &batch->sight, &visit);
        if (area->reads.once)
            count_reads(batch, area, &visit);
        if (area_find_undefined(area, visit.bytes) < visit.bytes.end)
            for (uint32_t lane = lanes.first; lane < visit.lanes.end; lane++)
                batch_note_undefined(batch, area, lane, (int64_t)batch->offsets[lane]);
        lanes.first = visit.lanes.end;
    }
}

void run_load(Engine *engine, Squad *squad, const Stmt *stmt) {
    const Access *access = &stmt->access;
    Gang *gang = &squad->gang;
    Batch batch = {engine, squad, stmt, .type = access->type, .width = access->width};
    batch_open(&batch, &access->address, USE_READ);
    Test test;
    Share share = access->counted ? frame_test(&gang->frame, &gang->active, access->counted, &test)
                                  : SHARE_ALL;
    if (share == SHARE_NONE)
        test.holds = (Mask){0};
    batch.counted = share == SHARE_ALL ? NULL : &test.holds;
    batch_open_results(&batch);
    batch_serve(&batch, serve_load);
    for (unsigned part = 0; part < access->width; part++)
        batch_assign(&batch, access->results[part], batch.results[part]);
}
