// Expressions: leaves, floats, comparisons and choices.
#include <assert.h>

#include "verify/symbolic/executor.h"

// ---- Leaves

static Symbolic read_variable(Executor *ex, const Expr *expr) {
    const Symbolic *known = state_find(ex, ex->state, expr->variable);
    if (known && known->bits)
        return *known;
    Symbolic value = symbolic_havoc(ex, expr->type, "a value that a loop leaves behind", false);
    if (!type_is_float(expr->type))
        value.ideal = havoc_new(ex, "a value that a loop leaves behind", false, ANY_INTEGER);
    return value;
}

static Symbolic from_bits(Executor *ex, Type type, uint64_t bits) {
    Wide number = type_is_integer(type) ? integer_decode(type, bits) : bits;
    return symbolic_exact(term_constant(ex->logic, number));
}

static Symbolic execute_leaf(Executor *ex, const Expr *expr) {
    const Term *zero = term_constant(ex->logic, 0);
    switch (expr->op) {
    case OP_CONSTANT:
        assert(expr->type != TYPE_POINTER && "null is a buffer");
        return from_bits(ex, expr->type, expr->bits);
    case OP_VARIABLE: return read_variable(ex, expr);
    case OP_INDEX: return symbolic_exact(ex->actor ? ex->actor->indices[expr->index] : zero);
    case OP_BUFFER: return pointer_to_buffer(ex, expr->buffer);
    default: return symbolic_havoc(ex, expr->type, "an uninitialized value", true);
    }
}

// ---- Floats and intrinsics

static bool involves_floats(const Expr *expr) {
    return type_is_float(expr->type) || type_is_float(expr->operands[0]->type);
}

// False unless every operand is a constant.
static bool fold(Executor *ex, const Expr *expr, const Symbolic operands[], Symbolic *folded) {
    Value values[3], result;
    for (unsigned i = 0; i < expr_operand_count(expr); i++) {
        Wide number;
        if (!operands[i].bits || !term_is_constant(operands[i].bits, NULL) ||
            !term_is_constant(symbolic_c_value(ex, operands[i]), &number))
            return false;
        values[i] = value_from_bits(expr->operands[i]->type, (uint64_t)number);
    }
    op_apply(expr, values, &result);
    *folded = from_bits(ex, expr->type, result.bits);
    return true;
}

// Constants are followed through floating point, and encodings where they tell.
static Symbolic apply_to_floats(Executor *ex, const Expr *expr, const Symbolic operands[]) {
    Symbolic result;
    // A math library may round these either way, so not even a run can tell their values.
    bool is_inexact = expr->op == OP_EXP || expr->op == OP_LOG || expr->op == OP_RSQRT;
    ex->out->has_free_inputs |= is_inexact;
    if (!is_inexact && fold(ex, expr, operands, &result))
        return result;
    result = symbolic_apply_to_encodings(ex, expr, operands);
    return result.bits ? result
                       : symbolic_havoc(ex, expr->type, "a floating-point value", !ex->is_host);
}

// What popc, clz or brev gives for a word that is not 0. A lane's rank in a ballot is below 32.
static Interval range_of_bits(Executor *ex, const Expr *expr, const Term *word) {
    Type type = expr->operands[0]->type;
    Wide width = (Wide)8 * type_size(type), length = 1, most = range_here(ex, word).high;
    if (most > type_max(type) / 2 &&
        path_proves(ex, range_goal(ex, word, (Interval){0, type_max(type) / 2}), EFFORT_LIGHT))
        most = type_max(type) / 2;
    while (length < width && most >> length)
        length++;
    switch (expr->intrinsic.kind) {
    case INTRINSIC_POPCOUNT: return (Interval){1, length};
    case INTRINSIC_LEADING_ZEROS: return (Interval){width - length, width - 1};
    default: return (Interval){(Wide)1 << (width - length), type_max(expr->type)};
    }
}

