// The operations that make atoms. Each first tries rewrites that hold for all values in range.
#include "verify/solve/logic/store.h"

static const Term *make_atom(Logic *logic, Atom shape) {
    if (shape.range.low == shape.range.high)
        return term_constant(logic, shape.range.low);
    return store_atom(logic, shape);
}

// ---- Division

static const Term *plain_division(Logic *logic, const Term *dividend, const Term *divisor) {
    return make_atom(logic, (Atom){.kind = ATOM_DIV,
                                   .left = dividend,
                                   .right = divisor,
                                   .range = interval_div(dividend->range, divisor->range)});
}

// (g * a + b) / (g * d) is (a + b / g) / d, which is simpler if b / g has only one value.
static const Term *cancel_factor(Logic *logic, const Term *dividend, const Term *divisor,
                                 Wide factor) {
    const Term *rest;
    const Term *common = term_constant(logic, factor);
    const Term *multiple = term_quotient(logic, dividend, common, &rest);
    Interval carry = interval_div(rest->range, common->range);
    if (carry.low != carry.high)
        return NULL;
    return term_div(logic, term_plus(logic, multiple, carry.low),
                    term_quotient(logic, divisor, common, &rest));
}

// (a / b + c) / d is (a + b * c) / (b * d).
static const Term *merge_divisions(Logic *logic, const Term *dividend, const Term *divisor) {
    const Atom *inner = term_atom(term_plus(logic, dividend, -dividend->constant));
    Wide merged;
    if (!inner || inner->kind != ATOM_DIV || inner->right->count || divisor->count ||
        !wide_mul(inner->right->constant, divisor->constant, &merged))
        return NULL;
    const Term *carried = term_scale(logic, inner->right, dividend->constant);
    return term_div(logic, term_add(logic, inner->left, carried), term_constant(logic, merged));
}

// No summand of the dividend is a multiple of the divisor, which is positive.
static const Term *divide_rest(Logic *logic, const Term *dividend, const Term *divisor) {
    const Term *simpler = merge_divisions(logic, dividend, divisor);
    Wide content = term_content(divisor);
    for (uint32_t i = 0; !simpler && content > 1 && i < dividend->count; i++) {
        Wide factor = wide_gcd(content, dividend->summands[i].coefficient);
        if (factor > 1)
            simpler = cancel_factor(logic, dividend, divisor, factor);
    }
    return simpler ? simpler : plain_division(logic, dividend, divisor);
}

const Term *term_div(Logic *logic, const Term *dividend, const Term *divisor) {
    if (divisor->range.high <= 1)
        return dividend;
    Interval range = interval_div(dividend->range, divisor->range);
    if (range.low == range.high || divisor->range.low < 1)
        return plain_division(logic, dividend, divisor);
    // Two values with two quotients, as when a bit is spread into a mask of -1 or 0.
    if (!divisor->count && dividend->range.high - dividend->range.low == 1)
        return term_plus(logic, dividend, range.low - dividend->range.low);
    const Term *rest;
    const Term *whole = term_quotient(logic, dividend, divisor, &rest);
    if (rest->count > dividend->count || (divisor->count > 1 && rest->count == dividend->count))
        return divide_rest(logic, dividend, divisor);
    if (!divisor->count) {
        Wide carry = wide_floor_div(rest->constant, divisor->constant);
        whole = term_plus(logic, whole, carry);
        rest = term_plus(logic, rest, -carry * divisor->constant);
    }
    return term_add(logic, whole, divide_rest(logic, rest, divisor));
}

const Term *term_mod(Logic *logic, const Term *dividend, const Term *divisor) {
    return term_sub(logic, dividend, term_mul(logic, divisor, term_div(logic, dividend, divisor)));
}

// ---- Choice

// The range of a branch, given that the condition holds.
static Interval range_where(Logic *logic, const Term *term, const Formula *condition) {
    if (condition->kind != FORMULA_NONNEGATIVE || !term->count)
        return term->range;
    Interval range = term->range;
    range.low = wide_max(range.low, term_sub(logic, term, condition->term)->range.low);
    range.high = wide_min(range.high, term_add(logic, term, condition->term)->range.high);
    return range.low <= range.high ? range : term->range;
}

