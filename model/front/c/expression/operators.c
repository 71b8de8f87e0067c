// What C's operators do with the types of their operands.
#include "model/front/c/parser.h"

static bool is_half_pair(const CType *type) {
    return type->shape == SHAPE_VECTOR && (type->scalar == TYPE_F16 || type->scalar == TYPE_BF16);
}

Operand c_apply_unary(Parser *p, const Token *mark, Operand operand) {
    Span span = span_join(mark->span, operand.span);
    c_refuse_overloaded(p, mark->text, &operand, 1);
    if (token_is_any(mark, "! not"))
        return c_value_from(
            c_make(p, OP_NOT, TYPE_BOOL, span, c_condition_of(p, operand), NULL, NULL));
    bool is_complement = token_is(mark, "~");
    const Expr *number = is_complement ? c_integer_of(p, operand) : c_number_of(p, operand);
    Type type = type_common(number->type, number->type);
    number = c_converted(p, number, type);
    if (!is_complement && !token_is(mark, "+") && number->op == OP_CONSTANT &&
        type_is_signed(type) && (int64_t)number->bits > 0)
        number = c_integer(p, type, -(int64_t)number->bits, span);
    else if (!token_is(mark, "+"))
        number =
            c_make(p, is_complement ? OP_COMPLEMENT : OP_NEGATE, type, span, number, NULL, NULL);
    return (Operand){
        .type = ctype_result(type, operand.type, operand.type), number->span, .parts = {number}};
}

static Operand pointer_distance(Parser *p, Operand left, Operand right, Span span) {
    const Expr *bytes =
        c_make(p, OP_DISTANCE, TYPE_I64, span, c_pointer_of(p, left), c_pointer_of(p, right), NULL);
    const CType *target = left.type->target;
    const Expr *size = c_make(p, OP_MULTIPLY, TYPE_I64, span, c_scalar_count(p, target, span),
                              c_integer(p, TYPE_I64, type_size(target->scalar), span), NULL);
    return c_value_from(c_make(p, OP_DIVIDE, TYPE_I64, span, bytes, size, NULL));
}

static Operand apply_to_pointers(Parser *p, Op op, Operand left, Operand right, Span span) {
    if (op == OP_EQUAL || op == OP_NOT_EQUAL) { // as in `pointer != 0`
        Operand *number = ctype_is_number(left.type)    ? &left
                          : ctype_is_number(right.type) ? &right
                                                        : NULL;
        if (number && number->parts[0]->op == OP_CONSTANT && !number->parts[0]->bits)
            *number = c_null(p, number->span);
    }
    bool is_left = left.type->shape == SHAPE_POINTER, is_right = right.type->shape == SHAPE_POINTER;
    if ((op == OP_EQUAL || op == OP_NOT_EQUAL) && (left.is_null || right.is_null)) {
        const Expr *is_set = c_condition_of(p, left.is_null ? right : left);
        return c_value_from(op == OP_EQUAL ? c_make(p, OP_NOT, TYPE_BOOL, span, is_set, NULL, NULL)
                                           : is_set);
    }
    if (is_left && is_right && op_compares(op))
        return c_value_from(
            c_make(p, op, TYPE_BOOL, span, c_pointer_of(p, left), c_pointer_of(p, right), NULL));
    if (is_left && is_right && op == OP_SUBTRACT)
        return pointer_distance(p, left, right, span);
    if (is_left == is_right || (op != OP_ADD && (op != OP_SUBTRACT || is_right)))
        return c_fail(p, span, "'%s' does not take a %s and a %s", op_spelling(op),
                      ctype_name(p->arena, left.type), ctype_name(p->arena, right.type));
    const Expr *steps = c_converted(p, c_integer_of(p, is_left ? right : left), TYPE_I64);
    if (op == OP_SUBTRACT)
        steps = c_make(p, OP_NEGATE, TYPE_I64, steps->span, steps, NULL, NULL);
    return c_moved_by(p, is_left ? left : right, steps, span);
}

static Operand apply_to_numbers(Parser *p, Op op, Operand left, Operand right, Span span) {
    bool is_shift = op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT;
    bool needs_integers = is_shift || op == OP_REMAINDER || op == OP_CEIL_DIV || op == OP_AND ||
                          op == OP_OR || op == OP_XOR;
    const Expr *a = needs_integers ? c_integer_of(p, left) : c_number_of(p, left);
    const Expr *b = needs_integers ? c_integer_of(p, right) : c_number_of(p, right);
    Type type = is_shift ? type_promoted(a->type) : type_common(a->type, b->type);
    if (op_compares(op))
        type = type_promoted(type);
    Type result = op_compares(op) ? TYPE_BOOL : type;
    a = c_converted(p, a, type);
    b = c_converted(p, b, is_shift ? type_promoted(b->type) : type);
    return (Operand){.type = ctype_result(result, left.type, is_shift ? left.type : right.type),
                     span,
                     .parts = {c_make(p, op, result, span, a, b, NULL)}};
}

Operand c_apply_binary(Parser *p, Op op, Operand left, Operand right) {
    Span span = span_join(left.span, right.span);
    left = record_unwrap(p, left);
    if (left.type->record && op_compares(op))
        return record_apply(p, left, op_spelling(op), &right);
    left = c_value_of(p, left);
    right = c_value_of(p, right);
    if (left.type->shape == SHAPE_POINTER || right.type->shape == SHAPE_POINTER)
        return apply_to_pointers(p, op, left, right, span);
    if (!is_half_pair(left.type) || !ctype_same(left.type, right.type) || op_compares(op))
        return apply_to_numbers(p, op, left, right, span);
    for (unsigned part = 0; part < left.type->width; part++)
        left.parts[part] = apply_to_numbers(p, op, c_value_from(left.parts[part]),
                                            c_value_from(right.parts[part]), span)
                               .parts[0];
    left.span = span;
    return left;
}
