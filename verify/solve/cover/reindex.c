// Rules that trade a system's indices for others, so that its equations become simpler.
#include "verify/solve/cover/rules.h"
#include "verify/solve/logic/store.h"

static const char *name_of(const Term *index) {
    return term_atom(index)->name;
}

bool rule_narrow(System *system) {
    Logic *logic = system->cover->logic;
    Formulas conjuncts = formula_conjuncts(logic, system->guard);
    array_each (item, &system->indices) {
        const Term *index = *item;
        Interval range = index->range;
        array_each (conjunct, &conjuncts) {
            const Term *bound = (*conjunct)->term;
            Wide slope = bound && bound->count == 1 ? term_unit_slope(logic, bound, index) : 0;
            if (slope > 0)
                range.low = wide_max(range.low, -bound->constant);
            if (slope < 0)
                range.high = wide_min(range.high, bound->constant);
        }
        bool is_settled = range.low == index->range.low && range.high == index->range.high &&
                          range.low <= 0 && range.low < range.high;
        if (is_settled || range.low > range.high || range.low == -UNBOUNDED)
            continue;
        const Term *fresh =
            system_add_index(system, name_of(index), interval_add(range, interval_of(-range.low)));
        system_assign(system, index, term_plus(logic, fresh, range.low));
        return true;
    }
    return false;
}

static bool is_zero(Logic *logic, const Term *term, Formulas conjuncts) {
    const Term *opposite = term_scale(logic, term, -1);
    array_each (conjunct, &conjuncts)
        if ((*conjunct)->term == opposite)
            return true;
    return term->range.high == 0;
}

static bool is_under_atom(const System *system, const Term *term, const Term *index) {
    Atoms atoms = term_atoms(system->cover->logic, term);
    array_each (atom, &atoms)
        if ((*atom)->left && term_mentions((*atom)->term, index))
            return true;
    return false;
}

bool rule_pin(System *system) {
    Logic *logic = system->cover->logic;
    Formulas conjuncts = formula_conjuncts(logic, system->guard);
    array_each (conjunct, &conjuncts) {
        const Term *zero = (*conjunct)->term;
        if (!zero || !is_zero(logic, zero, conjuncts))
            continue;
        for (size_t i = system->indices.count; i-- > 0;) {
            const Term *index = system->indices.items[i];
            Wide slope = term_unit_slope(logic, zero, index);
            if (slope && !is_under_atom(system, zero, index) &&
                (system_count_indices(system, zero->variables) == 1 ||
                 !system_equations_mention(system, index))) {
                system_assign(system, index,
                              term_sub(logic, index, term_scale(logic, zero, slope)));
                return true;
            }
        }
    }
    return false;
}

// ---- Fusing

// With inner := fused - stride * outer put in, a bound on `outer` alone is one on `fused`.
static const Formula *bound_on_fused(Logic *logic, const Formula *conjunct, const Term *outer,
                                     const Term *fused, const Term *stride) {
    if (!formula_mentions(conjunct, outer))
        return conjunct;
    Wide slope = conjunct->term ? term_unit_slope(logic, conjunct->term, outer) : 0;
    if (!slope || formula_mentions(conjunct, fused))
        return NULL;
    const Term *end = term_sub(logic, outer, term_scale(logic, conjunct->term, slope));
    return slope > 0 ? formula_le(logic, term_mul(logic, end, stride), fused)
                     : formula_lt(logic, fused, term_mul(logic, term_plus(logic, end, 1), stride));
}

static bool occur_together(const System *system, const Term *inner, const Term *outer,
                           const Term *stride) {
    Logic *logic = system->cover->logic;
    Substitution *shift = substitution_new(logic);
    substitution_bind(shift, inner, term_sub(logic, inner, term_mul(logic, stride, outer)));
    array_each (equation, &system->equations)
        if (term_mentions(term_substitute(shift, equation->source), outer) ||
            term_mentions(term_substitute(shift, equation->target), outer))
            return false;
    return true;
}

static bool fuse(System *system, const Term *inner, const Term *outer, const Term *stride) {
    Logic *logic = system->cover->logic;
    if (inner == outer || outer->range.low != 0 || term_mentions(stride, outer) ||
        !system_equations_mention(system, outer) || !occur_together(system, inner, outer, stride))
        return false;
    Interval counts = interval_mul(interval_add(outer->range, interval_of(1)), stride->range);
    System fused = system_copy(system);
    Wide last = wide_max(1, interval_add(counts, interval_of(-1)).high);
    const Term *index = system_add_index(&fused, name_of(outer), (Interval){0, last});
    Substitution *substitution = substitution_new(logic);
    substitution_bind(substitution, inner, term_sub(logic, index, term_mul(logic, stride, outer)));
    // Two negative trip counts have a positive product, which must not become a loop that runs.
    fused.guard = formula_lt(logic, term_constant(logic, 0), stride);
    system_substitute(&fused, substitution);
    Formulas conjuncts = formula_conjuncts(logic, system->guard);
    array_each (conjunct, &conjuncts) {
        if (*conjunct == formula_lt(logic, inner, stride))
            continue;
        const Formula *kept = bound_on_fused(logic, formula_substitute(substitution, *conjunct),
                                             outer, index, stride);
        if (!kept)
            return false;
        system_require(&fused, kept);
    }
    if (outer->range.high < UNBOUNDED) {
        const Term *end = term_scale(logic, stride, outer->range.high + 1);
        system_require_within(&fused, term_sub(logic, end, index), (Interval){1, UNBOUNDED});
    }
    system_drop_index(&fused, inner);
    system_drop_index(&fused, outer);
    *system = fused;
    return true;
}

