// Runs a spec's host code and assumptions at one case.
#include "model/eval/address.h"

enum { HOST_ITERATION_LIMIT = 1 << 22, BASE_MODULUS = 256, MAX_FACTS = 8 };

typedef struct Host {
    Arena *arena;
    Point *point;
    Report *report;
    Evaluator evaluator;
    bool is_refused, has_bad_size;
} Host;

static const char *fill_in(Arena *arena, const char *format, const Wide values[], size_t count,
                           size_t *used) {
    Text text = {.arena = arena};
    for (const char *hole; *used < count && (hole = strstr(format, "{}")); format = hole + 2) {
        text_add_bytes(&text, format, (size_t)(hole - format));
        text_add(&text, "%s", wide_string(arena, values[(*used)++]));
    }
    text_add(&text, "%s", format);
    return text_string(&text);
}

void require_describe(Arena *arena, const Require *require, const Wide values[],
                      const char **message, const char **help) {
    size_t used = 0, count = require->values.count;
    *message = fill_in(arena, require->message, values, count, &used);
    *help = require->help ? fill_in(arena, require->help, values, count, &used) : NULL;
}

static bool is_shown(const Spec *spec, const Finding *finding, VariableId variable) {
    array_each (param, &spec->params)
        if (param->variable == variable)
            return true;
    array_each (fact, &finding->facts)
        if (strcmp(fact->name, spec->variables.items[variable].name) == 0)
            return true;
    return false;
}

// Lists the named variables that an expression reads.
static void add_facts(const Host *host, Finding *finding, const Expr *expr) {
    const Spec *spec = host->point->spec;
    for (unsigned i = 0; i < expr_operand_count(expr); i++)
        add_facts(host, finding, expr->operands[i]);
    if (expr->op != OP_VARIABLE || finding->facts.count == MAX_FACTS)
        return;
    const char *name = spec->variables.items[expr->variable].name;
    if (!name || is_shown(spec, finding, expr->variable))
        return;
    Arena *arena = host->report->arena;
    Value value = host->point->variables[expr->variable];
    array_push(arena, &finding->facts, (Fact){name, value_string(arena, expr->type, value)});
}

// The message is written only for the first of a cause, since a loop may repeat it many times.
static Finding *add_violation(const Host *host, Check check, const char *subject, Span span) {
    return report_violation(host->report, host->point->spec, host->point->at, check, subject, span,
                            "%s", "");
}

static void report_fault(void *context, const Expr *expr, const Value operands[]) {
    Host *host = context;
    Finding *finding = add_violation(host, CHECK_OVERFLOW, NULL, expr->span);
    if (!finding)
        return;
    finding->message = op_describe_fault(host->report->arena, expr, operands);
    add_facts(host, finding, expr);
}

static void report_failed(void *context, const Stmt *stmt) {
    Host *host = context;
    const Require *require = &stmt->require;
    if (host->evaluator.has_faulted) // the values are garbage, and the fault is the one cause
        return;
    if (check_guards_launch(require->check))
        host->is_refused = true;
    else if (require->check != CHECK_ASSERT)
        host->has_bad_size = true;
    Finding *finding = add_violation(host, require->check, require->subject, stmt->span);
    if (!finding)
        return;
    Wide *values = arena_array(host->arena, Wide, require->values.count);
    Evaluator quiet = {.point = host->point, .variables = host->point->variables};
    for (size_t i = 0; i < require->values.count; i++) {
        const Expr *expr = require->values.items[i];
        values[i] = value_integer(expr->type, evaluate(&quiet, expr));
    }
    require_describe(host->report->arena, require, values, &finding->message, &finding->help);
    if (require->check == CHECK_ASSERT)
        add_facts(host, finding, require->condition);
}

static void report_long_loop(const Host *host) {
    const Stmt *loop = host->evaluator.halted_at;
    Finding *finding;
    if (host->evaluator.halt == HALT_ENDLESS)
        finding =
            report_violation(host->report, host->point->spec, host->point->at, CHECK_DEADLOCK, NULL,
                             loop->span, "this host loop never ends: its variables repeat");
    else
        finding =
            report_add(host->report, CHECK_DEADLOCK, NULL, STATUS_UNKNOWN, loop->span,
                       "this host loop has not ended after %d iterations", HOST_ITERATION_LIMIT);
    if (finding)
        add_facts(host, finding, loop->loop.condition);
}

