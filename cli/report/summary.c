// A spec's whole report, which ends by keeping apart what was proved, run and left undecided.
#include <string.h>

#include "cli/report/text.h"
#include "cli/report/wording.h"

static Style verdict_style(Verdict verdict) {
    return verdict == VERDICT_OK                                     ? STYLE_GOOD
           : verdict == VERDICT_VIOLATED || verdict == VERDICT_ERROR ? STYLE_BAD
                                                                     : STYLE_DOUBT;
}

static Style status_style(Status status) {
    return status == STATUS_VIOLATED                              ? STYLE_BAD
           : status == STATUS_UNKNOWN || status == STATUS_ALLOWED ? STYLE_DOUBT
           : status == STATUS_SKIPPED                             ? STYLE_FAINT
                                                                  : STYLE_GOOD;
}

// Answers of one status and qualifier share a line of the summary.
static bool is_on_line(Arena *arena, const Outcome *outcome, const Answer *answer,
                       const Answer *head) {
    return answer_status(answer) == answer_status(head) &&
           strcmp(qualifier_text(arena, outcome, answer), qualifier_text(arena, outcome, head)) ==
               0;
}

// Adds "bounds", or "bounds (x, y)" where the check went wrong or has answers on other lines too.
static void add_check(Text *line, const Outcome *outcome, const Answer *head, Check check) {
    bool is_present = false, names_subjects = is_complaint(head->finding);
    Words subjects = {0};
    array_each (answer, &outcome->answers) {
        const char *subject = answer->finding->subject;
        if (answer->finding->check != check)
            continue;
        bool is_here = is_on_line(line->arena, outcome, answer, head);
        is_present |= is_here;
        names_subjects |= !is_here;
        if (is_here && subject && !string_is_among(subject, subjects.items, subjects.count))
            array_push(line->arena, &subjects, subject);
    }
    if (!is_present)
        return;
    text_add(line, "%s%s", line->length ? ", " : "", check_name(check));
    for (size_t at = 0; names_subjects && at < subjects.count; at++)
        text_add(line, "%s%s%s", at ? ", " : " (", subjects.items[at],
                 at + 1 == subjects.count ? ")" : "");
}

static void add_status_lines(Screen *screen, const Outcome *outcome, Status status) {
    Arena *arena = screen->text.arena;
    Words done = {0};
    array_each (head, &outcome->answers) {
        const char *said = qualifier_text(arena, outcome, head);
        if (answer_status(head) != status || string_is_among(said, done.items, done.count))
            continue;
        array_push(arena, &done, said);
        Text line = {.arena = arena};
        for (Check check = 0; check < CHECK_COUNT; check++)
            add_check(&line, outcome, head, check);
        screen_add(screen, status_style(status), "  %-9s", status_name(status));
        if (status == STATUS_SKIPPED || status == STATUS_UNKNOWN || status == STATUS_ALLOWED)
            screen_line(screen, STYLE_PLAIN, "%s%s%s", text_string(&line), *said ? "; " : "", said);
        else
            screen_line(screen, STYLE_PLAIN, "%s%s%s", said, *said ? ": " : "", text_string(&line));
    }
}

static void add_verdict(Screen *screen, const Outcome *outcome) {
    Verdict verdict = outcome_verdict(outcome);
    screen_add(screen, STYLE_BOLD, "%s:", outcome->path);
    screen_add(screen, verdict_style(verdict), " %s", verdict_name(verdict));
}

static void add_brief_summary(Screen *screen, const Outcome *outcome) {
    size_t counts[STATUS_COUNT] = {0};
    array_each (answer, &outcome->answers)
        counts[answer_status(answer)]++;
    add_verdict(screen, outcome);
    const char *separator = "; ";
    for (Status status = 0; status < STATUS_COUNT; status++) {
        if (!counts[status])
            continue;
        screen_add(screen, STYLE_FAINT, "%s%zu %s", separator, counts[status], status_name(status));
        if (status == STATUS_PASSED)
            screen_add(screen, STYLE_FAINT, " at %zu point%s", outcome->point_count,
                       plural(outcome->point_count));
        separator = ", ";
    }
    screen_end_line(screen);
}

