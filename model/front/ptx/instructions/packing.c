// Values that hold several smaller ones. A part that is taken out again is traced to the value that
// was put in. That saves work, and it keeps an uninitialized part from spoiling its neighbours.
#include "model/front/ptx/instructions/translator.h"

enum { LOOK_DEPTH = 8 };

static unsigned width_of(const Expr *value) {
    return type_bits(value->type);
}

static bool constant_operand(Translator *t, const Expr *value, unsigned index, uint64_t *bits) {
    return index < expr_operand_count(value) && ptx_is_constant(t, value->operands[index], bits);
}

typedef struct Look {
    Translator *t;
    unsigned depth; // in variables
} Look;

static uint64_t leaf_bits(const Expr *leaf, const void *context) {
    const Look *look = context;
    const Expr *first = leaf->operands[0], *value = ptx_look_through(look->t, leaf);
    if (leaf->op == OP_ADDRESS && first->op == OP_BUFFER && first->buffer != NULL_BUFFER &&
        first->buffer >= look->t->draft->first_buffer)
        return -(uint64_t)look->t->builder->spec->buffers.items[first->buffer].align;
    return value == leaf || look->depth == LOOK_DEPTH
               ? UINT64_MAX
               : expr_possible_bits(value, leaf_bits, &(Look){look->t, look->depth + 1});
}

uint64_t ptx_possible_bits(Translator *t, const Expr *value) {
    return expr_possible_bits(value, leaf_bits, &(Look){t, 0});
}

const Expr *ptx_pack(Translator *t, const Expr *const parts[], unsigned count) {
    if (count == 1)
        return parts[0];
    unsigned width = width_of(parts[0]);
    Type type = type_integer(width * count < 32 ? 32 : width * count, false);
    const Expr *whole = NULL;
    for (unsigned at = 0; at < count; at++) {
        const Expr *bits = ptx_bits(t, parts[at]);
        bits = bits->op == OP_BITCAST ? bits : ptx_op(t, OP_WRAPPING, bits, NULL);
        bits = ptx_op_by(t, OP_SHIFT_LEFT, ptx_cast(t, type, bits), (uint64_t)at * width);
        whole = whole ? ptx_op(t, OP_OR, whole, bits) : bits;
    }
    return ptx_cast(t, type_integer(width * count, false), whole);
}

// Where some bits of a value come from.
typedef struct Part {
    const Expr *value;
    unsigned first;
    bool was_packed;
} Part;

// The same bits, one operation further back; or the same part if they were made there.
static Part step_back(Translator *t, Part part, unsigned width) {
    const Expr *value = ptx_look_through(t, part.value), *first = value->operands[0];
    unsigned end = part.first + width;
    uint64_t field = low_mask(width) << part.first, number = 0;
    bool has_number = constant_operand(t, value, value->op == OP_INTRINSIC ? 2 : 1, &number);
    switch (value->op) {
    case OP_VARIABLE: return (Part){value, part.first, part.was_packed};
    case OP_WRAPPING:
    case OP_BITCAST: return (Part){first, part.first, part.was_packed};
    case OP_CONVERT:
        if (type_is_integer(value->type) && type_is_integer(first->type) &&
            first->type != TYPE_BOOL && end <= width_of(first))
            return (Part){first, part.first, part.was_packed};
        return part;
    case OP_SHIFT_LEFT:
        if (has_number && number <= part.first)
            return (Part){first, part.first - (unsigned)number, part.was_packed};
        return part;
    case OP_SHIFT_RIGHT:
        if (has_number && number <= width_of(value) - end)
            return (Part){first, part.first + (unsigned)number, part.was_packed};
        return part;
    case OP_AND:
        return has_number && !(field & ~number) ? (Part){first, part.first, part.was_packed} : part;
    case OP_OR:
        for (int side = 0; side < 2; side++)
            if (!(ptx_possible_bits(t, value->operands[!side]) & field))
                return (Part){value->operands[side], part.first, true};
        return part;
    case OP_INTRINSIC: {
        unsigned byte = number >> part.first / 2 & 15, next = number >> (part.first / 2 + 4) & 15;
        bool is_in_a_row = width == 8 || (width == 16 && byte % 4 < 3 && next == byte + 1);
        if (value->intrinsic.kind == INTRINSIC_PERMUTE && has_number && part.first % 8 == 0 &&
            byte < 8 && is_in_a_row)
            return (Part){value->operands[byte / 4], byte % 4 * 8, true};
        return part;
    }
    default: return part;
    }
}

// Stops at the first value that is all of the part and was packed, if there is one.
static Part trace(Translator *t, const Expr *value, unsigned first, unsigned width) {
    Part part = {value, first, false};
    for (int steps = 0; steps < 4 * LOOK_DEPTH; steps++) {
        Part before = step_back(t, part, width);
        bool is_found =
            part.was_packed && width_of(part.value) == width && part.value->op != OP_WRAPPING;
        if (is_found || before.value == part.value)
            break;
        part = before;
    }
    return part;
}

const Expr *ptx_packed_part(Translator *t, const Expr *value, unsigned first, Type type) {
    if (ptx_is_gap(t, value, first, type))
        return build_leaf(t->builder, OP_UNDEFINED, type, t->span);
    Part part = trace(t, value, first, 8 * type_size(type));
    if (!part.was_packed || type_size(part.value->type) != type_size(type))
        return NULL;
    return ptx_bitcast(t, type, part.value);
}

const Expr *ptx_slice(Translator *t, const Expr *value, unsigned first, Type type) {
    if (ptx_is_gap(t, value, first, type))
        return build_leaf(t->builder, OP_UNDEFINED, type, t->span);
    unsigned width = 8 * type_size(type);
    Part part = trace(t, value, first, width);
    if (!part.was_packed)
        part = (Part){value, first, false};
    if (width_of(part.value) == width)
        return ptx_bitcast(t, type, part.value);
    const Expr *bits = ptx_promoted(t, ptx_bits(t, part.value));
    bits = ptx_op_by(t, OP_SHIFT_RIGHT, bits, part.first);
    if (bits->op == OP_CONSTANT)
        return ptx_bitcast(t, type, ptx_number(t, type_integer(width, false), bits->bits));
    bits = ptx_cast(t, type_integer(width, false), bits);
    return ptx_bitcast(t, type, type_is_float(type) ? bits : ptx_op(t, OP_WRAPPING, bits, NULL));
}
