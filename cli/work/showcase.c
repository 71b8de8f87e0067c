#include "cli/work/showcase.h"

#include "cli/work/cases.h"

static bool concerns_order(const Finding *finding) {
    return finding->check == CHECK_RACE || finding->check == CHECK_DEADLOCK;
}

// A proof's counterexample is the smallest, so a case of the user's own makes the better picture.
// A fault of order comes first, since only a timeline shows it.
static const Finding *telling_violation(const Outcome *outcome) {
    const Finding *best = NULL;
    array_each (answer, &outcome->answers) {
        bool has_better = answer->engine == COMMAND_VERIFY && answer->also;
        const Finding *finding = has_better ? answer->also : answer->finding;
        bool can_run = outcome->command == COMMAND_SIM;
        if (finding->status == STATUS_VIOLATED &&
            (can_run || case_is_small(outcome->spec, finding->at)) &&
            (!best || (concerns_order(finding) && !concerns_order(best))))
            best = finding;
    }
    return best;
}

static void save_buffers(Outcome *outcome, const Options *options, const Case *at,
                         const SimRun *run, Report *report) {
    if (!run || !sim_save(run, options->save_folder, report)) {
        outcome_fail(outcome, &report->error);
        return;
    }
    const char *params = params_text(outcome->arena, outcome->spec, at);
    report_note(&outcome->report, "the buffers%s%s are in %s", *params ? " at " : "", params,
                options->save_folder);
}

void showcase(Outcome *outcome, const Options *options, const Case *first_run, SimOptions running) {
    running.keeps_history = options->html_path || options->trace_path;
    running.keeps_contents = options->save_folder != NULL;
    if (!running.keeps_history && !running.keeps_contents)
        return;
    const Finding *violation = telling_violation(outcome);
    // The files of --load and --compare fit the case that was run with them.
    bool has_files = running.loads.count || running.compares.count;
    const Case *at = violation && !(has_files && first_run) ? violation->at : first_run;
    if (!at) {
        if (options->save_folder && !outcome->report.skipped)
            error_set(&outcome->report.error, outcome->arena, (Span){0}, "--save: no case was run");
        return;
    }

    Report report = {.arena = arena_new()};
    SimRun *run = sim_run(outcome->spec, at, &running, &report);
    SimRun *usable = report.error.message ? NULL : run;
    if (running.keeps_history)
        outcome->picture = picture_take(outcome->arena, outcome->spec, at, usable, &report,
                                        violation ? violation->thread.rank : 0);
    if (running.keeps_contents)
        save_buffers(outcome, options, at, usable, &report);
    if (run)
        sim_run_free(run);
    arena_free(report.arena);
}
