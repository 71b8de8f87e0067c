#include "verify/logic/normalize.h"

#include "verify/logic/evident.h"
#include "verify/logic/store.h"

enum { MOST_CHANGES = 40 };

typedef struct Normalizer {
    Logic *logic;
    Normalized result;
    bool thorough;
    Map pinned;  // variables that a table's promises mention, and that therefore have to stay
    Map factors; // atoms that are factors of a product
    Map spent;   // atoms that have been replaced, and remainders
} Normalizer;

static void apply(Normalizer *normalizer, Substitution *substitution, const Formula *addition) {
    Normalized *result = &normalizer->result;
    result->formula =
        formula_and(normalizer->logic, addition, formula_substitute(substitution, result->formula));
    array_each (term, &result->tracked)
        *term = term_substitute(substitution, *term);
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

static bool use_conjunct(Normalizer *normalizer) {
    Logic *logic = normalizer->logic;
    Formulas conjuncts = formula_conjuncts(logic, normalizer->result.formula);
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
    return false;
}

// ---- Divisions

static void note_factors(Normalizer *normalizer, const Term *term) {
    for (uint32_t i = 0; term && i < term->count; i++) {
        const Monomial *monomial = term->summands[i].monomial;
        for (uint32_t k = 0; monomial->degree > 1 && k < monomial->degree; k++)
            map_add(&normalizer->factors, monomial->factors[k]->id);
    }
}

static void note_formula_factors(Normalizer *normalizer, const Formula *formula, Map *seen) {
    if (!formula || !map_add(seen, formula->id))
        return;
    note_factors(normalizer, formula->term);
    for (uint32_t i = 0; i < formula->count; i++)
        note_formula_factors(normalizer, formula->parts[i], seen);
}

static const Atom *dividend_to_replace(Normalizer *normalizer, const Atom *division) {
    if (!normalizer->thorough && !map_get(&normalizer->factors, division->id))
        return NULL;
    for (uint32_t i = division->left->count; i-- > 0;) {
        const Atom *atom = isolated_atom(normalizer, division->left, division->left->summands[i]);
        if (atom && map_get(&normalizer->factors, atom->id) &&
            (!map_get(&normalizer->spent, atom->id) ||
             (atom->kind == ATOM_VARIABLE && division->left->count == 1)) &&
            !atoms_include(term_atoms(normalizer->logic, division->right), atom))
            return atom;
    }
    return NULL;
}

static bool replace_dividend(Normalizer *normalizer, const Atom *division) {
    Logic *logic = normalizer->logic;
    const Term *divisor = division->right;
    const Atom *atom = dividend_to_replace(normalizer, division);
    if (!atom || !evidently_implies(logic, normalizer->result.formula,
                                    formula_lt(logic, term_constant(logic, 0), divisor)))
        return false;
    Interval below_divisor = {0, interval_add(divisor->range, interval_of(-1)).high};
    const Term *quotient = term_variable(logic, "quotient", division->range);
    const Term *remainder = term_variable(logic, "remainder", below_divisor);
    const Term *dividend = term_add(logic, term_mul(logic, divisor, quotient), remainder);
    Wide sign = term_coefficient(division->left, atom->term->summands[0].monomial);
    const Term *change = term_scale(logic, term_sub(logic, dividend, division->left), sign);
    const Term *value = term_add(logic, atom->term, change);
    Substitution *substitution = substitution_new(logic);
    substitution_bind(substitution, division->term, quotient);
    substitution_bind(substitution, atom->term, value);
    map_add(&normalizer->spent, atom->id);
    map_add(&normalizer->spent, term_atom(remainder)->id);
    apply(normalizer, substitution,
          formula_and(logic, formula_lt(logic, remainder, divisor), stands_for(logic, value, atom)));
    return true;
}

static bool use_division(Normalizer *normalizer) {
    Logic *logic = normalizer->logic;
    Atoms atoms = formula_atoms(logic, normalizer->result.formula);
    Map seen = normalizer->factors = (Map){.arena = logic->arena};
    note_formula_factors(normalizer, normalizer->result.formula, &seen);
    array_each (atom, &atoms) {
        note_factors(normalizer, (*atom)->left);
        note_factors(normalizer, (*atom)->right);
        note_formula_factors(normalizer, (*atom)->condition, &seen);
    }
    array_each (atom, &atoms)
        if ((*atom)->kind == ATOM_DIV && replace_dividend(normalizer, *atom))
            return true;
    return false;
}

static void pin_variables(Normalizer *normalizer, const Term *term) {
    for (uint32_t i = 0; term && i < term->variables.count; i++)
        map_add(&normalizer->pinned, term->variables.items[i]->id);
}

Normalized normalize(Logic *logic, const Formula *formula, Terms tracked, bool thorough) {
    tracked.items = arena_copy(logic->arena, tracked.items, tracked.count, sizeof *tracked.items);
    Normalizer normalizer = {.logic = logic,
                             .result = {formula, tracked},
                             .thorough = thorough,
                             .pinned.arena = logic->arena,
                             .spent.arena = logic->arena};
    Atoms atoms = formula_atoms(logic, formula);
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
    return normalizer.result;
}
