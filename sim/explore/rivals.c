// After a run, finds the steps that another thread's write could have come before.
#include "sim/explore/explore.h"

enum { VISIT_STEPS = 16 };

static void learn_thread(Clock **clock, Agent agent, Time time) {
    if (time)
        clock_learn(clock, (Segment){agent, agent + 1, time, time});
}

// Marks the steps that lead to one, by program order, synchronization and messages. For a binding
// cause, a fence or a dependency must keep each access before the next one of its thread.
static void mark_causes(Engine *engine, const Step *effect, bool is_binding) {
    const StepList *steps = &engine->mode.order->steps;
    // Of each thread, the steps that come before a cause: past a fence, at all, and at one address.
    Clock *fenced = clock_keep(effect->known), *earlier = NULL, *coherent = NULL;
    learn_thread(&fenced, effect->agent, effect->fenced_until);
    learn_thread(&earlier, effect->agent, engine->now.time);
    learn_thread(&coherent, effect->agent, engine->now.time);
    for (size_t at = effect->time ? effect->place : steps->count; at-- > 0;) {
        Step *step = steps->items[at];
        engine->machine.steps += VISIT_STEPS;
        bool shares_address = step->history == effect->history;
        const Clock *order = !is_binding || step->is_awaited ? earlier
                             : shares_address                ? coherent
                                                             : NULL;
        if (step->cause_of[is_binding] != effect && !clock_knows_step(fenced, NO_AGENT, step) &&
            !clock_knows_step(order, NO_AGENT, step))
            continue;
        step->cause_of[is_binding] = effect;
        clock_join(&fenced, step->known);
        learn_thread(&fenced, step->agent, step->fenced_until);
        learn_thread(&earlier, step->agent, step->time);
        learn_thread(&coherent, step->agent, shares_address ? step->time : 0);
        // That a store replaces another orders only the accesses to their address.
        Step *source = step->history->writers.items[step->message - step->writes];
        if (source && (!is_binding || step->stmt->kind != STMT_STORE || shares_address))
            source->cause_of[is_binding] = effect;
    }
    clock_drop(fenced);
    clock_drop(earlier);
    clock_drop(coherent);
}

static Choice *choice_of(const Engine *engine, const Step *step) {
    return &engine->mode.order->explorer->choices.items[step->choice];
}

static void add_wait(const Engine *engine, const Step *step) {
    Choice *choice = choice_of(engine, step);
    if (!choice->may_wait)
        array_push(engine->mode.order->explorer->arena, &choice->options, OPTION_WAIT);
    choice->may_wait = true;
}

// A thread that had chosen to wait for the message that a step wrote cannot write it instead.
static bool had_waited(const Step *step, Agent agent) {
    array_each (wait, &step->history->waits)
        if (wait->agent == agent && wait->message == step->message)
            return true;
    return false;
}

static const Contents *contents_before(const Step *write) {
    return &write->history->messages.items[write->message - 1]->contents;
}

static bool could_write_first(const Step *rival, const Step *write) {
    array_each (state, &rival->poll.states)
        if (poll_state_writes(&rival->poll.poller, state, contents_before(write)))
            return !had_waited(write, rival->agent);
    return false;
}

// Whether a read that is done would have had use for a later message.
static bool offers_more(Engine *engine, Step *read, const Message *message) {
    read->poll.options.count = 0;
    step_feed(engine, read, read->fed++, message, true);
    return read->poll.options.count || read->poll.may_write;
}

// Holds a step against the earlier ones at its location.
static void weigh_rival(Engine *engine, const Step *rival) {
    const History *history = rival->history;
    bool is_marked = false;
    array_each (item, &history->steps) {
        Step *step = *item;
        if (step == rival)
            break;
        engine->machine.steps += VISIT_STEPS;
        if (!step->writes && (!rival->writes || rival->message != step->fed))
            continue;
        if (clock_knows_step(rival->known, rival->agent, step) ||
            (step->writes && !could_write_first(rival, step)))
            continue;
        for (int is_binding = 0; !is_marked && is_binding < 2; is_binding++)
            mark_causes(engine, rival, is_binding);
        is_marked = true;
        if (step->cause_of[true] == rival)
            continue;
        bool is_caused = step->cause_of[false] == rival;
        bool matters =
            step->writes || offers_more(engine, step, history->messages.items[rival->message]);
        if (!is_caused)
            step->could_spin = step->poll.is_stuck;
        if (matters && is_caused)
            explorer_doubt(engine->mode.order->explorer, step->stmt->span,
                           "no fence keeps this access before the writes that follow it, and a "
                           "GPU may let those overtake it");
        else if (matters)
            add_wait(engine, step);
    }
}

