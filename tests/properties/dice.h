// A seeded stream of random choices.
#pragma once

#include <stdint.h>
#include <stdlib.h>

#include "model/numerics/random.h"

typedef struct Dice {
    uint64_t seed, throws;
} Dice;

static inline uint64_t dice_bits(Dice *dice) {
    return random_bits(random_bits(dice->seed, 0), dice->throws++);
}

static inline unsigned dice_below(Dice *dice, size_t bound) {
    return (unsigned)(dice_bits(dice) % bound);
}

// How many seeds a test tries: `usual`, unless SLICEPROOF_SEEDS asks for a longer run.
static inline uint64_t seed_count(uint64_t usual) {
    const char *asked = getenv("SLICEPROOF_SEEDS");
    return asked ? strtoull(asked, NULL, 10) : usual;
}
