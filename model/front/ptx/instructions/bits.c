// Logic, shifts and permutations of bits.
#include "model/front/ptx/instructions/translator.h"

static const Expr *bits_of(Translator *t, size_t index) {
    return ptx_promoted(t, ptx_source(t, index, type_integer(t->types[0]->bits, false)));
}

static void bits_result(Translator *t, const Expr *value) {
    ptx_result(t, ptx_cast(t, type_integer(t->types[0]->bits, false), value));
}

// A compiler builds a word from its parts by putting them into a register that holds nothing yet.
static const Expr *bits_or_zero(Translator *t, size_t index) {
    const Expr *value = bits_of(t, index);
    return ptx_is_never_written(ptx_operand(t, index)) ? ptx_number(t, value->type, 0) : value;
}

void ptx_logic(Translator *t) {
    Op op = t->row->variant;
    const Expr *a = bits_of(t, 1), *b = op == OP_COMPLEMENT ? NULL : bits_of(t, 2);
    // This is how a compiler adds a small offset to an aligned address.
    uint64_t possible = op == OP_OR && b->op == OP_CONSTANT ? ptx_possible_bits(t, a) : 0;
    bits_result(t, ptx_op(t, possible && b->bits < (possible & -possible) ? OP_ADD : op, a, b));
}

void ptx_predicate_logic(Translator *t) {
    Op op = t->row->variant;
    const Expr *a = ptx_source(t, 1, TYPE_BOOL);
    const Expr *b = op == OP_NOT ? NULL : ptx_source(t, 2, TYPE_BOOL);
    if (op == OP_XOR)
        ptx_result(t, ptx_select(t, b, ptx_op(t, OP_NOT, a, NULL), a));
    else
        ptx_result(t, ptx_op(t, op, a, b));
}

void ptx_logical_not(Translator *t) {
    bits_result(t, ptx_op_by(t, OP_EQUAL, bits_of(t, 1), 0));
}

// The function of `count` inputs that a truth table gives, by cases on the first. Each half of the
// table is a function of the others.
static const Expr *from_truth_table(Translator *t, unsigned table, const Expr *const inputs[],
                                    unsigned count) {
    if (!count)
        return ptx_number(t, TYPE_U32, table ? UINT32_MAX : 0);
    unsigned half = 1U << (count - 1), all = (1U << half) - 1;
    unsigned if_clear = table & all, if_set = table >> half;
    const Expr *x = inputs[0], *not_x = ptx_op(t, OP_COMPLEMENT, x, NULL);
    const Expr *clear = from_truth_table(t, if_clear, inputs + 1, count - 1);
    const Expr *set = from_truth_table(t, if_set, inputs + 1, count - 1);
    if (if_set == if_clear)
        return set;
    if (if_set == (if_clear ^ all))
        return !if_clear ? x : !if_set ? not_x : ptx_op(t, OP_XOR, x, clear);
    if (!if_clear || !if_set)
        return if_set ? ptx_op(t, OP_AND, x, set) : ptx_op(t, OP_AND, not_x, clear);
    if (if_clear == all || if_set == all)
        return if_set == all ? ptx_op(t, OP_OR, x, clear) : ptx_op(t, OP_OR, not_x, set);
    if (!(if_clear & ~if_set))
        return ptx_op(t, OP_OR, ptx_op(t, OP_AND, x, set), clear);
    return ptx_op(t, OP_OR, ptx_op(t, OP_AND, x, set), ptx_op(t, OP_AND, not_x, clear));
}

void ptx_lookup_logic(Translator *t) {
    const Expr *inputs[] = {bits_of(t, 1), bits_of(t, 2), bits_of(t, 3)};
    int combine = PTX_TAKE_ONE(t, ".and", ".or");
    uint64_t table = 0;
    if (!ptx_is_constant(t, bits_of(t, 4), &table) || t->at->operands.count != 5U + (combine >= 0))
        ptx_refuse(t, NULL);
    const Expr *value = from_truth_table(t, table & 0xff, inputs, 3);
    const Operand *results = ptx_items(t, ptx_operand(t, 0), OPERAND_PAIR, 1U + (combine >= 0));
    ptx_write(t, &results[0], value);
    if (combine >= 0)
        ptx_write(t, &results[1],
                  ptx_op(t, combine ? OP_EITHER : OP_BOTH, ptx_op_by(t, OP_NOT_EQUAL, value, 0),
                         ptx_source(t, 5, TYPE_BOOL)));
}

