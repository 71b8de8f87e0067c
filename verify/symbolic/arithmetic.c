// C's integer arithmetic over terms. Unsigned sums and products are left uncut for as long as only
// their low bits matter, and a cut that provably changes nothing is never made.
#include "verify/symbolic/executor.h"

Interval interval_of_type(Type type) {
    if (type == TYPE_POINTER)
        type = TYPE_I64;
    return (Interval){type_min(type), type_max(type)};
}

static bool encloses(Interval outer, Interval inner) {
    return outer.low <= inner.low && inner.high <= outer.high;
}

Symbolic symbolic_exact(const Term *value) {
    return (Symbolic){.bits = value, .ideal = value};
}

Symbolic symbolic_truth(Executor *ex, const Formula *formula) {
    Logic *logic = ex->logic;
    return symbolic_exact(
        term_ite(logic, formula, term_constant(logic, 1), term_constant(logic, 0)));
}

Symbolic symbolic_havoc(Executor *ex, Type type, const char *what, bool is_data) {
    Interval range = type_is_float(type) ? (Interval){0, ((Wide)1 << 8 * type_size(type)) - 1}
                                         : interval_of_type(type);
    Symbolic value = symbolic_exact(havoc_new(ex, what, is_data, range));
    if (type == TYPE_POINTER) {
        value.buffer = havoc_new(ex, what, is_data, (Interval){0, (Wide)ex->spec->buffers.count});
        value.rank = havoc_new(ex, what, is_data, interval_of_type(TYPE_I64));
    }
    return value;
}

// ---- Cuts

static Symbolic to_be_cut(Symbolic value, Type type) {
    value.cut = encloses(interval_of_type(type), value.bits->range) ? TYPE_VOID : type;
    return value;
}

static const Term *cut_term(Logic *logic, const Term *term, Type type) {
    if (type == TYPE_VOID)
        return term;
    Interval range = interval_of_type(type);
    const Term *modulus = term_constant(logic, range.high - range.low + 1);
    return term_plus(logic, term_mod(logic, term_plus(logic, term, -range.low), modulus),
                     range.low);
}

static const Formula *needs_no_cut(Executor *ex, Symbolic value) {
    return value.cut == TYPE_VOID ? formula_bool(ex->logic, true)
                                  : range_goal(ex, value.bits, interval_of_type(value.cut));
}

// Whether the term is proved to lie in the range here.
static bool prove_within(Executor *ex, const Term *term, Interval range) {
    const Formula *goal = range_goal(ex, term, range);
    if (!path_proves(ex, goal, EFFORT_NORMAL))
        return false;
    if (!formula_is_true(goal))
        range_note(ex, term, range);
    return true;
}

Symbolic symbolic_settle(Executor *ex, Symbolic value) {
    if (value.cut != TYPE_VOID && prove_within(ex, value.bits, interval_of_type(value.cut)))
        value.cut = TYPE_VOID;
    return value;
}

const Term *symbolic_c_value(Executor *ex, Symbolic value) {
    return cut_term(ex->logic, value.bits, symbolic_settle(ex, value).cut);
}

// A term that agrees with the C value in the bits of `type`.
static const Term *low_bits(Executor *ex, Symbolic value, Type type) {
    bool keeps_them = value.cut == TYPE_VOID || type_size(value.cut) >= type_size(type);
    return keeps_them ? value.bits : symbolic_c_value(ex, value);
}

Symbolic symbolic_convert(Executor *ex, Symbolic value, Type from, Type to) {
    if (encloses(interval_of_type(to), interval_of_type(value.cut == TYPE_VOID ? from : value.cut)))
        return value;
    value.bits = low_bits(ex, value, to);
    return to_be_cut(value, to);
}

const Formula *symbolic_is_unwrapped(Executor *ex, Symbolic value) {
    Logic *logic = ex->logic;
    if (value.bits == value.ideal)
        return needs_no_cut(ex, value);
    return formula_eq(logic, cut_term(logic, value.bits, value.cut), value.ideal);
}

