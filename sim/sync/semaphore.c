// Counting semaphores. In the plain run the n-th wait takes the n-th post. That holds under every
// schedule if the posts are ordered among themselves, and the waits too. Where they are not, the
// semaphore is contested, and a further, cautious run gives each wait only what it is sure to
// learn.
#include <inttypes.h>
#include <stdlib.h>

#include "sim/explain/history.h"
#include "sim/heap.h"
#include "sim/sync/sync.h"

enum { LONGEST_MEET = 4096 };

typedef struct Waiter {
    Squad *squad;
    uint32_t lane;
    Time time;
    const Stmt *stmt;
} Waiter;

// The last of a series of actions, which is a chain while each is ordered after the one before.
typedef struct Chain {
    Agent agent;
    Time time;
    bool is_broken;
} Chain;

// What only a cautious run keeps.
typedef struct Caution {
    Clock *all_posts, *granted; // all that the posts knew, and all that waits have been told
    Clock *all_waits;           // the waiters' own actions
    // The waits before the latest one that was ordered after all others, and the posts by then.
    Clock *settled_waits;
    int64_t settled_count, settled_posts;
    Clock *sure; // the last answer of sure_knowledge(), and what it was asked
    int64_t sure_needed, sure_posts;
    bool is_grantable;
} Caution;

struct Semaphore {
    Object object;
    bool is_listed, is_reported, is_cautious;
    int64_t initial, post_count, wait_count; // only the waits that have passed
    Clock **posts;                           // those from `first_post` on, in a ring
    int64_t first_post, capacity;
    Clock *taken; // what the posts taken so far knew
    ARRAY(Waiter) waiters;
    size_t next_waiter;
    Chain post_chain, wait_chain;
    Span wait_span;
    Caution caution;
};

static Clock **post_at(const Semaphore *semaphore, int64_t index) {
    return &semaphore->posts[index & (semaphore->capacity - 1)];
}

static void drop_posts(Semaphore *semaphore, int64_t end) {
    for (; semaphore->first_post < end; semaphore->first_post++)
        clock_drop(*post_at(semaphore, semaphore->first_post));
}

static void clear(Semaphore *semaphore) {
    drop_posts(semaphore, semaphore->post_count);
    free(semaphore->posts);
    Caution *caution = &semaphore->caution;
    Clock *clocks[] = {semaphore->taken,   caution->all_posts,     caution->granted,
                       caution->all_waits, caution->settled_waits, caution->sure};
    for (size_t i = 0; i < COUNT_OF(clocks); i++)
        clock_drop(clocks[i]);
}

void semaphores_free(Engine *engine) {
    array_each (semaphore, &engine->semaphores)
        clear(*semaphore);
}

static Spot spot_of(const Semaphore *semaphore) {
    const Object *object = &semaphore->object;
    return (Spot){object->memory->id, object->rank, object->index};
}

static bool is_among(Spot spot, const Spot *spots, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (spots[i].element == spot.element && spots[i].buffer == spot.buffer &&
            spots[i].rank == spot.rank)
            return true;
    return false;
}

Semaphore *find_semaphore(Engine *engine, const Expr *expr, Value pointer, uint32_t lane) {
    bool is_new;
    Semaphore *semaphore = find_object(engine, expr, pointer, lane, sizeof *semaphore, &is_new);
    if (!semaphore || !is_new)
        return semaphore;
    if (!semaphore->is_listed)
        array_push(engine->arena, &engine->semaphores, semaphore);
    clear(semaphore);
    Object object = semaphore->object;
    *semaphore = (Semaphore){object, .is_listed = true};
    semaphore->initial = (int64_t)number_load(TYPE_I32, object.memory->bytes, object.index);
    semaphore->is_cautious =
        is_among(spot_of(semaphore), engine->trial.contested, engine->trial.contested_count);
    return semaphore;
}

static int64_t value_of(const Semaphore *semaphore) {
    return semaphore->initial + semaphore->post_count - semaphore->wait_count;
}

static void extend_chain(Engine *engine, Semaphore *semaphore, Chain *chain, Agent agent,
                         const Clock *known) {
    bool follows = !chain->time || chain->agent == agent ||
                   clock_order(known, chain->agent, chain->agent + 1, chain->time) != ORDER_NONE;
    *chain = (Chain){agent, engine->time, chain->is_broken || !follows};
    bool is_contested = semaphore->post_chain.is_broken || semaphore->wait_chain.is_broken;
    if (!is_contested || !semaphore->wait_chain.time || semaphore->is_cautious ||
        semaphore->is_reported)
        return;
    semaphore->is_reported = true;
    array_push(engine->arena, &engine->contested, spot_of(semaphore));
    engine->contested_span = semaphore->wait_span;
}

