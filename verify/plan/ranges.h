// Byte ranges as terms over the params and an iteration, and where two of them overlap.
#pragma once

#include "verify/symbolic/execution.h"

// A claim is about two instances at most, so each term is there once for each of two iterations.
// Ranges with equal terms are one object.
typedef struct ByteRange {
    uint32_t id;
    const Term *start[2], *size[2];
    const Formula *is_touched[2]; // the iteration takes place, and the range is not empty
} ByteRange;

typedef struct RangeSet {
    Execution *execution;
    const Term *iterations[2], *byte; // the variables of all claims, beside the params
    Map spans, ranges, overlaps;
    Map layouts; // by memory
} RangeSet;

RangeSet range_set_new(Execution *execution);
// Adds a range of a memory. Outside a loop, `iteration` and `count` are NULL.
const ByteRange *range_add(RangeSet *set, uint32_t memory, const Term *start, const Term *size,
                           const Term *iteration, const Term *count);
// That the first in the first iteration shares a byte with the second in the second. All ranges of
// their memory must have been added.
const Formula *ranges_overlap(RangeSet *set, uint32_t memory, const ByteRange *a,
                              const ByteRange *b);
const Formula *range_has_byte(Logic *logic, const ByteRange *range, int side, const Term *byte);
// Any byte from its start on, in the first iteration. Claims about it read the same wherever that
// is.
const Term *range_any_byte(const RangeSet *set, const ByteRange *range);

static inline uint64_t key_of_pair(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}
