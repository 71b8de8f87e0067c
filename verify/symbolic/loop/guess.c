// Executes one iteration with a placeholder for each carried value. That gives the recurrences, and
// the test that says which iterations run.
#include "verify/symbolic/loop/guess.h"

Symbolic carried_value(const Executor *ex, State state, const Carried *carried) {
    const Symbolic *value = state_find(ex, state, carried->variable);
    if (!value || !value->bits)
        return (Symbolic){0};
    if (carried->part == PART_NUMBER)
        return (Symbolic){value->bits, value->ideal, value->cut, NULL, NULL};
    return symbolic_exact(carried->part == PART_BUFFER ? value->buffer : value->rank);
}

void carried_bind(Executor *ex, const Guess *guess, const Symbolic *values) {
    array_each (variable, &guess->scan->assigned)
        if (state_find(ex, ex->state, *variable))
            state_bind(ex, *variable, (Symbolic){0});
    for (size_t i = 0; i < guess->carried.count; i++) {
        const Carried *carried = &guess->carried.items[i];
        Symbolic value = values[i];
        if (carried->type == TYPE_POINTER) { // its buffer and its rank come next
            value.buffer = values[++i].bits;
            value.rank = values[++i].bits;
        }
        state_bind(ex, carried->variable, value);
    }
}

bool guess_is_outer(const Executor *ex, const Guess *guess, VariableSet variables) {
    return havocs_are_older(ex, variables, guess->first_havoc);
}

Substitution *guess_forms(Executor *ex, const Guess *guess) {
    Substitution *forms = substitution_new(ex->logic);
    array_each (carried, &guess->carried)
        if (carried->form)
            substitution_bind(forms, carried->placeholder, carried->form);
    return forms;
}

// Rewrites a test of a flag, as in `done = i >= n; ... while (!done)`, as the condition that set
// it.
static const Formula *expand_flags(Logic *logic, const Formula *formula) {
    const Term *term = formula->term;
    if (!term) {
        const Formula **parts = arena_array(logic_arena(logic), const Formula *, formula->count);
        for (uint32_t i = 0; i < formula->count; i++)
            parts[i] = expand_flags(logic, formula->parts[i]);
        return (formula->kind == FORMULA_AND ? formula_all : formula_any)(logic, parts,
                                                                          formula->count);
    }
    const Atom *choice = term->summands[0].monomial->factors[0];
    if (term->count > 1 || choice->kind != ATOM_ITE || choice->left->count || choice->right->count)
        return formula;
    return formula_or(logic,
                      formula_and(logic, choice->condition,
                                  formula_replace(logic, formula, choice->term, choice->left)),
                      formula_and(logic, formula_not(logic, choice->condition),
                                  formula_replace(logic, formula, choice->term, choice->right)));
}

const Formula *guess_next_condition(Executor *ex, const Guess *guess) {
    Substitution *step = substitution_new(ex->logic);
    array_each (carried, &guess->carried)
        if (carried->next)
            substitution_bind(step, carried->placeholder, carried->next);
    return formula_substitute(step, guess->condition);
}

// ---- One iteration

// The path on which the first test succeeds. The counter of `for (unsigned i = n - 1; i < n; i--)`
// starts wrapped if n is 0, but then the loop is not entered.
static const Path *entering_path(Executor *ex, const Loop *loop) {
    Checkpoint checkpoint = checkpoint_take(ex);
    execute_block(ex, &loop->head);
    state_assume(ex, execute_condition(ex, loop->condition));
    const Path *path = ex->state.path;
    checkpoint_restore(ex, &checkpoint);
    return path;
}

static void find_initial(Executor *ex, const Guess *guess, Carried *carried, Symbolic value) {
    const Formula *is_unwrapped = symbolic_is_unwrapped(ex, value);
    carried->is_unwrapped = path_proves(ex, is_unwrapped, EFFORT_NORMAL);
    if (!carried->is_unwrapped) {
        const Path *path = ex->state.path;
        ex->state.path = entering_path(ex, guess->loop);
        carried->is_unwrapped = path_proves(ex, is_unwrapped, EFFORT_NORMAL);
        carried->may_start_wrapped = true;
        ex->state.path = path;
    }
    carried->is_modular =
        !carried->is_unwrapped && value.bits == value.ideal && value.cut == carried->type;
    carried->initial_bits = carried->is_unwrapped ? value.ideal : symbolic_c_value(ex, value);
    carried->initial = carried->is_modular ? value.ideal : carried->initial_bits;
}

