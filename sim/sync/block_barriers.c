// A block's 16 barriers: bar.sync, bar.arrive and bar.red. __syncthreads() is barrier 0, for all
// live threads. A warp gathers its live threads, and then counts as 32.
#include <inttypes.h>

#include "sim/sync/sync.h"

enum { NAMED_BARRIERS = 16, ALL_THREADS = 0 };

// The predicate that bar.red counts.
typedef struct VoteCount {
    uint32_t yes;
    bool is_undefined;
} VoteCount;

struct NamedBarrier {
    unsigned id;
    int64_t expected, arrived; // threads
    uint32_t counted, waiting; // a bit for each warp of the block
    VoteCount votes;
    Clock *gathering; // from the warps that arrived without waiting
    Clock *previous;  // what the last use's warps had done when they came
};

void block_barriers_reset(Cta *block) {
    for (unsigned id = 0; block->named && id < NAMED_BARRIERS; id++) {
        clock_drop(block->named[id].gathering);
        clock_drop(block->named[id].previous);
        block->named[id] = (NamedBarrier){.id = id};
    }
}

static NamedBarrier *find_barrier(Engine *engine, Cta *block, int64_t id) {
    if (!block->named) {
        block->named = arena_array(engine->arena, NamedBarrier, NAMED_BARRIERS);
        block_barriers_reset(block);
        for (unsigned i = 0; i < NAMED_BARRIERS; i++) {
            engine_hold(engine, &block->named[i].gathering);
            engine_hold(engine, &block->named[i].previous);
        }
    }
    return &block->named[id];
}

static uint32_t warps_with(const ResidentTeam *team, const Mask *lanes) {
    uint32_t warps = 0;
    for (uint32_t lane = mask_first(lanes); lane < MAX_LANES;) {
        uint32_t warp = team->layout->threads[lane] / WARP_SIZE;
        warps |= 1U << warp;
        lane = mask_find(lanes, team->layout->warps[warp].end, true);
    }
    return warps;
}

static Mask live_lanes_of(const ResidentTeam *team, uint32_t warps) {
    Mask lanes = {0};
    for (; warps; warps &= warps - 1) {
        LaneRange warp = team->layout->warps[__builtin_ctz(warps)];
        Mask members = mask_of(warp.first, warp.end);
        mask_add(&lanes, &members);
    }
    mask_keep(&lanes, &team->simt.live);
    return lanes;
}

// A thread that has ended takes no part, so CUDA promises no order for what it did. Hardware keeps
// that order all the same, which makes it a note and not a race.
static void order_whole_block(Engine *engine, Cta *block) {
    Time now = engine->now.time;
    Clock *clock = NULL;
    bool has_ended_threads = false;
    for (uint32_t i = 0; i < block->team_count; i++) {
        const ResidentTeam *team = block->teams[i];
        team_clocks_release(&team->clocks, &team->simt.live, now, &clock);
        has_ended_threads |= mask_find(&team->simt.live, 0, false) < team->layout->size;
    }
    if (has_ended_threads) {
        block->has_met_after_exits = true;
        Clock *weak = NULL;
        for (uint32_t i = 0; i < block->team_count; i++)
            array_each (clock_class, &block->teams[i]->clocks)
                clock_join(&weak, clock_class->clock);
        clock_learn(&weak,
                    (Segment){block->first, block->first + engine->grid.block_threads, now, now});
        clock_relax(&weak);
        clock_join(&clock, weak);
        clock_drop(weak);
    } else if (!async_is_pending(engine->pending)) {
        allocations_pass_barrier(engine, block);
    }
    for (uint32_t i = 0; i < block->team_count; i++)
        team_clocks_reset(&block->teams[i]->clocks, clock);
    clock_drop(clock);
    if (!block->has_new_fences)
        return;
    Mask lanes[MAX_BLOCK_TEAMS];
    for (uint32_t i = 0; i < block->team_count; i++)
        lanes[i] = block->teams[i]->simt.live;
    fences_meet(engine, block, lanes);
    block->has_new_fences = false;
}

static void check_one_iteration(Engine *engine, const ResidentTeam *team, const Split *split) {
    uint32_t other;
    const LoopNest *loop =
        simt_find_unlike_iteration(&team->simt, split->pc, &split->lanes, &other);
    if (loop)
        report_unlike_iterations(engine, team, split, loop, other);
}

