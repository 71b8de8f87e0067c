#include "sim/engine/search.h"

#include <inttypes.h>

#include "sim/engine/engine.h"

// The search is bounded in steps, not in time, so that it ends alike on every machine.
enum { MOST_SCHEDULES = 128, SEARCH_STEPS = 1 << 29 };
// Small turns cost more than the plain run's; a run that costs far more than that does not end.
enum { SLOWDOWN = 256, SPARE_STEPS = 1 << 24 };

RunMode search_mode_of_schedule(const SimRun *plain, uint64_t schedule) {
    const Engine *engine = plain->engine;
    return (RunMode){schedule, engine->dependence.early_waits.items,
                     .early_wait_count = engine->dependence.early_waits.count};
}

void blame_early_pass(const SimRun *run) {
    const Finding *early = run->engine->dependence.early_pass;
    if (!early)
        return;
    array_each (finding, &run->report->findings)
        if ((*finding)->check == CHECK_RESULT && (*finding)->status == STATUS_VIOLATED)
            array_push(run->report->arena, &(*finding)->remarks, {early->span, early->message});
}

SimOptions search_quiet_options(const SimRun *run) {
    SimOptions options = {run->options.control, .step_limit = run->options.step_limit,
                          .loads = run->options.loads};
    options.control.progress = NULL;
    return options;
}

static bool breaks(const Report *report, Check check) {
    return report_find(report, check, NULL, STATUS_VIOLATED);
}

void weigh_contended_semaphores(const SimRun *run, bool may_clear) {
    Engine *engine = run->engine;
    bool is_cleared = false;
    if (may_clear && !engine->dependence.reason) {
        Report report = {.arena = arena_new()};
        SimOptions options = search_quiet_options(run);
        RunMode mode = {.contended = engine->dependence.contended.items,
                        .contended_count = engine->dependence.contended.count};
        SimRun *conservative = run_once(run->spec, run->at, &options, &mode, &report);
        is_cleared = sim_completed(conservative) && !conservative->engine->dependence.reason &&
                     !conservative->engine->dependence.contended.count &&
                     !breaks(&report, CHECK_RACE) && !breaks(&report, CHECK_DEADLOCK);
        sim_run_free(conservative);
        arena_free(report.arena);
    }
    if (!is_cleared)
        engine_note_dependence(
            engine, engine->dependence.contended_span,
            "the schedule decides which post this wait takes, and not every outcome was "
            "shown to be safe");
}

static bool has_expectation(const Spec *spec) {
    array_each (claim, &spec->claims)
        if (claim->check == CHECK_RESULT)
            return true;
    return false;
}

static void adopt(const SimRun *run, const Report *found, Check check, uint64_t schedule) {
    Arena *arena = run->report->arena;
    array_each (finding, &found->findings) {
        if ((*finding)->check != check || (*finding)->status != STATUS_VIOLATED)
            continue;
        Finding *copy = finding_copy(arena, run->spec, *finding);
        array_push(arena, &copy->details,
                   arena_format(arena,
                                "this happens under schedule %" PRIu64
                                ", one of the orders in which threads and copies may run",
                                schedule));
        array_push(arena, &run->report->findings, copy);
    }
}

// The checks whose violation would add to the run's report.
typedef struct Wanted {
    bool race, deadlock, result;
} Wanted;

static Wanted still_wanted(const SimRun *run, bool wants_result) {
    bool has_race = breaks(run->report, CHECK_RACE);
    bool has_neither = !has_race && !breaks(run->report, CHECK_DEADLOCK);
    return (Wanted){has_neither || (!has_race && !sim_completed(run)), has_neither,
                    wants_result && !breaks(run->report, CHECK_RESULT)};
}

void search_schedules(const SimRun *run) {
    Wanted wanted = still_wanted(run, has_expectation(run->spec));
    wanted.result &= wanted.deadlock || !run->options.stops_at_fault;
    SimOptions options = search_quiet_options(run);
    uint64_t spent = 0, plain_steps = run->engine->machine.steps;
    options.step_limit = SLOWDOWN * plain_steps + SPARE_STEPS;
    options.step_limit = options.step_limit < SEARCH_STEPS ? options.step_limit : SEARCH_STEPS;
    for (uint64_t schedule = 1;
         (wanted.race || wanted.result) && schedule <= MOST_SCHEDULES &&
         spent + plain_steps < SEARCH_STEPS && !control_should_stop(&options.control);
         schedule++) {
        Report report = {.arena = arena_new()};
        Case at = *run->at;
        at.schedule = arena_format(report.arena, "%" PRIu64, schedule);
        RunMode mode = search_mode_of_schedule(run, schedule);
        SimRun *other = run_once(run->spec, &at, &options, &mode, &report);
        if (other->engine) {
            blame_early_pass(other);
            spent += other->engine->machine.steps;
        }
        if (wanted.race)
            adopt(run, &report, CHECK_RACE, schedule);
        if (wanted.deadlock)
            adopt(run, &report, CHECK_DEADLOCK, schedule);
        if (wanted.result)
            adopt(run, &report, CHECK_RESULT, schedule);
        wanted = still_wanted(run, wanted.result);
        sim_run_free(other);
        arena_free(report.arena);
    }
}
