#include <stdlib.h>

#include "sim/heap.h"
#include "sim/sync/sync.h"

enum { PIECE_BYTES = 16, ACCESS_STEPS = 64 };

typedef struct PendingItem {
    AsyncWork work;
    AsyncPerform *perform;
    void *data;
} PendingItem;

struct PendingWork {
    ARRAY(PendingItem) list; // in the order of their issue
};

PendingWork *pending_work_new(Arena *arena) {
    return arena_make(arena, PendingWork);
}

void pending_work_free(PendingWork *pending) {
    array_each (item, &pending->list) {
        clock_drop(item->work.clock);
        free(item->data);
    }
}

bool async_is_pending(const PendingWork *pending) {
    return pending->list.count;
}

Agent async_agent(const Engine *engine, const ResidentTeam *team, uint32_t lane, Channel channel) {
    assert(engine->grid.channels[channel]);
    return team->clocks.first + lane + engine->grid.channels[channel];
}

static Clock *clock_of(const Engine *engine, const ResidentTeam *team, uint32_t lane) {
    Accessor accessor = team_accessor(engine, team);
    return accessor_class(&accessor, lane)->clock;
}

AsyncWork async_of_lane(const Engine *engine, ResidentTeam *team, uint32_t lane) {
    Time now = engine->now.time;
    Agent self = team->clocks.first + lane;
    AsyncWork work = {engine->now.instruction->stmt,
                      team->block,
                      NO_AGENT,
                      now,
                      now,
                      .clock = clock_keep(clock_of(engine, team, lane))};
    clock_learn(&work.clock, (Segment){self, self + 1, now, now});
    return work;
}

static void finish(Engine *engine, AsyncWork *work, AsyncPerform *perform, void *data) {
    engine->queue.changes++;
    perform(engine, work, data);
    clock_drop(work->clock);
}

void async_submit(Engine *engine, AsyncWork *work, AsyncPerform *perform, void *data, size_t size) {
    if (engine->mode.schedule)
        array_push(engine->arena, &engine->pending->list,
                   {*work, perform, memcpy(heap_zeroed(1, size), data, size)});
    else
        finish(engine, work, perform, data);
}

static void do_at(Engine *engine, size_t index) {
    PendingItem *items = engine->pending->list.items, item = items[index];
    memmove(items + index, items + index + 1,
            (--engine->pending->list.count - index) * sizeof item);
    finish(engine, &item.work, item.perform, item.data);
    free(item.data);
}

bool async_do_one(Engine *engine) {
    const PendingItem *items = engine->pending->list.items;
    if (!async_is_pending(engine->pending))
        return false;
    size_t chosen = engine_random(engine) % engine->pending->list.count, first = 0;
    while (items[first].work.agent != items[chosen].work.agent)
        first++;
    do_at(engine, items[chosen].work.is_in_order ? first : chosen);
    return true;
}

void async_finish_lanes(Engine *engine, const ResidentTeam *team, const Mask *lanes,
                        Channel channel, Time until) {
    if (!engine->grid.channels[channel])
        return;
    Agent first = async_agent(engine, team, 0, channel);
    for (size_t i = 0; i < engine->pending->list.count; i++) {
        const AsyncWork *work = &engine->pending->list.items[i].work;
        uint32_t lane = work->agent - first;
        if (lane < team->layout->size && work->issued <= until && mask_has(lanes, lane))
            do_at(engine, i--);
    }
}

void async_finish_block(Engine *engine, const Cta *block) {
    for (size_t i = 0; i < engine->pending->list.count; i++) {
        const AsyncWork *work = &engine->pending->list.items[i].work;
        if (work->block == block || work->agent - block->first < engine->grid.block_agents)
            do_at(engine, i--);
    }
}

void async_begin_access(Engine *engine, const AsyncWork *work, const Allocation *allocation,
                        AsyncAccessor *as, bool writes) {
    const Grid *grid = &engine->grid;
    bool is_bulk_write =
        writes && grid->channels[CHANNEL_BULK_READ] && work->block &&
        work->agent - work->block->first - grid->channels[CHANNEL_BULK_READ] < grid->block_threads;
    as->known = (ClockClass){0, 1, clock_keep(work->clock)};
    as->accessor = (Accessor){work->agent + (is_bulk_write ? grid->block_threads : 0),
                              1,
                              work->time,
                              work->stmt,
                              &as->known,
                              1};
    as->repeats_reads = work->repeats_reads;
    engine->now.mover = &as->accessor;
    if (work->needs_fence && allocation->shadow) {
        proxy_keep_fenced(engine, work, allocation->memory, &as->known.clock);
        engine->now.needs_proxy_fence = true;
    }
}

void async_end_access(Engine *engine, const AsyncAccessor *as) {
    clock_drop(as->known.clock);
    engine->now.mover = NULL;
    engine->now.needs_proxy_fence = false;
}

