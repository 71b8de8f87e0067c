// How long the seeded tests run.
#pragma once

#include <stdlib.h>

// Sanitized code is three times slower, and the plain build has tried all the seeds.
#ifdef SLICEPROOF_SANITIZE
enum { SEED_DIVISOR = 4 };
#else
enum { SEED_DIVISOR = 1 };
#endif

// How many seeds a test tries: `usual`, unless SLICEPROOF_SEEDS asks for a longer run.
static inline unsigned seed_count(unsigned usual) {
    const char *asked = getenv("SLICEPROOF_SEEDS");
    return asked ? (unsigned)strtoul(asked, NULL, 10) : (usual + SEED_DIVISOR - 1) / SEED_DIVISOR;
}
