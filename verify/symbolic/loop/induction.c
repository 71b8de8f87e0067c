// Proves a guess at a loop by induction on its iterations. Whatever fails is dropped from the
// guess, and the proof starts again, as in Houdini.
#include <string.h>

#include "verify/symbolic/loop/summary.h"
#include "verify/symbolic/loop/tiling.h"

// ---- The first iteration

static void keep_marked(Formulas *formulas, const bool *kept) {
    size_t count = 0;
    for (size_t i = 0; i < formulas->count; i++)
        if (kept[i])
            formulas->items[count++] = formulas->items[i];
    formulas->count = count;
}

// Drops the formulas that are not proved here after the substitution. True if it kept them all.
static bool keep_proved(const Summary *s, Formulas *formulas, Substitution *where, Effort effort) {
    Executor *ex = s->ex;
    size_t count = formulas->count;
    Query *queries = arena_array(ex->arena, Query, count);
    bool *kept = arena_array(ex->arena, bool, count);
    for (size_t i = 0; i < count; i++)
        queries[i] = (Query){
            "induction",
            execution_claim(ex->out, ex->state.path, formula_substitute(where, formulas->items[i])),
            .effort = effort};
    solver_decide(ex->out->solver, queries, count);
    for (size_t i = 0; i < count; i++)
        kept[i] = queries[i].answer == ANSWER_PROVED;
    keep_marked(formulas, kept);
    return formulas->count == count;
}

// The same for every formula of the guess. The closed forms are checked separately.
static bool keep_proved_guess(const Summary *s, Substitution *where) {
    Guess *guess = s->guess;
    const Formula *predecessor = guess->predecessor;
    Formulas predecessors = {&predecessor, 1, 1};
    bool is_whole = keep_proved(s, &guess->range, where, EFFORT_NORMAL);
    if (!keep_proved(s, &predecessors, where, EFFORT_NORMAL)) {
        guess->predecessor = formula_bool(s->logic, true);
        is_whole = false;
    }
    guess->is_complete &= is_whole;
    is_whole &= keep_proved(s, &guess->bounds, where, EFFORT_NORMAL);
    return keep_proved(s, &guess->invariants, where, EFFORT_LIGHT) && is_whole;
}

static void drop_form(const Summary *s, Carried *carried) {
    carried_forget(carried);
    guess_propose_invariants(s->ex, s->guess, carried);
}

static void check_first_iteration(const Summary *s) {
    Executor *ex = s->ex;
    const Term *zero = term_constant(s->logic, 0);
    state_assume(ex, s->enters);
    Substitution *start = substitution_new(s->logic);
    substitution_bind(start, s->guess->iteration, zero);
    array_each (carried, &s->guess->carried) {
        substitution_bind(start, carried->placeholder, carried->initial);
        if (carried->form &&
            !path_proves(ex,
                         formula_eq(s->logic, summary_form_at(s, carried, zero), carried->initial),
                         EFFORT_NORMAL))
            drop_form(s, carried);
    }
    if (ex->state.path)
        keep_proved_guess(s, start);
    ex->state = s->entry.state;
}

// ---- Any iteration

// Extends the path by a counter for the iteration. False if no iteration runs.
static bool enter_any_iteration(const Summary *s, const Term **iteration) {
    Executor *ex = s->ex;
    Logic *logic = s->logic;
    const Term *zero = term_constant(logic, 0);
    if (!path_proves(ex, formula_implies(logic, summary_is_taken(s, zero), s->enters),
                     EFFORT_LIGHT))
        state_assume(ex, s->enters);
    if (!ex->state.path)
        return false;
    Wide last = guess_runs_once(ex, s->guess) ? 0 : guess_last_iteration(ex, s->guess);
    *iteration = state_counter(ex, "iteration", INDEX_COUNT + ex->loop_depth, last);
    Path step = {.counter.variable = *iteration == zero ? NULL : *iteration,
                 .condition = summary_range_at(s, *iteration)};
    const Term *slope, *rest;
    if (step.counter.variable && step.condition->term &&
        term_linear_in(logic, step.condition->term, *iteration, &slope, &rest) &&
        slope == term_constant(logic, -1))
        step = (Path){.counter = {*iteration, term_plus(logic, rest, 1)},
                      .condition = formula_bool(logic, true)};
    else if (step.counter.variable && formula_is_true(step.condition) &&
             (*iteration)->range.high < UNBOUNDED)
        step.counter.count = term_constant(logic, (*iteration)->range.high + 1);
    state_extend(ex, step);
    return ex->state.path != NULL;
}

