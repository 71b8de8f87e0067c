// What the device recorded, as findings.
#include <inttypes.h>

#include "gpu/check/trial.h"

static const Site *site_of(const Trial *trial, const FaultRecord *fault) {
    return &trial->program.sites.items[fault->site];
}

static Check fault_check(const Trial *trial, const FaultRecord *fault) {
    switch (fault->kind) {
    case FAULT_ARITHMETIC:
    case FAULT_WRAPPED: return CHECK_OVERFLOW;
    case FAULT_ALIGNMENT: return CHECK_ALIGNMENT;
    case FAULT_REQUIRE: return site_of(trial, fault)->stmt->require.check;
    case FAULT_INEXACT: return CHECK_HARDWARE;
    case FAULT_GAVE_UP: return CHECK_DEADLOCK;
    default: return CHECK_BOUNDS;
    }
}

static const struct {
    Check check;
    const char *predicate;
} flaws[FLAW_COUNT] = {
    [FLAW_UNWRITTEN] = {CHECK_COVERAGE, "is never written"},
    [FLAW_REWRITTEN] = {CHECK_OVERLAP, "is written more than once"},
    [FLAW_UNREAD] = {CHECK_COVERAGE, "is never read"},
    [FLAW_REREAD] = {CHECK_OVERLAP, "is read more than once"},
    [FLAW_STRAY] = {CHECK_BOUNDS, "is written, outside the region"},
    [FLAW_WRONG] = {CHECK_RESULT, "differs from `expect`"},
};

unsigned sightings_checks(const Trial *trial) {
    unsigned checks = 0;
    array_each (fault, &trial->faults)
        if (fault->kind != FAULT_GAVE_UP)
            checks |= 1U << fault_check(trial, fault);
    array_each (flawed, &trial->flaws)
        checks |= 1U << flaws[flawed->flaw].check;
    return checks;
}

static const char *describe_arithmetic(Arena *arena, const Expr *expr, const FaultRecord *fault) {
    Value operands[2] = {0};
    if (expr->op == OP_EXACT)
        return arena_format(arena, "`%s` has wrapped", span_text(arena, expr->span));
    for (unsigned at = 0; at < op_operand_count(expr->op); at++)
        operands[at] = value_from_bits(expr->operands[at]->type, fault->values[at]);
    return op_describe_fault(arena, expr, operands);
}

static const char *describe_require(Arena *arena, Require require, const FaultRecord *fault) {
    Wide values[COUNT_OF(fault->values)];
    const char *message, *help;
    if (require.values.count > COUNT_OF(values))
        require.values.count = COUNT_OF(values);
    for (size_t at = 0; at < require.values.count; at++)
        values[at] = integer_decode(require.values.items[at]->type, fault->values[at]);
    require_describe(arena, &require, values, &message, &help);
    return message;
}

static const char *describe_access(const Trial *trial, Arena *arena, const FaultRecord *fault) {
    const char *name = trial->spec->buffers.items[fault->buffer].name;
    int64_t at = (int64_t)fault->values[0], bytes = (int64_t)fault->values[1];
    switch (fault->kind) {
    case FAULT_WRAPPED:
        return arena_format(arena, "an offset or a size in %s has wrapped, to %" PRId64, name, at);
    case FAULT_RANK:
        return arena_format(arena, "%s is used on rank %" PRId64 ", which does not exist", name,
                            at);
    case FAULT_READ_ONLY:
        return arena_format(arena, "%s is written at byte %" PRId64 ", against `write: never`",
                            name, at);
    case FAULT_ALIGNMENT:
        return arena_format(
            arena, "an offset or a size of %" PRId64 " in %s is not aligned to %" PRId64 " bytes",
            at, name, bytes);
    default:
        return arena_format(
            arena, "a %" PRId64 "-byte access at byte %" PRId64 " leaves %s, which has %" PRIu64,
            bytes, at, name, trial->program.layout.buffers[fault->buffer].bytes);
    }
}

