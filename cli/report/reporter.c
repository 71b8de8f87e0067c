#include "cli/report/reporter.h"

#include "cli/report/json.h"
#include "cli/report/text.h"

struct Reporter {
    Arena *arena;
    const Options *options;
    bool has_many;
    size_t counts[VERDICT_ERROR + 1];
};

Reporter *reporter_open(Arena *arena, const Options *options, size_t spec_count) {
    Reporter *reporter = arena_make(arena, Reporter);
    *reporter = (Reporter){arena, options, .has_many = spec_count != 1};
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
}

ExitStatus reporter_finish(Reporter *reporter, Error *error) {
    (void)error;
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

void reporter_close(Reporter *reporter) {
    (void)reporter;
}
