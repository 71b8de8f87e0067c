// Arithmetic that a compiler has written with bit operations, which forget that a value is wrapped.
#include "model/passes/idioms/rewriter.h"

// How far below a shift its trimmed constants are looked for.
enum { DEEPEST_TRIM = 6 };

// `a | b` is `a + b` where no bit is in both.
const Expr *undo_disjoint_or(Rewriter *rewriter, const Expr *expr) {
    if (expr->op != OP_OR || known_bits_of(&rewriter->known, expr->operands[0]) &
                                 known_bits_of(&rewriter->known, expr->operands[1]))
        return NULL;
    return make_modular(rewriter, OP_ADD, expr->type, expr->operands[0], expr->operands[1]);
}

// Reads a constant as signed, where only its low `bits` matter.
static int64_t sign_extended(int64_t value, unsigned bits) {
    return (int64_t)((uint64_t)value << (64 - bits)) >> (64 - bits);
}

// The x of `~x` or `x ^ -1`, where only the low `bits` matter.
static const Expr *match_complement(const Rewriter *rewriter, const Expr *expr, unsigned bits) {
    const Expr *complement = match_op(rewriter, expr, OP_COMPLEMENT);
    if (complement)
        return complement->operands[0];
    int64_t mask;
    const Expr *value = match_with_constant(rewriter, expr, OP_XOR, &mask);
    return value && sign_extended(mask, bits) == -1 ? value : NULL;
}

static const Expr *less_than_minus_one(Rewriter *rewriter, Type type, const Expr *value) {
    return make_modular(rewriter, OP_SUBTRACT, type, make_number(rewriter, type, -1), value);
}

// In a sum, `~x` is `-1 - x`. Anywhere, `x ^ 31` is `31 - x` for an x below 32.
const Expr *undo_complement(Rewriter *rewriter, const Expr *expr) {
    Type type = expr->type;
    int64_t mask;
    const Expr *value =
        expr->op == OP_XOR ? match_with_constant(rewriter, expr, OP_XOR, &mask) : NULL;
    if (value && mask > 0 && !(known_bits_of(&rewriter->known, value) & ~(uint64_t)mask))
        return make_modular(rewriter, OP_SUBTRACT, type, make_number(rewriter, type, mask),
                            make_wrapping(rewriter, value));
    if (expr->op != OP_ADD && expr->op != OP_SUBTRACT && expr->op != OP_MULTIPLY)
        return NULL;
    const Expr *operands[3] = {expr->operands[0], expr->operands[1]};
    for (int at = 0; at < 2; at++)
        if ((value = match_complement(rewriter, operands[at], type_bits(type))))
            operands[at] = less_than_minus_one(rewriter, type, value);
    const Expr *result = build_with_operands(&rewriter->builder, expr, operands);
    return result == expr ? NULL : result;
}

// `x & -32` is `x - (x & 31)`. NULL for a mask that is not minus a power of two.
static const Expr *rounded_down(Rewriter *rewriter, Type type, const Expr *value, int64_t mask) {
    if (mask >= -1 || __builtin_popcountll(-(uint64_t)mask) != 1)
        return NULL;
    const Expr *low =
        make_binary(rewriter, OP_AND, type, value, make_number(rewriter, type, ~mask));
    return make_modular(rewriter, OP_SUBTRACT, type, value, low);
}

const Expr *undo_negative_mask(Rewriter *rewriter, const Expr *expr) {
    int64_t mask;
    const Expr *value =
        expr->op == OP_AND ? match_with_constant(rewriter, expr, OP_AND, &mask) : NULL;
    // A mask that keeps only the top few bits takes a sign or an exponent, and rounds nothing.
    return value && mask > -(INT64_C(1) << 20) ? rounded_down(rewriter, expr->type, value, mask)
                                               : NULL;
}

