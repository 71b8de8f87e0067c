// PTX mbarriers. A wait tells only the current phase from the one before, so it means the same
// under every schedule only if
// - the waiter is ordered after the phase before the one that it passes on, and
// - the phase after that one cannot complete until it has passed.
// Both are checked here, which is how one run can speak for all.
#include <inttypes.h>

#include "sim/sync/mbarrier.h"

enum { MOST_EARLY_WAITS = 4096 };

Agent mbarrier_agent(const Mbarrier *barrier) {
    return barrier->block->first + barrier->first_agent +
           (uint32_t)(barrier->object.offset / MBARRIER_BYTES);
}

static const char *phase_text(Arena *arena, int64_t phase) {
    return phase < 0 ? "the barrier's initial state" : arena_format(arena, "phase %" PRId64, phase);
}

static void report_loose_wait(Engine *engine, const Mbarrier *barrier, Waiters waiters,
                              uint32_t lane, Agent gap) {
    const SimRun *run = engine->run;
    Finding *finding = split_violation(engine, waiters.team, waiters.split, lane, CHECK_RACE,
                                       barrier->object.memory->buffer->name);
    if (!finding)
        return;
    Arena *arena = run->report->arena;
    int64_t phase = barrier->object.phase - 1;
    finding->message = arena_format(
        arena, "this wait on %s is meant for phase %" PRId64 ", but could pass on %s",
        sync_object_name(run, arena, &barrier->object), phase, phase_text(arena, phase - 2));
    array_push(arena, &finding->details,
               arena_format(arena,
                            "nothing orders the wait after the end of phase %" PRId64
                            ", which needs %s; until then the barrier shows the same parity",
                            phase - 1, agent_name(run, arena, gap)));
    finding->help = "a thread must wait for every phase of a barrier that it uses, or be ordered "
                    "after those that it skips: give each group of waiters stages of its own";
}

static void report_early_pass(Engine *engine, const Mbarrier *barrier, Waiters waiters,
                              const EarlyWait *early_wait) {
    const char *subject = barrier->object.memory->buffer->name;
    if (!engine->dependence.early_pass)
        withdraw_violation(engine->run->report, CHECK_RACE, subject,
                           split_stmt(waiters.team, waiters.split)->span);
    Finding *finding = split_violation(engine, waiters.team, waiters.split,
                                       mask_first(&waiters.split->lanes), CHECK_RACE, subject);
    if (!finding)
        return;
    Arena *arena = engine->run->report->arena;
    finding->message =
        arena_format(arena, "this wait on %s passed early: on %s, instead of phase %" PRId64,
                     sync_object_name(engine->run, arena, &barrier->object),
                     phase_text(arena, barrier->object.phase - 1), early_wait->phase);
    engine->dependence.early_pass =
        engine->dependence.early_pass ? engine->dependence.early_pass : finding;
}

static void check_wait(Engine *engine, const Mbarrier *barrier, Waiters waiters) {
    const ResidentTeam *team = waiters.team;
    const Mask *lanes = &waiters.split->lanes;
    LaneRange first = mask_range(lanes, 0);
    Agent agent = team->clocks.first + first.first;
    uint32_t ordinal = team->mbarrier_waits[first.first], lane;
    for (size_t i = 0; i < engine->mode.early_wait_count; i++) {
        const EarlyWait *early_wait = &engine->mode.early_waits[i];
        if (agent >= early_wait->first && agent < early_wait->end &&
            ordinal == early_wait->ordinal && barrier->object.phase <= early_wait->phase)
            report_early_pass(engine, barrier, waiters, early_wait);
    }
    Agent gap = team_clocks_find_gap(&team->clocks, lanes, barrier->previous, &lane);
    if (gap == NO_AGENT)
        return;
    report_loose_wait(engine, barrier, waiters, lane, gap);
    mask_each_range (range, lanes)
        if (engine->dependence.early_waits.count < MOST_EARLY_WAITS)
            array_push(engine->arena, &engine->dependence.early_waits,
                       {team->clocks.first + range.first, team->clocks.first + range.end,
                        team->mbarrier_waits[range.first], barrier->object.phase - 1});
}

static void note_phase_dependence(Engine *engine, const Mbarrier *barrier) {
    if (!engine->dependence.reason)
        engine_note_dependence(
            engine, barrier->stray->span,
            arena_format(engine->arena, "the schedule decides toward which phase of %s this counts",
                         sync_object_name(engine->run, engine->arena, &barrier->object)));
}

