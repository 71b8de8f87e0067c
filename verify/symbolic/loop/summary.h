// The parts of a loop's proof by induction.
#pragma once

#include "verify/symbolic/loop/guess.h"

typedef struct Summary {
    Executor *ex;
    Logic *logic;
    Guess *guess;
    const Formula *enters;
    Checkpoint entry;
    Nest *nest; // of the iteration that was run last

    bool is_exact;        // the guess allows only iterations that run
    bool forms_run_on;    // every form is right for the iteration after the last too
    bool forms_are_ideal; // every form would carry over if nothing wrapped
    Type *cuts;           // for each carried value: what it is cut to at the end of an iteration
    const Term **values,
        **nexts; // likewise: at the top of the iteration that was run, and of the next
    ARRAY(Obligation) hints;
} Summary;

// One iteration, as it was run.
typedef struct Iteration {
    const Path *top;                 // where the body starts
    State next;                      // after the step
    size_t first_carried, first_own; // as in IterationView
    const Formula *again;            // the condition, after the head has run once more
} Iteration;

// ---- iteration.c

// These put a given iteration into what the guess says.
const Formula *summary_formula_at(const Summary *s, const Formula *formula, const Term *iteration);
const Term *summary_form_at(const Summary *s, const Carried *carried, const Term *iteration);
const Formula *summary_range_at(const Summary *s, const Term *iteration);
const Formula *summary_is_taken(const Summary *s, const Term *iteration);

// Sets the carried values for an iteration, and returns what is known of those that have no form.
const Formula *summary_start_iteration(const Summary *s, const Term *iteration);
// Executes the head and the test, muted: their obligations are made at the end of an iteration.
const Formula *summary_repeat_test(const Summary *s);
// Runs the body, the step, and the next iteration's head and test.
Iteration summary_finish_iteration(const Summary *s);
// Records how a concrete run can fast-forward this loop to the iteration `reached`.
LoopFrame *summary_push_frame(const Summary *s, const Term *reached);

// ---- upcoming.c

const Upcoming *upcoming_list(const Summary *s, const Term *iteration);

// ---- exit.c

// Takes the run from before the first iteration to wherever the loop is left.
void summary_leave_loop(const Summary *s);

// ---- induction.c

// Returns whether the iterations that were recorded are exactly those that are taken.
bool summary_prove(Executor *ex, Guess *guess);