const Term *symbolic_use(Executor *ex, Symbolic value, const Expr *expr) {
    return obligation_no_overflow(ex, expr, "is not wrapped", symbolic_is_unwrapped(ex, value))
               ? value.ideal
               : symbolic_c_value(ex, value);
}

// Whether a cut to this type would leave the C value of a variable of type `type` as it is.
static bool survives_cut(Symbolic value, Type type, Type cut) {
    return value.cut == cut ||
           (value.cut == TYPE_VOID && (encloses(interval_of_type(cut), interval_of_type(type)) ||
                                       encloses(interval_of_type(cut), value.bits->range)));
}

Symbolic symbolic_choose(Executor *ex, Type type, const Formula *condition, Symbolic then,
                         Symbolic otherwise) {
    Logic *logic = ex->logic;
    if (!then.bits || !otherwise.bits)
        return (Symbolic){0};
    Symbolic result = {.cut = then.cut == TYPE_VOID ? otherwise.cut : then.cut};
    if (!survives_cut(then, type, result.cut) || !survives_cut(otherwise, type, result.cut)) {
        then.bits = cut_term(logic, then.bits, then.cut);
        otherwise.bits = cut_term(logic, otherwise.bits, otherwise.cut);
        result.cut = TYPE_VOID;
    }
    result.bits = term_ite(logic, condition, then.bits, otherwise.bits);
    result.ideal = term_ite(logic, condition, then.ideal, otherwise.ideal);
    if (then.buffer && otherwise.buffer) {
        result.buffer = term_ite(logic, condition, then.buffer, otherwise.buffer);
        result.rank = term_ite(logic, condition, then.rank, otherwise.rank);
    }
    return result;
}

// ---- Truth

static bool is_flag(const Term *term) {
    return encloses((Interval){0, 1}, term->range);
}

static const Formula *is_nonzero(Logic *logic, const Term *term, int depth) {
    enum { DEEPEST_CHOICE = 4 };
    const Atom *choice = term_atom(term);
    if (!choice || choice->kind != ATOM_ITE || !is_flag(term) || depth == DEEPEST_CHOICE)
        return formula_not(logic, formula_eq(logic, term, term_constant(logic, 0)));
    const Formula *is_left = choice->condition, *is_right = formula_not(logic, is_left);
    const Formula *left = is_nonzero(logic, choice->left, depth + 1);
    const Formula *right = is_nonzero(logic, choice->right, depth + 1);
    if (formula_is_true(left) || formula_is_true(right))
        return formula_is_true(left) ? formula_or(logic, is_left, right)
                                     : formula_or(logic, is_right, left);
    return formula_or(logic, formula_and(logic, is_left, left),
                      formula_and(logic, is_right, right));
}

const Formula *symbolic_is_set(Executor *ex, Symbolic value) {
    const Term *term = symbolic_c_value(ex, value);
    const Formula *of_bits = bits_are_nonzero(ex, term);
    return of_bits ? of_bits : is_nonzero(ex->logic, term, 0);
}

// ---- Arithmetic without bounds

static const Term *negated(Logic *logic, const Term *term) {
    return term_scale(logic, term, -1);
}

// A term, and the condition under which it is not negative.
typedef struct Signed {
    const Term *term;
    const Formula *is_natural;
} Signed;

static Signed with_sign(Logic *logic, const Term *term) {
    return (Signed){term, formula_nonnegative(logic, term)};
}

static Signed with_known_sign(Executor *ex, const Term *term, Type type) {
    Signed result = with_sign(ex->logic, term);
    if (!type_is_signed(type) || prove_within(ex, term, ANY_NATURAL))
        result.is_natural = formula_bool(ex->logic, true);
    return result;
}

static const Term *times_sign(Logic *logic, const Term *term, Signed of) {
    return formula_is_true(of.is_natural)
               ? term
               : term_ite(logic, of.is_natural, term, negated(logic, term));
}