static bool is_new_sighting(Explorer *explorer, const Step *step, uint64_t digest) {
    digest = digest_add(digest_add(digest, step->history->key), step->agent);
    if (digest_map_get(&explorer->sighted, digest))
        return false;
    digest_map_set(explorer->arena, &explorer->sighted, digest, explorer);
    return true;
}

static void keep_sightings(Explorer *explorer, const Step *step) {
    Arena *arena = explorer->arena;
    SightingList *list = digest_map_get(&explorer->sightings, step->history->key);
    if (!list) {
        list = arena_make(arena, SightingList);
        digest_map_set(arena, &explorer->sightings, step->history->key, list);
    }
    array_each (state, &step->poll.states) {
        if ((step->stmt->kind == STMT_LOAD && step->poll.states.count == 1) ||
            !is_new_sighting(explorer, step, state->digest))
            continue;
        PollState copy = *state;
        copy.values.items = arena_copy(arena, copy.values.items, copy.values.count, sizeof(Value));
        array_push(arena, list, {step->agent, step->poll.poller, .state = copy});
    }
    const Message *message = step->writes ? step->history->messages.items[step->message] : NULL;
    if (!message || !is_new_sighting(explorer, step,
                                     digest_bytes(message->carries_on, &message->contents,
                                                  sizeof message->contents)))
        return;
    Message *copy = arena_make(arena, Message);
    *copy = (Message){message->contents, .carries_on = message->carries_on};
    array_push(arena, list, {step->agent, .message = copy});
}

// Whether a thread may still do something that does not come after the step.
static bool may_act_unaware(const Engine *engine, Agent agent, const Step *step) {
    array_each (block, &engine->queue.residents)
        for (uint32_t i = 0; i < (*block)->team_count; i++) {
            const ResidentTeam *team = (*block)->teams[i];
            uint32_t lane = agent - team->clocks.first;
            if (lane < team->clocks.size)
                return mask_has(&team->simt.live, lane) &&
                       !clock_knows_step(team_clock(team, lane), agent, step);
        }
    const Grid *grid = &engine->grid;
    return agent % grid->rank_agents / grid->block_agents >=
           grid->ranks[agent / grid->rank_agents].next_block;
}

// The run has ended in a known state. All that can follow has been seen, but after other steps.
static bool has_sighted_rival(Engine *engine, Step *step) {
    const SightingList *list =
        digest_map_get(&engine->mode.order->explorer->sightings, step->history->key);
    array_each (sighting, list) {
        engine->machine.steps += VISIT_STEPS;
        if (step->writes == (sighting->message != NULL) ||
            !may_act_unaware(engine, sighting->agent, step))
            continue;
        if (step->writes
                ? !had_waited(step, sighting->agent) &&
                      poll_state_writes(&sighting->poller, &sighting->state, contents_before(step))
                : offers_more(engine, step, sighting->message) || step->poll.is_stuck)
            return true;
    }
    return false;
}

void find_rivals(Engine *engine) {
    OrderRun *order = engine->mode.order;
    const StepList *lists[] = {&order->steps, &order->pending};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        array_each (step, lists[i]) {
            if (history_is_grid_barrier((*step)->history))
                continue;
            weigh_rival(engine, *step);
            if (order->explorer->merges_states)
                keep_sightings(order->explorer, *step);
        }
    array_each (item, &order->steps) {
        Step *step = *item;
        if (!history_is_grid_barrier(step->history) && !choice_of(engine, step)->may_wait &&
            (step->could_spin || (order->is_merged && has_sighted_rival(engine, step))))
            add_wait(engine, step);
    }
}
