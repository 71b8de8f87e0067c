#include "sim/state/strong.h"

typedef struct Record {
    uint64_t owner, place;
    void *value;
} Record;

// A hash table with open addressing.
struct StrongRecords {
    Record *slots;
    size_t count, capacity;
};

static Record *find(const StrongRecords *records, uint64_t owner, uint64_t place) {
    for (size_t at = random_bits(owner, place);; at++) {
        Record *slot = &records->slots[at & (records->capacity - 1)];
        if (!slot->value || (slot->owner == owner && slot->place == place))
            return slot;
    }
}

// The record, which is made if there is none and `size` is not 0.
static void *look_up(Engine *engine, uint64_t owner, uint64_t place, size_t size) {
    enum { FIRST_CAPACITY = 64 };
    if (!engine->strong)
        engine->strong = arena_make(engine->arena, StrongRecords);
    StrongRecords *records = engine->strong, old = *records;
    if (2 * records->count >= records->capacity) {
        records->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
        records->slots = arena_array(engine->arena, Record, records->capacity);
        engine->budget.room -= (int64_t)(records->capacity * sizeof(Record));
        for (size_t at = 0; at < old.capacity; at++)
            if (old.slots[at].value)
                *find(records, old.slots[at].owner, old.slots[at].place) = old.slots[at];
    }
    Record *slot = find(records, owner, place);
    if (!slot->value && size) {
        *slot = (Record){owner, place, arena_alloc(engine->arena, 1, size)};
        records->count++;
        engine->budget.room -= (int64_t)size;
    }
    return slot->value;
}

// Not 0, which is the owner of the threads. A block's shared memory is new for each block.
static uint64_t owner_of(const Memory *memory) {
    const Allocation *allocation = memory->buffer->space == SPACE_SHARED ? memory->owner : NULL;
    uint64_t instance = allocation && allocation->block ? allocation->block->serial : memory->rank;
    return (uint64_t)(memory->id + 1) << 40 | instance;
}

StrongLocation *strong_location(Engine *engine, const Allocation *allocation, int64_t offset) {
    return look_up(engine, owner_of(allocation->memory), (uint64_t)offset, sizeof(StrongLocation));
}

StrongThread *strong_thread(Engine *engine, Agent agent) {
    return look_up(engine, 0, agent, sizeof(StrongThread));
}

Release *releases_find(const ReleaseList *releases, unsigned level, uint32_t domain) {
    for (size_t i = releases->count; i-- > 0;)
        if (releases->items[i].level == level && releases->items[i].domain == domain)
            return &releases->items[i];
    return NULL;
}

StrongAccess strong_access_by(const Engine *engine, const ResidentTeam *team, uint32_t lane) {
    const Cta *block = team->block;
    return (StrongAccess){team->clocks.first + lane,
                          engine->now.time,
                          engine->now.instruction->stmt,
                          {block->first, block->cluster->blocks[0]->first, block->rank, 0}};
}

void strong_records_free(Engine *engine) {
    for (size_t at = 0; engine->strong && at < engine->strong->capacity; at++) {
        const Record *record = &engine->strong->slots[at];
        StrongLocation *location = record->owner ? record->value : NULL;
        StrongThread *thread = record->owner ? NULL : record->value;
        for (size_t i = 0; location && i < location->releases.count; i++)
            clock_drop(location->releases.items[i].clock);
        if (location) {
            clock_drop(location->writers);
            clock_drop(location->deciders);
            clock_drop(location->readers);
        }
        for (unsigned level = 0; thread && level < SCOPE_LEVELS; level++) {
            clock_drop(thread->released[level].clock);
            clock_drop(thread->pending[level]);
            clock_drop(thread->borrowed[level]);
        }
    }
}

bool strong_is_observed(Engine *engine, const Memory *memory, int64_t byte, RacingAccess write,
                        Agent agent) {
    const ResidentTeam *team = engine->now.team;
    const MemoryAccess *access = write.stmt ? write.stmt->effects->accesses.items : NULL;
    if (!engine->kernel.has_memory_order || !write.writes || !access ||
        access->order == MEMORY_WEAK || !team || agent - team->clocks.first >= team->clocks.size)
        return false;
    const StrongLocation *location =
        look_up(engine, owner_of(memory), (uint64_t)(byte - byte % access->unit), 0);
    if (!location)
        return false;
    const StrongThread *thread = strong_thread(engine, agent);
    Accessor accessor = team_accessor(engine, team);
    return (thread->observed == location && thread->observed_at >= location->write.time) ||
           (location->read.time >= location->write.time &&
            accessor_order(&accessor, agent - accessor.first, location->read.agent,
                           location->read.time) == ORDER_FIRM);
}
