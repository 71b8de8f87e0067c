#include "model/ir/build.h"

#include <string.h>

Expr *build_op(Builder *builder, Op op, Type type, Span span, const Expr *first, const Expr *second,
               const Expr *third) {
    Expr *expr = arena_make(builder->arena, Expr);
    *expr = (Expr){op, type, .depth = 1, .size = 1, span, {first, second, third}};
    for (unsigned at = 0; at < COUNT_OF(expr->operands) && expr->operands[at]; at++) {
        const Expr *operand = expr->operands[at];
        expr->size += operand->size;
        if (operand->depth >= expr->depth)
            expr->depth = (uint16_t)(operand->depth + 1);
    }
    if (op == OP_POINTER)
        expr->targets = arena_make(builder->arena, BufferList);
    return expr;
}

Expr *build_leaf(Builder *builder, Op op, Type type, Span span) {
    return build_op(builder, op, type, span, NULL, NULL, NULL);
}

const Expr *build_constant(Builder *builder, Type type, uint64_t bits, Span span) {
    Expr *expr = build_leaf(builder, OP_CONSTANT, type, span);
    expr->bits = bits;
    return expr;
}

const Expr *build_read(Builder *builder, VariableId variable, Span span) {
    Expr *expr =
        build_leaf(builder, OP_VARIABLE, builder->spec->variables.items[variable].type, span);
    expr->variable = variable;
    return expr;
}

const Expr *build_null(Builder *builder, Span span) {
    Expr *expr = build_leaf(builder, OP_BUFFER, TYPE_POINTER, span);
    expr->buffer = NULL_BUFFER;
    return expr;
}

const Expr *build_intrinsic(Builder *builder, Intrinsic intrinsic, Type type, Span span,
                            const Expr *first, const Expr *second, const Expr *third) {
    Expr *expr = build_op(builder, OP_INTRINSIC, type, span, first, second, third);
    expr->intrinsic = intrinsic;
    return expr;
}

const Expr *build_with_operands(Builder *builder, const Expr *expr, const Expr *const operands[3]) {
    if (memcmp(operands, expr->operands, sizeof expr->operands) == 0)
        return expr;
    Expr *copy =
        build_op(builder, expr->op, expr->type, expr->span, operands[0], operands[1], operands[2]);
    copy->implicit = expr->implicit;
    copy->trusted = expr->trusted;
    if (expr->op == OP_OFFSET)
        copy->stride = expr->stride;
    else if (expr->op == OP_INTRINSIC)
        copy->intrinsic = expr->intrinsic;
    return copy;
}

VariableId build_variable(Builder *builder, const char *name, Type type, Span span) {
    array_push(builder->arena, &builder->spec->variables,
               {name, type, builder->storage, .span = span});
    return (VariableId)builder->spec->variables.count - 1;
}

Stmt *build_stmt(Builder *builder, StmtKind kind, Span span) {
    Stmt *stmt = arena_make(builder->arena, Stmt);
    stmt->kind = kind;
    stmt->span = span;
    array_push(builder->arena, builder->block, stmt);
    return stmt;
}

void build_assign(Builder *builder, VariableId variable, const Expr *value, Span span) {
    build_stmt(builder, STMT_ASSIGN, span)->assign = (Assign){variable, value};
}

VariableId build_define(Builder *builder, const char *name, const Expr *value) {
    VariableId variable = build_variable(builder, name, value->type, value->span);
    build_assign(builder, variable, value, value->span);
    return variable;
}

const Expr *build_bounded(Builder *builder, const Expr *expr) {
    enum { DEEPEST_EXPRESSION = 96, LARGEST_EXPRESSION = 512 };
    if (expr->depth <= DEEPEST_EXPRESSION && expr->size <= LARGEST_EXPRESSION)
        return expr;
    return build_read(builder, build_define(builder, NULL, expr), expr->span);
}

void build_if(Builder *builder, const Expr *condition, Block then, Block otherwise) {
    build_stmt(builder, STMT_IF, condition->span)->branch = (If){condition, then, otherwise};
}

void build_append(Builder *builder, const Block *statements) {
    array_each (stmt, statements)
        array_push(builder->arena, builder->block, *stmt);
}

Block *build_into(Builder *builder, Block *block) {
    Block *before = builder->block;
    builder->block = block;
    return before;
}
