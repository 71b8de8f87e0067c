// A hypothesis about a loop: the closed form of each carried variable, and which iterations run.
//
// Nothing here is trusted. induction.c executes one arbitrary iteration from the guessed state, and
// drops whatever does not carry over to the next.
#pragma once

#include "verify/symbolic/executor.h"

typedef enum Part { PART_NUMBER, PART_BUFFER, PART_RANK, PART_COUNT } Part;

// A loop-carried integer: a variable, or one part of a pointer.
typedef struct Carried {
    VariableId variable;
    Part part;
    Type type;
    const Term *initial;
    const Term *placeholder;  // a variable for its value at the top of an iteration
    const Term *next;         // its value at the top of the next one, over the placeholders
    const Term *form;         // its closed form over Guess.iteration, or NULL
    const Term *later;        // a simpler form that holds from the second iteration on
    bool is_cyclic;           // the form is a remainder, as of a ring's counter or its phase bit
    bool is_unwrapped;        // in every iteration
    bool is_modular;          // it may be wrapped, and the form and `initial` give its ideal value
    const Term *initial_bits; // the C value that it starts with
    bool may_start_wrapped;   // but only where the loop is not entered
} Carried;

typedef struct Guess {
    const Stmt *stmt;
    const Loop *loop; // the statement's, or the `while` form of it
    const Scan *scan;
    size_t first_havoc;    // havoc values from this serial on were made for the guess
    const Term *iteration; // a variable that counts from 0
    ARRAY(Carried) carried;
    const Formula *condition;     // the loop's test, over the placeholders
    const Formula *falls_through; // likewise: the body does not jump out of the loop

    // These are over `iteration`, and hold in every iteration that runs.
    Formulas range;             // taken from the test
    Formulas bounds;            // proposed where the test shows no end
    const Formula *predecessor; // the iteration before did not jump out
    Formulas invariants;        // these may also mention the placeholders that have no form
    bool is_complete;           // `range` and `predecessor` say all that the test and the jumps do
    bool is_geometric;          // a value doubles or halves, so there are few iterations
} Guess;

// ---- guess.c

// The current state must be the one before the loop's first test.
Guess *guess_loop(Executor *ex, const Stmt *stmt, const Loop *loop);
// Whether these variables, apart from Guess.iteration, are loop-invariant.
bool guess_is_outer(const Executor *ex, const Guess *guess, VariableSet variables);
// Replaces each placeholder by its closed form, if it has one.
Substitution *guess_forms(Executor *ex, const Guess *guess);
// The test at the top of the next iteration, over the placeholders.
const Formula *guess_next_condition(Executor *ex, const Guess *guess);
// An upper bound on Guess.iteration.
Wide guess_last_iteration(Executor *ex, const Guess *guess);
// Whether its step leaves no room for a second iteration, as where a grid covers the data.
bool guess_runs_once(Executor *ex, const Guess *guess);
// The trip count, given that the loop is entered. NULL if it has no closed form.
const Term *guess_iteration_count(Executor *ex, const Guess *guess);
// Drops the closed form, so that only invariants can describe the value.
void carried_forget(Carried *carried);
// Its value in a state, as a number of its own.
Symbolic carried_value(const Executor *ex, State state, const Carried *carried);
// Binds the carried variables to these values, one for each, and forgets all else that the loop
// assigns.
void carried_bind(Executor *ex, const Guess *guess, const Symbolic *values);

// ---- recurrence.c

void guess_closed_forms(Executor *ex, Guess *guess);
// The values at which a comparison in the formula changes as the variable rises.
void formula_thresholds(Logic *logic, const Formula *formula, const Term *variable, Terms *found);
// The same for the choices in a term.
void term_choice_thresholds(Logic *logic, const Term *term, const Term *variable, Terms *found);
// What the body assigns to it, for each way of making the first few choices.
Terms guess_branches(Executor *ex, const Guess *guess, const Carried *carried);
// The loop-invariant values that some branch of the body assigns to it.
Terms guess_resets(Executor *ex, const Guess *guess, const Carried *carried);

// ---- invariant.c

// Remembers what the body compares the value with, as candidate bounds for the loops around it.
void guess_note_limits(Executor *ex, const Carried *carried);
// Adds candidate invariants for a value that has no closed form.
void guess_propose_invariants(Executor *ex, Guess *guess, const Carried *carried);
