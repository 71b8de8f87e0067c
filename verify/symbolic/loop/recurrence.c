// Finds closed forms for the values that a loop carries.
#include "verify/symbolic/loop/guess.h"

enum { MOST_BRANCHES = 8, MOST_TRIALS = 16 };

typedef struct Candidate {
    const Term *form, *later;
    bool is_cyclic;
} Candidate;

// One carried value, with the forms that are known so far put into its step.
typedef struct Recurrence {
    Executor *ex;
    Logic *logic;
    const Guess *guess;
    const Term *iteration, *self, *initial, *next;
    ARRAY(Candidate) candidates;
} Recurrence;

static bool is_outer(const Recurrence *r, const Term *term) {
    return guess_is_outer(r->ex, r->guess, term->variables);
}

static bool is_fixed(const Recurrence *r, const Term *term) {
    return is_outer(r, term) && !term_mentions(term, r->iteration);
}

static void offer(Recurrence *r, const Term *form) {
    if (form)
        array_push(r->ex->arena, &r->candidates, {form, form, false});
}

static void offer_cyclic(Recurrence *r, const Term *unwound, const Term *modulus) {
    const Term *form = term_mod(r->logic, unwound, modulus);
    array_push(r->ex->arena, &r->candidates, {form, form, true});
}

// A form that is right from the second iteration on, and perhaps in the first.
static void offer_later(Recurrence *r, const Term *later) {
    Logic *logic = r->logic;
    const Term *zero = term_constant(logic, 0), *form = later;
    if (term_replace(logic, later, r->iteration, zero) != r->initial)
        form = term_ite(logic, formula_le(logic, r->iteration, zero), r->initial, later);
    array_push(r->ex->arena, &r->candidates, {form, later, false});
}

// ---- Sums

// The sum of `step` over the iterations before this one, if the step is linear in the iteration.
static const Term *summed(const Recurrence *r, const Term *step) {
    Logic *logic = r->logic;
    const Term *slope, *first;
    if (!is_outer(r, step) || !term_linear_in(logic, step, r->iteration, &slope, &first))
        return NULL;
    const Term *twice = term_mul(logic, r->iteration, term_plus(logic, r->iteration, -1));
    const Term *two = term_constant(logic, 2);
    const Term *rise = term_content(slope) % 2 == 0
                           ? term_mul(logic, term_div(logic, slope, two), twice)
                           : term_mul(logic, slope, term_div(logic, twice, two));
    return term_add(logic, term_add(logic, r->initial, term_mul(logic, first, r->iteration)), rise);
}

// A step of the form g(iteration + 1) - g(iteration), as when a table's differences are added up.
static const Term *telescoped(const Recurrence *r, const Term *step) {
    Logic *logic = r->logic;
    const Term *zero = term_constant(logic, 0), *g = zero;
    for (uint32_t i = 0; i < step->count; i++) {
        const Term *summand = term_summand(logic, step->summands[i]);
        if (step->summands[i].coefficient < 0 && term_mentions(summand, r->iteration))
            g = term_sub(logic, g, summand);
    }
    const Term *g_next = term_replace(logic, g, r->iteration, term_plus(logic, r->iteration, 1));
    const Term *sum = summed(r, term_sub(logic, step, term_sub(logic, g_next, g)));
    if (!sum || !is_outer(r, g))
        return NULL;
    return term_add(logic, sum, term_sub(logic, g, term_replace(logic, g, r->iteration, zero)));
}

// ---- Choices

void formula_thresholds(Logic *logic, const Formula *formula, const Term *variable, Terms *found) {
    const Term *slope, *rest;
    for (uint32_t i = 0; i < formula->count; i++)
        formula_thresholds(logic, formula->parts[i], variable, found);
    if (!formula->term || !term_linear_in(logic, formula->term, variable, &slope, &rest) ||
        slope->count || wide_abs(slope->constant) != 1)
        return;
    const Term *threshold =
        slope->constant > 0 ? term_scale(logic, rest, -1) : term_plus(logic, rest, 1);
    array_each (known, found)
        if (*known == threshold)
            return;
    array_push(logic_arena(logic), found, threshold);
}

