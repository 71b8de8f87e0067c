// One attempt at the proofs of order: a symbolic execution with its trace, and the claims about it.
//
// Every claim is about a few instances of statements and has no quantifier. Where a proof needs to
// know that something exists, it names candidates. A bad candidate loses a proof, and never makes a
// wrong one.
#pragma once

#include "verify/checks/attempt.h"

typedef struct DataAccess DataAccess;
typedef struct Meeting Meeting;
typedef struct Signal Signal;

// Why some claims were not proved.
typedef struct Doubt {
    const char *reason; // NULL for no doubt
    bool is_final;      // no further claim is worth asking
    bool may_split;     // fewer values of the params might settle it
} Doubt;

typedef struct Proof Proof;

struct Proof {
    const Spec *spec;
    const Analysis *analysis;
    Execution *execution;
    Logic *logic;
    Arena *arena; // the logic's
    Solver *solver;

    ARRAY(const DataAccess *) accesses, bundles; // the second has them joined
    ARRAY(Meeting *) meetings;
    ARRAY(Signal *) signals;
    Trace waits;                    // the steps at which a thread may wait
    Trace async_steps;              // commits, waits for groups, and proxy fences
    const Formula *supposed;        // of the host's values: the case that is being proved
    bool reuses_mbarriers;          // their bytes hold data at other times
    bool meetings_hold, rings_hold; // only then do they order anything

    Map keys, variables, threads, instances; // of instance.c
    Map agreed;                              // by address: the Havocs and Nests of agreement.c
    BufferList steering;                     // those values are loaded from, if they do not race
    bool is_steered_by_votes;                // which agree only if the meetings hold
    Map layouts;                             // by the address of a bundle
    uint32_t sides;                          // that are in use
    const Term *any_natural;                 // a counter for side_variable() that is no loop's

    Doubt doubt;      // of the check at hand
    bool is_required; // so it is worth a slow try
    Effort effort;    // for a claim that it needs
    // Hears of each claim that is refuted, and says whether more of them are of use.
    bool (*follow_lead)(void *listener, const Formula *claim);
    void *listener;
};

// ---- proof.c

const Term *proof_number(const Proof *proof, Wide value);
const Formula *proof_bool(const Proof *proof, bool value);
const Term *proof_host_value(const Proof *proof, VariableId variable);
const Buffer *proof_buffer(const Proof *proof, BufferId id);
const Formula *proof_all(const Proof *proof, const Formula *const *parts, size_t count);
#define ALL(proof, ...)                                                                            \
    proof_all(proof, (const Formula *[]){__VA_ARGS__},                                             \
              sizeof((const Formula *[]){__VA_ARGS__}) / sizeof(Formula *))
const Formula *proof_is_multiple(const Proof *proof, const Term *term, const Term *unit);
// The conjuncts of the formula that are not among those of `known`.
const Formula *proof_beyond(const Proof *proof, const Formula *formula, const Formula *known);

Answer proof_ask(Proof *proof, const Formula *premise, const Formula *conclusion, Effort effort);
// For a guess, which may fail without harm.
bool proof_shows(Proof *proof, const Formula *premise, const Formula *conclusion);
// A point at which the formula holds, or NULL if none was found.
Valuation *proof_example(Proof *proof, const Formula *formula);

// Whether the execution's obligations from `first` on, which it has supposed, show no overflow.
bool proof_excludes_overflow(Proof *proof, size_t first);

// These leave a doubt. Each text completes "could not prove that `code` ...".
void proof_require(Proof *proof, const Step *step, const char *text, const Formula *premise,
                   const Formula *conclusion);
// `refuted` is the claim if the solver refuted it, and NULL if it found no answer.
void proof_fail(Proof *proof, const Step *step, const char *text, const Formula *refuted);
// The text completes "`code` ...". No solver could settle this.
void proof_refuse(Proof *proof, const Step *step, const char *text);
const char *proof_quote(const Proof *proof, const Step *step);
