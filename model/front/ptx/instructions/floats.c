// Float arithmetic. A packed operand is worked on one element at a time.
#include <float.h>

#include "model/front/ptx/instructions/translator.h"
#include "model/numerics/floats.h"

uint8_t ptx_take_float_flags(Translator *t) {
    unsigned flags = ptx_take(t, ".ftz") ? FLOAT_FTZ : 0;
    flags |= ptx_take(t, ".sat") ? FLOAT_SAT : 0;
    flags |= ptx_take(t, ".satfinite") ? FLOAT_SATFINITE : 0;
    flags |= ptx_take(t, ".relu") ? FLOAT_RELU : 0;
    return (uint8_t)flags;
}

static int take_rounding(Translator *t) {
    return PTX_TAKE_ONE(t, ".rn", ".rz", ".rm", ".rp"); // in the order of Rounding
}

// The plain operation that an intrinsic is without modifiers, or OP_INTRINSIC.
static Op plain_form(IntrinsicKind kind) {
    switch (kind) {
    case INTRINSIC_ADD: return OP_ADD;
    case INTRINSIC_SUBTRACT: return OP_SUBTRACT;
    case INTRINSIC_MULTIPLY: return OP_MULTIPLY;
    case INTRINSIC_FMA: return OP_FMA;
    case INTRINSIC_DIVIDE: return OP_DIVIDE;
    case INTRINSIC_SQRT: return OP_SQRT;
    case INTRINSIC_MIN: return OP_MIN;
    case INTRINSIC_MAX: return OP_MAX;
    case INTRINSIC_NEGATE: return OP_NEGATE;
    case INTRINSIC_ABS: return OP_ABS;
    default: return OP_INTRINSIC;
    }
}

// A proof follows a magnitude in this form, as the range reduction of a sine needs.
static const Expr *flushed_magnitude(Translator *t, const Expr *value) {
    Type type = value->type;
    const Expr *magnitude = ptx_keep(t, ptx_op(t, OP_ABS, value, NULL));
    return ptx_select(
        t, ptx_op(t, OP_LESS, magnitude, ptx_number(t, type, float_encode(type, FLT_MIN))),
        ptx_number(t, type, 0), magnitude);
}

static const Expr *apply(Translator *t, Intrinsic how, const Expr *a, const Expr *b,
                         const Expr *c) {
    Op op = plain_form(how.kind);
    if (op == OP_ABS && how.flags == FLOAT_FTZ && a->type == TYPE_F32)
        return flushed_magnitude(t, a);
    if (op == OP_INTRINSIC || how.rounding != ROUND_NEAREST_EVEN || how.flags)
        return ptx_intrinsic(t, how, a->type, a, b, c);
    return build_op(t->builder, op, a->type, t->span, a, b, c);
}

static const Expr *element(Translator *t, size_t index, unsigned at) {
    return index < t->at->operands.count ? ptx_source_element(t, index, t->types[0], at) : NULL;
}

static void apply_to_elements(Translator *t, Intrinsic how) {
    const Expr *parts[2];
    for (unsigned at = 0; at < t->types[0]->count; at++) {
        const Expr *value = apply(t, how, element(t, 1, at), element(t, 2, at), element(t, 3, at));
        parts[at] = t->types[0]->count > 1 ? ptx_keep(t, value) : value;
    }
    ptx_result(t, ptx_pack(t, parts, t->types[0]->count));
}

// The manual gives bf16 no directed rounding, but ptxas 13.0 takes it on fma. On pairs it ignores
// the rounding. On a single value it takes the operands and the result for f16, and ignores .relu.
static void directed_bf16_fma(Translator *t, Intrinsic how) {
    bool is_pair = t->types[0]->count > 1;
    ptx_add_note(t->refusals, t->span,
                 is_pair ? "ptxas rounds this bf16x2 fma to nearest, whatever it asks for"
                         : "ptxas miscompiles a bf16 fma with directed rounding, and takes its "
                           "operands and result for f16");
    if (is_pair) {
        apply_to_elements(t, (Intrinsic){how.kind, .flags = how.flags});
        return;
    }
    const Expr *operands[3];
    for (unsigned at = 0; at < COUNT_OF(operands); at++)
        operands[at] = ptx_cast(t, TYPE_F32, ptx_source(t, 1 + at, TYPE_F16));
    how.flags = 0;
    ptx_result(t, ptx_cast(t, TYPE_F16, apply(t, how, operands[0], operands[1], operands[2])));
}

void ptx_float_arithmetic(Translator *t) {
    int rounding = take_rounding(t);
    Intrinsic how = {(uint8_t)t->row->variant, rounding < 0 ? 0 : (uint8_t)rounding,
                     ptx_take_float_flags(t)};
    if (how.rounding == ROUND_NEAREST_EVEN || type_size(t->types[0]->element) != 2)
        apply_to_elements(t, how);
    else if (how.kind == INTRINSIC_FMA && t->types[0]->element == TYPE_BF16)
        directed_bf16_fma(t, how);
    else
        ptx_refuse(t, NULL);
}