void term_choice_thresholds(Logic *logic, const Term *term, const Term *variable, Terms *found) {
    Atoms atoms = term_atoms(logic, term);
    array_each (atom, &atoms)
        if ((*atom)->condition)
            formula_thresholds(logic, (*atom)->condition, variable, found);
}

// What the term comes to for each way of making the choices that vary from iteration to iteration.
static void list_branches(const Recurrence *r, const Term *term, Terms *branches) {
    const Formula *is_first = formula_le(r->logic, r->iteration, term_constant(r->logic, 0));
    Atoms atoms = term_atoms(r->logic, term);
    for (size_t i = atoms.count; i-- > 0 && branches->count < MOST_BRANCHES;) {
        const Atom *choice = atoms.items[i];
        if (choice->kind != ATOM_ITE || is_fixed(r, choice->term) || choice->condition == is_first)
            continue;
        list_branches(r, term_replace(r->logic, term, choice->term, choice->left), branches);
        list_branches(r, term_replace(r->logic, term, choice->term, choice->right), branches);
        return;
    }
    array_each (known, branches)
        if (*known == term)
            return;
    if (branches->count < MOST_BRANCHES)
        array_push(r->ex->arena, branches, term);
}

// A first step up to some boundary and whole steps after it, as in a stream-K span.
static void offer_after_first_step(Recurrence *r, const Term *branch) {
    Logic *logic = r->logic;
    const Term *values[4] = {r->initial};
    if (!term_mentions(branch, r->self) ||
        !is_outer(r, term_replace(logic, branch, r->self, r->initial)))
        return;
    for (int i = 1; i < 4; i++)
        values[i] = term_replace(logic, branch, r->self, values[i - 1]);
    const Term *step = term_sub(logic, values[2], values[1]);
    if (is_fixed(r, values[1]) && term_sub(logic, values[3], values[2]) == step)
        offer_later(r, term_add(logic, values[1],
                                term_mul(logic, step, term_plus(logic, r->iteration, -1))));
}

// A step that is the same in every iteration but the first.
static void offer_after_odd_step(Recurrence *r, const Term *step) {
    Logic *logic = r->logic;
    const Term *second = term_add(logic, r->initial,
                                  term_replace(logic, step, r->iteration, term_constant(logic, 0)));
    const Term *usual = term_replace(logic, step, r->iteration, term_plus(logic, r->iteration, 1));
    if (is_fixed(r, usual))
        offer_later(
            r, term_add(logic, second, term_mul(logic, usual, term_plus(logic, r->iteration, -1))));
}

// A ring counter that is reset by a test, as in `if (++slot == stages) slot = 0`.
static void offer_rings(Recurrence *r, const Term *step, const Terms *branches) {
    Logic *logic = r->logic;
    const Term *unwound = term_add(logic, r->initial, term_mul(logic, step, r->iteration));
    Terms moduli = {0};
    if (step->range.high < 0) { // from 0, the other branch hints to the top of the ring
        array_each (branch, branches) {
            const Term *top = term_replace(logic, *branch, r->self, term_constant(logic, 0));
            if (top != step && is_fixed(r, top))
                offer_cyclic(r, unwound, term_sub(logic, top, step));
        }
        return;
    }
    term_choice_thresholds(logic, r->next, r->self, &moduli);
    array_each (modulus, &moduli)
        if (is_fixed(r, term_add(logic, *modulus, step)))
            offer_cyclic(r, unwound, term_add(logic, *modulus, step));
}

