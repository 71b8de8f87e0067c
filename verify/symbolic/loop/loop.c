// Chooses how to run a loop: turn by turn if it has few, and otherwise by induction.
#include "verify/symbolic/loop/summary.h"

enum {
    MOST_CONSTANT_HOST_TURNS = 4096,
    MOST_CONSTANT_TURNS = 64,
    MOST_GEOMETRIC_TURNS = 66,
    MOST_IRREGULAR_TURNS = 16,
};

typedef enum Unrolling {
    UNROLL_NUMBERS,  // as the next, and after a few turns only while every value is a number
    UNROLL_CONSTANT, // only while every test has one outcome
    UNROLL_ANY,
} Unrolling;

// The threads that the test lets out wait among the leavers, under a label of no scope's.
static uint32_t end_label(const Stmt *stmt) {
    return EXIT_LABEL - 1 - stmt->id;
}

// Whether all that has been assigned since then is a plain number.
static bool has_only_numbers(const Executor *ex, const Binding *since) {
    for (const Binding *binding = ex->state.bindings; binding != since; binding = binding->earlier)
        if (binding->value.bits && !term_is_constant(binding->value.bits, NULL))
            return false;
    return true;
}

static bool take_turns(Executor *ex, const Stmt *stmt, unsigned most, Unrolling how) {
    const Loop *loop = &stmt->loop;
    const Path *entry = ex->state.path;
    for (unsigned turn = 0; ex->state.path; turn++) {
        execute_block(ex, &loop->head);
        const Formula *condition = execute_condition(ex, loop->condition);
        const Formula *ends = formula_not(ex->logic, condition);
        if (!ex->state.path || formula_is_true(ends))
            return true;
        if (how != UNROLL_ANY && (!formula_is_false(ends) || ex->state.path != entry))
            return false;
        if (!formula_is_false(ends) && !ex->is_guessing && holds_here(ex, ends, EFFORT_LIGHT))
            return true;
        if (turn == most)
            return false;
        State before = ex->state;
        state_assume(ex, ends);
        if (ex->state.path)
            array_push(ex->arena, &ex->leavers, {end_label(stmt), ex->state});
        ex->state = before;
        state_assume(ex, condition);
        execute_block(ex, &loop->body);
        execute_block(ex, &loop->step);
        if (how == UNROLL_NUMBERS && turn >= MOST_IRREGULAR_TURNS &&
            !has_only_numbers(ex, before.bindings))
            return false;
    }
    return true;
}

// Leaves everything as it was if the loop may take more turns than that.
static bool unroll(Executor *ex, const Stmt *stmt, unsigned most, Unrolling how) {
    Mark mark = mark_here(ex);
    if (!take_turns(ex, stmt, most, how)) {
        mark_restore(ex, &mark);
        return false;
    }
    gather_leavers(ex, mark.leavers, end_label(stmt));
    return true;
}

static bool is_regular(const Guess *guess) {
    array_each (carried, &guess->carried)
        if (!carried->form && carried->next && term_mentions(carried->next, carried->placeholder))
            return false;
    return guess->is_complete;
}

static bool unroll_if_better(Executor *ex, const Guess *guess) {
    const Stmt *stmt = guess->stmt;
    if (guess->is_geometric)
        return unroll(ex, stmt, MOST_GEOMETRIC_TURNS, UNROLL_ANY);
    if (is_regular(guess))
        return false;
    if (guess_last_turn(ex, guess) < MOST_IRREGULAR_TURNS)
        return unroll(ex, stmt, MOST_IRREGULAR_TURNS, UNROLL_ANY);
    return unroll(ex, stmt, MOST_CONSTANT_TURNS, UNROLL_CONSTANT);
}

void execute_loop(Executor *ex, const Stmt *stmt) {
    if (ex->is_host && !ex->loop_depth && !ex->is_guessing &&
        unroll(ex, stmt, MOST_CONSTANT_HOST_TURNS, UNROLL_NUMBERS))
        return;
    Mark mark = mark_here(ex);
    Guess *guess = guess_loop(ex, stmt);
    if (unroll_if_better(ex, guess))
        return;
    bool is_short = guess_last_turn(ex, guess) < MOST_IRREGULAR_TURNS;
    if (summarize_loop(ex, guess) || !is_short)
        return;
    mark_restore(ex, &mark);
    if (!unroll(ex, stmt, MOST_IRREGULAR_TURNS, UNROLL_ANY))
        summarize_loop(ex, guess);
}
