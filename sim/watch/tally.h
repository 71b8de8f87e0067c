// How often each byte of a buffer was touched: never, once, or more. It takes two bits a byte, and
// pages that nothing touches take no memory.
#pragma once

#include "sim/sim.h"

// All zeroes is a tally that is not kept.
typedef struct Tally {
    uint64_t *once, *again;
    Range hull; // of the words in use
} Tally;

// False if there is no memory.
bool tally_open(Tally *tally, int64_t size);
void tally_close(Tally *tally);
void tally_clear(Tally *tally);

bool tally_add_words(Tally *tally, Range bytes);

// Returns whether any of the bytes had been touched before.
static inline bool tally_add(Tally *tally, Range bytes) {
    int64_t word = bytes.first >> 6;
    if (word != (bytes.end - 1) >> 6 || word < tally->hull.first || word >= tally->hull.end)
        return tally_add_words(tally, bytes);
    uint64_t bits = ~0ULL >> (64 - (bytes.end - bytes.first)) << (bytes.first & 63);
    uint64_t repeated = tally->once[word] & bits;
    tally->once[word] |= bits;
    if (repeated)
        tally->again[word] |= repeated;
    return repeated;
}

// The first of these bytes that was never touched, or that was touched again; or `bytes.end`.
int64_t tally_find_gap(const Tally *tally, Range bytes);
int64_t tally_find_repeat(const Tally *tally, Range bytes);
TouchList tally_touches(const Tally *tally, Arena *arena, Range bytes);

// Whether some byte is in both.
bool tally_meets(const Tally *a, const Tally *b);
void tally_absorb(Tally *tally, const Tally *other);
