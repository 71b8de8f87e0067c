// One attempt at the claims: a symbolic execution over one box, and each family of checks on it.
#pragma once

#include "verify/confirm/counterexample.h"

typedef struct OrderProver OrderProver;

// What all the attempts on one spec share.
typedef struct Prover {
    Arena *arena;
    const Spec *spec;
    const Control *control;
    const char *dump_folder; // or NULL
    Analysis *analysis;
    Runner *runner;
    Map distrusted;               // as execution_start() takes it
    ARRAY(const void *) unproved; // the sources of the obligations that were left open
    bool is_symbolic_only;        // runs only confirm what the solver finds
    const char *failure;          // of the solver's processes or dumps
    unsigned attempts;            // made so far
    Resident resident;            // for all of its solvers
    OrderProver *order;           // or NULL for no proofs of order
} Prover;

// With `keeps_branches`, executions follow every branch and list their edges, which costs more.
Prover prover_new(const Spec *spec, const Control *control, bool keeps_branches);
// Frees it, and makes a failure of the solver the report's error.
void prover_finish(Prover *prover, Report *report);

typedef struct Attempt {
    Prover *prover;
    const Spec *spec;
    const Box *box;
    Results *results;
    const bool *wanted;   // by claim
    OpenObligation *open; // by claim: what this attempt leaves open

    // In the prover's arena: params at which a hint failed, and yet no thread was seen to.
    ARRAY(const int64_t *) hint_points;

    Logic *logic;
    Arena *arena; // the logic's
    Solver *solver;
    Execution *execution;
    Confirmer confirmer;
} Attempt;

// Starts a solver that assumes the box. Every attempt must be closed.
Attempt attempt_open(Prover *prover, const Box *box, Results *results);
void attempt_close(Attempt *attempt);
// Decides the wanted claims as far as it can. Returns whether a run at each point of the box would
// speak for all addresses and contents.
bool attempt_prove(Attempt *attempt, bool is_host_only);
// Records why a claim is not proved, unless it has a reason already. The message goes on to name a
// havoc value in `about`, which may be NULL.
void attempt_leave_open(Attempt *attempt, size_t claim, Span span, const Formula *about,
                        const char *format, ...) __attribute__((format(printf, 5, 6)));

// ---- The families of checks

// Decides the obligations from `first` on, each of which is about one statement in one thread.
// Returns what a launch that starts must meet.
const Formula *safety_decide(Attempt *attempt, size_t first);
// Whether the kernel starts only if this holds, and the solver can be told so.
bool safety_guards_launch(const Attempt *attempt, const Obligation *obligation);
// Decides `coverage` and `overlap`.
void usage_decide(Attempt *attempt);
