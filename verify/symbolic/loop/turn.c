// Runs one turn of a loop from the state that the guess gives it.
#include "verify/symbolic/loop/summary.h"

static const char CARRIED[] = "a value that a loop carries in a way that has no closed form";

const Formula *in_turn(const Summary *s, const Formula *formula, const Term *turn) {
    return formula_replace(s->logic, formula, s->guess->turn, turn);
}

const Term *form_in_turn(const Summary *s, const Carried *carried, const Term *turn) {
    return term_replace(s->logic, carried->form, s->guess->turn, turn);
}

const Formula *range_in_turn(const Summary *s, const Term *turn) {
    const Formulas *range = &s->guess->range, *hopes = &s->guess->hopes;
    return in_turn(s,
                   formula_and(s->logic, formula_all(s->logic, range->items, range->count),
                               formula_all(s->logic, hopes->items, hopes->count)),
                   turn);
}

const Formula *is_taken(const Summary *s, const Term *turn) {
    return formula_and(s->logic, range_in_turn(s, turn), in_turn(s, s->guess->history, turn));
}

static Symbolic any_value(Executor *ex, const Carried *carried) {
    bool is_data = carried->next && mentions_data(ex, carried->next->variables);
    const char *what = is_data ? "a loaded value" : CARRIED;
    Symbolic value = symbolic_exact(stranger_new(ex, what, is_data, type_range(carried->type)));
    if (!carried->is_unwrapped)
        value.ideal = stranger_new(ex, what, is_data, ANY_INTEGER);
    return value;
}

const Formula *start_turn(const Summary *s, const Term *turn) {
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
        if (carried->is_modular)
            values[i].cut = carried->type;
        substitution_bind(here, carried->placeholder, values[i].bits);
        s->values[i] = values[i].bits;
    }
    bind_carried(ex, guess, values);
    return formula_substitute(
        here, formula_all(s->logic, guess->invariants.items, guess->invariants.count));
}

const Formula *repeat_test(const Summary *s) {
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

Turn finish_turn(const Summary *s) {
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

Trail *lay_trail(const Summary *s, const Term *reached) {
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
