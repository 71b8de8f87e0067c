// Rules that read an index straight off the byte: by subtraction, by division, or from a table.
#include "verify/solve/cover/rules.h"
#include "verify/solve/logic/store.h"

static void add_fact(System *system, const Formula *fact) {
    system->facts = formula_and(system->cover->logic, system->facts, fact);
}

static bool is_ready(const System *system, const Equation *equation) {
    return !system_count_indices(system, equation->target->variables);
}

// An equation whose target still has indices must wait until other equations have solved for them.
static bool release_target(System *system, Equation *equation) {
    Logic *logic = system->cover->logic;
    array_each (index, &system->indices)
        array_each (other, &system->equations)
            if (other != equation && term_mentions(equation->target, *index) &&
                (term_mentions(other->source, *index) || term_mentions(other->target, *index)))
                return false;
    const Term *part = system_indexed_part(system, equation->target);
    *equation = (Equation){term_sub(logic, equation->target, part),
                           term_sub(logic, equation->source, part)};
    return true;
}

static bool solve(System *system, size_t at) {
    Logic *logic = system->cover->logic;
    Equation *equation = &system->equations.items[at];
    if (!is_ready(system, equation))
        return release_target(system, equation);
    const Term *zero = term_sub(logic, equation->source, equation->target);
    size_t count = system_count_indices(system, zero->variables);
    if (!count) {
        system_require(system, formula_eq(logic, equation->source, equation->target));
        system_take_equation(system, at);
        return true;
    }
    array_each (index, &system->indices)
        if (count == 1 && system_solve_for(system, at, *index))
            return true;
    return false;
}

bool rule_solve(System *system) {
    for (size_t at = 0; at < system->equations.count; at++)
        if (solve(system, at))
            return true;
    return false;
}

// ---- Digits

static bool is_plain(const Term *term) {
    for (uint32_t i = 0; i < term->count; i++)
        if (term->summands[i].monomial->degree > 1 || term->summands[i].monomial->factors[0]->left)
            return false;
    return true;
}

// New variables keep later products small: a remainder is one atom, not a difference.
static Digits make_digits(System *system, const Term *number, const Term *base) {
    Cover *cover = system->cover;
    Logic *logic = cover->logic;
    Digits digits = {number, base, term_div(logic, number, base), NULL, logic->truth};
    Interval below_base = {0, wide_max(1, interval_add(base->range, interval_of(-1)).high)};
    if (base->range.low >= 1 && is_plain(digits.quotient)) {
        digits.remainder = term_mod(logic, number, base);
        return digits;
    }
    digits.quotient = term_variable(logic, "high", interval_div(number->range, base->range));
    digits.remainder = term_variable(logic, "low", below_base);
    const Term *whole = term_add(logic, term_mul(logic, base, digits.quotient), digits.remainder);
    const Formula *positive = formula_lt(logic, term_constant(logic, 0), base);
    const Formula *known = formula_and(logic, cover->inside, system->facts);
    digits.fact = formula_and(logic, formula_eq(logic, number, whole),
                              formula_lt(logic, digits.remainder, base));
    if (!cover_proves(cover, "base", formula_implies(logic, known, positive)))
        digits.fact = formula_implies(logic, positive, digits.fact);
    return digits;
}

static Digits digits_of(System *system, const Term *number, const Term *base) {
    Cover *cover = system->cover;
    array_each (known, &cover->digits)
        if (known->number == number && known->base == base)
            return *known;
    Digits digits = make_digits(system, number, base);
    array_push(cover->arena, &cover->digits, digits);
    return digits;
}

static bool is_polynomial_in_indices(const System *system, const Term *term) {
    Atoms atoms = term_atoms(system->cover->logic, term);
    array_each (atom, &atoms)
        if ((*atom)->left && system_count_indices(system, (*atom)->variables))
            return false;
    return true;
}

