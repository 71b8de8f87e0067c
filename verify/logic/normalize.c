#include "verify/logic/normalize.h"

#include "verify/logic/evident.h"
#include "verify/logic/store.h"

enum { MOST_CHANGES = 60, WEIGHT_ALLOWED = 4 };

typedef struct Normalizer {
    Logic *logic;
    Problem problem;
    Map pinned;  // variables that a table's promises mention, and that therefore have to stay
    Products products;
    Map spent;   // atoms that have been replaced, remainders, and conjuncts that have been divided
} Normalizer;

Problem problem_of_claim(Logic *logic, const Formula *assumptions, const Formula *claim) {
    Formulas parts = formula_conjuncts(logic, formula_not(logic, claim));
    return (Problem){formula_and(logic, assumptions, formula_all(logic, parts.items, parts.count - !!parts.count)),
                     .failure = parts.count ? parts.items[parts.count - 1] : logic->truth};
}

static const Formula *whole(const Normalizer *normalizer) {
    return formula_and(normalizer->logic, normalizer->problem.premise, normalizer->problem.failure);
}

static bool is_known(const Normalizer *normalizer, const Term *small, const Term *large) {
    return evidently_implies(normalizer->logic, normalizer->problem.premise,
                             formula_le(normalizer->logic, small, large));
}

Problem problem_substitute(Logic *logic, Problem problem, Substitution *substitution,
                           const Formula *addition) {
    Problem result = {formula_and(logic, addition, formula_substitute(substitution, problem.premise)),
                      .failure = formula_substitute(substitution, problem.failure)};
    array_each (term, &problem.tracked)
        array_push(logic->arena, &result.tracked, term_substitute(substitution, *term));
    return result;
}

static void apply(Normalizer *normalizer, Substitution *substitution, const Formula *addition) {
    normalizer->problem =
        problem_substitute(normalizer->logic, normalizer->problem, substitution, addition);
}

// What must be said of `value` for it to stand in for the atom.
static const Formula *stands_for(Logic *logic, const Term *value, const Atom *atom) {
    return atom->kind == ATOM_VARIABLE ? formula_within(logic, value, atom->range)
                                       : formula_eq(logic, value, atom->term);
}

static void replace(Normalizer *normalizer, const Atom *variable, const Term *value) {
    Substitution *substitution = substitution_new(normalizer->logic);
    substitution_bind(substitution, variable->term, value);
    apply(normalizer, substitution, stands_for(normalizer->logic, value, variable));
}

// The atom of that summand, if it has the coefficient 1 or -1 and occurs nowhere else in the term.
static const Atom *isolated_atom(Normalizer *normalizer, const Term *term, Summand summand) {
    Logic *logic = normalizer->logic;
    const Atom *atom = summand.monomial->factors[0];
    if (summand.monomial->degree > 1 || wide_abs(summand.coefficient) != 1 ||
        map_get(&normalizer->pinned, atom->id))
        return NULL;
    const Term *rest = term_sub(logic, term, term_summand(logic, summand));
    return atoms_include(term_atoms(logic, rest), atom) ? NULL : atom;
}

// ---- Bounds and equations

// A variable that is known to be positive simplifies the divisions and products that it is in.
static bool narrow_variable(Normalizer *normalizer, const Term *bound) {
    const Atom *atom = bound->count == 1 ? isolated_atom(normalizer, bound, bound->summands[0]) : NULL;
    if (!atom || atom->kind != ATOM_VARIABLE || bound->summands[0].coefficient < 0 ||
        atom->range.low >= 1 || bound->constant > 0 || -bound->constant > atom->range.high)
        return false;
    Interval range = {-bound->constant, atom->range.high};
    replace(normalizer, atom, term_variable(normalizer->logic, atom->name, range));
    return true;
}

static bool solve_equation(Normalizer *normalizer, const Term *zero) {
    Logic *logic = normalizer->logic;
    for (uint32_t i = 0; i < zero->count; i++) {
        const Atom *atom = isolated_atom(normalizer, zero, zero->summands[i]);
        if (atom && atom->kind == ATOM_VARIABLE) {
            const Term *scaled = term_scale(logic, zero, zero->summands[i].coefficient);
            replace(normalizer, atom, term_sub(logic, atom->term, scaled));
            return true;
        }
    }
    return false;
}