// Each base is a multiple of its buffer's alignment, and independent of the others.
static const uint32_t *choose_bases(Arena *arena, const Spec *spec, const Case *at) {
    uint64_t key = at->seed;
    for (size_t i = 0; i < spec->params.count; i++)
        key = random_bits(key, (uint64_t)at->params[i]);
    uint32_t *bases = arena_array(arena, uint32_t, spec->buffers.count);
    for (size_t i = 0; i < spec->buffers.count; i++) {
        const Buffer *buffer = &spec->buffers.items[i];
        if (buffer->space != SPACE_LOCAL)
            bases[i] = (uint32_t)(random_bits(key, i) * buffer->align % BASE_MODULUS);
    }
    return bases;
}

static Point *point_start(Arena *arena, const Spec *spec, const Case *at) {
    Point *point = arena_make(arena, Point);
    point->spec = spec;
    point->variables = arena_array(arena, Value, spec->variables.count);
    point->bases = at->bases ? at->bases : choose_bases(arena, spec, at);
    point->at = at;
    for (size_t i = 0; i < spec->params.count; i++) {
        VariableId variable = spec->params.items[i].variable;
        point->variables[variable] =
            value_from_integer(spec->variables.items[variable].type, at->params[i]);
    }
    return point;
}

static PointOutcome host_outcome(const Host *host) {
    if (host->evaluator.has_faulted || evaluator_gave_up(&host->evaluator) || host->has_bad_size)
        return POINT_FAULTED;
    if (host->is_refused)
        return POINT_REFUSED;
    return point_integer(host->point, host->point->spec->is_launched) ? POINT_LAUNCHES
                                                                      : POINT_SKIPS;
}

Point *point_resolve(Arena *arena, const Spec *spec, const Case *at, Report *report) {
    Point *point = point_start(arena, spec, at);
    Host host = {.arena = arena, .point = point, .report = report};
    host.evaluator = (Evaluator){.point = point,
                                 .variables = point->variables,
                                 .steps_left = HOST_ITERATION_LIMIT,
                                 .on_fault = report_fault,
                                 .on_failed = report_failed,
                                 .context = &host};
    evaluate_block(&host.evaluator, &spec->host);
    if (evaluator_gave_up(&host.evaluator))
        report_long_loop(&host);
    for (int field = 0; field < LAUNCH_FIELD_COUNT; field++)
        point->launch[field] = point_integer(point, spec->launch[field]);
    point->shared_starts = address_lay_out_shared(arena, point);
    point->outcome = host_outcome(&host);
    return point;
}

int64_t point_integer(const Point *point, VariableId variable) {
    return variable == NO_VARIABLE ? 0 : (int64_t)point->variables[variable].bits;
}

size_t param_choices_below(const Param *param, Wide value) {
    size_t low = 0, high = param->choices.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (param->choices.items[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool param_allows(const Param *param, int64_t value) {
    if (value < param->min || value > param->max || value % param->multiple_of != 0)
        return false;
    size_t place = param_choices_below(param, value);
    return !param->choices.count ||
           (place < param->choices.count && param->choices.items[place] == value);
}

// An assumption that cannot be worked out, as when it divides by zero, is not met.
const Code *spec_unmet_assumption(const Spec *spec, const int64_t *params) {
    if (spec->assumptions.count == 0)
        return NULL;
    Arena *arena = arena_new();
    Case at = {.params = params};
    Point *point = point_start(arena, spec, &at);
    Evaluator evaluator = {point, point->variables, .steps_left = HOST_ITERATION_LIMIT};
    const Code *unmet = NULL;
    array_each (assumption, &spec->assumptions)
        if (!unmet && (!evaluate_code(&evaluator, assumption).bits || evaluator.has_faulted))
            unmet = assumption;
    arena_free(arena);
    return unmet;
}
