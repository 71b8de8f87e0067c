// Digests of a run's state. Two runs are in the same state if their threads and memories are, and
// if each access so far is known to the same threads and releases. Who made the access, and when,
// makes no difference to any race that is still to come.
#include "sim/explore/explore.h"

enum { WORD_STEPS = 2, VALUE_STEPS = 8, ACCESS_STEPS = 16, MEMO_SIZE = 256 };

// A clock that something holds. The weight stands for all its holders.
typedef struct Holder {
    const Clock *clock;
    uint64_t weight;
} Holder;

typedef struct Memo {
    Segment agents; // all of which are known alike at `time`
    uint64_t digest;
} Memo;

typedef struct Digester {
    Engine *engine;
    ARRAY(Holder) holders;
    Memo memo[MEMO_SIZE];
    uint64_t place; // tells apart the buffers
    uint64_t sum;
} Digester;

static uint64_t digest_memory(Engine *engine, uint64_t digest, const void *bytes, size_t size) {
    engine->machine.steps += WORD_STEPS * size / sizeof(uint64_t);
    return bytes ? digest_bytes(digest, bytes, size) : digest;
}

static uint64_t digest_private(Engine *engine, const Allocation *allocations, uint32_t copies) {
    uint64_t digest = 0;
    for (size_t id = 0; allocations && id < engine->run->spec->buffers.count; id++) {
        const Memory *memory = allocations[id].memory;
        if (!memory)
            continue;
        digest = digest_memory(engine, digest, memory->bytes, (size_t)memory->size * copies);
        digest =
            digest_memory(engine, digest, allocations[id].undefined, (size_t)memory->size * copies);
    }
    return digest;
}

// Threads must meet at a barrier in the same iteration, so only the differences count.
static uint64_t digest_iterations(const ResidentTeam *team, uint32_t pc, uint32_t lane) {
    const SimtGroup *simt = &team->simt;
    uint64_t digest = 0;
    for (const LoopNest *nest = simt->program->code.items[pc].nest; nest; nest = nest->outer) {
        const Column *counts = &simt->iterations[nest->counter];
        uint32_t first = lane;
        array_each (split, &simt->parked)
            if (split->pc >= nest->head && split->pc < nest->end &&
                mask_first(&split->lanes) < first)
                first = mask_first(&split->lanes);
        if (nest->is_counted)
            digest = digest_add(digest, column_bits(counts, lane) - column_bits(counts, first));
    }
    return digest;
}

static uint64_t digest_team(Engine *engine, const ResidentTeam *team) {
    const Liveness *liveness = &engine->mode.order->explorer->liveness[team->role];
    uint64_t sum = 0;
    array_each (split, &team->simt.parked)
        mask_each (lane, &split->lanes) {
            uint64_t digest = digest_add(digest_add(lane, split->pc), split->wait.kind);
            digest = digest_add(digest, digest_iterations(team, split->pc, lane));
            liveness_each (variable, liveness, split->pc) {
                Value value = frame_get(&team->simt.frame, variable, lane);
                digest = digest_add(digest,
                                    digest_variable(liveness, engine->run->spec, variable, value));
                engine->machine.steps += VALUE_STEPS;
            }
            sum += digest;
        }
    return digest_add(sum, digest_private(engine, team->locals, team->layout->size));
}

uint64_t digest_block(Engine *engine, const Cta *block) {
    uint64_t digest = digest_add(block->first, digest_private(engine, block->shared, 1));
    for (uint32_t i = 0; i < block->team_count; i++)
        digest = digest_add(digest, digest_team(engine, block->teams[i]));
    return digest;
}

static void add_holder(Digester *digester, const Clock *clock, uint64_t name, uint64_t part) {
    if (!clock)
        return;
    uint64_t weight = digest_add(name, part);
    for (size_t i = digester->holders.count; i-- > 0;)
        if (digester->holders.items[i].clock == clock) {
            digester->holders.items[i].weight += weight;
            return;
        }
    array_push(digester->engine->arena, &digester->holders, {clock, weight});
}

static void add_thread(Digester *digester, const ResidentTeam *team, uint32_t lane) {
    Agent agent = team->clocks.first + lane;
    const StrongThread *thread = strong_thread(digester->engine, agent);
    uint64_t name = digest_add(1, agent), part = 0;
    add_holder(digester, team_clock(team, lane), name, part++);
    for (unsigned level = 0; level < SCOPE_LEVELS; level++) {
        add_holder(digester, thread->released[level].clock, name, part++);
        add_holder(digester, thread->borrowed[level], name, part++);
        add_holder(digester, thread->pending[level], name, part++);
        digester->sum += digest_add(name, part++) * (thread->released[level].time != 0);
    }
    const StrongLocation *observed = thread->observed;
    if (observed && observed->history && thread->observed_at >= observed->write.time)
        digester->sum += digest_add(name, observed->history->key);
}

