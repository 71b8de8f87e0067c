// Decides who runs next. The plain schedule runs a team until it waits, lands each copy at once,
// and starts another block only when nothing else can go on. Any other chooses at random.
#include "sim/engine/search.h"
#include "sim/explore/explore.h"
#include "sim/matrix/matrix.h"

enum { EFFECT_STEPS = 128, MIXED_BLOCKS = 8, LONGEST_SLICE_BITS = 8 };
// A block that has not started may still read every message, which keeps states apart. So where
// orders are explored, this many start at once.
enum { EXPLORED_BLOCKS = 16 };

static bool draw_blocks(Engine *engine) {
    WorkQueue *work_queue = engine->mode.work_queue;
    uint64_t first = atomic_fetch_add(&work_queue->next, work_queue->batch_size),
             end = first + work_queue->batch_size;
    if (first >= engine->grid.block_count)
        return false;
    engine->grid.ranks[0].next_block = first;
    engine->grid.ranks[0].end_block =
        end < engine->grid.block_count ? end : engine->grid.block_count;
    return true;
}

static bool start_next_block(Engine *engine) {
    uint32_t ranks = engine->run->ranks;
    uint32_t first = engine->mode.schedule ? (uint32_t)(engine_random(engine) % ranks) : 0;
    for (uint32_t i = 0; i < ranks; i++) {
        uint32_t index = (first + i) % ranks;
        const Rank *rank = &engine->grid.ranks[index];
        if (rank->next_block < rank->end_block ||
            (engine->mode.work_queue && draw_blocks(engine))) {
            cluster_start(engine, index);
            return true;
        }
    }
    return false;
}

// Returns whether the team may run on.
static bool watch_loop(Engine *engine, ResidentTeam *team) {
    SimtGroup *simt = &team->simt;
    bool has_no_end = engine->now.instruction->nest->has_no_end;
    if (!has_no_end && !simt_repeats(simt)) {
        if (simt_took_snapshot(simt))
            team->changes_seen = engine->queue.changes;
        return true;
    }
    simt_reset_loop_watch(simt);
    if (has_no_end || (!engine->kernel.steers_by_memory && !simt->program->shuffles_steer)) {
        report_endless_loop(engine, team);
        engine_stop(engine, STOP_DEADLOCK, "a loop never ends");
    } else if (team->changes_seen == engine->queue.changes) {
        engine->queue.has_spinners = true;
        team_block(engine, team, &simt->active.mask,
                   (Wait){WAIT_CHANGE, NULL, (int64_t)engine->queue.changes});
    } else if (!engine->mode.work_queue) {
        start_next_block(engine); // it may be what this one spins for
    }
    return false;
}

static void run_require(Engine *engine, ResidentTeam *team, const Stmt *stmt) {
    const Require *require = &stmt->require;
    Active failed;
    Mask undefined;
    bool has_failed = simt_find_failures(&team->simt, require, &failed, &undefined);
    if (mask_any(&undefined))
        report_undefined(engine, &undefined, require->condition,
                         require->check == CHECK_ASSERT ? "reaches an assert"
                                                        : "is used in an address");
    Finding *finding = has_failed ? lane_violation(engine, failed.first, mask_count(&failed.mask),
                                                   require->check, require->subject, stmt->span)
                                  : NULL;
    if (finding)
        simt_describe_failure(&team->simt, engine->run->report->arena, require, failed.first,
                              &finding->message, &finding->help);
}

static void run_effect(Engine *engine, ResidentTeam *team, const Stmt *stmt) {
    engine_tick(engine, stmt);
    engine->machine.steps += EFFECT_STEPS;
    if (engine->mode.order && !order_admits(engine, team, stmt))
        return;
    switch (stmt->kind) {
    case STMT_REQUIRE: run_require(engine, team, stmt); break;
    case STMT_LOAD: run_load(engine, team, stmt); break;
    case STMT_STORE: run_store(engine, team, stmt); break;
    case STMT_ATOMIC: run_atomic(engine, team, stmt); break;
    case STMT_WARP: run_warp_statement(engine, team, stmt); break;
    case STMT_MATRIX: run_matrix_product(engine, team, stmt); break;
    case STMT_TEAM: run_team(engine, team, stmt); break;
    case STMT_COPY: (stmt->copy.is_queued ? run_queued_copy : run_copy)(engine, team, stmt); break;
    case STMT_SYNC:
        (stmt->sync.kind == SYNC_FENCE    ? run_fence
         : stmt->sync.unit == UNIT_MATRIX ? run_matrix_group
                                          : run_sync)(engine, team, stmt);
        break;
    case STMT_ASSIGN:
    case STMT_IF:
    case STMT_LOOP:
    case STMT_SCOPE:
    case STMT_LEAVE:
    case STMT_EXIT: assert(false && "the SIMT group runs control flow");
    }
    if (engine->mode.order)
        order_record(engine, team, stmt);
    simt_proceed(&team->simt);
}