// A branch of a choice under the same condition.
static const Term *branch_where(const Term *term, const Formula *condition) {
    const Atom *atom = term_atom(term);
    if (!atom || atom->kind != ATOM_ITE)
        return term;
    if (atom->condition == condition)
        return atom->left;
    return atom->condition == condition->negation ? atom->right : term;
}

// Whether the branches are so related to the condition that `then` is never the larger one.
static bool is_minimum(Logic *logic, const Formula *condition, const Term *then,
                       const Term *otherwise) {
    return condition->kind == FORMULA_NONNEGATIVE &&
           (condition == formula_le(logic, then, otherwise) ||
            condition == formula_lt(logic, then, otherwise));
}

static const Term *choice(Logic *logic, const Formula *condition, const Term *then,
                          const Term *otherwise) {
    if (formula_is_true(condition) || formula_is_false(condition))
        return formula_is_true(condition) ? then : otherwise;
    Interval range = interval_union(range_where(logic, then, condition),
                                    range_where(logic, otherwise, formula_not(logic, condition)));
    return make_atom(logic, (Atom){.kind = ATOM_ITE,
                                   .condition = condition,
                                   .left = then,
                                   .right = otherwise,
                                   .range = range});
}

const Term *term_ite(Logic *logic, const Formula *condition, const Term *then,
                     const Term *otherwise) {
    then = branch_where(then, condition);
    otherwise = branch_where(otherwise, formula_not(logic, condition));
    if (then == otherwise)
        return then;
    if (is_minimum(logic, condition, then, otherwise))
        return term_min(logic, then, otherwise);
    if (is_minimum(logic, condition, otherwise, then))
        return term_max(logic, then, otherwise);
    return choice(logic, condition, then, otherwise);
}

const Term *term_min(Logic *logic, const Term *left, const Term *right) {
    if (left->id > right->id)
        return term_min(logic, right, left);
    if (formula_is_true(formula_le(logic, right, left)))
        return right;
    return choice(logic, formula_le(logic, left, right), left, right);
}

const Term *term_max(Logic *logic, const Term *left, const Term *right) {
    if (left->id > right->id)
        return term_max(logic, right, left);
    if (formula_is_true(formula_le(logic, right, left)))
        return left;
    return choice(logic, formula_le(logic, left, right), right, left);
}

int atom_extremum(Logic *logic, const Atom *atom) {
    if (atom->kind != ATOM_ITE)
        return 0;
    if (is_minimum(logic, atom->condition, atom->left, atom->right))
        return -1;
    return is_minimum(logic, atom->condition, atom->right, atom->left);
}

// ---- Bits

static const Term *power_of_two(Logic *logic, unsigned exponent) {
    return term_constant(logic, (Wide)1 << exponent);
}

// Each run of ones in the mask keeps the difference of two remainders.
static const Term *and_constant(Logic *logic, const Term *term, Wide mask) {
    const Term *result = mask < 0 ? term : term_constant(logic, 0);
    bool below = false;
    for (unsigned bit = 0; bit <= wide_bits(mask < 0 ? ~mask : mask); bit++) {
        bool set = (mask >> bit & 1) != 0;
        if (set != below)
            result = (set ? term_sub : term_add)(logic, result,
                                                 term_mod(logic, term, power_of_two(logic, bit)));
        below = set;
    }
    return result;
}

static bool is_power_of_two(const Term *term) {
    if (term->count != 1 || term->constant)
        return false;
    Summand only = term->summands[0];
    for (uint32_t i = 0; i < only.monomial->degree; i++)
        if (only.monomial->factors[i]->kind != ATOM_POW2)
            return false;
    return only.coefficient > 0 && !(only.coefficient & (only.coefficient - 1));
}

