// Carries the run past a loop whose guess has been proved.
#include "verify/symbolic/loop/summary.h"

static void leave_by_forms(const Summary *s, const Term *count) {
    Executor *ex = s->ex;
    Logic *logic = s->logic;
    const Term *zero = term_constant(logic, 0);
    const Formula *agrees =
        formula_implies(logic, formula_not(logic, s->enters), formula_eq(logic, count, zero));
    if (!holds_here(ex, agrees, EFFORT_LIGHT))
        count = term_ite(logic, s->enters, count, zero);
    Symbolic *values = arena_array(ex->arena, Symbolic, s->guess->carried.count);
    for (size_t i = 0; i < s->guess->carried.count; i++) {
        values[i] = symbolic_exact(form_in_turn(s, &s->guess->carried.items[i], count));
        values[i].cut = s->cuts[i];
    }
    bind_carried(ex, s->guess, values);
    repeat_test(s);
    lay_trail(s, term_plus(logic, count, -1));
}

// The number of the last turn, where it cannot be written as a term.
static const Term *name_last_turn(const Summary *s) {
    Executor *ex = s->ex;
    Logic *logic = s->logic;
    ex->span = s->guess->stmt->span;
    const Term *last = stranger_new(ex, "how many turns a loop takes", false,
                                    (Interval){0, guess_last_turn(ex, s->guess)});
    if (!s->is_exact || term_is_constant(last, NULL))
        return last;
    const Formula *is_last = formula_and(
        logic, is_taken(s, last), formula_not(logic, is_taken(s, term_plus(logic, last, 1))));
    const Formula *is_entered = formula_and(logic, s->entry.state.path->whole, s->enters);
    Stranger *stranger = ex->strangers.items[ex->strangers.count - 1];
    stranger->definition = is_last;
    stranger->defined_where = is_entered;
    return last;
}

// Runs the last turn once more, unrecorded, for the states in which it leaves the loop.
static void leave_by_last_turn(const Summary *s, const Term *count) {
    Executor *ex = s->ex;
    Logic *logic = s->logic;
    state_assume(ex, formula_not(logic, s->enters));
    State skipped = ex->state;
    ex->state = s->entry.state;
    state_assume(ex, s->enters);
    const Path *entered = ex->state.path;
    size_t first = ex->strangers.count;
    const Term *last = count ? term_plus(logic, count, -1) : name_last_turn(s);
    lay_trail(s, term_ite(logic, s->enters, last, term_constant(logic, 0)));

    bool was_muted = ex->is_muted;
    ex->is_muted = true;
    const Formula *known = formula_and(logic, start_turn(s, last), is_taken(s, last));
    strangers_learn(ex, first, known);
    strangers_learn(ex, first, repeat_test(s));
    ex->state.path = ex->state.path ? entered : NULL;
    Turn turn = finish_turn(s);
    ex->is_muted = was_muted;
    State end = ex->state;
    ex->state.path = entered;
    const Formula *goes_on = formula_and(logic, path_since(logic, end.path, entered), turn.again);
    strangers_learn(ex, first, formula_not(logic, goes_on));
    ex->state = state_merge(ex, skipped, end);
}

void leave_loop(const Summary *s) {
    const Term *count = s->is_exact ? guess_turn_count(s->ex, s->guess) : NULL;
    if (count && s->forms_run_on && !s->guess->scan.may_leave)
        leave_by_forms(s, count);
    else
        leave_by_last_turn(s, count);
}