static void doubt(Engine *engine, const Semaphore *semaphore) {
    if (!engine->doubt.reason)
        engine_doubt(engine, semaphore->wait_span,
                     arena_format(engine->arena,
                                  "the schedule decides which post to %s this wait takes",
                                  object_name(engine->run, engine->arena, &semaphore->object)));
}

// What is known whichever `needed` of the posts so far have come first: if that is not all of them,
// at least one from the needed-th on is among them.
static Clock *sure_knowledge(Semaphore *semaphore, int64_t needed) {
    if (needed <= semaphore->first_post || semaphore->post_count - needed > LONGEST_MEET)
        return NULL;
    if (needed == semaphore->post_count)
        return clock_keep(semaphore->caution.all_posts);
    Caution *caution = &semaphore->caution;
    if (caution->sure_needed != needed || caution->sure_posts != semaphore->post_count) {
        clock_drop(caution->sure);
        caution->sure = clock_keep(*post_at(semaphore, needed - 1));
        for (int64_t i = needed; i < semaphore->post_count && caution->sure; i++)
            clock_meet(&caution->sure, *post_at(semaphore, i));
        caution->sure_needed = needed;
        caution->sure_posts = semaphore->post_count;
    }
    return clock_keep(caution->sure);
}

static Clock *learn_cautiously(Engine *engine, Semaphore *semaphore, const Waiter *waiter) {
    Caution *caution = &semaphore->caution;
    const Cohorts *cohorts = &waiter->squad->cohorts;
    Mask alone = mask_of(waiter->lane, waiter->lane + 1);
    uint32_t lane;
    int64_t waits_before = 0; // that this one is sure to follow
    if (cohorts_find_gap(cohorts, &alone, caution->all_waits, &lane) == NO_AGENT) {
        clock_drop(caution->settled_waits);
        caution->settled_waits = clock_keep(caution->all_waits);
        caution->settled_count = waits_before = semaphore->wait_count;
        caution->settled_posts = semaphore->post_count;
        drop_posts(semaphore, waits_before - semaphore->initial);
    } else if (cohorts_find_gap(cohorts, &alone, caution->settled_waits, &lane) == NO_AGENT) {
        waits_before = caution->settled_count;
    }
    // Unordered waiters can pass in any order only if there were posts enough for them all.
    if (semaphore->wait_count + 1 - semaphore->initial > caution->settled_posts)
        doubt(engine, semaphore);
    Agent agent = cohorts->first + waiter->lane;
    clock_learn(&caution->all_waits, (Segment){agent, agent + 1, waiter->time, waiter->time});
    Clock *known = sure_knowledge(semaphore, waits_before + 1 - semaphore->initial);
    clock_join(&caution->granted, known);
    return known;
}

static Clock *learn_in_turn(Semaphore *semaphore) {
    int64_t needed = semaphore->wait_count + 1 - semaphore->initial;
    for (int64_t i = semaphore->first_post; i < needed; i++)
        clock_join(&semaphore->taken, *post_at(semaphore, i));
    drop_posts(semaphore, needed);
    return clock_keep(semaphore->taken);
}

static void store_value(const Semaphore *semaphore) {
    number_store(TYPE_I32, semaphore->object.memory->bytes, semaphore->object.index,
                 (uint64_t)value_of(semaphore));
}

static void let_in(Engine *engine, Semaphore *semaphore, const Waiter *waiter, const Mask *alone) {
    Clock *known = semaphore->is_cautious ? learn_cautiously(engine, semaphore, waiter)
                                          : learn_in_turn(semaphore);
    if (waiter->stmt->sync.kind == SYNC_WAIT_RELAXED)
        clock_relax(&known);
    cohorts_acquire(&waiter->squad->cohorts, alone, known);
    clock_drop(known);
    semaphore->wait_count++;
    store_value(semaphore);
}

static bool can_grant(const Semaphore *semaphore) {
    return semaphore->next_waiter < semaphore->waiters.count && value_of(semaphore) > 0;
}

static void grant(Engine *engine, Semaphore *semaphore) {
    while (can_grant(semaphore)) {
        const Waiter *waiter = &semaphore->waiters.items[semaphore->next_waiter++];
        Mask alone = mask_of(waiter->lane, waiter->lane + 1);
        let_in(engine, semaphore, waiter, &alone);
        squad_wake(engine, waiter->squad, &alone, false);
    }
    if (semaphore->next_waiter == semaphore->waiters.count)
        semaphore->next_waiter = semaphore->waiters.count = 0;
}

