// Rules that find an index by counting: up from 0, for as long as a condition holds.
//
// Such a witness exists whatever the condition is, since the count stops at the end of a finite
// range, so its definition may be assumed. It is the only solution if the condition, once false,
// stays false, and if every solution is the last value that meets it.
#include "verify/solve/cover/rules.h"
#include "verify/solve/logic/store.h"

#define LAST_WITNESS ((Wide)1 << 100)

static bool mentions_only(const System *system, VariableSet variables, const Term *index) {
    return variables_include(variables, term_atom(index)) &&
           system_count_indices(system, variables) == 1;
}

static bool is_upper_bound(Logic *logic, const Formula *conjunct, const Term *index) {
    const Term *slope;
    const Term *rest;
    return conjunct->term && term_linear_in(logic, conjunct->term, index, &slope, &rest) &&
           slope->range.high <= 0;
}

static const Formula *upper_bounds(const System *system, const Term *index) {
    Logic *logic = system->cover->logic;
    const Formula *bounds = logic->truth;
    Formulas conjuncts = formula_conjuncts(logic, system->guard);
    array_each (conjunct, &conjuncts)
        if (mentions_only(system, (*conjunct)->variables, index) &&
            is_upper_bound(logic, *conjunct, index))
            bounds = formula_and(logic, bounds, *conjunct);
    return bounds;
}

static const Formula *settled_part(const System *system) {
    Logic *logic = system->cover->logic;
    const Formula *settled = logic->truth;
    Formulas conjuncts = formula_conjuncts(logic, system->guard);
    array_each (conjunct, &conjuncts)
        if (!system_count_indices(system, (*conjunct)->variables))
            settled = formula_and(logic, settled, *conjunct);
    return settled;
}

static const Formula *limit_at(Logic *logic, const Witness *witness, const Term *value) {
    return formula_and(logic, formula_within(logic, value, witness->variable->range),
                       formula_replace(logic, witness->limit, witness->variable, value));
}

static const Term *start_at(Logic *logic, const Witness *witness, const Term *value) {
    return term_replace(logic, witness->start, witness->variable, value);
}

static const Formula *reaches(Logic *logic, const Witness *witness, const Term *value,
                              const Term *target) {
    return formula_and(logic, limit_at(logic, witness, value),
                       formula_le(logic, start_at(logic, witness, value), target));
}

static const Formula *is_last(Logic *logic, const Witness *witness, const Term *value,
                              const Term *target) {
    const Formula *is_first = formula_le(logic, value, term_constant(logic, 0));
    const Formula *goes_on = reaches(logic, witness, term_plus(logic, value, 1), target);
    return formula_and(logic, formula_or(logic, is_first, reaches(logic, witness, value, target)),
                       formula_not(logic, goes_on));
}

static Witness make_witness(Logic *logic, const Term *index, const Formula *limit,
                            const Term *start, const Term *target) {
    Interval range = {0, wide_min(index->range.high, LAST_WITNESS)};
    Witness witness = {.variable = term_variable(logic, term_atom(index)->name, range),
                       .target = target};
    witness.start = term_replace(logic, start, index, witness.variable);
    witness.limit = formula_replace(logic, limit, index, witness.variable);
    witness.fact = is_last(logic, &witness, witness.variable, target);
    return witness;
}

static bool is_only_solution(const System *system, const Witness *witness, const Term *index,
                             const Term *source) {
    Logic *logic = system->cover->logic;
    const Formula *own = formula_and(logic, formula_within(logic, index, witness->variable->range),
                                     is_last(logic, witness, index, source));
    const Term *at = witness->variable;
    const Term *next = term_plus(logic, at, 1);
    const Formula *premises[] = {settled_part(system),
                                 formula_lt(logic, term_constant(logic, 0), at),
                                 limit_at(logic, witness, next)};
    const Formula *ordered =
        formula_implies(logic, formula_all(logic, premises, COUNT_OF(premises)),
                        reaches(logic, witness, at, start_at(logic, witness, next)));
    return system_implies(system, "piece", own) && cover_proves(system->cover, "order", ordered);
}

static void adopt(System *system, const Witness *witness, const Term *index) {
    system->facts = formula_and(system->cover->logic, system->facts, witness->fact);
    system_assign(system, index, witness->variable);
}

static bool try_witness(System *system, Equation *equation, const Witness *witness,
                        const Term *index) {
    Logic *logic = system->cover->logic;
    if (!system->lossy && !is_only_solution(system, witness, index, equation->source))
        return false;
    *equation = (Equation){term_sub(logic, equation->target, witness->start),
                           term_sub(logic, equation->source, witness->start)};
    adopt(system, witness, index);
    return true;
}

