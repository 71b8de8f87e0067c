// Bit fields. With a constant position and length, each comes down to a shift and a mask.
#include "model/front/ptx/instructions/translator.h"

// `count` may be the width or more.
static const Expr *shifted(Translator *t, Op op, const Expr *value, const Expr *count) {
    unsigned width = 8 * type_size(value->type);
    if (type_is_signed(value->type))
        return ptx_op(t, op, value, ptx_op_by(t, OP_MIN, count, width - 1));
    return ptx_select(t, ptx_op_by(t, OP_LESS, count, width), ptx_op(t, op, value, count),
                      ptx_number(t, value->type, 0));
}

// `length` ones, from bit `position` up.
static const Expr *ones(Translator *t, Type type, const Expr *position, const Expr *length) {
    if (position->op == OP_CONSTANT && length->op == OP_CONSTANT) {
        uint64_t low = length->bits < 64 ? (UINT64_C(1) << length->bits) - 1 : UINT64_MAX;
        return ptx_number(t, type, position->bits < 64 ? low << position->bits : 0);
    }
    const Expr *high = shifted(t, OP_SHIFT_LEFT, ptx_number(t, type, UINT64_MAX), length);
    const Expr *mask = shifted(t, OP_SHIFT_LEFT, ptx_op(t, OP_COMPLEMENT, high, NULL), position);
    return ptx_keep(t, ptx_op(t, OP_WRAPPING, mask, NULL));
}

// The manual has only the low byte count, but the 64-bit forms use the whole operand.
static const Expr *field_operand(Translator *t, size_t index) {
    const Expr *value = ptx_source(t, index, TYPE_U32);
    return t->types[0]->bits == 64 ? value : ptx_keep(t, ptx_op_by(t, OP_AND, value, 0xff));
}

// The low `length` bits of a value, extended by the sign of its type.
static const Expr *extended(Translator *t, const Expr *value, const Expr *length) {
    Type type = value->type;
    const Expr *zero = ptx_number(t, TYPE_U32, 0);
    const Expr *bits = ptx_bits(t, value), *mask = ones(t, bits->type, zero, length);
    if (!type_is_signed(type))
        return ptx_op(t, OP_AND, bits, mask);
    // Flipping the field's top bit, and then taking its weight away, extends the sign.
    const Expr *top = ptx_keep(t, ptx_op(t, OP_XOR, mask, ptx_op_by(t, OP_SHIFT_RIGHT, mask, 1)));
    const Expr *flipped = ptx_op(t, OP_XOR, ptx_op(t, OP_AND, bits, mask), top);
    return ptx_op(t, OP_WRAPPING, ptx_cast(t, type, ptx_op(t, OP_SUBTRACT, flipped, top)), NULL);
}

// Where both numbers of a 32-bit field are constants, ptxas 13.0 works out its mask itself, and for
// some that leave the word it departs from the manual. The run follows ptxas.
static bool is_constant_field(Translator *t, size_t index, uint64_t *position, uint64_t *length) {
    bool is_so = t->types[0]->bits == 32 &&
                 ptx_is_constant(t, ptx_source(t, index, TYPE_U32), position) &&
                 ptx_is_constant(t, ptx_source(t, index + 1, TYPE_U32), length);
    return is_so && *position <= UINT8_MAX && *length <= UINT8_MAX;
}

void ptx_extract_field(Translator *t) {
    const Expr *value = ptx_source(t, 1, t->types[0]->element);
    uint64_t first, count;
    if (value->type == TYPE_I32 && is_constant_field(t, 2, &first, &count) && first >= 32 &&
        count) {
        ptx_add_note(t->refusals, t->span,
                     "this bfe starts past its word, and ptxas makes it -1, not the sign");
        ptx_result(t, ptx_number(t, TYPE_I32, UINT64_MAX));
        return;
    }
    const Expr *position = field_operand(t, 2), *length = field_operand(t, 3);
    ptx_result(t, extended(t, shifted(t, OP_SHIFT_RIGHT, value, position), length));
}

static const Expr *inserted_length(Translator *t) {
    uint64_t first, count;
    if (!is_constant_field(t, 3, &first, &count) || first % 8 == 0 || first + count % 32 >= 32 ||
        count < 32)
        return field_operand(t, 4);
    ptx_add_note(t->refusals, t->span,
                 "this bfi is longer than its word, and ptxas takes its length modulo 32");
    return ptx_number(t, TYPE_U32, count % 32);
}

void ptx_insert_field(Translator *t) {
    Type type = type_integer(t->types[0]->bits, false);
    const Expr *position = field_operand(t, 3), *mask = ones(t, type, position, inserted_length(t));
    const Expr *field = shifted(t, OP_SHIFT_LEFT, ptx_source(t, 1, type), position);
    const Expr *base = ptx_source(t, 2, type), *rest = ptx_op(t, OP_COMPLEMENT, mask, NULL);
    uint64_t known = mask->op == OP_CONSTANT ? mask->bits : 0;
    if (ptx_possible_bits(t, field) & ~known)
        field = ptx_op(t, OP_AND, field, mask);
    if (ptx_is_never_written(ptx_operand(t, 2)))
        base = ptx_number(t, type, 0);
    else if (mask->op != OP_CONSTANT || ptx_possible_bits(t, base) & known)
        base = ptx_op(t, OP_AND, base, rest);
    ptx_result(t, ptx_op(t, OP_OR, field, base));
}

// With .wrap only the low five bits of each operand count.
static bool take_wrap(Translator *t) {
    int mode = PTX_TAKE_ONE(t, ".clamp", ".wrap");
    if (mode < 0)
        ptx_refuse(t, NULL);
    return mode == 1;
}

static const Expr *count_operand(Translator *t, size_t index, bool wraps) {
    const Expr *value = ptx_source(t, index, TYPE_U32);
    return wraps ? ptx_keep(t, ptx_op_by(t, OP_AND, value, 31)) : value;
}

void ptx_make_mask(Translator *t) {
    bool wraps = take_wrap(t);
    const Expr *position = count_operand(t, 1, wraps);
    ptx_result(t, ones(t, TYPE_U32, position, count_operand(t, 2, wraps)));
}

void ptx_extend_field(Translator *t) {
    const Expr *length = count_operand(t, 2, take_wrap(t));
    ptx_result(t, extended(t, ptx_source(t, 1, t->types[0]->element), length));
}