// Those who call __syncthreads() must all make the same call, in the same iteration of each loop.
static void check_one_call(Engine *engine, const Cta *block) {
    const ResidentTeam *first_team = NULL;
    Split first = {0};
    for (uint32_t i = 0; i < block->team_count; i++) {
        const ResidentTeam *team = block->teams[i];
        array_each (split, &team->simt.parked) {
            if (split_stmt(team, split)->sync.kind != SYNC_BLOCK)
                continue;
            if (!first_team) {
                first_team = team;
                first = *split;
            } else if (split_stmt(team, split) != split_stmt(first_team, &first)) {
                report_divergent_barrier(engine, first_team, &first, team, split);
                return;
            }
            mask_add(&first.lanes, &split->lanes);
        }
    }
    if (first_team)
        check_one_iteration(engine, first_team, &first);
}

static void count_votes(const Callers *callers, VoteCount *votes) {
    const Expr *vote = callers->stmt->sync.vote;
    if (!vote)
        return;
    Test test;
    Share share = frame_test(&callers->team->simt.frame, &callers->lanes, vote, &test);
    if (share != SHARE_NONE)
        votes->yes += mask_count(share == SHARE_ALL ? &callers->lanes.mask : &test.holds);
    votes->is_undefined |= test.has_undefined;
}

static void complete(Engine *engine, Cta *block, NamedBarrier *barrier) {
    Mask lanes[MAX_BLOCK_TEAMS];
    bool is_whole_block = !barrier->gathering;
    for (uint32_t i = 0; i < block->team_count; i++) {
        lanes[i] = live_lanes_of(block->teams[i], barrier->waiting);
        is_whole_block &= mask_within(&block->teams[i]->simt.live, &lanes[i]);
    }
    is_whole_block &=
        barrier->expected == ALL_THREADS || barrier->expected >= engine->grid.block_threads;
    if (is_whole_block) {
        check_one_call(engine, block);
        order_whole_block(engine, block);
    } else {
        fences_meet(engine, block, lanes);
    }
    for (uint32_t i = 0; i < block->team_count && !is_whole_block; i++)
        team_clocks_release(&block->teams[i]->clocks, &lanes[i], engine->now.time,
                            &barrier->gathering);
    for (uint32_t i = 0; i < block->team_count; i++) {
        team_clocks_acquire(&block->teams[i]->clocks, &lanes[i], barrier->gathering);
        team_send(engine, block->teams[i], &lanes[i], barrier->votes.yes,
                  barrier->votes.is_undefined);
        if (mask_any(&lanes[i]))
            team_wake(engine, block->teams[i], &lanes[i], false);
    }
    clock_drop(barrier->previous);
    *barrier = (NamedBarrier){barrier->id, .previous = barrier->gathering};
}

// The whole block's count may be spelt out, or left out.
static bool counts_agree(const Engine *engine, int64_t a, int64_t b) {
    int64_t all = ((int64_t)engine->grid.block_threads + WARP_SIZE - 1) / WARP_SIZE * WARP_SIZE;
    return (a == ALL_THREADS ? all : a) == (b == ALL_THREADS ? all : b);
}

static void check_arrival(Engine *engine, const ResidentTeam *team, const NamedBarrier *barrier,
                          uint32_t warp, const Split *split) {
    Clock *known = NULL;
    if (barrier->previous)
        team_clocks_release(&team->clocks, &split->lanes, engine->now.time, &known);
    Agent gap = clock_first_gap(known, barrier->previous, NO_AGENT);
    clock_drop(known);
    const char *hint = barrier->id ? "" : ", which is also that of __syncthreads(),";
    if (barrier->counted >> warp & 1)
        report_split_misuse(engine, team, split,
                            "this warp comes to the barrier again before its last arrival there "
                            "has been matched");
    else if (barrier->arrived && !counts_agree(engine, split->wait.number, barrier->expected))
        report_split_misuse(
            engine, team, split,
            arena_format(engine->run->report->arena,
                         "the warps that meet at barrier %u%s give different thread counts",
                         barrier->id, hint));
    else if (gap != NO_AGENT)
        report_early_arrival(engine, team, split, gap,
                             arena_format(engine->arena, "barrier %u%s", barrier->id, hint));
}

// The lanes of a warp arrive as one, so they must agree on the count and on whether to wait.
static void check_warp_agrees(Engine *engine, const ResidentTeam *team, const Split *first) {
    array_each (split, &team->simt.parked) {
        Split part = *split;
        mask_keep(&part.lanes, &first->lanes);
        if (mask_any(&part.lanes) && (!counts_agree(engine, part.wait.number, first->wait.number) ||
                                      split_stmt(team, &part)->effects->may_wait !=
                                          split_stmt(team, first)->effects->may_wait))
            report_split_misuse(
                engine, team, &part,
                "the threads of a warp come to this barrier with different calls or counts");
    }
}