// A cautious one holds its waiters back until nothing else can run, to see all the posts that vie.
static void offer(Engine *engine, Semaphore *semaphore) {
    if (!semaphore->is_cautious) {
        grant(engine, semaphore);
    } else if (can_grant(semaphore) && !semaphore->caution.is_grantable) {
        semaphore->caution.is_grantable = true;
        array_push(engine->arena, &engine->grantable, semaphore);
    }
}

bool semaphores_grant_one(Engine *engine) {
    if (!engine->grantable.count)
        return false;
    Semaphore *semaphore = engine->grantable.items[0];
    memmove(engine->grantable.items, engine->grantable.items + 1,
            --engine->grantable.count * sizeof semaphore);
    semaphore->caution.is_grantable = false;
    grant(engine, semaphore);
    return true;
}

static void make_room(Semaphore *semaphore) {
    if (semaphore->post_count - semaphore->first_post < semaphore->capacity)
        return;
    int64_t capacity = semaphore->capacity ? 2 * semaphore->capacity : 4;
    Clock **posts = heap_zeroed((size_t)capacity, sizeof(Clock *));
    for (int64_t i = semaphore->first_post; i < semaphore->post_count; i++)
        posts[i & (capacity - 1)] = *post_at(semaphore, i);
    free(semaphore->posts);
    semaphore->posts = posts;
    semaphore->capacity = capacity;
}

void semaphore_post(Engine *engine, Semaphore *semaphore, Agent poster, Clock *clock) {
    extend_chain(engine, semaphore, &semaphore->post_chain, poster, clock);
    if (semaphore->is_cautious) {
        // Had this post come first, an earlier wait would have known no more than it does.
        if (clock_first_gap(clock, semaphore->caution.granted, NO_AGENT) != NO_AGENT)
            doubt(engine, semaphore);
        clock_join(&semaphore->caution.all_posts, clock);
    }
    make_room(semaphore);
    *post_at(semaphore, semaphore->post_count++) = clock;
    store_value(semaphore);
    offer(engine, semaphore);
}

static void post_from(const Callers *callers, Semaphore *semaphore, uint32_t lane, Clock *known) {
    Engine *engine = callers->engine;
    Agent agent = callers->squad->cohorts.first + lane;
    Clock *clock = clock_keep(known);
    clock_learn(&clock, (Segment){agent, agent + 1, engine->time, engine->time});
    if (callers->stmt->sync.kind == SYNC_POST_RELAXED)
        clock_relax(&clock);
    semaphore_post(engine, semaphore, agent, clock);
}

static void wait_from(const Callers *callers, Semaphore *semaphore, uint32_t lane,
                      const Clock *known) {
    Engine *engine = callers->engine;
    Squad *squad = callers->squad;
    Waiter waiter = {squad, lane, engine->time, callers->stmt};
    Mask alone = mask_of(lane, lane + 1);
    semaphore->wait_span = callers->stmt->span;
    extend_chain(engine, semaphore, &semaphore->wait_chain, squad->cohorts.first + lane, known);
    if (!semaphore->is_cautious && value_of(semaphore) > 0) {
        let_in(engine, semaphore, &waiter, &alone);
        return;
    }
    squad_block(engine, squad, &alone, (Wait){WAIT_SEMAPHORE, semaphore, 0});
    array_push(engine->arena, &semaphore->waiters, waiter);
    offer(engine, semaphore);
}

void run_semaphore(const Callers *callers) {
    Engine *engine = callers->engine;
    const Sync *sync = &callers->stmt->sync;
    Semaphore *semaphore =
        find_semaphore(engine, sync->objects[0].pointer, callers->objects[0], callers->lanes.first);
    if (!semaphore)
        return;
    bool posts = sync->kind == SYNC_POST || sync->kind == SYNC_POST_RELAXED;
    if (posts)
        history_signal(engine, callers->squad, &callers->lanes.mask, &semaphore->object);
    mask_each (lane, &callers->lanes.mask) {
        Crew crew = squad_crew(engine, callers->squad);
        Clock *known = crew_cohort(&crew, lane)->clock;
        object_touch(engine, &semaphore->object, &crew, lane);
        if (posts)
            post_from(callers, semaphore, lane, known);
        else
            wait_from(callers, semaphore, lane, known);
    }
}

const char *semaphore_describe(const SimRun *run, Arena *arena, const Semaphore *semaphore) {
    return arena_format(arena,
                        "a post to %s, which started at %" PRId64 " and has had %" PRId64
                        " posts and %" PRId64 " waits",
                        object_name(run, arena, &semaphore->object), semaphore->initial,
                        semaphore->post_count, semaphore->wait_count);
}
