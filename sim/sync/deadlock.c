// A deadlock: who waits on what, and who could have released it.
#include <inttypes.h>

#include "sim/sync/sync.h"

enum { MOST_WAITS_SHOWN = 6, MOST_RELEASERS_SHOWN = 3 };

typedef struct Stuck {
    const ResidentTeam *team;
    const Split *split;
} Stuck;

static const char *awaited_text(const SimRun *run, Arena *arena, Stuck stuck) {
    const Wait *wait = &stuck.split->wait;
    switch ((WaitKind)wait->kind) {
    case WAIT_WARP:
        return "the other lanes of the mask, to make a call of the same kind with the same mask";
    case WAIT_GRID: return grid_barrier_describe(arena, wait->object);
    case WAIT_BARRIER:
        return wait->number ? block_barrier_describe(arena, wait->object)
                            : "the other threads of the block";
    case WAIT_MBARRIER: return mbarrier_describe(run, arena, wait->object);
    case WAIT_SEMAPHORE: return semaphore_describe(run, arena, wait->object);
    case WAIT_PACKET:
        return arena_format(
            arena, "a packet with flag %u at %s", stuck.team->awaited_flag,
            byte_name(run, ((const Allocation *)wait->object)->memory, wait->number));
    case WAIT_STEP:
    case WAIT_CHANGE: return "a change in memory that would end the loop";
    case WAIT_ALIGNED: return "the rest of the warp or warpgroup, which must execute it as one";
    case WAIT_CLUSTER: return "the other threads of the cluster";
    case WAIT_QUEUE: return "the work of a queue";
    case WAIT_TEAM:
    case WAIT_TEAMMATES: break;
    }
    return mask_count(&stuck.team->simt.live) < stuck.team->layout->size
               ? "the rest of the team, some of which has ended"
               : "the rest of the team";
}

// A spinning split stands at the head of its loop.
static const Stmt *stuck_stmt(Stuck stuck) {
    const Instruction *at = &stuck.team->simt.program->code.items[stuck.split->pc];
    return stuck.split->wait.kind == WAIT_CHANGE ? at->nest->loop : at->stmt;
}

// Generated code has a label that says whose it is, and too many statements to search for
// releasers.
static bool is_generated(Stuck stuck) {
    return span_locate(stuck_stmt(stuck)->span).label;
}

static const char *threads_text(const SimRun *run, Arena *arena, Stuck stuck) {
    uint32_t count = mask_count(&stuck.split->lanes);
    const char *role = run->spec->roles.items[stuck.team->role].name;
    Text text = {.arena = arena};
    text_add(&text, "%s",
             agent_name(run, arena, stuck.team->clocks.first + mask_first(&stuck.split->lanes)));
    if (count > 1)
        text_add(&text, " and %u more", count - 1);
    if (role && !is_generated(stuck))
        text_add(&text, " (%s)", role);
    return text_string(&text);
}

static bool is_plural(Stuck stuck) {
    return mask_count(&stuck.split->lanes) > 1;
}

// Those who wait at a barrier for their own block or team are seldom the cause.
static int blame(const Split *split) {
    switch ((WaitKind)split->wait.kind) {
    case WAIT_MBARRIER:
    case WAIT_SEMAPHORE:
    case WAIT_PACKET:
    case WAIT_STEP:
    case WAIT_CHANGE: return 2;
    case WAIT_GRID:
    case WAIT_ALIGNED:
    case WAIT_WARP: return 1;
    case WAIT_BARRIER: return split->wait.number != 0;
    case WAIT_TEAM:
    case WAIT_TEAMMATES:
    case WAIT_CLUSTER:
    case WAIT_QUEUE: break;
    }
    return 0;
}

// The statements of one role that signal in the way that a split waits for.
typedef struct Releasers {
    Engine *engine;
    Finding *finding;
    Stuck stuck;
    uint32_t role;
    unsigned shown;
} Releasers;