static const Term *rounded_up(Logic *logic, const Term *dividend, const Term *divisor) {
    return term_div(logic, term_plus(logic, term_add(logic, dividend, divisor), -1), divisor);
}

static const Term *divided(Logic *logic, Op op, Signed a, Signed b) {
    const Term *divisor = times_sign(logic, b.term, b);
    if (op == OP_CEIL_DIV)
        return rounded_up(logic, times_sign(logic, a.term, b), divisor);
    const Term *(*divide)(Logic *, const Term *, const Term *) =
        op == OP_DIVIDE ? term_div : term_mod;
    const Term *result = divide(logic, a.term, divisor);
    if (!formula_is_true(a.is_natural))
        result = term_ite(logic, a.is_natural, result,
                          negated(logic, divide(logic, negated(logic, a.term), divisor)));
    return op == OP_DIVIDE ? times_sign(logic, result, b) : result;
}

// Keeps a common factor outside the min or max, where later divisions and alignment checks can see
// it.
static const Term *extreme(Logic *logic, Op op, const Term *a, const Term *b) {
    Wide factor = wide_max(wide_gcd(term_content(a), term_content(b)), 1);
    const Term *unit = term_constant(logic, factor);
    return term_scale(logic,
                      (op == OP_MIN ? term_min : term_max)(logic, term_div(logic, a, unit),
                                                           term_div(logic, b, unit)),
                      factor);
}

static const Term *unbounded(Logic *logic, Op op, const Term *a, const Term *b) {
    switch (op) {
    case OP_NEGATE: return negated(logic, a);
    case OP_ABS: return times_sign(logic, a, with_sign(logic, a));
    case OP_ADD: return term_add(logic, a, b);
    case OP_SUBTRACT: return term_sub(logic, a, b);
    case OP_MULTIPLY: return term_mul(logic, a, b);
    case OP_SHIFT_LEFT: return term_mul(logic, a, term_pow2(logic, b));
    case OP_SHIFT_RIGHT: return term_div(logic, a, term_pow2(logic, b));
    case OP_MIN:
    case OP_MAX: return extreme(logic, op, a, b);
    default: return divided(logic, op, with_sign(logic, a), with_sign(logic, b));
    }
}

Symbolic symbolic_move(Executor *ex, Symbolic from, Symbolic steps, Wide stride) {
    Logic *logic = ex->logic;
    const Term *count = low_bits(ex, steps, TYPE_I64);
    Interval range = interval_add(range_here(ex, from.bits),
                                  interval_mul(range_here(ex, count), interval_of(stride)));
    from.bits = term_add(logic, from.bits, term_scale(logic, count, stride));
    from.ideal = term_add(logic, from.ideal, term_scale(logic, steps.ideal, stride));
    range_note(ex, from.bits, range);
    return to_be_cut(from, TYPE_I64);
}

// ---- C's operations

static bool require_no_fault(Executor *ex, const Expr *expr, const char *goal_text,
                             const Formula *goal) {
    return expr->trusted || obligation_no_overflow(ex, expr, goal_text, goal);
}

// The result of an operation that may have faulted.
static Symbolic faulty(Executor *ex, const Expr *expr, Symbolic left, Symbolic right) {
    const char *what =
        execution_distrusts(ex, expr) ? "a value that may have overflowed" : "a loaded value";
    Symbolic result = symbolic_havoc(ex, expr->type, what, true);
    bool is_unwrapped = left.bits == left.ideal && left.cut == TYPE_VOID &&
                        right.bits == right.ideal && right.cut == TYPE_VOID &&
                        (type_is_signed(expr->type) || expr->op != OP_SHIFT_LEFT);
    if (!is_unwrapped)
        result.ideal = havoc_new(ex, what, true, ANY_INTEGER);
    return result;
}

static const Formula *is_power_of_two(Logic *logic, const Term *term) {
    const Formula *any = formula_bool(logic, false);
    for (Wide power = 1; power <= wide_min(term->range.high, UINT64_MAX); power *= 2)
        any = formula_or(logic, any, formula_eq(logic, term, term_constant(logic, power)));
    return any;
}

