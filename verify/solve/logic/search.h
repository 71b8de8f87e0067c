// Decides one query, inside a worker process: solves the linear abstraction and refines it, until
// it has no model, a model is real, or the budget is spent.
#pragma once

#include "verify/solve/logic/normalize.h"
#include "verify/solve/logic/solver.h"

typedef struct ModelSearch {
    const Formula *formula; // to be satisfied
    Terms variables;        // all that a point gives values to
    Terms minimize;
    Effort effort;
    bool is_short;    // it gives up at the first case that takes more than a few rounds
    Problem problem;  // the same, tracking the variables
    Cases cases;      // of that, unless there is a start
    Text *proof;      // receives the linear problems that had no model, or is NULL
    Valuation *start; // a point that is known to satisfy the formula, or NULL
    // Hears of each point that is better than the last.
    void (*found)(void *listener, Valuation *point);
    void *listener;
} ModelSearch;

typedef struct ModelSearchResult {
    Answer answer; // ANSWER_PROVED if nothing satisfies the formula
    bool minimal;
} ModelSearchResult;

ModelSearchResult model_search_run(Logic *logic, const ModelSearch *search);
