// Integers as bits: their widths, and which bits of an expression may be 1.
#pragma once

#include "model/ir/expr.h"

static inline unsigned type_bits(Type type) {
    return 8 * type_size(type);
}

// The narrowest that has so many bits.
Type type_integer(unsigned bits, bool is_signed);

static inline uint64_t low_mask(unsigned bits) {
    return bits >= 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
}

static inline unsigned mask_trailing_zeros(uint64_t mask) {
    return mask ? (unsigned)__builtin_ctzll(mask) : 64;
}

// The bits of the multiples of 2^zeros from 0 to `most`.
uint64_t mask_of_multiples(unsigned __int128 most, unsigned zeros);

// The bits that an OP_VARIABLE, OP_INDEX or OP_ADDRESS may have.
typedef uint64_t LeafBits(const Expr *leaf, const void *context);

// A mask over the C value, within the width of the expression's type. If the type's top bit is not
// in it, or the type is unsigned, it is an upper bound too.
uint64_t expr_possible_bits(const Expr *expr, LeafBits *leaf, const void *context);
