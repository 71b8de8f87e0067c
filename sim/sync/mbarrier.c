// PTX mbarriers. A wait tells only the current phase from the one before, so it means the same
// under every schedule only if
// - the waiter is ordered after the phase before the one that it passes on, and
// - the phase after that one cannot complete until it has passed.
// Both are checked here, which is how one run can speak for all.
#include <inttypes.h>

#include "sim/engine/memory.h"
#include "sim/explain/history.h"
#include "sim/sync/sync.h"

enum { MOST_BYTES = (1 << 20) - 1, MOST_SUSPECTS = 4096 };

// Neighbouring threads that have passed a wait.
typedef struct Pass {
    Segment threads;
    const Stmt *stmt;
} Pass;

struct Mbarrier {
    Object object;
    Cta *block;
    uint32_t first_agent; // of its buffer, counted from the block's
    int64_t phase;        // how many have completed
    int64_t expected, pending, bytes;
    bool has_copies;
    // What is known to be over: so far in this phase, in the last one, and in the one before that.
    Clock *gathering, *completed, *previous;
    Clock *waits;       // every thread's last wait
    const Stmt *stray;  // an arrival that the schedule could put in another phase, or NULL
    ARRAY(Pass) passes; // since the last phase completed
};

Mbarrier *find_mbarrier(Engine *engine, const Expr *expr, Value pointer, uint32_t lane) {
    bool is_new;
    Mbarrier *barrier = find_object(engine, expr, pointer, lane, sizeof *barrier, &is_new);
    if (!barrier || !is_new)
        return barrier;
    Clock **clocks[] = {&barrier->gathering, &barrier->completed, &barrier->previous,
                        &barrier->waits};
    for (size_t i = 0; i < COUNT_OF(clocks); i++) {
        if (!barrier->block)
            engine_hold(engine, clocks[i]);
        clock_drop(*clocks[i]);
    }
    int64_t arrivals = point_integer(engine->run->point, barrier->object.memory->buffer->arrivals);
    arrivals = arrivals > 0 ? arrivals : 1;
    barrier->passes.count = 0;
    *barrier = (Mbarrier){barrier->object, engine->squad->block, .expected = arrivals,
                          .pending = arrivals, .passes = barrier->passes};
    barrier->first_agent = engine->first_agents[barrier->object.memory->id];
    return barrier;
}

Agent mbarrier_agent(const Mbarrier *barrier) {
    return barrier->block->first + barrier->first_agent + (uint32_t)barrier->object.index;
}

int64_t mbarrier_phase(const Mbarrier *barrier) {
    return barrier->phase;
}

static const char *phase_text(Arena *arena, int64_t phase) {
    return phase < 0 ? "the barrier's initial state" : arena_format(arena, "phase %" PRId64, phase);
}

// The lanes of one squad that pass one wait together.
typedef struct Waiters {
    Squad *squad;
    const Strand *strand;
} Waiters;

static void report_loose_wait(Engine *engine, const Mbarrier *barrier, Waiters waiters,
                              uint32_t lane, Agent gap) {
    const SimRun *run = engine->run;
    Finding *finding = strand_violation(engine, waiters.squad, waiters.strand, lane, CHECK_RACE,
                                        barrier->object.memory->buffer->name);
    if (!finding)
        return;
    Arena *arena = run->report->arena;
    int64_t phase = barrier->phase - 1;
    finding->message = arena_format(
        arena, "this wait on %s is meant for phase %" PRId64 ", but could pass on %s",
        object_name(run, arena, &barrier->object), phase, phase_text(arena, phase - 2));
    array_push(arena, &finding->details,
               arena_format(arena,
                            "nothing orders the wait after the end of phase %" PRId64
                            ", which needs %s; until then the barrier shows the same parity",
                            phase - 1, agent_name(run, arena, gap)));
    finding->help = "a thread must wait for every phase of a barrier that it uses, or be ordered "
                    "after those that it skips: give each group of waiters stages of its own";
}

static void report_early_pass(Engine *engine, const Mbarrier *barrier, Waiters waiters,
                              const Suspect *suspect) {
    const char *subject = barrier->object.memory->buffer->name;
    if (!engine->early_pass)
        withdraw_violation(engine->run->report, CHECK_RACE, subject,
                           strand_stmt(waiters.squad, waiters.strand)->span);
    Finding *finding = strand_violation(engine, waiters.squad, waiters.strand,
                                        mask_first(&waiters.strand->lanes), CHECK_RACE, subject);
    if (!finding)
        return;
    Arena *arena = engine->run->report->arena;
    finding->message =
        arena_format(arena, "this wait on %s passed early: on %s, instead of phase %" PRId64,
                     object_name(engine->run, arena, &barrier->object),
                     phase_text(arena, barrier->phase - 1), suspect->phase);
    engine->early_pass = engine->early_pass ? engine->early_pass : finding;
}

