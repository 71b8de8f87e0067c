// A race: both accesses, and the ordering that is missing.
#include "sim/explain/explain.h"
#include "sim/state/strong.h"

static const char *place_text(Arena *arena, const Stmt *stmt) {
    Location location = span_locate(stmt ? stmt->span : (Span){0});
    if (location.label)
        return location.label;
    return location.path ? arena_format(arena, "line %u", location.line) : "the host";
}

// Whether this is a thread of the block that runs, and may have missed a barrier by ending.
static bool has_ended(const Engine *engine, Agent agent) {
    const Cta *block = engine->now.team ? engine->now.team->block : NULL;
    for (uint32_t i = 0; block && block->has_met_after_exits && i < block->team_count; i++) {
        const ResidentTeam *team = block->teams[i];
        if (agent - team->clocks.first < team->layout->size)
            return !mask_has(&team->simt.live, agent - team->clocks.first);
    }
    return false;
}

// One note of a kind for each buffer is enough.
static void add_note(SimRun *run, Conflict conflict, const Memory *memory, RacingAccess earlier,
                     RacingAccess later) {
    bool *has_note = &run->engine->memory.buffers[memory->id].has_note[conflict];
    if (*has_note)
        return;
    *has_note = true;
    Arena *arena = run->report->arena;
    const char *name = memory->buffer->name;
    const char *first = place_text(arena, earlier.stmt), *second = place_text(arena, later.stmt);
    if (conflict == CONFLICT_RELAXED && has_ended(run->engine, earlier.agent))
        report_note(run->report,
                    "a thread ends after its access to %s (%s), and so takes no part in the "
                    "barrier before another's (%s): CUDA promises no order between them; let it "
                    "reach the barrier before it returns",
                    name, first, second);
    else if (conflict == CONFLICT_RELAXED && run->engine->kernel.has_memory_order &&
             !run->engine->kernel.has_grid_objects)
        report_note(
            run->report,
            "the accesses to %s (%s; then %s) are ordered by a fence in another thread than "
            "the signal, with a barrier between them: GPUs keep that order, but PTX "
            "promises it only if the thread that signals or waits runs the fence",
            name, first, second);
    else if (conflict == CONFLICT_RELAXED)
        report_note(run->report, "only a relaxed signal orders the accesses to %s (%s; then %s)",
                    name, first, second);
    else
        report_note(run->report, "unordered writes store the same value in %s (%s; %s)", name,
                    first, second);
}

static bool is_async(const RacingAccess *side) {
    const Effects *effects = side->stmt ? side->stmt->effects : NULL;
    return effects && effects->accesses.count && effects->accesses.items->agent == AGENT_ASYNC;
}

// How to wait for work that a thread has handed on, or NULL if the access is none.
static const char *wait_for(const RacingAccess *side) {
    if (!side->stmt || side->stmt->kind != STMT_COPY)
        return is_async(side)
                   ? "wait first for this wgmma: commit it, and call wgmma.wait_group "
                     "with a count that covers its group; others must wait for a signal after that"
                   : NULL;
    const Copy *copy = &side->stmt->copy;
    if (copy->is_queued)
        return "wait for the queue first, with queue_flush or a semaphore that it posts";
    if (copy->through.pointer)
        return "wait first for the phase of the mbarrier that counts this copy's bytes";
    return copy->unit == UNIT_COPY
               ? "the thread that issues this copy must commit it, and call cp.async.wait_group "
                 "with a count that covers its group; other threads then need a barrier after that "
                 "wait"
               : "the thread that issues this copy must commit it, and call "
                 "cp.async.bulk.wait_group with a count that covers its group (.read is enough to "
                 "reuse its source); other threads then need a barrier after that wait";
}

static const char *help_for(const SimRun *run, const RacingAccess *earlier,
                            const RacingAccess *later) {
    ThreadPlace a = agent_place(run, earlier->agent), b = agent_place(run, later->agent);
    if (!earlier->stmt || !later->stmt)
        return "a rank's buffers belong to its caller between launches: the ranks must meet "
               "before the kernel ends, and before they touch each other's memory";
    if (wait_for(earlier))
        return wait_for(earlier);
    if (wait_for(later))
        return "before this is issued, wait for a signal that each thread gives after its "
               "access";
    const char *fence = fence_help(run, earlier, later);
    if (fence)
        return fence;
    if (run->engine->grid.cluster_blocks > 1 && memcmp(a.block, b.block, sizeof a.block) != 0)
        return "within a cluster, put cluster.sync() between them";
    if (a.rank != b.rank || memcmp(a.block, b.block, sizeof a.block) != 0)
        return "order them with a semaphore or group_sync(); a post speaks for other threads only "
               "after a barrier with them, and a wait only for those that meet it at one";
    if (a.role != b.role)
        return "order them with an mbarrier or a named barrier: the first thread arrives after its "
               "access, and the second waits before its own";
    return "put a barrier between them: __syncthreads(), team_sync(), or __syncwarp() within a "
           "warp";
}

