// Integer arithmetic. Sums and products are unsigned whatever the instruction says: compilers write
// .s32 for both signs, and unsigned arithmetic wraps as the hardware does, without a fault.
#include <string.h>

#include "model/front/ptx/instructions/translator.h"

static Type unsigned_type(const DataType *type) {
    return type_integer(type->bits / type->count, false);
}

// A constant of a sum or a product stands for its signed reading.
static const Expr *as_term(Translator *t, const Expr *value) {
    unsigned bits = 8 * type_size(value->type);
    Type wide = type_integer(bits < 32 ? 32 : bits, false);
    if (value->op != OP_CONSTANT)
        return ptx_promoted(t, ptx_bits(t, value));
    return ptx_cast(t, wide, ptx_number(t, type_integer(bits, true), value->bits));
}

static const Expr *term(Translator *t, size_t index) {
    return as_term(t, ptx_source(t, index, unsigned_type(t->types[0])));
}

// An operand with the instruction's sign.
static const Expr *number(Translator *t, size_t index, unsigned element) {
    return ptx_promoted(t, ptx_source_element(t, index, t->types[0], element));
}

static const Expr *narrowed(Translator *t, const Expr *value) {
    return ptx_cast(t, unsigned_type(t->types[0]), value);
}

static const Expr *sum(Translator *t, Op op, const Expr *a, const Expr *b) {
    const Expr *negative = b->op == OP_CONVERT ? b->operands[0] : b;
    if (negative->op == OP_CONSTANT && type_is_signed(negative->type) &&
        (int64_t)negative->bits < 0)
        return ptx_op_by(t, op == OP_ADD ? OP_SUBTRACT : OP_ADD, a, -negative->bits);
    return ptx_op(t, op, a, b);
}

const Expr *ptx_clamped(Translator *t, const Expr *value, Wide least, Wide most) {
    if (least > type_min(value->type))
        value = ptx_op_by(t, OP_MAX, value, (uint64_t)least);
    return most < type_max(value->type) ? ptx_op_by(t, OP_MIN, value, (uint64_t)most) : value;
}

static const Expr *saturated_sum(Translator *t, Op op, const Expr *a, const Expr *b) {
    if (t->types[0]->element != TYPE_I32)
        ptx_refuse(t, NULL);
    const Expr *wide = ptx_op(t, op, ptx_cast(t, TYPE_I64, ptx_cast(t, TYPE_I32, a)),
                              ptx_cast(t, TYPE_I64, ptx_cast(t, TYPE_I32, b)));
    return ptx_clamped(t, wide, INT32_MIN, INT32_MAX);
}

// A sum that takes the carry or the borrow if its name ends in c, and gives one with .cc.
static const Expr *carried_sum(Translator *t, Op op, const Expr *a, const Expr *b) {
    bool takes_carry = t->at->name[strlen(t->at->name) - 1] == 'c';
    bool gives_carry = ptx_take(t, ".cc");
    if (ptx_take(t, ".sat"))
        return saturated_sum(t, op, a, b);
    if (!takes_carry && !gives_carry)
        return sum(t, op, a, b);
    if (t->types[0]->bits < 32)
        ptx_refuse(t, NULL);
    t->carry = t->carry ? t->carry : ptx_variable(t, TYPE_BOOL);
    a = ptx_keep(t, a);
    const Expr *total = ptx_op(t, op, a, b);
    if (takes_carry)
        total = ptx_op(t, op, total, ptx_cast(t, a->type, t->carry));
    const Expr *kept = ptx_variable(t, a->type);
    ptx_assign(t, kept->variable, ptx_op(t, OP_WRAPPING, total, NULL), true);
    if (gives_carry) {
        const Expr *carry = ptx_op(t, op == OP_ADD ? OP_LESS : OP_GREATER, kept, a);
        if (takes_carry)
            carry = ptx_op(t, OP_EITHER, carry,
                           ptx_op(t, OP_BOTH, t->carry, ptx_op(t, OP_EQUAL, kept, a)));
        ptx_assign(t, t->carry->variable, carry, false);
    }
    return kept;
}

void ptx_add(Translator *t) {
    const DataType *type = t->types[0];
    const Expr *parts[2];
    for (unsigned at = 0; at < type->count; at++) {
        const Expr *a =
            type->count == 1 ? term(t, 1) : as_term(t, ptx_source_element(t, 1, type, at));
        const Expr *b =
            type->count == 1 ? term(t, 2) : as_term(t, ptx_source_element(t, 2, type, at));
        parts[at] = narrowed(t, carried_sum(t, t->row->variant, a, b));
    }
    ptx_result(t, ptx_pack(t, parts, type->count));
}

// Twice the operands' width holds any product.
static const Expr *wide_product(Translator *t) {
    Type wide = type_integer(2U * t->types[0]->bits, type_is_signed(t->types[0]->element));
    const Expr *factors[2];
    for (size_t at = 0; at < 2; at++)
        factors[at] = ptx_cast(t, wide, ptx_source(t, at + 1, t->types[0]->element));
    return ptx_op(t, OP_MULTIPLY, factors[0], factors[1]);
}

