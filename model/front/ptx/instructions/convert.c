// Moves and conversions.
#include "model/front/ptx/instructions/translator.h"

static unsigned part_width(Translator *t, const Operand *vector) {
    unsigned count = vector->count, bits = t->types[0]->bits;
    if ((count == 2 || count == 4) && bits / count >= 8)
        return bits / count;
    ptx_refuse(t, NULL);
    return 0;
}

// A part that no instruction writes is padding, and must not spoil the others.
static const Expr *packed_source(Translator *t, const Operand *vector) {
    unsigned width = part_width(t, vector);
    Type type = type_integer(width, false);
    const Expr *parts[4] = {ptx_number(t, type, 0)};
    bool has_value = false;
    for (unsigned at = 0; width && at < vector->count; at++)
        has_value |= !ptx_is_never_written(&vector->items[at]);
    for (unsigned at = 0; width && at < vector->count; at++)
        parts[at] = has_value && ptx_is_never_written(&vector->items[at])
                        ? ptx_number(t, type, 0)
                        : ptx_read(t, &vector->items[at], type);
    return ptx_pack(t, parts, width ? vector->count : 1);
}

void ptx_move(Translator *t) {
    const DataType *type = t->types[0];
    const Operand *to = ptx_operand(t, 0), *from = ptx_operand(t, 1);
    bool keeps_type = type->count == 1 && !type_is_signed(type->element);
    const Expr *value =
        from->kind == OPERAND_VECTOR && from->count > 1
            ? packed_source(t, from)
            : ptx_read(t, from, keeps_type ? type->element : type_integer(type->bits, false));
    if (to->kind != OPERAND_VECTOR || to->count == 1) {
        ptx_result(t, value);
    } else {
        unsigned width = part_width(t, to);
        for (unsigned at = 0; width && !t->is_refused && at < to->count; at++)
            ptx_write(t, &to->items[at],
                      ptx_slice(t, value, at * width, type_integer(width, false)));
    }
    bool takes_address = from->kind == OPERAND_SYMBOL && from->symbol->space == STATE_PARAM;
    if (takes_address && !t->is_refused && to->kind == OPERAND_SYMBOL) {
        Parameter *parameter = ptx_parameter(t, t->frame, from->symbol);
        VariableId variable = ptx_slot(t, t->frame, to->symbol)->read->variable;
        ptx_definition(t, variable)->within = parameter->is_kernel_argument ? parameter : NULL;
    }
}

static const Expr *convert_integer(Translator *t, Type to, const Expr *value) {
    if (ptx_take(t, ".sat"))
        return ptx_cast(t, to, ptx_clamped(t, ptx_promoted(t, value), type_min(to), type_max(to)));
    if (type_size(to) >= type_size(value->type))
        return ptx_cast(t, to, value);
    const Expr *part =
        type_size(to) == 1 ? ptx_slice(t, value, 0, to) : ptx_packed_part(t, value, 0, to);
    return part ? part : ptx_cast(t, to, value);
}

typedef struct Conversion {
    Intrinsic how;
    bool is_to_whole; // the rounding is one of .rni, .rzi, .rmi and .rpi
} Conversion;

static Conversion take_conversion(Translator *t) {
    int whole = PTX_TAKE_ONE(t, ".rni", ".rzi", ".rmi", ".rpi");
    int rounding = whole >= 0 ? whole : PTX_TAKE_ONE(t, ".rn", ".rz", ".rm", ".rp", ".rna");
    return (Conversion){
        {INTRINSIC_CONVERT, rounding < 0 ? 0 : (uint8_t)rounding, ptx_take_float_flags(t)},
        whole >= 0};
}