// How far the later agent does know of the earlier one.
static void explain_gap(const Engine *engine, Finding *finding, const Accessor *accessor,
                        const RacingAccess *earlier, const RacingAccess *later) {
    Arena *arena = engine->run->report->arena;
    const Clock *clock = accessor_class(accessor, later->agent - accessor->first)->clock;
    Time known = clock_segment(clock, earlier->agent).relaxed_time;
    const Stmt *signal = engine_stmt_at(engine, known);
    const char *first = agent_name(engine->run, arena, earlier->agent);
    const char *second = agent_name(engine->run, arena, later->agent);
    if (!known)
        array_push(arena, &finding->details,
                   arena_format(arena, "no synchronization leads from %s to %s", first, second));
    else
        array_push(arena, &finding->details,
                   arena_format(arena,
                                "the last synchronization that leads from %s to %s%s%s%s "
                                "comes before the access, not after it",
                                first, second, signal ? " (" : "",
                                signal ? place_text(arena, signal) : "", signal ? ")" : ""));
}

// Races on one buffer that have a statement in common are most likely one missing barrier.
static bool count_as_known(const Report *report, const char *subject, Span earlier, Span later) {
    array_each (item, &report->findings) {
        Finding *known = *item;
        if (known->check != CHECK_RACE || known->subject != subject || !known->remarks.count)
            continue;
        Span other = known->remarks.items->span;
        if (span_equals(known->span, earlier) || span_equals(known->span, later) ||
            span_equals(other, earlier) || span_equals(other, later)) {
            known->count++;
            return true;
        }
    }
    return false;
}

static bool is_copy_of_thread(const Stmt *stmt) {
    return stmt->kind == STMT_COPY && stmt->copy.unit == UNIT_COPY;
}

static bool is_in_generic_proxy(const RacingAccess *side) {
    return side->stmt && (!is_async(side) || is_copy_of_thread(side->stmt));
}

// The PTX manual asks for a fence in these places too, but real kernels and compilers leave it out.
// Returns whether this is one.
static bool note_missing_proxy_fence(Engine *engine, const Memory *memory, RacingAccess earlier,
                                     RacingAccess later) {
    BufferState *state = &engine->memory.buffers[memory->id];
    bool is_factor = is_copy_of_thread(earlier.stmt) && later.stmt->kind == STMT_MATRIX;
    if (earlier.writes && !is_factor && earlier.stmt->kind != STMT_SYNC)
        return false;
    bool *has_note = is_factor ? &state->has_copy_proxy_note : &state->has_proxy_note;
    Arena *arena = engine->run->report->arena;
    if (!*has_note)
        report_note(engine->run->report,
                    "no proxy fence (fence.proxy.async) lies between %s %s (%s) and the %s (%s)",
                    is_factor        ? "a cp.async to"
                    : earlier.writes ? "the setup of an mbarrier in"
                                     : "a load of",
                    memory->buffer->name, place_text(arena, earlier.stmt),
                    is_factor ? "wgmma that reads it" : "asynchronous write that follows it",
                    place_text(arena, later.stmt));
    return *has_note = true;
}

// Opens the finding of a race at its later access, and points at the earlier one. NULL if the race
// is counted in another.
static Finding *new_race(Engine *engine, const Memory *memory, RacingAccess earlier,
                         RacingAccess later) {
    const SimRun *run = engine->run;
    const char *subject = memory->buffer->name;
    Span first = earlier.stmt ? earlier.stmt->span : memory->buffer->span;
    Span second = later.stmt ? later.stmt->span : first;
    if (count_as_known(run->report, subject, first, second))
        return NULL;
    Accessor maker = {later.agent, 1, .stmt = later.stmt};
    Finding *finding = accessor_violation(engine, &maker, 0, CHECK_RACE, subject, second);
    Arena *arena = run->report->arena;
    if (finding)
        array_push(
            arena, &finding->remarks,
            {first, arena_format(arena, "%s %s it here", agent_name(run, arena, earlier.agent),
                                 earlier.writes ? "writes" : "reads")});
    return finding;
}

// The threads are ordered before the unit's access, but by no proxy fence.
static void report_missing_proxy_fence(Engine *engine, const Memory *memory, int64_t byte,
                                       RacingAccess earlier, RacingAccess later) {
    Finding *finding = new_race(engine, memory, earlier, later);
    if (!finding)
        return;
    const SimRun *run = engine->run;
    Arena *arena = run->report->arena;
    finding->message =
        arena_format(arena, "%s %s %s, and no proxy fence lies between that and the write by %s",
                     agent_name(run, arena, later.agent), later.writes ? "writes" : "reads",
                     byte_name(run, memory, byte), agent_name(run, arena, earlier.agent));
    finding->help = memory->buffer->space == SPACE_GLOBAL
                        ? "run fence.proxy.async.global, or the form that names no space, after "
                          "the stores and before the copy; one for .shared does not cover them"
                        : "have each writer run fence.proxy.async after its stores, and before the "
                          "barrier; one for .global does not cover them";
}

