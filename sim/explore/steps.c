// Makes a run follow its choices.
#include <inttypes.h>
#include <stdio.h>

#include "sim/explore/explore.h"
#include "sim/sync/sync.h"

// So many threads that could write one location next have too many orders for any budget.
enum { MOST_RIVALS = 13 };
enum { STEP_STEPS = 1 << 10, DIGEST_DIGITS = 16 };

void *digest_map_get(const DigestMap *map, uint64_t digest) {
    char name[DIGEST_DIGITS + 1];
    snprintf(name, sizeof name, "%" PRIx64, digest);
    return names_get(&map->names, name);
}

void digest_map_set(Arena *arena, DigestMap *map, uint64_t digest, void *value) {
    names_set(arena, &map->names, arena_format(arena, "%" PRIx64, digest), value);
}

void explorer_doubt(Explorer *explorer, Span span, const char *reason) {
    if (explorer->doubt)
        return;
    explorer->doubt = arena_format(explorer->arena, "%s", reason);
    explorer->doubt_span = span;
}

static void give_up(Engine *engine, const Step *step, const char *reason) {
    Explorer *explorer = engine->mode.order->explorer;
    explorer_doubt(explorer, step->stmt->span, reason);
    explorer->has_given_up = true;
    engine_stop(engine, STOP_ABANDONED, "");
}

static void remove_step(StepList *steps, const Step *step) {
    size_t at = 0;
    while (steps->items[at] != step)
        at++;
    memmove(steps->items + at, steps->items + at + 1, (--steps->count - at) * sizeof(Step *));
}

static void add_pending(Engine *engine, Step *step) {
    StepList *pending = &engine->mode.order->pending;
    array_push(engine->arena, &step->history->pending, step);
    array_push(engine->arena, pending, step);
    for (size_t at = pending->count - 1; at && pending->items[at - 1]->agent > step->agent; at--) {
        pending->items[at] = pending->items[at - 1];
        pending->items[at - 1] = step;
    }
}

static Time fenced_until(Engine *engine, Agent agent, const MemoryAccess *access,
                         ThreadScope scope) {
    bool releases = access->order == MEMORY_RELEASE || access->order == MEMORY_ACQUIRE_RELEASE;
    return releases && access->scope >= scope
               ? engine->now.time
               : strong_thread(engine, agent)->released[scope - SCOPE_BLOCK].time;
}

// False if the lane's access is not explored.
static bool hold_lane(Engine *engine, ResidentTeam *team, const Stmt *stmt, uint32_t lane) {
    Explorer *explorer = engine->mode.order->explorer;
    const MemoryAccess *access = stmt->effects->accesses.items;
    engine->machine.muted++; // the access itself reports a fault in its address
    Value pointer = lane_argument(team, access->address->pointer, lane);
    engine->machine.muted--;
    History *history = history_at(engine, team, pointer, access);
    if (!history)
        return false;
    history_update(engine, history, NULL);
    Accessor accessor = team_accessor(engine, team);
    Agent agent = accessor.first + lane;
    Poller poller = {&explorer->lookahead, &explorer->liveness[team->role], .pointer = pointer,
                     access->unit, explorer->is_exact};
    Step *step = arena_make(engine->arena, Step);
    *step = (Step){agent,
                   team,
                   lane,
                   team->block->serial,
                   stmt,
                   history,
                   clock_keep(accessor_class(&accessor, lane)->clock),
                   fenced_until(engine, agent, access,
                                history->allocation->block ? SCOPE_BLOCK : SCOPE_DEVICE),
                   fenced_until(engine, agent, access, SCOPE_BLOCK) != 0,
                   access->order == MEMORY_ACQUIRE || access->order == MEMORY_ACQUIRE_RELEASE ||
                       program_awaits(team->simt.program, team->simt.pc),
                   .poll = poll_open(engine->arena, &poller, team, lane)};
    step->fed = history_floor(history, step->known, agent);
    engine->machine.steps += STEP_STEPS;
    engine->budget.room -=
        (int64_t)(sizeof *step + step->poll.states.items->values.capacity * sizeof(Value));
    add_pending(engine, step);
    return true;
}

