// Decides who runs next. The plain schedule runs a team until it waits, lands each copy at once,
// and starts another block only when nothing else can go on. Any other takes turns at random.
#include <inttypes.h>

#include "sim/engine/memory.h"
#include "sim/explain/history.h"
#include "sim/sync/sync.h"

// A block that has broken a check is given less time to end.
static const uint64_t BLOCK_STEP_LIMIT = 1ULL << 34, BROKEN_STEP_LIMIT = 1ULL << 28;
static const Time LAST_TIME = UINT32_MAX - (1 << 24);
enum { POLL_STEPS = 1 << 22, EFFECT_STEPS = 128, MIXED_BLOCKS = 8, LONGEST_TURN_BITS = 8 };

void squad_make_ready(Engine *engine, Squad *squad) {
    if (squad->is_ready)
        return;
    squad->is_ready = true;
    array_push(engine->arena, &engine->ready, squad);
}

void squad_block(Engine *engine, Squad *squad, const Mask *lanes, Wait wait) {
    history_block(engine, squad, lanes, wait);
    gang_block(&squad->gang, lanes, wait);
}

void squad_wake(Engine *engine, Squad *squad, const Mask *lanes, bool retries) {
    history_wake(engine, squad, lanes);
    gang_wake(&squad->gang, lanes, retries);
    if (squad != engine->squad)
        squad_make_ready(engine, squad);
}

static Squad *take_ready(Engine *engine) {
    Squad **ready = engine->ready.items + engine->next_ready;
    size_t count = engine->ready.count - engine->next_ready;
    if (!count)
        return NULL;
    size_t choice = engine->trial.schedule ? engine_random(engine) % count : 0;
    Squad *squad = ready[choice];
    ready[choice] = ready[0];
    if (++engine->next_ready >= count - 1) {
        memmove(engine->ready.items, ready + 1, (count - 1) * sizeof *ready);
        engine->ready.count = count - 1;
        engine->next_ready = 0;
    }
    squad->is_ready = false;
    return squad;
}

static bool draw_blocks(Engine *engine) {
    Dealer *dealer = engine->trial.dealer;
    uint64_t first = atomic_fetch_add(&dealer->next, dealer->hand), end = first + dealer->hand;
    if (first >= engine->block_count)
        return false;
    engine->ranks[0].next_block = first;
    engine->ranks[0].end_block = end < engine->block_count ? end : engine->block_count;
    return true;
}

static bool start_next_block(Engine *engine) {
    uint32_t ranks = engine->run->ranks;
    uint32_t first = engine->trial.schedule ? (uint32_t)(engine_random(engine) % ranks) : 0;
    for (uint32_t i = 0; i < ranks; i++) {
        uint32_t index = (first + i) % ranks;
        const Rank *rank = &engine->ranks[index];
        if (rank->next_block < rank->end_block || (engine->trial.dealer && draw_blocks(engine))) {
            block_start(engine, index);
            return true;
        }
    }
    return false;
}

static void stop_for_steps(Engine *engine, uint64_t limit) {
    const Nest *nest = engine->squad ? engine->instruction->nest : NULL;
    engine_stop(engine, STOP_STEPS,
                arena_format(engine->arena,
                             "the run was stopped after %" PRIu64 " steps; --steps allows more",
                             limit));
    if (!nest || engine->is_broken)
        return;
    Finding *finding =
        report_add(engine->run->report, CHECK_DEADLOCK, NULL, STATUS_UNKNOWN, nest->loop->span,
                   "this loop may never end: %s", engine->stop_reason);
    const Gang *gang = &engine->squad->gang;
    describe_lane(engine, finding, engine->squad, gang->pc, gang->active.first);
}

void engine_poll(Engine *engine) {
    const SimOptions *options = &engine->run->options;
    uint64_t steps = engine->machine.steps, limit = options->step_limit, counted = steps;
    if (!limit) {
        limit = engine->is_broken ? BROKEN_STEP_LIMIT : BLOCK_STEP_LIMIT;
        counted = engine->squad ? engine->squad->block->steps + steps - engine->turn_start : 0;
    }
    if (counted > limit && !engine->stop)
        stop_for_steps(engine, limit);
    if (engine->time > LAST_TIME)
        engine_stop(engine, STOP_STEPS, "the run was stopped after 4 billion accesses");
    if (engine->room < (int64_t)engine->machine.pool.bytes)
        engine_stop(engine, STOP_ERROR, "watching all its threads needs more memory than there is");
    if (steps < engine->next_poll)
        return;
    engine->next_poll = steps + POLL_STEPS;
    Dealer *dealer = engine->trial.dealer;
    if (control_should_stop(&options->control))
        engine_stop(engine, STOP_CANCELLED, "time ran out before the threads had ended");
    if (dealer && (atomic_load(&dealer->has_failed) || engine->run->report->findings.count))
        engine_stop(engine, STOP_ABANDONED, "");
    uint64_t total = engine->block_count * engine->run->ranks * engine->run->spec->launch_count;
    uint64_t done = dealer ? atomic_load(&dealer->next) : engine->ended_count;
    control_progress(&options->control, "simulating", done < total ? done : total, total);
}

// Returns whether the squad may run on.
static bool watch_loop(Engine *engine, Squad *squad) {
    Gang *gang = &squad->gang;
    bool has_no_end = engine->instruction->nest->has_no_end;
    if (!has_no_end && !gang_repeats(gang)) {
        if (gang_took_snapshot(gang))
            squad->changes_seen = engine->changes;
        return true;
    }
    gang_forget_turns(gang);
    if (has_no_end ||
        (!(gang->program->steering & engine->survey.written) && !gang->program->shuffles_steer)) {
        report_endless_loop(engine, squad);
        engine_stop(engine, STOP_DEADLOCK, "a loop never ends");
    } else if (squad->changes_seen == engine->changes) {
        engine->has_sleepers = true;
        squad_block(engine, squad, &gang->active.mask,
                    (Wait){WAIT_CHANGE, NULL, (int64_t)engine->changes});
    } else if (!engine->trial.dealer) {
        start_next_block(engine); // it may be what this one spins for
    }
    return false;
}