// Where the index's piece starts: each other index is at its first value, or at its last if the
// source falls as it rises.
static const Term *first_offset(const System *system, const Term *source, const Term *index) {
    Logic *logic = system->cover->logic;
    for (size_t i = system->indices.count; i-- > 0;) {
        const Term *other = system->indices.items[i];
        const Term *slope;
        const Term *rest;
        if (other == index || !term_linear_in(logic, source, other, &slope, &rest) ||
            slope->range.high > 0)
            continue;
        Terms counts = system_counts_of(system, other);
        if (counts.count)
            source = term_replace(logic, source, other, term_plus(logic, counts.items[0], -1));
    }
    Substitution *firsts = substitution_new(logic);
    array_each (other, &system->indices)
        if (*other != index)
            substitution_bind(firsts, *other, term_constant(logic, 0));
    return term_substitute(firsts, source);
}

// In max(start, ...), a start that depends on this index alone is where its piece begins.
static const Term *with_floors(const System *system, const Term *source, const Term *index) {
    Logic *logic = system->cover->logic;
    Substitution *floors = substitution_new(logic);
    Atoms atoms = term_atoms(logic, source);
    array_each (atom, &atoms) {
        if (atom_extremum(logic, *atom) <= 0 || mentions_only(system, (*atom)->variables, index))
            continue;
        if (mentions_only(system, (*atom)->left->variables, index))
            substitution_bind(floors, (*atom)->term, (*atom)->left);
        else if (mentions_only(system, (*atom)->right->variables, index))
            substitution_bind(floors, (*atom)->term, (*atom)->right);
    }
    return term_substitute(floors, source);
}

static bool is_countable(const System *system, const Equation *equation, const Term *index) {
    return index->range.low == 0 && term_mentions(equation->source, index) &&
           !system_count_indices(system, equation->target->variables);
}

bool rule_known_witness(System *system) {
    array_each (witness, &system->cover->witnesses)
        array_each (equation, &system->equations)
            array_each (index, &system->indices)
                if (!system->lossy && witness->target == equation->target &&
                    is_countable(system, equation, *index) &&
                    try_witness(system, equation, witness, *index))
                    return true;
    return false;
}

static bool count_pieces(System *system, Equation *equation, const Term *index, const Term *start) {
    Cover *cover = system->cover;
    Witness witness =
        make_witness(cover->logic, index, upper_bounds(system, index), start, equation->target);
    if (!try_witness(system, equation, &witness, index))
        return false;
    array_push(cover->arena, &cover->witnesses, witness);
    return true;
}

static bool count_in_equation(System *system, Equation *equation, const Term *index) {
    if (!is_countable(system, equation, index))
        return false;
    const Term *start = first_offset(system, with_floors(system, equation->source, index), index);
    return !(system->lossy && term_unit_slope(system->cover->logic, start, index)) &&
           count_pieces(system, equation, index, start);
}

// The summands that read a sorted table at this index alone.
static const Term *table_start(const System *system, const Term *source, const Term *index) {
    Logic *logic = system->cover->logic;
    const Term *start = term_constant(logic, 0);
    for (uint32_t i = 0; i < source->count; i++) {
        const Term *summand = term_summand(logic, source->summands[i]);
        const Monomial *monomial = source->summands[i].monomial;
        for (uint32_t k = 0; k < monomial->degree; k++)
            if (monomial->factors[k]->table && monomial->factors[k]->table->sorted &&
                monomial->factors[k]->left == index &&
                mentions_only(system, summand->variables, index)) {
                start = term_add(logic, start, summand);
                break;
            }
    }
    return start;
}

// A sequence starts where the table says, in whatever order the kernel then goes through it.
static bool count_sequences(System *system) {
    array_each (equation, &system->equations)
        array_each (index, &system->indices) {
            const Term *start = table_start(system, equation->source, *index);
            if (!system->lossy && start->count && is_countable(system, equation, *index) &&
                count_pieces(system, equation, *index, start))
                return true;
        }
    return false;
}

// Counts the index down from its last value instead. Returns the new index, or NULL.
static const Term *reflect(System *system, const Term *index) {
    Logic *logic = system->cover->logic;
    Terms counts = system_counts_of(system, index);
    if (index->range.low != 0 || !counts.count || counts.items[0]->range.high < 2 ||
        system_count_indices(system, counts.items[0]->variables))
        return NULL;
    const Term *last = term_plus(logic, counts.items[0], -1);
    const Term *reflected =
        system_add_index(system, term_atom(index)->name, (Interval){0, last->range.high});
    system_assign(system, index, term_sub(logic, last, reflected));
    return reflected;
}

