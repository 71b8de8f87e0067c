// Sets of lanes. A lane is one thread of a team, or one element of a sweep.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_LANES = 1024, MASK_WORDS = MAX_LANES / 64 };

typedef struct Mask {
    uint64_t words[MASK_WORDS];
} Mask;

// Lanes [first, end).
typedef struct LaneRange {
    uint32_t first, end;
} LaneRange;

// A mask that is not empty, and the shortest range that holds it.
typedef struct Active {
    Mask mask;
    uint32_t first, end;
} Active;

static inline bool mask_has(const Mask *mask, uint32_t lane) {
    return mask->words[lane / 64] >> lane % 64 & 1;
}

static inline void mask_put(Mask *mask, uint32_t lane, bool is_in) {
    uint64_t *word = &mask->words[lane / 64];
    *word = (*word & ~(1ULL << lane % 64)) | (uint64_t)is_in << lane % 64;
}

static inline bool mask_any(const Mask *mask) {
    uint64_t any = 0;
    for (int i = 0; i < MASK_WORDS; i++)
        any |= mask->words[i];
    return any;
}

// Whether every lane of `part` is in `whole`.
static inline bool mask_within(const Mask *part, const Mask *whole) {
    uint64_t outside = 0;
    for (int i = 0; i < MASK_WORDS; i++)
        outside |= part->words[i] & ~whole->words[i];
    return !outside;
}

static inline void mask_add(Mask *mask, const Mask *other) {
    for (int i = 0; i < MASK_WORDS; i++)
        mask->words[i] |= other->words[i];
}

static inline void mask_keep(Mask *mask, const Mask *other) {
    for (int i = 0; i < MASK_WORDS; i++)
        mask->words[i] &= other->words[i];
}

static inline void mask_remove(Mask *mask, const Mask *other) {
    for (int i = 0; i < MASK_WORDS; i++)
        mask->words[i] &= ~other->words[i];
}

static inline Mask mask_of(uint32_t first, uint32_t end) {
    Mask mask = {0};
    if (first >= end)
        return mask;
    for (uint32_t word = first / 64; word <= (end - 1) / 64; word++)
        mask.words[word] = ~0ULL;
    mask.words[first / 64] &= ~0ULL << first % 64;
    mask.words[(end - 1) / 64] &= ~0ULL >> (63 - (end - 1) % 64);
    return mask;
}

// The first lane from `from` on that is in the mask, or that is not; MAX_LANES if there is none.
static inline uint32_t mask_find(const Mask *mask, uint32_t from, bool is_in) {
    uint64_t wanted = ~0ULL << from % 64;
    for (uint32_t word = from / 64; word < MASK_WORDS; word++, wanted = ~0ULL) {
        uint64_t found = (is_in ? mask->words[word] : ~mask->words[word]) & wanted;
        if (found)
            return 64 * word + (uint32_t)__builtin_ctzll(found);
    }
    return MAX_LANES;
}

static inline uint32_t mask_first(const Mask *mask) {
    return mask_find(mask, 0, true);
}

// The next unbroken range of the mask from `from` on.
static inline LaneRange mask_range(const Mask *mask, uint32_t from) {
    uint32_t first = mask_find(mask, from, true);
    return (LaneRange){first, mask_find(mask, first, false)};
}

static inline uint32_t mask_count(const Mask *mask) {
    uint32_t count = 0;
    for (int i = 0; i < MASK_WORDS; i++)
        count += mask->words[i] ? (uint32_t)__builtin_popcountll(mask->words[i]) : 0;
    return count;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define mask_each(lane, mask)                                                                      \
    for (uint32_t lane = mask_first(mask); lane < MAX_LANES; lane = mask_find(mask, lane + 1, true))

#define mask_each_range(range, mask)                                                               \
    for (LaneRange range = mask_range(mask, 0); range.first < MAX_LANES;                           \
         range = mask_range(mask, range.end))

// It stops at `limit`, past which the mask has no lanes, and so does not search the empty rest.
#define mask_each_range_below(range, mask, limit)                                                  \
    for (LaneRange range = mask_range(mask, 0); range.first < MAX_LANES;                           \
         range = mask_range(mask, range.end < (limit) ? range.end : MAX_LANES))

#define active_each_range(range, active)                                                           \
    mask_each_range_below (range, &(active)->mask, (active)->end)
// NOLINTEND(bugprone-macro-parentheses)

// Sets `first` and `end` from the mask. False if that is empty.
static inline bool active_measure(Active *active) {
    if (!mask_any(&active->mask))
        return false;
    uint32_t words = MASK_WORDS;
    while (!active->mask.words[words - 1])
        words--;
    active->first = mask_first(&active->mask);
    active->end = 64 * words - (uint32_t)__builtin_clzll(active->mask.words[words - 1]);
    return true;
}
