#include "sim/engine/batch.h"

enum { LANE_STEPS = 8 };

void batch_open(Batch *batch, const Address *address, Use use) {
    static const char *const verbs[] = {"reads", "writes", "updates"};
    batch->element = type_size(batch->type);
    unsigned bytes = batch->element * batch->width;
    batch->crew = squad_crew(batch->engine, batch->squad);
    batch->sight = (Sight){batch->engine->run, &batch->crew, .use = use};
    batch->reach =
        (Reach){address->pointer, bytes, bytes & (bytes - 1) ? batch->element : bytes, verbs[use]};
}

void batch_serve(Batch *batch, Serve *serve) {
    Engine *engine = batch->engine;
    Gang *gang = &batch->squad->gang;
    const Column *pointer = gang_evaluate(gang, batch->reach.pointer, true);
    batch->offsets = machine_spread(&engine->machine, pointer, &gang->active);
    bool is_plain = !pointer->has_odd && !pointer->has_undefined;
    Area *area = is_plain ? squad_area(engine, batch->squad, &pointer->common) : NULL;
    int64_t last = area ? area->memory->size - batch->reach.bytes : -1;
    mask_each_stretch (lanes, &gang->active.mask) {
        engine->machine.steps += (uint64_t)LANE_STEPS * (lanes.end - lanes.first);
        Fit fit = last < 0 ? FIT_NONE
                           : lanes_fit(batch->offsets + lanes.first, lanes.end - lanes.first,
                                       (Limits){(uint64_t)last, area->base,
                                                (unsigned)batch->reach.bytes, batch->reach.align});
        batch->is_in_a_row = fit == FIT_IN_A_ROW;
        if (fit != FIT_NONE) {
            serve(batch, area, lanes);
            continue;
        }
        for (uint32_t lane = lanes.first; lane < lanes.end; lane++) {
            Area *own =
                check_address(engine, &batch->reach, column_get(pointer, TYPE_POINTER, lane), lane);
            if (own)
                serve(batch, own, (Stretch){lane, lane + 1});
            for (unsigned part = 0; !own && part < batch->width && batch->results[part]; part++)
                batch->results[part]->lanes->bits[lane] = 0;
        }
    }
}

void batch_open_results(Batch *batch) {
    Machine *machine = &batch->engine->machine;
    for (unsigned part = 0; part < batch->width; part++) {
        batch->results[part] = machine_temporary(machine);
        column_open(batch->results[part], &machine->pool);
    }
}

void batch_assign(const Batch *batch, VariableId variable, Column *result) {
    Gang *gang = &batch->squad->gang;
    const Active *active = &gang->active;
    const uint64_t *bits = result->lanes->bits;
    if (!result->has_undefined && bits[active->first] == bits[active->end - 1]) {
        Mask alike = column_alike(result, active);
        if (mask_within(&active->mask, &alike))
            column_set_bits(result, bits[active->first]);
    }
    gang_assign(gang, variable, result);
}

void batch_find_positions(const Batch *batch, const Area *area, Stretch lanes,
                          uint64_t *positions) {
    uint64_t size = (uint64_t)area->memory->size, start = lanes.first * size;
    for (size_t lane = lanes.first; lane < lanes.end; lane++, start += size)
        *positions++ = start + batch->offsets[lane];
}

bool batch_note_undefined(const Batch *batch, const Area *area, uint32_t lane, int64_t at) {
    bool has_any = false;
    for (unsigned part = 0; part < batch->width; part++, at += batch->element) {
        if (area_find_undefined(area, (Range){at, at + batch->element}) == at + batch->element)
            continue;
        Mask alone = mask_of(lane, lane + 1);
        column_mark_undefined(batch->results[part], &alone);
        batch->squad->hollow = (Hollow){batch->stmt, area->memory, (int64_t)batch->offsets[lane]};
        has_any = true;
    }
    return has_any;
}

// Where a lane's bytes lie in the area.
static int64_t position(const Batch *batch, const Area *area, uint32_t lane) {
    bool is_local = area->memory->buffer->space == SPACE_LOCAL;
    return (int64_t)batch->offsets[lane] + (is_local ? lane * area->memory->size : 0);
}

void batch_store_undefined(const Batch *batch, Area *area, Stretch lanes) {
    for (unsigned part = 0; part < batch->width; part++) {
        Mask among = mask_of(lanes.first, lanes.end);
        Mask undefined = column_undefined(batch->values[part], &among);
        if (!mask_any(&undefined))
            continue;
        if (!area->undefined) {
            const Stmt *stmt = batch->stmt;
            report_undefined(batch->engine, &undefined,
                             stmt->kind == STMT_STORE ? stmt->access.values[part]
                                                      : stmt->atomic.value,
                             "is stored to global memory");
            continue;
        }
        area->defined_until = 0;
        mask_each (lane, &undefined)
            memset(area->undefined + position(batch, area, lane) + (size_t)part * batch->element, 1,
                   batch->element);
    }
}

void batch_watch_write(Batch *batch, Area *area, const Visit *visit) {
    const Buffer *buffer = area->memory->buffer;
    if (buffer->write == USAGE_NEVER || buffer->region.value)
        area_check_writable(batch->engine, area, &batch->crew, visit);
    if (area->shadow)
        shadow_visit(area->shadow, &batch->sight, visit);
    if (area->writes.once)
        area_count(batch->engine, area, &batch->crew, visit, true);
}
