// The parts of a loop's proof by induction.
#pragma once

#include "verify/symbolic/loop/guess.h"

typedef struct Summary {
    Executor *ex;
    Logic *logic;
    Guess *guess;
    const Formula *enters;
    Mark entry;

    bool is_exact;
    bool forms_run_on;            // every form is right for the turn after the last too
    bool forms_are_ideal;         // every form would carry over if nothing wrapped
    Type *cuts;                   // for each carried value: what it is cut to at the end of a turn
    const Term **values, **nexts; // likewise: at the top of the turn that was run, and of the next
    ARRAY(Obligation) leads;
} Summary;

// One turn, as it was run.
typedef struct Turn {
    const Path *top;                 // where the body starts
    State next;                      // after the step
    size_t first_carried, first_own; // as in AnyTurn
    const Formula *again;            // the condition, after the head has run once more
} Turn;

// ---- turn.c

// What the guess says of one turn.
const Formula *in_turn(const Summary *s, const Formula *formula, const Term *turn);
const Term *form_in_turn(const Summary *s, const Carried *carried, const Term *turn);
const Formula *range_in_turn(const Summary *s, const Term *turn);
const Formula *is_taken(const Summary *s, const Term *turn);

// Sets the carried values for a turn, and returns what is known of those that have no form.
const Formula *start_turn(const Summary *s, const Term *turn);
// Runs the head and the test, unrecorded: their obligations are made at the end of a turn.
const Formula *repeat_test(const Summary *s);
// Runs the body, the step, and the next turn's head and test.
Turn finish_turn(const Summary *s);
Trail *lay_trail(const Summary *s, const Term *reached);

// ---- exit.c

// Takes the run from before the first turn to wherever the loop is left.
void leave_loop(const Summary *s);

// ---- induction.c

// Returns whether the turns that were recorded are exactly those that are taken.
bool summarize_loop(Executor *ex, Guess *guess);
