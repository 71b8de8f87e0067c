// Division by a constant, which a compiler writes as a multiplication and shifts (Granlund and
// Montgomery). A match is accepted only if the arithmetic shows that it is exact for every operand.
#include "model/passes/idioms/rewriter.h"

enum { LARGEST_SHIFT = 125, DEEPEST_SEQUENCE = 8 };

// An expression whose low `bits` are those of floor(x * multiplier / 2^shift).
typedef struct Scaled {
    const Expr *x; // its type says how it is read
    Wide multiplier;
    int shift, bits;
} Scaled;

static Wide magnitude_limit(const Rewriter *rewriter, const Expr *x) {
    return type_is_signed(x->type) ? -type_min(x->type) : known_bits_of(&rewriter->known, x);
}

// Whether the expression, of this type, holds the whole number when it is read as x is.
static bool is_whole(const Rewriter *rewriter, const Scaled *scaled, Type type) {
    Wide most, multiplier = scaled->multiplier < 0 ? -scaled->multiplier : scaled->multiplier;
    if (scaled->bits != (int)type_bits(type))
        return false;
    if (multiplier < (Wide)1 << scaled->shift)
        return type_size(type) >= type_size(scaled->x->type);
    return !__builtin_mul_overflow(multiplier, magnitude_limit(rewriter, scaled->x), &most) &&
           most >> scaled->shift < (Wide)1 << (scaled->bits - type_is_signed(scaled->x->type));
}

static Wide read_as(Type type, int64_t constant, bool is_signed) {
    return is_signed ? (Wide)constant : (Wide)((uint64_t)constant & low_mask(type_bits(type)));
}

static bool match_product(Rewriter *rewriter, const Expr *origin, Scaled *scaled) {
    int64_t constant;
    int width = (int)type_bits(origin->type);
    if (origin->op == OP_INTRINSIC) {
        if (origin->intrinsic.kind != INTRINSIC_MULTIPLY_HIGH ||
            !match_constant(rewriter, origin->operands[1], &constant))
            return false;
        *scaled =
            (Scaled){origin->operands[0],
                     read_as(origin->type, constant, type_is_signed(origin->type)), width, width};
        return true;
    }
    const Expr *factor = match_with_constant(rewriter, origin, OP_MULTIPLY, &constant);
    if (!factor)
        return false;
    const Expr *widened = match_op(rewriter, factor, OP_CONVERT);
    bool is_widened = widened && type_is_integer(widened->operands[0]->type) &&
                      type_size(widened->operands[0]->type) < type_size(widened->type);
    const Expr *x = is_widened ? widened->operands[0]
                               : make_as(rewriter, promoted_with_sign(factor->type, false), factor);
    *scaled = (Scaled){x, read_as(origin->type, constant, type_is_signed(x->type)), 0, width};
    return true;
}

static bool match_scaled(Rewriter *rewriter, const Expr *expr, Scaled *scaled, int depth);

// `t + x` and `t + (x - t >> 1)` supply the top bit of a multiplier that is too wide for a
// register.
static bool match_fixup(Rewriter *rewriter, const Expr *t, const Expr *other, Scaled *scaled,
                        int depth) {
    if (!match_scaled(rewriter, t, scaled, depth) || !is_whole(rewriter, scaled, t->type) ||
        type_size(t->type) != type_size(scaled->x->type))
        return false;
    int64_t count;
    const Expr *halved = match_shift_right(rewriter, other, false, &count);
    const Expr *gap = halved && count == 1 ? match_op(rewriter, halved, OP_SUBTRACT) : NULL;
    bool is_average = gap && !type_is_signed(scaled->x->type) &&
                      scaled->multiplier < (Wide)1 << scaled->shift &&
                      match_same(rewriter, gap->operands[0], scaled->x) &&
                      match_same(rewriter, gap->operands[1], t);
    if (!is_average && !match_same(rewriter, other, scaled->x))
        return false;
    scaled->multiplier += (Wide)1 << scaled->shift;
    scaled->shift += is_average;
    return scaled->shift <= LARGEST_SHIFT;
}

static bool match_scaled(Rewriter *rewriter, const Expr *expr, Scaled *scaled, int depth) {
    const Expr *origin = match_origin(rewriter, expr), *first = origin->operands[0];
    int64_t count;
    if (depth++ == DEEPEST_SEQUENCE || !first || !type_is_integer(origin->type) ||
        !type_is_integer(first->type))
        return false;
    if (origin->op == OP_ADD)
        return match_fixup(rewriter, first, origin->operands[1], scaled, depth) ||
               match_fixup(rewriter, origin->operands[1], first, scaled, depth);
    if (origin->op == OP_CONVERT && origin->type != TYPE_BOOL &&
        type_size(origin->type) < type_size(first->type)) {
        if (!match_scaled(rewriter, first, scaled, depth))
            return false;
        scaled->bits = scaled->bits < (int)type_bits(origin->type) ? scaled->bits
                                                                   : (int)type_bits(origin->type);
        return true;
    }
    if (!match_shift_right(rewriter, origin, type_is_signed(origin->type), &count))
        return match_product(rewriter, origin, scaled);
    if (!match_scaled(rewriter, first, scaled, depth) || !is_whole(rewriter, scaled, first->type))
        return false;
    scaled->shift += (int)count;
    // A shift of the other sign brings in the wrong bits at the top.
    if (type_is_signed(origin->type) != type_is_signed(scaled->x->type))
        scaled->bits -= (int)count;
    return scaled->shift <= LARGEST_SHIFT;
}