static void count_warp(Engine *engine, Cta *block, NamedBarrier *barrier, uint32_t warp) {
    int64_t threads = ALL_THREADS;
    for (uint32_t i = 0; i < block->team_count; i++) {
        ResidentTeam *team = block->teams[i];
        Mask lanes = live_lanes_of(team, 1U << warp);
        if (!mask_any(&lanes))
            continue;
        Split split = *simt_split_of(&team->simt, mask_first(&lanes));
        split.lanes = lanes;
        check_warp_agrees(engine, team, &split);
        check_arrival(engine, team, barrier, warp, &split);
        threads = split.wait.number;
        if (split_stmt(team, &split)->effects->may_wait) {
            barrier->waiting |= 1U << warp;
        } else {
            team_clocks_release(&team->clocks, &lanes, engine->now.time, &barrier->gathering);
            team_wake(engine, team, &lanes, false);
        }
    }
    if (!barrier->arrived)
        barrier->expected = threads;
    barrier->arrived += WARP_SIZE;
    barrier->counted |= 1U << warp;
    if (barrier->expected != ALL_THREADS && barrier->arrived >= barrier->expected)
        complete(engine, block, barrier);
}

static void settle(Engine *engine, Cta *block, NamedBarrier *barrier) {
    uint32_t here = 0, elsewhere = 0;
    for (uint32_t i = 0; i < block->team_count; i++) {
        const ResidentTeam *team = block->teams[i];
        Mask waiting = simt_waiting(&team->simt, WAIT_BARRIER, barrier), others = team->simt.live;
        mask_remove(&others, &waiting);
        here |= warps_with(team, &waiting);
        elsewhere |= warps_with(team, &others);
    }
    for (uint32_t warps = here & ~elsewhere & ~barrier->waiting; warps; warps &= warps - 1)
        count_warp(engine, block, barrier, (uint32_t)__builtin_ctz(warps));
    if (barrier->counted && barrier->expected == ALL_THREADS &&
        !((here | elsewhere) & ~barrier->counted))
        complete(engine, block, barrier);
}

void block_barriers_settle(Engine *engine, Cta *block) {
    for (unsigned id = 0; block->named && id < NAMED_BARRIERS; id++)
        settle(engine, block, &block->named[id]);
}

// Most often the whole block comes as one, to a barrier that nothing else has used.
static bool pass_as_one(const Callers *callers, int64_t id) {
    ResidentTeam *team = callers->team;
    Cta *block = team->block;
    if (callers->stmt->sync.numbers[1] || block->running_count > 1 ||
        !mask_within(&team->simt.live, &callers->lanes.mask) ||
        (block->named && (block->named[id].counted || block->named[id].previous)))
        return false;
    if (callers->stmt->sync.kind == SYNC_BLOCK)
        check_one_iteration(callers->engine, team,
                            &(Split){callers->lanes.mask, .pc = team->simt.pc});
    if (callers->stmt->sync.vote) {
        VoteCount votes = {0};
        count_votes(callers, &votes);
        team_send(callers->engine, team, &callers->lanes.mask, votes.yes, votes.is_undefined);
    }
    order_whole_block(callers->engine, block);
    return true;
}

void run_block_barrier(const Callers *callers) {
    Engine *engine = callers->engine;
    ResidentTeam *team = callers->team;
    int64_t id = callers->numbers[0], threads = callers->numbers[1];
    if (id < 0 || id >= NAMED_BARRIERS) {
        report_misuse(engine, callers->lanes.first, "a named barrier's id must lie in 0 to 15");
        return;
    }
    if (callers->stmt->sync.numbers[1] && (threads <= 0 || threads % WARP_SIZE)) {
        report_misuse(engine, callers->lanes.first,
                      "a named barrier's thread count must be a positive multiple of 32");
        return;
    }
    timeline_signal(engine, team, &callers->lanes.mask, NULL);
    if (pass_as_one(callers, id))
        return;
    NamedBarrier *barrier = find_barrier(engine, team->block, id);
    count_votes(callers, &barrier->votes);
    team_block(engine, team, &callers->lanes.mask, (Wait){WAIT_BARRIER, barrier, threads});
    settle(engine, team->block, barrier);
}

const char *block_barrier_describe(Arena *arena, const NamedBarrier *barrier) {
    if (!barrier->arrived)
        return arena_format(arena, "the rest of the warp, to arrive at barrier %u", barrier->id);
    if (barrier->expected == ALL_THREADS)
        return arena_format(arena, "barrier %u, where other warps wait for the whole block",
                            barrier->id);
    return arena_format(arena, "barrier %u, where %" PRId64 " of %" PRId64 " threads have arrived",
                        barrier->id, barrier->arrived, barrier->expected);
}