// A closed form mostly fails because the counter can wrap, so a concrete run should look there.
static void keep_hint(Summary *s, const Formula *goal) {
    Executor *ex = s->ex;
    size_t count = ex->out->obligations.count;
    obligation_add_hint(ex, goal);
    if (ex->out->obligations.count > count)
        array_push(ex->arena, &s->hints, ex->out->obligations.items[count]);
}

// Returns whether what the guess says of this value holds in the next iteration.
static bool check_carried(Summary *s, size_t index, Symbolic value, const Term *next_iteration) {
    Executor *ex = s->ex;
    Carried *carried = &s->guess->carried.items[index];
    const Term *expected = carried->form ? summary_form_at(s, carried, next_iteration) : NULL;
    bool has_own_cut = value.cut == TYPE_VOID || value.cut == carried->type ||
                       (value.cut == TYPE_I64 && carried->type == TYPE_POINTER);
    bool is_as_expected =
        expected && value.bits == expected && value.ideal == expected && has_own_cut;
    s->forms_run_on &= is_as_expected && !carried->may_start_wrapped &&
                       summary_form_at(s, carried, term_constant(s->logic, 0)) == carried->initial;
    s->forms_are_ideal &= !expected || value.ideal == expected;
    s->cuts[index] = value.cut;
    if (carried->is_modular && !is_as_expected &&
        !(has_own_cut && value.bits && value.bits == value.ideal &&
          path_proves(ex, formula_eq(s->logic, value.bits, expected), EFFORT_NORMAL))) {
        drop_form(s, carried);
        return false;
    }
    if (!carried->is_unwrapped)
        return true;
    const Formula *is_unwrapped =
        value.bits ? symbolic_is_unwrapped(ex, value) : formula_bool(s->logic, false);
    if (!path_proves(ex, is_unwrapped, EFFORT_NORMAL)) {
        carried->is_unwrapped = false;
        if (expected)
            keep_hint(s, is_unwrapped);
        carried->is_modular = is_as_expected && value.cut == carried->type;
    } else if (!expected ||
               path_proves(ex, formula_eq(s->logic, value.ideal, expected), EFFORT_NORMAL)) {
        return true;
    }
    if (expected && !carried->is_modular)
        drop_form(s, carried);
    return false;
}

// Returns whether the whole guess carries over to the next iteration.
static bool check_step(Summary *s, const Iteration *iteration, const Term *next_iteration) {
    Executor *ex = s->ex;
    Guess *guess = s->guess;
    state_assume(ex, iteration->again);
    s->forms_run_on = ex->state.path != NULL;
    memset(s->nexts, 0, guess->carried.count * sizeof *s->nexts);
    if (!ex->state.path)
        return true;
    bool holds = true;
    Substitution *next = substitution_new(s->logic);
    substitution_bind(next, guess->iteration, next_iteration);
    for (size_t i = 0; i < guess->carried.count; i++) {
        Carried *carried = &guess->carried.items[i];
        Symbolic value = carried_value(ex, iteration->next, carried);
        holds &= check_carried(s, i, value, next_iteration);
        const Term *number = !value.bits ? havoc_new(ex, "a lost value", false, ANY_INTEGER)
                             : carried->is_unwrapped || carried->is_modular
                                 ? value.ideal
                                 : symbolic_c_value(ex, value);
        substitution_bind(next, carried->placeholder, number);
        s->nexts[i] = number;
    }
    return keep_proved_guess(s, next) && holds;
}

