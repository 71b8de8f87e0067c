#include "tests/numerics/trial.h"

#include <stdio.h>

Trial *trial_load(const char *format, ...) {
    Arena *arena = arena_new();
    Trial *trial = arena_make(arena, Trial);
    va_list arguments;
    va_start(arguments, format);
    trial->text = arena_format(arena, "spec: 1\n%s", arena_vformat(arena, format, arguments));
    va_end(arguments);
    trial->arena = arena;
    trial->options.keeps_contents = true;

    Error error = {0};
    const Source *source = source_from_text(arena, "trial.yaml", trial->text, strlen(trial->text));
    trial->spec = spec_parse(arena, source, &(LoadOptions){0}, &error);
    if (!trial->spec)
        fail_msg("line %u: %s\n%s", span_locate(error.span).line, error.message, trial->text);
    else if (trial->spec->cases.count)
        trial->at = trial->spec->cases.items[0];
    return trial;
}

Trial *trial_run(Trial *trial) {
    if (trial->run)
        sim_run_free(trial->run);
    trial->report = (Report){.arena = trial->arena};
    trial->run = sim_run(trial->spec, &trial->at, &trial->options, &trial->report);
    return trial;
}

void trial_free(Trial *trial) {
    if (trial->run)
        sim_run_free(trial->run);
    arena_free(trial->arena);
}

BufferId trial_buffer(const Trial *trial, const char *name) {
    const Buffer *buffer = spec_find_buffer(trial->spec, name);
    assert_non_null(buffer);
    return (BufferId)(buffer - trial->spec->buffers.items);
}

uint64_t trial_element(const Trial *trial, const char *name, int64_t index) {
    BufferId buffer = trial_buffer(trial, name);
    const void *contents = sim_contents(trial->run, buffer, 0, false);
    if (contents)
        return number_load(trial->spec->buffers.items[buffer].type, contents, index);
    fail_msg("%s has no contents:\n%s", name, trial_transcript(trial));
    return 0;
}

const char *trial_transcript(const Trial *trial) {
    Text text = {.arena = trial->arena};
    if (trial->report.error.message)
        text_add(&text, "error: %s\n", trial->report.error.message);
    array_each (note, &trial->report.notes)
        text_add(&text, "note: %s\n", *note);
    array_each (item, &trial->report.findings) {
        const Finding *finding = *item;
        if (finding->status != STATUS_VIOLATED && finding->status != STATUS_UNKNOWN)
            continue;
        text_add(&text, "%s %s: %s\n", check_name(finding->check), status_name(finding->status),
                 finding->message);
        array_each (remark, &finding->remarks)
            text_add(&text, "  line %u: %s\n", span_locate(remark->span).line, remark->text);
        array_each (detail, &finding->details)
            text_add(&text, "  %s\n", *detail);
        if (finding->help)
            text_add(&text, "  help: %s\n", finding->help);
    }
    return text_string(&text);
}

// CMocka cuts its own messages short.
static void show(const Trial *trial) {
    (void)fprintf(stderr, "%s\n%s", trial->text, trial_transcript(trial));
}

void assert_verdict(const Trial *trial, Verdict verdict) {
    if (report_verdict(&trial->report) == verdict)
        return;
    show(trial);
    fail_msg("the verdict is not %s", verdict_name(verdict));
}

void assert_says(const Trial *trial, const char *words) {
    if (strstr(trial_transcript(trial), words))
        return;
    show(trial);
    fail_msg("the report lacks \"%s\"", words);
}

void assert_finds(const Trial *trial, Check check, bool is_violated) {
    if ((report_find(&trial->report, check, NULL, STATUS_VIOLATED) != NULL) == is_violated)
        return;
    show(trial);
    fail_msg("`%s` is %s", check_name(check), is_violated ? "missed" : "a false alarm");
}
