#include "cli/work/examine.h"

#include "cli/work/cases.h"
#include "cli/work/showcase.h"
#include "model/base/file.h"
#include "verify/verify.h"

// In `check`, the proof leaves this much of the time to the runs.
static const double RUNS_SHARE = 0.3;

// A point that the user did not ask for gets this many steps, which take a second or two.
enum { EXTRA_POINT_STEPS = 1 << 30 };

typedef struct Examiner {
    Outcome *outcome;
    const Spec *spec;
    const Options *options;
    Gpu *gpu; // NULL unless the points run on a device
    Control control;
    CaseList tried;
    const Case *first_run;
} Examiner;

static void prove(Examiner *examiner) {
    Outcome *outcome = examiner->outcome;
    const Options *options = examiner->options;
    VerifyOptions verifying = {.control = examiner->control, .dump_folder = options->smt_folder};
    if (options->command == COMMAND_CHECK)
        verifying.control.deadline -= RUNS_SHARE * options->timeout;
    Report report = {.arena = outcome->arena};
    if (!options->smt_folder || folder_make(report.arena, options->smt_folder, &report.error))
        verify_spec(examiner->spec, &verifying, &report);
    outcome_fail(outcome, &report.error);
    if (!report.error.message)
        outcome_merge(outcome, &report, COMMAND_VERIFY, NULL);
}

static SimOptions sim_options(const Examiner *examiner) {
    const Options *options = examiner->options;
    Arena *arena = examiner->outcome->arena;
    SimOptions running = {.control = examiner->control, .step_limit = options->step_limit};
    array_each (load, &options->loads)
        array_push(arena, &running.loads, {load->name, load->value});
    array_each (compare, &options->compares)
        array_push(arena, &running.compares, {compare->name, compare->value});
    return running;
}

static bool uses_files(const Options *options) {
    return options->loads.count || options->compares.count;
}

static void note_point(Examiner *examiner, const Case *at, const char *what, const char *why) {
    Outcome *outcome = examiner->outcome;
    const char *params = params_text(outcome->arena, examiner->spec, at);
    report_note(&outcome->report, "%s %s: %s", *params ? params : "the launch", what, why);
}

// What a point of our own choosing leaves undecided is a note, and no reason to fail.
static void excuse_unknowns(Examiner *examiner, const Case *at, Report *report) {
    const char *why = NULL;
    size_t kept = 0;
    array_each (finding, &report->findings) {
        if ((*finding)->status == STATUS_UNKNOWN)
            why = (*finding)->message;
        else
            report->findings.items[kept++] = *finding;
    }
    report->findings.count = kept;
    if (why)
        note_point(examiner, at, "was not run to a verdict", why);
}

// Runs a case unless it has been tried. Returns why it could not be run, in the outcome's arena.
static Error run_point(Examiner *examiner, const Case *at, const SimOptions *running,
                       bool is_extra) {
    Outcome *outcome = examiner->outcome;
    array_each (earlier, &examiner->tried)
        if (case_equals(examiner->spec, earlier, at))
            return (Error){0};
    array_push(outcome->arena, &examiner->tried, *at);

    Report report = {.arena = arena_new()};
    SimRun *run = examiner->gpu ? gpu_run(examiner->gpu, examiner->spec, at, running, &report)
                                : sim_run(examiner->spec, at, running, &report);
    Error error = {0};
    if (report.error.message) {
        error_set(&error, outcome->arena, report.error.span, "%s", report.error.message);
    } else {
        if (is_extra && outcome->point_count)
            excuse_unknowns(examiner, at, &report);
        outcome_merge(outcome, &report, examiner->gpu ? COMMAND_GPU : COMMAND_SIM, run);
        if (report.skipped)
            outcome->report.skipped = arena_format(outcome->arena, "%s", report.skipped);
        if (!outcome->point_count++)
            examiner->first_run = case_copy(outcome->arena, examiner->spec, at);
    }
    if (run)
        sim_run_free(run);
    arena_free(report.arena);
    return error;
}

// `check` has a proof to report, so a case that cannot be run only leaves its checks undecided.
static void give_up_on_case(Examiner *examiner, const Case *at, const Error *error) {
    Report report = {.arena = examiner->outcome->arena};
    for (Check check = 0; check < CHECK_HARDWARE; check++)
        if (!check_is_provable(check))
            report_settle(&report, examiner->spec, check, STATUS_UNKNOWN, error->message);
    outcome_merge(examiner->outcome, &report, COMMAND_SIM, NULL);
    note_point(examiner, at, "was not run", error->message);
}

static void run_cases(Examiner *examiner, const CaseList *cases) {
    Outcome *outcome = examiner->outcome;
    const Options *options = examiner->options;
    SimOptions running = sim_options(examiner);
    Error misfit = {0};
    array_each (at, cases) {
        Error error = run_point(examiner, at, &running, false);
        if (!error.message)
            continue;
        if (uses_files(options)) { // a file has one shape, so it need only fit one case
            note_point(examiner, at, "was not run", error.message);
            misfit = misfit.message ? misfit : error;
        } else if (options->command == COMMAND_CHECK && !case_is_small(examiner->spec, at)) {
            give_up_on_case(examiner, at, &error);
        } else {
            outcome_fail(outcome, &error);
            return;
        }
    }
    if (!outcome->point_count)
        outcome_fail(outcome, &misfit);
}

