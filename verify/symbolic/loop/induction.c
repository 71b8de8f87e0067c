#include "verify/symbolic/loop/induction.h"

static const char CARRIED[] = "a value that a loop carries in a way that has no closed form";

typedef struct Summary {
    Executor *ex;
    Logic *logic;
    Guess *guess;
    const Formula *enters;
    Mark entry;

    bool is_exact;
    bool forms_run_on;    // every form is right for the turn after the last too
    bool forms_are_ideal; // every form would carry over if nothing wrapped
    Type *cuts;           // for each carried value: what it is cut to at the end of a turn
    ARRAY(Obligation) leads;
} Summary;

// One turn, as it was run.
typedef struct Turn {
    const Path *top;      // where the body starts
    State next;           // after the step
    const Formula *again; // the condition, after the head has run once more
} Turn;

static const Formula *in_turn(const Summary *s, const Formula *formula, const Term *turn) {
    return formula_replace(s->logic, formula, s->guess->turn, turn);
}

static const Term *form_in_turn(const Summary *s, const Carried *carried, const Term *turn) {
    return term_replace(s->logic, carried->form, s->guess->turn, turn);
}

static const Formula *range_in_turn(const Summary *s, const Term *turn) {
    const Formulas *range = &s->guess->range, *hopes = &s->guess->hopes;
    return in_turn(s,
                   formula_and(s->logic, formula_all(s->logic, range->items, range->count),
                               formula_all(s->logic, hopes->items, hopes->count)),
                   turn);
}

static const Formula *is_taken(const Summary *s, const Term *turn) {
    return formula_and(s->logic, range_in_turn(s, turn), in_turn(s, s->guess->history, turn));
}

// ---- Running a turn

static Symbolic any_value(Executor *ex, const Carried *carried) {
    bool is_data = carried->next && mentions_data(ex, carried->next->variables);
    const char *what = is_data ? "a loaded value" : CARRIED;
    Symbolic value = symbolic_exact(stranger_new(ex, what, is_data, type_range(carried->type)));
    if (!carried->is_unwrapped)
        value.ideal = stranger_new(ex, what, is_data, ANY_INTEGER);
    return value;
}

// Sets the carried values for a turn, and returns what is known of those that have no form.
static const Formula *start_turn(const Summary *s, const Term *turn) {
    Executor *ex = s->ex;
    const Guess *guess = s->guess;
    Symbolic *values = arena_array(ex->arena, Symbolic, guess->carried.count);
    Substitution *here = substitution_new(s->logic);
    substitution_bind(here, guess->turn, turn);
    ex->span = guess->stmt->span;
    for (size_t i = 0; i < guess->carried.count; i++) {
        const Carried *carried = &guess->carried.items[i];
        values[i] =
            carried->form ? symbolic_exact(form_in_turn(s, carried, turn)) : any_value(ex, carried);
        substitution_bind(here, carried->placeholder, values[i].bits);
    }
    bind_carried(ex, guess, values);
    return formula_substitute(
        here, formula_all(s->logic, guess->invariants.items, guess->invariants.count));
}

// The head's own obligations are recorded where it runs before the test: at the end of a turn.
static const Formula *repeat_test(const Summary *s) {
    Executor *ex = s->ex;
    const Loop *loop = &s->guess->stmt->loop;
    bool was_muted = ex->is_muted;
    size_t leavers = ex->leavers.count;
    ex->is_muted = true;
    ex->loop_depth++;
    execute_block(ex, &loop->head);
    const Formula *condition = execute_condition(ex, loop->condition);
    ex->loop_depth--;
    ex->leavers.count = leavers;
    ex->is_muted = was_muted;
    return condition;
}

