#include "model/passes/constants.h"

#include "model/eval/eval.h"
#include "model/ir/effects.h"

enum { MAX_DEFINITION_DEPTH = 64 };

KnownConstants constants_find(Arena *arena, const Spec *spec) {
    KnownConstants constants = {arena_array(arena, const Expr *, spec->variables.count)};
    bool *is_assigned = arena_array(arena, bool, spec->variables.count);
    array_each (item, &spec->statements)
        array_each (output, &(*item)->effects->outputs) {
            bool is_only = (*item)->kind == STMT_ASSIGN && !is_assigned[**output];
            constants.definitions[**output] = is_only ? (*item)->assign.value : NULL;
            is_assigned[**output] = true;
        }
    return constants;
}

static bool constant_of(const KnownConstants *constants, const Expr *expr, unsigned depth,
                        int64_t *number) {
    int64_t base = 0, steps = 0;
    Value value;
    if (!expr || depth > MAX_DEFINITION_DEPTH)
        return false;
    if (expr->op == OP_VARIABLE)
        return constant_of(constants, constants->definitions[expr->variable], depth + 1, number);
    if (expr->op == OP_OFFSET)
        return constant_of(constants, expr->operands[0], depth + 1, &base) &&
               constant_of(constants, expr->operands[1], depth + 1, &steps) &&
               !__builtin_mul_overflow(steps, (int64_t)expr->stride, &steps) &&
               !__builtin_add_overflow(base, steps, number);
    *number = 0;
    if (expr->type == TYPE_POINTER)
        return expr->op == OP_BUFFER;
    if (!expr_constant(expr, &value) || value.is_undefined || value_is_wrapped(TYPE_I64, value))
        return false;
    *number = (int64_t)value.bits;
    return true;
}

bool constants_know(const KnownConstants *constants, const Expr *expr, int64_t *number) {
    return constant_of(constants, expr, 0, number);
}