void carried_forget(Carried *carried) {
    carried->form = NULL;
    carried->is_modular = false;
    carried->initial = carried->initial_bits;
}

static void list_carried(Executor *ex, Guess *guess) {
    const VariableList *live = ex->analysis->relevance[guess->stmt->id].carried;
    live = live ? live : &guess->scan->assigned;
    array_each (variable, live) {
        Type type = ex->spec->variables.items[*variable].type;
        unsigned parts = type == TYPE_POINTER ? PART_COUNT : !type_is_float(type);
        for (unsigned part = 0; part < parts; part++) {
            Carried carried = {*variable, (Part)part,
                               .type = part == PART_NUMBER ? type : TYPE_I64};
            Symbolic value = carried_value(ex, ex->state, &carried);
            if (!value.bits)
                break;
            find_initial(ex, guess, &carried, value);
            array_push(ex->arena, &guess->carried, carried);
        }
    }
}

static void run_from_placeholders(Executor *ex, Guess *guess) {
    const Loop *loop = guess->loop;
    Symbolic *values = arena_array(ex->arena, Symbolic, guess->carried.count);
    for (size_t i = 0; i < guess->carried.count; i++) {
        Carried *carried = &guess->carried.items[i];
        carried->placeholder =
            havoc_new(ex, "a placeholder", false, interval_of_type(carried->type));
        values[i] = symbolic_exact(carried->placeholder);
    }
    carried_bind(ex, guess, values);
    execute_block(ex, &loop->head);
    guess->condition = execute_condition(ex, loop->condition);
    const Path *top = ex->state.path;
    execute_block(ex, &loop->body);
    execute_block(ex, &loop->step);
    guess->falls_through = top ? path_since(ex->logic, ex->state.path, top) : guess->condition;
    array_each (carried, &guess->carried)
        carried->next =
            ex->state.path ? carried_value(ex, ex->state, carried).bits : carried->placeholder;
}

// ---- The range

// Whether the comparison has the form `start - fall * iteration >= 0`, where `fall` may be
// positive.
static bool falls_linearly(Logic *logic, const Formula *formula, const Term *iteration,
                           const Term **fall, const Term **start) {
    if (!formula->term || !term_linear_in(logic, formula->term, iteration, fall, start))
        return false;
    *fall = term_scale(logic, *fall, -1);
    return (*fall)->range.high > 0;
}

// Reads `i % 8 != 0` as that the counter has not come to the next multiple.
static const Formula *before_multiple(Logic *logic, const Formula *formula, const Term *iteration) {
    const Term *slope, *start, *zero = term_constant(logic, 0);
    Atoms atoms = formula_atoms(logic, formula);
    array_each (atom, &atoms)
        if ((*atom)->remainder && !term_mentions((*atom)->right, iteration) &&
            formula == formula_not(logic, formula_eq(logic, (*atom)->remainder, zero)) &&
            term_linear_in(logic, (*atom)->left, iteration, &slope, &start) && !slope->count &&
            wide_abs(slope->constant) == 1)
            return formula_lt(
                logic, iteration,
                term_mod(logic, term_scale(logic, start, -slope->constant), (*atom)->right));
    return formula;
}

// Reads `i != n` as `i < n` or `i > n`, whichever the counter is moving toward breaking.
static const Formula *as_inequality(Logic *logic, const Formula *formula, const Term *iteration) {
    const Term *fall, *start;
    if (formula->kind != FORMULA_OR || formula->count != 2 || !formula->parts[0]->term ||
        !formula->parts[1]->term ||
        term_add(logic, formula->parts[0]->term, formula->parts[1]->term) !=
            term_constant(logic, -2))
        return formula;
    for (int side = 0; side < 2; side++)
        if (falls_linearly(logic, formula->parts[side], iteration, &fall, &start) &&
            fall->range.low >= 0)
            return formula->parts[side];
    return formula;
}