static const Expr *high_product(Translator *t) {
    const DataType *type = t->types[0];
    if (type->bits == 64)
        return ptx_intrinsic(t, (Intrinsic){.kind = INTRINSIC_MULTIPLY_HIGH}, type->element,
                             number(t, 1, 0), number(t, 2, 0), NULL);
    return ptx_cast(t, type->element, ptx_op_by(t, OP_SHIFT_RIGHT, wide_product(t), type->bits));
}

static void finish_product(Translator *t, const Expr *product, Type type) {
    if (t->at->operands.count == 4)
        product = carried_sum(t, OP_ADD, as_term(t, ptx_cast(t, type, product)),
                              as_term(t, ptx_source(t, 3, type)));
    ptx_result(t, ptx_cast(t, type, product));
}

void ptx_multiply(Translator *t) {
    enum { LOW, HIGH, WIDE };
    const DataType *type = t->types[0];
    int part = PTX_TAKE_ONE(t, ".lo", ".hi", ".wide");
    if (part < 0 || (part == WIDE && type->bits == 64))
        ptx_refuse(t, NULL);
    else if (part == WIDE)
        finish_product(t, wide_product(t), type_integer(2U * type->bits, false));
    else
        finish_product(
            t, part == LOW ? ptx_op(t, OP_MULTIPLY, term(t, 1), term(t, 2)) : high_product(t),
            unsigned_type(type));
}

void ptx_multiply_24(Translator *t) {
    Type type = t->types[0]->element;
    const Expr *factors[2];
    for (size_t at = 0; at < 2; at++) {
        const Expr *top = ptx_op_by(t, OP_SHIFT_LEFT, ptx_source(t, at + 1, TYPE_U32), 8);
        top = ptx_op(t, OP_WRAPPING, ptx_cast(t, type, top), NULL);
        factors[at] = ptx_cast(t, TYPE_I64, ptx_op_by(t, OP_SHIFT_RIGHT, top, 8));
    }
    int half = PTX_TAKE_ONE(t, ".lo", ".hi");
    if (half < 0)
        ptx_refuse(t, NULL);
    const Expr *product = ptx_op(t, OP_MULTIPLY, factors[0], factors[1]);
    finish_product(t, ptx_op_by(t, OP_SHIFT_RIGHT, product, half ? 16 : 0), TYPE_U32);
}

void ptx_divide(Translator *t) {
    ptx_result(t, narrowed(t, ptx_op(t, t->row->variant, number(t, 1, 0), number(t, 2, 0))));
}

void ptx_extreme(Translator *t) {
    bool is_rectified = ptx_take(t, ".relu");
    const Expr *parts[2];
    for (unsigned at = 0; at < t->types[0]->count; at++) {
        const Expr *value = ptx_op(t, t->row->variant, number(t, 1, at), number(t, 2, at));
        parts[at] = narrowed(t, is_rectified ? ptx_op_by(t, OP_MAX, value, 0) : value);
    }
    ptx_result(t, ptx_pack(t, parts, t->types[0]->count));
}

void ptx_negate(Translator *t) {
    ptx_result(t, narrowed(t, ptx_op(t, OP_NEGATE, term(t, 1), NULL)));
}

// OP_ABS would fault on the least number, which the instruction returns as it is.
void ptx_absolute(Translator *t) {
    const Expr *value = ptx_keep(t, number(t, 1, 0));
    const Expr *negated = ptx_op(t, OP_NEGATE, ptx_bits(t, value), NULL);
    ptx_result(t, narrowed(t, ptx_op(t, OP_MAX, value, ptx_cast(t, value->type, negated))));
}

void ptx_absolute_difference(Translator *t) {
    const Expr *a = ptx_keep(t, number(t, 1, 0)), *b = ptx_keep(t, number(t, 2, 0));
    const Expr *distance = ptx_op(t, OP_SUBTRACT, ptx_bits(t, ptx_op(t, OP_MAX, a, b)),
                                  ptx_bits(t, ptx_op(t, OP_MIN, a, b)));
    ptx_result(t, narrowed(t, ptx_op(t, OP_ADD, term(t, 3), distance)));
}

void ptx_dot_product(Translator *t) {
    const Expr *a = ptx_source(t, 1, t->types[0]->element),
               *b = ptx_source(t, 2, t->types[1]->element);
    const Expr *total = ptx_source(t, 3, TYPE_U32);
    if (t->row->variant == 4) {
        ptx_result(t, ptx_intrinsic(t, (Intrinsic){.kind = INTRINSIC_DOT4}, TYPE_U32, a, b, total));
        return;
    }
    int half = PTX_TAKE_ONE(t, ".lo", ".hi");
    if (half < 0)
        ptx_refuse(t, NULL);
    for (unsigned at = 0; at < 2; at++) {
        const Expr *x = ptx_slice(t, a, 16 * at, type_integer(16, type_is_signed(a->type)));
        const Expr *y =
            ptx_slice(t, b, 8 * at + (half ? 16 : 0), type_integer(8, type_is_signed(b->type)));
        total = ptx_op(t, OP_ADD, total,
                       ptx_op(t, OP_MULTIPLY, ptx_cast(t, TYPE_U32, x), ptx_cast(t, TYPE_U32, y)));
    }
    ptx_result(t, total);
}