static bool can_release(const Stmt *stmt, const Wait *wait) {
    if (wait->kind == WAIT_BARRIER)
        return wait->number && stmt->kind == STMT_SYNC && stmt->sync.kind == SYNC_BAR_ARRIVE;
    if ((wait->kind != WAIT_MBARRIER && wait->kind != WAIT_SEMAPHORE) || stmt->effects->may_wait)
        return false;
    array_each (access, &stmt->effects->accesses)
        array_each (id, &access->address->targets)
            if (access->kind == ACCESS_OBJECT && access->order != MEMORY_WEAK &&
                *id == ((const SyncObject *)wait->object)->memory->id)
                return true;
    return false;
}

// An mbarrier or a named barrier can be released only from its own block.
static bool role_has_ended(const Releasers *releasers) {
    bool is_local = releasers->stuck.split->wait.kind != WAIT_SEMAPHORE;
    array_each (block, &releasers->engine->queue.residents)
        for (uint32_t i = 0; i < (*block)->team_count; i++) {
            const ResidentTeam *team = (*block)->teams[i];
            if (team->role == releasers->role && mask_any(&team->simt.live) &&
                (!is_local || *block == releasers->stuck.team->block))
                return false;
        }
    return true;
}

static void show_releaser(Stmt *stmt, void *context) {
    Releasers *releasers = context;
    if (releasers->shown == MOST_RELEASERS_SHOWN ||
        !can_release(stmt, &releasers->stuck.split->wait))
        return;
    const SimRun *run = releasers->engine->run;
    Arena *arena = run->report->arena;
    const char *role = run->spec->roles.items[releasers->role].name;
    const char *text = arena_format(
        arena, "this could release it, but %s%s %s", role ? "the threads of " : "all threads",
        role ? role : "", role_has_ended(releasers) ? "have ended" : "wait or have ended");
    releasers->shown += finding_add_remark(arena, releasers->finding, (Remark){stmt->span, text});
}

static void show_waits(Engine *engine, Finding *finding, const Split *principal) {
    const SimRun *run = engine->run;
    Arena *arena = run->report->arena;
    uint64_t waits = 0;
    for (int level = 2; level >= 0; level--)
        array_each (block, &engine->queue.residents)
            for (uint32_t i = 0; i < (*block)->team_count; i++)
                array_each (split, &(*block)->teams[i]->simt.parked) {
                    if (blame(split) != level || split == principal || ++waits > MOST_WAITS_SHOWN)
                        continue;
                    Stuck stuck = {(*block)->teams[i], split};
                    array_push(arena, &finding->remarks,
                               {stuck_stmt(stuck)->span,
                                arena_format(
                                    arena, "%s wait%s here for %s", threads_text(run, arena, stuck),
                                    is_plural(stuck) ? "" : "s", awaited_text(run, arena, stuck))});
                }
    if (waits > MOST_WAITS_SHOWN)
        array_push(arena, &finding->details,
                   arena_format(arena, "%" PRIu64 " more groups of threads wait",
                                waits - MOST_WAITS_SHOWN));
}

void report_deadlock(Engine *engine) {
    const SimRun *run = engine->run;
    Stuck stuck = {0};
    array_each (block, &engine->queue.residents)
        for (uint32_t i = 0; i < (*block)->team_count; i++)
            array_each (split, &(*block)->teams[i]->simt.parked)
                if (!stuck.split || blame(split) > blame(stuck.split))
                    stuck = (Stuck){(*block)->teams[i], split};
    if (!stuck.split)
        return;
    uint32_t lane = mask_first(&stuck.split->lanes);
    Span span = stuck_stmt(stuck)->span;
    withdraw_violation(run->report, CHECK_DEADLOCK, NULL, span);
    Finding *finding =
        agent_violation(engine, stuck.team->clocks.first + lane, CHECK_DEADLOCK, NULL, span);
    if (!finding)
        return;
    Arena *arena = run->report->arena;
    describe_lane(engine, finding, stuck.team, stuck.split->pc, lane);
    finding->message =
        arena_format(arena, "%s wait%s for ever for %s", threads_text(run, arena, stuck),
                     is_plural(stuck) ? "" : "s", awaited_text(run, arena, stuck));
    bool is_overrun = stuck.split->wait.kind == WAIT_MBARRIER &&
                      mbarrier_explain_overrun(engine, stuck.split->wait.object, finding);
    Releasers releasers = {engine, finding, .stuck = stuck};
    for (; releasers.role < run->spec->roles.count && !is_generated(stuck) && !is_overrun;
         releasers.role++)
        block_walk(&run->spec->roles.items[releasers.role].code, show_releaser, &releasers);
    show_waits(engine, finding, stuck.split);
}

