// What the engines find, in the one form that every report format is made from.
#pragma once

#include "model/ir/spec.h"

typedef enum Status {
    STATUS_PROVED,
    STATUS_PASSED,
    STATUS_VIOLATED,
    STATUS_UNKNOWN,
    STATUS_SKIPPED,
    STATUS_ALLOWED, // no engine gives this: it is a violation or an unknown that the spec accepts
    STATUS_COUNT
} Status;

typedef enum Verdict {
    VERDICT_OK,
    VERDICT_VIOLATED,
    VERDICT_UNKNOWN,
    VERDICT_SKIPPED,
    VERDICT_ERROR,
    VERDICT_COUNT
} Verdict;

typedef struct Range {
    int64_t first, end;
} Range;

typedef ARRAY(Range) RangeList;

// A second place in the source, such as the other access of a race.
typedef struct Remark {
    Span span;
    const char *text;
} Remark;

// A value that led to a finding: a loop counter, a local, a base address.
typedef struct Fact {
    const char *name, *value;
} Fact;

typedef struct ThreadPlace {
    bool is_known;
    const char *role;
    uint32_t rank, launch, block[3], thread[3];
} ThreadPlace;

// Where a check is proved to hold, beside a violation.
typedef struct SafeRange {
    const char *param; // NULL if none was proved
    int64_t min, max;
    const char *guard;   // C, for the launcher
    int64_t multiple_of; // if not 0, only its multiples from `min` to `max` are safe
} SafeRange;

typedef struct Finding {
    Check check;
    const char *subject;
    Status status;
    Span span;
    const char *message; // one line; for unknown and skipped, the reason
    const Case *at;      // a violation always has the case that replays it
    uint64_t count;      // violations of this cause, or points at which it passed
    ThreadPlace thread;
    ARRAY(Fact) facts;
    ARRAY(Remark) remarks;
    ARRAY(const char *) details; // further lines of explanation
    const char *help;            // what to change
    RangeList elements;          // of the subject: the first few ranges that are affected
    int64_t element_count;       // in all ranges, listed or not
    ARRAY(int64_t) extents;      // of the subject at this case, to turn elements into coordinates
    SafeRange safe;
    const Allowance *caused_by; // an unknown that stands only because of an accepted finding
    const Spec *spec;           // that its case belongs to; finding_copy() sets it
} Finding;

// All that a report points to lives in its arena, or in the spec's.
typedef struct Report {
    Arena *arena;
    ARRAY(Finding *) findings;
    ARRAY(const char *) notes;
    Error error;         // bad input that only an engine could see, or a launch too large to run
    const char *skipped; // why nothing could be done, such as having no GPU
} Report;

const char *status_name(Status status);
const char *verdict_name(Verdict verdict);

// Adds a finding with a count of 1, for the caller to fill in further.
Finding *report_add(Report *report, Check check, const char *subject, Status status, Span span,
                    const char *format, ...) __attribute__((format(printf, 6, 7)));
// Adds a violation, with its own copy of the case. If this check, subject and place already have
// one, counts it there and returns NULL: one cause is reported once.
Finding *report_violation(Report *report, const Spec *spec, const Case *at, Check check,
                          const char *subject, Span span, const char *format, ...)
    __attribute__((format(printf, 7, 8)));
// Adds a remark, unless the finding has it already, as when a compiler has unrolled its line into
// several statements. Returns whether it is new.
bool finding_add_remark(Arena *arena, Finding *finding, Remark remark);
// Adds a note, unless the report has it already.
void report_note(Report *report, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Gives each claim of this check that has no finding yet this status. `reason` may be NULL.
void report_settle(Report *report, const Spec *spec, Check check, Status status,
                   const char *reason);

// The first finding of this check and status, or NULL. A NULL subject matches any.
Finding *report_find(const Report *report, Check check, const char *subject, Status status);
Verdict report_verdict(const Report *report);

// Whether both are about the same check and subject.
bool findings_share_claim(const Finding *a, const Finding *b);

// Whether an entry of `allow` accepts a violation or an unknown. Its line may be any that the
// finding shows.
bool allowance_matches(const Allowance *allowance, const Finding *finding);
// The first entry that does, or NULL.
const Allowance *allowance_find(const Spec *spec, const Finding *finding);

// Deep copies, for keeping what was found in a scratch arena.
Case *case_copy(Arena *arena, const Spec *spec, const Case *original);
Finding *finding_copy(Arena *arena, const Spec *spec, const Finding *original);