// Induction shows that every iteration that runs meets the guess. This shows the converse, which
// coverage needs: each iteration that the guess allows follows one that falls through and passes
// the test.
static bool check_exact(const Summary *s, const Iteration *iteration, const Path *end,
                        const Term *number) {
    Executor *ex = s->ex;
    Logic *logic = s->logic;
    const Term *any = s->guess->iteration;
    if (!s->guess->is_complete || !iteration->top)
        return s->guess->is_complete;
    ex->state.path = iteration->top;
    const Formula *goes_on =
        formula_and(logic, path_since(logic, end, iteration->top), iteration->again);
    if (!path_proves(
            ex, formula_implies(logic, summary_is_taken(s, term_plus(logic, number, 1)), goes_on),
            EFFORT_NORMAL))
        return false;
    ex->state = s->entry.state;
    const Formula *is_first =
        formula_implies(logic, summary_is_taken(s, term_constant(logic, 0)), s->enters);
    if (!path_proves(ex, is_first, EFFORT_LIGHT))
        state_assume(ex, s->enters);
    return path_proves(ex,
                       formula_implies(logic, summary_is_taken(s, term_plus(logic, any, 1)),
                                       summary_is_taken(s, any)),
                       EFFORT_NORMAL);
}

// Describes the iteration for tiling.c. False if the closed forms describe the accesses already, or
// if the loop is not of the kind that it takes.
static bool view_iteration(const Summary *s, const Iteration *iteration, const Term *number,
                           IterationView *view) {
    Executor *ex = s->ex;
    Logic *logic = s->logic;
    if (s->guess->scan->may_leave || !ex->actor || !term_atom(number) || !s->nexts[0])
        return false;
    const Formula *guard = path_domain(logic, iteration->top).guard;
    *view = (IterationView){.top = iteration->top,
                            .again = iteration->again,
                            .first = substitution_new(logic),
                            .next = substitution_new(logic),
                            .first_carried = iteration->first_carried,
                            .first_own = iteration->first_own};
    view->is_team_uniform = tiling_is_team_uniform(ex, view, iteration->again->variables) &&
                            tiling_is_team_uniform(ex, view, guard->variables) &&
                            tiling_is_team_uniform(ex, view, s->enters->variables);
    substitution_bind(view->first, number, term_constant(logic, 0));
    substitution_bind(view->next, number, term_plus(logic, number, 1));
    bool is_irregular = false;
    for (size_t i = 0; i < s->guess->carried.count; i++) {
        const Carried *carried = &s->guess->carried.items[i];
        if (!carried->is_unwrapped)
            return false;
        is_irregular |= !carried->form || carried->form != carried->later;
        if (carried->form)
            continue;
        substitution_bind(view->first, s->values[i], carried->initial);
        substitution_bind(view->next, s->values[i], s->nexts[i]);
        view->is_team_uniform &= tiling_is_team_uniform(ex, view, carried->initial->variables) &&
                                 tiling_is_team_uniform(ex, view, s->nexts[i]->variables);
    }
    ex->state = s->entry.state;
    state_assume(ex, s->enters);
    view->entered = ex->state.path;
    return is_irregular && view->entered;
}

// Joins each event's iterations where that is possible, and marks the others if the loop is not
// exact.
static void finish_events(const Summary *s, const Iteration *iteration, const Path *end,
                          const Term *number) {
    Executor *ex = s->ex;
    IterationView view;
    bool may_join = ex->out->events.count > s->entry.events && s->guess->carried.count && end &&
                    view_iteration(s, iteration, number, &view);
    ex->state.path = end;
    for (size_t i = s->entry.events; i < ex->out->events.count; i++) {
        Event *event = &ex->out->events.items[i];
        if (!(may_join && tiling_join_iterations(ex, &view, event)) && !s->is_exact &&
            !event->inexact_loop)
            event->inexact_loop = s->guess->stmt;
    }
}

