// Joins accesses that differ only by constant offsets, as unrolled code has them, and says which
// bytes an instance of an access touches.
#include "verify/order/events.h"
#include "verify/solve/logic/interval.h"

static bool is_alike(Proof *proof, const DataAccess *a, const DataAccess *b, Wide *shift) {
    const Operand *first = a->operand, *second = b->operand;
    const MemoryAccess *shape = first->shape, *other = second->shape;
    return a->segment == b->segment && first->buffer == second->buffer &&
           a->step->actor == b->step->actor && a->step->nest == b->step->nest &&
           a->step->path->whole == b->step->path->whole && !a->copy && !b->copy &&
           a->is_grouped == b->is_grouped && a->unit == b->unit && shape->agent != AGENT_TEAM &&
           shape->agent == other->agent && shape->kind == other->kind &&
           shape->order == other->order && shape->scope == other->scope &&
           access_is_non_coherent(a) == access_is_non_coherent(b) &&
           access_may_only_read(a) == access_may_only_read(b) &&
           first->condition == second->condition && first->rank == second->rank &&
           first->size == second->size &&
           term_is_constant(term_sub(proof->logic, second->offset, first->offset), shift);
}

// Two writes by a unit race with each other if they overlap, and a bundle would hide that.
static bool may_join(const DataAccess *bundle, Wide shift) {
    const Operand *operand = bundle->operand;
    array_each (known, &bundle->shifts)
        if (bundle->is_grouped && access_writes(operand->shape) &&
            wide_abs(*known - shift) < operand->size->range.high)
            return false;
    return true;
}

static void add_shift(Proof *proof, DataAccess *bundle, Wide shift) {
    array_each (known, &bundle->shifts)
        if (*known == shift)
            return;
    array_push(proof->arena, &bundle->shifts, shift);
}

static void measure(Proof *proof, DataAccess *bundle) {
    Wide most = 0;
    array_each (shift, &bundle->shifts) {
        bundle->least = wide_min(bundle->least, *shift);
        bundle->stride = wide_gcd(bundle->stride, *shift);
        most = wide_max(most, *shift);
    }
    if (bundle->stride)
        bundle->pick = term_variable(proof->logic, "unrolled",
                                     (Interval){0, (most - bundle->least) / bundle->stride});
}

void bundles_list(Proof *proof) {
    ARRAY(DataAccess *) bundles = {0};
    proof->layouts = (Map){.arena = proof->arena};
    array_each (access, &proof->accesses) {
        DataAccess *bundle = NULL;
        Wide shift = 0;
        for (size_t i = bundles.count;
             i-- > 0 && !bundle && bundles.items[i]->segment == (*access)->segment;)
            bundle = is_alike(proof, bundles.items[i], *access, &shift) &&
                             may_join(bundles.items[i], shift)
                         ? bundles.items[i]
                         : NULL;
        if (!bundle) {
            bundle = arena_copy(proof->arena, *access, 1, sizeof *bundle);
            array_push(proof->arena, &bundles, bundle);
            shift = 0;
        }
        bundle->last = (*access)->step;
        add_shift(proof, bundle, shift);
    }
    array_each (bundle, &bundles) {
        measure(proof, *bundle);
        array_push(proof->arena, &proof->bundles, *bundle);
    }
}

Extent access_range(Proof *proof, const DataAccess *access, const Instance *instance, Side side) {
    Logic *logic = proof->logic;
    const Operand *operand = access->operand;
    Extent extent = {instance_term(instance, operand->offset),
                     instance_term(instance, operand->size),
                     instance_formula(instance, operand->condition)};
    extent.condition =
        ALL(proof, extent.condition, formula_lt(logic, proof_number(proof, 0), extent.size));
    if (!access->pick)
        return extent;
    const Term *pick = side_variable(proof, side, access->pick);
    const Term *shift = term_plus(logic, term_scale(logic, pick, access->stride), access->least);
    extent.start = term_add(logic, extent.start, shift);
    if (pick->range.high < (Wide)access->shifts.count)
        return extent;
    const Formula *is_listed = proof_bool(proof, false);
    array_each (listed, &access->shifts)
        is_listed =
            formula_or(logic, is_listed, formula_eq(logic, shift, proof_number(proof, *listed)));
    extent.condition = ALL(proof, extent.condition, is_listed);
    return extent;
}

const Term *access_owner(Proof *proof, const DataAccess *access, const Term *within) {
    const Term *piece =
        term_div(proof->logic, within, proof_number(proof, access->step->stmt->team.piece_bytes));
    return term_mod(proof->logic, piece, thread_team_size(proof, access->step->actor));
}

Extent access_extent(Proof *proof, const DataAccess *access, const Instance *instance, Side side) {
    Logic *logic = proof->logic;
    Extent range = access_range(proof, access, instance, side);
    if (access->operand->shape->agent != AGENT_TEAM)
        return range;
    const Term *within = side_variable(proof, side, proof->any_natural);
    return (Extent){
        term_add(logic, range.start, within), proof_number(proof, 1),
        ALL(proof, range.condition, formula_lt(logic, within, range.size),
            formula_eq(logic, access_owner(proof, access, within), instance->thread->member))};
}

