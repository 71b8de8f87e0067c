// Attempts a box as a whole. What that leaves open is tried by concrete runs, at single points, and
// for each value of a small param.
#include "verify/driver/driver.h"

#include <string.h>

#include "verify/confirm/search.h"
#include "verify/solve/logic/interval.h"

enum {
    MOST_ATTEMPTS = 96,
    MOST_CONFINING_ROUNDS = 3,
};

typedef struct Driver {
    Prover *prover;
    Results *results;
    unsigned last_attempt;
    bool is_host_only;
} Driver;

static size_t claim_count(const Driver *driver) {
    return driver->prover->spec->claims.count;
}

static bool is_open(const Driver *driver, const OpenObligation *open, size_t claim) {
    return open[claim].message && !driver->results->entries[claim].violation;
}

// The open claims that a narrower box may settle. Beside a violation, none is worth the time.
static bool *worth_pursuing(const Driver *driver, const OpenObligation *open) {
    if (results_smallest(driver->results) || control_should_stop(driver->prover->control))
        return NULL;
    bool *wanted = arena_array(driver->prover->arena, bool, claim_count(driver)), has_any = false;
    for (size_t claim = 0; claim < claim_count(driver); claim++)
        has_any |= wanted[claim] = is_open(driver, open, claim) && !open[claim].rests_on_data;
    return has_any ? wanted : NULL;
}

static OpenObligation *examine(Driver *driver, const Box *box, const bool *wanted, bool is_retry);

// A claim is given up at the first value that leaves it open.
static OpenObligation *examine_apart(Driver *driver, const Box *box, size_t param,
                                     const bool *wanted, bool is_retry) {
    Arena *arena = driver->prover->arena;
    const Param *range = &box->params[param];
    OpenObligation *open = arena_array(arena, OpenObligation, claim_count(driver));
    bool *left = arena_copy(arena, wanted, claim_count(driver), sizeof *wanted), has_any = true;
    for (Wide place = 0; place < param_value_count(range) && has_any; place++) {
        Box part, earlier;
        int64_t value = param_value(range, place);
        box_narrow(arena, box, param, value, value, &part);
        const OpenObligation *found = examine(driver, &part, left, is_retry);
        has_any = false;
        for (size_t claim = 0; claim < claim_count(driver); claim++) {
            if (found[claim].message && !open[claim].message &&
                box_narrow(arena, box, param, range->min, (Wide)value - 1, &earlier))
                driver->results->entries[claim].proved_for =
                    box_text(driver->results->arena, driver->prover->spec, &earlier);
            if (found[claim].message && !open_affects_others(&open[claim]))
                open[claim] = found[claim];
            // Another value may have a smaller violation, but will not make this one go away.
            left[claim] &= !is_retry || !open_affects_others(&found[claim]);
            has_any |= left[claim];
        }
    }
    return open;
}

// Concrete runs may find the violation behind an open claim. If they cover every point, they are a
// proof.
static void run_for_answers(Driver *driver, const Box *box, OpenObligation *open,
                            bool runs_may_prove) {
    bool is_needed = false;
    for (size_t claim = 0; claim < claim_count(driver); claim++)
        is_needed |= is_open(driver, open, claim) && !open[claim].is_contained;
    bool is_point = box_point_count(box) == 1;
    if (!is_needed || (!is_point && results_smallest(driver->results)))
        return;
    array_each (at, &driver->prover->spec->cases)
        if (!is_point && box_contains(box, at->params))
            search_case(driver->prover->runner, driver->results, at, SEARCH_STEPS / 4);
    if (search_box(driver->prover->runner, box, driver->results,
                   is_point ? LAUNCH_STEPS : SEARCH_STEPS) &&
        runs_may_prove)
        for (size_t claim = 0; claim < claim_count(driver); claim++)
            if (is_open(driver, open, claim))
                open[claim] = (OpenObligation){0};
}