static bool is_resident(const Engine *engine, Agent agent, Agent *end) {
    const Grid *grid = &engine->grid;
    Agent first = agent - agent % grid->rank_agents % grid->block_agents;
    *end = first + grid->block_agents;
    array_each (block, &engine->queue.residents)
        if ((*block)->first == first)
            return true;
    return false;
}

// Of who knows what an agent did at a time. While its block runs, the agent itself counts too.
static uint64_t digest_knowers(Digester *digester, Agent agent, Time time) {
    Engine *engine = digester->engine;
    Memo *memo = &digester->memo[time % MEMO_SIZE];
    if (memo->agents.time != time || agent < memo->agents.first || agent >= memo->agents.end) {
        *memo = (Memo){.agents = {agent, .time = time}};
        memo->agents.relaxed_time = is_resident(engine, agent, &memo->agents.end);
        array_each (holder, &digester->holders) {
            Segment known = clock_segment(holder->clock, agent);
            Agent end = known.relaxed_time ? known.end : clock_first_known(holder->clock, agent);
            memo->agents.end = end < memo->agents.end ? end : memo->agents.end;
            memo->digest +=
                holder->weight * (2U * (time <= known.time) + (time <= known.relaxed_time));
        }
        engine->machine.steps += ACCESS_STEPS * digester->holders.count;
    }
    engine->machine.steps += WORD_STEPS;
    if (!memo->agents.relaxed_time)
        return memo->digest;
    const StrongThread *thread = strong_thread(engine, agent);
    uint64_t fenced = 0;
    for (unsigned level = 0; level < SCOPE_LEVELS; level++)
        fenced += time <= thread->released[level].time;
    return digest_add(digest_add(memo->digest, agent), fenced);
}

static void add_access(void *context, const PastAccess *access) {
    Digester *digester = context;
    uint64_t place = digest_add(digest_add(digester->place, access->shape), access->use);
    for (Agent agent = access->first; agent < access->end; agent++)
        digester->sum += digest_add(digest_add(place, agent - access->first),
                                    digest_knowers(digester, agent, access->time));
}

static void add_touches(Digester *digester, const TouchMap *map, uint64_t name) {
    if (!map->once || map->hull.first >= map->hull.end)
        return;
    size_t size = (size_t)(map->hull.end - map->hull.first) * sizeof *map->once;
    uint64_t digest = digest_add(digest_add(digester->place, name), (uint64_t)map->hull.first);
    digest = digest_memory(digester->engine, digest, map->once + map->hull.first, size);
    digester->sum += digest_memory(digester->engine, digest, map->again + map->hull.first, size);
}

static void add_allocation(Digester *digester, const Allocation *allocation, uint64_t owner) {
    const Memory *memory = allocation->memory;
    if (!memory)
        return;
    digester->place = digest_add(owner, memory->id);
    if (allocation->shadow)
        shadow_each_access(allocation->shadow, add_access, digester);
    if (!allocation->block && digester->engine->run->uses[memory->id].is_written)
        digester->sum +=
            digest_memory(digester->engine, digester->place, memory->bytes, (size_t)memory->size);
    add_touches(digester, &allocation->reads, 0);
    add_touches(digester, &allocation->writes, 1);
    add_touches(digester, &allocation->ever, 2);
}

static bool is_gone(const History *history) {
    const Cta *block = history->allocation->block;
    return block && (block->serial != history->serial || !block->team_count);
}

static uint32_t oldest_wanted(const Step *step) {
    uint32_t oldest = (uint32_t)step->history->messages.count - 1;
    array_each (option, &step->poll.options)
        oldest = *option < oldest ? *option : oldest;
    for (size_t i = 1; i < step->poll.states.count; i++)
        if (!step->poll.states.items[i].is_offered && step->poll.states.items[i].via < oldest)
            oldest = step->poll.states.items[i].via;
    return oldest;
}