void report_endless_loop(Engine *engine, const ResidentTeam *team) {
    Finding *finding = lane_violation(engine, team->simt.active.first, 1, CHECK_DEADLOCK, NULL,
                                      engine->now.instruction->stmt->span);
    if (finding)
        finding->message = engine->now.instruction->nest->has_no_end
                               ? "this loop never ends: its condition is true for every value of "
                                 "its type, and nothing leaves it"
                               : "this loop never ends: the values that decide its branches repeat";
}

void report_split_misuse(Engine *engine, const ResidentTeam *team, const Split *split,
                         const char *message) {
    Finding *finding =
        split_violation(engine, team, split, mask_first(&split->lanes), CHECK_DEADLOCK, NULL);
    if (finding)
        finding->message = message;
}

void report_divergent_barrier(Engine *engine, const ResidentTeam *first_team, const Split *first,
                              const ResidentTeam *second_team, const Split *second) {
    Finding *finding =
        split_violation(engine, first_team, first, mask_first(&first->lanes), CHECK_DEADLOCK, NULL);
    if (!finding)
        return;
    Arena *arena = engine->run->report->arena;
    Stuck other = {second_team, second};
    finding->message = "the live threads of a block meet at different __syncthreads() calls";
    array_push(arena, &finding->remarks,
               {stuck_stmt(other)->span,
                arena_format(arena, "%s %s here", threads_text(engine->run, arena, other),
                             is_plural(other) ? "are" : "is")});
    finding->help = first_team == second_team
                        ? "move the barrier out of the branch, so that all threads make one call"
                        : "roles have no call in common: let them meet with bar_sync(id, threads)";
}

void report_unlike_iterations(Engine *engine, const ResidentTeam *team, const Split *split,
                              const LoopNest *loop, uint32_t other) {
    uint32_t lane = mask_first(&split->lanes);
    Finding *finding = split_violation(engine, team, split, lane, CHECK_DEADLOCK, NULL);
    if (!finding)
        return;
    Arena *arena = engine->run->report->arena;
    const Column *counts = &team->simt.iterations[loop->counter];
    finding->message = "threads meet at this __syncthreads() in different iterations of a loop";
    array_push(
        arena, &finding->remarks,
        {loop->loop->span,
         arena_format(
             arena, "%s is in iteration %" PRIu64 " of this loop, and %s in iteration %" PRIu64,
             agent_name(engine->run, arena, team->clocks.first + lane), column_bits(counts, lane),
             agent_name(engine->run, arena, team->clocks.first + other),
             column_bits(counts, other))});
    finding->help =
        "move the barrier out of the branch, so that all threads call it in the same iterations";
}

void report_early_arrival(Engine *engine, const ResidentTeam *team, const Split *split, Agent other,
                          const char *barrier) {
    Finding *finding =
        split_violation(engine, team, split, mask_first(&split->lanes), CHECK_DEADLOCK, NULL);
    if (!finding)
        return;
    Arena *arena = engine->run->report->arena;
    finding->message = arena_format(
        arena, "this could arrive at %s one use too early, and be counted in place of %s", barrier,
        agent_name(engine->run, arena, other));
    finding->help = "the barrier counts arrivals, whoever they are: order each use after the one "
                    "before, or give the uses different ids";
}