// A block that ends does wait for its cp.async.
static void check_lifetime(Engine *engine, const AsyncAccessor *as, const Allocation *allocation) {
    const Stmt *stmt = as->accessor.stmt;
    if (allocation && allocation->block && stmt->kind == STMT_COPY &&
        (stmt->copy.unit == UNIT_BULK || stmt->copy.through.pointer))
        lifetime_check(engine, allocation, &as->accessor, (LaneRange){0, 1});
}

static void watch(Engine *engine, const AsyncAccessor *as, Allocation *allocation,
                  const LaneAccess *access, AccessKind kind) {
    engine->machine.steps +=
        ACCESS_STEPS + (uint64_t)(access->bytes.end - access->bytes.first) / PIECE_BYTES;
    check_lifetime(engine, as, allocation);
    if (allocation->shadow)
        shadow_access(
            allocation->shadow,
            &(AccessContext){engine->run, &as->accessor, kind, .lacks_program_order = true},
            access);
    if (kind != ACCESS_READ || !as->repeats_reads)
        allocation_count(engine, allocation, &as->accessor, access, kind != ACCESS_READ);
}

bool async_read(Engine *engine, const AsyncWork *work, Allocation *allocation, Range range,
                uint8_t *bytes, uint8_t *undefined) {
    size_t size = (size_t)(range.end - range.first);
    AsyncAccessor as;
    async_begin_access(engine, work, allocation, &as, false);
    watch(engine, &as, allocation, &(LaneAccess){range, {0, 1}, PIECE_BYTES, .origin = range.first},
          ACCESS_READ);
    async_end_access(engine, &as);
    if (bytes)
        memcpy(bytes, allocation->memory->bytes + range.first, size);
    Range rest = {allocation_find_undefined(allocation, range), range.end};
    if (rest.first == range.end)
        return false;
    if (undefined)
        memset(undefined, 0, size);
    for (; undefined && rest.first < rest.end;
         rest.first = allocation_find_undefined(allocation, rest))
        undefined[rest.first++ - range.first] = 1;
    return true;
}

static void reduce_into(Engine *engine, const Accessor *accessor, const Allocation *allocation,
                        Range range, const uint8_t *bytes) {
    const Copy *copy = &accessor->stmt->copy;
    const Memory *memory = allocation->memory;
    Type type = copy->reduced_type;
    int64_t gap = allocation_find_undefined(allocation, range);
    if (gap < range.end && !allocation->undefined)
        report_undefined_bytes(engine, accessor, 0, memory, gap, "is updated by this reduction");
    uint8_t *into = memory->bytes + range.first;
    for (int64_t i = 0; i < (range.end - range.first) / type_size(type); i++)
        number_store(type, into, i,
                     atomic_apply(copy->reduction, type, memory->buffer->space,
                                  number_load(type, into, i), number_load(type, bytes, i), 0));
}

void async_write(Engine *engine, const AsyncWork *work, Allocation *allocation, Range range,
                 const uint8_t *bytes, const uint8_t *undefined) {
    const Memory *memory = allocation->memory;
    size_t size = (size_t)(range.end - range.first);
    bool reduces = work->stmt->copy.reduced_type != TYPE_VOID;
    LaneAccess access = {range, {0, 1}, PIECE_BYTES, range.first, reduces ? NULL : bytes};
    AsyncAccessor as;
    async_begin_access(engine, work, allocation, &as, true);
    if (memory->buffer->write == USAGE_NEVER || memory->buffer->region.value)
        allocation_check_writable(engine, allocation, &as.accessor, &access);
    allocation_watch_mbarriers(engine, allocation, &as.accessor, &access);
    if (reduces)
        reduce_into(engine, &as.accessor, allocation, range, bytes);
    watch(engine, &as, allocation, &access, reduces ? ACCESS_UPDATE : ACCESS_WRITE);
    if (!reduces)
        memcpy(memory->bytes + range.first, bytes, size);
    const uint8_t *gap = undefined ? memchr(undefined, 1, size) : NULL;
    if (gap && !allocation->undefined) {
        report_undefined_bytes(engine, &as.accessor, 0, memory, range.first + (gap - undefined),
                               NULL);
    } else if (gap) {
        for (size_t i = 0; i < size; i++)
            allocation->undefined[range.first + (int64_t)i] =
                undefined[i] | (reduces && allocation->undefined[range.first + (int64_t)i]);
        allocation->defined_until = 0;
    } else if (allocation->undefined && !reduces) {
        memset(allocation->undefined + range.first, 0, size);
    }
    async_end_access(engine, &as);
}

void async_move(Engine *engine, const AsyncWork *work, const TransferPlace *source,
                const TransferPlace *destination, int64_t bytes) {
    AsyncAccessor as;
    async_begin_access(engine, work, destination->memory->owner, &as, true);
    check_lifetime(engine, &as, destination->memory->owner);
    move_data(engine, &as.accessor,
              &(Transfer){TYPE_U8, bytes, PIECE_BYTES, false, source, destination, 1, 1});
    async_end_access(engine, &as);
}