static void run_extra_point(Examiner *examiner, const Case *at) {
    SimOptions running = {.control = examiner->control, .step_limit = EXTRA_POINT_STEPS};
    Error error = {0};
    if (!examiner->gpu && !case_is_small(examiner->spec, at))
        error.message = "it is too large to simulate in passing; --gpu runs it on a device";
    else if (!control_should_stop(&examiner->control))
        error = run_point(examiner, at, &running, true);
    if (error.message)
        note_point(examiner, at, "was not run", error.message);
}

static void run_extra_points(Examiner *examiner) {
    Outcome *outcome = examiner->outcome;
    // A run adds answers, which may move them.
    for (size_t at = 0; at < outcome->answers.count; at++) {
        Answer answer = outcome->answers.items[at];
        if (answer.engine == COMMAND_VERIFY && answer.finding->status == STATUS_VIOLATED)
            run_extra_point(examiner, answer.finding->at);
    }
    if (examiner->spec->is_plan && outcome->safe.param)
        run_extra_point(examiner, &(Case){.params = &outcome->safe.max});
    // A plan's own cases are the sizes at which its behaviour changes.
    if (examiner->spec->is_plan || examiner->options->case_number)
        return;
    CaseList edges = spec_boundary_cases(outcome->arena, examiner->spec, BOUNDARY_CASE_LIMIT);
    array_each (at, &edges)
        if (case_apply_flags(examiner->spec, examiner->options, at, &outcome->report))
            run_extra_point(examiner, at);
}

static void compile_cases(Examiner *examiner, const CaseList *cases) {
    Outcome *outcome = examiner->outcome;
    array_each (at, cases) {
        Report report = {.arena = outcome->arena};
        gpu_compile(examiner->spec, at, &report);
        outcome_merge(outcome, &report, COMMAND_GPU, NULL);
        outcome_fail(outcome, &report.error);
        outcome->report.skipped = report.skipped;
    }
    if (!outcome->report.error.message && !outcome->report.skipped)
        report_note(&outcome->report, "the checked kernel compiles; nothing was run");
}

// Returns whether a device can be used. If not, the report says so.
static bool find_device(Examiner *examiner, Gpu *gpu) {
    Outcome *outcome = examiner->outcome;
    const char *why = gpu_unavailable(gpu);
    if (!why) {
        examiner->gpu = gpu;
        return true;
    }
    Report report = {.arena = outcome->arena};
    report_add(&report, CHECK_HARDWARE, NULL, STATUS_SKIPPED, (Span){0}, "%s", why);
    outcome_merge(outcome, &report, COMMAND_VERIFY, NULL);
    outcome->report.skipped = report.findings.items[0]->message;
    return false;
}

static void run(Examiner *examiner, Gpu *gpu) {
    Outcome *outcome = examiner->outcome;
    const Options *options = examiner->options;
    CaseList cases = cases_choose(examiner->spec, options, &examiner->control, &outcome->report);
    if (outcome->report.error.message)
        return;
    if (options->compiles_only) {
        compile_cases(examiner, &cases);
    } else if (!gpu || find_device(examiner, gpu) || options->command == COMMAND_CHECK) {
        run_cases(examiner, &cases);
        if (options->command == COMMAND_CHECK && !outcome->report.error.message)
            run_extra_points(examiner);
    }
    if (outcome->report.skipped && options->requires_gpu)
        error_set(&outcome->report.error, outcome->arena, (Span){0},
                  "--require-gpu was given, but %s", outcome->report.skipped);
}

void examine(Outcome *outcome, const Options *options, Gpu *gpu, Control control) {
    double started = clock_seconds();
    control.deadline = options->timeout > 0 ? started + options->timeout : 0;
    LoadOptions loading = options_for_loading(outcome->arena, options);
    outcome->spec = spec_load(outcome->arena, outcome->path, &loading, &outcome->report.error);
    if (!outcome->spec)
        return;
    array_each (note, &outcome->spec->notes)
        report_note(&outcome->report, "%s", *note);

    Examiner examiner = {outcome, outcome->spec, options, .control = control};
    if (options->command == COMMAND_CHECK || options->command == COMMAND_VERIFY)
        prove(&examiner);
    if (options->command != COMMAND_VERIFY && !outcome->report.error.message)
        run(&examiner, gpu);
    outcome_settle(outcome);
    array_each (answer, &outcome->answers)
        if (answer->finding->status == STATUS_VIOLATED)
            answer->replay = replay_command(outcome, options, answer);
    if (!outcome->report.error.message)
        showcase(outcome, options, examiner.first_run, sim_options(&examiner));
    outcome->seconds = clock_seconds() - started;
}
