#include "model/findings/report.h"

#include <string.h>

const char *status_name(Status status) {
    static const char *const names[] = {"proved",  "passed",  "violated",
                                        "unknown", "skipped", "allowed"};
    return names[status];
}

const char *verdict_name(Verdict verdict) {
    static const char *const names[] = {"ok", "violated", "unknown", "skipped", "error"};
    return names[verdict];
}

static bool same_subject(const char *a, const char *b) {
    return a == b || (a && b && strcmp(a, b) == 0);
}

bool findings_share_claim(const Finding *a, const Finding *b) {
    return a->check == b->check && same_subject(a->subject, b->subject);
}

static Finding *add(Report *report, Finding finding) {
    Finding *added = arena_copy(report->arena, &finding, 1, sizeof finding);
    added->count = 1;
    array_push(report->arena, &report->findings, added);
    return added;
}

Finding *report_add(Report *report, Check check, const char *subject, Status status, Span span,
                    const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(report->arena, format, arguments);
    va_end(arguments);
    return add(report, (Finding){check, subject, status, span, .message = message});
}

Finding *report_violation(Report *report, const Spec *spec, const Case *at, Check check,
                          const char *subject, Span span, const char *format, ...) {
    array_each (item, &report->findings) {
        Finding *earlier = *item;
        if (earlier->status == STATUS_VIOLATED && earlier->check == check &&
            span_equals(earlier->span, span) && same_subject(earlier->subject, subject)) {
            earlier->count++;
            return NULL;
        }
    }
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(report->arena, format, arguments);
    va_end(arguments);
    return add(report, (Finding){check, subject, STATUS_VIOLATED, span, message,
                                 .at = case_copy(report->arena, spec, at)});
}

static bool is_same_chain(Span a, Span b) {
    for (; a.source && span_equals(a, b); a = span_caller(a))
        b = span_caller(b);
    return !a.source && !b.source;
}

bool finding_add_remark(Arena *arena, Finding *finding, Remark remark) {
    array_each (earlier, &finding->remarks)
        if (strcmp(earlier->text, remark.text) == 0 && is_same_chain(earlier->span, remark.span))
            return false;
    array_push(arena, &finding->remarks, remark);
    return true;
}

void report_note(Report *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *note = arena_vformat(report->arena, format, arguments);
    va_end(arguments);
    if (!string_is_among(note, report->notes.items, report->notes.count))
        array_push(report->arena, &report->notes, note);
}

static bool has_finding(const Report *report, const Claim *claim) {
    array_each (item, &report->findings)
        if ((*item)->check == claim->check && same_subject((*item)->subject, claim->subject))
            return true;
    return false;
}

static const char *copy_string(Arena *arena, const char *text) {
    return text ? arena_string(arena, text, strlen(text)) : NULL;
}

void report_settle(Report *report, const Spec *spec, Check check, Status status,
                   const char *reason) {
    array_each (claim, &spec->claims)
        if (claim->check == check && !has_finding(report, claim))
            add(report, (Finding){check, claim->subject, status,
                                  .message = copy_string(report->arena, reason)});
}

Finding *report_find(const Report *report, Check check, const char *subject, Status status) {
    array_each (item, &report->findings)
        if ((*item)->check == check && (*item)->status == status &&
            (!subject || same_subject((*item)->subject, subject)))
            return *item;
    return NULL;
}

static bool has_status(const Report *report, Status status) {
    array_each (item, &report->findings)
        if ((*item)->status == status)
            return true;
    return false;
}

Verdict report_verdict(const Report *report) {
    if (report->error.message)
        return VERDICT_ERROR;
    if (has_status(report, STATUS_VIOLATED))
        return VERDICT_VIOLATED;
    if (has_status(report, STATUS_UNKNOWN))
        return VERDICT_UNKNOWN;
    return report->skipped ? VERDICT_SKIPPED : VERDICT_OK;
}

#define MOVE_ITEMS(arena, array)                                                                   \
    ((array)->capacity = (array)->count,                                                           \
     (array)->items = arena_copy(arena, (array)->items, (array)->count, sizeof *(array)->items))

Case *case_copy(Arena *arena, const Spec *spec, const Case *original) {
    Case *copy = arena_copy(arena, original, 1, sizeof *copy);
    copy->params = arena_copy(arena, copy->params, spec->params.count, sizeof *copy->params);
    if (copy->bases)
        copy->bases = arena_copy(arena, copy->bases, spec->buffers.count, sizeof *copy->bases);
    MOVE_ITEMS(arena, &copy->entries);
    copy->schedule = copy_string(arena, copy->schedule);
    return copy;
}

Finding *finding_copy(Arena *arena, const Spec *spec, const Finding *original) {
    Finding *copy = arena_copy(arena, original, 1, sizeof *copy);
    copy->spec = spec;
    copy->subject = copy_string(arena, copy->subject);
    copy->message = copy_string(arena, copy->message);
    copy->help = copy_string(arena, copy->help);
    copy->safe.guard = copy_string(arena, copy->safe.guard);
    if (copy->at)
        copy->at = case_copy(arena, spec, copy->at);
    MOVE_ITEMS(arena, &copy->facts);
    MOVE_ITEMS(arena, &copy->remarks);
    MOVE_ITEMS(arena, &copy->details);
    MOVE_ITEMS(arena, &copy->elements);
    MOVE_ITEMS(arena, &copy->extents);
    array_each (fact, &copy->facts)
        *fact = (Fact){copy_string(arena, fact->name), copy_string(arena, fact->value)};
    array_each (remark, &copy->remarks)
        remark->text = copy_string(arena, remark->text);
    array_each (detail, &copy->details)
        *detail = copy_string(arena, *detail);
    return copy;
}
