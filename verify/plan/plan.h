// Proves `deadlock` and `race` for kernels in the form of a plan: each role is one block of one
// rank, which runs a fixed list of team operations and signals, some of them in loops.
//
// Who waits for whom is then the same at nearly every size. It is worked out once, as a graph, and
// only the ranges that the graph leaves unordered go to the solver. docs/plans.md has the method.
#pragma once

#include "verify/symbolic/execution.h"

// Why each check is not proved, or NULL if it is. The texts live in the execution's arena.
typedef struct PlanDoubts {
    const char *deadlock, *race;
} PlanDoubts;

// Hears of a claim that fails for some params, and says whether more of them are of use.
typedef bool LeadFollower(void *listener, const Formula *claim);

// The execution must have traced the whole kernel, which must be free of overflow, in bounds and
// aligned. It takes plans, and collectives in their form, as the spec of an imported plan is. For
// any other spec it returns false.
bool plan_prove(Execution *execution, const Analysis *analysis, LeadFollower *follow_lead,
                void *listener, PlanDoubts *doubts);