static Turn finish_turn(const Summary *s) {
    Executor *ex = s->ex;
    const Loop *loop = &s->guess->stmt->loop;
    Turn turn = {.top = ex->state.path};
    ex->loop_depth++;
    execute_block(ex, &loop->body);
    execute_block(ex, &loop->step);
    turn.next = ex->state;
    execute_block(ex, &loop->head);
    ex->span = s->guess->stmt->span;
    turn.again = execute_condition(ex, loop->condition);
    ex->loop_depth--;
    return turn;
}

// A skip moves a pointer only within its buffer.
static bool can_be_preset(const Carried *carried) {
    return carried->form && carried->part == PART_NUMBER &&
           (carried->type != TYPE_POINTER ||
            (carried[1].form == carried[1].initial && carried[2].form == carried[2].initial));
}

static Trail *lay_trail(const Summary *s, const Term *reached) {
    Executor *ex = s->ex;
    Trail *trail = arena_make(ex->arena, Trail);
    *trail = (Trail){s->entry.trail, s->guess->stmt, s->entry.state.path, s->guess->turn,
                     .reached = reached};
    if (s->is_exact)
        trail->is_taken = formula_and(s->logic, s->enters, is_taken(s, s->guess->turn));
    array_each (carried, &s->guess->carried)
        if (can_be_preset(carried))
            array_push(ex->arena, &trail->inductions, {carried->variable, carried->form});
    ex->trail = trail;
    return trail;
}

// ---- The first turn

static void keep_those(Formulas *formulas, const bool *kept) {
    size_t count = 0;
    for (size_t i = 0; i < formulas->count; i++)
        if (kept[i])
            formulas->items[count++] = formulas->items[i];
    formulas->count = count;
}

// Drops the formulas that are not proved here after the substitution. True if it kept them all.
static bool sift(const Summary *s, Formulas *formulas, Substitution *where, Effort effort) {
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
    keep_those(formulas, kept);
    return formulas->count == count;
}

// The same for all that the guess says of a turn, but for its forms.
static bool sift_guess(const Summary *s, Substitution *where) {
    Guess *guess = s->guess;
    const Formula *history = guess->history;
    Formulas histories = {&history, 1, 1};
    bool is_whole = sift(s, &guess->range, where, EFFORT_NORMAL);
    if (!sift(s, &histories, where, EFFORT_NORMAL)) {
        guess->history = formula_bool(s->logic, true);
        is_whole = false;
    }
    guess->is_complete &= is_whole;
    is_whole &= sift(s, &guess->hopes, where, EFFORT_NORMAL);
    return sift(s, &guess->invariants, where, EFFORT_LIGHT) && is_whole;
}

static void drop_form(const Summary *s, Carried *carried) {
    carried->form = NULL;
    propose_invariants(s->ex, s->guess, carried);
}

static void check_first_turn(const Summary *s) {
    Executor *ex = s->ex;
    const Term *zero = term_constant(s->logic, 0);
    state_assume(ex, s->enters);
    Substitution *start = substitution_new(s->logic);
    substitution_bind(start, s->guess->turn, zero);
    array_each (carried, &s->guess->carried) {
        substitution_bind(start, carried->placeholder, carried->initial);
        if (carried->form &&
            !holds_here(ex, formula_eq(s->logic, form_in_turn(s, carried, zero), carried->initial),
                        EFFORT_NORMAL))
            drop_form(s, carried);
    }
    if (ex->state.path)
        sift_guess(s, start);
    ex->state = s->entry.state;
}

// ---- Any turn