// The source without its roundings and corrections, which hide its strides: 4 * (row * n / 4) is
// about row * n.
static const Term *outline_of(const System *system, const Term *source) {
    Logic *logic = system->cover->logic;
    const Term *outline = term_constant(logic, 0);
    for (uint32_t i = 0; i < source->count; i++) {
        Summand summand = source->summands[i];
        const Atom *atom = summand.monomial->degree == 1 ? summand.monomial->factors[0] : NULL;
        const Term *part = term_summand(logic, summand);
        if (atom && atom->kind == ATOM_ITE)
            part = term_scale(logic, outline_of(system, atom->left), summand.coefficient);
        if (atom && atom->kind == ATOM_DIV && !atom->right->count &&
            summand.coefficient % atom->right->constant == 0)
            part = outline_of(
                system, term_scale(logic, atom->left, summand.coefficient / atom->right->constant));
        outline = term_add(logic, outline, part);
    }
    return system_indexed_part(system, outline);
}

// The high digit is read off `model`, which is the part of the source with indices, or its outline.
static bool split_equation(System *system, size_t at, const Term *model, const Term *base,
                           bool only_plain) {
    Logic *logic = system->cover->logic;
    Equation equation = system->equations.items[at];
    const Term *indexed = system_indexed_part(system, equation.source);
    const Term *fixed = term_sub(logic, equation.source, indexed);
    const Term *zero = term_constant(logic, 0);
    const Term *low;
    const Term *high = term_quotient(logic, model, base, &low);
    low = term_add(logic, low, term_sub(logic, indexed, model));
    if (!high->count || (only_plain && !is_polynomial_in_indices(system, low)))
        return false;
    const Term *fixed_low;
    const Term *fixed_high = term_quotient(logic, fixed, base, &fixed_low);
    // What the high and the low digit keep of the fixed part; the rest goes to the target.
    const Term *shares[][2] = {{zero, fixed},
                               {fixed_high, fixed_low},
                               {zero, term_constant(logic, fixed->constant)},
                               {zero, zero},
                               {zero, term_plus(logic, base, -1)}};
    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        Equation upper = {.source = term_add(logic, high, shares[i][0])};
        Equation lower = {.source = term_add(logic, low, shares[i][1])};
        if (!system_implies(system, "digits", formula_below(logic, lower.source, base)))
            continue;
        const Term *kept = term_add(logic, term_mul(logic, base, upper.source), lower.source);
        const Term *number =
            term_add(logic, equation.target, term_sub(logic, kept, equation.source));
        Digits digits = digits_of(system, number, base);
        upper.target = digits.quotient;
        lower.target = digits.remainder;
        system->equations.items[at] = upper;
        array_push(logic->arena, &system->equations, lower);
        system_require(system, formula_lt(logic, digits.remainder, base));
        add_fact(system, digits.fact);
        return true;
    }
    return false;
}

// Params before constants, since rows are cut before tiles are, and small strides before large.
static Wide base_rank(const System *system, const Equation *equation, const Term *base) {
    array_each (known, &system->cover->digits)
        if (known->number == equation->target && known->base == base)
            return 0;
    if (!base->count)
        return UNBOUNDED - base->constant;
    Summand last = base->summands[base->count - 1];
    return ((Wide)last.monomial->degree << 72) + wide_min(wide_abs(last.coefficient), INT64_MAX) -
           ((Wide)(base->count > 1 || base->constant) << 70);
}

static void offer_base(const System *system, const Equation *equation, Terms *bases,
                       const Term *base) {
    Logic *logic = system->cover->logic;
    if (base->range.high <= 0)
        base = term_scale(logic, base, -1);
    if (base->range.high <= 1 || system_count_indices(system, base->variables))
        return;
    array_each (other, bases)
        if (*other == base)
            return;
    array_push(logic->arena, bases, base);
    Wide rank = base_rank(system, equation, base);
    for (size_t at = bases->count - 1;
         at > 0 && base_rank(system, equation, bases->items[at - 1]) > rank; at--) {
        bases->items[at] = bases->items[at - 1];
        bases->items[at - 1] = base;
    }
}

