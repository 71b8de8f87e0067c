#include "model/ir/expr.h"

#include <string.h>

static const struct {
    unsigned operands;
    const char *spelling;
} operations[OP_COUNT] = {
#define X(op, operands, spelling) [op] = {operands, spelling},
    OPERATIONS(X)
#undef X
};

unsigned op_operand_count(Op op) {
    return operations[op].operands;
}

bool op_compares(Op op) {
    return op == OP_EQUAL || op == OP_NOT_EQUAL || op == OP_LESS || op == OP_LESS_EQUAL ||
           op == OP_GREATER || op == OP_GREATER_EQUAL;
}

const char *op_spelling(Op op) {
    return operations[op].spelling;
}

const char *index_name(Index index) {
    static const char *const names[INDEX_COUNT] = {
        "threadIdx.x", "threadIdx.y", "threadIdx.z", "blockIdx.x", "blockIdx.y",
        "blockIdx.z",  "teamIdx",     "groupIdx",    "rankIdx",    "launchIdx"};
    return names[index];
}

bool expr_is_number(const Expr *expr, int64_t *number) {
    if (expr->op != OP_CONSTANT || !type_is_integer(expr->type))
        return false;
    *number = (int64_t)expr->bits;
    return expr->type != TYPE_U64 || *number >= 0;
}

bool expr_is_same_node(const Expr *a, const Expr *b) {
    if (a->op != b->op || a->type != b->type)
        return false;
    switch (a->op) {
    case OP_CONSTANT: return a->bits == b->bits;
    case OP_VARIABLE: return a->variable == b->variable;
    case OP_INDEX: return a->index == b->index;
    case OP_BUFFER: return a->buffer == b->buffer;
    case OP_OFFSET: return a->stride == b->stride;
    case OP_INTRINSIC: return memcmp(&a->intrinsic, &b->intrinsic, sizeof a->intrinsic) == 0;
    default: return true;
    }
}

bool expr_reads(const Expr *expr, VariableId variable) {
    for (unsigned i = 0; i < expr_operand_count(expr); i++)
        if (expr_reads(expr->operands[i], variable))
            return true;
    return expr->op == OP_VARIABLE && expr->variable == variable;
}