// Whether the term comes from a loop of the host's whose trip count has no closed form.
static bool was_searched_for(const Executor *ex, const Term *term) {
    for (uint32_t i = 0; i < term->variables.count; i++) {
        const Havoc *havoc = execution_havoc(ex->out, term->variables.items[i]);
        if (havoc && havoc->is_uniform && !havoc->is_data)
            return true;
    }
    return false;
}

// (c * a) / b is c * (a / b) if b divides a. That keeps in view that the share of each split is a
// whole number of steps, once the host has searched for a divisor.
static const Term *exact_quotient(Executor *ex, Signed dividend, Signed divisor) {
    Logic *logic = ex->logic;
    Wide factor = term_content(dividend.term);
    if (ex->is_guessing || factor < 2 || !was_searched_for(ex, divisor.term) ||
        !formula_is_true(dividend.is_natural) || !formula_is_true(divisor.is_natural))
        return NULL;
    const Term *rest = term_div(logic, dividend.term, term_constant(logic, factor));
    const Formula *divides =
        formula_eq(logic, term_mod(logic, rest, divisor.term), term_constant(logic, 0));
    return path_proves(ex, divides, EFFORT_NORMAL)
               ? term_scale(logic, term_div(logic, rest, divisor.term), factor)
               : NULL;
}

static Symbolic apply_division(Executor *ex, const Expr *expr, Symbolic left, Symbolic right) {
    Logic *logic = ex->logic;
    const Term *b = symbolic_c_value(ex, right);
    if (range_here(ex, b).low < 1 &&
        !require_no_fault(ex, expr, "does not divide by zero", is_nonzero(logic, b, 0)))
        return faulty(ex, expr, left, right);
    bool is_mask = expr->op == OP_REMAINDER && !type_is_signed(expr->type) &&
                   term_is_constant(b, NULL) && formula_is_true(is_power_of_two(logic, b));
    if (is_mask)
        return symbolic_exact(
            bits_apply(ex, OP_AND, low_bits(ex, left, expr->type), term_plus(logic, b, -1)));

    const Term *a = symbolic_c_value(ex, left);
    Signed divisor = with_known_sign(ex, b, expr->type);
    Signed dividend =
        expr->op == OP_CEIL_DIV ? with_sign(logic, a) : with_known_sign(ex, a, expr->type);
    if (!formula_is_true(divisor.is_natural)) {
        const Formula *is_least = formula_le(logic, a, term_constant(logic, type_min(expr->type)));
        const Formula *flips = formula_eq(logic, b, term_constant(logic, -1));
        if (!require_no_fault(ex, expr, "fits its type",
                              formula_not(logic, formula_and(logic, is_least, flips))))
            return faulty(ex, expr, left, right);
    }
    const Term *exact = expr->op == OP_DIVIDE ? exact_quotient(ex, dividend, divisor) : NULL;
    Symbolic result = symbolic_exact(exact ? exact : divided(logic, expr->op, dividend, divisor));
    range_note(ex, result.bits, range_of_operation(expr->op, range_here(ex, a), range_here(ex, b)));
    if (left.ideal == a && right.ideal == b)
        return result;
    result.ideal = unbounded(logic, expr->op, left.ideal, right.ideal);
    if (right.ideal != b)
        result.ideal = term_ite(logic, is_nonzero(logic, right.ideal, 0), result.ideal,
                                havoc_new(ex, "a wrapped divisor", false, ANY_INTEGER));
    if (expr->op == OP_REMAINDER)
        result.ideal = term_ite(logic, is_power_of_two(logic, b), result.bits, result.ideal);
    return result;
}