const Formula *extents_overlap(Proof *proof, Extent a, Extent b) {
    Logic *logic = proof->logic;
    return ALL(proof, a.condition, b.condition,
               formula_lt(logic, a.start, term_add(logic, b.start, b.size)),
               formula_lt(logic, b.start, term_add(logic, a.start, a.size)));
}

// An exclusive or, and the variable that stands for it.
typedef struct Swizzle {
    const Atom *common; // the bits that its operands share
    const Term *result;
} Swizzle;

typedef ARRAY(Swizzle) Swizzles;

// Twice the shared bits are the operands' sum less their exclusive or.
static Extent unswizzled(Proof *proof, Extent extent, Swizzles *swizzles) {
    Logic *logic = proof->logic;
    const Term *start = extent.start;
    for (uint32_t i = 0; i < start->count; i++) {
        Summand summand = start->summands[i];
        const Atom *common = summand.monomial->factors[0];
        if (summand.monomial->degree > 1 || common->kind != ATOM_AND || summand.coefficient % 2)
            continue;
        Interval both = interval_union(common->left->range, common->right->range);
        if (both.low < 0 || both.high > UINT32_MAX)
            continue;
        const Term *result =
            term_variable(logic, "swizzled", (Interval){0, ((Wide)1 << wide_bits(both.high)) - 1});
        const Term *twice = term_sub(logic, term_add(logic, common->left, common->right), result);
        extent.start = term_add(logic, term_sub(logic, extent.start, term_summand(logic, summand)),
                                term_scale(logic, twice, summand.coefficient / 2));
        array_push(proof->arena, swizzles, {common, result});
    }
    return extent;
}

static const Formula *two_imply_the_third(Proof *proof, const Formula *const parts[3]) {
    const Formula *holds = proof_bool(proof, true);
    for (size_t i = 0; i < 3; i++)
        holds = ALL(proof, holds,
                    formula_implies(proof->logic,
                                    ALL(proof, parts[(i + 1) % 3], parts[(i + 2) % 3]), parts[i]));
    return holds;
}

// If two of the operands and the result lie below a power of two, so does the third.
static const Formula *keeps_high_bits(Proof *proof, const Swizzle *swizzle) {
    const Term *terms[] = {swizzle->common->left, swizzle->common->right, swizzle->result};
    const Formula *holds = proof_bool(proof, true);
    for (Wide power = 1; power <= swizzle->result->range.high; power *= 2) {
        const Formula *is_below[COUNT_OF(terms)];
        for (size_t i = 0; i < COUNT_OF(terms); i++)
            is_below[i] = formula_lt(proof->logic, terms[i], proof_number(proof, power));
        holds = ALL(proof, holds, two_imply_the_third(proof, is_below));
    }
    return holds;
}

const Formula *extents_may_overlap(Proof *proof, Extent a, Extent b) {
    Logic *logic = proof->logic;
    Swizzles firsts = {0}, seconds = {0};
    const Formula *overlap =
        extents_overlap(proof, unswizzled(proof, a, &firsts), unswizzled(proof, b, &seconds));
    array_each (swizzle, &firsts)
        overlap = ALL(proof, overlap, keeps_high_bits(proof, swizzle));
    array_each (swizzle, &seconds)
        overlap = ALL(proof, overlap, keeps_high_bits(proof, swizzle));
    array_each (first, &firsts)
        array_each (second, &seconds)
            for (int crossed = 0; crossed < 2; crossed++) {
                const Atom *other = second->common;
                const Formula *equal[] = {
                    formula_eq(logic, first->result, second->result),
                    formula_eq(logic, first->common->left, crossed ? other->right : other->left),
                    formula_eq(logic, first->common->right, crossed ? other->left : other->right)};
                overlap = ALL(proof, overlap, two_imply_the_third(proof, equal));
            }
    return overlap;
}

const Formula *access_shares_memory(Proof *proof, const Operand *first, const Instance *a,
                                    const Operand *second, const Instance *b) {
    if (first->buffer != second->buffer)
        return proof_bool(proof, false);
    switch (proof_buffer(proof, first->buffer)->space) {
    case SPACE_LOCAL: return thread_is_same(proof, a->thread, b->thread);
    case SPACE_SHARED:
        if (!operand_is_distributed(proof, a->step, first) &&
            !operand_is_distributed(proof, b->step, second))
            return thread_shares_block(proof, a->thread, b->thread);
        return ALL(proof, thread_shares_cluster(proof, a->thread, b->thread),
                   formula_eq(proof->logic, operand_block(proof, first, a),
                              operand_block(proof, second, b)));
    case SPACE_GLOBAL: break;
    }
    return formula_eq(proof->logic, instance_term(a, first->rank), instance_term(b, second->rank));
}
