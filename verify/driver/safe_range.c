// Finds the largest set of one param's values over which every claim is proved: a range, or the
// multiples of a number in a range.
#include <inttypes.h>
#include <string.h>

#include "verify/confirm/search.h"
#include "verify/driver/driver.h"
#include "verify/solve/logic/interval.h"

enum {
    MOST_PARAMS_TRIED = 3,
    MOST_NARROWINGS = 8,
    MOST_RAISINGS = 2,
    LARGEST_MULTIPLE = 4096,
    FEW_MULTIPLES = 8,
    MOST_STAGE_MULTIPLE = 16,
    MOST_MULTIPLES_ATTEMPTED = 3,
};

// The value of the param, among the violations, that the order puts first.
static int64_t first_failure(const Results *results, Order order) {
    Results ordered = *results;
    ordered.order = order;
    return results_smallest(&ordered)->at->params[order.first];
}

static void merge_violations(Results *into, const Results *from) {
    for (size_t claim = 0; claim < from->spec->claims.count; claim++)
        if (from->entries[claim].violation)
            results_keep(into, claim, from->entries[claim].violation);
}

typedef enum Outcome { OUTCOME_SAFE, OUTCOME_FAILS, OUTCOME_OPEN } Outcome;

// A lower bound is of use against a few sizes that are too small. One that is far up only marks the
// last of many failures.
static bool keeps_most(const Box *whole, const Box *part, size_t param) {
    return 2 * param_value_count(&part->params[param]) >= param_value_count(&whole->params[param]);
}

// Cuts `whole` off at one failure after another: below it, or above it if the order descends.
static Outcome narrow_until_safe(Prover *prover, Results *results, const Box *whole, Order order,
                                 Wide failure, Box *safe) {
    for (int round = 0; round < (order.descends ? MOST_RAISINGS : MOST_NARROWINGS); round++) {
        bool is_empty;
        if (!box_narrow(prover->arena, whole, order.first, order.descends ? failure + 1 : INT64_MIN,
                        order.descends ? INT64_MAX : failure - 1, safe) ||
            (order.descends && !keeps_most(whole, safe, order.first)) ||
            (whole->params != prover->spec->params.items &&
             param_value_count(&safe->params[order.first]) < FEW_MULTIPLES) ||
            !driver_find_params(prover, safe, &is_empty))
            return OUTCOME_FAILS;
        Results inner = results_new(prover->arena, prover->spec, order);
        driver_decide_box(prover, safe, &inner);
        if (!results_smallest(&inner)) {
            if (!results_is_clean(&inner) || !order_is_mended(results, &inner))
                return OUTCOME_OPEN;
            order_keep_safe(results, &inner, safe);
            return OUTCOME_SAFE;
        }
        merge_violations(results, &inner);
        failure = first_failure(&inner, order);
    }
    return OUTCOME_FAILS;
}

// ---- Guards

static const char *literal(Arena *arena, int64_t value) {
    return arena_format(arena, "%" PRId64 "%s", value,
                        value > INT32_MAX || value < -INT32_MAX ? "LL" : "");
}

static void add_conjunct(Text *guard, const char *conjunct) {
    text_add(guard, strpbrk(conjunct, "|?,") ? "%s(%s)" : "%s%s", guard->length ? " && " : "",
             conjunct);
}

// The proof holds only where the assumptions do, so the guard repeats them.
static SafeRange range_of(Prover *prover, const Box *safe, size_t index) {
    const Spec *spec = prover->spec;
    Arena *arena = prover->arena;
    const Param *param = &safe->params[index], *whole = &spec->params.items[index];
    SafeRange range = {param->name, param->min, param->max, .multiple_of = 0};
    Text guard = {.arena = arena};
    if (param->multiple_of != whole->multiple_of) {
        range.multiple_of = param->multiple_of;
        add_conjunct(
            &guard, arena_format(arena, "%s %% %" PRId64 " == 0", param->name, param->multiple_of));
    }
    if ((Wide)param->min - whole->min >= param->multiple_of)
        add_conjunct(&guard,
                     arena_format(arena, "%s >= %s", param->name, literal(arena, param->min)));
    if ((Wide)whole->max - param->max >= param->multiple_of)
        add_conjunct(&guard,
                     arena_format(arena, "%s <= %s", param->name, literal(arena, param->max)));
    array_each (assumption, &spec->assumptions)
        if (!spec->is_plan && assumption->value->span.length)
            add_conjunct(&guard, span_text(arena, assumption->value->span));
    const int64_t *least =
        param->min >= 0 ? driver_find_least(prover, safe, index, &(bool){0}) : NULL;
    range.min = least ? least[index] : range.min;
    range.guard = text_string(&guard);
    return range;
}