// From factor * high + low >= 0 with low < factor, high >= 0 follows. If low >= 0, the two are
// equivalent, and the simpler one is all that is kept.
static bool divide_conjunct(Normalizer *normalizer, Formulas conjuncts, size_t at,
                            const Term *factor) {
    Logic *logic = normalizer->logic;
    const Term *low;
    const Term *high = term_quotient(logic, conjuncts.items[at]->term, factor, &low);
    if (!high->count || factor->range.low < 0)
        return false;
    const Formula *others = logic->truth;
    for (size_t i = 0; i < conjuncts.count; i++)
        others = i == at ? others : formula_and(logic, others, conjuncts.items[i]);
    for (int borrow = 1; borrow >= 0; borrow--) {
        const Term *raised = term_add(logic, low, term_scale(logic, factor, borrow));
        if (!evidently_implies(logic, others, formula_lt(logic, raised, factor)))
            continue;
        const Formula *divided = formula_nonnegative(logic, term_plus(logic, high, -borrow));
        if (!evidently_implies(logic, others, formula_nonnegative(logic, raised)))
            others = normalizer->problem.premise;
        normalizer->problem.premise = formula_and(logic, others, divided);
        return true;
    }
    return false;
}

static bool divide_by_some_factor(Normalizer *normalizer, Formulas conjuncts, size_t at) {
    const Term *term = conjuncts.items[at]->term;
    if (!map_add(&normalizer->spent, term->id))
        return false;
    // A factor that only one summand has divides nothing out.
    for (uint32_t i = 0; i < term->count; i++) {
        const Monomial *monomial = term->summands[i].monomial;
        for (uint32_t k = 0; monomial->degree > 1 && k < monomial->degree; k++) {
            const Term *factor = monomial->factors[k]->term;
            const Term *low;
            const Term *high = term_quotient(normalizer->logic, term, factor, &low);
            if (high->count + (high->constant != 0) > 1 &&
                divide_conjunct(normalizer, conjuncts, at, factor))
                return true;
        }
    }
    return false;
}

static bool use_conjunct(Normalizer *normalizer) {
    Logic *logic = normalizer->logic;
    Formulas conjuncts = formula_conjuncts(logic, normalizer->problem.premise);
    Map present = {.arena = logic->arena};
    array_each (conjunct, &conjuncts) {
        const Term *term = (*conjunct)->term;
        if (!term)
            continue;
        map_add(&present, term->id);
        bool is_zero = term->range.high == 0 || map_get(&present, term_scale(logic, term, -1)->id);
        if ((is_zero && solve_equation(normalizer, term)) || narrow_variable(normalizer, term))
            return true;
    }
    for (size_t at = 0; at < conjuncts.count; at++)
        if (conjuncts.items[at]->term && divide_by_some_factor(normalizer, conjuncts, at))
            return true;
    return false;
}

// ---- Divisions

// The positive number e for which `larger` is `division` with its divisor times e; or NULL.
static const Term *further_divisor(Logic *logic, const Atom *division, const Atom *larger) {
    if (larger == division || larger->kind != ATOM_DIV || larger->left != division->left)
        return NULL;
    const Term *rest;
    const Term *times = term_quotient(logic, larger->right, division->right, &rest);
    return !rest->count && !rest->constant && times->range.low >= 1 ? times : NULL;
}

static Interval quotient_range(const Normalizer *normalizer, const Atom *division) {
    Interval range = division->range;
    if (range.low < 0 && range.high > 0 &&
        is_known(normalizer, term_constant(normalizer->logic, 0), division->left))
        range.low = 0;
    return range;
}

typedef struct Naming {
    Substitution *substitution;
    const Formula *known;
    const Atom *replaced, *remainder; // or NULL
} Naming;

// With an atom of the dividend, the remainder becomes a variable too, and that atom goes.
static Naming naming_for(Logic *logic, const Atom *division, const Term *quotient, Atoms atoms,
                         const Atom *atom) {
    const Term *divisor = division->right;
    const Term *remainder = term_sub(logic, division->left, term_mul(logic, divisor, quotient));
    Naming naming = {substitution_new(logic), logic->truth, atom, NULL};
    substitution_bind(naming.substitution, division->term, quotient);
    array_each (other, &atoms) {
        const Term *further = further_divisor(logic, division, *other);
        if (further)
            substitution_bind(naming.substitution, (*other)->term, term_div(logic, quotient, further));
    }
    if (atom) {
        Interval below_divisor = {0, interval_add(divisor->range, interval_of(-1)).high};
        const Term *named = term_variable(logic, "remainder", below_divisor);
        Wide sign = term_coefficient(division->left, atom->term->summands[0].monomial);
        const Term *value =
            term_add(logic, atom->term, term_scale(logic, term_sub(logic, named, remainder), sign));
        substitution_bind(naming.substitution, atom->term, value);
        naming.known = stands_for(logic, value, atom);
        naming.remainder = term_atom(remainder = named);
    }
    naming.known = formula_and(logic, naming.known, formula_below(logic, remainder, divisor));
    return naming;
}

