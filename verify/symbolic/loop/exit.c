// Works out the state after a loop whose guess has been proved.
#include "verify/symbolic/loop/summary.h"

// Every value has a closed form that still holds at the trip count.
static void leave_by_forms(const Summary *s, const Term *count) {
    Executor *ex = s->ex;
    Logic *logic = s->logic;
    const Term *zero = term_constant(logic, 0);
    const Formula *agrees =
        formula_implies(logic, formula_not(logic, s->enters), formula_eq(logic, count, zero));
    if (!path_proves(ex, agrees, EFFORT_LIGHT))
        count = term_ite(logic, s->enters, count, zero);
    Symbolic *values = arena_array(ex->arena, Symbolic, s->guess->carried.count);
    for (size_t i = 0; i < s->guess->carried.count; i++) {
        values[i] = symbolic_exact(summary_form_at(s, &s->guess->carried.items[i], count));
        values[i].cut = s->cuts[i];
    }
    carried_bind(ex, s->guess, values);
    summary_repeat_test(s);
    summary_push_frame(s, term_plus(logic, count, -1));
}

// A havoc value for the number of the last iteration, where that has no closed form.
static const Term *name_last_iteration(const Summary *s) {
    Executor *ex = s->ex;
    Logic *logic = s->logic;
    ex->span = s->guess->stmt->span;
    const Term *last = havoc_new(ex, "how many iterations a loop takes", false,
                                 (Interval){0, guess_last_iteration(ex, s->guess)});
    if (!s->is_exact || term_is_constant(last, NULL))
        return last;
    const Formula *is_last =
        formula_and(logic, summary_is_taken(s, last),
                    formula_not(logic, summary_is_taken(s, term_plus(logic, last, 1))));
    const Formula *is_entered = formula_and(logic, s->entry.state.path->whole, s->enters);
    Havoc *havoc = ex->havocs.items[ex->havocs.count - 1];
    havoc->definition = is_last;
    havoc->defined_where = is_entered;
    return last;
}

// Executes the last iteration once more, muted, to get the states in which it leaves the loop.
static void leave_by_last_iteration(const Summary *s, const Term *count) {
    Executor *ex = s->ex;
    Logic *logic = s->logic;
    state_assume(ex, formula_not(logic, s->enters));
    State skipped = ex->state;
    ex->state = s->entry.state;
    state_assume(ex, s->enters);
    const Path *entered = ex->state.path;
    size_t first = ex->havocs.count;
    const Term *last = count ? term_plus(logic, count, -1) : name_last_iteration(s);
    summary_push_frame(s, term_ite(logic, s->enters, last, term_constant(logic, 0)));

    bool was_muted = ex->is_muted;
    ex->is_muted = true;
    const Formula *known =
        formula_and(logic, summary_start_iteration(s, last), summary_is_taken(s, last));
    havocs_learn(ex, first, known);
    havocs_learn(ex, first, summary_repeat_test(s));
    ex->state.path = ex->state.path ? entered : NULL;
    Iteration iteration = summary_finish_iteration(s);
    ex->is_muted = was_muted;
    State end = ex->state;
    ex->state.path = entered;
    const Formula *goes_on =
        formula_and(logic, path_since(logic, end.path, entered), iteration.again);
    havocs_learn(ex, first, formula_not(logic, goes_on));
    ex->state = state_merge(ex, skipped, end);
}

void summary_leave_loop(const Summary *s) {
    const Term *count = s->is_exact ? guess_iteration_count(s->ex, s->guess) : NULL;
    s->nest->count = count;
    // Running the head again gives the values that are not carried, unless it has become the body.
    const Stmt *stmt = s->guess->stmt;
    bool needs_body =
        s->guess->loop != &stmt->loop && s->ex->analysis->relevance[stmt->id].leaves_more;
    if (count && s->forms_run_on && !s->guess->scan->may_leave && !needs_body)
        leave_by_forms(s, count);
    else
        leave_by_last_iteration(s, count);
}