// False if no turn is taken.
static bool enter_any_turn(const Summary *s, const Term **turn) {
    Executor *ex = s->ex;
    Logic *logic = s->logic;
    const Term *zero = term_constant(logic, 0);
    if (!holds_here(ex, formula_implies(logic, is_taken(s, zero), s->enters), EFFORT_LIGHT))
        state_assume(ex, s->enters);
    if (!ex->state.path)
        return false;
    *turn =
        counter_variable(ex, "turn", INDEX_COUNT + ex->loop_depth, guess_last_turn(ex, s->guess));
    Path step = {.counter.variable = *turn == zero ? NULL : *turn,
                 .condition = range_in_turn(s, *turn)};
    const Term *slope, *rest;
    if (step.counter.variable && step.condition->term &&
        term_linear_in(logic, step.condition->term, *turn, &slope, &rest) &&
        slope == term_constant(logic, -1))
        step = (Path){.counter = {*turn, term_plus(logic, rest, 1)},
                      .condition = formula_bool(logic, true)};
    else if (step.counter.variable && formula_is_true(step.condition) &&
             (*turn)->range.high < UNBOUNDED)
        step.counter.count = term_constant(logic, (*turn)->range.high + 1);
    state_extend(ex, step);
    return ex->state.path != NULL;
}

// If a form fails, a counter may have wrapped: that is worth a look by a real run.
static void keep_lead(Summary *s, const Formula *goal) {
    Executor *ex = s->ex;
    size_t count = ex->out->obligations.count;
    leave_lead(ex, goal);
    if (ex->out->obligations.count > count)
        array_push(ex->arena, &s->leads, ex->out->obligations.items[count]);
}

// Returns whether what the guess says of this value still stands.
static bool check_carried(Summary *s, size_t index, Symbolic value, const Term *next_turn) {
    Executor *ex = s->ex;
    Carried *carried = &s->guess->carried.items[index];
    const Term *expected = carried->form ? form_in_turn(s, carried, next_turn) : NULL;
    bool has_own_cut = value.cut == TYPE_VOID || value.cut == carried->type ||
                       (value.cut == TYPE_I64 && carried->type == TYPE_POINTER);
    s->forms_run_on &= expected && value.bits == expected && value.ideal == expected &&
                       !carried->may_start_wrapped && has_own_cut &&
                       form_in_turn(s, carried, term_constant(s->logic, 0)) == carried->initial;
    s->forms_are_ideal &= !expected || value.ideal == expected;
    s->cuts[index] = value.cut;
    if (!carried->is_unwrapped)
        return true;
    const Formula *is_unwrapped =
        value.bits ? symbolic_is_unwrapped(ex, value) : formula_bool(s->logic, false);
    if (!holds_here(ex, is_unwrapped, EFFORT_NORMAL)) {
        carried->is_unwrapped = false;
        if (expected)
            keep_lead(s, is_unwrapped);
    } else if (!expected ||
               holds_here(ex, formula_eq(s->logic, value.ideal, expected), EFFORT_NORMAL)) {
        return true;
    }
    if (expected)
        drop_form(s, carried);
    return false;
}

// Returns whether the whole guess carries over to the next turn.
static bool check_step(Summary *s, const Turn *turn, const Term *next_turn) {
    Executor *ex = s->ex;
    Guess *guess = s->guess;
    state_assume(ex, turn->again);
    s->forms_run_on = ex->state.path != NULL;
    if (!ex->state.path)
        return true;
    bool stands = true;
    Substitution *next = substitution_new(s->logic);
    substitution_bind(next, guess->turn, next_turn);
    for (size_t i = 0; i < guess->carried.count; i++) {
        Carried *carried = &guess->carried.items[i];
        Symbolic value = carried_value(ex, turn->next, carried);
        stands &= check_carried(s, i, value, next_turn);
        const Term *number = !value.bits             ? stranger_new(ex, CARRIED, false, ANY_INTEGER)
                             : carried->is_unwrapped ? value.ideal
                                                     : symbolic_c_value(ex, value);
        substitution_bind(next, carried->placeholder, number);
    }
    return sift_guess(s, next) && stands;
}