// The current path is the one that leads to another iteration.
static void finish_nest(const Summary *s, const Iteration *iteration) {
    s->nest->top = iteration->top;
    s->nest->again = s->ex->state.path;
    s->nest->is_exact = s->is_exact;
    if (!trace_add(s->ex, s->guess->stmt))
        return;
    for (size_t i = 0; i < s->guess->carried.count; i++)
        if (s->guess->carried.items[i].is_unwrapped)
            array_push(s->ex->arena, &s->nest->changes,
                       term_sub(s->logic, s->nexts[i], s->values[i]));
}

// The inductive step. Returns false, with the guess made weaker, if it fails.
static bool run_any_iteration(Summary *s) {
    Executor *ex = s->ex;
    const Term *number;
    s->is_exact = s->forms_run_on = false;
    if (!enter_any_iteration(s, &number))
        return true;
    s->nest->iteration = number;
    const Formula *predecessor = summary_formula_at(s, s->guess->predecessor, number);
    if (!formula_is_true(predecessor))
        state_extend(ex, (Path){.condition = predecessor, .may_be_implied = true});
    LoopFrame *frame = summary_push_frame(s, number);
    size_t first = ex->havocs.count;
    const Formula *known = summary_start_iteration(s, number);
    havocs_learn(ex, first, known);
    size_t first_own = ex->havocs.count;
    const Formula *condition = summary_repeat_test(s);
    if (!s->guess->is_complete)
        state_assume(ex, condition);
    edge_record(ex, s->guess->stmt, EDGE_ITERATION, s->guess->stmt->span, number);
    const Upcoming *outer = ex->upcoming;
    ex->upcoming = upcoming_list(s, number);
    Iteration iteration = summary_finish_iteration(s);
    ex->upcoming = outer;
    iteration.first_carried = first;
    iteration.first_own = first_own;
    const Path *end = ex->state.path;
    const Formula *taken =
        formula_and(s->logic, s->enters, summary_is_taken(s, s->guess->iteration));
    State ended = ex->state;
    // A failing step leaves hints, and their replay needs to know which iterations run.
    s->is_exact = check_exact(s, &iteration, end, number);
    frame->is_taken = s->is_exact ? taken : NULL;
    ex->state = ended;
    s->forms_are_ideal = !s->guess->invariants.count;
    if (!check_step(s, &iteration, term_plus(s->logic, number, 1))) {
        frame->is_taken = s->forms_are_ideal ? frame->is_taken : NULL;
        return false;
    }
    finish_nest(s, &iteration);
    finish_events(s, &iteration, end, number);
    return true;
}

bool summary_prove(Executor *ex, Guess *guess) {
    execute_block(ex, &guess->loop->head);
    const Formula *enters = execute_condition(ex, guess->loop->condition);
    if (!ex->state.path || formula_is_false(enters))
        return true;
    Summary s = {ex,
                 ex->logic,
                 guess,
                 enters,
                 checkpoint_take(ex),
                 .is_exact = guess->is_complete,
                 .forms_run_on = true,
                 .cuts = arena_array(ex->arena, Type, guess->carried.count)};
    s.values = arena_array(ex->arena, const Term *, guess->carried.count);
    s.nexts = arena_array(ex->arena, const Term *, guess->carried.count);
    array_each (carried, &guess->carried)
        s.forms_run_on &= carried->form != NULL;
    s.nest = arena_make(ex->arena, Nest);
    *s.nest = (Nest){ex->nest, .depth = nest_depth(ex->nest) + 1};
    for (bool holds = ex->is_guessing; !holds;) {
        checkpoint_restore(ex, &s.entry);
        check_first_iteration(&s);
        ex->nest = s.nest;
        holds = run_any_iteration(&s);
        ex->nest = s.nest->outer;
    }
    array_each (lead, &s.hints)
        array_push(ex->arena, &ex->out->obligations, *lead);
    ex->state = s.entry.state;
    ex->frame = s.entry.frame;
    ex->jumps.count = s.entry.jumps;

    summary_leave_loop(&s);
    return s.is_exact;
}
