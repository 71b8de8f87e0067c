#include "verify/solve/logic/normalize.h"

#include "verify/solve/logic/definitions.h"
#include "verify/solve/logic/evident.h"
#include "verify/solve/logic/store.h"

enum { MOST_CHANGES = 80 };

typedef struct Normalizer {
    Logic *logic;
    Problem problem;
    Map pinned; // variables that a table's promises mention, and that therefore have to stay
    Products products;
    Terms divisors; // those of the named divisions that are more than one atom
    Map spent;      // atoms that have been replaced, and remainders
    Map divided;    // conjuncts, by the ids of their terms
} Normalizer;

// A negated implication is a conjunction that ends with the negated conclusion.
Problem problem_of_claim(Logic *logic, const Formula *assumptions, const Formula *claim) {
    Formulas parts = formula_conjuncts(logic, formula_not(logic, claim));
    const Formula *failure = parts.count ? parts.items[--parts.count] : logic->truth;
    const Formula *premises = formula_all(logic, parts.items, parts.count);
    return (Problem){formula_and(logic, assumptions, premises), .failure = failure};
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
    Problem result = {
        formula_and(logic, addition, formula_substitute(substitution, problem.premise)),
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

// A narrower range simplifies the divisions and products that the variable is in.
static bool narrow_variable(Normalizer *normalizer) {
    Formulas conjuncts = formula_conjuncts(normalizer->logic, normalizer->problem.premise);
    array_each (conjunct, &conjuncts) {
        const Term *bound = (*conjunct)->term;
        const Atom *atom = bound && bound->count == 1
                               ? isolated_atom(normalizer, bound, bound->summands[0])
                               : NULL;
        if (!atom || atom->kind != ATOM_VARIABLE)
            continue;
        Interval range =
            interval_intersect(atom->range, bound->summands[0].coefficient > 0
                                                ? (Interval){-bound->constant, UNBOUNDED}
                                                : (Interval){-UNBOUNDED, bound->constant});
        if (range.low > range.high ||
            (range.low == atom->range.low && range.high == atom->range.high))
            continue;
        replace(normalizer, atom,
                range.low == range.high
                    ? term_constant(normalizer->logic, range.low)
                    : term_variable_for(normalizer->logic, atom, atom->name, range));
        return true;
    }
    return false;
}

// Eliminates the outermost variable: in `i = q * d + r` that is `i`.
static bool solve_equation(Normalizer *normalizer, const Term *zero) {
    Logic *logic = normalizer->logic;
    const Atom *best = NULL;
    Wide sign = 0;
    for (uint32_t i = 0; i < zero->count; i++) {
        const Atom *atom = isolated_atom(normalizer, zero, zero->summands[i]);
        if (atom && atom->kind == ATOM_VARIABLE && (!best || atom->depth < best->depth)) {
            best = atom;
            sign = zero->summands[i].coefficient;
        }
    }
    if (best)
        replace(normalizer, best, term_sub(logic, best->term, term_scale(logic, zero, sign)));
    return best != NULL;
}

// From factor * high + low >= 0 with low < factor, high >= 0 follows. If low >= 0, the two are
// equivalent, and the simpler one is all that is kept.
static bool divide_conjunct(Normalizer *normalizer, Formulas conjuncts, size_t at,
                            const Term *factor) {
    Logic *logic = normalizer->logic;
    const Term *low;
    const Term *high = term_quotient(logic, conjuncts.items[at]->term, factor, &low);
    if (!high->count)
        return false;
    const Formula *others = logic->truth;
    for (size_t i = 0; i < conjuncts.count; i++)
        others = i == at ? others : formula_and(logic, others, conjuncts.items[i]);
    if (!evidently_implies(logic, others, formula_nonnegative(logic, factor)))
        return false;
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

// The same where the ranges show that what the divisor does not divide is too small to matter.
static bool divide_by_constant(Normalizer *normalizer, const Term *term, Wide divisor) {
    Logic *logic = normalizer->logic;
    const Term *low;
    const Term *high = term_quotient(logic, term, term_constant(logic, divisor), &low);
    Interval carry = interval_div(low->range, interval_of(divisor));
    if (high->count < 2 || !low->count || carry.high - carry.low > 1)
        return false;
    const Formula *divided = formula_nonnegative(logic, term_plus(logic, high, carry.high));
    const Formula *before = normalizer->problem.premise;
    normalizer->problem.premise = formula_and(logic, before, divided);
    return normalizer->problem.premise != before;
}

static bool divide_by_some_factor(Normalizer *normalizer, Formulas conjuncts, size_t at) {
    const Term *term = conjuncts.items[at]->term;
    if (map_get(&normalizer->divided, term->id))
        return false;
    array_each (divisor, &normalizer->divisors)
        if (divide_conjunct(normalizer, conjuncts, at, *divisor))
            return map_add(&normalizer->divided, term->id);
    // A factor that only one summand has divides nothing out.
    for (uint32_t i = 0; i < term->count; i++) {
        const Monomial *monomial = term->summands[i].monomial;
        if (divide_by_constant(normalizer, term, wide_abs(term->summands[i].coefficient)))
            return true;
        for (uint32_t k = 0; monomial->degree > 1 && k < monomial->degree; k++) {
            const Term *factor = monomial->factors[k]->term;
            const Term *low;
            const Term *high = term_quotient(normalizer->logic, term, factor, &low);
            if (high->count + (high->constant != 0) > 1 &&
                divide_conjunct(normalizer, conjuncts, at, factor))
                return map_add(&normalizer->divided, term->id);
        }
    }
    map_add(&normalizer->divided, term->id);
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
        if (is_zero && solve_equation(normalizer, term))
            return true;
    }
    for (size_t at = 0; at < conjuncts.count; at++)
        if (conjuncts.items[at]->term && divide_by_some_factor(normalizer, conjuncts, at))
            return true;
    return false;
}

// ---- Divisions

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

// If an atom of the dividend is given, the remainder becomes a variable too, and that atom is
// eliminated.
static Naming naming_for(Logic *logic, const Atom *division, const Term *quotient, Atoms atoms,
                         const Atom *atom) {
    const Term *divisor = division->right;
    const Term *remainder = term_sub(logic, division->left, term_mul(logic, divisor, quotient));
    Naming naming = {substitution_new(logic), division_share_bounds(logic, division, quotient),
                     atom, NULL};
    substitution_bind_quotient(naming.substitution, division, quotient, atoms);
    if (atom) {
        Interval below_divisor = {0, interval_add(divisor->range, interval_of(-1)).high};
        const Term *named = term_variable_for(logic, division, "remainder", below_divisor);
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
    return formula_products(logic, formula_substitute(substitution, formula)).weight;
}

// A count such as (n - k) / stride + 1 is better named whole.
static const Term *new_quotient(const Normalizer *normalizer, const Atom *division) {
    Logic *logic = normalizer->logic;
    Interval range = quotient_range(normalizer, division);
    const Term *quotient = term_variable_for(logic, division, "quotient", range);
    if (division->depth >= logic->inner_depth)
        return quotient;
    const Term *count =
        term_variable_for(logic, division, "count", interval_add(range, interval_of(1)));
    const Formula *plain = formula_replace(logic, whole(normalizer), division->term, quotient);
    const Formula *counted = formula_replace(logic, plain, quotient, term_plus(logic, count, -1));
    return formula_products(logic, counted).weight < formula_products(logic, plain).weight
               ? term_plus(logic, count, -1)
               : quotient;
}

// An index is always replaced, and a param only if that lowers the degrees of the products.
static Naming best_naming(Normalizer *normalizer, const Atom *division, Atoms atoms) {
    Logic *logic = normalizer->logic;
    const Term *quotient = new_quotient(normalizer, division);
    Naming plain = naming_for(logic, division, quotient, atoms, NULL);
    for (uint32_t i = division->left->count; i-- > 0;) {
        const Atom *atom = isolated_atom(normalizer, division->left, division->left->summands[i]);
        if (!atom || atoms_include(term_atoms(logic, division->right), atom) ||
            (map_get(&normalizer->spent, atom->id) &&
             (atom->kind != ATOM_VARIABLE || division->left->count > 1)))
            continue;
        bool is_index = atom->depth >= logic->inner_depth && atom->kind == ATOM_VARIABLE;
        if (!is_index && !map_get(&normalizer->products.factors, atom->id))
            continue;
        Naming naming = naming_for(logic, division, quotient, atoms, atom);
        if (is_index || weight_after(logic, naming.substitution, whole(normalizer)) <
                            weight_after(logic, plain.substitution, whole(normalizer)))
            return naming;
    }
    return plain;
}

static bool name_division(Normalizer *normalizer, const Atom *division, Atoms atoms) {
    if (!is_known(normalizer, term_constant(normalizer->logic, 1), division->right))
        return false;
    map_add(&normalizer->spent, division->term->id);
    if (!term_atom(division->right) && division->right->count)
        array_push(normalizer->logic->arena, &normalizer->divisors, division->right);
    Naming naming = best_naming(normalizer, division, atoms);
    if (naming.replaced) {
        map_add(&normalizer->spent, naming.replaced->id);
        map_add(&normalizer->spent, naming.remainder->id);
    }
    apply(normalizer, naming.substitution, naming.known);
    return true;
}

static bool needs_name(const Normalizer *normalizer, const Atom *atom) {
    return atom->kind == ATOM_DIV && !map_get(&normalizer->spent, atom->term->id) &&
           (atom->right->count || map_get(&normalizer->products.factors, atom->id));
}

// Digits are named from the lowest up, so that each dividend is a variable when its turn comes.
static bool is_lowest(const Normalizer *normalizer, const Atom *division, Atoms atoms) {
    Atoms inner = term_atoms(normalizer->logic, division->left);
    array_each (atom, &inner)
        if (needs_name(normalizer, *atom))
            return false;
    return division_is_finest(normalizer->logic, division, atoms);
}

static bool use_division(Normalizer *normalizer, uint32_t below_depth) {
    Atoms atoms = formula_atoms(normalizer->logic, whole(normalizer));
    normalizer->products = formula_products(normalizer->logic, whole(normalizer));
    for (int pass = 0; pass < 2; pass++)
        array_each (atom, &atoms)
            if (needs_name(normalizer, *atom) && (*atom)->depth < below_depth &&
                is_lowest(normalizer, *atom, atoms) == !pass &&
                name_division(normalizer, *atom, atoms))
                return true;
    return false;
}

// ---- Sums

// The summands that are a param times a number.
static const Term *sum_of_params(Logic *logic, const Term *term) {
    const Term *sum = term_constant(logic, 0);
    for (uint32_t i = 0; term && i < term->count; i++) {
        const Monomial *monomial = term->summands[i].monomial;
        if (monomial->degree == 1 && monomial->factors[0]->kind == ATOM_VARIABLE &&
            monomial->factors[0]->depth < logic->inner_depth)
            sum = term_add(logic, sum, term_summand(logic, term->summands[i]));
    }
    return sum;
}

// An extent such as `left + n + right` takes the place of one of its params, if that makes for
// fewer products. Multiplied out, it is hard to recognize.
static bool use_sum(Normalizer *normalizer) {
    Logic *logic = normalizer->logic;
    Products products = formula_products(logic, whole(normalizer));
    Formulas conjuncts = formula_conjuncts(logic, normalizer->problem.premise);
    array_each (conjunct, &conjuncts) {
        const Term *sum = sum_of_params(logic, (*conjunct)->term);
        if (sum->count < 2 || sum->range.low < 0)
            continue;
        const Atom *atom = NULL;
        for (uint32_t i = 0; i < sum->count && !atom; i++)
            atom = sum->summands[i].coefficient == 1
                       ? isolated_atom(normalizer, sum, sum->summands[i])
                       : NULL;
        if (!atom || !map_get(&products.factors, atom->id))
            continue;
        const Term *name = term_variable_for(logic, atom, "sum", sum->range);
        const Term *value = term_add(logic, atom->term, term_sub(logic, name, sum));
        const Formula *changed = formula_replace(logic, whole(normalizer), atom->term, value);
        if (formula_products(logic, changed).weight < products.weight) {
            replace(normalizer, atom, value);
            return true;
        }
    }
    return false;
}

// ---- Powers of two

static bool is_exact_power(const Normalizer *normalizer, const Atom *atom) {
    return atom->kind == ATOM_POW2 && atom->left->range.high <= POW2_MAX_EXPONENT &&
           !map_get(&normalizer->spent, atom->id) &&
           is_known(normalizer, term_constant(normalizer->logic, 0), atom->left);
}

// The larger of two powers is a multiple of the smaller.
static bool use_powers(Normalizer *normalizer) {
    Logic *logic = normalizer->logic;
    Atoms atoms = formula_atoms(logic, whole(normalizer));
    array_each (large, &atoms)
        array_each (small, &atoms) {
            if (large == small || (*small)->kind != ATOM_POW2 ||
                !is_exact_power(normalizer, *large) || !is_exact_power(normalizer, *small) ||
                !is_known(normalizer, (*small)->left, (*large)->left))
                continue;
            const Term *ratio = term_pow2(logic, term_sub(logic, (*large)->left, (*small)->left));
            if (ratio->count)
                map_add(&normalizer->spent, ratio->summands[0].monomial->factors[0]->id);
            map_add(&normalizer->spent, (*large)->id);
            replace(normalizer, *large, term_mul(logic, (*small)->term, ratio));
            return true;
        }
    return false;
}

static void pin_variables(Normalizer *normalizer, const Term *term) {
    for (uint32_t i = 0; term && i < term->variables.count; i++)
        map_add(&normalizer->pinned, term->variables.items[i]->id);
}

Problem problem_normalize(Logic *logic, Problem problem) {
    Normalizer normalizer = {logic, problem, .pinned.arena = logic->arena,
                             .spent.arena = logic->arena, .divided.arena = logic->arena};
    Atoms atoms = formula_atoms(logic, whole(&normalizer));
    array_each (atom, &atoms) {
        const Table *table = (*atom)->table;
        if (table) {
            pin_variables(&normalizer, table->size);
            pin_variables(&normalizer, table->min);
            pin_variables(&normalizer, table->max);
        }
    }
    // What is made of params alone is named first, so that equations can be solved for it.
    int changes = 0;
    while (changes < MOST_CHANGES &&
           (narrow_variable(&normalizer) || use_powers(&normalizer) || use_sum(&normalizer) ||
            use_division(&normalizer, logic->inner_depth)))
        changes++;
    while (changes < MOST_CHANGES && (narrow_variable(&normalizer) || use_conjunct(&normalizer) ||
                                      use_division(&normalizer, UINT32_MAX)))
        changes++;
    return normalizer.problem;
}
