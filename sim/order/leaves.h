// The inside of a clock, and what is done to one that is a single list of segments.
#pragma once

#include "sim/order/clock.h"

enum { FANOUT_BITS = 4, FANOUT = 1 << FANOUT_BITS };

// A leaf lists its segments. A branch parts an aligned range of agents among its children, each of
// which is a clock that knows nothing outside its part. Clocks that differ little share all the
// nodes but those on the way to the difference.
struct Clock {
    uint32_t references;
    uint32_t count;   // of its segments, which are disjoint and in rising order; never 0
    Agent first;      // of a branch's range
    uint32_t shift;   // a child's part has 2^shift agents
    Clock **children; // FANOUT of them, which lie where a leaf has its segments; NULL in a leaf
    Segment segments[];
};

// These borrow leaves, and return a new reference to one of any length, or NULL if it would know
// nothing.

// A result that equals an argument is that argument.
Clock *leaf_join(Clock *leaf, Clock *other);
Clock *leaf_meet(Clock *leaf, Clock *other);
// The leaf may be NULL.
Clock *leaf_learn(const Clock *leaf, Segment segment);
// What it knows of agents [first, end) rests on a relaxed signal.
Clock *leaf_weaken(const Clock *leaf, Agent first, Agent end);
// What it knows of agents [first, end).
Clock *leaf_clip(Clock *leaf, uint64_t first, uint64_t end);
// All that these know. Each is NULL, or knows of later agents than those before it.
Clock *leaf_concatenate(Clock *const leaves[], size_t count);

// The first segment that ends after `agent`, or NULL.
static inline const Segment *leaf_find(const Clock *leaf, Agent agent) {
    const Segment *low = leaf->segments, *end = low + leaf->count;
    for (const Segment *high = end; low != high;) {
        const Segment *middle = low + (high - low) / 2;
        if (middle->end <= agent)
            low = middle + 1;
        else
            high = middle;
    }
    return low == end ? NULL : low;
}

static inline uint32_t lesser(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static inline uint32_t greater(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}