bool rule_fuse(System *system) {
    array_each (inner, &system->indices) {
        if ((*inner)->range.low != 0 || !system_equations_mention(system, *inner))
            continue;
        Terms counts = system_counts_of(system, *inner);
        array_each (count, &counts)
            array_each (outer, &system->indices)
                if (fuse(system, *inner, *outer, *count))
                    return true;
    }
    return false;
}

// ---- Splitting

// The index stays, tied to the quotient and remainder by an equation that is solved later. The
// guard goes on speaking of it, except where it speaks of the division.
static void link_dividend(System *system, Substitution *substitution, const Atom *division,
                          const Term *dividend) {
    Logic *logic = system->cover->logic;
    Formulas conjuncts = formula_conjuncts(logic, system->guard);
    array_each (conjunct, &conjuncts)
        if (atoms_include(formula_atoms(logic, *conjunct), division))
            *conjunct = formula_substitute(substitution, *conjunct);
    system_substitute(system, substitution);
    system->guard = formula_all(logic, conjuncts.items, conjuncts.count);
    array_push(logic->arena, &system->equations, (Equation){dividend, division->left});
}

static void split(System *system, const Atom *division, const Term *index) {
    Logic *logic = system->cover->logic;
    const Term *divisor = division->right;
    bool is_alone = system_count_indices(system, division->left->variables) == 1;
    Wide last = interval_add(divisor->range, interval_of(-1)).high;
    Interval quotients = division->range;
    if (quotients.low < 0 && quotients.high > 0 &&
        system_readily_implies(system, "dividend", formula_nonnegative(logic, division->left)))
        quotients.low = 0;
    const Term *quotient = system_add_index(system, "quotient", quotients);
    const Term *remainder = system_add_index(system, "remainder", (Interval){0, last});
    const Term *dividend = term_add(logic, term_mul(logic, divisor, quotient), remainder);
    const Term *change = term_scale(logic, term_sub(logic, dividend, division->left),
                                    term_unit_slope(logic, division->left, index));
    const Term *value = term_add(logic, index, change);
    Substitution *substitution = substitution_new(logic);
    substitution_bind_quotient(substitution, division, quotient,
                               formula_atoms(logic, system_formula(system)));
    substitution_bind(substitution, index, value);
    System direct = system_copy(system);
    system_substitute(&direct, substitution);
    if (!system_equations_mention(system, index) ||
        (is_alone && system_equations_mention(&direct, quotient))) {
        *system = direct;
        system_drop_index(system, index);
        system_require(system, formula_lt(logic, remainder, divisor));
        system_require_within(system, value, index->range);
    } else {
        link_dividend(system, substitution, division, dividend);
        system_require(system, formula_lt(logic, remainder, divisor));
    }
}

static bool split_simplest(System *system, Atoms atoms) {
    Logic *logic = system->cover->logic;
    const Atom *best = NULL;
    array_each (atom, &atoms)
        if (system_dividend_index(system, *atom) && division_is_finest(logic, *atom, atoms) &&
            (!best || (*atom)->left->count < best->left->count) &&
            system_implies(system, "divisor",
                           formula_lt(logic, term_constant(logic, 0), (*atom)->right)))
            best = *atom;
    if (best)
        split(system, best, system_dividend_index(system, best));
    return best != NULL;
}

bool rule_split(System *system) {
    return split_simplest(system, system_atoms(system));
}

bool rule_split_period(System *system) {
    Logic *logic = system->cover->logic;
    Formulas conjuncts = formula_conjuncts(logic, system->guard);
    Atoms periods = {0};
    array_each (conjunct, &conjuncts) {
        Atoms atoms = formula_atoms(logic, *conjunct);
        array_each (atom, &atoms)
            if ((*atom)->remainder && !(*atom)->right->count &&
                *conjunct == formula_le(logic, (*atom)->remainder, term_constant(logic, 0)))
                array_push(logic->arena, &periods, *atom);
    }
    return split_simplest(system, periods);
}

bool rule_split_guard(System *system) {
    return !system->equations.count &&
           split_simplest(system, formula_atoms(system->cover->logic, system->guard));
}

// ---- Exclusive or

// With result = index ^ key, index is result ^ key and index & key is key - (result & key).
static bool unswizzle(System *system, const Atom *atom, const Term *index, const Term *key) {
    Logic *logic = system->cover->logic;
    if (!term_atom(index) || !system_is_index(system, term_atom(index)) ||
        term_mentions(key, index) || index->range.low < 0 || key->range.low < 0)
        return false;
    unsigned bits = wide_bits(wide_max(index->range.high, key->range.high));
    if (bits > POW2_MAX_EXPONENT)
        return false;
    System changed = system_copy(system);
    const Term *result =
        system_add_index(&changed, "swizzled", (Interval){0, ((Wide)1 << bits) - 1});
    const Term *value = term_xor(logic, result, key);
    Substitution *substitution = substitution_new(logic);
    substitution_bind(substitution, index, value);
    substitution_bind(substitution, atom->term, term_sub(logic, key, term_and(logic, result, key)));
    system_substitute(&changed, substitution);
    Atoms left = system_atoms(&changed);
    array_each (other, &left)
        if ((*other)->kind == ATOM_AND && term_mentions((*other)->term, result))
            return false;
    system_drop_index(&changed, index);
    system_require_within(&changed, value, index->range);
    *system = changed;
    return true;
}

bool rule_unswizzle(System *system) {
    Atoms atoms = system_atoms(system);
    array_each (atom, &atoms)
        if ((*atom)->kind == ATOM_AND && (unswizzle(system, *atom, (*atom)->left, (*atom)->right) ||
                                          unswizzle(system, *atom, (*atom)->right, (*atom)->left)))
            return true;
    return false;
}