void mbarrier_note_stray(Engine *engine, Mbarrier *barrier, const Stmt *stmt, bool follows_waits) {
    barrier->stray = stmt;
    if (!follows_waits)
        note_phase_dependence(engine, barrier);
}

static void note_pass(Engine *engine, Mbarrier *barrier, PassedWait pass) {
    clock_learn(&barrier->waits, pass.threads);
    array_each (old, &barrier->passes)
        if (old->threads.first == pass.threads.first && old->threads.end == pass.threads.end) {
            *old = pass;
            return;
        }
    array_push(engine->arena, &barrier->passes, pass);
}

void mbarrier_pass(Engine *engine, Mbarrier *barrier, Waiters waiters) {
    ResidentTeam *team = waiters.team;
    const Mask *lanes = &waiters.split->lanes;
    if (!team->mbarrier_waits)
        team->mbarrier_waits = arena_array(engine->arena, uint32_t, team->layout->size);
    check_wait(engine, barrier, waiters);
    if (barrier->stray)
        note_phase_dependence(engine, barrier);
    Agent first = team->clocks.first;
    mask_each_range (range, lanes) {
        Segment threads = {first + range.first, first + range.end, engine->now.time,
                           engine->now.time};
        note_pass(engine, barrier, (PassedWait){threads, split_stmt(team, waiters.split)});
        for (uint32_t lane = range.first; lane < range.end; lane++)
            team->mbarrier_waits[lane]++;
    }
    team_clocks_acquire(&team->clocks, lanes, barrier->completed);
    if (split_stmt(team, waiters.split)->sync.scope == SCOPE_BLOCK)
        fences_defer_from_cluster(engine, team, lanes, barrier->completed_remote);
    else if (barrier->completed_remote)
        team_clocks_acquire(&team->clocks, lanes, barrier->completed_remote);
}

// Work in the async proxy, and what a proxy fence has passed to it, stay firm: pipelines that
// multicast hand their stages back by arrivals of block scope.
void mbarrier_gather_weakly(Engine *engine, Mbarrier *barrier, Clock *known, Clock *released) {
    const Grid *grid = &engine->grid;
    Cluster *cluster = barrier->block->cluster;
    Clock *weak = clock_keep(known);
    cluster->has_weak_signals = true;
    for (uint32_t i = 0; i < grid->cluster_blocks; i++) {
        Agent threads = cluster->blocks[i]->first, copies = threads + grid->channels[CHANNEL_COPY];
        clock_weaken(&weak, threads, threads + grid->block_threads);
        if (copies != threads)
            clock_weaken(&weak, copies, copies + grid->block_threads);
    }
    clock_join(&barrier->gathering, weak);
    clock_join(&barrier->gathering_remote, released);
    clock_drop(weak);
}

static void check_extensions(Engine *engine, Mbarrier *barrier) {
    if (clock_first_gap(barrier->later_arrivals, barrier->extended_for_arrival, NO_AGENT) !=
            NO_AGENT ||
        clock_first_gap(barrier->gathering, barrier->extended_for_copy, NO_AGENT) != NO_AGENT)
        mbarrier_note_stray(engine, barrier, barrier->extender, false);
    clock_drop(barrier->extended_for_arrival);
    clock_drop(barrier->extended_for_copy);
    clock_drop(barrier->later_arrivals);
    barrier->extended_for_arrival = barrier->extended_for_copy = barrier->later_arrivals = NULL;
}

static void check_passes(Engine *engine, const Mbarrier *barrier, const Stmt *completer) {
    const SimRun *run = engine->run;
    array_each (passed, &barrier->passes) {
        Agent agent = passed->threads.first;
        while (agent < passed->threads.end &&
               clock_segment(barrier->gathering, agent).relaxed_time >= passed->threads.time)
            agent = clock_segment(barrier->gathering, agent).end;
        Finding *finding =
            agent < passed->threads.end
                ? agent_violation(engine, agent, CHECK_DEADLOCK, NULL, passed->stmt->span)
                : NULL;
        if (!finding)
            continue;
        Arena *arena = run->report->arena;
        finding->message = arena_format(
            arena, "%s could run a phase ahead of this wait, which would then miss its turn",
            sync_object_name(run, arena, &barrier->object));
        array_push(arena, &finding->remarks,
                   {completer->span,
                    arena_format(arena, "this completes phase %" PRId64, barrier->object.phase)});
        array_push(arena, &finding->details,
                   arena_format(arena,
                                "the wait passed on %s, and nothing holds phase %" PRId64
                                " back until it has",
                                phase_text(arena, barrier->object.phase - 1),
                                barrier->object.phase));
        finding->help = "have those who arrive wait, directly or through another barrier, for a "
                        "signal that every waiter gives after its wait";
    }
}