// A count of the width or more shifts every bit out, where the IR's shifts would fault.
void ptx_shift(Translator *t) {
    Op op = t->row->variant;
    const Expr *value = op == OP_SHIFT_LEFT
                            ? bits_of(t, 1)
                            : ptx_promoted(t, ptx_source(t, 1, t->types[0]->element));
    const Expr *count = ptx_source(t, 2, TYPE_U32);
    unsigned width = 8 * type_size(value->type);
    // What is shifted down to its sign is a flag or a mask, whether or not it had wrapped.
    if (op == OP_SHIFT_RIGHT && count->op == OP_CONSTANT && count->bits >= t->types[0]->bits - 1U)
        value = ptx_op(t, OP_WRAPPING, value, NULL);
    if (ptx_possible_bits(t, count) < width)
        bits_result(t, ptx_op(t, op, value, count));
    else if (type_is_signed(value->type))
        bits_result(t, ptx_op(t, op, value, ptx_op_by(t, OP_MIN, count, width - 1)));
    else
        bits_result(t, ptx_select(t, ptx_op_by(t, OP_LESS, count, width),
                                  ptx_op(t, op, value, count), ptx_number(t, value->type, 0)));
}

void ptx_funnel_shift(Translator *t) {
    int direction = PTX_TAKE_ONE(t, ".r", ".l"), mode = PTX_TAKE_ONE(t, ".wrap", ".clamp");
    if (direction < 0 || mode < 0)
        ptx_refuse(t, NULL);
    const Expr *count =
        mode ? ptx_op_by(t, OP_MIN, bits_of(t, 3), 32) : ptx_op_by(t, OP_AND, bits_of(t, 3), 31);
    if (direction)
        count = ptx_op(t, OP_SUBTRACT, ptx_number(t, TYPE_U32, 32), count);
    const Expr *both = ptx_pack(t, (const Expr *[]){bits_of(t, 1), bits_of(t, 2)}, 2);
    const Expr *shifted = ptx_cast(t, TYPE_U32, ptx_op(t, OP_SHIFT_RIGHT, both, count));
    ptx_result(t, ptx_op(t, OP_WRAPPING, shifted, NULL));
}

void ptx_count_bits(Translator *t) {
    const Expr *value = bits_of(t, 1);
    Intrinsic how = {.kind = (uint8_t)t->row->variant};
    Type type = how.kind == INTRINSIC_REVERSE_BITS ? value->type : TYPE_U32;
    ptx_result(t, ptx_intrinsic(t, how, type, value, NULL, NULL));
}

void ptx_find_top_bit(Translator *t) {
    const Expr *value = bits_of(t, 1);
    if (type_is_signed(t->types[0]->element))
        value = ptx_select(t, ptx_op_by(t, OP_LESS, ptx_source(t, 1, t->types[0]->element), 0),
                           ptx_op(t, OP_COMPLEMENT, value, NULL), value);
    const Expr *zeros = ptx_keep(t, ptx_intrinsic(t, (Intrinsic){.kind = INTRINSIC_LEADING_ZEROS},
                                                  TYPE_U32, value, NULL, NULL));
    const Expr *top = ptx_number(t, TYPE_U32, t->types[0]->bits - 1U);
    if (ptx_take(t, ".shiftamt"))
        ptx_result(t, ptx_select(t, ptx_op(t, OP_GREATER, zeros, top),
                                 ptx_number(t, TYPE_U32, UINT32_MAX), zeros));
    else
        ptx_result(t, ptx_op(t, OP_WRAPPING, ptx_op(t, OP_SUBTRACT, top, zeros), NULL));
}

void ptx_find_nth_bit(Translator *t) {
    ptx_result(t, ptx_intrinsic(t, (Intrinsic){.kind = INTRINSIC_FIND_SET}, TYPE_U32, bits_of(t, 1),
                                bits_of(t, 2), ptx_source(t, 3, TYPE_I32)));
}

void ptx_permute(Translator *t) {
    // For each mode, the default mode's selector for each value of the two low bits.
    static const uint64_t SELECTORS[] = {0x6543543243213210, 0x0123701267015670,
                                         0x3333222211110000, 0x3333322232113210,
                                         0x3210221011100000, 0x3232101032321010};
    int mode = PTX_TAKE_ONE(t, ".f4e", ".b4e", ".rc8", ".ecl", ".ecr", ".rc16");
    const Expr *selector = bits_of(t, 3), *sources[] = {bits_or_zero(t, 1), bits_or_zero(t, 2)};
    if (mode >= 0) {
        const Expr *shift = ptx_op_by(t, OP_MULTIPLY, ptx_op_by(t, OP_AND, selector, 3), 16);
        const Expr *chosen =
            ptx_op(t, OP_SHIFT_RIGHT, ptx_number(t, TYPE_U64, SELECTORS[mode]), shift);
        selector = ptx_cast(t, TYPE_U32, ptx_op_by(t, OP_AND, chosen, 0xffff));
    }
    if (selector->op == OP_CONSTANT && (selector->bits & 0x4444) == 0)
        sources[1] = ptx_number(t, TYPE_U32, 0);
    if (selector->op == OP_CONSTANT && (selector->bits & 0x4444) == 0x4444)
        sources[0] = ptx_number(t, TYPE_U32, 0);
    ptx_result(t, ptx_intrinsic(t, (Intrinsic){.kind = INTRINSIC_PERMUTE}, TYPE_U32, sources[0],
                                sources[1], selector));
}
