// Recognizes division by a multiplier that the host has worked out: `(umulhi(n, m) + n) >> s` and
// its relatives, which all come to floor(n * M / T) for a power of two T.
//
// Let e = M * d - T. By Granlund and Montgomery, that quotient is n / d if e >= 0 and e * n < T. If
// M was rounded down, so that e < 0, then floor((n + 1) * M / T) is n / d as long as -e * (n + 1)
// <= T. The divisor is guessed from how the host made M, and these conditions are proved.
#include "verify/symbolic/executor.h"

enum { LEAST_MULTIPLIER = 1 << 24, PRODUCTS_TRIED = 8, DIVISORS_TRIED = 3 };

// Whether the term is the same for all threads. The host's variables are older than any thread's.
static bool is_from_host(const Executor *ex, const Term *term) {
    return !term->variables.count ||
           term->variables.items[term->variables.count - 1]->id < ex->first_of_kernel;
}

void reciprocal_note_product(Executor *ex, const Term *left, const Term *right) {
    if (ex->is_host || is_from_host(ex, left) == is_from_host(ex, right))
        return;
    Product product = is_from_host(ex, right) ? (Product){left, right} : (Product){right, left};
    if (product.multiplier->range.high >= LEAST_MULTIPLIER)
        array_push(ex->arena, &ex->products, product);
}

// floor(value * multiplier / scale), where only the value differs between threads.
typedef struct Scaling {
    const Term *value, *multiplier, *scale;
} Scaling;

// The least of a few usual bounds that the value is proved to keep; 0 if it may be negative.
static Wide upper_bound(Executor *ex, const Term *value) {
    Wide known = wide_min(range_here(ex, value).high, UINT64_MAX);
    const Wide bounds[] = {wide_min(known, INT32_MAX), wide_min(known, UINT32_MAX), known};
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        if (path_proves(ex, range_goal(ex, value, (Interval){0, bounds[i]}), EFFORT_NORMAL))
            return bounds[i];
    return 0;
}

// `added` is 1 where the value is n + 1, and 0 where it is n.
static const Term *try_divisor(Executor *ex, const Scaling *scaling, const Term *divisor,
                               const Term *added) {
    Logic *logic = ex->logic;
    const Term *zero = term_constant(logic, 0), *n = term_sub(logic, scaling->value, added);
    const Term *error =
        term_sub(logic, term_mul(logic, scaling->multiplier, divisor), scaling->scale);
    Wide most = upper_bound(ex, n);
    const Formula *is_plain = formula_le(logic, added, zero);
    const Formula *conditions[] = {
        formula_lt(logic, zero, divisor),
        formula_implies(logic, is_plain, formula_nonnegative(logic, error)),
        formula_implies(logic, is_plain,
                        formula_lt(logic, term_scale(logic, error, most), scaling->scale)),
        formula_or(logic, is_plain, formula_lt(logic, error, zero)),
        formula_or(logic, is_plain,
                   formula_le(logic, term_scale(logic, error, -most - 1), scaling->scale))};
    for (size_t i = 0; i < COUNT_OF(conditions); i++)
        if (!most || !path_proves(ex, conditions[i], EFFORT_HEAVY))
            return NULL;
    const Term *quotient = term_div(logic, n, divisor);
    range_note(ex, quotient, (Interval){0, most});
    return quotient;
}

static Terms guess_divisors(Executor *ex, const Scaling *scaling) {
    Logic *logic = ex->logic;
    Terms divisors = {0};
    Wide multiplier, scale;
    if (term_is_constant(scaling->multiplier, &multiplier) &&
        term_is_constant(scaling->scale, &scale) && multiplier > 0)
        array_push(ex->arena, &divisors,
                   term_constant(logic, (scale + multiplier / 2) / multiplier));
    Atoms atoms = term_atoms(logic, scaling->multiplier);
    for (size_t i = atoms.count; i-- > 0 && divisors.count < DIVISORS_TRIED;)
        if (atoms.items[i]->kind == ATOM_DIV && atoms.items[i]->right->count &&
            atoms.items[i]->left->range.high >= LEAST_MULTIPLIER)
            array_push(ex->arena, &divisors, atoms.items[i]->right);
    return divisors;
}

