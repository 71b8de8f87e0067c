// The messages of each location.
#include "sim/explore/explore.h"
#include "sim/memory/memory.h"

History *history_at(Engine *engine, const ResidentTeam *team, Value pointer,
                    const MemoryAccess *access) {
    OrderRun *order = engine->mode.order;
    if (pointer.is_undefined || !order->explorer->explores[pointer.buffer])
        return NULL;
    const Allocation *allocation = team_allocation(engine, team, &pointer);
    int64_t offset = (int64_t)pointer.bits;
    if (!allocation || offset < 0 || offset > allocation->memory->size - access->unit)
        return NULL;
    StrongLocation *location = strong_location(engine, allocation, offset);
    if (!location->history) {
        const Cta *block = allocation->block;
        uint64_t owner = digest_add(pointer.buffer, block ? block->first : (uint64_t)pointer.rank);
        location->history = arena_make(engine->arena, History);
        *location->history = (History){digest_add(owner, pointer.bits),
                                       allocation,
                                       block ? block->serial : 0,
                                       offset,
                                       access->unit,
                                       .location = location};
        array_push(engine->arena, &order->histories, location->history);
    }
    if (location->history->unit == access->unit)
        return location->history;
    explorer_doubt(order->explorer, access->address->pointer->span,
                   "the strong accesses to this address differ in size, and the simulator does not "
                   "follow their order");
    return NULL;
}

static bool carries_on(const Message *message, const Message *before) {
    array_each (old, &before->releases) {
        const Release *release = releases_find(&message->releases, old->level, old->domain);
        if (clock_first_gap(release ? release->clock : NULL, old->clock, NO_AGENT) != NO_AGENT)
            return false;
    }
    return true;
}

void history_update(Engine *engine, History *history, Step *writer) {
    Range bytes = {history->offset, history->offset + history->unit};
    Contents contents = {.is_undefined =
                             allocation_find_undefined(history->allocation, bytes) < bytes.end};
    memcpy(contents.bytes, history->allocation->memory->bytes + bytes.first, history->unit);
    uint32_t count = (uint32_t)history->messages.count;
    const Message *before = count ? history->messages.items[count - 1] : NULL;
    if (!writer && before && memcmp(&before->contents, &contents, sizeof contents) == 0)
        return;
    Message *message = arena_make(engine->arena, Message);
    message->contents = contents;
    array_each (release, &history->location->releases)
        array_push(engine->arena, &message->releases,
                   {release->level, release->domain, clock_keep(release->clock)});
    message->carries_on = !before || carries_on(message, before);
    engine->machine.steps += message->releases.count * message->releases.count;
    history->oldest = writer ? history->oldest : count;
    array_push(engine->arena, &history->messages, message);
    array_push(engine->arena, &history->writers, writer);
}

uint32_t history_floor(const History *history, const Clock *known, Agent agent) {
    uint32_t floor = history->oldest;
    for (size_t i = history->steps.count; i-- > 0;) {
        const Step *step = history->steps.items[i];
        if (step->message > floor && clock_knows_step(known, agent, step))
            floor = step->message;
        if (step->writes && step->message <= floor)
            break;
    }
    return floor;
}
