// Decides what each buffer needs watching for.
#include "sim/engine/memory.h"

static bool can_race(const Engine *engine, const Memory *memory) {
    const SimRun *run = engine->run;
    if (run->options.provable_only || engine->trial.probe || memory->buffer->space == SPACE_LOCAL ||
        buffer_set_has(run->ranged, memory->id))
        return false;
    bool is_refilled = run->spec->launch_count > 1 && run->ranks > 1 &&
                       !memory->buffer->is_persistent && memory->buffer->type != TYPE_QUEUE;
    return buffer_set_has(run->written & ~engine->survey.summed, memory->id) ||
           (is_refilled && memory->buffer->space == SPACE_GLOBAL);
}

uint64_t areas_estimate(const SimRun *run) {
    // A bit for each byte in a tally, as much again for repeats, and a little for the logs.
    const double tally_share = 0.25, log_share = 0.03;
    double bytes = 0;
    for (BufferId id = 0; id < run->spec->buffers.count; id++) {
        const Memory *memory = run_memory(run, id, 0);
        if (!memory->buffer || buffer_set_has(run->ranged, id))
            continue;
        if (buffer_set_has(run->written, id))
            bytes += (double)memory->size * (tally_share + log_share);
        if (memory->buffer->read != USAGE_FREE)
            bytes += (double)memory->size * tally_share;
    }
    return (uint64_t)fmin(bytes * run->ranks, 0x1p62);
}

static void open_area(Engine *engine, Area *area, Memory *memory) {
    area->memory = memory;
    area->base = point_address(engine->run->point, memory->id);
    if (!type_is_number(memory->buffer->type))
        area->objects = engine_take(engine, (uint64_t)memory->count, sizeof(void *));
    if (!can_race(engine, memory) || engine->stop)
        return;
    const SimRun *run = engine->run;
    area->hopes_for_one_write =
        engine->trial.is_hopeful && usage_forbids_repeats(memory->buffer->write) &&
        !buffer_set_has(run->read, memory->id) && run->spec->launch_count == 1;
    if (!area->hopes_for_one_write)
        area->shadow = shadow_new(memory, &engine->room);
}

static void open_tally(Engine *engine, Tally *tally, const Memory *memory, bool is_needed) {
    if (is_needed && !tally_open(tally, memory->size))
        engine_stop(engine, STOP_ERROR, "there is no memory to count its accesses");
}

void area_open_global(Engine *engine, Area *area, Memory *memory) {
    const SimRun *run = engine->run;
    const Buffer *buffer = memory->buffer;
    open_area(engine, area, memory);
    if (buffer_set_has(run->ranged, memory->id))
        return;
    bool is_written = buffer_set_has(run->written, memory->id);
    bool is_read = buffer_set_has(run->read, memory->id);
    open_tally(engine, &area->writes, memory, is_written);
    // Host threads that share a grid show that they are independent by what each has read.
    bool is_shared = is_written && !buffer_set_has(engine->survey.summed, memory->id);
    open_tally(engine, &area->reads, memory,
               is_read && (buffer->read != USAGE_FREE || (engine->trial.dealer && is_shared)));
    open_tally(engine, &area->ever, memory,
               is_written && buffer->is_persistent && run->spec->launch_count > 1);
}

void area_open_private(Engine *engine, Area *area, BufferId id, uint32_t copies) {
    const Buffer *buffer = &engine->run->spec->buffers.items[id];
    int64_t count = point_integer(engine->run->point, buffer->count);
    uint64_t element_bytes = (uint64_t)copies * type_size(buffer->type);
    uint8_t *bytes = engine_take(engine, (uint64_t)count, element_bytes);
    area->undefined = engine_take(engine, (uint64_t)count, element_bytes);
    if (engine->stop)
        return;
    Memory *memory = arena_make(engine->arena, Memory);
    *memory = (Memory){buffer, id, 0, count, count * type_size(buffer->type), .bytes = bytes};
    open_area(engine, area, memory);
}

static void forget_packets(Area *area) {
    array_each (parcel, &area->parcels)
        clock_drop(parcel->clock);
    area->parcels.count = 0;
}

void area_reset_private(Area *area, uint32_t rank, uint32_t copies) {
    size_t size = (size_t)area->memory->size * copies;
    area->memory->rank = rank;
    memset(area->memory->bytes, 0, size);
    memset(area->undefined, 1, size);
    area->defined_until = 0;
    if (area->shadow)
        shadow_clear(area->shadow);
    forget_packets(area);
}

void area_close(Area *area) {
    shadow_free(area->shadow);
    tally_close(&area->reads);
    tally_close(&area->writes);
    tally_close(&area->ever);
    forget_packets(area);
}

int64_t area_find_undefined(const Area *area, Range bytes) {
    if (area->undefined) {
        const uint8_t *found =
            memchr(area->undefined + bytes.first, 1, (size_t)(bytes.end - bytes.first));
        return found ? found - area->undefined : bytes.end;
    }
    if (area->memory->is_filled)
        return bytes.end;
    return tally_find_gap(area->ever.once ? &area->ever : &area->writes, bytes);
}

bool area_is_all_defined(Area *area) {
    int64_t size = area->memory->size;
    if (area->defined_until < size)
        area->defined_until = area_find_undefined(area, (Range){area->defined_until, size});
    return area->defined_until == size;
}

void areas_pass_barrier(const Engine *engine, const Cta *block) {
    BufferSet written = block->shared && !engine->flights.count ? engine->survey.written : 0;
    for (; written; written &= written - 1) {
        BufferId id = (BufferId)__builtin_ctzll(written);
        Shadow *shadow = block->shared[id].shadow;
        if (shadow && buffer_set_has(engine->survey.copied_to, id))
            shadow_forget_reads(shadow);
        else if (shadow)
            shadow_clear(shadow);
    }
}

TouchList run_touches(const SimRun *run, Arena *arena, const Memory *memory, bool writes,
                      Range bytes) {
    if (buffer_set_has(run->ranged, memory->id))
        return ranges_touches(run, arena, memory, writes, bytes);
    const Area *area = engine_area(run->engine, memory->id, memory->rank);
    if (!writes && memory->buffer->read == USAGE_FREE)
        return (TouchList){0};
    return tally_touches(writes ? &area->writes : &area->reads, arena, bytes);
}
