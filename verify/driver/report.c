// Puts what is known of each claim into the report.
#include <inttypes.h>

#include "verify/driver/driver.h"

static const char *runs_text(Arena *arena, const Results *results) {
    Text text = {.arena = arena};
    text_add(&text, "no run broke it, at %" PRIu64 " point%s", results->runs,
             results->runs == 1 ? "" : "s");
    for (size_t i = 0; i < results->spec->params.count; i++)
        text_add(&text, "%s%" PRId64 " <= %s <= %" PRId64, i ? ", " : " with ", results->least[i],
                 results->spec->params.items[i].name, results->most[i]);
    return text_string(&text);
}

static void report_open(Report *report, const Results *results, const Claim *claim,
                        const ClaimResult *entry) {
    Arena *arena = report->arena;
    const OpenObligation *open = &entry->open;
    Finding *finding = report_add(report, claim->check, claim->subject, STATUS_UNKNOWN, open->span,
                                  "%s", open->message);
    if (*open->where)
        array_push(arena, &finding->details, arena_format(arena, "it is open for %s", open->where));
    if (entry->proved_for)
        array_push(arena, &finding->details,
                   arena_format(arena, "it is proved for %s", entry->proved_for));
    if (results->runs && !open->rests_on_data)
        array_push(arena, &finding->details, runs_text(arena, results));
    finding->help = open->help ? arena_format(arena, "%s", open->help) : NULL;
}

static void report_claim(Report *report, const Results *results, size_t index,
                         const SafeRange *safe) {
    const Claim *claim = &results->spec->claims.items[index];
    const ClaimResult *entry = &results->entries[index];
    const char *premise = results_missing_premise(results, claim);
    if (entry->violation) {
        Finding finding = *entry->violation;
        finding.safe = entry->violation == results_smallest(results) ? *safe : (SafeRange){0};
        array_push(report->arena, &report->findings,
                   finding_copy(report->arena, results->spec, &finding));
    } else if (!premise && !entry->open.message) {
        report_add(report, claim->check, claim->subject, STATUS_PROVED, (Span){0}, "%s", "")
            ->message = NULL;
    } else if (safe->param) {
        report_add(report, claim->check, claim->subject, STATUS_UNKNOWN, (Span){0},
                   "proved only where %s", safe->guard);
    } else if (entry->open.message &&
               (entry->open.span.source || !premise || !results_smallest(results))) {
        report_open(report, results, claim, entry);
    } else {
        report_add(report, claim->check, claim->subject, STATUS_UNKNOWN, (Span){0},
                   "a proof needs to know that %s", premise);
    }
}

// A plan is told that it is safe up to some size, in so many words. So is a spec with a violation
// of order, which is also the reason that its undecided claims give.
static void note_gaps(Report *report, const Results *results) {
    bool needs_notes = results->spec->is_plan;
    for (size_t index = 0; index < results->spec->claims.count; index++)
        needs_notes |= results->entries[index].violation &&
                       check_is_about_order(results->spec->claims.items[index].check);
    for (size_t index = 0; needs_notes && index < results->spec->claims.count; index++) {
        Check check = results->spec->claims.items[index].check;
        const ClaimResult *entry = &results->entries[index];
        if (check_needs(check) == EVIDENCE_SCHEDULE && entry->undecided)
            report_note(report, "the safe range leaves out `%s`: %s", check_name(check),
                        entry->undecided);
    }
}

void driver_report(const Prover *prover, const Results *results, const SafeRange *safe,
                   Report *report) {
    const Spec *spec = results->spec;
    for (size_t index = 0; index < spec->claims.count; index++)
        if (check_is_provable(spec->claims.items[index].check) || results->entries[index].violation)
            report_claim(report, results, index, safe);
        else if (check_is_about_order(spec->claims.items[index].check))
            order_report(prover->order, results, index, report);
    if (safe->param && results->has_exact_range)
        report_note(report, "it is safe exactly where %s: every other value of %s fails",
                    safe->guard, safe->param);
    if (safe->param)
        note_gaps(report, results);
}
