#include "verify/solve/logic/search.h"

#include "verify/solve/logic/abstraction.h"
#include "verify/solve/logic/definitions.h"
#include "verify/solve/logic/normalize.h"
#include "verify/solve/logic/sample.h"
#include "verify/solve/logic/store.h"

// A round is one linear check. Steps are Z3's own units, of which it does some 30 million a second.
typedef struct Budget {
    int64_t steps;
    int rounds;
} Budget;

static const Budget budgets[] = {
    [EFFORT_LIGHT] = {2000000, 100},
    [EFFORT_NORMAL] = {15000000, 600},
    [EFFORT_HEAVY] = {75000000, 3000},
};

static const Budget core_budget = {500000, 30}, short_budget = {400000, 20};

enum {
    SAMPLES = 96,
    MANY_SAMPLES = 2000,
    ROUNDS_TO_SAMPLING = 4,
    ROUNDS_BETWEEN_GUESSES = 12,
    ROUNDS_TO_STALL = 24,
    SECOND_GROWTH_AT = 8,
    MOST_UNDECIDED_BOUNDS = 6,
};

typedef struct Searcher {
    Logic *logic;
    const ModelSearch *search;
    Problem problem;
    Abstraction *abstraction;
    Budget budget;
    unsigned guesses, stalls, undecided_bounds;
    const Formula *limits; // what minimizing asks of a point, over the original variables
    Valuation *best;
} Searcher;

// ---- From a model to a point

static Valuation *model_valuation(const Searcher *searcher) {
    const Abstraction *abstraction = searcher->abstraction;
    Valuation *model = valuation_new(searcher->logic->arena);
    array_each (atom, &abstraction->atoms) {
        TableValue entry = {.table = (*atom)->table};
        if (!linear_value(abstraction->linear, (*atom)->term, &entry.value))
            continue;
        if ((*atom)->kind == ATOM_VARIABLE)
            valuation_set(model, (*atom)->term, entry.value);
        if (entry.table && linear_value(abstraction->linear, (*atom)->left, &entry.index))
            valuation_set_entry(model, entry);
    }
    return model;
}

static void accept_point(Searcher *searcher, Valuation *point) {
    searcher->best = point;
    searcher->search->found(searcher->search->listener, point);
}

// Takes the model's values for the variables, if they satisfy the formula itself.
static bool accept_model(Searcher *searcher) {
    const ModelSearch *search = searcher->search;
    Valuation *model = model_valuation(searcher);
    Valuation *point = valuation_new(searcher->logic->arena);
    for (size_t i = 0; i < search->variables.count; i++) {
        Interval range = search->variables.items[i]->range;
        Wide value;
        if (!valuation_term(model, searcher->problem.tracked.items[i], &value) ||
            value < range.low || value > range.high)
            return false;
        valuation_set(point, search->variables.items[i], value);
    }
    array_each (entry, valuation_entries(model))
        valuation_set_entry(point, *entry);
    if (!valuation_satisfies(point, search->formula) ||
        !valuation_satisfies(point, searcher->limits) || !table_entries_are_possible(point))
        return false;
    accept_point(searcher, point);
    return true;
}

// ---- Refinement

static LinearAnswer check(Searcher *searcher, const Formula *condition) {
    if (searcher->budget.rounds-- <= 0)
        return LINEAR_UNKNOWN;
    return linear_check(searcher->abstraction->linear, condition, &searcher->budget.steps);
}

// With one factor of each product held still, the linear problem is exact.
static bool guess_factors(Searcher *searcher, const Formula *fixed) {
    return check(searcher, fixed) == LINEAR_SAT && accept_model(searcher);
}

// No product of inequalities rules the model out.
static void overcome_stall(Searcher *searcher) {
    Abstraction *abstraction = searcher->abstraction;
    if (lemmas_add_bits(abstraction))
        return;
    searcher->stalls++;
    if (searcher->stalls > 1)
        lemmas_add_tangents(abstraction);
    if (searcher->stalls == 1 || searcher->stalls == SECOND_GROWTH_AT)
        abstraction_grow(abstraction);
}