static void run_require(Engine *engine, Squad *squad, const Stmt *stmt) {
    const Require *require = &stmt->require;
    Active failed;
    Mask undefined;
    bool has_failed = gang_find_failures(&squad->gang, require, &failed, &undefined);
    if (mask_any(&undefined))
        report_undefined(engine, &undefined, require->condition,
                         require->check == CHECK_ASSERT ? "reaches an assert"
                                                        : "is used in an address");
    Finding *finding = has_failed ? lane_violation(engine, failed.first, mask_count(&failed.mask),
                                                   require->check, require->subject, stmt->span)
                                  : NULL;
    if (finding)
        gang_describe_failure(&squad->gang, engine->run->report->arena, require, failed.first,
                              &finding->message, &finding->help);
}

static void run_effect(Engine *engine, Squad *squad, const Stmt *stmt) {
    engine_tick(engine, stmt);
    engine->machine.steps += EFFECT_STEPS;
    switch (stmt->kind) {
    case STMT_REQUIRE: run_require(engine, squad, stmt); break;
    case STMT_LOAD: run_load(engine, squad, stmt); break;
    case STMT_STORE: run_store(engine, squad, stmt); break;
    case STMT_ATOMIC: run_atomic(engine, squad, stmt); break;
    case STMT_SHUFFLE: run_shuffle(engine, squad, stmt); break;
    case STMT_TEAM: run_team(engine, squad, stmt); break;
    case STMT_COPY: run_copy(engine, squad, stmt); break;
    default: run_sync(engine, squad, stmt);
    }
    gang_proceed(&squad->gang);
}

// Returns whether the squad may run on.
static bool run_instruction(Engine *engine, Squad *squad, const Instruction *instruction) {
    switch (instruction->action) {
    case ACTION_EFFECT: run_effect(engine, squad, instruction->stmt); return true;
    case ACTION_RECEIVE:
        receive_shuffle(squad, instruction->stmt);
        gang_proceed(&squad->gang);
        return true;
    case ACTION_EXIT: squad_retire(engine, squad); return mask_any(&squad->gang.live);
    case ACTION_TURN: return watch_loop(engine, squad);
    default:
        report_undefined(engine, &squad->gang.undecided, instruction->condition,
                         "decides a branch");
        return true;
    }
}

static void run_squad(Engine *engine, Squad *squad) {
    Cta *block = squad->block;
    uint64_t turn = UINT64_MAX;
    engine->turn_start = engine->machine.steps;
    if (engine->trial.schedule) {
        gang_choose_group(&squad->gang, engine_random(engine));
        turn = 1ULL << engine_random(engine) % LONGEST_TURN_BITS;
    }
    engine->squad = squad;
    for (; turn && !engine->stop; turn--) {
        engine->instruction = gang_advance(&squad->gang);
        if (!engine->instruction)
            break;
        engine_poll(engine);
        if (engine->stop || !run_instruction(engine, squad, engine->instruction))
            break;
    }
    engine->squad = NULL;
    block->steps += engine->machine.steps - engine->turn_start;
    if (gang_can_run(&squad->gang))
        squad_make_ready(engine, squad);
}

// Lets the resident lanes that wait in this way try again, unless that is of no use.
static bool retry_waits(Engine *engine, WaitKind kind) {
    bool has_woken = false;
    array_each (block, &engine->residents)
        for (uint32_t i = 0; i < (*block)->squad_count; i++) {
            Squad *squad = (*block)->squads[i];
            Mask lanes = {0};
            array_each (strand, &squad->gang.parked)
                if (strand->wait.kind == kind &&
                    (kind != WAIT_CHANGE || strand->wait.number != (int64_t)engine->changes))
                    mask_add(&lanes, &strand->lanes);
            if (!mask_any(&lanes))
                continue;
            squad->may_straggle |= kind == WAIT_TEAMMATES;
            squad_wake(engine, squad, &lanes, true);
            has_woken = true;
        }
    return has_woken;
}

// Nobody can run. False if nothing changes that.
static bool find_work(Engine *engine) {
    if (flights_land_one(engine) || (engine->has_sleepers && retry_waits(engine, WAIT_CHANGE)))
        return true;
    bool needs_others = engine->survey.is_coupled || engine->has_sleepers;
    if ((needs_others || !engine->residents.count) && start_next_block(engine))
        return true;
    return semaphores_grant_one(engine) || retry_waits(engine, WAIT_TEAMMATES);
}

// Schedules differ in how late copies land: from one turn in two, to only when all else waits.
static void stir(Engine *engine) {
    uint64_t patience = 2ULL << 2 * (engine->trial.schedule / 4 % 8);
    if (engine_random(engine) % patience == 0)
        flights_land_one(engine);
    if (engine->residents.count < MIXED_BLOCKS)
        start_next_block(engine);
}

void engine_run(Engine *engine) {
    while (!engine->stop) {
        if (engine->trial.schedule)
            stir(engine);
        Squad *squad = take_ready(engine);
        if (squad)
            run_squad(engine, squad);
        else if (!find_work(engine))
            break;
    }
    if (engine->room < 0)
        engine_poll(engine);
    if (!engine->stop && engine->residents.count) {
        report_deadlock(engine);
        engine_stop(engine, STOP_DEADLOCK, "the threads never end");
    }
}
