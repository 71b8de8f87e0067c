// Chooses how to execute a loop: unrolled if it has few iterations, and otherwise by induction.
#include "verify/symbolic/loop/summary.h"

enum {
    MOST_CONSTANT_HOST_ITERATIONS = 4096,
    MOST_CONSTANT_ITERATIONS = 64,
    MOST_GEOMETRIC_ITERATIONS = 66,
    MOST_IRREGULAR_ITERATIONS = 16,
};

typedef enum Unrolling {
    UNROLL_NUMBERS,  // as UNROLL_CONSTANT, and past a few iterations only while all values are
                     // constants
    UNROLL_CONSTANT, // only while every test has one outcome
    UNROLL_ANY,
} Unrolling;

// Threads that fail the test wait as pending jumps, under a label that no scope has.
static uint32_t end_label(const Stmt *stmt) {
    return EXIT_LABEL - 1 - stmt->id;
}

// Whether every value that has been assigned since then is a constant.
static bool has_only_numbers(const Executor *ex, const Binding *since) {
    for (const Binding *binding = ex->state.bindings; binding != since; binding = binding->earlier)
        if (binding->value.bits && !term_is_constant(binding->value.bits, NULL))
            return false;
    return true;
}

static bool take_iterations(Executor *ex, const Stmt *stmt, const Loop *loop, unsigned most,
                            Unrolling how) {
    const Path *entry = ex->state.path;
    for (unsigned iteration = 0; ex->state.path; iteration++) {
        execute_block(ex, &loop->head);
        const Formula *condition = execute_condition(ex, loop->condition);
        const Formula *ends = formula_not(ex->logic, condition);
        if (!ex->state.path || formula_is_true(ends))
            return true;
        if (how != UNROLL_ANY && (!formula_is_false(ends) || ex->state.path != entry))
            return false;
        if (!formula_is_false(ends) && !ex->is_guessing && path_proves(ex, ends, EFFORT_LIGHT))
            return true;
        if (iteration == most)
            return false;
        State before = ex->state;
        state_assume(ex, ends);
        if (ex->state.path)
            array_push(ex->arena, &ex->jumps, {end_label(stmt), ex->state});
        ex->state = before;
        state_assume(ex, condition);
        edge_record(ex, stmt, EDGE_ITERATION, stmt->span, term_constant(ex->logic, iteration));
        execute_block(ex, &loop->body);
        execute_block(ex, &loop->step);
        if (how == UNROLL_NUMBERS && iteration >= MOST_IRREGULAR_ITERATIONS &&
            !has_only_numbers(ex, before.bindings))
            return false;
    }
    return true;
}

// Leaves everything as it was if the loop may take more iterations than that.
static bool unroll(Executor *ex, const Stmt *stmt, const Loop *loop, unsigned most, Unrolling how) {
    Checkpoint checkpoint = checkpoint_take(ex);
    if (!take_iterations(ex, stmt, loop, most, how)) {
        checkpoint_restore(ex, &checkpoint);
        return false;
    }
    execute_join_jumps(ex, checkpoint.jumps, end_label(stmt));
    return true;
}

// The formula at that value, with its choices moved outward.
static const Formula *for_each_choice(Logic *logic, const Formula *formula, const Term *placeholder,
                                      const Term *value) {
    const Atom *choice = term_atom(value);
    if (!choice || choice->kind != ATOM_ITE)
        return formula_replace(logic, formula, placeholder, value);
    return formula_and(logic,
                       formula_implies(logic, choice->condition,
                                       for_each_choice(logic, formula, placeholder, choice->left)),
                       formula_or(logic, choice->condition,
                                  for_each_choice(logic, formula, placeholder, choice->right)));
}