static bool guess_point(Searcher *searcher, unsigned attempts) {
    Logic *logic = searcher->logic;
    Valuation *point = sample_point(
        logic, formula_and(logic, searcher->limits, searcher->search->formula), attempts);
    if (point)
        accept_point(searcher, point);
    return point != NULL;
}

static LinearAnswer refine(Searcher *searcher) {
    Abstraction *abstraction = searcher->abstraction;
    for (unsigned round = 1;; round++) {
        LinearAnswer answer = check(searcher, searcher->logic->truth);
        if (answer != LINEAR_SAT || accept_model(searcher))
            return answer;
        if (round == ROUNDS_TO_SAMPLING && guess_point(searcher, MANY_SAMPLES))
            return LINEAR_SAT;
        // Once there is a point, a smaller one is likely to exist, so guesses come sooner.
        bool stalled = !lemmas_add_products(abstraction) || round % ROUNDS_TO_STALL == 0;
        if (!stalled && round % (searcher->best ? 2 : ROUNDS_BETWEEN_GUESSES))
            continue;
        const Formula *fixed = lemmas_fix_factors(abstraction, searcher->guesses++);
        if (stalled)
            overcome_stall(searcher);
        if (guess_factors(searcher, fixed))
            return LINEAR_SAT;
    }
}

// ---- Cases

static void pose(Searcher *searcher, Problem problem) {
    searcher->problem = problem;
    searcher->abstraction = abstraction_new(searcher->logic);
    searcher->stalls = 0;
    abstraction_assert(searcher->abstraction,
                       formula_and(searcher->logic, problem.premise, problem.failure));
}

// Products that have nothing to do with the conclusion would get lemmas too, so a short try without
// them comes first.
static bool core_is_unsolvable(Searcher *searcher, Problem problem) {
    Logic *logic = searcher->logic;
    const Formula *core = problem_core(logic, problem);
    if (formula_products(logic, core).weight == formula_products(logic, problem.premise).weight)
        return false;
    problem.premise = core;
    pose(searcher, problem);
    searcher->budget = core_budget;
    LinearAnswer answer;
    for (bool has_grown = false; (answer = check(searcher, logic->truth)) == LINEAR_SAT;) {
        if (lemmas_add_products(searcher->abstraction))
            continue;
        if (has_grown)
            break;
        has_grown = true;
        abstraction_grow(searcher->abstraction);
    }
    return answer == LINEAR_UNSAT;
}

static LinearAnswer search_form(Searcher *searcher, Problem problem, Effort effort) {
    pose(searcher, problem);
    searcher->budget = searcher->search->is_short ? short_budget : budgets[effort];
    return refine(searcher);
}

static LinearAnswer search_case(Searcher *searcher, const Forms *forms, Effort effort,
                                bool is_retry) {
    LinearAnswer answer = LINEAR_UNSAT;
    if (is_retry || !core_is_unsolvable(searcher, forms->normalized))
        answer = search_form(searcher, forms->normalized, effort);
    if (answer == LINEAR_UNKNOWN && !searcher->best && !searcher->search->is_short &&
        forms->original.premise != forms->normalized.premise)
        answer = search_form(searcher, forms->original, effort);
    if (answer == LINEAR_UNSAT && searcher->search->proof && !searcher->best)
        text_add(searcher->search->proof, "(reset)\n(set-logic QF_LIA)\n%s(check-sat)\n",
                 linear_text(searcher->abstraction->linear));
    return answer;
}

