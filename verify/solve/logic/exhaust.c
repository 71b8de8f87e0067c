#include "verify/solve/logic/exhaust.h"

#include "verify/solve/logic/store.h"
#include "verify/solve/logic/valuation.h"

enum { MOST_POINTS = 1024 };

typedef struct Exhaustion {
    Logic *logic;
    Atoms small; // the variables whose values are tried
    Map relaxed; // by the id of a formula
} Exhaustion;

static bool are_small(const Exhaustion *e, VariableSet variables) {
    for (uint32_t i = 0; i < variables.count; i++)
        if (!atoms_include(e->small, variables.items[i]))
            return false;
    return true;
}

// Takes in all of these variables, or none if that would make too many points.
static void add_variables(Exhaustion *e, VariableSet variables, Wide *room) {
    Wide left = *room;
    for (uint32_t i = 0; i < variables.count; i++) {
        Interval range = variables.items[i]->range;
        if (range.high - range.low >= MOST_POINTS)
            return;
        left /= atoms_include(e->small, variables.items[i]) ? 1 : range.high - range.low + 1;
    }
    for (uint32_t i = 0; i < variables.count && left > 0; i++)
        if (!atoms_include(e->small, variables.items[i]))
            array_push(e->logic->arena, &e->small, variables.items[i]);
    *room = left > 0 ? left : *room;
}

static const Formula *relax_comparison(const Exhaustion *e, const Term *term) {
    Logic *logic = e->logic;
    Summand *kept = arena_array(logic->arena, Summand, term->count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < term->count; i++) {
        const Monomial *monomial = term->summands[i].monomial;
        bool is_small = true;
        for (uint32_t k = 0; k < monomial->degree; k++)
            is_small = is_small && are_small(e, monomial->factors[k]->variables);
        if (is_small)
            kept[count++] = term->summands[i];
    }
    const Term *part = store_term(logic, 0, kept, count);
    Wide most = count ? term_sub(logic, term, part)->range.high : UNBOUNDED;
    return most < UNBOUNDED ? formula_nonnegative(logic, term_plus(logic, part, most))
                            : logic->truth;
}

// A formula of the small variables alone that this one implies. No comparison is under a negation.
static const Formula *relax(Exhaustion *e, const Formula *formula) {
    if (are_small(e, formula->variables))
        return formula;
    if (formula->term)
        return relax_comparison(e, formula->term);
    const Formula *result = map_get(&e->relaxed, formula->id);
    if (result)
        return result;
    const Formula **parts = arena_array(e->logic->arena, const Formula *, formula->count);
    for (uint32_t i = 0; i < formula->count; i++)
        parts[i] = relax(e, formula->parts[i]);
    result =
        (formula->kind == FORMULA_AND ? formula_all : formula_any)(e->logic, parts, formula->count);
    map_put(&e->relaxed, formula->id, result);
    return result;
}

// Whether the formula is false for all values of its variables from this one on.
static bool never_holds(Valuation *point, const Formula *formula, uint32_t first) {
    bool holds;
    if (first == formula->variables.count)
        return valuation_formula(point, formula, &holds) && !holds;
    const Atom *variable = formula->variables.items[first];
    for (Wide value = variable->range.low; value <= variable->range.high; value++) {
        valuation_set(point, variable->term, value);
        if (!never_holds(point, formula, first + 1))
            return false;
    }
    return true;
}

bool problem_is_exhausted(Logic *logic, Problem problem) {
    Wide room = MOST_POINTS;
    Exhaustion e = {logic, .relaxed.arena = logic->arena};
    const Formula *parts[] = {problem.failure, problem.premise};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        Atoms atoms = formula_atoms(logic, parts[i]);
        array_each (atom, &atoms)
            if ((*atom)->left)
                add_variables(&e, (*atom)->variables, &room);
    }
    return e.small.count &&
           never_holds(valuation_new(logic->arena),
                       formula_and(logic, relax(&e, problem.failure), relax(&e, problem.premise)),
                       0);
}