// An unrolled search for a divisor leaves a long choice among numbers, from which the solver cannot
// tell that each of them divides. So that is proved here, and the choice gets a name.
static void name_divisor(Executor *ex, const Guess *guess, const Carried *carried) {
    Logic *logic = ex->logic;
    Symbolic value = carried_value(ex, ex->state, carried);
    const Formula *known = formula_bool(logic, true);
    if (!value.bits || value.bits != value.ideal || value.cut != TYPE_VOID || !value.bits->count)
        return;
    const Formula *tests = formula_and(logic, guess->condition, guess->falls_through);
    // The value is either the candidate itself, or keeps a candidate that has passed the test.
    const Atom *pick = carried->next ? term_atom(carried->next) : NULL;
    if (pick && pick->kind == ATOM_ITE)
        array_each (other, &guess->carried)
            if (other != carried &&
                (pick->left == other->placeholder || pick->right == other->placeholder))
                tests = formula_replace(logic, pick->condition, other->placeholder,
                                        carried->placeholder);
    Atoms atoms = formula_atoms(logic, tests);
    array_each (atom, &atoms) {
        if ((*atom)->kind != ATOM_DIV || !term_mentions((*atom)->right, carried->placeholder))
            continue;
        const Formula *divides = formula_eq(logic, term_mod(logic, (*atom)->left, (*atom)->right),
                                            term_constant(logic, 0));
        if (path_proves(ex, for_each_choice(logic, divides, carried->placeholder, value.bits),
                        EFFORT_LIGHT))
            known = formula_and(logic, known, divides);
    }
    if (formula_is_true(known))
        return;
    size_t first = ex->havocs.count;
    const Term *name = havoc_new(ex, "the divisor that a loop finds", false, value.bits->range);
    havocs_learn(ex, first,
                 formula_and(logic, formula_eq(logic, name, value.bits),
                             formula_replace(logic, known, carried->placeholder, name)));
    state_bind(ex, carried->variable, symbolic_exact(name));
}

static void name_divisors(Executor *ex, const Guess *guess) {
    array_each (carried, &guess->carried)
        if (ex->is_host && !ex->loop_depth && !ex->is_guessing && carried->type != TYPE_POINTER)
            name_divisor(ex, guess, carried);
}

// Whether induction would lose nothing: every recurrence is solved, and the trip count is known.
static bool is_regular(const Guess *guess) {
    array_each (carried, &guess->carried)
        if (!carried->form && carried->next && term_mentions(carried->next, carried->placeholder))
            return false;
    return guess->is_complete;
}

static bool unroll_if_better(Executor *ex, const Guess *guess) {
    const Stmt *stmt = guess->stmt;
    const Loop *loop = guess->loop;
    if (guess->is_geometric)
        return unroll(ex, stmt, loop, MOST_GEOMETRIC_ITERATIONS, UNROLL_ANY);
    if (is_regular(guess))
        return false;
    if (guess_last_iteration(ex, guess) < MOST_IRREGULAR_ITERATIONS)
        return unroll(ex, stmt, loop, MOST_IRREGULAR_ITERATIONS, UNROLL_ANY);
    return unroll(ex, stmt, loop, MOST_CONSTANT_ITERATIONS, UNROLL_CONSTANT);
}

// A compiler rotates `while (c) body` into `if (c) do body while (c)`. Where the test also holds on
// entry, this undoes that, so that the first iteration is no case of its own.
static const Loop *unrotated(Executor *ex, const Loop *loop) {
    if (!loop->head.count || loop->body.count || loop->step.count)
        return loop;
    bool was_muted = ex->is_muted;
    ex->is_muted = true;
    const Formula *enters = execute_condition(ex, loop->condition);
    ex->is_muted = was_muted;
    if (!path_proves(ex, enters, EFFORT_NORMAL))
        return loop;
    // The guard before the loop is now likely to follow from the loop's own test.
    if (!formula_is_true(enters) && ex->state.path != ex->root && !ex->state.path->counter.variable)
        ((Path *)ex->state.path)->may_be_implied = true;
    return arena_copy(ex->arena, &(Loop){.condition = loop->condition, .body = loop->head}, 1,
                      sizeof *loop);
}

void execute_loop(Executor *ex, const Stmt *stmt) {
    const Loop *loop = unrotated(ex, &stmt->loop);
    if (ex->is_host && !ex->loop_depth && !ex->is_guessing &&
        unroll(ex, stmt, loop, MOST_CONSTANT_HOST_ITERATIONS, UNROLL_NUMBERS))
        return;
    Checkpoint checkpoint = checkpoint_take(ex);
    Guess *guess = guess_loop(ex, stmt, loop);
    if (unroll_if_better(ex, guess)) {
        name_divisors(ex, guess);
        return;
    }
    bool is_short = guess_last_iteration(ex, guess) < MOST_IRREGULAR_ITERATIONS;
    if (summary_prove(ex, guess) || !is_short)
        return;
    checkpoint_restore(ex, &checkpoint);
    if (unroll(ex, stmt, loop, MOST_IRREGULAR_ITERATIONS, UNROLL_ANY))
        name_divisors(ex, guess);
    else
        summary_prove(ex, guess);
}