static Symbolic apply_to_bits(Executor *ex, const Expr *expr, Symbolic left, Symbolic right) {
    Logic *logic = ex->logic;
    if (expr->op == OP_COMPLEMENT) {
        Wide ones = type_is_signed(expr->type) ? -1 : type_max(expr->type);
        return symbolic_exact(term_plus(logic, negated(logic, symbolic_c_value(ex, left)), ones));
    }
    const Term *b = symbolic_c_value(ex, right);
    bool is_mask = expr->op == OP_AND && b->range.low >= 0;
    const Term *a = is_mask ? low_bits(ex, left, expr->type) : symbolic_c_value(ex, left);
    if (is_flag(a) && is_flag(b) && expr->op != OP_XOR)
        return symbolic_truth(ex, (expr->op == OP_AND ? formula_and : formula_or)(
                                      logic, is_nonzero(logic, a, 0), is_nonzero(logic, b, 0)));
    return symbolic_exact(bits_apply(ex, expr->op, a, b));
}

// Whether multiplying by `factor` is a further round of a hash: a large odd constant meets a whole
// word that bit operations have made.
static bool is_hash_round(Executor *ex, const Term *word, const Term *factor) {
    enum { LEAST_FACTOR = 1 << 24 };
    Wide number;
    if (!term_is_constant(factor, &number) || number % 2 == 0 ||
        wide_max(number, -number) < LEAST_FACTOR || word->range.high - word->range.low < INT32_MAX)
        return false;
    Atoms atoms = term_atoms(ex->logic, word);
    array_each (atom, &atoms)
        if ((*atom)->kind == ATOM_AND)
            return true;
    return false;
}

// No solver sees through a hash, and trying costs the proof of what holds for any value.
static Symbolic forget_if_hashed(Executor *ex, Symbolic value, const Term *factor) {
    if (value.bits != value.ideal || value.cut != TYPE_VOID ||
        !is_hash_round(ex, value.bits, factor))
        return value;
    bool is_data = havocs_include_data(ex, value.bits->variables);
    return symbolic_exact(
        havoc_new(ex, is_data ? "a loaded value" : "a hash", is_data, value.bits->range));
}

Symbolic symbolic_apply(Executor *ex, const Expr *expr, Symbolic left, Symbolic right) {
    Logic *logic = ex->logic;
    Op op = expr->op;
    Type type = expr->type;
    if (op == OP_DIVIDE || op == OP_REMAINDER || op == OP_CEIL_DIV)
        return apply_division(ex, expr, left, right);
    if (op == OP_AND || op == OP_OR || op == OP_XOR || op == OP_COMPLEMENT)
        return apply_to_bits(ex, expr, left, right);
    if (op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT) {
        right = symbolic_exact(symbolic_c_value(ex, right));
        if (!require_no_fault(ex, expr, "shifts by less than its width",
                              range_goal(ex, right.bits, (Interval){0, 8 * type_size(type) - 1})))
            return faulty(ex, expr, left, right);
    }
    if (op == OP_MULTIPLY) {
        left = forget_if_hashed(ex, left, right.bits);
        right = forget_if_hashed(ex, right, left.bits);
    }
    bool may_grow = op != OP_MIN && op != OP_MAX && op != OP_SHIFT_RIGHT;
    bool is_modular = may_grow && op != OP_ABS && !type_is_signed(type);
    const Term *a = is_modular ? low_bits(ex, left, type) : symbolic_c_value(ex, left);
    const Term *b = is_modular ? low_bits(ex, right, type) : symbolic_c_value(ex, right);
    if (op == OP_MULTIPLY)
        reciprocal_note_product(ex, a, b);
    const Term *quotient =
        op == OP_SHIFT_RIGHT ? reciprocal_quotient(ex, a, term_pow2(logic, b)) : NULL;
    Symbolic result = symbolic_exact(quotient ? quotient : unbounded(logic, op, a, b));
    range_note(ex, result.bits, range_of_operation(op, range_here(ex, a), range_here(ex, b)));
    if (left.ideal != a || right.ideal != b)
        result.ideal = unbounded(logic, op, left.ideal, right.ideal);
    if (is_modular)
        return to_be_cut(result, type);
    if (may_grow && !require_no_fault(ex, expr, "fits its type",
                                      range_goal(ex, result.bits, interval_of_type(type))))
        return faulty(ex, expr, left, right);
    return result;
}