static const Expr *convert_float(Translator *t, Conversion conversion, Type to, const Expr *value) {
    Intrinsic how = conversion.how;
    Type from = value->type;
    if (conversion.is_to_whole != type_is_integer(to) && from != to)
        ptx_refuse(t, NULL);
    if (from == to && conversion.is_to_whole)
        how.kind = INTRINSIC_ROUND;
    if (type_is_integer(to)) // such a conversion always saturates
        how.flags &= (uint8_t)~FLOAT_SAT;
    // A subnormal truncates to 0 with or without .ftz, and no integer converts to one.
    if (type_is_integer(from) || (type_is_integer(to) && how.rounding == ROUND_TOWARD_ZERO))
        how.flags &= (uint8_t)~FLOAT_FTZ;
    if (from == TYPE_F32 && to == TYPE_F32 && !conversion.is_to_whole && !how.flags)
        return value;
    if (type_is_float(from) && type_is_float(to) &&
        type_size(to) > type_size(from)) // nothing is rounded
        how.rounding = ROUND_NEAREST_EVEN;
    Rounding plain = type_is_integer(to) ? ROUND_TOWARD_ZERO : ROUND_NEAREST_EVEN;
    bool is_plain = from != to && !how.flags && how.rounding == plain &&
                    (type_is_integer(to) ? type_size(to) >= 4 : type_size(to) > 1);
    return is_plain ? ptx_cast(t, to, value) : ptx_intrinsic(t, how, to, value, NULL, NULL);
}

// cvt.pack puts two saturated numbers below what its third operand holds, if it has one.
static void pack_saturated(Translator *t, unsigned width, bool is_signed) {
    if (!ptx_take(t, ".sat") || t->at->operands.count != 3U + (width < 16))
        ptx_refuse(t, NULL);
    Wide span = (Wide)1 << width, least = is_signed ? -span / 2 : 0;
    const Expr *packed = width < 16 ? ptx_source(t, 3, TYPE_U32) : ptx_number(t, TYPE_U32, 0);
    for (size_t index = 1; index <= 2; index++) {
        const Expr *clamped =
            ptx_clamped(t, ptx_source(t, index, TYPE_I32), least, least + span - 1);
        packed = ptx_op(t, OP_OR, ptx_op_by(t, OP_SHIFT_LEFT, packed, width),
                        ptx_op_by(t, OP_AND, ptx_bits(t, clamped), (uint64_t)span - 1));
    }
    ptx_result(t, packed);
}

void ptx_convert_and_pack(Translator *t) {
    int small = t->types[2] ? -1 : PTX_TAKE_ONE(t, ".u2", ".s2", ".u4", ".s4");
    if (!ptx_take(t, ".pack") || (t->types[2] ? t->types[0]->bits != 8 : small < 0))
        ptx_refuse(t, NULL);
    else if (small >= 0)
        pack_saturated(t, small < 2 ? 2 : 4, small % 2);
    else
        pack_saturated(t, 8, type_is_signed(t->types[0]->element));
}

void ptx_convert(Translator *t) {
    const DataType *to = t->types[0], *from = t->types[1];
    if (!from) {
        Conversion conversion = take_conversion(t);
        conversion.how.kind = INTRINSIC_TF32;
        if (!ptx_take(t, ".tf32") || conversion.is_to_whole || to->count != 1)
            ptx_refuse(t, NULL);
        ptx_result(
            t, ptx_intrinsic(t, conversion.how, TYPE_F32, ptx_source(t, 1, TYPE_F32), NULL, NULL));
        return;
    }
    bool are_integers = type_is_integer(to->element) && type_is_integer(from->element);
    if (are_integers && to->bits == 16 && ptx_take(t, ".pack")) {
        pack_saturated(t, 16, type_is_signed(to->element));
        return;
    }
    if ((t->at->operands.count - 1) * from->count != to->count) {
        ptx_refuse(t, NULL);
        return;
    }
    if (are_integers) {
        ptx_result(t, convert_integer(t, to->element, ptx_source(t, 1, from->element)));
        return;
    }
    Conversion conversion = take_conversion(t);
    const Expr *parts[2];
    for (unsigned at = 0; at < to->count; at++) { // of two operands, the first is the upper half
        const Expr *value = from->count == to->count ? ptx_source_element(t, 1, from, at)
                                                     : ptx_source(t, 2 - at, from->element);
        value = convert_float(t, conversion, to->element, value);
        parts[at] = to->count > 1 ? ptx_keep(t, value) : value;
    }
    ptx_result(t, ptx_pack(t, parts, to->count));
}