static size_t weight_after(Logic *logic, Substitution *substitution, const Formula *formula) {
    return products_of(logic, formula_substitute(substitution, formula)).weight;
}

// A count such as (n - k) / stride + 1 is better named whole.
static const Term *new_quotient(const Normalizer *normalizer, const Atom *division) {
    Logic *logic = normalizer->logic;
    Interval range = quotient_range(normalizer, division);
    const Term *count = term_variable(logic, "count", interval_add(range, interval_of(1)));
    Substitution *substitution = substitution_new(logic);
    substitution_bind(substitution, division->term, term_plus(logic, count, -1));
    if (weight_after(logic, substitution, whole(normalizer)) < normalizer->products.weight)
        return term_plus(logic, count, -1);
    return term_variable(logic, "quotient", range);
}

// Replacing an atom pays if it makes the conclusion lighter, or the whole not much heavier.
static bool find_replacement(Normalizer *normalizer, const Atom *division, const Term *quotient,
                             Atoms atoms, Naming *naming) {
    Logic *logic = normalizer->logic;
    const Formula *failure = normalizer->problem.failure;
    for (uint32_t i = division->left->count; i-- > 0;) {
        const Atom *atom = isolated_atom(normalizer, division->left, division->left->summands[i]);
        if (!atom || atoms_include(term_atoms(logic, division->right), atom) ||
            (map_get(&normalizer->spent, atom->id) &&
             (atom->kind != ATOM_VARIABLE || division->left->count > 1)) ||
            (!division->right->count && !map_get(&normalizer->products.factors, atom->id)))
            continue;
        *naming = naming_for(logic, division, quotient, atoms, atom);
        if (weight_after(logic, naming->substitution, failure) < products_of(logic, failure).weight ||
            weight_after(logic, naming->substitution, whole(normalizer)) <=
                normalizer->products.weight + WEIGHT_ALLOWED)
            return true;
    }
    return false;
}

static bool name_division(Normalizer *normalizer, const Atom *division, Atoms atoms) {
    Logic *logic = normalizer->logic;
    if ((division->remainder && !map_get(&normalizer->products.factors, division->id)) ||
        !map_add(&normalizer->spent, division->term->id) ||
        !is_known(normalizer, term_constant(logic, 1), division->right))
        return false;
    const Term *quotient = new_quotient(normalizer, division);
    Naming naming;
    if (!quotient->constant && find_replacement(normalizer, division, quotient, atoms, &naming)) {
        map_add(&normalizer->spent, naming.replaced->id);
        map_add(&normalizer->spent, naming.remainder->id);
    } else if (!division->remainder || quotient->constant || quotient->range.low > division->range.low) {
        naming = naming_for(logic, division, quotient, atoms, NULL);
    } else {
        return false;
    }
    apply(normalizer, naming.substitution, naming.known);
    return true;
}

static bool use_division(Normalizer *normalizer) {
    Logic *logic = normalizer->logic;
    Atoms atoms = formula_atoms(logic, whole(normalizer));
    normalizer->products = products_of(logic, whole(normalizer));
    // Of i / w and i / (w * h) the first goes first, so that the second becomes q / h.
    for (int pass = 0; pass < 2; pass++)
        array_each (atom, &atoms) {
            bool is_finest = (*atom)->kind == ATOM_DIV;
            array_each (other, &atoms)
                is_finest = is_finest && ((*other)->kind != ATOM_DIV || !further_divisor(logic, *other, *atom));
            if ((*atom)->kind == ATOM_DIV && is_finest == !pass && name_division(normalizer, *atom, atoms))
                return true;
        }
    return false;
}

static void pin_variables(Normalizer *normalizer, const Term *term) {
    for (uint32_t i = 0; term && i < term->variables.count; i++)
        map_add(&normalizer->pinned, term->variables.items[i]->id);
}

Problem normalize(Logic *logic, Problem problem) {
    Normalizer normalizer = {logic, problem, .pinned.arena = logic->arena, .spent.arena = logic->arena};
    Atoms atoms = formula_atoms(logic, whole(&normalizer));
    array_each (atom, &atoms) {
        const Table *table = (*atom)->table;
        if (table) {
            pin_variables(&normalizer, table->size);
            pin_variables(&normalizer, table->min);
            pin_variables(&normalizer, table->max);
        }
    }
    for (int change = 0; change < MOST_CHANGES; change++)
        if (!use_conjunct(&normalizer) && !use_division(&normalizer))
            break;
    return normalizer.problem;
}