static Symbolic apply_intrinsic(Executor *ex, const Expr *expr, const Symbolic operands[]) {
    Logic *logic = ex->logic;
    Symbolic result;
    if (fold(ex, expr, operands, &result))
        return result;
    IntrinsicKind kind = expr->intrinsic.kind;
    unsigned width = 8 * type_size(expr->operands[0]->type);
    if (kind == INTRINSIC_MULTIPLY_HIGH) {
        const Term *a = symbolic_c_value(ex, operands[0]), *b = symbolic_c_value(ex, operands[1]);
        const Term *unit = term_constant(logic, (Wide)1 << width),
                   *high = term_div(logic, term_mul(logic, a, b), unit);
        reciprocal_note_product(ex, a, b);
        range_note(ex, high,
                   interval_div(interval_mul(range_here(ex, a), range_here(ex, b)), unit->range));
        return symbolic_exact(high);
    }
    bool is_data = false;
    for (unsigned i = 0; i < expr_operand_count(expr); i++)
        is_data |= havocs_include_data(ex, operands[i].bits->variables);
    const char *what = is_data ? "a loaded value" : "the result of a bit instruction";
    if (kind != INTRINSIC_POPCOUNT && kind != INTRINSIC_LEADING_ZEROS &&
        kind != INTRINSIC_REVERSE_BITS)
        return symbolic_havoc(ex, expr->type, what, is_data);
    // Code that indexes by the first set bit has made sure that there is one.
    const Term *word = symbolic_c_value(ex, operands[0]), *zero = term_constant(logic, 0);
    return symbolic_exact(
        term_ite(logic, formula_eq(logic, word, zero),
                 kind == INTRINSIC_LEADING_ZEROS ? term_constant(logic, width) : zero,
                 havoc_new(ex, what, is_data, range_of_bits(ex, expr, word))));
}

// ---- Conditions

static const Formula *compare(Executor *ex, const Expr *expr) {
    Logic *logic = ex->logic;
    Symbolic left = execute_expr(ex, expr->operands[0]),
             right = execute_expr(ex, expr->operands[1]);
    bool are_pointers = expr->operands[0]->type == TYPE_POINTER;
    const Term *a =
        are_pointers ? pointer_difference(ex, expr->op, left, right) : symbolic_c_value(ex, left);
    const Term *b = are_pointers ? term_constant(logic, 0) : symbolic_c_value(ex, right);
    // The front end's rules are mostly of this form, and hold by a wide margin.
    if (expr->trusted && expr->op == OP_LESS_EQUAL &&
        range_here(ex, a).high <= range_here(ex, b).low)
        return formula_bool(logic, true);
    switch (expr->op) {
    case OP_LESS: return formula_lt(logic, a, b);
    case OP_LESS_EQUAL: return formula_le(logic, a, b);
    case OP_GREATER: return formula_lt(logic, b, a);
    case OP_GREATER_EQUAL: return formula_le(logic, b, a);
    default: assert(expr->op == OP_EQUAL || expr->op == OP_NOT_EQUAL);
    }
    const Formula *differ = symbolic_is_set(ex, symbolic_exact(term_sub(logic, a, b)));
    return expr->op == OP_EQUAL ? formula_not(logic, differ) : differ;
}

// The second operand counts only where the first is `needed`.
static const Formula *short_circuit(Executor *ex, const Expr *expr, bool needed) {
    Logic *logic = ex->logic;
    const Formula *first = execute_condition(ex, expr->operands[0]);
    const Path *path = ex->state.path;
    state_assume(ex, needed ? first : formula_not(logic, first));
    const Formula *second =
        ex->state.path ? execute_condition(ex, expr->operands[1]) : formula_bool(logic, needed);
    ex->state.path = path;
    return (needed ? formula_and : formula_or)(logic, first, second);
}

static bool is_condition(const Expr *expr) {
    Op op = expr->op;
    return (op_compares(op) || op == OP_NOT || op == OP_BOTH || op == OP_EITHER) &&
           !involves_floats(expr);
}