// An expression that agrees in its low `bits`, with the constants that the source had.
static const Expr *untrimmed(Rewriter *rewriter, const Expr *expr, unsigned bits, int depth) {
    Type type = expr->type;
    int64_t number;
    if (match_constant(rewriter, expr, &number))
        return number < 0 || sign_extended(number, bits) == number
                   ? expr
                   : make_number(rewriter, type, sign_extended(number, bits));
    const Expr *value = match_complement(rewriter, expr, bits);
    if (value)
        return less_than_minus_one(rewriter, type, value);
    if ((value = match_with_constant(rewriter, expr, OP_AND, &number)) &&
        (value = rounded_down(rewriter, type, value, sign_extended(number, bits))))
        return value;
    const Expr *origin = match_origin(rewriter, expr);
    if (depth == DEEPEST_TRIM ||
        (origin->op != OP_ADD && origin->op != OP_SUBTRACT && origin->op != OP_MULTIPLY))
        return expr;
    const Expr *a = untrimmed(rewriter, origin->operands[0], bits, depth + 1),
               *b = untrimmed(rewriter, origin->operands[1], bits, depth + 1);
    return a == origin->operands[0] && b == origin->operands[1]
               ? expr
               : make_modular(rewriter, origin->op, type, a, b);
}

// A compiler clears the bits of a constant that a later shift discards, so that -1 looks like a
// large number whose product wraps.
const Expr *undo_trimmed_constants(Rewriter *rewriter, const Expr *expr) {
    int64_t number;
    const Expr *value = expr->op == OP_SHIFT_LEFT || expr->op == OP_MULTIPLY
                            ? match_with_constant(rewriter, expr, expr->op, &number)
                            : NULL;
    if (!value || type_is_signed(expr->type) || !number)
        return NULL;
    int64_t discarded = expr->op == OP_SHIFT_LEFT ? number : __builtin_ctzll((uint64_t)number);
    // With fewer bits left, a constant whose top one is set may well be meant as it stands.
    if (discarded <= 0 || discarded > type_bits(expr->type) - 16)
        return NULL;
    const Expr *operands[3] = {expr->operands[0], expr->operands[1]};
    operands[value != operands[0]] =
        untrimmed(rewriter, value, type_bits(expr->type) - (unsigned)discarded, 0);
    const Expr *result = build_with_operands(&rewriter->builder, expr, operands);
    return result == expr ? NULL : result;
}

// `(x | y) >= 0` is `x >= 0 && y >= 0`, and `(x | y) == 0` is `x == 0 && y == 0`.
const Expr *undo_joined_test(Rewriter *rewriter, const Expr *expr) {
    int64_t bound;
    const Expr *joined =
        op_compares(expr->op) ? match_op(rewriter, expr->operands[0], OP_OR) : NULL;
    if (!joined || !match_constant(rewriter, expr->operands[1], &bound))
        return NULL;
    Op op = expr->op;
    Type type = expr->operands[0]->type;
    bool tests_sign =
        type_is_signed(type) && bound == (op == OP_GREATER || op == OP_LESS_EQUAL ? -1 : 0);
    if (op == OP_EQUAL || op == OP_NOT_EQUAL ? bound != 0 : !tests_sign)
        return NULL;
    const Expr *sides[2];
    for (int at = 0; at < 2; at++) {
        sides[at] = make_binary(rewriter, op, type, joined->operands[at], expr->operands[1]);
        const Expr *split = sides[at]->size < joined->size + expr->size
                                ? undo_joined_test(rewriter, sides[at])
                                : NULL;
        sides[at] = split ? split : sides[at];
    }
    bool needs_both = op == OP_EQUAL || op == OP_GREATER || op == OP_GREATER_EQUAL;
    return make_binary(rewriter, needs_both ? OP_BOTH : OP_EITHER, TYPE_BOOL, sides[0], sides[1]);
}

// Compiled code cannot say wrapping(), so it is put where a wrap is plainly the point: on a
// sign bit, and on a narrow field that two shifts take out of a word.
const Expr *mark_intended_wrap(Rewriter *rewriter, const Expr *expr) {
    int64_t number, inner, width = type_bits(expr->type);
    const Expr *value = expr->op == OP_SHIFT_RIGHT
                            ? match_with_constant(rewriter, expr, OP_SHIFT_RIGHT, &number)
                            : NULL;
    if (!value)
        return NULL;
    bool takes_sign = number == width - 1 ||
                      (match_shift_right(rewriter, value, true, &inner) && inner == width - 1);
    bool takes_field = match_with_constant(rewriter, value, OP_SHIFT_LEFT, &inner) &&
                       (number > inner || width - inner < 16);
    return takes_sign || takes_field ? make_wrapping(rewriter, expr) : NULL;
}
