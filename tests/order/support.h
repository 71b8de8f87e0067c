// Proofs of order with the simulator at hand, and random specs for them.
#pragma once

#include "tests/verify/fixture.h"
#include "tests/verify/random_spec.h"

// As VerifyOptions.simulate.
void simulate_case(void *unused, const Spec *spec, const Case *at, const Control *control,
                   uint64_t steps, Report *report);
bool is_check_of_order(Check check);
// Whether every claim of the check has that status.
bool all_are(const Report *report, Check check, Status status);
// What follows `key: ` in the text's opening comments, or NULL.
const char *header_value(Arena *arena, const char *text, const char *key);
// The text with each `old` after its opening comments replaced.
const char *replace_all(Arena *arena, const char *text, const char *old, const char *new);

// A kernel of random accesses, barriers, branches and loops, over a few values of one param.
const char *generate_barriers(Arena *arena, Dice *dice);
// Changes a token of a spec's code, or drops, repeats or moves a line. It may not be a valid spec.
const char *mutate_order(Arena *arena, Dice *dice, const char *text);

// The kernel that has this body, as a file of pipelines/ gives it. NULL if it cannot be read.
const Spec *pipeline_spec(Arena *arena, const char *body, int most_rows);
// Drops, repeats, moves, guards, adds or changes a few instructions.
const char *mutate_pipeline(Arena *arena, Dice *dice, const char *body);
