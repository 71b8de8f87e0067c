#include "model/ir/bits.h"

#include "model/ir/build.h"

Type type_integer(unsigned bits, bool is_signed) {
    static const Type TYPES[][2] = {
        {TYPE_U8, TYPE_I8}, {TYPE_U16, TYPE_I16}, {TYPE_U32, TYPE_I32}, {TYPE_U64, TYPE_I64}};
    return TYPES[(bits > 8) + (bits > 16) + (bits > 32)][is_signed];
}

static uint64_t all_bits(Type type) {
    return type == TYPE_BOOL ? 1 : low_mask(type_bits(type));
}

uint64_t mask_of_multiples(unsigned __int128 most, unsigned zeros) {
    unsigned width = most >> 64 ? 64 : most ? 64 - (unsigned)__builtin_clzll((uint64_t)most) : 0;
    return low_mask(width) & ~low_mask(zeros);
}

static bool may_be_negative(Type type, uint64_t mask) {
    return type_is_signed(type) && mask >> (type_bits(type) - 1);
}

static uint64_t extended(Type from, uint64_t mask) {
    return may_be_negative(from, mask) ? mask | ~all_bits(from) : mask;
}

static uint64_t shifted_bits(const Expr *expr, uint64_t value, uint64_t counts) {
    int64_t count;
    bool is_constant = expr_is_number(expr->operands[1], &count) && count >= 0 && count < 64;
    if (expr->op == OP_SHIFT_LEFT)
        return is_constant   ? value << count
               : counts < 64 ? mask_of_multiples((unsigned __int128)value << counts,
                                                 mask_trailing_zeros(value))
                             : ~low_mask(mask_trailing_zeros(value));
    if (may_be_negative(expr->type, value))
        return UINT64_MAX;
    return is_constant ? value >> count : mask_of_multiples(value, 0);
}

static uint64_t operation_bits(const Expr *expr, LeafBits *leaf, const void *context) {
    const Expr *first = expr->operands[expr->op == OP_SELECT],
               *last = expr->operands[expr_operand_count(expr) - 1];
    if (!type_is_integer(first->type))
        return UINT64_MAX;
    uint64_t a = expr_possible_bits(first, leaf, context),
             b = last == first ? a : expr_possible_bits(last, leaf, context);
    bool are_natural = !may_be_negative(expr->type, a | b);
    switch (expr->op) {
    case OP_CONVERT: return expr->type == TYPE_BOOL ? 1 : extended(first->type, a);
    case OP_BITCAST:
    case OP_WRAPPING:
    case OP_EXACT: return a;
    case OP_AND: return a & b;
    case OP_OR:
    case OP_XOR:
    case OP_MIN:
    case OP_MAX:
    case OP_SELECT: return a | b;
    case OP_ADD:
        return a & b ? mask_of_multiples((unsigned __int128)a + b, mask_trailing_zeros(a | b))
                     : a | b;
    case OP_NEGATE:
    case OP_SUBTRACT: return ~low_mask(mask_trailing_zeros(a | b));
    case OP_MULTIPLY:
        return mask_of_multiples((unsigned __int128)a * b,
                                 mask_trailing_zeros(a) + mask_trailing_zeros(b));
    case OP_DIVIDE: return are_natural ? mask_of_multiples(a, 0) : UINT64_MAX;
    case OP_REMAINDER:
        return are_natural && b ? mask_of_multiples(a < b ? a : b - 1, 0) : UINT64_MAX;
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT: return shifted_bits(expr, a, b);
    default: return UINT64_MAX;
    }
}

uint64_t expr_possible_bits(const Expr *expr, LeafBits *leaf, const void *context) {
    uint64_t mask = UINT64_MAX;
    if (expr->op == OP_CONSTANT)
        mask = expr->bits;
    else if (expr->op == OP_VARIABLE || expr->op == OP_INDEX || expr->op == OP_ADDRESS)
        mask = leaf(expr, context);
    else if (expr->operands[0] && type_is_integer(expr->type) && expr->type != TYPE_BOOL)
        mask = operation_bits(expr, leaf, context);
    return mask & all_bits(expr->type);
}