// The guess holds in every turn that is taken. This is the converse: each turn that it allows
// follows one that it allows, which goes through and passes the test.
static bool check_exact(const Summary *s, const Turn *turn, const Path *end, const Term *number) {
    Executor *ex = s->ex;
    Logic *logic = s->logic;
    const Term *any = s->guess->turn;
    if (!s->guess->is_complete || !turn->top)
        return s->guess->is_complete;
    ex->state.path = turn->top;
    const Formula *goes_on = formula_and(logic, path_since(logic, end, turn->top), turn->again);
    if (!holds_here(ex, formula_implies(logic, is_taken(s, term_plus(logic, number, 1)), goes_on),
                    EFFORT_NORMAL))
        return false;
    ex->state = s->entry.state;
    const Formula *is_first =
        formula_implies(logic, is_taken(s, term_constant(logic, 0)), s->enters);
    if (!holds_here(ex, is_first, EFFORT_LIGHT))
        state_assume(ex, s->enters);
    return holds_here(
        ex, formula_implies(logic, is_taken(s, term_plus(logic, any, 1)), is_taken(s, any)),
        EFFORT_NORMAL);
}

static void mark_loose(const Summary *s) {
    Execution *out = s->ex->out;
    for (size_t i = s->entry.uses; i < out->uses.count; i++)
        if (!out->uses.items[i].loose)
            out->uses.items[i].loose = s->guess->stmt;
}

// Returns false, with the guess made weaker, if it does not stand.
static bool run_any_turn(Summary *s) {
    Executor *ex = s->ex;
    const Term *number;
    s->is_exact = s->forms_run_on = false;
    if (!enter_any_turn(s, &number))
        return true;
    const Formula *history = in_turn(s, s->guess->history, number);
    if (!formula_is_true(history))
        state_extend(ex, (Path){.condition = history, .is_history = true});
    Trail *trail = lay_trail(s, number);
    size_t first = ex->strangers.count;
    const Formula *known = start_turn(s, number);
    strangers_learn(ex, first, known);
    const Formula *condition = repeat_test(s);
    if (!s->guess->is_complete)
        state_assume(ex, condition);
    Turn turn = finish_turn(s);
    const Path *end = ex->state.path;
    const Formula *taken = formula_and(s->logic, s->enters, is_taken(s, s->guess->turn));
    State ended = ex->state;
    // This comes first, for the sake of the leads that a failing step leaves.
    s->is_exact = check_exact(s, &turn, end, number);
    trail->is_taken = s->is_exact ? taken : NULL;
    ex->state = ended;
    s->forms_are_ideal = !s->guess->invariants.count;
    if (!check_step(s, &turn, term_plus(s->logic, number, 1))) {
        trail->is_taken = s->forms_are_ideal ? trail->is_taken : NULL;
        return false;
    }
    if (!s->is_exact)
        mark_loose(s);
    return true;
}

// ---- Past the loop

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

bool summarize_loop(Executor *ex, Guess *guess) {
    execute_block(ex, &guess->stmt->loop.head);
    const Formula *enters = execute_condition(ex, guess->stmt->loop.condition);
    if (!ex->state.path || formula_is_false(enters))
        return true;
    Summary s = {ex,
                 ex->logic,
                 guess,
                 enters,
                 mark_here(ex),
                 .is_exact = guess->is_complete,
                 .forms_run_on = true,
                 .cuts = arena_array(ex->arena, Type, guess->carried.count)};
    array_each (carried, &guess->carried)
        s.forms_run_on &= carried->form != NULL;
    for (bool stands = ex->is_guessing; !stands;) {
        mark_restore(ex, &s.entry);
        check_first_turn(&s);
        stands = run_any_turn(&s);
    }
    array_each (lead, &s.leads)
        array_push(ex->arena, &ex->out->obligations, *lead);
    ex->state = s.entry.state;
    ex->trail = s.entry.trail;
    ex->leavers.count = s.entry.leavers;

    const Term *count = s.is_exact ? guess_turn_count(ex, guess) : NULL;
    if (count && s.forms_run_on && !guess->scan.may_leave)
        leave_by_forms(&s, count);
    else
        leave_by_last_turn(&s, count);
    return s.is_exact;
}