// ---- Ranges

// Gaps and overlaps at the least size tend to come back at larger ones.
static bool may_be_too_small(const Results *results) {
    for (size_t claim = 0; claim < results->spec->claims.count; claim++) {
        const Finding *finding = results->entries[claim].violation;
        if (finding && (finding->check == CHECK_COVERAGE || finding->check == CHECK_OVERLAP))
            return false;
    }
    return true;
}

// Returns the param that it narrowed, or their count.
static size_t find_range(Prover *prover, Results *results, Box *safe) {
    const Spec *spec = prover->spec;
    Box whole = box_whole(spec);
    for (int descends = 0; descends < 2 && (!descends || may_be_too_small(results)); descends++)
        for (size_t param = 0, tried = 0; param < whole.count && tried < MOST_PARAMS_TRIED;
             param++) {
            Order order = {param, descends};
            const Param *range = &whole.params[param];
            bool fails_at_least = first_failure(results, (Order){param, false}) == range->min;
            if (fails_at_least != order.descends || range->min == range->max ||
                control_should_stop(prover->control))
                continue;
            tried++;
            // What defeats the proof in one narrower box mostly does so in the others.
            Outcome outcome = narrow_until_safe(prover, results, &whole, order,
                                                first_failure(results, order), safe);
            if (outcome != OUTCOME_FAILS)
                return outcome == OUTCOME_SAFE ? param : whole.count;
        }
    return whole.count;
}

// ---- Multiples

typedef enum Screening { SCREENING_FAILS, SCREENING_PASSES, SCREENING_TOO_LARGE } Screening;

// Runs the smallest failing case with the param raised to a multiple. If that is no cure, it mostly
// fails again.
static Screening run_at_multiple(Prover *prover, const Results *results, const Box *box,
                                 size_t param) {
    const Param *range = &box->params[param];
    int64_t *params = arena_copy(prover->arena, results_smallest(results)->at->params, box->count,
                                 sizeof *params);
    Wide place = wide_max(-wide_floor_div((Wide)range->min - params[param], range->multiple_of), 0);
    params[param] = param_value(range, wide_min(place, param_value_count(range) - 1));
    Results found = results_new(prover->arena, prover->spec, (Order){0});
    bool has_ended =
        search_case(prover->runner, &found, &(Case){.params = params}, QUICK_SEARCH_STEPS);
    return results_smallest(&found) ? SCREENING_FAILS
           : has_ended              ? SCREENING_PASSES
                                    : SCREENING_TOO_LARGE;
}

// Whether enough of the multiples are left, and none of the first few is known to fail.
static bool may_be_safe(const Results *results, const Box *box, size_t param) {
    const Param *range = &box->params[param];
    for (size_t claim = 0; claim < results->spec->claims.count; claim++) {
        const Finding *known = results->entries[claim].violation;
        if (known && param_allows(range, known->at->params[param]) &&
            param_place(range, known->at->params[param]) < FEW_MULTIPLES)
            return false;
    }
    return param_value_count(range) >= FEW_MULTIPLES;
}

static Screening screen_multiples(Prover *prover, const Results *results, const Box *box,
                                  size_t param) {
    if (prover->is_symbolic_only)
        return SCREENING_PASSES;
    Screening screening = run_at_multiple(prover, results, box, param);
    return screening == SCREENING_PASSES &&
                   search_finds_violation(prover->runner, box, QUICK_SEARCH_STEPS / 4)
               ? SCREENING_FAILS
               : screening;
}

// Tiles and vectors are a power of two long, or three times that: 2, 3, 4, 6, 8, 12 and so on.
static int64_t next_multiple(int64_t multiple) {
    return multiple % 3 ? multiple / 2 * 3 : multiple / 3 * 4;
}