// Returns whether the team may run on.
static bool run_instruction(Engine *engine, ResidentTeam *team, const Instruction *instruction) {
    switch (instruction->action) {
    case ACTION_EFFECT: run_effect(engine, team, instruction->stmt); return true;
    case ACTION_RECEIVE:
        team_receive(team, instruction->stmt);
        simt_proceed(&team->simt);
        return true;
    case ACTION_EXIT: team_retire(engine, team); return mask_any(&team->simt.live);
    case ACTION_BACK_EDGE: return watch_loop(engine, team);
    case ACTION_BRANCH:
        report_undefined(engine, &team->simt.undecided, instruction->condition, "decides a branch");
        return true;
    case ACTION_ASSIGN:
    case ACTION_JUMP:
    case ACTION_ENTER: break;
    }
    assert(false && "the SIMT group does not stop at these");
    return false;
}

static void report_long_loop(Engine *engine, const ResidentTeam *team) {
    const LoopNest *nest = engine->now.instruction->nest;
    if (!nest || engine->budget.is_broken)
        return;
    Finding *finding =
        report_add(engine->run->report, CHECK_DEADLOCK, NULL, STATUS_UNKNOWN, nest->loop->span,
                   "this loop may never end: %s", engine->budget.stop_reason);
    describe_lane(engine, finding, team, team->simt.pc, team->simt.active.first);
}

static void run_slice(Engine *engine, ResidentTeam *team) {
    Cta *block = team->block;
    uint64_t slice = UINT64_MAX;
    engine->budget.slice_start = engine->machine.steps;
    if (engine->mode.schedule) {
        simt_choose_unit(&team->simt, engine_random(engine));
        slice = 1ULL << engine_random(engine) % LONGEST_SLICE_BITS;
    }
    engine->now.team = team;
    for (; slice && !engine->budget.stop; slice--) {
        engine->now.instruction = simt_advance(&team->simt);
        if (!engine->now.instruction)
            break;
        engine_poll(engine);
        if (engine->budget.stop || !run_instruction(engine, team, engine->now.instruction))
            break;
    }
    if (engine->budget.stop == STOP_STEPS)
        report_long_loop(engine, team);
    engine->now.team = NULL;
    block->steps += engine->machine.steps - engine->budget.slice_start;
    if (simt_can_run(&team->simt))
        team_make_ready(engine, team);
}

// Lets the resident lanes that wait in this way try again, unless that is of no use.
static bool retry_waits(Engine *engine, WaitKind kind) {
    bool has_woken = false;
    array_each (block, &engine->queue.residents)
        for (uint32_t i = 0; i < (*block)->team_count; i++) {
            ResidentTeam *team = (*block)->teams[i];
            Mask lanes = {0};
            array_each (split, &team->simt.parked)
                if (split->wait.kind == kind &&
                    (kind != WAIT_CHANGE || split->wait.number != (int64_t)engine->queue.changes))
                    mask_add(&lanes, &split->lanes);
            if (!mask_any(&lanes))
                continue;
            team->may_diverge |= kind == WAIT_TEAMMATES;
            team_wake(engine, team, &lanes, true);
            has_woken = true;
        }
    return has_woken;
}

// Nobody can run. False if nothing changes that.
static bool find_work(Engine *engine) {
    if (async_do_one(engine) || (engine->queue.has_spinners && retry_waits(engine, WAIT_CHANGE)))
        return true;
    bool needs_others = engine->kernel.is_coupled || engine->queue.has_spinners;
    if (engine->mode.order && engine->queue.residents.count < EXPLORED_BLOCKS &&
        start_next_block(engine))
        return true;
    if (engine->mode.order && order_take_step(engine))
        return true;
    if ((needs_others || !engine->queue.residents.count) && start_next_block(engine))
        return true;
    return semaphores_grant_one(engine) || retry_waits(engine, WAIT_TEAMMATES);
}

// Schedules differ in how late copies land: from every other time slice, to only when all else
// waits.
static void perturb(Engine *engine) {
    uint64_t patience = 2ULL << 2 * (engine->mode.schedule / 4 % 8);
    if (engine_random(engine) % patience == 0)
        async_do_one(engine);
    if (engine->queue.residents.count < MIXED_BLOCKS)
        start_next_block(engine);
}

void engine_run(Engine *engine) {
    while (!engine->budget.stop) {
        if (engine->mode.schedule)
            perturb(engine);
        ResidentTeam *team = team_take_ready(engine);
        if (team)
            run_slice(engine, team);
        else if (!find_work(engine))
            break;
    }
    if (engine->budget.room < 0)
        engine_poll(engine);
    if (engine->mode.order && order_is_dead_end(engine->mode.order))
        engine_stop(engine, STOP_ABANDONED, "");
    if (!engine->budget.stop && engine->queue.residents.count) {
        report_deadlock(engine);
        engine_stop(engine, STOP_DEADLOCK, "the threads never end");
    }
}