static const char *describe_fault(const Trial *trial, Arena *arena, const FaultRecord *fault) {
    const Site *site = site_of(trial, fault);
    switch (fault->kind) {
    case FAULT_ARITHMETIC: return describe_arithmetic(arena, site->expr, fault);
    case FAULT_REQUIRE: return describe_require(arena, site->stmt->require, fault);
    case FAULT_INEXACT:
        return arena_format(
            arena, "%s(%s) gives %s, which is more than %u ULP off", op_spelling(site->expr->op),
            number_string(arena, TYPE_F32, fault->values[0]),
            number_string(arena, TYPE_F32, fault->values[1]), float_error_bound(site->expr->op));
    default: return describe_access(trial, arena, fault);
    }
}

static const char *fault_subject(const Trial *trial, const FaultRecord *fault) {
    Check check = fault_check(trial, fault);
    if (fault->kind == FAULT_REQUIRE)
        return site_of(trial, fault)->stmt->require.subject;
    return check == CHECK_BOUNDS || check == CHECK_ALIGNMENT
               ? trial->spec->buffers.items[fault->buffer].name
               : NULL;
}

static void say_where_seen(const Trial *trial, Report *report, Finding *finding) {
    array_push(report->arena, &finding->details,
               arena_format(report->arena, "seen on: %s", trial_device_name(trial)));
}

static void report_fault(const Trial *trial, Report *report, const FaultRecord *fault) {
    const Site *site = site_of(trial, fault);
    bool is_operation = fault->kind == FAULT_ARITHMETIC || fault->kind == FAULT_INEXACT;
    Finding *finding = report_violation(report, trial->spec, trial->point->at,
                                        fault_check(trial, fault), fault_subject(trial, fault),
                                        is_operation ? site->expr->span : site->stmt->span, "%s",
                                        describe_fault(trial, report->arena, fault));
    if (!finding)
        return;
    finding->thread = (ThreadPlace){!site->is_in_key, .rank = fault->rank, .launch = fault->launch};
    memcpy(finding->thread.block, fault->block, sizeof fault->block);
    memcpy(finding->thread.thread, fault->thread, sizeof fault->thread);
    say_where_seen(trial, report, finding);
}

static Span flaw_span(const Buffer *buffer, Flaw flaw) {
    if (flaw == FLAW_WRONG)
        return buffer->expect_span;
    if (flaw == FLAW_STRAY)
        return buffer->region.value->span;
    return flaw == FLAW_UNREAD || flaw == FLAW_REREAD ? buffer->read_span : buffer->write_span;
}

static void report_flaw(const Trial *trial, Report *report, const Flawed *flawed) {
    Arena *arena = report->arena;
    const Buffer *buffer = &trial->spec->buffers.items[flawed->buffer];
    int64_t count = point_integer(trial->point, buffer->count),
            rank = flawed->first_run.first / count;
    Range run = {flawed->first_run.first - rank * count, flawed->first_run.end - rank * count};
    Text message = {.arena = arena};
    text_add(&message, "%s[%" PRId64 "]", buffer->name, run.first);
    if (trial->program.layout.ranks > 1)
        text_add(&message, " on rank %" PRId64, rank);
    text_add(&message, " %s", flaws[flawed->flaw].predicate);
    if (flawed->flaw == FLAW_WRONG)
        text_add(&message, ": it is %s, not %s", number_string(arena, buffer->type, flawed->found),
                 number_string(arena, buffer->type, flawed->expected));
    if (trial->spec->launch_count > 1)
        text_add(&message, ", in launch %" PRIu32, flawed->launch);
    Finding *finding = report_violation(
        report, trial->spec, trial->point->at, flaws[flawed->flaw].check, buffer->name,
        flaw_span(buffer, flawed->flaw), "%s", text_string(&message));
    if (!finding)
        return;
    array_push(arena, &finding->elements, run);
    finding->element_count = flawed->count;
    array_each (extent, &buffer->extents)
        array_push(arena, &finding->extents, point_integer(trial->point, *extent));
    say_where_seen(trial, report, finding);
}

void sightings_report(const Trial *trial, Report *report) {
    array_each (fault, &trial->faults)
        if (fault->kind != FAULT_GAVE_UP)
            report_fault(trial, report, fault);
    array_each (flawed, &trial->flaws)
        report_flaw(trial, report, flawed);
}
