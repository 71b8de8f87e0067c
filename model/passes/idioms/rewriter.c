#include "model/passes/idioms/rewriter.h"

#include "model/numerics/number.h"

// Two trees that differ only deeper than this count as different.
enum { DEEPEST_COMPARISON = 8 };

static bool keeps_bits(const Expr *expr) {
    if (expr->op != OP_CONVERT && expr->op != OP_WRAPPING && expr->op != OP_BITCAST)
        return false;
    Type from = expr->operands[0]->type;
    return type_is_integer(from) && type_is_integer(expr->type) && expr->type != TYPE_BOOL &&
           from != TYPE_BOOL && type_size(from) == type_size(expr->type);
}

const Expr *match_origin(const Rewriter *rewriter, const Expr *expr) {
    expr = definitions_expand(rewriter->definitions, expr);
    while (keeps_bits(expr))
        expr = definitions_expand(rewriter->definitions, expr->operands[0]);
    return expr;
}

const Expr *match_op(const Rewriter *rewriter, const Expr *expr, Op op) {
    const Expr *origin = match_origin(rewriter, expr);
    return origin->op == op && type_is_integer(origin->type) ? origin : NULL;
}

static bool constant_bits(const Rewriter *rewriter, const Expr *expr, uint64_t *bits) {
    expr = definitions_expand(rewriter->definitions, expr);
    *bits = expr->bits;
    if (!type_is_integer(expr->type) ||
        (expr->op != OP_CONSTANT &&
         (expr->op != OP_CONVERT || !constant_bits(rewriter, expr->operands[0], bits))))
        return false;
    *bits = integer_cut(expr->type, *bits);
    return true;
}

bool match_constant(const Rewriter *rewriter, const Expr *expr, int64_t *value) {
    uint64_t bits;
    if (!constant_bits(rewriter, expr, &bits))
        return false;
    unsigned spare = 64 - type_bits(expr->type);
    *value = (int64_t)(bits << spare) >> spare;
    return true;
}

const Expr *match_with_constant(const Rewriter *rewriter, const Expr *expr, Op op, int64_t *value) {
    const Expr *found = match_op(rewriter, expr, op);
    bool commutes =
        op == OP_ADD || op == OP_MULTIPLY || op == OP_AND || op == OP_OR || op == OP_XOR;
    if (found && match_constant(rewriter, found->operands[1], value))
        return found->operands[0];
    return found && commutes && match_constant(rewriter, found->operands[0], value)
               ? found->operands[1]
               : NULL;
}

const Expr *match_shift_right(const Rewriter *rewriter, const Expr *expr, bool is_signed,
                              int64_t *count) {
    const Expr *operand = match_with_constant(rewriter, expr, OP_SHIFT_RIGHT, count);
    return operand && type_is_signed(operand->type) == is_signed && *count >= 0 &&
                   *count < type_bits(operand->type)
               ? operand
               : NULL;
}

static bool is_same(const Rewriter *rewriter, const Expr *a, const Expr *b, int depth) {
    a = match_origin(rewriter, a);
    b = match_origin(rewriter, b);
    if (a == b)
        return true;
    bool is_same_cut = a->op == OP_CONVERT && b->op == OP_CONVERT &&
                       type_is_integer(a->operands[0]->type) && type_size(a->type) == 4 &&
                       type_size(b->type) == 4 && type_is_integer(a->type) &&
                       type_is_integer(b->type);
    if (depth == DEEPEST_COMPARISON || !(is_same_cut || expr_is_same_node(a, b)))
        return false;
    for (unsigned at = 0; at < expr_operand_count(a); at++)
        if (a->operands[at]->type != b->operands[at]->type ||
            !is_same(rewriter, a->operands[at], b->operands[at], depth + 1))
            return false;
    return true;
}

bool match_same(const Rewriter *rewriter, const Expr *a, const Expr *b) {
    return is_same(rewriter, a, b, 0);
}

const Expr *make_as(Rewriter *rewriter, Type type, const Expr *value) {
    if (value->op == OP_CONVERT && keeps_bits(value) && value->operands[0]->type == type)
        return value->operands[0];
    return value->type == type
               ? value
               : build_op(&rewriter->builder, OP_CONVERT, type, value->span, value, NULL, NULL);
}

const Expr *make_wrapping(Rewriter *rewriter, const Expr *value) {
    return build_op(&rewriter->builder, OP_WRAPPING, value->type, value->span, value, NULL, NULL);
}

const Expr *make_number(Rewriter *rewriter, Type type, int64_t value) {
    Type own = value >= type_min(type) && value <= type_max(type) ? type
               : value == (int32_t)value                          ? promoted_with_sign(type, true)
                                                                  : TYPE_I64;
    return make_as(rewriter, type,
                   build_constant(&rewriter->builder, own, (uint64_t)value, rewriter->span));
}

const Expr *make_binary(Rewriter *rewriter, Op op, Type type, const Expr *a, const Expr *b) {
    return build_op(&rewriter->builder, op, op_compares(op) ? TYPE_BOOL : type, rewriter->span,
                    make_as(rewriter, type, a), make_as(rewriter, type, b), NULL);
}

const Expr *make_modular(Rewriter *rewriter, Op op, Type type, const Expr *a, const Expr *b) {
    return make_as(rewriter, type,
                   make_binary(rewriter, op, promoted_with_sign(type, false), a, b));
}