// term & mask as arithmetic, or as a narrower operation; NULL if the mask has no helpful form.
static const Term *and_by_form(Logic *logic, const Term *term, const Term *mask) {
    if (!mask->count)
        return and_constant(logic, term, mask->constant);
    if (is_power_of_two(term_plus(logic, mask, 1)))
        return term_mod(logic, term, term_plus(logic, mask, 1));
    const Term *negated = term_scale(logic, mask, -1);
    if (is_power_of_two(negated))
        return term_sub(logic, term, term_mod(logic, term, negated));
    if (is_power_of_two(mask))
        return term_mul(logic, mask,
                        term_mod(logic, term_div(logic, term, mask), term_constant(logic, 2)));
    Wide content = term_content(mask);
    if (content % 2 == 0) {
        const Term *unit = term_constant(logic, content & -content);
        return term_mul(logic, unit,
                        term_and(logic, term_div(logic, term, unit), term_div(logic, mask, unit)));
    }
    return NULL;
}

// Drops the bits of `term` that lie above all of the mask's.
static const Term *narrowed(Logic *logic, const Term *term, const Term *mask) {
    if (mask->range.low < 0 || mask->range.high > UINT16_MAX)
        return term;
    return term_mod(logic, term, power_of_two(logic, wide_bits(mask->range.high)));
}

const Term *term_and(Logic *logic, const Term *left, const Term *right) {
    if (left == right)
        return left;
    if (!left->count || (right->count && left->id > right->id)) {
        const Term *swapped = left;
        left = right;
        right = swapped;
    }
    const Term *result = and_by_form(logic, left, right);
    if (!result)
        result = and_by_form(logic, right, left);
    if (result)
        return result;
    left = narrowed(logic, left, right);
    right = narrowed(logic, right, left);
    if (!left->count || !right->count || left == right)
        return term_and(logic, left, right);
    return make_atom(logic, (Atom){.kind = ATOM_AND,
                                   .left = left->id < right->id ? left : right,
                                   .right = left->id < right->id ? right : left,
                                   .range = interval_and(left->range, right->range)});
}

// The sum less `times` the common bits. It fits as many bits as the wider operand, which the
// ranges of its summands do not show.
static const Term *sum_of_bits(Logic *logic, const Term *left, const Term *right, Wide times) {
    const Term *common = term_scale(logic, term_and(logic, left, right), times);
    Term *result = (Term *)term_sub(logic, term_add(logic, left, right), common);
    Interval both = interval_union(left->range, right->range);
    if (both.low >= 0 && both.high < UNBOUNDED)
        result->range =
            interval_intersect(result->range, (Interval){0, ((Wide)1 << wide_bits(both.high)) - 1});
    return result;
}

const Term *term_or(Logic *logic, const Term *left, const Term *right) {
    return sum_of_bits(logic, left, right, 1);
}

const Term *term_xor(Logic *logic, const Term *left, const Term *right) {
    return sum_of_bits(logic, left, right, 2);
}

static Wide clamped_power(Wide exponent) {
    return (Wide)1 << (unsigned)wide_max(0, wide_min(exponent, POW2_MAX_EXPONENT));
}

const Term *term_pow2(Logic *logic, const Term *exponent) {
    Wide shift = exponent->constant;
    if (shift > 0 && exponent->range.low >= shift && exponent->range.high <= POW2_MAX_EXPONENT &&
        exponent->count)
        return term_scale(logic, term_pow2(logic, term_plus(logic, exponent, -shift)),
                          clamped_power(shift));
    Interval range = {clamped_power(exponent->range.low), clamped_power(exponent->range.high)};
    return make_atom(logic, (Atom){.kind = ATOM_POW2, .left = exponent, .range = range});
}

// ---- Tables

const Table *table_new(Logic *logic, Table table) {
    table.id = logic->next_id++;
    table.name = arena_format(logic->arena, "%s", table.name);
    return arena_copy(logic->arena, &table, 1, sizeof table);
}

const Term *term_lookup(Logic *logic, const Table *table, const Term *index) {
    return make_atom(
        logic, (Atom){.kind = ATOM_LOOKUP, .table = table, .left = index, .range = table->range});
}