// A ring counter of the form `slot = (slot + step) % stages`.
static void offer_remainders(Recurrence *r) {
    Logic *logic = r->logic;
    Atoms atoms = term_atoms(logic, r->next);
    array_each (item, &atoms) {
        const Atom *division = *item;
        if (division->kind != ATOM_DIV || !is_fixed(r, division->right))
            continue;
        const Term *step = term_sub(logic, division->left, r->self);
        if (is_fixed(r, step))
            offer_cyclic(r, term_add(logic, r->initial, term_mul(logic, step, r->iteration)),
                         division->right);
    }
}

// A value that takes one of two steps. It takes the second each time a ring wraps, or up to some
// iteration.
static void offer_two_steps(Recurrence *r, const Term *usual, const Term *other) {
    Logic *logic = r->logic;
    const Term *base = summed(r, usual), *extra = term_sub(logic, other, usual);
    Atoms atoms = term_atoms(logic, r->next);
    array_each (atom, &atoms)
        if ((*atom)->kind == ATOM_DIV && term_mentions((*atom)->term, r->iteration) &&
            is_outer(r, (*atom)->term)) {
            const Term *laps =
                term_sub(logic, (*atom)->term,
                         term_replace(logic, (*atom)->term, r->iteration, term_constant(logic, 0)));
            offer(r, term_add(logic, base, term_mul(logic, extra, laps)));
            // The division may have taken the usual steps in, as in `(start + iteration * n) /
            // width`.
            offer(r, term_add(logic, r->initial, term_mul(logic, extra, laps)));
        }
    Terms limits = {0};
    term_choice_thresholds(logic, r->next, r->iteration, &limits);
    array_each (limit, &limits)
        if (is_fixed(r, *limit)) {
            const Term *iterations =
                term_min(logic, r->iteration, term_max(logic, *limit, term_constant(logic, 0)));
            offer(r, term_add(logic, base, term_mul(logic, extra, iterations)));
        }
}

// A counter that stops when it comes to a limit.
static void offer_saturating(Recurrence *r, const Term *step) {
    Logic *logic = r->logic;
    Terms limits = {0};
    term_choice_thresholds(logic, r->next, r->self, &limits);
    array_each (limit, &limits)
        if (is_fixed(r, *limit))
            offer(r, step->range.low > 0
                         ? term_min(logic, summed(r, step), term_max(logic, *limit, r->initial))
                         : term_max(logic, summed(r, step),
                                    term_min(logic, term_plus(logic, *limit, -1), r->initial)));
}

// A value that alternates between two, as in `phase ^= 1`.
static void note_signal(Stmt *stmt, void *found) {
    *(bool *)found |=
        stmt->kind == STMT_SYNC && (stmt->effects->accesses.count || stmt->sync.numbers[1]);
}

static bool has_signals(const Guess *guess) {
    bool found = false;
    block_walk(&(Block){(Stmt **)&guess->stmt, 1, 1}, note_signal, &found);
    return found;
}

static void offer_toggle(Recurrence *r) {
    Logic *logic = r->logic;
    const Term *second = term_replace(logic, r->next, r->self, r->initial);
    if (is_fixed(r, second) && term_replace(logic, r->next, r->self, second) == r->initial)
        offer(r, term_add(logic, r->initial,
                          term_mul(logic, term_sub(logic, second, r->initial),
                                   term_mod(logic, r->iteration, term_constant(logic, 2)))));
}

// A bit that flips each time that a ring comes round. Only the proofs of order need it.
static void offer_phases(Recurrence *r) {
    Logic *logic = r->logic;
    Atoms atoms = r->ex->analysis->keeps_order && has_signals(r->guess) ? term_atoms(logic, r->next)
                                                                        : (Atoms){0};
    array_each (atom, &atoms) {
        const Term *laps = (*atom)->term;
        if ((*atom)->kind != ATOM_DIV || !term_mentions(laps, r->iteration) || !is_outer(r, laps))
            continue;
        laps =
            term_sub(logic, laps, term_replace(logic, laps, r->iteration, term_constant(logic, 0)));
        offer_cyclic(r, term_add(logic, r->initial, laps), term_constant(logic, 2));
    }
}

