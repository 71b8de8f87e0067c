// Proposes candidate invariants for a carried value that has no closed form.
#include "verify/symbolic/loop/guess.h"

enum { MOST_INVARIANTS = 96, MOST_PARTNERS = 6, MOST_HALVINGS = 10 };

typedef struct Proposer {
    Executor *ex;
    Logic *logic;
    Guess *guess;
    const Term *self;
} Proposer;

// A candidate may mention the placeholders, but no value that is made inside an iteration.
static bool is_usable(const Proposer *p, const Formula *formula) {
    Substitution *start = substitution_new(p->logic);
    array_each (carried, &p->guess->carried)
        substitution_bind(start, carried->placeholder, carried->initial);
    return formula_mentions(formula, p->self) &&
           guess_is_outer(p->ex, p->guess, formula_substitute(start, formula)->variables);
}

static void propose(const Proposer *p, const Formula *formula) {
    Formulas *invariants = &p->guess->invariants;
    array_each (known, invariants)
        if (*known == formula)
            return;
    if (invariants->count < MOST_INVARIANTS && is_usable(p, formula))
        array_push(p->ex->arena, invariants, formula);
}

static void propose_around(const Proposer *p, const Term *bound) {
    propose(p, formula_le(p->logic, p->self, bound));
    propose(p, formula_lt(p->logic, p->self, bound));
    propose(p, formula_le(p->logic, bound, p->self));
    propose(p, formula_lt(p->logic, bound, p->self));
}

void guess_note_limits(Executor *ex, const Carried *carried) {
    Terms *limits = (Terms *)map_get(&ex->limits, carried->variable);
    if (!limits) {
        limits = arena_make(ex->arena, Terms);
        map_put(&ex->limits, carried->variable, limits);
    }
    if (!carried->next)
        return;
    term_choice_thresholds(ex->logic, carried->next, carried->placeholder, limits);
    Atoms atoms = term_atoms(ex->logic, carried->next);
    array_each (atom, &atoms)
        if ((*atom)->kind == ATOM_DIV && term_mentions((*atom)->left, carried->placeholder))
            formula_thresholds(ex->logic,
                               formula_lt(ex->logic, carried->placeholder, (*atom)->right),
                               carried->placeholder, limits);
}

static void propose_thresholds(const Proposer *p, const Carried *carried) {
    Terms thresholds = {0};
    array_each (limit, (const Terms *)map_get(&p->ex->limits, carried->variable))
        array_push(p->ex->arena, &thresholds, *limit);
    Terms resets = guess_resets(p->ex, p->guess, carried);
    array_each (reset, &resets)
        array_push(p->ex->arena, &thresholds, *reset);
    formula_thresholds(p->logic, p->guess->condition, p->self, &thresholds);
    formula_thresholds(p->logic, p->guess->falls_through, p->self, &thresholds);
    array_each (threshold, &thresholds) {
        propose_around(p, *threshold);
        propose(p, formula_le(p->logic, term_plus(p->logic, *threshold, -1), p->self));
    }
}

// The least and the most that an iteration adds.
static Interval growth(const Proposer *p, const Term *next, int depth) {
    enum { DEEPEST_CHOICE = 6 };
    const Term *step = term_sub(p->logic, next, p->self);
    Atoms atoms = term_atoms(p->logic, step);
    for (size_t i = atoms.count; i-- > 0 && depth < DEEPEST_CHOICE;) {
        const Atom *choice = atoms.items[i];
        if (choice->kind == ATOM_ITE && term_mentions(choice->term, p->self))
            return interval_union(
                growth(p, term_replace(p->logic, next, choice->term, choice->left), depth + 1),
                growth(p, term_replace(p->logic, next, choice->term, choice->right), depth + 1));
    }
    return step->range;
}

// The largest number that visibly divides whatever an iteration adds, such as a pointer's stride.
static Wide step_unit(const Proposer *p, const Carried *carried) {
    Wide unit = 0;
    Terms branches = guess_branches(p->ex, p->guess, carried);
    array_each (branch, &branches)
        unit = wide_gcd(unit, term_content(term_sub(p->logic, *branch, carried->placeholder)));
    return wide_max(unit, 1);
}

// Values that move together: two ends that close in, two copies of one value, or the start and the
// length of what is left to search.
static void propose_partners(const Proposer *p, const Carried *carried, Wide unit) {
    Logic *logic = p->logic;
    size_t partners = 0;
    array_each (other, &p->guess->carried) {
        bool is_twin =
            !other->form && other->initial == carried->initial && other->type == carried->type;
        if (other == carried || !(is_twin || term_mentions(carried->next, other->placeholder)) ||
            partners++ >= MOST_PARTNERS)
            continue;
        propose_around(p, other->placeholder);
        const Term *moved = term_sub(logic, p->self, carried->initial),
                   *shrunk = term_sub(logic, other->initial, other->placeholder);
        propose(p, formula_le(logic, moved, shrunk));
        propose(p, formula_le(logic, moved, term_scale(logic, shrunk, unit)));
    }
}