// The summand of the value that the host may have added to it: a flag, or else the constant 1.
static const Term *guess_added(Executor *ex, const Term *value) {
    for (uint32_t i = 0; i < value->count; i++) {
        const Term *summand = term_summand(ex->logic, value->summands[i]);
        if (is_from_host(ex, summand) && summand->range.low == 0 && summand->range.high == 1)
            return summand;
    }
    return value->constant > 0 ? term_constant(ex->logic, 1) : NULL;
}

static const Term *try_scaling(Executor *ex, const Scaling *scaling) {
    Terms divisors = guess_divisors(ex, scaling);
    const Term *added = guess_added(ex, scaling->value), *quotient = NULL;
    array_each (divisor, &divisors) {
        if (!quotient && added && added->count)
            quotient = try_divisor(ex, scaling, *divisor, added);
        if (!quotient)
            quotient = try_divisor(ex, scaling, *divisor, term_constant(ex->logic, 0));
        if (!quotient && added && !added->count)
            quotient = try_divisor(ex, scaling, *divisor, added);
    }
    return quotient;
}

// A compiler divides a value that it knows to be small with a short multiplier, as in
// `x * 171 >> 11`. The shift may come in two steps.
static const Term *short_quotient(Executor *ex, const Term *dividend, Wide scale) {
    Logic *logic = ex->logic;
    const Atom *high = term_atom(dividend);
    if (high && high->remainder && !high->right->count) {
        if (!wide_mul(scale, high->right->constant, &scale))
            return NULL;
        dividend = high->left;
    }
    Wide multiplier = term_content(dividend);
    if (!dividend->count || multiplier < 3 || multiplier >= LEAST_MULTIPLIER || scale <= multiplier)
        return NULL;
    Wide divisor = scale / multiplier + 1, error = multiplier * divisor - scale;
    Interval exact = {0, (scale - 1) / error};
    const Term *value = term_div(logic, dividend, term_constant(logic, multiplier));
    if (exact.high <= divisor || !path_proves(ex, range_goal(ex, value, exact), EFFORT_LIGHT))
        return NULL;
    const Term *quotient = term_div(logic, value, term_constant(logic, divisor));
    range_note(ex, quotient, (Interval){0, exact.high / divisor});
    return quotient;
}

const Term *reciprocal_quotient(Executor *ex, const Term *dividend, const Term *divisor) {
    Logic *logic = ex->logic;
    if (ex->is_host || !is_from_host(ex, divisor))
        return NULL;
    const Term *plain = divisor->count ? NULL : short_quotient(ex, dividend, divisor->constant);
    if (plain)
        return plain;
    for (size_t i = ex->products.count; i-- > 0 && ex->products.count - i <= PRODUCTS_TRIED;) {
        Product product = ex->products.items[i];
        const Term *whole = term_mul(logic, product.value, product.multiplier), *quotient = NULL;
        if (dividend == whole)
            quotient = try_scaling(ex, &(Scaling){product.value, product.multiplier, divisor});
        // The high half of the product, plus the value times some number of the host's.
        for (unsigned width = 32; width <= 64 && !quotient; width *= 2) {
            const Term *unit = term_constant(logic, (Wide)1 << width), *rest;
            const Term *high = term_div(logic, whole, unit);
            const Term *times =
                term_quotient(logic, term_sub(logic, dividend, high), product.value, &rest);
            if (high->count && rest == term_constant(logic, 0) && is_from_host(ex, times))
                quotient = try_scaling(ex, &(Scaling){product.value,
                                                      term_add(logic, product.multiplier,
                                                               term_mul(logic, times, unit)),
                                                      term_mul(logic, unit, divisor)});
        }
        if (quotient)
            return quotient;
    }
    return NULL;
}
