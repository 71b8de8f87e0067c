#include "sim/sync/sync.h"

#include <inttypes.h>

#include "sim/engine/memory.h"

void *find_object(Engine *engine, const Expr *expr, Value pointer, uint32_t lane, size_t size,
                  bool *is_new) {
    const Buffer *buffer = &engine->run->spec->buffers.items[pointer.buffer];
    unsigned bytes = type_size(buffer->type);
    Area *area = check_address(engine, &(Reach){expr, bytes, bytes, "uses"}, pointer, lane);
    if (!area || !area->objects)
        return NULL;
    int64_t index = (int64_t)pointer.bits / bytes;
    uint32_t rank = (uint32_t)pointer.rank;
    uint64_t epoch = buffer->is_persistent ? 1 : engine->ranks[rank].launch + 1;
    if (buffer->space != SPACE_GLOBAL)
        epoch = engine->squad->block->serial;
    if (!area->objects[index])
        area->objects[index] = engine_take(engine, 1, size);
    Object *object = area->objects[index];
    *is_new = object && object->epoch != epoch;
    if (*is_new)
        *object = (Object){area->memory, index, rank, epoch};
    return object;
}

const char *object_name(const SimRun *run, Arena *arena, const Object *object) {
    const Buffer *buffer = object->memory->buffer;
    const char *name = arena_format(arena, "%s[%" PRId64 "]", buffer->name, object->index);
    return run->ranks > 1 && buffer->space == SPACE_GLOBAL
               ? arena_format(arena, "%s on rank %u", name, object->rank)
               : name;
}

void object_touch(Engine *engine, const Object *object, const Crew *crew, uint32_t lane) {
    const Memory *memory = object->memory;
    if (memory->buffer->space != SPACE_GLOBAL)
        return;
    const Area *area = engine_area(engine, memory->id, memory->rank);
    int64_t size = type_size(memory->buffer->type), first = object->index * size;
    if (area->shadow)
        shadow_visit(
            area->shadow, &(Sight){engine->run, crew, .use = USE_ATOMIC},
            &(Visit){{first, first + size}, {lane, lane + 1}, (uint32_t)size, .origin = first});
}

static void serve(const Callers *callers) {
    switch (callers->stmt->sync.kind) {
    case SYNC_GROUP:
    case SYNC_BLOCKS: run_meeting(callers); break;
    case SYNC_BAR_SYNC:
    case SYNC_BAR_ARRIVE: run_named_barrier(callers); break;
    case SYNC_MBAR_ARRIVE:
    case SYNC_MBAR_EXPECT:
    case SYNC_MBAR_WAIT: run_mbarrier(callers); break;
    case SYNC_QUEUE_POST:
    case SYNC_QUEUE_FLUSH: run_queue(callers); break;
    default: run_semaphore(callers);
    }
}

// Keeps the lanes that agree with the first one on an argument, and returns that.
static Value agree_on(Callers *callers, const Expr *expr, const Column *column) {
    if (column->is_varied)
        callers->lanes.mask = column_alike(column, &callers->lanes);
    return column_get(column, expr->type, callers->lanes.first);
}

static void serve_by_arguments(Engine *engine, Squad *squad, const Stmt *stmt) {
    const Sync *sync = &stmt->sync;
    const Column *objects[2] = {0}, *numbers[2] = {0};
    for (int i = 0; i < 2; i++) {
        if (sync->objects[i].pointer)
            objects[i] = gang_evaluate(&squad->gang, sync->objects[i].pointer, true);
        if (sync->numbers[i])
            numbers[i] = gang_evaluate(&squad->gang, sync->numbers[i], true);
    }
    Active rest = squad->gang.active;
    do {
        Callers callers = {engine, squad, stmt, .lanes = rest};
        bool is_defined = true;
        for (int i = 0; i < 2; i++) {
            if (objects[i])
                callers.objects[i] = agree_on(&callers, sync->objects[i].pointer, objects[i]);
            if (!numbers[i])
                continue;
            Value number = agree_on(&callers, sync->numbers[i], numbers[i]);
            callers.numbers[i] = (int64_t)number.bits;
            is_defined &= check_number(engine, sync->numbers[i], number, rest.first);
        }
        mask_remove(&rest.mask, &callers.lanes.mask);
        if (is_defined)
            serve(&callers);
    } while (active_measure(&rest));
}

void run_sync(Engine *engine, Squad *squad, const Stmt *stmt) {
    engine->changes++;
    switch (stmt->sync.kind) {
    case SYNC_BLOCK: run_block_barrier(engine, squad); break;
    case SYNC_TEAM: run_team_barrier(engine, squad); break;
    case SYNC_WARP: run_warp_barrier(engine, squad, stmt); break;
    default: serve_by_arguments(engine, squad, stmt);
    }
}