Terms guess_branches(Executor *ex, const Guess *guess, const Carried *carried) {
    Terms branches = {0};
    list_branches(&(Recurrence){ex, ex->logic, guess, .iteration = guess->iteration}, carried->next,
                  &branches);
    return branches;
}

Terms guess_resets(Executor *ex, const Guess *guess, const Carried *carried) {
    Recurrence r = {ex, ex->logic, guess, .iteration = guess->iteration};
    Terms branches = guess_branches(ex, guess, carried), resets = {0};
    array_each (branch, &branches)
        if (is_fixed(&r, *branch))
            array_push(ex->arena, &resets, *branch);
    return resets;
}

static void offer_by_branches(Recurrence *r) {
    Terms branches = {0}, steps = {0};
    list_branches(r, r->next, &branches);
    offer_toggle(r);
    offer_phases(r);
    offer_remainders(r);
    array_each (branch, &branches) {
        const Term *step = term_sub(r->logic, *branch, r->self);
        if (is_outer(r, step) && !is_fixed(r, step)) {
            offer_after_odd_step(r, step);
        } else if (is_fixed(r, step)) {
            array_push(r->ex->arena, &steps, step);
            offer(r, summed(r, step));
            offer_rings(r, step, &branches);
        } else {
            offer_after_first_step(r, *branch);
        }
    }
    if (steps.count == 2) {
        offer_two_steps(r, steps.items[0], steps.items[1]);
        offer_two_steps(r, steps.items[1], steps.items[0]);
        offer_saturating(r, term_add(r->logic, steps.items[0], steps.items[1]));
    }
}

// Whether the value starts below 0, or its step depends on one whose first iteration is a case of
// its own.
static bool starts_oddly(const Recurrence *r) {
    const Formula *is_first = formula_le(r->logic, r->iteration, term_constant(r->logic, 0));
    Atoms atoms = term_atoms(r->logic, r->next);
    array_each (atom, &atoms)
        if ((*atom)->condition == is_first)
            return true;
    return r->initial->range.high < 0;
}

// A ring that is stepped before it is used starts outside its range, mostly at -1. From the second
// iteration on it is like any other, and so is what goes round with it.
static void offer_from_second_iteration(Recurrence *r) {
    Logic *logic = r->logic;
    const Term *k = r->iteration, *zero = term_constant(logic, 0);
    Recurrence later = *r;
    later.candidates.count = later.candidates.capacity = 0;
    later.candidates.items = NULL;
    later.initial = term_replace(logic, term_replace(logic, r->next, k, zero), r->self, r->initial);
    later.next = term_replace(logic, r->next, k, term_plus(logic, k, 1));
    if (!is_fixed(r, later.initial) || !starts_oddly(r))
        return;
    offer_by_branches(&later);
    array_each (candidate, &later.candidates) {
        offer_later(r, term_replace(logic, candidate->form, k, term_plus(logic, k, -1)));
        r->candidates.items[r->candidates.count - 1].is_cyclic = candidate->is_cyclic;
    }
}

// ---- Trials

// Whether the form carries over to each next iteration, as far as the guess can tell.
static bool seems_right(const Recurrence *r, Carried *carried, const Term *form) {
    Executor *ex = r->ex;
    Logic *logic = r->logic;
    const Formula *goes_on =
        formula_and(logic, formula_and(logic, r->guess->condition, r->guess->falls_through),
                    guess_next_condition(ex, r->guess));
    const Term *expected =
        term_replace(logic, form, r->iteration, term_plus(logic, r->iteration, 1));
    Substitution *start = substitution_new(logic);
    array_each (other, &r->guess->carried)
        substitution_bind(start, other->placeholder, other->initial);
    const Formula *starts_right = formula_implies(
        logic, formula_substitute(start, r->guess->condition),
        formula_eq(logic, term_replace(logic, form, r->iteration, term_constant(logic, 0)),
                   r->initial));
    if (!path_proves(ex, starts_right, EFFORT_LIGHT))
        return false;
    carried->form = form;
    const Formula *claim = formula_substitute(
        guess_forms(ex, r->guess),
        formula_implies(logic, goes_on, formula_eq(logic, carried->next, expected)));
    carried->form = NULL;
    return solver_prove(ex->out->solver, "closed form",
                        execution_claim(ex->out, ex->state.path, claim), EFFORT_NORMAL);
}