// The oldest message that a thread may still read.
static uint32_t oldest_readable(const Engine *engine, const History *history) {
    const Mask *readers = &engine->mode.order->explorer->readers[history->allocation->memory->id];
    uint32_t oldest = (uint32_t)history->messages.count - 1;
    if (oldest == history->oldest || !mask_any(readers))
        return oldest;
    if (engine->grid.ranks->next_block < engine->grid.ranks->end_block)
        return history->oldest;
    array_each (block, &engine->queue.residents)
        for (uint32_t i = 0; i < (*block)->team_count; i++) {
            const ResidentTeam *team = (*block)->teams[i];
            Mask lanes = team->simt.live;
            mask_keep(&lanes, readers);
            array_each (step, &history->pending)
                if ((*step)->team == team) {
                    mask_put(&lanes, (*step)->lane, false);
                    oldest = oldest_wanted(*step) < oldest ? oldest_wanted(*step) : oldest;
                }
            mask_each (lane, &lanes) {
                uint32_t floor =
                    history_floor(history, team_clock(team, lane), team->clocks.first + lane);
                oldest = floor < oldest ? floor : oldest;
            }
        }
    return oldest;
}

// A message is named by how many have come after it.
static uint64_t message_name(const History *history, uint32_t message) {
    return digest_add(history->key, history->messages.count - message);
}

static void add_messages(Digester *digester, const History *history, uint32_t oldest) {
    for (uint32_t index = oldest; index < history->messages.count; index++) {
        const Message *message = history->messages.items[index];
        uint64_t name = message_name(history, index);
        digester->sum += digest_bytes(name + (index > oldest && message->carries_on),
                                      &message->contents, sizeof message->contents);
        array_each (release, &message->releases)
            add_holder(digester, release->clock, name, digest_add(release->level, release->domain));
    }
}

// What decides which messages are replaced for whom, and what the checks of scopes remember.
static void add_strong_accesses(Digester *digester, const History *history, uint32_t oldest) {
    array_each (step, &history->steps)
        if ((*step)->message > oldest)
            digester->sum += digest_add(message_name(history, (*step)->message),
                                        digest_knowers(digester, (*step)->agent, (*step)->time));
    const StrongLocation *location = history->location;
    if (location->read.stmt && location->read.time >= location->write.time)
        digester->sum += digest_add(
            history->key, digest_knowers(digester, location->read.agent, location->read.time));
    if (!digester->engine->run->uses[history->allocation->memory->id].has_narrow_scope)
        return;
    const StrongAccess *kept[] = {&location->write, &location->foreign_write, &location->narrow,
                                  &location->read};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (kept[i]->stmt)
            digester->sum += digest_add(
                digest_add(digest_add(history->key + i, kept[i]->stmt->id), kept[i]->domains[0]),
                digest_knowers(digester, kept[i]->agent, kept[i]->time));
}

static void add_pending_step(Digester *digester, const Step *step) {
    uint64_t digest = digest_add(step->agent, poll_digest(&step->poll));
    array_each (option, &step->poll.options)
        digest = digest_add(digest, message_name(step->history, *option));
    array_each (state, &step->poll.states)
        if (state != step->poll.states.items && !state->is_offered)
            digest = digest_add(digest, message_name(step->history, state->via));
    digester->sum += digest_add(digest, step_is_asleep(digester->engine->mode.order, step));
}

uint64_t digest_run(Engine *engine) {
    const OrderRun *order = engine->mode.order;
    array_each (block, &engine->queue.residents)
        if (block_record(engine, (*block)->serial)->is_opaque)
            return 0;
    Digester digester = {engine, .sum = engine->grid.ranks->next_block};
    array_each (block, &engine->queue.residents) {
        digester.sum += digest_block(engine, *block);
        for (uint32_t i = 0; i < (*block)->team_count; i++)
            mask_each (lane, &(*block)->teams[i]->simt.live)
                add_thread(&digester, (*block)->teams[i], lane);
    }
    array_each (step, &order->pending)
        add_pending_step(&digester, *step);
    array_each (history, &order->histories)
        if (!is_gone(*history))
            add_messages(&digester, *history, oldest_readable(engine, *history));

    // All holders are known from here on.
    array_each (history, &order->histories)
        if (!is_gone(*history))
            add_strong_accesses(&digester, *history, oldest_readable(engine, *history));
    for (BufferId id = 0; id < engine->run->spec->buffers.count; id++) {
        add_allocation(&digester, engine_allocation(engine, id, 0), NO_AGENT);
        array_each (block, &engine->queue.residents)
            if ((*block)->shared)
                add_allocation(&digester, &(*block)->shared[id], (*block)->first);
    }
    return digester.sum | 1;
}
