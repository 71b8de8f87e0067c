// Attempts a box as a whole, and what the solver leaves open for each value of a small param.
#include <math.h>

#include "verify/order/data/data.h"
#include "verify/order/prover.h"

enum { MOST_ATTEMPTS = 48 };

// Unless one of the checks is required, they get this share of the time that the others leave, and
// no more than so many seconds.
static const double TIME_SHARE = 0.5, MOST_SECONDS = 30;

OrderProver *order_prover_new(Prover *prover, const VerifyOptions *options) {
    OrderProver *order = arena_make(prover->arena, OrderProver);
    *order = (OrderProver){prover, options, .seconds_left = MOST_SECONDS};
    return order;
}

static bool is_required(const OrderProver *order, Check check) {
    return order->options->required >> check & 1;
}

// Every other check of the kernel must hold, but for those that only count or assert.
static const char *missing_premise(const Results *results) {
    const Spec *spec = results->spec;
    for (size_t claim = 0; claim < spec->claims.count; claim++) {
        const ClaimResult *entry = &results->entries[claim];
        Check check = spec->claims.items[claim].check;
        if (check_is_about_order(check) || check == CHECK_COVERAGE || check == CHECK_OVERLAP ||
            check == CHECK_ASSERT)
            continue;
        if (entry->violation || (check == CHECK_OVERFLOW ? open_affects_others(&entry->open)
                                                         : entry->open.message != NULL))
            return arena_format(results->arena, "a proof needs `%s` to be proved first",
                                check_name(check));
    }
    return NULL;
}

// ---- Boxes

static bool any_may_split(const Spec *spec, const Standing *standings) {
    for (size_t claim = 0; claim < spec->claims.count; claim++)
        if (standings[claim].may_split)
            return true;
    return false;
}

static void examine(OrderProver *order, const Box *box, Results *results, Standing *standings);

// A claim is given up at the first value that leaves it open.
static void examine_apart(OrderProver *order, const Box *box, size_t param, Results *results,
                          Standing *standings) {
    const Spec *spec = results->spec;
    Arena *arena = order->prover->arena;
    const Param *range = &box->params[param];
    for (Wide place = 0; place < param_value_count(range) && any_may_split(spec, standings);
         place++) {
        Box part;
        int64_t value = param_value(range, place);
        box_narrow(arena, box, param, value, value, &part);
        Standing *found = arena_copy(arena, standings, spec->claims.count, sizeof *found);
        examine(order, &part, results, found);
        for (size_t claim = 0; claim < spec->claims.count; claim++)
            if (standings[claim].may_split && found[claim].doubt)
                standings[claim] = (Standing){found[claim].doubt, false};
    }
    for (size_t claim = 0; claim < spec->claims.count; claim++)
        if (standings[claim].may_split)
            standings[claim] = (Standing){0};
}

static void examine(OrderProver *order, const Box *box, Results *results, Standing *standings) {
    size_t param = box_param_to_split(box, true);
    if (param == box->count) {
        order->attempts_left -= order->attempts_left > 0;
        order_attempt(order, box, results, standings);
        param = box_param_to_split(box, false);
        if (param == box->count || param_value_count(&box->params[param]) > order->attempts_left ||
            order->prover->is_symbolic_only || control_should_stop(&order->control) ||
            leads_smallest(results) < results->spec->claims.count)
            return;
    }
    examine_apart(order, box, param, results, standings);
}

static void start_clock(OrderProver *order) {
    const Control *control = order->prover->control;
    bool has_required = false;
    for (Check check = 0; check < CHECK_COUNT; check++)
        has_required |= check_is_about_order(check) && is_required(order, check);
    if (control->deadline > 0)
        order->seconds_left =
            fmin(order->seconds_left, TIME_SHARE * (control->deadline - clock_seconds()));
    order->control =
        has_required ? *control : control_within(control, fmax(order->seconds_left, 0));
}

void order_decide_box(OrderProver *order, const Box *box, Results *results) {
    const Spec *spec = results->spec;
    if (!spec->roles.count)
        return;
    const char *premise = missing_premise(results);
    Standing *standings = arena_array(order->prover->arena, Standing, spec->claims.count);
    for (size_t claim = 0; claim < spec->claims.count; claim++)
        if (check_is_about_order(spec->claims.items[claim].check))
            standings[claim] = (Standing){premise ? premise : "it was not tried", !premise};
    if (!premise) {
        bool follows_data = false;
        array_each (buffer, &spec->buffers)
            follows_data |= origin_is_plain(buffer);
        if (!order->analysis)
            order->analysis = analysis_for_order(order->prover->analysis, follows_data);
        start_clock(order);
        double started = clock_seconds();
        order->attempts_left = MOST_ATTEMPTS;
        order->tried.count = order->misses = 0;
        if (!leads_recur(&(Leads){order, {.box = box, .results = results}, .check = CHECK_RACE}))
            examine(order, box, results, standings);
        size_t smallest = leads_smallest(results);
        if (!order->failure && smallest < spec->claims.count)
            order->failure = results->entries[smallest].violation;
        order->seconds_left -= clock_seconds() - started;
    }
    for (size_t claim = 0; claim < spec->claims.count; claim++)
        if (check_is_about_order(spec->claims.items[claim].check)) {
            results->entries[claim].undecided = standings[claim].doubt;
            results->entries[claim].is_proved = !standings[claim].doubt;
        }
}

// ---- Answers

bool order_is_mended(const Results *broken, const Results *narrower) {
    const Spec *spec = broken->spec;
    for (size_t claim = 0; claim < spec->claims.count; claim++)
        if (check_is_about_order(spec->claims.items[claim].check) &&
            broken->entries[claim].violation && !narrower->entries[claim].is_proved)
            return false;
    return true;
}

void order_keep_safe(Results *results, const Results *narrower, const Box *safe) {
    const Spec *spec = results->spec;
    for (size_t claim = 0; claim < spec->claims.count; claim++) {
        ClaimResult *entry = &results->entries[claim];
        if (!check_is_about_order(spec->claims.items[claim].check))
            continue;
        entry->undecided = narrower->entries[claim].undecided;
        entry->proved_for =
            narrower->entries[claim].is_proved ? box_text(results->arena, spec, safe) : NULL;
    }
}

void order_report(const OrderProver *order, const Results *results, size_t index, Report *report) {
    const Claim *claim = &results->spec->claims.items[index];
    const ClaimResult *entry = &results->entries[index];
    size_t smallest = leads_smallest(results);
    const char *reason = entry->undecided ? entry->undecided : "it was not tried";
    if (smallest < results->spec->claims.count)
        reason = arena_format(report->arena, "not proved while `%s` is violated",
                              check_name(results->spec->claims.items[smallest].check));
    else if (entry->proved_for)
        reason = arena_format(report->arena, "proved only where %s", entry->proved_for);
    if (entry->is_proved)
        report_add(report, claim->check, claim->subject, STATUS_PROVED, (Span){0}, "%s", "")
            ->message = NULL;
    else
        report_add(report, claim->check, claim->subject,
                   is_required(order, claim->check) ? STATUS_UNKNOWN : STATUS_SKIPPED, (Span){0},
                   "%s", reason);
}