const Formula *execute_condition(Executor *ex, const Expr *expr) {
    if (!is_condition(expr))
        return symbolic_is_set(ex, execute_expr(ex, expr));
    if (expr->op == OP_NOT)
        return formula_not(ex->logic, execute_condition(ex, expr->operands[0]));
    if (expr->op == OP_BOTH || expr->op == OP_EITHER)
        return short_circuit(ex, expr, expr->op == OP_BOTH);
    return compare(ex, expr);
}

static Symbolic select_value(Executor *ex, const Expr *expr) {
    const Formula *condition = execute_condition(ex, expr->operands[0]);
    if (formula_is_true(condition) || formula_is_false(condition))
        return execute_expr(ex, expr->operands[formula_is_true(condition) ? 1 : 2]);
    const Path *path = ex->state.path;
    Symbolic sides[2];
    for (int side = 0; side < 2; side++) {
        state_assume(ex, side ? formula_not(ex->logic, condition) : condition);
        edge_record(ex, expr, side ? EDGE_FALSE : EDGE_TRUE, expr->operands[0]->span, NULL);
        sides[side] = symbolic_settle(ex, execute_expr(ex, expr->operands[1 + side]));
        ex->state.path = path;
    }
    return symbolic_choose(ex, expr->type, condition, sides[0], sides[1]);
}

// ---- Everything else

static Symbolic convert(Executor *ex, const Expr *expr, Symbolic value) {
    if (expr->type == TYPE_BOOL)
        return symbolic_truth(ex, symbolic_is_set(ex, value));
    if (expr->trusted && value.cut == TYPE_VOID)
        return value;
    return symbolic_convert(ex, value, expr->operands[0]->type, expr->type);
}

static Symbolic apply(Executor *ex, const Expr *expr, Symbolic first, Symbolic second) {
    switch (expr->op) {
    case OP_CONVERT: return convert(ex, expr, first);
    case OP_BITCAST:
        first = symbolic_convert(ex, first, expr->operands[0]->type, expr->type);
        return symbolic_exact(symbolic_c_value(ex, first));
    case OP_WRAPPING: first.ideal = first.bits = symbolic_c_value(ex, first); break;
    case OP_EXACT: first.ideal = first.bits = symbolic_use(ex, first, expr); break;
    case OP_OFFSET:
    case OP_PEER:
    case OP_ADDRESS:
    case OP_POINTER:
    case OP_DISTANCE: return pointer_apply(ex, expr, first, second);
    default: return symbolic_apply(ex, expr, first, second);
    }
    first.cut = TYPE_VOID;
    return first;
}

Symbolic execute_expr(Executor *ex, const Expr *expr) {
    unsigned count = expr_operand_count(expr);
    if (count == 0)
        return execute_leaf(ex, expr);
    if (expr->op == OP_SELECT)
        return select_value(ex, expr);
    if (is_condition(expr))
        return symbolic_truth(ex, execute_condition(ex, expr));
    bool is_truncation = expr->op == OP_CONVERT && type_is_integer(expr->type) &&
                         expr->type != TYPE_BOOL && type_is_float(expr->operands[0]->type);
    const Term *whole = is_truncation ? symbolic_truncated_float(ex, expr->operands[0]) : NULL;
    if (whole &&
        path_proves(ex, range_goal(ex, whole, interval_of_type(expr->type)), EFFORT_NORMAL))
        return symbolic_exact(whole);
    Symbolic operands[3] = {0};
    for (unsigned i = 0; i < count; i++)
        operands[i] = execute_expr(ex, expr->operands[i]);
    if (involves_floats(expr))
        return apply_to_floats(ex, expr, operands);
    if (expr->op == OP_INTRINSIC)
        return apply_intrinsic(ex, expr, operands);
    return apply(ex, expr, operands[0], operands[count - 1]);
}
