// The loops over lanes. Each lane holds a number as Expr.bits does.
#pragma once

#include "model/model.h"
#include "sim/lanes/mask.h"

typedef struct Operands {
    const uint64_t *a, *b, *c;
} Operands;

// Applies an operation to `count` lanes. It gets the common cases right, and returns false if some
// lane is not one: a fault, a wrap, an awkward operand, an operation that has no loop here. Those
// lanes are for op_apply(). With `may_wrap`, a result that wraps is cut and counts as right.
bool lanes_apply(const Expr *expr, bool may_wrap, uint64_t *restrict out, const Operands *in,
                 size_t count);

// The same for an operation whose left or right operand is `uniform`. It does only the commonest.
bool lanes_apply_uniform(const Expr *expr, uint64_t *restrict out, const uint64_t *lanes,
                         size_t count, uint64_t uniform, bool is_left);

void lanes_fill(uint64_t *out, uint64_t bits, size_t count);
void lanes_count(uint64_t *out, uint64_t first, size_t count); // first, first + 1, ...

// These work on whole words of the mask, so their arrays are padded to a multiple of 64 lanes.
void lanes_merge(uint64_t *restrict into, const uint64_t *from, const Active *active);
// The active lanes that lie, or do not lie, from `low` up to `high`, counting round past 2^64.
Mask lanes_between(const uint64_t *lanes, uint64_t low, uint64_t high, bool is_negated,
                   const Active *active);
// The active lanes that, on the left of this comparison of integers, make it hold.
Mask lanes_compare_uniform(Op op, Type type, const uint64_t *lanes, uint64_t uniform,
                           const Active *active);

static inline Mask lanes_equal(const uint64_t *lanes, uint64_t bits, const Active *active) {
    return lanes_between(lanes, bits, bits, false, active);
}

typedef enum Fit { FIT_NONE, FIT_SCATTERED, FIT_IN_A_ROW } Fit;

// What is asked of the offsets of an access.
typedef struct Limits {
    uint64_t last;        // the highest that is in bounds
    uint64_t base;        // the address of offset 0
    unsigned size, align; // of each lane's access
} Limits;

// FIT_NONE unless every offset is in bounds and aligned.
Fit lanes_fit(const uint64_t *offsets, size_t count, Limits limits);
// Loads numbers that lie one after another.
void lanes_load(uint64_t *restrict out, const uint8_t *bytes, size_t count, Type type);
// Loads a number of `type` from `bytes` at each offset.
void lanes_gather(uint64_t *restrict out, const uint8_t *bytes, const uint64_t *offsets,
                  size_t count, Type type);
// Stores each number's low `size` bytes at its offset.
void lanes_scatter(uint8_t *restrict bytes, const uint64_t *offsets, const uint64_t *lanes,
                   size_t count, unsigned size);
// Stores each number's low `size` bytes, `stride` bytes after the one before.
void lanes_pack(uint8_t *restrict bytes, const uint64_t *lanes, size_t count, unsigned size,
                size_t stride);