// With every param pinned, the host's loops and floats are worked out exactly, and most products
// are linear. Returns whether it found a smaller violation.
static bool examine_point(Driver *driver, const Box *box, const int64_t *params,
                          const bool *wanted) {
    const Finding *before = results_smallest(driver->results);
    Box point = *box;
    for (size_t i = 0; i < box->count; i++) {
        Box wider = point;
        box_narrow(driver->prover->arena, &wider, i, params[i], params[i], &point);
    }
    if (!spec_unmet_assumption(driver->prover->spec, params))
        examine(driver, &point, wanted, true);
    return results_smallest(driver->results) != before;
}

// A value that is too large for its type mostly shows at the largest params. If those fail, each
// param in turn is bisected back to the smallest that does.
static void examine_far_corner(Driver *driver, const Box *box, const bool *wanted) {
    int64_t *params = arena_array(driver->prover->arena, int64_t, box->count);
    for (size_t i = 0; i < box->count; i++)
        params[i] = param_nearest(&box->params[i], param_value_count(&box->params[i]) - 1);
    if (!examine_point(driver, box, params, wanted) || driver->results->order.descends)
        return;
    for (size_t place = 0; place < box->count; place++) {
        size_t i = order_param(driver->results->order, place);
        Wide low = 0, high = param_rank(&box->params[i], params[i]);
        while (low < high && driver->prover->attempts < driver->last_attempt &&
               !control_should_stop(driver->prover->control)) {
            Wide middle = low + (high - low) / 2;
            params[i] = param_nearest(&box->params[i], middle);
            if (examine_point(driver, box, params, wanted))
                high = middle;
            else
                low = middle + 1;
        }
        params[i] = param_nearest(&box->params[i], high);
    }
}

static void examine_points(Driver *driver, const Attempt *attempt) {
    const Box *box = attempt->box;
    array_each (params, &attempt->hint_points)
        if (worth_pursuing(driver, attempt->open))
            examine_point(driver, box, *params, attempt->wanted);
    const bool *wanted = worth_pursuing(driver, attempt->open);
    if (wanted)
        examine_far_corner(driver, box, wanted);
}

static OpenObligation *examine(Driver *driver, const Box *box, const bool *wanted, bool is_retry) {
    Prover *prover = driver->prover;
    size_t param = box_param_to_split(box, true);
    if (param < box->count)
        return examine_apart(driver, box, param, wanted, is_retry);

    Attempt attempt = attempt_open(prover, box, driver->results);
    attempt.wanted = wanted;
    OpenObligation *open = attempt.open =
        arena_array(prover->arena, OpenObligation, claim_count(driver));
    bool runs_may_prove = attempt_prove(&attempt, driver->is_host_only);
    attempt_close(&attempt);
    if (prover->is_symbolic_only)
        return open;
    if (!is_retry)
        run_for_answers(driver, box, open, runs_may_prove);
    if (!is_retry && box_point_count(box) > 1)
        examine_points(driver, &attempt);

    const bool *pursued = worth_pursuing(driver, open);
    param = box_param_to_split(box, false);
    if (!pursued || param == box->count ||
        prover->attempts + param_value_count(&box->params[param]) > driver->last_attempt)
        return open;
    const OpenObligation *left = examine_apart(driver, box, param, pursued, true);
    for (size_t claim = 0; claim < claim_count(driver); claim++)
        if (pursued[claim] && !left[claim].message)
            open[claim] = (OpenObligation){0};
    return open;
}

static bool is_usage(Check check) {
    return check == CHECK_COVERAGE || check == CHECK_OVERLAP;
}

// Past a known overflow nothing about the kernel can be proved, and wrapped values make the hardest
// queries of all. It is enough to look for smaller violations.
static bool lies_below_overflow(Prover *prover, const Box *box, const Results *results,
                                Box *below) {
    const Finding *overflow =
        results->entries[claim_find(prover->spec, CHECK_OVERFLOW, NULL)].violation;
    if (!overflow || !box->count || results->order.descends)
        return false;
    size_t param = results->order.first;
    Wide size = wide_abs(overflow->at->params[param]);
    return size < box->params[param].max &&
           box_narrow(prover->arena, box, param, -size, size, below);
}

