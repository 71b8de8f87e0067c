// The proof: one for each group of targets whose code differs.
#include "cli/work/examiner.h"
#include "verify/verify.h"

// In `check`, the proof leaves this much of the time to the runs.
static const double RUNS_SHARE = 0.3;
static const double VACUITY_SECONDS = 2;

// A range that is safe on one target may not be on another that also has a fault or a doubt.
static void drop_disputed_ranges(Report *reports, size_t count) {
    size_t failing = 0;
    for (size_t at = 0; at < count; at++)
        failing += report_verdict(&reports[at]) != VERDICT_OK;
    for (size_t at = 0; at < count && failing > 1; at++)
        array_each (finding, &reports[at].findings)
            (*finding)->safe = (SafeRange){0};
}

// A check of order is proved only if it is for every target.
static void withdraw_partial_proofs(Report *reports, size_t count) {
    for (size_t at = 0; at < count; at++)
        array_each (finding, &reports[at].findings)
            for (size_t other = 0; other < count && (*finding)->status == STATUS_PROVED; other++) {
                const Finding *skipped = report_find(&reports[other], (*finding)->check,
                                                     (*finding)->subject, STATUS_SKIPPED);
                if (skipped)
                    **finding = *skipped;
            }
}

// Confirms a lead of the proofs of order, on the code that the user's own flags give.
static void simulate(void *simulator, const Spec *spec, const Case *at, const Control *control,
                     uint64_t steps, Report *report) {
    Examiner *examiner = simulator;
    SpecAtCaseList points = spec_for_case(examiner->outcome->arena, spec, at, control, &(Error){0});
    array_each (point, &points) {
        Report found = {.arena = report->arena};
        SimOptions running = {*control, .stops_at_fault = true, .step_limit = steps};
        SimRun *run = sim_run(point->spec, &point->at, &running, &found);
        if (run)
            sim_run_free(run);
        array_each (finding, &found.findings)
            array_push(report->arena, &report->findings, *finding);
    }
}

// Returns false if the prover found an instance of the kernel that the Specs lack.
static bool prove_each(Examiner *examiner, const VerifyOptions *verifying) {
    Outcome *outcome = examiner->outcome;
    const SpecList *specs = &examiner->proved;
    Report *reports = arena_array(outcome->arena, Report, specs->count);
    for (size_t at = 0; at < specs->count; at++) {
        reports[at].arena = outcome->arena;
        verify_spec(specs->items[at], verifying, &reports[at]);
        outcome_fail(outcome, &reports[at].error);
        if (reports[at].error.message)
            return true;
        if (!spec_review_proof(specs->items[at], &reports[at]))
            return false;
    }
    drop_disputed_ranges(reports, specs->count);
    withdraw_partial_proofs(reports, specs->count);
    for (size_t at = 0; at < specs->count; at++)
        outcome_merge(outcome, specs->items[at], &reports[at], COMMAND_VERIFY, NULL);
    return true;
}

// Returns why the time or the memory did not suffice, or NULL.
static const char *prove(Examiner *examiner, const VerifyOptions *verifying) {
    Outcome *outcome = examiner->outcome;
    const Control *control = &verifying->control;
    const char *failure = examiner_checkpoint(examiner, control);
    while (!failure) {
        Error error = {0};
        examiner->proved = spec_for_proof(outcome->arena, outcome->spec, control, &error);
        if (!examiner->proved.count && control_should_stop(control))
            return "the time ran out";
        outcome_fail(outcome, &error);
        array_each (spec, &examiner->proved)
            examiner_adopt(examiner, *spec, COMMAND_VERIFY);

        // What has been compiled is worth keeping, since it names the claims.
        if (outcome->spec->is_compiled)
            failure = examiner_checkpoint(examiner, control);
        if (!failure && prove_each(examiner, verifying))
            break;
    }
    return failure;
}

void examiner_prove(Examiner *examiner) {
    Outcome *outcome = examiner->outcome;
    const Options *options = examiner->options;
    VerifyOptions verifying = {.control = examiner->control,
                               .dump_folder = options->smt_folder,
                               .required = options->required,
                               .simulate = simulate,
                               .simulator = examiner};
    if (options->command == COMMAND_CHECK)
        verifying.control.deadline -= RUNS_SHARE * options->timeout;
    if (options->smt_folder &&
        !folder_make(outcome->arena, options->smt_folder, &outcome->report.error))
        return;
    const char *failure = prove(examiner, &verifying);
    if (failure)
        examiner_give_up(examiner, COMMAND_VERIFY, failure);
}

void examiner_note_vacuity(Examiner *examiner) {
    Outcome *outcome = examiner->outcome;
    if (!verify_may_be_vacuous(outcome->spec))
        return;
    VerifyOptions verifying = {.control = control_within(&examiner->control, VACUITY_SECONDS)};
    if (!examiner_checkpoint(examiner, &verifying.control))
        verify_note_vacuity(outcome->spec, &verifying, &outcome->report);
}
