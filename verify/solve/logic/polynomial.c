// Sums and products of terms.
#include <stdlib.h>

#include "verify/solve/logic/store.h"

enum { SUMMANDS_ON_STACK = 64 };

const Term *term_variable(Logic *logic, const char *name, Interval range) {
    name = arena_format(logic->arena, "%s", name);
    return store_atom(logic, (Atom){.kind = ATOM_VARIABLE,
                                    .name = name,
                                    .range = interval_intersect(range, ANY_INTEGER)});
}

const Term *term_variable_for(Logic *logic, const Atom *atom, const char *name, Interval range) {
    return store_atom(
        logic, (Atom){.kind = ATOM_VARIABLE, .depth = atom->depth, .name = name, .range = range});
}

const Term *term_constant(Logic *logic, Wide value) {
    if (value > -UNBOUNDED && value < UNBOUNDED)
        return store_term(logic, value, NULL, 0);
    const Term *high = term_scale(logic, term_constant(logic, value >> 64), (Wide)1 << 64);
    return term_plus(logic, high, value & UINT64_MAX);
}

const Term *term_summand(Logic *logic, Summand summand) {
    return store_term(logic, 0, &summand, 1);
}

static const Term *unexpanded(Logic *logic, AtomKind kind, const Term *left, const Term *right) {
    Interval range = (kind == ATOM_SUM ? interval_add : interval_mul)(left->range, right->range);
    return store_atom(logic, (Atom){.kind = kind, .left = left, .right = right, .range = range});
}

// left + factor * right, or NULL if a coefficient overflows.
static const Term *add_multiple(Logic *logic, const Term *left, Wide factor, const Term *right) {
    Summand on_stack[SUMMANDS_ON_STACK];
    size_t room = (size_t)left->count + right->count;
    Summand *sum = room <= SUMMANDS_ON_STACK ? on_stack : arena_array(logic->arena, Summand, room);
    uint32_t count = 0;
    for (uint32_t l = 0, r = 0; l < left->count || r < right->count;) {
        uint32_t left_id = l < left->count ? left->summands[l].monomial->id : UINT32_MAX;
        uint32_t right_id = r < right->count ? right->summands[r].monomial->id : UINT32_MAX;
        Summand next = {0, NULL};
        if (left_id <= right_id)
            next = left->summands[l++];
        if (right_id <= left_id) {
            Wide added;
            next.monomial = right->summands[r].monomial;
            if (!wide_mul(factor, right->summands[r++].coefficient, &added) ||
                !wide_add(next.coefficient, added, &next.coefficient))
                return NULL;
        }
        if (next.coefficient)
            sum[count++] = next;
    }
    Wide constant;
    if (!wide_mul(factor, right->constant, &constant) ||
        !wide_add(left->constant, constant, &constant))
        return NULL;
    return store_term(logic, constant, sum, count);
}

const Term *term_add(Logic *logic, const Term *left, const Term *right) {
    const Term *sum = add_multiple(logic, left, 1, right);
    return sum ? sum : unexpanded(logic, ATOM_SUM, left, right);
}

const Term *term_sub(Logic *logic, const Term *left, const Term *right) {
    const Term *difference = add_multiple(logic, left, -1, right);
    return difference ? difference : term_add(logic, left, term_scale(logic, right, -1));
}

const Term *term_plus(Logic *logic, const Term *term, Wide constant) {
    Wide sum;
    if (wide_add(term->constant, constant, &sum))
        return store_term(logic, sum, term->summands, term->count);
    return term_add(logic, term, term_constant(logic, constant));
}

const Term *term_scale(Logic *logic, const Term *term, Wide factor) {
    if (factor == 1)
        return term;
    const Term *scaled = add_multiple(logic, &(Term){0}, factor, term);
    return scaled ? scaled : unexpanded(logic, ATOM_PRODUCT, term, term_constant(logic, factor));
}

static int compare_summands(const void *left, const void *right) {
    uint32_t left_id = ((const Summand *)left)->monomial->id;
    uint32_t right_id = ((const Summand *)right)->monomial->id;
    return (left_id > right_id) - (left_id < right_id);
}

const Term *term_collect(Logic *logic, Wide constant, Summand *summands, uint32_t count) {
    qsort(summands, count, sizeof *summands, compare_summands);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count;) {
        Summand total = summands[i++];
        for (; i < count && summands[i].monomial == total.monomial; i++)
            if (!wide_add(total.coefficient, summands[i].coefficient, &total.coefficient))
                return NULL;
        if (total.coefficient)
            summands[kept++] = total;
    }
    return store_term(logic, constant, summands, kept);
}

// A term's constant counts as its last summand, with no monomial.
static Summand summand_or_constant(const Term *term, uint32_t index) {
    return index < term->count ? term->summands[index] : (Summand){term->constant, NULL};
}