// Substitutes the closed forms, and returns the conjuncts that then mention no carried value. If it
// has to drop one, the guess is not complete.
static Formulas conjuncts_over_iteration(Executor *ex, Guess *guess, const Formula *formula) {
    Substitution *later = substitution_new(ex->logic);
    array_each (carried, &guess->carried)
        if (carried->form)
            substitution_bind(later, carried->placeholder, carried->later);
    Formulas all = formula_conjuncts(ex->logic,
                                     expand_flags(ex->logic, formula_substitute(later, formula))),
             kept = {0};
    array_each (conjunct, &all) {
        if (guess_is_outer(ex, guess, (*conjunct)->variables))
            array_push(ex->arena, &kept,
                       as_inequality(ex->logic,
                                     before_multiple(ex->logic, *conjunct, guess->iteration),
                                     guess->iteration));
        else
            guess->is_complete = false;
    }
    return kept;
}

static bool has_end(const Executor *ex, const Guess *guess, const Formulas *conjuncts) {
    const Term *fall, *start;
    array_each (conjunct, conjuncts)
        if (falls_linearly(ex->logic, *conjunct, guess->iteration, &fall, &start))
            return true;
    return false;
}

static void propose_bound(Executor *ex, Guess *guess, const Formula *formula) {
    const Term *fall, *start;
    if (guess_is_outer(ex, guess, formula->variables) &&
        falls_linearly(ex->logic, formula, guess->iteration, &fall, &start))
        array_push(ex->arena, &guess->bounds, formula);
}

// Proposes bounds for a loop whose test shows no end, such as `for (unsigned i = n - 1; i < n;
// i--)` or `while (n % d) d--`: the value stays at least 0 or 1, keeps falling, or stays at most
// what it divides.
static void propose_bounds(Executor *ex, Guess *guess, const Carried *carried) {
    Logic *logic = ex->logic;
    if (!carried->form || carried->type == TYPE_POINTER)
        return;
    propose_bound(ex, guess, formula_nonnegative(logic, carried->later));
    if (ex->is_guessing)
        return;
    propose_bound(ex, guess, formula_le(logic, term_constant(logic, 1), carried->later));
    propose_bound(ex, guess,
                  formula_substitute(guess_forms(ex, guess),
                                     formula_lt(logic, carried->next, carried->placeholder)));
    Atoms atoms = formula_atoms(logic, formula_and(logic, guess->condition, guess->falls_through));
    array_each (atom, &atoms)
        if ((*atom)->kind == ATOM_DIV && (*atom)->right == carried->placeholder)
            propose_bound(ex, guess, formula_le(logic, carried->later, (*atom)->left));
}

// A flag that ends the loop keeps its first value in every iteration that runs, so its closed form
// says nothing about the end. The test of the next iteration does.
static const Formula *next_test_of_flags(Executor *ex, const Guess *guess) {
    array_each (carried, &guess->carried)
        if (carried->form == carried->initial && carried->next != carried->placeholder &&
            formula_mentions(guess->condition, carried->placeholder))
            return guess_next_condition(ex, guess);
    return formula_bool(ex->logic, true);
}

static void guess_range(Executor *ex, Guess *guess) {
    Logic *logic = ex->logic;
    const Term *iteration = guess->iteration;
    guess->is_complete = true;
    guess->range = conjuncts_over_iteration(ex, guess, guess->condition);
    Formulas through = conjuncts_over_iteration(
        ex, guess, formula_and(logic, guess->falls_through, next_test_of_flags(ex, guess)));
    if (!has_end(ex, guess, &guess->range) && !has_end(ex, guess, &through))
        array_each (carried, &guess->carried)
            propose_bounds(ex, guess, carried);
    const Formula *before = formula_replace(logic, formula_all(logic, through.items, through.count),
                                            iteration, term_plus(logic, iteration, -1));
    const Term *zero = term_constant(logic, 0);
    if (!ex->is_guessing &&
        path_proves(ex, formula_replace(logic, before, iteration, zero), EFFORT_LIGHT))
        guess->predecessor = before;
    else
        guess->predecessor = formula_or(logic, formula_le(logic, iteration, zero), before);
}

static Formulas limits_of(Executor *ex, const Guess *guess) {
    Formulas limits = formula_conjuncts(ex->logic, guess->predecessor);
    array_each (conjunct, &guess->range)
        array_push(ex->arena, &limits, *conjunct);
    array_each (conjunct, &guess->bounds)
        array_push(ex->arena, &limits, *conjunct);
    return limits;
}

