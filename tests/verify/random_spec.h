// Specs that nobody would write, and right ones with a slip in them.
#pragma once

#include <assert.h>

#include "model/model.h"
#include "model/numerics/random.h"

// Starts as `Dice dice = {seed}`.
typedef struct Dice {
    uint64_t seed, throws;
} Dice;

static inline int roll(Dice *dice, int sides) {
    assert(sides > 0);
    return (int)(random_bits(dice->seed, dice->throws++) % (unsigned)sides);
}

#define PICK(dice, ...)                                                                            \
    ((const char *[]){__VA_ARGS__}[roll(dice, (int)COUNT_OF(((const char *[]){__VA_ARGS__})))])

// A kernel of random loops, branches, arithmetic, references and sync objects. All params but one
// have few values.
const char *generate_spec(Arena *arena, Dice *dice);
// Changes one token of the spec's host code or kernel. The result may not be a valid spec.
const char *mutate_spec(Arena *arena, Dice *dice, const char *text);