static bool multiply_summands(Logic *logic, Summand left, Summand right, Summand *product) {
    product->monomial = left.monomial ? left.monomial : right.monomial;
    if (left.monomial && right.monomial) {
        const Atom *factors[2 * MAX_DEGREE];
        uint32_t degree = monomial_merge(left.monomial, right.monomial, factors);
        if (degree > MAX_DEGREE)
            return false;
        product->monomial = store_monomial(logic, factors, degree);
    }
    return wide_mul(left.coefficient, right.coefficient, &product->coefficient);
}

static const Term *expand_product(Logic *logic, const Term *left, const Term *right) {
    Summand products[MAX_PRODUCT_SUMMANDS];
    if ((left->count + 1ULL) * (right->count + 1ULL) > MAX_PRODUCT_SUMMANDS)
        return NULL;
    uint32_t count = 0;
    for (uint32_t l = 0; l <= left->count; l++)
        for (uint32_t r = 0; r <= right->count; r++)
            if (!multiply_summands(logic, summand_or_constant(left, l),
                                   summand_or_constant(right, r), &products[count++]))
                return NULL;
    return term_collect(logic, products[count - 1].coefficient, products, count - 1);
}

const Term *term_mul(Logic *logic, const Term *left, const Term *right) {
    if (!left->count || !right->count)
        return left->count ? term_scale(logic, left, right->constant)
                           : term_scale(logic, right, left->constant);
    const Term *product = expand_product(logic, left, right);
    return product ? product : unexpanded(logic, ATOM_PRODUCT, left, right);
}

// ---- Taking terms apart

bool term_is_constant(const Term *term, Wide *value) {
    if (value && !term->count)
        *value = term->constant;
    return !term->count;
}

const Atom *term_atom(const Term *term) {
    if (term->count != 1 || term->constant || term->summands[0].coefficient != 1)
        return NULL;
    const Monomial *monomial = term->summands[0].monomial;
    return monomial->degree == 1 ? monomial->factors[0] : NULL;
}

Wide term_content(const Term *term) {
    Wide content = wide_abs(term->constant);
    for (uint32_t i = 0; i < term->count && content != 1; i++)
        content = wide_gcd(content, term->summands[i].coefficient);
    return content;
}

bool term_mentions(const Term *term, const Term *variable) {
    return variables_include(term->variables, term_atom(variable));
}

bool term_linear_in(Logic *logic, const Term *term, const Term *variable, const Term **slope,
                    const Term **rest) {
    *slope = term_quotient(logic, term, variable, rest);
    return !term_mentions(*slope, variable) && !term_mentions(*rest, variable);
}

// By degree, and then by the newest atoms: an order that multiplication keeps.
static bool monomial_leads(const Monomial *left, const Monomial *right) {
    if (left->degree != right->degree)
        return left->degree > right->degree;
    for (uint32_t i = left->degree; i-- > 0;)
        if (left->factors[i] != right->factors[i])
            return left->factors[i]->id > right->factors[i]->id;
    return false;
}

// Divides each summand that `divisor` divides, and drops the others.
static const Term *divide_summands(Logic *logic, const Term *term, Summand divisor) {
    Summand on_stack[SUMMANDS_ON_STACK];
    Summand *parts = term->count <= SUMMANDS_ON_STACK
                         ? on_stack
                         : arena_array(logic->arena, Summand, term->count);
    uint32_t count = 0;
    Wide constant = 0;
    for (uint32_t i = 0; i <= term->count; i++) {
        Summand part = summand_or_constant(term, i);
        if (divisor.monomial &&
            (!part.monomial ||
             !monomial_divide(logic, part.monomial, divisor.monomial, &part.monomial)))
            continue;
        if (divisor.coefficient != 1) {
            if (part.coefficient % divisor.coefficient)
                continue;
            part.coefficient /= divisor.coefficient;
        }
        if (part.monomial)
            parts[count++] = part;
        else
            constant = part.coefficient;
    }
    return term_collect(logic, constant, parts, count);
}

const Term *term_quotient(Logic *logic, const Term *term, const Term *divisor,
                          const Term **remainder) {
    Summand leading = summand_or_constant(divisor, 0);
    for (uint32_t i = 1; i < divisor->count; i++)
        if (monomial_leads(divisor->summands[i].monomial, leading.monomial))
            leading = divisor->summands[i];
    const Term *quotient = term_constant(logic, 0);
    *remainder = term;
    // Each pass lowers the leading monomials; the limit matters only if a product is unexpanded.
    for (int pass = 0; leading.coefficient && pass < MAX_DEGREE; pass++) {
        const Term *part = divide_summands(logic, *remainder, leading);
        if (!part->count && !part->constant)
            break;
        quotient = term_add(logic, quotient, part);
        *remainder = term_sub(logic, *remainder, term_mul(logic, part, divisor));
        if (divisor->count + (divisor->constant != 0) == 1)
            break;
    }
    return quotient;
}