bool order_admits(Engine *engine, ResidentTeam *team, const Stmt *stmt) {
    if (engine->mode.order->granted.count)
        return true;
    if (!stmt_strong_access(stmt))
        return true;
    Mask held = {0};
    mask_each (lane, &team->simt.active.mask)
        mask_put(&held, lane, hold_lane(engine, team, stmt, lane));
    if (mask_any(&held))
        team_block(engine, team, &held, (Wait){.kind = WAIT_STEP});
    return team->simt.is_running;
}

static void record_fence(Engine *engine, const ResidentTeam *team, const Stmt *stmt) {
    Accessor accessor = team_accessor(engine, team);
    mask_each (lane, &team->simt.active.mask)
        array_push(engine->arena, &engine->mode.order->fences,
                   {strong_access_by(engine, team, lane), stmt->sync.scope,
                    clock_keep(accessor_class(&accessor, lane)->clock)});
}

void order_record(Engine *engine, ResidentTeam *team, const Stmt *stmt) {
    OrderRun *order = engine->mode.order;
    if (stmt->kind == STMT_SYNC && stmt->sync.kind == SYNC_FENCE && stmt->sync.is_sequential)
        record_fence(engine, team, stmt);
    cycles_note_effect(engine, team, stmt);
    array_each (item, &order->granted) {
        Step *step = *item;
        assert(step->team == team && step->stmt == stmt);
        step->time = engine->now.time;
        step->place = order->steps.count;
        strong_thread(engine, step->agent)->source = NULL;
        remove_step(&order->pending, step);
        remove_step(&step->history->pending, step);
        array_push(engine->arena, &order->steps, step);
        array_push(engine->arena, &step->history->steps, step);
        if (step->writes)
            history_update(engine, step->history, step);
        engine->queue.changes++;
    }
    order->granted.count = 0;
}

static bool is_enabled(const OrderRun *order, const Step *step) {
    return (step->poll.may_write || step->poll.options.count) && !step_is_asleep(order, step);
}

// The newest message comes first, so that the first run is an interleaving.
static Choice list_options(Explorer *explorer, const Step *step) {
    const Poll *poll = &step->poll;
    Choice choice = {.may_wait = poll->is_stuck && !history_is_grid_barrier(step->history),
                     .futile_count = explorer->futile_count};
    if (poll->may_write)
        array_push(explorer->arena, &choice.options, OPTION_WRITE);
    for (size_t i = poll->options.count; i-- > 0;)
        array_push(explorer->arena, &choice.options, poll->options.items[i]);
    if (choice.may_wait)
        array_push(explorer->arena, &choice.options, OPTION_WAIT);
    return choice;
}

// Returns whether the step is to be done now.
static bool choose(Engine *engine, Step *step) {
    OrderRun *order = engine->mode.order;
    Explorer *explorer = order->explorer;
    if (order->depth == explorer->choices.count)
        array_push(explorer->arena, &explorer->choices, list_options(explorer, step));
    const Choice *choice = &explorer->choices.items[order->depth];
    uint32_t option = choice->options.items[choice->taken];
    History *history = step->history;
    uint32_t count = (uint32_t)history->messages.count;
    step->choice = order->depth++;
    step->poll.options.count = 0;
    step->poll.may_write = false;
    if (option == OPTION_WAIT) {
        array_push(engine->arena, &history->waits, {step->agent, count});
        return false;
    }
    step->writes = option == OPTION_WRITE;
    step->message = step->writes ? count : option;
    StrongThread *thread = strong_thread(engine, step->agent);
    thread->source = step->writes ? NULL : history->messages.items[option];
    thread->source_is_stale = step->message + 1 < count;
    array_push(engine->arena, &order->granted, step);
    return true;
}