static void check_wait(Engine *engine, const Mbarrier *barrier, Waiters waiters) {
    const Squad *squad = waiters.squad;
    const Mask *lanes = &waiters.strand->lanes;
    Stretch first = mask_stretch(lanes, 0);
    Agent agent = squad->cohorts.first + first.first;
    uint32_t ordinal = squad->mbarrier_waits[first.first], lane;
    for (size_t i = 0; i < engine->trial.suspect_count; i++) {
        const Suspect *suspect = &engine->trial.suspects[i];
        if (agent >= suspect->first && agent < suspect->end && ordinal == suspect->ordinal &&
            barrier->phase <= suspect->phase)
            report_early_pass(engine, barrier, waiters, suspect);
    }
    Agent gap = cohorts_find_gap(&squad->cohorts, lanes, barrier->previous, &lane);
    if (gap == NO_AGENT)
        return;
    report_loose_wait(engine, barrier, waiters, lane, gap);
    mask_each_stretch (stretch, lanes)
        if (engine->suspects.count < MOST_SUSPECTS)
            array_push(engine->arena, &engine->suspects,
                       {squad->cohorts.first + stretch.first, squad->cohorts.first + stretch.end,
                        squad->mbarrier_waits[stretch.first], barrier->phase - 1});
}

static void doubt_phase(Engine *engine, const Mbarrier *barrier) {
    if (!engine->doubt.reason)
        engine_doubt(engine, barrier->stray->span,
                     arena_format(engine->arena,
                                  "the schedule decides toward which phase of %s this counts",
                                  object_name(engine->run, engine->arena, &barrier->object)));
}

// Which phase it counts toward makes no difference if it comes after every wait.
static void note_stray(Engine *engine, Mbarrier *barrier, const Stmt *stmt, bool follows_waits) {
    barrier->stray = stmt;
    if (!follows_waits)
        doubt_phase(engine, barrier);
}

static void note_pass(Engine *engine, Mbarrier *barrier, Pass pass) {
    clock_learn(&barrier->waits, pass.threads);
    array_each (old, &barrier->passes)
        if (old->threads.first == pass.threads.first && old->threads.end == pass.threads.end) {
            *old = pass;
            return;
        }
    array_push(engine->arena, &barrier->passes, pass);
}

static void pass(Engine *engine, Mbarrier *barrier, Waiters waiters) {
    Squad *squad = waiters.squad;
    const Mask *lanes = &waiters.strand->lanes;
    if (!squad->mbarrier_waits)
        squad->mbarrier_waits = arena_array(engine->arena, uint32_t, squad->layout->size);
    check_wait(engine, barrier, waiters);
    if (barrier->stray)
        doubt_phase(engine, barrier);
    Agent first = squad->cohorts.first;
    mask_each_stretch (stretch, lanes) {
        Segment threads = {first + stretch.first, first + stretch.end, engine->time, engine->time};
        note_pass(engine, barrier, (Pass){threads, strand_stmt(squad, waiters.strand)});
        for (uint32_t lane = stretch.first; lane < stretch.end; lane++)
            squad->mbarrier_waits[lane]++;
    }
    cohorts_acquire(&squad->cohorts, lanes, barrier->completed);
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
            object_name(run, arena, &barrier->object));
        array_push(arena, &finding->remarks,
                   {completer->span,
                    arena_format(arena, "this completes phase %" PRId64, barrier->phase)});
        array_push(arena, &finding->details,
                   arena_format(arena,
                                "the wait passed on %s, and nothing holds phase %" PRId64
                                " back until it has",
                                phase_text(arena, barrier->phase - 1), barrier->phase));
        finding->help = "have those who arrive wait, directly or through another barrier, for a "
                        "signal that every waiter gives after its wait";
    }
}

static void release_waiters(Engine *engine, Mbarrier *barrier) {
    for (uint32_t i = 0; i < barrier->block->squad_count; i++) {
        Squad *squad = barrier->block->squads[i];
        Mask lanes = {0};
        array_each (strand, &squad->gang.parked)
            if (strand->wait.kind == WAIT_MBARRIER && strand->wait.object == barrier) {
                pass(engine, barrier, (Waiters){squad, strand});
                mask_add(&lanes, &strand->lanes);
            }
        if (mask_any(&lanes))
            squad_wake(engine, squad, &lanes, false);
    }
}

