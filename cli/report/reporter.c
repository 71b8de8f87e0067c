#include "cli/report/reporter.h"

#include <string.h>

#include "cli/formats/format.h"
#include "cli/report/json.h"
#include "cli/report/text.h"
#include "model/base/file.h"

static const Format *const formats[] = {&html_format, &junit_format, &sarif_format, &trace_format};

struct Reporter {
    Arena *arena;
    const Options *options;
    bool has_many;
    size_t counts[VERDICT_ERROR + 1];
    Document documents[COUNT_OF(formats)];
};

// NULL unless the format was asked for.
static const char *path_of(const Reporter *reporter, size_t format) {
    return *(const char *const *)((const char *)reporter->options + formats[format]->path_field);
}

// A report's folder is made first, so that a bad path is known before the long work.
static bool make_parent(Arena *arena, const char *path, Error *error) {
    const char *slash = strrchr(path, '/');
    return !slash || slash == path ||
           folder_make(arena, arena_string(arena, path, (size_t)(slash - path)), error);
}

Reporter *reporter_open(Arena *arena, const Options *options, size_t spec_count, Error *error) {
    Reporter *reporter = arena_make(arena, Reporter);
    *reporter = (Reporter){arena, options, .has_many = spec_count != 1};
    for (size_t at = 0; at < COUNT_OF(formats); at++) {
        reporter->documents[at] = (Document){.body.arena = arena, .index.arena = arena};
        if (path_of(reporter, at) && !make_parent(arena, path_of(reporter, at), error))
            return NULL;
    }
    return reporter;
}

static void print_text(const Reporter *reporter, const Outcome *outcome) {
    const Options *options = reporter->options;
    Verdict verdict = report_verdict(&outcome->report);
    if (verdict == VERDICT_ERROR) {
        Screen screen = screen_open(outcome->arena, stderr, options->colour);
        text_error(&screen, &outcome->report.error);
        screen_flush(&screen);
    }
    if ((verdict == VERDICT_OK && options->is_quiet) ||
        (verdict == VERDICT_ERROR && !outcome->answers.count && !reporter->has_many))
        return;
    Screen screen = screen_open(outcome->arena, stdout, options->colour);
    text_outcome(&screen, outcome, reporter->has_many);
    screen_flush(&screen);
}

void reporter_add(Reporter *reporter, const Outcome *outcome) {
    reporter->counts[report_verdict(&outcome->report)]++;
    if (reporter->options->prints_json) {
        puts(json_flatten(outcome->arena, json_outcome(outcome)));
        fflush(stdout);
    } else {
        print_text(reporter, outcome);
    }
    for (size_t at = 0; at < COUNT_OF(formats); at++)
        if (path_of(reporter, at))
            formats[at]->add(&reporter->documents[at], outcome);
}

ExitStatus reporter_finish(Reporter *reporter, Error *error) {
    for (size_t at = 0; at < COUNT_OF(formats); at++) {
        if (!path_of(reporter, at))
            continue;
        Text file = {.arena = reporter->arena};
        formats[at]->finish(&reporter->documents[at], &file);
        file_write(reporter->arena, path_of(reporter, at), file.bytes, file.length, error);
    }
    const Options *options = reporter->options;
    const size_t *counts = reporter->counts;
    if (reporter->has_many && !options->prints_json) {
        Screen screen = screen_open(reporter->arena, stdout, options->colour);
        text_totals(&screen, counts);
        screen_flush(&screen);
    }
    return counts[VERDICT_ERROR]      ? EXIT_BAD_INPUT
           : counts[VERDICT_VIOLATED] ? EXIT_VIOLATED
           : counts[VERDICT_UNKNOWN]  ? EXIT_UNDECIDED
           : counts[VERDICT_SKIPPED]  ? EXIT_NO_GPU
                                      : EXIT_OK;
}