// One hard case should not hide a point in an easy one, so each gets a light try first.
static LinearAnswer search_cases(Searcher *searcher, Cases cases, Effort effort) {
    Cases hard = {0};
    array_each (forms, &cases) {
        LinearAnswer answer = search_case(searcher, forms, EFFORT_LIGHT, false);
        if (answer == LINEAR_SAT || (answer == LINEAR_UNKNOWN && searcher->search->is_short))
            return answer;
        if (answer == LINEAR_UNKNOWN)
            array_push(searcher->logic->arena, &hard, *forms);
    }
    array_each (forms, &hard) {
        LinearAnswer answer =
            effort == EFFORT_LIGHT ? LINEAR_UNKNOWN : search_case(searcher, forms, effort, true);
        if (answer != LINEAR_UNSAT)
            return answer;
    }
    return LINEAR_UNSAT;
}

// ---- Minimizing

// Counterexamples are mostly tiny or huge, so the number of bits is bisected before the value.
static Wide next_bound(Wide floor, Wide low, Wide best, unsigned probes) {
    if (probes == 0)
        return low;
    if (probes == 1 || probes % 6 == 0)
        return best - 1;
    unsigned low_bits = wide_bits(low - floor);
    unsigned best_bits = wide_bits(best - floor);
    if (best_bits > low_bits + 2)
        return floor + ((Wide)1 << (low_bits + best_bits) / 2);
    return low + (best - 1 - low) / 2;
}

// Each bound is a problem of its own, since narrower ranges make wraps and choices disappear.
static LinearAnswer probe(Searcher *searcher, const Formula *limits) {
    Logic *logic = searcher->logic;
    const ModelSearch *search = searcher->search;
    searcher->limits = limits;
    if (guess_point(searcher, SAMPLES))
        return LINEAR_SAT;
    Problem problem = search->problem;
    problem.premise = formula_and(logic, problem.premise, limits);
    return search_cases(searcher, problem_open_cases(logic, problem),
                        search->effort == EFFORT_HEAVY ? EFFORT_NORMAL : EFFORT_LIGHT);
}

// Lowers the term as far as it can and holds it there. Returns whether no lower value is possible.
static bool minimize(Searcher *searcher, const Term *term, const Formula **held) {
    Logic *logic = searcher->logic;
    Wide best;
    if (!valuation_term(searcher->best, term, &best))
        return false;
    bool has_floor = term->range.low > -UNBOUNDED;
    Wide floor = has_floor ? term->range.low : wide_min(best, 0);
    Wide low = floor;
    Wide proved_low = floor;
    for (unsigned probes = 0; low < best && searcher->undecided_bounds < MOST_UNDECIDED_BOUNDS;
         probes++) {
        Wide bound = next_bound(floor, low, best, probes);
        LinearAnswer answer =
            probe(searcher,
                  formula_and(logic, *held, formula_le(logic, term, term_constant(logic, bound))));
        if (answer == LINEAR_SAT && !valuation_term(searcher->best, term, &best))
            return false;
        searcher->undecided_bounds += answer == LINEAR_UNKNOWN;
        if (answer == LINEAR_UNSAT)
            proved_low = bound + 1;
        if (answer == LINEAR_UNSAT || (answer == LINEAR_UNKNOWN && bound < best - 1))
            low = bound + 1;
    }
    bool is_least = has_floor && proved_low >= best;
    *held =
        formula_and(logic, *held,
                    (is_least ? formula_eq : formula_le)(logic, term, term_constant(logic, best)));
    return is_least;
}

ModelSearchResult model_search_run(Logic *logic, const ModelSearch *search) {
    Searcher searcher = {logic, search, .limits = logic->truth, .best = search->start};
    LinearAnswer answer =
        search->start ? LINEAR_SAT : search_cases(&searcher, search->cases, search->effort);
    ModelSearchResult result = {.answer = answer == LINEAR_UNSAT ? ANSWER_PROVED : ANSWER_OPEN};
    if (answer != LINEAR_SAT)
        return result;
    result.answer = ANSWER_REFUTED;
    result.minimal = true;
    const Formula *held = logic->truth;
    array_each (term, &search->minimize)
        result.minimal &= minimize(&searcher, *term, &held);
    return result;
}
