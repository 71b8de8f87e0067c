// A compiler may load a field of an argument together with padding, or with a field that the spec
// leaves out. Those bytes are a gap. They read as 0, so that they do not spoil the word that holds
// them, and are followed from there: a value that is made of a gap alone is uninitialized.
#include "model/front/ptx/instructions/translator.h"

static uint64_t all_bits(Type type) {
    return UINT64_MAX >> (64 - 8 * type_size(type));
}

// Where these bits of its first operand lie in a result that only moves them.
static bool move_bits(Translator *t, const Expr *expr, uint64_t *bits) {
    const Expr *first = expr->operands[0];
    uint64_t number = 0;
    bool has_number = expr->operands[1] && ptx_is_constant(t, expr->operands[1], &number);
    bool is_shift = (expr->op == OP_SHIFT_LEFT || expr->op == OP_SHIFT_RIGHT) && number < 64;
    bool is_cast = expr->op == OP_CONVERT && type_is_integer(first->type) &&
                   type_is_integer(expr->type) && expr->type != TYPE_BOOL;
    if (has_number && expr->op == OP_AND)
        *bits &= number;
    else if (has_number && is_shift)
        *bits = expr->op == OP_SHIFT_LEFT ? *bits << number : *bits >> number;
    else if (!is_cast && expr->op != OP_BITCAST && expr->op != OP_WRAPPING)
        return false;
    return true;
}

static uint64_t permuted(uint64_t low, uint64_t high, uint64_t selector) {
    uint64_t both = high << 32 | low, result = 0;
    for (unsigned byte = 0; byte < 4; byte++)
        result |= (both >> 8 * (selector >> 4 * byte & 7) & 0xff) << 8 * byte;
    return result;
}

static Gaps gaps_in(Translator *t, const Expr *expr) {
    uint64_t all = all_bits(expr->type), selector;
    const Definition *definition =
        expr->op == OP_VARIABLE ? ptx_definition(t, expr->variable) : NULL;
    if (definition && definition->gaps.missing)
        return definition->gaps;
    if (!expr_operand_count(expr))
        return (Gaps){0, expr->op == OP_CONSTANT ? 0 : all};
    Gaps parts[3] = {0}, any = {0};
    for (unsigned at = 0; at < expr_operand_count(expr); at++) {
        parts[at] = gaps_in(t, expr->operands[at]);
        any = (Gaps){any.missing | parts[at].missing, any.given | parts[at].given};
    }
    if (expr->op == OP_OR)
        return any;
    if (expr->op == OP_INTRINSIC && expr->intrinsic.kind == INTRINSIC_PERMUTE &&
        ptx_is_constant(t, expr->operands[2], &selector))
        return (Gaps){permuted(parts[0].missing, parts[1].missing, selector),
                      permuted(parts[0].given, parts[1].given, selector)};
    if (move_bits(t, expr, &parts[0].missing) && move_bits(t, expr, &parts[0].given))
        return (Gaps){parts[0].missing & all, parts[0].given & all};
    return (Gaps){any.missing && !any.given ? all : 0, any.given ? all : 0};
}

Gaps ptx_gaps_in(Translator *t, const Expr *value) {
    return t->has_gaps ? gaps_in(t, value) : (Gaps){0};
}

bool ptx_is_gap(Translator *t, const Expr *value, unsigned first, Type type) {
    Gaps gaps = ptx_gaps_in(t, value);
    uint64_t field = all_bits(type) << first;
    return gaps.missing & field && !(gaps.given & field);
}

const Expr *ptx_with_gaps(Translator *t, const Expr *value, uint64_t missing) {
    const Expr *kept = ptx_variable(t, value->type);
    ptx_assign(t, kept->variable, value, true);
    ptx_definition(t, kept->variable)->gaps = (Gaps){missing, all_bits(value->type) & ~missing};
    t->has_gaps = true;
    return kept;
}
