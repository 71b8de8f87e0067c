// Builds expressions, and remembers the values of the variables that are assigned only once.
#include "model/eval/eval.h"
#include "model/front/ptx/instructions/translator.h"

const Expr *ptx_number(Translator *t, Type type, uint64_t bits) {
    return build_constant(t->builder, type, type_is_integer(type) ? integer_cut(type, bits) : bits,
                          t->span);
}

// An operation on constants becomes one, unless it faults or wraps: that must stay visible.
static const Expr *folded(Translator *t, const Expr *expr) {
    Value value;
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        if (expr->operands[at]->op != OP_CONSTANT)
            return expr;
    if (!expr_constant(expr, &value) ||
        (type_is_integer(expr->type) && value_is_wrapped(expr->type, value)))
        return expr;
    return ptx_number(t, expr->type, value.bits);
}

const Expr *ptx_op(Translator *t, Op op, const Expr *first, const Expr *second) {
    bool keeps_first =
        op == OP_ADD || op == OP_SUBTRACT || op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT;
    if (keeps_first && type_is_integer(first->type) && second->op == OP_CONSTANT && !second->bits)
        return first;
    return folded(t, build_op(t->builder, op, op_compares(op) ? TYPE_BOOL : first->type, t->span,
                              first, second, NULL));
}

const Expr *ptx_op_by(Translator *t, Op op, const Expr *first, uint64_t second) {
    bool is_shift = op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT;
    return ptx_op(t, op, first, ptx_number(t, is_shift ? TYPE_U32 : first->type, second));
}

const Expr *ptx_select(Translator *t, const Expr *condition, const Expr *yes, const Expr *no) {
    if (condition->op == OP_CONSTANT)
        return condition->bits ? yes : no;
    return build_op(t->builder, OP_SELECT, yes->type, t->span, condition, yes, no);
}

static bool changes_only_sign(const Expr *expr) {
    return expr->op == OP_CONVERT && expr->type != TYPE_BOOL && type_is_integer(expr->type) &&
           type_is_integer(expr->operands[0]->type) && expr->operands[0]->type != TYPE_BOOL &&
           type_size(expr->type) == type_size(expr->operands[0]->type);
}

const Expr *ptx_cast(Translator *t, Type type, const Expr *value) {
    if (type_is_integer(type) && type_size(type) <= type_size(value->type) &&
        changes_only_sign(value))
        value = value->operands[0];
    if (type == value->type)
        return value;
    return folded(t, build_op(t->builder, OP_CONVERT, type, t->span, value, NULL, NULL));
}

const Expr *ptx_bitcast(Translator *t, Type type, const Expr *value) {
    if (value->op == OP_BITCAST && type_is_float(value->operands[0]->type))
        value = value->operands[0];
    if (type == value->type)
        return value;
    if (value->op == OP_UNDEFINED)
        return build_leaf(t->builder, OP_UNDEFINED, type, value->span);
    if (value->op == OP_CONSTANT)
        return ptx_number(t, type,
                          integer_cut(type_integer(8 * type_size(type), false), value->bits));
    if (type_is_integer(type) && type_is_integer(value->type))
        return ptx_cast(t, type, value);
    return build_op(t->builder, OP_BITCAST, type, t->span, value, NULL, NULL);
}

const Expr *ptx_bits(Translator *t, const Expr *value) {
    if (value->type == TYPE_POINTER)
        return build_op(t->builder, OP_ADDRESS, TYPE_U64, t->span, value, NULL, NULL);
    Type type = type_integer(8 * type_size(value->type), false);
    return type_is_integer(value->type) ? ptx_cast(t, type, value) : ptx_bitcast(t, type, value);
}

// The conversion is marked as implicit, since the instruction did not ask for it.
const Expr *ptx_promoted(Translator *t, const Expr *value) {
    if (type_size(value->type) >= 4)
        return value;
    Expr *wide = build_op(t->builder, OP_CONVERT, type_integer(32, type_is_signed(value->type)),
                          t->span, value, NULL, NULL);
    wide->implicit = true;
    return folded(t, wide);
}

const Expr *ptx_intrinsic(Translator *t, Intrinsic how, Type type, const Expr *first,
                          const Expr *second, const Expr *third) {
    return build_intrinsic(t->builder, how, type, t->span, first, second, third);
}

Definition *ptx_definition(Translator *t, VariableId variable) {
    VariableId first = t->draft->first_variable;
    return variable < first ? NULL : &t->definitions.items[variable - first];
}

const Expr *ptx_variable(Translator *t, Type type) {
    array_push(t->builder->arena, &t->definitions, {0});
    return build_read(t->builder, build_variable(t->builder, NULL, type, t->span), t->span);
}

static void note_only_assignment(Translator *t, VariableId variable) {
    Definition *definition = ptx_definition(t, variable);
    definition->first = t->node->tree_first;
    definition->size = t->node->tree_size ? t->node->tree_size : 1;
}

VariableId ptx_temporary(Translator *t, Type type) {
    VariableId variable = ptx_variable(t, type)->variable;
    note_only_assignment(t, variable);
    return variable;
}

static bool is_settled(Translator *t, VariableId variable) {
    const Definition *definition = ptx_definition(t, variable);
    return !definition || t->node->tree_first - definition->first < definition->size;
}

// Whether the expression has the same value wherever the current node dominates.
static bool is_stable(Translator *t, const Expr *expr) {
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        if (!is_stable(t, expr->operands[at]))
            return false;
    return expr->op != OP_VARIABLE || is_settled(t, expr->variable);
}

void ptx_assign(Translator *t, VariableId variable, const Expr *value, bool is_only_assignment) {
    Definition *definition = ptx_definition(t, variable);
    Parameter *within = ptx_parameter_within(t, value);
    if (within && definition->within && within != definition->within)
        ptx_refuse(t, "an address that may lie in either of two parameters");
    definition->within = within ? within : definition->within;
    definition->is_mapped |= ptx_is_mapped(t, value);
    if (ptx_is_gap(t, value, 0, value->type))
        value = build_leaf(t->builder, OP_UNDEFINED, value->type, t->span);
    if (is_only_assignment) {
        definition->gaps = ptx_gaps_in(t, value);
        definition->value = is_stable(t, value) ? value : NULL;
        note_only_assignment(t, variable);
    }
    build_assign(t->builder, variable, value, t->span);
}

const Expr *ptx_keep(Translator *t, const Expr *value) {
    if (value->size <= 2)
        return value;
    const Expr *kept = ptx_variable(t, value->type);
    ptx_assign(t, kept->variable, value, true);
    return kept;
}

const Expr *ptx_look_through(Translator *t, const Expr *value) {
    const Definition *definition =
        value->op == OP_VARIABLE ? ptx_definition(t, value->variable) : NULL;
    return definition && definition->value && is_settled(t, value->variable) ? definition->value
                                                                             : value;
}

bool ptx_is_constant(Translator *t, const Expr *value, uint64_t *bits) {
    value = ptx_look_through(t, value);
    if (value->op == OP_CONSTANT) {
        *bits = value->bits;
        return true;
    }
    if (value->op != OP_CONVERT || value->operands[0]->op != OP_CONSTANT)
        return false;
    *bits = number_convert(value->operands[0]->type, value->type, value->operands[0]->bits);
    return true;
}

void ptx_require(Translator *t, Check check, const Expr *condition, const char *message) {
    if (condition->op != OP_CONSTANT || !condition->bits)
        build_stmt(t->builder, STMT_REQUIRE, t->span)->require =
            (Require){check, NULL, condition, .message = message};
}