// Whether the search has been in this state. A choice that is replayed gets its digest only once
// the runs part there, so a kernel that has a single order needs none.
static bool reaches_known_state(Engine *engine, const Step *step, uint64_t *digest) {
    OrderRun *order = engine->mode.order;
    Explorer *explorer = order->explorer;
    const Choice *replayed =
        order->depth < explorer->choices.count ? &explorer->choices.items[order->depth] : NULL;
    *digest = replayed ? replayed->digest : 0;
    if (!explorer->merges_states || !explorer->runs ||
        (replayed && (replayed->digest || replayed->options.count == 1)))
        return false;
    *digest = digest_run(engine);
    if (!*digest)
        return false;
    if (replayed || !digest_map_get(&explorer->states, *digest)) {
        digest_map_set(explorer->arena, &explorer->states, *digest, explorer);
        return false;
    }
    array_each (choice, &explorer->choices)
        if (choice->digest == *digest)
            give_up(engine, step, "in some order, a loop that writes may go round for ever here");
    order->is_merged = true;
    engine_stop(engine, STOP_ABANDONED, "");
    return true;
}

static bool has_too_many_rivals(const Step *step) {
    size_t count = 0;
    array_each (other, &step->history->pending)
        count += (*other)->poll.may_write;
    return step->poll.may_write && count >= MOST_RIVALS && !history_is_grid_barrier(step->history);
}

// A write has its location to itself, since it changes what the others there can do.
static bool fits_with_granted(const OrderRun *order, const Step *step) {
    array_each (other, &order->granted)
        if ((*other)->history == step->history && ((*other)->writes || step->poll.may_write))
            return false;
    return true;
}

// Lets the lanes of one statement choose, from pending[first] on. False if they all wait.
static bool grant_statement(Engine *engine, size_t first) {
    OrderRun *order = engine->mode.order;
    const Step *leader = order->pending.items[first];
    Mask lanes = {0};
    for (size_t at = first; at < order->pending.count; at++) {
        Step *step = order->pending.items[at];
        if (step->team != leader->team)
            break;
        if (step->stmt == leader->stmt && is_enabled(order, step) && fits_with_granted(order, step))
            mask_put(&lanes, step->lane, choose(engine, step));
    }
    if (mask_any(&lanes))
        team_wake(engine, leader->team, &lanes, true);
    return mask_any(&lanes);
}

bool order_take_step(Engine *engine) {
    OrderRun *order = engine->mode.order;
    array_each (step, &order->pending)
        step_catch_up(engine, *step);
    for (size_t at = 0; at < order->pending.count && !engine->budget.stop; at++) {
        const Step *step = order->pending.items[at];
        uint64_t digest;
        if (!is_enabled(order, step) || cycles_detect(engine, step))
            continue;
        if (has_too_many_rivals(step)) {
            give_up(engine, step, TOO_MANY_ORDERS);
        } else if (!reaches_known_state(engine, step, &digest)) {
            size_t depth = order->depth;
            bool has_granted = grant_statement(engine, at);
            order->explorer->choices.items[depth].digest = digest;
            if (has_granted)
                return true;
        }
    }
    return engine->budget.stop;
}

bool order_is_dead_end(const OrderRun *order) {
    array_each (step, &order->pending)
        if (!(*step)->poll.is_stuck && !step_is_asleep(order, *step))
            return true;
    return false;
}

void order_run_free(OrderRun *order) {
    array_each (step, &order->steps)
        clock_drop((*step)->known);
    array_each (step, &order->pending)
        clock_drop((*step)->known);
    array_each (fence, &order->fences)
        clock_drop(fence->known);
    array_each (history, &order->histories)
        array_each (message, &(*history)->messages)
            array_each (release, &(*message)->releases)
                clock_drop(release->clock);
}