static bool is_limit(Executor *ex, const Guess *guess, const Formula *formula, const Term **fall,
                     const Term **start) {
    return falls_linearly(ex->logic, formula, guess->iteration, fall, start) &&
           path_proves(ex, formula_nonnegative(ex->logic, term_plus(ex->logic, *fall, -1)),
                       EFFORT_LIGHT);
}

Wide guess_last_iteration(Executor *ex, const Guess *guess) {
    Wide last = UNBOUNDED;
    Formulas limits = limits_of(ex, guess);
    array_each (limit, &limits) {
        const Term *fall, *start;
        if (formula_is_false(*limit)) // as where a flag is cleared, in a loop of two iterations
            return 0;
        if (is_limit(ex, guess, *limit, &fall, &start) && start->range.high < UNBOUNDED)
            last = wide_min(last, wide_floor_div(start->range.high, wide_max(fall->range.low, 1)));
    }
    return wide_max(last, 0);
}

bool guess_runs_once(Executor *ex, const Guess *guess) {
    Formulas limits = limits_of(ex, guess);
    array_each (limit, &limits) {
        const Term *fall, *start;
        if (is_limit(ex, guess, *limit, &fall, &start) && fall->count &&
            path_proves(ex, formula_lt(ex->logic, start, fall), EFFORT_LIGHT))
            return true;
    }
    return false;
}

const Term *guess_iteration_count(Executor *ex, const Guess *guess) {
    Logic *logic = ex->logic;
    const Term *least = NULL;
    Formulas limits = limits_of(ex, guess);
    array_each (limit, &limits) {
        const Term *fall, *start;
        if (!formula_mentions(*limit, guess->iteration))
            continue;
        if (!is_limit(ex, guess, *limit, &fall, &start))
            return NULL;
        const Term *count = term_plus(logic, term_div(logic, start, fall), 1);
        least = least ? term_min(logic, least, count) : count;
    }
    return least;
}

// ---- The guess as a whole

static bool scales_each_iteration(Logic *logic, const Carried *carried) {
    const Term *factor, *rest;
    if (!carried->next)
        return false;
    if (term_linear_in(logic, carried->next, carried->placeholder, &factor, &rest))
        return factor->range.low >= 2;
    const Atom *division = term_atom(term_plus(logic, carried->next, -carried->next->constant));
    return division && division->kind == ATOM_DIV && division->right->range.low >= 2 &&
           term_linear_in(logic, division->left, carried->placeholder, &factor, &rest) &&
           factor == term_constant(logic, 1);
}

Guess *guess_loop(Executor *ex, const Stmt *stmt, const Loop *loop) {
    Guess *guess = arena_make(ex->arena, Guess);
    *guess = (Guess){stmt, loop, analysis_scan(ex->analysis, stmt),
                     .iteration = term_variable(ex->logic, "iteration", ANY_NATURAL)};
    list_carried(ex, guess);
    guess->first_havoc = ex->havocs.count;

    Checkpoint checkpoint = checkpoint_take(ex);
    bool was_muted = ex->is_muted, was_guessing = ex->is_guessing;
    const Upcoming *upcoming = ex->upcoming;
    ex->is_muted = ex->is_guessing = true;
    ex->upcoming = NULL;
    ex->first_guessed = was_guessing ? ex->first_guessed : guess->first_havoc;
    run_from_placeholders(ex, guess);
    ex->is_muted = was_muted;
    ex->is_guessing = was_guessing;
    ex->upcoming = upcoming;
    checkpoint_restore(ex, &checkpoint);

    array_each (carried, &guess->carried)
        guess->is_geometric |= scales_each_iteration(ex->logic, carried) &&
                               (formula_mentions(guess->condition, carried->placeholder) ||
                                formula_mentions(guess->falls_through, carried->placeholder));
    guess_closed_forms(ex, guess);
    array_each (carried, &guess->carried)
        if (!carried->form)
            carried_forget(carried);
    guess_range(ex, guess);
    array_each (carried, &guess->carried) {
        guess_note_limits(ex, carried);
        if (!carried->form && !ex->is_guessing)
            guess_propose_invariants(ex, guess, carried);
    }
    return guess;
}