// Whether an open overflow or table access holds up claims that may have nothing to do with it.
static bool has_remote_premise(const Results *results) {
    const Spec *spec = results->spec;
    for (size_t claim = 0; claim < spec->claims.count; claim++)
        if (spec->claims.items[claim].check != CHECK_COVERAGE &&
            check_is_provable(spec->claims.items[claim].check) &&
            results_missing_premise(results, &spec->claims.items[claim]))
            return true;
    return false;
}

// Proves the claims again without supposing what was left open, so that an `unknown` stays with the
// claims that it reaches.
static void confine_open_obligations(Driver *driver, const Box *box, const bool *wanted) {
    Prover *prover = driver->prover;
    Results *results = driver->results;
    for (int round = 0; round < MOST_CONFINING_ROUNDS && has_remote_premise(results) &&
                        !results_smallest(results) && !control_should_stop(prover->control);
         round++) {
        size_t before = prover->distrusted.count;
        array_each (source, &prover->unproved)
            map_add(&prover->distrusted, (uintptr_t)*source);
        if (prover->distrusted.count == before)
            break;
        results->host_may_overflow = false;
        memset(results->is_followed, 0, prover->spec->buffers.count * sizeof(bool));
        const OpenObligation *open = examine(driver, box, wanted, true);
        for (size_t claim = 0; claim < claim_count(driver); claim++) {
            OpenObligation *kept = &results->entries[claim].open;
            if (!kept->message || !open[claim].message) // else the first reason is the nearer one
                *kept = open[claim];
            kept->is_contained = open[claim].is_contained;
        }
    }
    prover->distrusted = (Map){.arena = prover->arena};
    prover->unproved.count = 0;
}

void driver_decide_box(Prover *prover, const Box *box, Results *results) {
    const Spec *spec = prover->spec;
    Driver driver = {prover, results, .last_attempt = prover->attempts + MOST_ATTEMPTS};
    bool *wanted = arena_array(prover->arena, bool, spec->claims.count), has_usage = false;
    for (size_t claim = 0; claim < spec->claims.count; claim++) {
        wanted[claim] = check_is_provable(spec->claims.items[claim].check);
        has_usage |= is_usage(spec->claims.items[claim].check);
    }
    // A proof of a false claim fails slowly, and most of them fail at small sizes.
    if (has_usage && !prover->is_symbolic_only)
        search_box(prover->runner, box, results, QUICK_SEARCH_STEPS);
    Box below;
    driver.is_host_only = lies_below_overflow(prover, box, results, &below);
    const OpenObligation *open = examine(&driver, box, wanted, false);
    if (driver.is_host_only) {
        driver.is_host_only = false;
        examine(&driver, &below, wanted, false);
    }
    for (size_t claim = 0; claim < spec->claims.count; claim++) {
        results->entries[claim].open = open[claim];
        if (is_usage(spec->claims.items[claim].check) && results->entries[claim].violation)
            search_smaller(prover->runner, box, results, claim, SEARCH_STEPS / 4);
    }
    confine_open_obligations(&driver, box, wanted);
    if (prover->order)
        order_decide_box(prover->order, box, results);
}

const int64_t *driver_find_least(Prover *prover, const Box *box, size_t param, bool *is_empty) {
    const Spec *spec = prover->spec;
    int64_t *params = arena_array(prover->arena, int64_t, box->count);
    for (size_t i = 0; i < box->count; i++)
        params[i] = box->params[i].min;
    *is_empty = false;
    if (!spec_unmet_assumption(spec, params))
        return params;

    Results results = results_new(prover->arena, spec, (Order){param, false});
    Attempt attempt = attempt_open(prover, box, &results);
    const Formula *never = formula_bool(attempt.logic, false);
    Valuation *point = confirm_smallest_point(&attempt.confirmer, 0, never, (Terms){0}).valuation;
    const Case *at = point ? confirm_case(&attempt.confirmer, point) : NULL;
    params = at ? arena_copy(prover->arena, at->params, box->count, sizeof *params) : NULL;
    *is_empty = !at && (box_point_count(box) == 1 ||
                        solver_prove(attempt.solver, "assumptions", never, EFFORT_HEAVY));
    attempt_close(&attempt);
    return params;
}

const int64_t *driver_find_params(Prover *prover, const Box *box, bool *is_empty) {
    return driver_find_least(prover, box, 0, is_empty);
}
