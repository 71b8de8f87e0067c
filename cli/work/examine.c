#include "cli/work/examine.h"

#include <math.h>

#include "cli/work/cases.h"
#include "cli/work/examiner.h"

// Even the shortest timeout leaves this long to read a spec, so that its checks can be named.
static const double LEAST_LOADING_SECONDS = 0.5;

const char *examiner_checkpoint(Examiner *examiner, const Control *control) {
    Outcome *outcome = examiner->outcome;
    Failure failure = checkpoint_fork(&examiner->checkpoint, outcome->arena, control);
    if (failure.kind == FAILURE_CRASH)
        outcome_fail(outcome, &(Error){.message = failure.reason});
    return failure.reason;
}

void examiner_give_up(Examiner *examiner, Command engine, const char *reason) {
    Outcome *outcome = examiner->outcome;
    const Spec *spec = examiner->latest;
    if (outcome->report.error.message)
        return;
    if (spec->is_compiled && !spec->roles.count) {
        outcome_leave_undecided(outcome, (Span){0}, "the kernel was not compiled for %s: %s",
                                engine == COMMAND_VERIFY ? "the proof" : "a run", reason);
        return;
    }
    Report report = {.arena = outcome->arena};
    for (Check check = 0; check < CHECK_COUNT; check++)
        if (engine == COMMAND_VERIFY && !check_is_provable(check))
            report_settle(&report, spec, check, STATUS_SKIPPED, reason);
        else if (check != CHECK_HARDWARE || examiner->gpu)
            report_settle(&report, spec, check, STATUS_UNKNOWN, reason);
    outcome_merge(outcome, spec, &report, engine, NULL);
}

void examiner_adopt(Examiner *examiner, const Spec *spec, Command engine) {
    examiner->latest = spec;
    array_each (note, &spec->notes)
        report_note(&examiner->outcome->report, "%s", *note);
    if (spec->compiler)
        outcome_add_compiler(examiner->outcome, spec->compiler, engine == COMMAND_VERIFY);
}

static bool refuse_source_file(Outcome *outcome) {
    if (!path_is_source_code(outcome->path))
        return false;
    error_set(&outcome->report.error, outcome->arena, (Span){0},
              "%s is source code, and a spec is needed: it says how the kernel is launched\n"
              "`sliceproof init %s` lists the kernels, and drafts a spec for the one that you name",
              outcome->path, shell_quote(outcome->arena, outcome->path));
    return true;
}

static bool load(Examiner *examiner) {
    Outcome *outcome = examiner->outcome;
    LoadOptions loading = options_for_loading(outcome->arena, examiner->options);
    Control *control = &loading.control;
    *control = examiner->control;
    if (control->deadline > 0)
        control->deadline = fmax(control->deadline, clock_seconds() + LEAST_LOADING_SECONDS);
    control_progress(control, "reading", 0, 0);

    Error error = {0};
    const char *failure = examiner_checkpoint(examiner, control);
    if (!failure)
        outcome->spec = spec_load(outcome->arena, outcome->path, &loading, &error);
    if (outcome->spec)
        examiner_adopt(examiner, outcome->spec, COMMAND_NONE);
    else if (failure || control_should_stop(control))
        outcome_leave_undecided(outcome, (Span){0}, "the spec was not read: %s",
                                failure ? failure : "the time ran out");
    else
        outcome_fail(outcome, &error);
    return outcome->spec;
}

static void add_demand(Text *text, const Buffer *buffer, bool is_stated, const char *key) {
    if (is_stated)
        text_add(text, "%s`%s` of %s", text->length ? ", " : ", and not ", key, buffer->name);
}

static void note_missing_kernel(Outcome *outcome) {
    const Spec *spec = outcome->spec;
    if (spec->roles.count || spec->is_compiled)
        return;
    Text unchecked = {.arena = outcome->arena};
    array_each (buffer, &spec->buffers) {
        add_demand(&unchecked, buffer, buffer->write != USAGE_FREE, "write");
        add_demand(&unchecked, buffer, buffer->read != USAGE_FREE, "read");
        add_demand(&unchecked, buffer, buffer->expect.value, "expect");
    }
    report_note(&outcome->report,
                "there is no kernel, so only the host and the launch are checked%s",
                text_string(&unchecked));
}

static void check_against_recording(Examiner *examiner) {
    Outcome *outcome = examiner->outcome;
    Report report = {.arena = outcome->arena};
    gpu_check_against(outcome->spec, examiner->options->against_folder, &examiner->control,
                      &report);
    outcome_merge(outcome, outcome->spec, &report, COMMAND_SIM, NULL);
    outcome_fail(outcome, &report.error);
}

static void put_to_engines(Examiner *examiner, Gpu *gpu) {
    Outcome *outcome = examiner->outcome;
    Command command = examiner->options->command;
    note_missing_kernel(outcome);
    if (examiner->options->against_folder)
        check_against_recording(examiner);
    if (((command == COMMAND_CHECK && !outcome->spec->is_recorded) || command == COMMAND_VERIFY) &&
        !outcome->report.error.message)
        examiner_prove(examiner);
    if (command != COMMAND_VERIFY && !outcome->report.error.message)
        examiner_run(examiner, gpu);
    if (!outcome->report.error.message)
        examiner_note_vacuity(examiner);
    outcome_settle(outcome);
    if (outcome->spec->todo.source)
        outcome_leave_undecided(outcome, outcome->spec->todo, "%s",
                                "this spec is a draft: fill in each TODO, and delete its mark");
    if (outcome->spec->missing_output.source && !outcome->violation_count)
        outcome_leave_undecided(outcome, outcome->spec->missing_output, "%s",
                                "this launch did not finish on the GPU, and the replay does not "
                                "show why; to try a change, delete `after`");
    array_each (answer, &outcome->answers)
        if (answer->finding->status == STATUS_VIOLATED)
            answer->replay = replay_command(outcome, examiner->options, answer);
    if (!outcome->report.error.message)
        examiner_rerun(examiner);
}

void examine_spec(Outcome *outcome, const Options *options, Gpu *gpu, Control control) {
    double started = clock_seconds();
    control.deadline = options_deadline(options);
    Examiner examiner = {.outcome = outcome, .options = options, .control = control};
    if (!refuse_source_file(outcome) && load(&examiner))
        put_to_engines(&examiner, gpu);
    checkpoint_release(&examiner.checkpoint);
    outcome->seconds = clock_seconds() - started;
}