static const Expr *real(Translator *t, double number) {
    return ptx_number(t, TYPE_F64, double_bits(number));
}

// ptxas makes rsqrt.approx.f64 from the unit's estimate and one step of the third order.
static const Expr *refined_root(Translator *t, const Expr *given) {
    const Intrinsic fused = {.kind = INTRINSIC_FMA},
                    unit = {INTRINSIC_RSQRT_APPROX, .flags = FLOAT_FTZ};
    const Expr *is_tiny = ptx_keep(t, ptx_op(t, OP_LESS, given, real(t, 0x1p-1022)));
    const Expr *x = ptx_keep(
        t, ptx_op(t, OP_MULTIPLY, given, ptx_select(t, is_tiny, real(t, 0x1p54), real(t, 1))));
    const Expr *estimate = ptx_keep(t, ptx_intrinsic(t, unit, TYPE_F64, x, NULL, NULL));
    const Expr *square = ptx_op(t, OP_NEGATE, ptx_op(t, OP_MULTIPLY, estimate, estimate), NULL);
    const Expr *error = ptx_keep(t, apply(t, fused, x, square, real(t, 1)));
    const Expr *root = apply(t, fused, apply(t, fused, error, real(t, 0.375), real(t, 0.5)),
                             ptx_op(t, OP_MULTIPLY, estimate, error), estimate);
    root = ptx_op(t, OP_MULTIPLY, root, ptx_select(t, is_tiny, real(t, 0x1p27), real(t, 1)));
    // The error is NaN if the operand is 0, negative or not finite, and then the estimate is right.
    return ptx_select(t, ptx_op(t, OP_EQUAL, error, error), root, estimate);
}

// ptxas rounds the reciprocal of a literal correctly, which the special function unit does not. A
// kernel's argument is no literal, even if the spec makes it a constant. NULL for any other
// divisor.
static const Expr *literal_reciprocal(Translator *t) {
    const Operand *divisor = ptx_operand(t, 2);
    if (divisor->kind == OPERAND_SYMBOL && divisor->symbol->write_count == 1 &&
        divisor->symbol->moved)
        divisor = divisor->symbol->moved;
    float value = float_from_bits((uint32_t)divisor->bits);
    return divisor->kind == OPERAND_FLOAT && fabsf(value) >= 0x1p-126F && fabsf(value) <= 0x1p126F
               ? ptx_number(t, TYPE_F32, float_bits(1 / value))
               : NULL;
}

// Division, the reciprocal and the square root round correctly, unless they are marked otherwise.
// The other functions are only approximate.
void ptx_float_function(Translator *t) {
    Intrinsic how = {(uint8_t)t->row->variant, .flags = ptx_take(t, ".ftz") ? FLOAT_FTZ : 0};
    Type type = t->types[0]->element;
    int rounding = take_rounding(t);
    bool divides = how.kind == INTRINSIC_DIV_APPROX || how.kind == INTRINSIC_RCP_APPROX;
    if (rounding >= 0 && (divides || how.kind == INTRINSIC_SQRT_APPROX)) {
        bool is_reciprocal = how.kind == INTRINSIC_RCP_APPROX;
        how.flags = type == TYPE_F64 ? 0 : how.flags; // the hardware ignores .ftz here
        how =
            (Intrinsic){divides ? INTRINSIC_DIVIDE : INTRINSIC_SQRT, (uint8_t)rounding, how.flags};
        if (is_reciprocal)
            ptx_result(t, apply(t, how, ptx_number(t, type, float_encode(type, 1)),
                                ptx_source(t, 1, type), NULL));
        else
            apply_to_elements(t, how);
        return;
    }
    bool has_double_form = how.kind == INTRINSIC_RCP_APPROX || how.kind == INTRINSIC_RSQRT_APPROX;
    if (how.kind == INTRINSIC_DIV_APPROX && ptx_take(t, ".full"))
        how.kind = INTRINSIC_DIV_FULL;
    else if (!ptx_take(t, ".approx"))
        ptx_refuse(t, NULL);
    bool is_refined = type == TYPE_F64 && how.kind == INTRINSIC_RSQRT_APPROX && !how.flags;
    if (rounding >= 0 || (type == TYPE_F64 && !is_refined && !(has_double_form && how.flags)))
        ptx_refuse(t, NULL);
    bool is_quotient = how.kind == INTRINSIC_DIV_FULL || how.kind == INTRINSIC_DIV_APPROX;
    const Expr *reciprocal = is_quotient && type == TYPE_F32 ? literal_reciprocal(t) : NULL;
    if (is_refined)
        ptx_result(t, refined_root(t, ptx_source(t, 1, type)));
    else if (reciprocal)
        ptx_result(t, apply(t, (Intrinsic){INTRINSIC_MULTIPLY, .flags = how.flags},
                            ptx_source(t, 1, type), reciprocal, NULL));
    else
        apply_to_elements(t, how);
}

