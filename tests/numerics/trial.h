// Loads a spec from text and simulates it, for the suites here and in tests/properties.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "sim/sim.h"

typedef struct Trial {
    Arena *arena;
    const char *text;
    const Spec *spec;
    Case at; // the spec's first case, if it has one
    SimOptions options;
    Report report;
    SimRun *run;
} Trial;

// Fails the test if the spec does not load. The line `spec: 1` is added.
Trial *trial_load(const char *format, ...) __attribute__((format(printf, 1, 2)));
// Runs the case, in place of any earlier run, and returns the trial.
Trial *trial_run(Trial *trial);
void trial_free(Trial *trial);

BufferId trial_buffer(const Trial *trial, const char *name);
// An element on rank 0, after the run.
uint64_t trial_element(const Trial *trial, const char *name, int64_t index);

// The error, the notes, and all that the violations and unknowns say.
const char *trial_transcript(const Trial *trial);
void assert_verdict(const Trial *trial, Verdict verdict);
void assert_says(const Trial *trial, const char *words);
void assert_finds(const Trial *trial, Check check, bool is_violated);