// Returns the param that it narrowed, or their count. Multiples that are too large to run are left
// to a second round, since those of a param that has nothing to do with the failure are among them.
static size_t find_multiples(Prover *prover, Results *results, Box *safe) {
    Box whole = box_whole(prover->spec), box;
    unsigned attempted = 0;
    int64_t too_large[MOST_PARAMS_TRIED] = {0}; // the least such multiple, if there is one
    for (int is_late = 0; is_late < 2; is_late++)
        for (int64_t multiple = 2; multiple <= LARGEST_MULTIPLE; multiple = next_multiple(multiple))
            for (size_t param = 0; param < whole.count && param < MOST_PARAMS_TRIED; param++) {
                if (attempted == MOST_MULTIPLES_ATTEMPTED || control_should_stop(prover->control) ||
                    (too_large[param] && multiple >= too_large[param]) != is_late ||
                    !box_keep_multiples(prover->arena, &whole, param, multiple, &box) ||
                    !may_be_safe(results, &box, param))
                    continue;
                Screening screening =
                    is_late ? SCREENING_PASSES : screen_multiples(prover, results, &box, param);
                if (screening == SCREENING_TOO_LARGE)
                    too_large[param] = multiple;
                if (screening != SCREENING_PASSES)
                    continue;
                attempted++;
                Outcome outcome = narrow_until_safe(prover, results, &box, (Order){param, false},
                                                    (Wide)INT64_MAX + 1, safe);
                if (outcome != OUTCOME_FAILS)
                    return outcome == OUTCOME_SAFE ? param : whole.count;
            }
    return whole.count;
}

// A partial tile shows as a stray, missing or misaligned access, and does so at a small size.
static bool may_be_partial_tile(const Results *results) {
    const Finding *smallest = results_smallest(results);
    for (size_t i = 0; i < results->spec->params.count; i++)
        if (param_rank(&results->spec->params.items[i], smallest->at->params[i]) > LARGEST_MULTIPLE)
            return false;
    return !results->spec->is_plan && smallest->check != CHECK_OVERFLOW &&
           check_needs(smallest->check) == EVIDENCE_THREADS;
}

static bool all_others_fail(Prover *prover, const Box *whole, const Box *safe, size_t param) {
    for (Wide place = 0; place < param_value_count(&whole->params[param]); place++) {
        int64_t value = param_value(&whole->params[param], place);
        if (param_allows(&safe->params[param], value))
            continue;
        Box one;
        box_narrow(prover->arena, whole, param, value, value, &one);
        Results inner = results_new(prover->arena, prover->spec, (Order){param, false});
        driver_decide_box(prover, &one, &inner);
        if (!results_smallest(&inner))
            return false;
    }
    return true;
}

// A ring that several groups take turns at needs a number of stages that suits them. Returns the
// param that it narrowed, or their count.
static size_t find_stages(Prover *prover, Results *results, Box *safe) {
    Box whole = box_whole(prover->spec);
    size_t param = box_param_to_split(&whole, false);
    if (param == whole.count || check_needs(results_smallest(results)->check) != EVIDENCE_SCHEDULE)
        return whole.count;
    for (int64_t multiple = 2;
         2 * multiple <= whole.params[param].max && multiple <= MOST_STAGE_MULTIPLE;
         multiple = next_multiple(multiple)) {
        bool is_empty;
        if (multiple % whole.params[param].multiple_of ||
            !box_keep_multiples(prover->arena, &whole, param, multiple, safe) ||
            param_allows(&safe->params[param], results_smallest(results)->at->params[param]) ||
            !driver_find_params(prover, safe, &is_empty))
            continue;
        Results inner = results_new(prover->arena, prover->spec, (Order){param, false});
        driver_decide_box(prover, safe, &inner);
        if (results_smallest(&inner))
            continue;
        if (!results_is_clean(&inner) || !order_is_mended(results, &inner))
            break;
        order_keep_safe(results, &inner, safe);
        results->has_exact_range = all_others_fail(prover, &whole, safe, param);
        return param;
    }
    return whole.count;
}

SafeRange driver_safe_range(Prover *prover, Results *results) {
    size_t none = prover->spec->params.count;
    Box range, multiples;
    size_t param = find_range(prover, results, &range);
    if (param == none)
        param = find_stages(prover, results, &range);
    size_t other =
        may_be_partial_tile(results) ? find_multiples(prover, results, &multiples) : none;
    if (other != none && (param == none || param_value_count(&multiples.params[other]) >
                                               param_value_count(&range.params[param])))
        return range_of(prover, &multiples, other);
    return param == none ? (SafeRange){0} : range_of(prover, &range, param);
}
