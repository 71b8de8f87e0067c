// Runs a case as often as it takes to give every claim a finding.
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "sim/engine/engine.h"
#include "sim/engine/search.h"

static bool parse_schedule(const Case *at, Report *report, uint64_t *schedule) {
    char *end = NULL;
    errno = 0;
    *schedule = at->schedule ? strtoull(at->schedule, &end, 10) : 0;
    if (!at->schedule || (*at->schedule >= '0' && *at->schedule <= '9' && !*end && !errno))
        return true;
    return error_set(&report->error, report->arena, (Span){0},
                     "'%s' is no schedule: one is a number, as a report prints it", at->schedule);
}

static SimRun *run_plainly(const Spec *spec, const Case *at, const SimOptions *options,
                           Report *report) {
    SimRun *run = run_once(spec, at, options, &(RunMode){.is_speculative = true}, report);
    if (!run->engine || run->engine->budget.stop != STOP_ABANDONED)
        return run;
    sim_run_free(run);
    *report = (Report){.arena = report->arena};
    return run_once(spec, at, options, &(RunMode){0}, report);
}

// The plain run tells which phase each wait is meant for.
static SimRun *replay(const Spec *spec, const Case *at, const SimOptions *options, Report *report,
                      uint64_t schedule) {
    Report scratch = {.arena = arena_new()};
    SimOptions plainly = {options->control, .step_limit = options->step_limit,
                          .loads = options->loads};
    SimRun *plain = run_once(spec, at, &plainly, &(RunMode){0}, &scratch);
    RunMode mode =
        plain->engine ? search_mode_of_schedule(plain, schedule) : (RunMode){.schedule = schedule};
    SimRun *run = run_once(spec, at, options, &mode, report);
    if (run->engine)
        blame_early_pass(run);
    sim_run_free(plain);
    arena_free(scratch.arena);
    return run;
}

static void settle_as_unknown(const SimRun *run, Check check) {
    const ScheduleDependence *dependence = &run->engine->dependence;
    Report *report = run->report;
    size_t first = report->findings.count;
    report_settle(report, run->spec, check, STATUS_UNKNOWN, dependence->reason);
    for (size_t i = first; i < report->findings.count; i++)
        report->findings.items[i]->span = dependence->span;
}

static bool has_order_violation(const Report *report) {
    return report_find(report, CHECK_RACE, NULL, STATUS_VIOLATED) ||
           report_find(report, CHECK_DEADLOCK, NULL, STATUS_VIOLATED);
}

static bool hangs_by_schedule(const SimRun *run) {
    return run->engine && run->engine->budget.stop == STOP_DEADLOCK &&
           run->engine->dependence.reason;
}

// Why the threads say nothing about a check, or NULL if they do.
static const char *excuse(const SimRun *run, Check check, Status *status) {
    *status = STATUS_SKIPPED;
    if (run->point->outcome == POINT_FAULTED)
        return "the host code went wrong, so nothing was launched";
    if (check_guards_launch(check))
        return NULL;
    if (run->options.provable_only && !check_is_provable(check))
        return "only the provable checks were run";
    if (run->point->outcome == POINT_REFUSED)
        return "the launch is refused";
    const Engine *engine = run->engine;
    if (!engine || !engine->budget.stop)
        return NULL;
    bool is_explained = engine->budget.stop == STOP_DEADLOCK ||
                        (engine->budget.stop == STOP_STEPS && engine->budget.is_broken);
    if (!is_explained || run->options.provable_only)
        *status = STATUS_UNKNOWN;
    return engine->budget.stop_reason;
}

static void settle(const SimRun *run) {
    bool depends_on_schedule =
        run->engine && run->engine->dependence.reason && !run->options.provable_only;
    bool is_broken = has_order_violation(run->report);
    for (Check check = 0; check < CHECK_COUNT; check++) {
        if (check_needs(check) == EVIDENCE_DEVICE)
            continue;
        Status status;
        const char *reason = excuse(run, check, &status);
        if (reason)
            report_settle(run->report, run->spec, check, status, reason);
        else if (!depends_on_schedule || (check != CHECK_RACE && check != CHECK_DEADLOCK))
            report_settle(run->report, run->spec, check, STATUS_PASSED, NULL);
        else if (is_broken)
            report_settle(run->report, run->spec, check, STATUS_SKIPPED,
                          run->engine->dependence.reason);
        else
            settle_as_unknown(run, check);
    }
}

SimRun *sim_run(const Spec *spec, const Case *at, const SimOptions *options, Report *report) {
    uint64_t schedule;
    if (!parse_schedule(at, report, &schedule))
        return NULL;
    SimRun *run = schedule ? replay(spec, at, options, report, schedule)
                           : run_plainly(spec, at, options, report);
    if (report->error.message)
        return run;
    if (run->engine)
        explain_overruns(run);
    if (sim_completed(run) && !options->provable_only) {
        explain_nans(run);
        if (run->engine->dependence.contended.count)
            weigh_contended_semaphores(run, !has_order_violation(report));
        if (!schedule && !has_order_violation(report))
            explore_orders(run);
        if (!schedule && (run->engine->dependence.reason || has_order_violation(report)))
            search_schedules(run);
    } else if (!schedule && !options->provable_only && !options->stops_at_fault &&
               hangs_by_schedule(run)) {
        search_schedules(run);
    }
    settle(run);
    return run;
}

const Point *sim_point(const SimRun *run) {
    return run->point;
}

bool sim_completed(const SimRun *run) {
    assert(run->engine || !run->has_started);
    return run->has_started && !run->engine->budget.stop && run->point->outcome == POINT_LAUNCHES;
}

TouchList sim_touches(const SimRun *run, Arena *arena, BufferId buffer, uint32_t rank,
                      bool writes) {
    const Memory *memory = run->has_started ? run_memory(run, buffer, rank) : NULL;
    if (!memory || !memory->buffer)
        return (TouchList){0};
    return run_touches(run, arena, memory, writes, (Range){0, memory->size});
}
