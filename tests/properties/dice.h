// A seeded stream of random choices.
#pragma once

#include <stdint.h>
#include <stdlib.h>

#include "model/numerics/random.h"
#include "tests/seeds.h"

typedef struct Dice {
    uint64_t seed, throws;
} Dice;

static inline uint64_t dice_bits(Dice *dice) {
    return random_bits(random_bits(dice->seed, 0), dice->throws++);
}

static inline unsigned dice_below(Dice *dice, size_t bound) {
    return (unsigned)(dice_bits(dice) % bound);
}
