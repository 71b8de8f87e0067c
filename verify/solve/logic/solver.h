// Decides formulas: by simple reasoning where that is enough, and otherwise by Z3, in processes
// that are killed at the deadline. Work is budgeted in steps, not in seconds, so an answer other
// than ANSWER_STOPPED is the same on every run and for any number of jobs.
#pragma once

#include "verify/solve/logic/valuation.h"
#include "verify/solve/logic/workers.h"

typedef struct Solver Solver;

typedef enum Answer {
    ANSWER_OPEN,    // the budget ran out
    ANSWER_PROVED,  // the claim holds wherever the solver's assumptions do
    ANSWER_REFUTED, // evaluation has confirmed a point where they hold and it does not
    ANSWER_STOPPED, // by the deadline, or by cancellation
} Answer;

typedef enum Effort {
    EFFORT_NORMAL,
    EFFORT_LIGHT, // about a tenth of that, for a question that has a way round it
    EFFORT_HEAVY, // about five times that
} Effort;

typedef struct Query {
    const char *label;    // names the query in a dump
    const Formula *claim; // for all values of its variables
    Effort effort;
    // If the claim is refuted, the point makes these terms small, the first one first.
    const Term *const *minimize;
    size_t minimize_count;

    Answer answer;
    Valuation *valuation; // of ANSWER_REFUTED, in the logic's arena
    bool minimal;         // no smaller point exists; otherwise the budget ended the search
} Query;

// `control` must outlive the solver. `dump_folder` exists already, or is NULL.
Solver *solver_new(Logic *logic, const Control *control, const char *dump_folder);
void solver_free(Solver *solver);
// Has it use this process for short tries, and not start its own. The caller stops it in the end.
void solver_share_resident(Solver *solver, Resident *resident);
// Adds to what every later query may take for granted, such as the assumptions on the params.
// The variables made so far are taken for params, which guides the search and nothing else.
void solver_assume(Solver *solver, const Formula *fact);

// Answers the queries, on several cores. Prefer one large batch to many small ones. Answers are
// remembered, so asking again costs nothing.
void solver_decide(Solver *solver, Query *queries, size_t count);
// The same, but leaves the queries open from the first one on that is not proved.
bool solver_prove_all(Solver *solver, Query *queries, size_t count);
bool solver_prove(Solver *solver, const char *label, const Formula *claim, Effort effort);

Logic *solver_logic(const Solver *solver);
const Formula *solver_assumptions(const Solver *solver);
bool solver_should_stop(const Solver *solver);
// Whether one of its processes has run out of memory or of processor time.
bool solver_is_exhausted(const Solver *solver);
// Why a dump could not be written, or a process could not be started or has crashed; or NULL.
const char *solver_failure(const Solver *solver);
