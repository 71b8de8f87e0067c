// Proves a spec's checks for all params, or finds the smallest params that break them.
//
// Each folder uses only those above it:
//   solve/     terms, the solver that decides claims about them, and proofs of coverage
//   analysis/  what the text of the IR shows: effects of blocks, and which statements matter
//   symbolic/  executes the IR for all params at once, and lists the obligations and the accesses
//   confirm/   runs threads at one case, to confirm a counterexample
//   checks/    one file or folder for each family of checks
//   plan/      the proof of `race` and `deadlock` for plans
//   order/     the proofs of `race`, `deadlock`, `uninitialized` and `result`
//   driver/    splits and narrows the params' ranges, for the smallest failure and the safe range
#pragma once

#include "model/model.h"

typedef struct VerifyOptions {
    Control control;
    const char *dump_folder; // every query is written there as SMT-LIB; or NULL
    unsigned required; // a bit for each Check of order that is unknown, not skipped, if undecided
    // Runs a case, and fills in an empty report. Without it, no check of order is ever violated.
    void (*simulate)(void *simulator, const Spec *spec, const Case *at, const Control *control,
                     uint64_t steps, Report *report);
    void *simulator;
} VerifyOptions;

// Gives every claim of the spec a finding in the report, which must start empty. Those of order are
// skipped if they stay undecided. If no params meet the assumptions, it sets the report's error.
void verify_spec(const Spec *spec, const VerifyOptions *options, Report *report);

// The same, but no run looks for violations or stands in for a proof, and no param is taken value
// by value to settle an open claim. Tests use it to judge the proofs by themselves.
void verify_symbolically(const Spec *spec, const VerifyOptions *options, Report *report);

// Small params that meet the assumptions, in the report's arena. If there are none, or none were
// found in time, it sets the report's error and returns NULL.
const Case *verify_find_case(const Spec *spec, const VerifyOptions *options, Report *report);

// A side of a branch, or an iteration of a loop, that some params may lead a thread to.
typedef struct MissedPath {
    Span span;
    const char *what; // "repeats the loop"
    bool is_required; // as against a later iteration, which is only worth a try
    const Case *at;   // the smallest that takes it, or NULL if none was found
} MissedPath;

typedef ARRAY(MissedPath) MissedPaths;

// Adds the paths that none of the known cases takes. Returns false if there may be others.
bool verify_missed_paths(Arena *arena, const Spec *spec, const VerifyOptions *options,
                         const SpecAtCaseList *known, MissedPaths *paths);

// Notes a host that always returns, and each region that is always empty. The first function says
// at a glance whether that is worth asking.
bool verify_may_be_vacuous(const Spec *spec);
void verify_note_vacuity(const Spec *spec, const VerifyOptions *options, Report *report);