static void report_non_coherent_load(Engine *engine, const Memory *memory, int64_t byte,
                                     RacingAccess earlier, RacingAccess later) {
    Finding *finding = new_race(engine, memory, earlier, later);
    if (!finding)
        return;
    const SimRun *run = engine->run;
    Arena *arena = run->report->arena;
    finding->message =
        arena_format(arena, "%s reads %s with a non-coherent load, which may miss the write by %s",
                     agent_name(run, arena, later.agent), byte_name(run, memory, byte),
                     agent_name(run, arena, earlier.agent));
    finding->help =
        "ld.global.nc is for data that the kernel never writes, and no barrier or fence "
        "orders it: drop __ldg(), or the __restrict__ of a pointer that another aliases";
}

// If the relaxed order between two accesses is one that GPUs do not keep, says what to do; or NULL.
// A load has its value before any signal that follows it, so most weak ones fail only writes.
static const char *weak_signal_help(const Engine *engine, const Memory *memory,
                                    RacingAccess earlier, RacingAccess later) {
    const Cluster *cluster = engine->now.team ? engine->now.team->block->cluster : NULL;
    int place = cluster ? cluster_place(engine, cluster, earlier.agent) : -1;
    if (place < 0 || has_ended(engine, earlier.agent))
        return NULL;
    if (earlier.time <= cluster->relaxed_arrivals[place])
        return "barrier.cluster.arrive.relaxed orders no memory: drop .relaxed, or put "
               "fence.acq_rel.cluster before it";
    bool may_rest_on_fences = memory->buffer->space == SPACE_GLOBAL &&
                              engine->kernel.has_memory_order && engine->memory.has_lent_fences;
    if (!cluster->has_weak_signals || !earlier.writes || may_rest_on_fences)
        return NULL;
    if (place == cluster_place(engine, cluster, later.agent))
        return "the completion of a copy or of a wgmma orders no thread's stores: have the writer "
               "arrive at a barrier after its store, and wait there before this access";
    return "an mbarrier orders a store between blocks only if the arrival has .release.cluster and "
           "the wait has .acquire.cluster; the default scope is .cta, and a bulk copy releases "
           "only its own bytes";
}

void run_conflict(SimRun *run, Conflict conflict, const Memory *memory, Range bytes,
                  RacingAccess earlier, RacingAccess later) {
    Engine *engine = run->engine;
    if (earlier.stmt && later.stmt && later.stmt->kind == STMT_LOAD &&
        later.stmt->access.is_non_coherent) {
        report_non_coherent_load(engine, memory, bytes.first, earlier, later);
        return;
    }
    bool is_plain = later.stmt && later.stmt->effects->accesses.count &&
                    later.stmt->effects->accesses.items->order == MEMORY_WEAK;
    if (is_plain && strong_is_observed(engine, memory, bytes.first, earlier, later.agent))
        return;
    if (conflict == CONFLICT_RELAXED && engine->now.needs_proxy_fence &&
        is_in_generic_proxy(&earlier)) {
        if (!note_missing_proxy_fence(engine, memory, earlier, later))
            report_missing_proxy_fence(engine, memory, bytes.first, earlier, later);
        return;
    }
    const char *weak_help =
        conflict == CONFLICT_RELAXED ? weak_signal_help(engine, memory, earlier, later) : NULL;
    if (conflict != CONFLICT_RACE && !weak_help) {
        add_note(run, conflict, memory, earlier, later);
        return;
    }
    Finding *finding = new_race(engine, memory, earlier, later);
    if (!finding)
        return;
    Arena *arena = run->report->arena;
    const char *other = agent_name(run, arena, earlier.agent);
    finding->message =
        arena_format(arena, "%s %s %s, and nothing orders that after the %s by %s",
                     agent_name(run, arena, later.agent), later.writes ? "writes" : "reads",
                     byte_name(run, memory, bytes.first), earlier.writes ? "write" : "read", other);
    if (engine->now.mover || (engine->now.team && later.stmt && later.stmt->kind != STMT_SYNC)) {
        Accessor accessor =
            engine->now.mover ? *engine->now.mover : team_accessor(engine, engine->now.team);
        if (!weak_help && later.agent - accessor.first < accessor.size)
            explain_gap(engine, finding, &accessor, &earlier, &later);
    }
    finding->help = weak_help ? weak_help : help_for(run, &earlier, &later);
}