// The strides of the indices, and of whatever else is made from them.
static Terms bases_for(const System *system, const Equation *equation, const Term *indexed) {
    Logic *logic = system->cover->logic;
    Terms bases = {0};
    for (uint32_t i = 0; i < indexed->count; i++) {
        const Monomial *monomial = indexed->summands[i].monomial;
        const Term *stride = term_constant(logic, wide_abs(indexed->summands[i].coefficient));
        for (uint32_t k = 0; k < monomial->degree; k++) {
            const Term *factor = monomial->factors[k]->term;
            const Term *rest;
            if (system_count_indices(system, factor->variables))
                offer_base(system, equation, &bases, term_quotient(logic, indexed, factor, &rest));
            else
                stride = term_mul(logic, stride, factor);
        }
        offer_base(system, equation, &bases, stride);
    }
    return bases;
}

typedef enum Reading { READING_PLAIN, READING_OUTLINE, READING_ANY } Reading;

static bool split_some_equation(System *system, Reading reading) {
    for (size_t at = 0; at < system->equations.count; at++) {
        const Equation *equation = &system->equations.items[at];
        const Term *indexed = system_indexed_part(system, equation->source);
        const Term *model = reading == READING_OUTLINE ? outline_of(system, indexed) : indexed;
        if (!is_ready(system, equation) || (reading == READING_OUTLINE && model == indexed))
            continue;
        Terms bases = bases_for(system, equation, model);
        array_each (base, &bases)
            if ((reading != READING_OUTLINE || (*base)->count) &&
                split_equation(system, at, model, *base, reading == READING_PLAIN))
                return true;
    }
    return false;
}

bool rule_known_digits(System *system) {
    for (size_t at = 0; at < system->equations.count; at++) {
        const Equation *equation = &system->equations.items[at];
        const Term *indexed = system_indexed_part(system, equation->source);
        // A split may add to the digits, but then this loop ends.
        array_each (known, &system->cover->digits)
            if (known->number == equation->target && known->base->count &&
                split_equation(system, at, indexed, known->base, false))
                return true;
    }
    return false;
}

bool rule_plain_digits(System *system) {
    return split_some_equation(system, READING_PLAIN);
}

bool rule_digits(System *system) {
    return split_some_equation(system, READING_ANY) || split_some_equation(system, READING_OUTLINE);
}

// ---- Tables

// A table with as many distinct entries as there are values to choose from has them all.
static Position position_of(Cover *cover, const Table *table, const Term *value) {
    Logic *logic = cover->logic;
    array_each (known, &cover->positions)
        if (known->table == table && known->value == value)
            return *known;
    Position position = {table, value, term_variable(logic, "position", ANY_NATURAL), logic->truth};
    if (table->min && table->max) {
        const Formula *premises[] = {
            formula_lt(logic, term_sub(logic, table->max, table->min), table->size),
            formula_le(logic, table->min, value), formula_le(logic, value, table->max)};
        const Formula *found =
            formula_and(logic, formula_lt(logic, position.index, table->size),
                        formula_eq(logic, term_lookup(logic, table, position.index), value));
        position.fact =
            formula_implies(logic, formula_all(logic, premises, COUNT_OF(premises)), found);
    }
    array_push(cover->arena, &cover->positions, position);
    return position;
}

bool rule_invert(System *system) {
    Logic *logic = system->cover->logic;
    array_each (equation, &system->equations) {
        const Term *indexed = system_indexed_part(system, equation->source);
        const Atom *lookup = term_atom(indexed);
        if (!lookup || !lookup->table || !lookup->table->distinct || !is_ready(system, equation) ||
            !system_implies(system, "entry",
                            formula_below(logic, lookup->left, lookup->table->size)))
            continue;
        const Term *value =
            term_sub(logic, equation->target, term_sub(logic, equation->source, indexed));
        Position position = position_of(system->cover, lookup->table, value);
        system_require(system,
                       formula_eq(logic, term_lookup(logic, lookup->table, position.index), value));
        add_fact(system, position.fact);
        *equation = (Equation){position.index, lookup->left};
        return true;
    }
    return false;
}