// What cannot be followed at one place leaves many checks unknown, and is worth reading once.
static bool repeats_unknown(const Outcome *outcome, const Answer *answer) {
    for (const Answer *earlier = outcome->answers.items; earlier < answer; earlier++)
        if (earlier->finding->status == STATUS_UNKNOWN &&
            answer_status(earlier) == answer_status(answer) &&
            span_equals(earlier->finding->span, answer->finding->span))
            return true;
    return false;
}

static void add_notes(Screen *screen, const Outcome *outcome) {
    array_each (note, &outcome->report.notes) {
        screen_add(screen, STYLE_MARGIN, "  %-9s", "note");
        screen_line(screen, STYLE_PLAIN, "%s", *note);
    }
}

static void add_compilers(Screen *screen, const Outcome *outcome) {
    array_each (use, &outcome->compilers) {
        screen_add(screen, STYLE_FAINT, "  %-9s", "compiled");
        screen_line(screen, STYLE_PLAIN, "%s", compiler_text(screen->text.arena, use));
    }
}

static void add_diagnostics(Screen *screen, const Outcome *outcome) {
    array_each (answer, &outcome->answers) {
        Status status = answer->finding->status;
        if (status == STATUS_VIOLATED ||
            (status == STATUS_UNKNOWN && answer->finding->span.source &&
             !repeats_unknown(outcome, answer))) {
            text_answer(screen, outcome, answer);
            screen_end_line(screen);
        }
    }
    if (outcome->undecided.span.source) {
        text_undecided(screen, &outcome->undecided);
        screen_end_line(screen);
    }
}

void text_outcome(Screen *screen, const Outcome *outcome, bool is_one_of_many) {
    add_diagnostics(screen, outcome);
    if (is_one_of_many && outcome_verdict(outcome) == VERDICT_OK) {
        add_brief_summary(screen, outcome);
        add_notes(screen, outcome);
        return;
    }
    add_verdict(screen, outcome);
    screen_end_line(screen);
    static const Status order[] = {STATUS_VIOLATED, STATUS_UNKNOWN, STATUS_ALLOWED,
                                   STATUS_PROVED,   STATUS_PASSED,  STATUS_SKIPPED};
    for (size_t at = 0; at < COUNT_OF(order); at++)
        add_status_lines(screen, outcome, order[at]);
    if (outcome->undecided.message && !outcome->undecided.span.source) {
        screen_add(screen, STYLE_DOUBT, "  %-9s", status_name(STATUS_UNKNOWN));
        screen_line(screen, STYLE_PLAIN, "%s", outcome->undecided.message);
    }
    add_compilers(screen, outcome);
    if (outcome->safe.param && outcome->spec->is_plan)
        screen_line(screen, STYLE_BOLD, "  %s", safe_text(screen->text.arena, outcome));
    if (outcome->report.skipped &&
        !report_find(&outcome->report, CHECK_HARDWARE, NULL, STATUS_SKIPPED))
        screen_line(screen, STYLE_PLAIN, "  %s", outcome->report.skipped);
    add_notes(screen, outcome);
    if (is_one_of_many)
        screen_end_line(screen);
}

void text_totals(Screen *screen, const size_t counts[VERDICT_COUNT]) {
    size_t total = 0;
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        total += counts[verdict];
    screen_add(screen, STYLE_BOLD, "%zu spec%s", total, plural(total));
    const char *separator = ": ";
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        if (!counts[verdict])
            continue;
        screen_add(screen, STYLE_PLAIN, "%s", separator);
        screen_add(screen, verdict_style(verdict), "%zu %s%s", counts[verdict],
                   verdict_name(verdict), verdict == VERDICT_ERROR ? plural(counts[verdict]) : "");
        separator = ", ";
    }
    screen_end_line(screen);
}