// Returns whether it found a closed form. With `may_ask`, it tries candidates that take a query
// each.
static bool solve(Executor *ex, Guess *guess, Carried *carried, bool may_ask) {
    Logic *logic = ex->logic;
    // Compiled code has no signs, so there a counter that starts at -1 starts wrapped.
    bool starts_known = term_is_constant(carried->initial, NULL);
    if (carried->form || !carried->next ||
        !(carried->is_unwrapped || (carried->is_modular && (!may_ask || starts_known))))
        return false;
    Recurrence r = {ex,
                    logic,
                    guess,
                    guess->iteration,
                    carried->placeholder,
                    carried->initial,
                    .next = term_substitute(guess_forms(ex, guess), carried->next)};
    const Term *step = term_sub(logic, r.next, r.self);
    if (may_ask) {
        offer_from_second_iteration(&r);
        offer_by_branches(&r);
    } else if (is_outer(&r, step)) {
        offer(&r, telescoped(&r, step));
    } else if (is_outer(&r, r.next)) {
        offer_later(&r,
                    term_replace(logic, r.next, r.iteration, term_plus(logic, r.iteration, -1)));
    }
    for (size_t i = 0; i < r.candidates.count && i < MOST_TRIALS; i++) {
        Candidate candidate = r.candidates.items[i];
        if (!may_ask || seems_right(&r, carried, candidate.form)) {
            carried->form = candidate.form;
            carried->later = candidate.later;
            carried->is_cyclic = candidate.is_cyclic;
            return true;
        }
    }
    return false;
}

// The value whose place this one takes in the next iteration, or NULL.
static const Carried *successor(const Guess *guess, const Carried *carried) {
    array_each (other, &guess->carried)
        if (other != carried && other->placeholder == carried->next && other->is_unwrapped)
            return other;
    return NULL;
}

// Values that change places in a circle, as the pointers to two or three buffers do.
static void solve_rotation(Executor *ex, const Guess *guess, Carried *carried) {
    Logic *logic = ex->logic;
    Terms values = {0};
    const Carried *at = carried;
    do {
        array_push(ex->arena, &values, at->initial);
        at = successor(guess, at);
    } while (at && at != carried && values.count < MOST_BRANCHES);
    if (at != carried)
        return;
    const Term *turn = term_mod(logic, guess->iteration, term_constant(logic, (Wide)values.count));
    const Term *form = values.items[0];
    for (size_t i = 1; i < values.count; i++)
        form = term_ite(logic, formula_le(logic, term_constant(logic, (Wide)i), turn),
                        values.items[i], form);
    carried->form = carried->later = form;
}

// One closed form may make another recurrence solvable. Those that need no query come first.
// A ring's position carries over to the loop around it, whose guess then needs the trials too.
void guess_closed_forms(Executor *ex, Guess *guess) {
    bool may_ask = !guess->is_geometric &&
                   (!ex->is_guessing || (ex->analysis->keeps_order && has_signals(guess)));
    array_each (carried, &guess->carried)
        solve_rotation(ex, guess, carried);
    for (bool has_found = true; has_found;) {
        has_found = false;
        array_each (carried, &guess->carried)
            has_found |= solve(ex, guess, carried, false);
        array_each (carried, &guess->carried)
            has_found = has_found || (may_ask && solve(ex, guess, carried, true));
    }
}