typedef enum Direction { AS_WRITTEN, BYTES_FALL, INDEX_FALLS } Direction;

static bool count_in_direction(System *system, size_t at, const Term *index, Direction direction) {
    Logic *logic = system->cover->logic;
    System turned = system_copy(system);
    Equation *equation = &turned.equations.items[at];
    if (!term_mentions(equation->source, index))
        return false;
    if (direction == BYTES_FALL)
        *equation = (Equation){term_scale(logic, equation->target, -1),
                               term_scale(logic, equation->source, -1)};
    if (direction == INDEX_FALLS)
        index = reflect(&turned, index);
    if (!index || !((direction != AS_WRITTEN && rule_known_witness(&turned)) ||
                    count_in_equation(&turned, equation, index)))
        return false;
    *system = turned;
    return true;
}

bool rule_greedy(System *system) {
    if (count_sequences(system))
        return true;
    for (Direction way = AS_WRITTEN; way <= (system->lossy ? AS_WRITTEN : INDEX_FALLS); way++)
        for (size_t at = 0; at < system->equations.count; at++)
            array_each (index, &system->indices)
                if (count_in_direction(system, at, *index, way))
                    return true;
    return false;
}

// ---- Indices that only the guard mentions

static bool pin_to_bound(System *system, const Term *index) {
    Logic *logic = system->cover->logic;
    Terms values = {0};
    Formulas conjuncts = formula_conjuncts(logic, system->guard);
    array_each (conjunct, &conjuncts) {
        Wide slope = (*conjunct)->term ? term_unit_slope(logic, (*conjunct)->term, index) : 0;
        if (slope > 0)
            array_push(logic->arena, &values, term_sub(logic, index, (*conjunct)->term));
    }
    array_push(logic->arena, &values, term_constant(logic, wide_max(index->range.low, 0)));
    array_each (value, &values)
        if (system_implies(system, "idle", formula_eq(logic, index, *value))) {
            system_assign(system, index, *value);
            return true;
        }
    return false;
}

// The limit is made of the conjuncts that hold for all smaller values if they hold for one.
static bool count_in_guard(System *system, const Term *index) {
    Logic *logic = system->cover->logic;
    const Formula *limit = upper_bounds(system, index);
    const Formula *known = formula_and(logic, settled_part(system), limit);
    const Term *zero = term_constant(logic, 0);
    Formulas conjuncts = formula_conjuncts(logic, system->guard);
    array_each (conjunct, &conjuncts) {
        if (!mentions_only(system, (*conjunct)->variables, index))
            continue;
        const Formula *next = formula_replace(logic, formula_and(logic, known, *conjunct), index,
                                              term_plus(logic, index, 1));
        if (cover_proves(system->cover, "falls", formula_implies(logic, next, *conjunct)))
            limit = formula_and(logic, limit, *conjunct);
    }
    Witness witness = make_witness(logic, index, limit, zero, zero);
    if (!system->lossy && !is_only_solution(system, &witness, index, zero))
        return false;
    adopt(system, &witness, index);
    return true;
}

// Of several instances that differ only in the index, the first will do for coverage.
static bool take_first(System *system, const Term *index) {
    Logic *logic = system->cover->logic;
    const Term *first = term_constant(logic, wide_max(index->range.low, 0));
    if (!system_implies(system, "first", formula_replace(logic, system->guard, index, first)))
        return false;
    system_assign(system, index, first);
    return true;
}

bool rule_idle(System *system) {
    array_each (item, &system->indices) {
        const Term *index = *item;
        if (system_equations_mention(system, index))
            continue;
        if ((system->lossy && take_first(system, index)) || pin_to_bound(system, index) ||
            (!system->equations.count && index->range.low == 0 && count_in_guard(system, index)))
            return true;
    }
    return false;
}

static bool absorb_equation(System *system, size_t at, const Term *index) {
    const Term *source = system->equations.items[at].source;
    System solved = system_copy(system);
    if (!system_solve_for(&solved, at, index))
        return false;
    array_each (other, &solved.indices)
        if (term_mentions(source, *other) && !system_equations_mention(&solved, *other) &&
            take_first(&solved, *other)) {
            *system = solved;
            return true;
        }
    return false;
}

bool rule_absorb(System *system) {
    for (size_t at = 0; system->lossy && at < system->equations.count; at++)
        array_each (index, &system->indices)
            if (absorb_equation(system, at, *index))
                return true;
    return false;
}