static uint64_t sign_bit(Type type) {
    return UINT64_C(1) << (8 * type_size(type) - 1);
}

static const Expr *encoding(Translator *t, const Expr *value) {
    return ptx_promoted(t, ptx_bits(t, value));
}

static const Expr *magnitude(Translator *t, const Expr *value) {
    return ptx_op_by(t, OP_AND, encoding(t, value), sign_bit(value->type) - 1);
}

// `value`, with the sign that the same bit of the integer `signs` has.
static const Expr *with_sign(Translator *t, const Expr *value, const Expr *signs) {
    const Expr *bits =
        ptx_op(t, OP_OR, magnitude(t, value), ptx_op_by(t, OP_AND, signs, sign_bit(value->type)));
    return ptx_bitcast(t, value->type,
                       ptx_cast(t, type_integer(8 * type_size(value->type), false), bits));
}

static const Expr *is_nan(Translator *t, const Expr *value) {
    return ptx_op_by(t, OP_GREATER, magnitude(t, value), float_encode(value->type, INFINITY));
}

void ptx_float_extreme(Translator *t) {
    Intrinsic how = {(uint8_t)t->row->variant, .flags = ptx_take(t, ".ftz") ? FLOAT_FTZ : 0};
    how.flags |= ptx_take(t, ".NaN") ? FLOAT_KEEP_NAN : 0;
    bool mixes_signs = ptx_take(t, ".xorsign"), drops_signs = ptx_take(t, ".abs");
    const Expr *parts[2];
    for (unsigned at = 0; at < t->types[0]->count; at++) {
        const Expr *best = NULL;
        for (size_t index = 1; index < t->at->operands.count; index++) {
            const Expr *value = element(t, index, at);
            value = drops_signs ? ptx_op(t, OP_ABS, value, NULL) : value;
            best = best ? apply(t, how, best, value, NULL) : value;
        }
        if (mixes_signs || t->types[0]->count > 1)
            best = ptx_keep(t, best);
        if (mixes_signs) {
            const Expr *signs =
                ptx_op(t, OP_XOR, encoding(t, element(t, 1, at)), encoding(t, element(t, 2, at)));
            best = ptx_select(t, is_nan(t, best), best, with_sign(t, best, signs));
        }
        parts[at] = best;
    }
    ptx_result(t, ptx_pack(t, parts, t->types[0]->count));
}

void ptx_copy_sign(Translator *t) {
    Type type = t->types[0]->element;
    ptx_result(t, with_sign(t, ptx_source(t, 2, type), encoding(t, ptx_source(t, 1, type))));
}

static uint64_t least_normal(Type type) {
    uint64_t infinity = float_encode(type, INFINITY);
    return infinity & -infinity;
}

const Expr *ptx_flushed(Translator *t, const Expr *value) {
    Type type = value->type;
    if (value->op == OP_CONSTANT)
        return (value->bits & (sign_bit(type) - 1)) < least_normal(type)
                   ? ptx_number(t, type, value->bits & sign_bit(type))
                   : value;
    return ptx_intrinsic(t, (Intrinsic){INTRINSIC_MULTIPLY, .flags = FLOAT_FTZ}, type, value,
                         ptx_number(t, type, float_encode(type, 1)), NULL);
}

void ptx_test_float(Translator *t) {
    enum { FINITE, INFINITE, NUMBER, NOT_A_NUMBER, NORMAL, SUBNORMAL };
    static const Op AGAINST_INFINITY[] = {OP_LESS, OP_EQUAL, OP_LESS_EQUAL, OP_GREATER};
    Type type = t->types[0]->element;
    int test =
        PTX_TAKE_ONE(t, ".finite", ".infinite", ".number", ".notanumber", ".normal", ".subnormal");
    if (test < 0) {
        ptx_refuse(t, NULL);
        return;
    }
    const Expr *size = ptx_keep(t, magnitude(t, ptx_source(t, 1, type)));
    const Expr *subnormal = ptx_op(t, OP_BOTH, ptx_op_by(t, OP_NOT_EQUAL, size, 0),
                                   ptx_op_by(t, OP_LESS, size, least_normal(type)));
    const Expr *ranked = ptx_op_by(t, AGAINST_INFINITY[test < NORMAL ? test : FINITE], size,
                                   float_encode(type, INFINITY));
    if (test == NORMAL) // which a zero is
        ptx_result(t, ptx_op(t, OP_BOTH, ranked, ptx_op(t, OP_NOT, subnormal, NULL)));
    else
        ptx_result(t, test == SUBNORMAL ? subnormal : ranked);
}
