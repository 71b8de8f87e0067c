// Most index arithmetic has one operand that is the same in all lanes, and often a power of two.
// Then a shift does for a product or a quotient, and the operand need not be spread over the lanes.
#include "sim/lanes/kernels.h"

// Operands below this in size cannot overflow 64 bits here.
enum { SMALL_BITS = 40, MOST_SHIFT = 20 };

static const uint64_t SIGN = 1ULL << 63;

// Zero if the number, read as signed, is small.
static inline uint64_t excess(uint64_t number) {
    return (number + (1ULL << SMALL_BITS)) >> (SMALL_BITS + 1);
}

// Sets each lane to (x << shift) + addend, and returns whether `type` holds them all.
VECTORIZED static bool scale(Type type, uint64_t *restrict out, const uint64_t *lanes, size_t count,
                             unsigned shift, uint64_t addend) {
    uint64_t bias = type == TYPE_I32 ? 1ULL << 31 : 0, large = 0, operands = addend, results = 0;
    for (size_t i = 0; i < count; i++) {
        out[i] = (lanes[i] << shift) + addend;
        large |= lanes[i] + (1ULL << SMALL_BITS);
        operands |= lanes[i];
        results |= out[i] + bias;
    }
    if (large >> (SMALL_BITS + 1) || excess(addend))
        return false;
    switch (type) {
    case TYPE_I32:
    case TYPE_U32: return !(results >> 32);
    case TYPE_U64: return !(operands & SIGN);
    default: return type == TYPE_I64 || type == TYPE_POINTER;
    }
}

// Sets each lane to x >> shift & kept, and returns whether no x has its highest bit set.
VECTORIZED static bool extract(uint64_t *restrict out, const uint64_t *lanes, size_t count,
                               unsigned shift, uint64_t kept) {
    uint64_t operands = 0;
    for (size_t i = 0; i < count; i++) {
        out[i] = lanes[i] >> shift & kept;
        operands |= lanes[i];
    }
    return !(operands & SIGN);
}

static bool is_small_power(uint64_t number) {
    return number - 1 < 1 << MOST_SHIFT && !(number & (number - 1));
}

bool lanes_apply_uniform(const Expr *expr, uint64_t *restrict out, const uint64_t *lanes,
                         size_t count, uint64_t uniform, bool is_left) {
    Type type = expr->type;
    if (expr->op == OP_OFFSET && is_left && is_small_power(expr->stride))
        return scale(type, out, lanes, count, (unsigned)__builtin_ctzll(expr->stride), uniform);
    if (expr->op == OP_OFFSET && !is_left && !excess(uniform) && expr->stride < 1 << MOST_SHIFT)
        return scale(type, out, lanes, count, 0, uniform * expr->stride);
    if (!type_is_integer(type))
        return false;
    bool is_power = is_small_power(uniform), divides = is_power && !is_left;
    unsigned shift = is_power ? (unsigned)__builtin_ctzll(uniform) : 0;
    switch (expr->op) {
    case OP_ADD: return scale(type, out, lanes, count, 0, uniform);
    case OP_MULTIPLY: return is_power && scale(type, out, lanes, count, shift, 0);
    case OP_DIVIDE: return divides && extract(out, lanes, count, shift, UINT64_MAX);
    case OP_REMAINDER: return divides && extract(out, lanes, count, 0, uniform - 1);
    default: return false;
    }
}

Mask lanes_compare_uniform(Op op, Type type, const uint64_t *lanes, uint64_t uniform,
                           const Active *active) {
    uint64_t least = type == TYPE_U64 ? 0 : SIGN, most = least - 1;
    bool is_negated = op == OP_NOT_EQUAL || op == OP_LESS || op == OP_GREATER;
    bool has_floor = op != OP_LESS_EQUAL && op != OP_GREATER,
         has_ceiling = op != OP_GREATER_EQUAL && op != OP_LESS;
    return lanes_between(lanes, has_floor ? uniform : least, has_ceiling ? uniform : most,
                         is_negated, active);
}