static void release_waiters(Engine *engine, Mbarrier *barrier) {
    for (uint32_t i = 0; i < barrier->block->team_count; i++) {
        ResidentTeam *team = barrier->block->teams[i];
        Mask lanes = {0};
        array_each (split, &team->simt.parked)
            if (split->wait.kind == WAIT_MBARRIER && split->wait.object == barrier) {
                mbarrier_pass(engine, barrier, (Waiters){team, split});
                mask_add(&lanes, &split->lanes);
            }
        if (mask_any(&lanes))
            team_wake(engine, team, &lanes, false);
    }
}

// Arrivals past those that a phase expects count toward the next.
void mbarrier_complete_phases(Engine *engine, Mbarrier *barrier, const Stmt *completer) {
    while (barrier->pending <= 0 && barrier->bytes == 0) {
        Agent agent = mbarrier_agent(barrier);
        if (barrier->has_copies)
            clock_learn(&barrier->gathering,
                        (Segment){agent, agent + 1, engine->now.time, engine->now.time});
        check_passes(engine, barrier, completer);
        check_extensions(engine, barrier);
        clock_drop(barrier->completed_remote);
        barrier->completed_remote = barrier->gathering_remote;
        barrier->gathering_remote = NULL;
        clock_drop(barrier->previous);
        barrier->previous = barrier->completed;
        barrier->completed = barrier->gathering;
        barrier->gathering = NULL;
        barrier->has_copies = false;
        barrier->passes.count = 0;
        barrier->pending += barrier->expected;
        barrier->object.phase++;
        release_waiters(engine, barrier);
    }
}

// A bulk copy releases only its own bytes, and not what its issuer did before. st.async releases
// that too, with the scope of the cluster.
void mbarrier_count_bytes(Engine *engine, Mbarrier *barrier, const AsyncWork *copy, int64_t bytes) {
    const Stmt *stmt = copy->stmt;
    Clock *clock = copy->clock;
    bool is_remote = copy->block != barrier->block, is_bulk = stmt->copy.unit == UNIT_BULK;
    if (clock_first_gap(clock, barrier->completed, NO_AGENT) != NO_AGENT)
        mbarrier_note_stray(engine, barrier, stmt,
                            clock_first_gap(clock, barrier->waits, NO_AGENT) == NO_AGENT);
    if (is_remote || (is_bulk && stmt->copy.is_raw))
        mbarrier_gather_weakly(engine, barrier, clock, is_bulk ? NULL : clock);
    else
        clock_join(&barrier->gathering, clock);
    barrier->has_copies = true;
    barrier->bytes -= bytes;
    mbarrier_complete_phases(engine, barrier, stmt);
}

bool mbarrier_explain_overrun(Engine *engine, const Mbarrier *barrier, Finding *finding) {
    if (!barrier->stray)
        return false;
    note_phase_dependence(engine, barrier);
    array_push(engine->run->report->arena, &finding->remarks,
               {barrier->stray->span, "nothing orders this after the end of the phase before its "
                                      "own, so the barrier may have run ahead of the wait"});
    finding->help = "a wait names a parity, not a phase: see whether those who arrive here passed "
                    "their own wait on a phase that was meant for others";
    return true;
}

const char *mbarrier_describe(const SimRun *run, Arena *arena, const Mbarrier *barrier) {
    Text text = {.arena = arena};
    text_add(&text, "phase %" PRId64 " of %s, which has %" PRId64 " of %" PRId64 " arrivals",
             barrier->object.phase, sync_object_name(run, arena, &barrier->object),
             barrier->expected - barrier->pending, barrier->expected);
    if (barrier->bytes > 0)
        text_add(&text, " and lacks %" PRId64 " bytes", barrier->bytes);
    if (barrier->bytes < 0)
        text_add(&text, " and %" PRId64 " more bytes than it expects", -barrier->bytes);
    return text_string(&text);
}