static void propose_growth(const Proposer *p, const Carried *carried) {
    Logic *logic = p->logic;
    Interval step = growth(p, term_substitute(guess_forms(p->ex, p->guess), carried->next), 0);
    const Term *grown = term_sub(logic, p->self, carried->initial);
    if (step.high > 0 && step.high < interval_of_type(carried->type).high)
        propose(p, formula_le(logic, grown, term_scale(logic, p->guess->iteration, step.high)));
    if (step.low < 0 && -step.low < interval_of_type(carried->type).high)
        propose(p, formula_le(logic, term_scale(logic, p->guess->iteration, step.low), grown));
}

// A sum of a table's entries grows no faster than if each were the largest, which may be a param.
static void propose_table_growth(const Proposer *p, const Carried *carried) {
    Logic *logic = p->logic;
    const Term *grown = term_sub(logic, p->self, carried->initial);
    Terms branches = guess_branches(p->ex, p->guess, carried);
    array_each (branch, &branches) {
        const Term *step = term_sub(logic, *branch, p->self);
        Substitution *largest = substitution_new(logic);
        Atoms atoms = term_atoms(logic, step);
        array_each (atom, &atoms)
            if ((*atom)->table && (*atom)->table->max)
                substitution_bind(largest, (*atom)->term, (*atom)->table->max);
        const Term *most = term_substitute(largest, step);
        if (most != step && most->count && guess_is_outer(p->ex, p->guess, most->variables))
            propose(p, formula_le(logic, grown, term_mul(logic, p->guess->iteration, most)));
    }
}

// What an inner loop adds to a sum is not known while the outer one is guessed. So this proposes
// the fastest growth at which the sum still fits its type, and slower ones, which leave room for
// what is done with it.
static void propose_fitting_growth(const Proposer *p, const Carried *carried) {
    Logic *logic = p->logic;
    Interval type = interval_of_type(carried->type), first = range_here(p->ex, carried->initial);
    Wide step = wide_min(type.high - first.high, first.low - type.low) /
                (guess_last_iteration(p->ex, p->guess) + 1);
    const Term *grown = term_sub(logic, p->self, carried->initial);
    bool is_known = growth(p, carried->next, 0).high < type.high;
    for (int slower = 0; step > 0 && slower <= (is_known ? 0 : MOST_HALVINGS); slower++) {
        propose(p, formula_le(logic, grown, term_scale(logic, p->guess->iteration, step)));
        propose(p, formula_le(logic, term_scale(logic, p->guess->iteration, -step), grown));
        step = (Wide)1 << wide_bits(step - 1) >> 1;
    }
}

// A search keeps `table[low] <= key`, having tested `table[middle] <= key`.
static void propose_table_tests(const Proposer *p, const Formula *test) {
    Logic *logic = p->logic;
    Atoms atoms = formula_atoms(logic, test);
    array_each (lookup, &atoms)
        for (Wide shift = -1; (*lookup)->kind == ATOM_LOOKUP && shift <= 1; shift++) {
            const Term *entry =
                term_lookup(logic, (*lookup)->table, term_plus(logic, p->self, shift));
            const Formula *moved = formula_replace(logic, test, (*lookup)->term, entry);
            for (int polarity = 0; polarity < 2; polarity++, moved = formula_not(logic, moved))
                propose(p, moved);
        }
}

// A value that is picked if it passes a test, as in `if (n % d == 0) best = d`, goes on passing it.
static void propose_passed_test(const Proposer *p, const Term *picked, const Formula *test) {
    Formulas conjuncts = formula_conjuncts(p->logic, test);
    array_each (other, &p->guess->carried)
        if (other->placeholder == picked && picked != p->self)
            array_each (conjunct, &conjuncts)
                if (formula_mentions(*conjunct, picked))
                    propose(p, formula_replace(p->logic, *conjunct, picked, p->self));
}

static void propose_from_tests(const Proposer *p, const Term *next) {
    Atoms atoms = term_atoms(p->logic, next);
    array_each (atom, &atoms)
        if ((*atom)->condition) {
            propose_table_tests(p, (*atom)->condition);
            propose_passed_test(p, (*atom)->left, (*atom)->condition);
            propose_passed_test(p, (*atom)->right, formula_not(p->logic, (*atom)->condition));
        }
}

void guess_propose_invariants(Executor *ex, Guess *guess, const Carried *carried) {
    Logic *logic = ex->logic;
    Proposer p = {ex, logic, guess, carried->placeholder};
    if (carried->next && type_is_signed(carried->type) &&
        havocs_include_data(ex, carried->next->variables))
        propose_fitting_growth(&p, carried);
    if (!carried->next || (havocs_include_data(ex, carried->next->variables) &&
                           !term_mentions(carried->next, carried->placeholder)))
        return;
    propose(&p, formula_le(logic, carried->initial, p.self));
    propose(&p, formula_le(logic, p.self, carried->initial));
    propose(&p, formula_nonnegative(logic, p.self));
    propose(&p, formula_le(logic, term_constant(logic, 1), p.self));
    propose(&p, formula_le(logic, p.self, term_constant(logic, 1)));
    propose_thresholds(&p, carried);
    propose_growth(&p, carried);
    propose_table_growth(&p, carried);
    propose_from_tests(&p, carried->next);
    Wide unit = step_unit(&p, carried);
    const Term *zero = term_constant(logic, 0), *moved = term_sub(logic, p.self, carried->initial);
    propose(&p, formula_eq(logic, term_mod(logic, moved, term_constant(logic, unit)), zero));
    propose_partners(&p, carried, unit);
}