// The d for which the scaled value is floor(x / d) at each x from 0 to the limit, or 0. For a
// signed x it is then one less than the quotient at each negative x.
static int64_t exact_divisor(const Rewriter *rewriter, const Scaled *scaled) {
    Wide power = (Wide)1 << scaled->shift, limit = magnitude_limit(rewriter, scaled->x), drift;
    if (scaled->multiplier <= 0 || scaled->multiplier >= power)
        return 0;
    Wide divisor = (power - 1) / scaled->multiplier + 1,
         excess = scaled->multiplier * divisor - power;
    if (!excess || divisor > limit || divisor > INT64_MAX)
        return 0;
    // The error grows with x, and matters first at a remainder of d - 1.
    bool is_signed = type_is_signed(scaled->x->type);
    Wide worst = is_signed ? limit : limit - (limit + 1) % divisor;
    return !__builtin_mul_overflow(excess, worst, &drift) && drift < power + is_signed
               ? (int64_t)divisor
               : 0;
}

// Whether `value` is negative exactly when x is.
static bool has_sign_of(Rewriter *rewriter, const Expr *value, const Expr *x) {
    Scaled scaled;
    if (type_size(value->type) == type_size(x->type) && match_same(rewriter, value, x))
        return true;
    return match_scaled(rewriter, value, &scaled, 0) && scaled.multiplier > 0 &&
           scaled.x->type == x->type && is_whole(rewriter, &scaled, value->type) &&
           match_same(rewriter, scaled.x, x);
}

// Whether the expression is 1 for a negative x and 0 otherwise; or, if `is_signed`, -1 and 0.
static bool is_sign_bit(Rewriter *rewriter, const Expr *expr, bool is_signed, const Expr *x) {
    const Expr *converted = match_op(rewriter, expr, OP_CONVERT);
    if (converted && converted->type != TYPE_BOOL &&
        type_size(converted->operands[0]->type) > type_size(converted->type))
        expr = converted->operands[0];
    int64_t count;
    const Expr *value = match_shift_right(rewriter, expr, is_signed, &count);
    return value && count == type_bits(value->type) - 1 && has_sign_of(rewriter, value, x);
}

static const Expr *quotient(Rewriter *rewriter, Type type, const Expr *x, int64_t divisor) {
    Type own = promoted_with_sign(x->type, type_is_signed(x->type));
    return make_as(rewriter, type,
                   make_binary(rewriter, OP_DIVIDE, own, x, make_number(rewriter, own, divisor)));
}

const Expr *undo_magic_division(Rewriter *rewriter, const Expr *expr) {
    Scaled scaled;
    int64_t divisor;
    if (expr->op == OP_SHIFT_RIGHT || expr->op == OP_INTRINSIC) {
        bool is_quotient =
            match_scaled(rewriter, expr, &scaled, 0) && !type_is_signed(scaled.x->type) &&
            is_whole(rewriter, &scaled, expr->type) && (divisor = exact_divisor(rewriter, &scaled));
        return is_quotient ? quotient(rewriter, expr->type, scaled.x, divisor) : NULL;
    }
    for (int at = 0; at < (expr->op == OP_ADD ? 2 : expr->op == OP_SUBTRACT); at++)
        if (match_scaled(rewriter, expr->operands[at], &scaled, 0) &&
            type_is_signed(scaled.x->type) && is_whole(rewriter, &scaled, expr->type) &&
            (divisor = exact_divisor(rewriter, &scaled)) &&
            is_sign_bit(rewriter, expr->operands[!at], expr->op == OP_SUBTRACT, scaled.x))
            return quotient(rewriter, expr->type, scaled.x, divisor);
    return NULL;
}

// The x of `x + (x < 0 ? 2^k - 1 : 0)`, as a signed number.
static const Expr *match_biased(Rewriter *rewriter, const Expr *expr, int64_t k) {
    const Expr *sum = match_op(rewriter, expr, OP_ADD);
    int64_t width = type_bits(expr->type), count;
    for (int at = 0; sum && at < 2; at++) {
        const Expr *x = sum->operands[at],
                   *signs = match_shift_right(rewriter, sum->operands[!at], false, &count);
        if (!signs || count != width - k)
            continue;
        const Expr *spread = match_shift_right(rewriter, signs, true, &count);
        if ((spread && count >= k - 1 && match_same(rewriter, spread, x)) ||
            (k == 1 && match_same(rewriter, signs, x)))
            return make_as(rewriter, promoted_with_sign(x->type, true), x);
    }
    return NULL;
}

// A signed division by 2^k adds a bias and shifts. Masking in place of the shift multiplies again.
const Expr *undo_shift_division(Rewriter *rewriter, const Expr *expr) {
    int64_t k = 0, mask;
    const Expr *biased =
        expr->op == OP_SHIFT_RIGHT ? match_shift_right(rewriter, expr, true, &k) : NULL;
    if (expr->op == OP_AND && (biased = match_with_constant(rewriter, expr, OP_AND, &mask)) &&
        mask < 0 && __builtin_popcountll(-(uint64_t)mask) == 1)
        k = __builtin_ctzll((uint64_t)mask);
    const Expr *x =
        biased && k > 0 && k < type_bits(expr->type) - 1 ? match_biased(rewriter, biased, k) : NULL;
    if (!x)
        return NULL;
    const Expr *result = quotient(rewriter, expr->type, x, INT64_C(1) << k);
    return expr->op == OP_AND ? make_modular(rewriter, OP_MULTIPLY, expr->type, result,
                                             make_number(rewriter, expr->type, INT64_C(1) << k))
                              : result;
}