// Arrivals past those that a phase expects count toward the next.
static void complete_phases(Engine *engine, Mbarrier *barrier, const Stmt *completer) {
    while (barrier->pending <= 0 && barrier->bytes == 0) {
        Agent agent = mbarrier_agent(barrier);
        if (barrier->has_copies)
            clock_learn(&barrier->gathering,
                        (Segment){agent, agent + 1, engine->time, engine->time});
        check_passes(engine, barrier, completer);
        clock_drop(barrier->previous);
        barrier->previous = barrier->completed;
        barrier->completed = barrier->gathering;
        barrier->gathering = NULL;
        barrier->has_copies = false;
        barrier->passes.count = 0;
        barrier->pending += barrier->expected;
        barrier->phase++;
        release_waiters(engine, barrier);
    }
}

void mbarrier_count_bytes(Engine *engine, Mbarrier *barrier, Clock *clock, int64_t bytes,
                          const Stmt *stmt) {
    if (clock_first_gap(clock, barrier->completed, NO_AGENT) != NO_AGENT)
        note_stray(engine, barrier, stmt,
                   clock_first_gap(clock, barrier->waits, NO_AGENT) == NO_AGENT);
    clock_join(&barrier->gathering, clock);
    barrier->has_copies = true;
    barrier->bytes -= bytes;
    complete_phases(engine, barrier, stmt);
}

// Takes up to `count` lanes out of a set.
static Mask take_lanes(Mask *lanes, int64_t count) {
    Mask taken = *lanes;
    if (mask_count(lanes) > count) {
        taken = (Mask){0};
        mask_each (lane, lanes)
            mask_put(&taken, lane, count-- > 0);
    }
    mask_remove(lanes, &taken);
    return taken;
}

static void arrive(const Callers *callers, Mbarrier *barrier, int64_t bytes) {
    Engine *engine = callers->engine;
    const Cohorts *cohorts = &callers->squad->cohorts;
    history_signal(engine, callers->squad, &callers->lanes.mask, &barrier->object);
    for (Mask rest = callers->lanes.mask; mask_any(&rest);) {
        uint32_t lane;
        if (barrier->pending <= 0)
            report_misuse(engine, mask_first(&rest),
                          "this arrival is one more than the phase expects: it has all its "
                          "arrivals, and waits only for bytes");
        Mask lanes = take_lanes(&rest, barrier->pending > 0 ? barrier->pending : MAX_LANES);
        if (cohorts_find_gap(cohorts, &lanes, barrier->completed, &lane) != NO_AGENT)
            note_stray(engine, barrier, callers->stmt,
                       cohorts_find_gap(cohorts, &lanes, barrier->waits, &lane) == NO_AGENT);
        cohorts_release(cohorts, &lanes, engine->time, &barrier->gathering);
        barrier->pending -= mask_count(&lanes);
        barrier->bytes += bytes * mask_count(&lanes);
        complete_phases(engine, barrier, callers->stmt);
    }
}

static void wait_for_phase(const Callers *callers, Mbarrier *barrier) {
    Engine *engine = callers->engine;
    Squad *squad = callers->squad;
    if ((barrier->phase ^ callers->numbers[0]) & 1) {
        Strand strand = {callers->lanes.mask, .pc = squad->gang.pc};
        pass(engine, barrier, (Waiters){squad, &strand});
        history_signal(engine, squad, &strand.lanes, &barrier->object);
    } else {
        squad_block(engine, squad, &callers->lanes.mask, (Wait){WAIT_MBARRIER, barrier, 0});
    }
}

void run_mbarrier(const Callers *callers) {
    Engine *engine = callers->engine;
    const Sync *sync = &callers->stmt->sync;
    uint32_t lane = callers->lanes.first;
    Mbarrier *barrier = find_mbarrier(engine, sync->objects[0].pointer, callers->objects[0], lane);
    int64_t bytes = sync->kind == SYNC_MBAR_EXPECT ? callers->numbers[0] : 0;
    if (!barrier)
        return;
    if (sync->kind == SYNC_MBAR_WAIT)
        wait_for_phase(callers, barrier);
    else if (bytes < 0)
        report_negative_size(engine, lane, barrier->object.memory->id, sync->numbers[0], bytes);
    else if (bytes > MOST_BYTES)
        report_misuse(engine, lane, "an mbarrier can expect at most 1048575 bytes in a phase");
    else
        arrive(callers, barrier, bytes);
}

const char *mbarrier_describe(const SimRun *run, Arena *arena, const Mbarrier *barrier) {
    Text text = {.arena = arena};
    text_add(&text, "phase %" PRId64 " of %s, which has %" PRId64 " of %" PRId64 " arrivals",
             barrier->phase, object_name(run, arena, &barrier->object),
             barrier->expected - barrier->pending, barrier->expected);
    if (barrier->bytes > 0)
        text_add(&text, " and lacks %" PRId64 " bytes", barrier->bytes);
    if (barrier->bytes < 0)
        text_add(&text, " and %" PRId64 " more bytes than it expects", -barrier->bytes);
    return text_string(&text);
}
