// What only mbarriers need: to be set up, and to get their bytes.
#include "verify/order/rings/rings.h"

enum { MOST_BYTES = (1 << 20) - 1, MOST_ARRIVALS = (1 << 20) - 1, MBARRIER_BYTES = 8 };

// ---- Setting up

static void prove_set_up_before(Proof *proof, const Signal *use) {
    Logic *logic = proof->logic;
    const Instance *a = instance_any(proof, use->step, SIDE_FIRST);
    const Formula *is_set_up = proof_bool(proof, false);
    Formulas given = {0};
    array_each (item, &proof->signals) {
        const Signal *init = *item;
        if (init->kind != SIGNAL_INIT || init->buffer != use->buffer)
            continue;
        Side side = side_new(proof);
        const Instance *b = signal_beside(proof, init, a->thread, side);
        const Formula *both = ALL(proof, instance_premise(proof, a), instance_premise(proof, b),
                                  signals_share_object(proof, use, a, init, b));
        if (proof_shows(proof, both, proof_bool(proof, false)))
            continue;
        proof_require(
            proof, use->step, "comes after its mbarrier is set up as it expects", both,
            ALL(proof, meetings_order(proof, b, a),
                use->ring ? formula_eq(logic, instance_term(b, init->arrivals), use->ring->arrivals)
                          : proof_bool(proof, true)));
        Wanted wanted = {side, b, .condition = thread_shares_block(proof, a->thread, b->thread)};
        array_push(proof->arena, &wanted.equations,
                   {instance_term(a, use->key), instance_term(b, init->key)});
        is_set_up = formula_or(logic, is_set_up, witness_condition(proof, &wanted, &given));
    }
    proof_require(
        proof, use->step, "uses an mbarrier that is set up",
        ALL(proof, instance_premise(proof, a), proof_all(proof, given.items, given.count)),
        is_set_up);
}

// Of an init, or of an invalidation.
static void prove_once(Proof *proof, const Signal *signal) {
    const Instance *a = instance_any(proof, signal->step, SIDE_FIRST);
    const Formula *premise = instance_premise(proof, a);
    if (signal->arrivals)
        proof_require(proof, signal->step, "has a legal count", premise,
                      formula_within(proof->logic, instance_term(a, signal->arrivals),
                                     (Interval){1, MOST_ARRIVALS}));
    array_each (other, &proof->signals) {
        if ((*other)->kind != signal->kind)
            continue;
        const Instance *b = signal_beside(proof, *other, a->thread, SIDE_SECOND);
        proof_require(proof, signal->step, "is done to its mbarrier just once",
                      ALL(proof, premise, instance_premise(proof, b),
                          signals_share_object(proof, signal, a, *other, b)),
                      instance_is_same(proof, a, b));
    }
}

void mbarriers_prove_set_up(Proof *proof) {
    array_each (item, &proof->signals) {
        const Signal *signal = *item;
        if (signal->medium != MEDIUM_MBARRIER || proof->doubt.is_final)
            continue;
        bool is_ready = proof_buffer(proof, signal->buffer)->type == TYPE_MBARRIER;
        if (!signal_has_ticket(signal) && is_ready)
            proof_refuse(proof, signal->step, "sets up an mbarrier anew, which is not followed");
        else if (!signal_has_ticket(signal))
            prove_once(proof, signal);
        if (signal->kind != SIGNAL_INIT && !is_ready)
            prove_set_up_before(proof, signal);
    }
}

// ---- Lifetimes

static void prove_unused(Proof *proof, const Signal *end) {
    const Instance *b = instance_any(proof, end->step, SIDE_FIRST);
    array_each (item, &proof->signals) {
        const Signal *use = *item;
        if (!use->ring)
            continue;
        const Instance *a = signal_beside(proof, use, b->thread, SIDE_SECOND);
        Ordering way = use->kind == SIGNAL_COPY || use->covers_copies
                           ? (Ordering){.phase = phase_of(proof, use, a), .second = b}
                           : ordering_between(proof, a, b);
        chain_require(proof, end->step, "comes after all uses of its mbarrier",
                      ALL(proof, instance_premise(proof, a), instance_premise(proof, b),
                          signals_share_object(proof, use, a, end, b)),
                      &way, 1);
    }
}

// Data may lie in an mbarrier's bytes before its init, and once it has been invalidated.
static void prove_clear_of(Proof *proof, const Signal *init, const DataAccess *access) {
    Logic *logic = proof->logic;
    const Instance *a = instance_any(proof, init->step, SIDE_FIRST);
    const Instance *b = instance_beside(proof, access->step, a, SIDE_SECOND);
    Extent own = {instance_term(a, init->key), proof_number(proof, MBARRIER_BYTES),
                  proof_bool(proof, true)};
    const Formula *overlaps =
        ALL(proof, instance_premise(proof, a), instance_premise(proof, b),
            thread_shares_block(proof, a->thread, b->thread),
            extents_overlap(proof, own, access_extent(proof, access, b, SIDE_SECOND)));
    if (operand_is_distributed(proof, access->step, access->operand))
        proof_refuse(proof, access->step,
                     "reaches memory of another block that has mbarriers in it");
    if (proof->doubt.is_final || proof_shows(proof, overlaps, proof_bool(proof, false)))
        return;
    Orderings ways = {0};
    Formulas given = {0};
    orderings_add(proof, &ways, access, b, &(DataAccess){.step = init->step}, a);
    array_each (end, &proof->signals) {
        if ((*end)->kind != SIGNAL_INVALIDATE || (*end)->buffer != init->buffer)
            continue;
        Side side = side_new(proof);
        const Instance *c = signal_beside(proof, *end, a->thread, side);
        Wanted wanted = {side, c, .condition = thread_shares_block(proof, a->thread, c->thread)};
        array_push(proof->arena, &wanted.equations, {own.start, instance_term(c, (*end)->key)});
        Ordering way = ordering_between(proof, c, b);
        way.condition = witness_find(proof, &wanted, &given);
        array_push(proof->arena, &ways, way);
    }
    proof->reuses_mbarriers = true;
    chain_require(proof, access->step, "stays clear of the mbarriers that are in use",
                  formula_and(logic, overlaps, proof_all(proof, given.items, given.count)),
                  ways.items, ways.count);
}

void mbarriers_prove_lifetimes(Proof *proof) {
    array_each (signal, &proof->signals) {
        if ((*signal)->kind == SIGNAL_INVALIDATE)
            prove_unused(proof, *signal);
        array_each (access, &proof->bundles)
            if ((*signal)->kind == SIGNAL_INIT && (*access)->operand->buffer == (*signal)->buffer)
                prove_clear_of(proof, *signal, *access);
    }
}

// ---- Bytes

// The sum of a term over the iterations of a loop, all of which but the last must give the same.
static const Term *sum_over(Proof *proof, const Signal *copy, const Instance *instance,
                            const Formula *premise, unsigned depth, const Term *each) {
    Logic *logic = proof->logic;
    const Nest *nest = step_nest(copy->step, depth);
    const Term *iteration = instance->iterations[depth - 1], *zero = proof_number(proof, 0);
    if (!term_atom(iteration))
        return each;
    if (!nest->count) {
        proof_refuse(proof, copy->step, "lies in a loop whose iterations cannot be counted");
        return each;
    }
    const Term *last = term_plus(logic, instance_term(instance, nest->count), -1);
    const Term *usual = term_replace(logic, each, iteration, zero);
    proof_require(proof, copy->step, "copies as much in each iteration but the last", premise,
                  ALL(proof, formula_le(logic, last, proof_number(proof, iteration->range.high)),
                      formula_implies(logic, formula_lt(logic, iteration, last),
                                      formula_eq(logic, each, usual)),
                      formula_implies(logic, formula_lt(logic, last, iteration),
                                      formula_eq(logic, each, zero))));
    return term_ite(
        logic, formula_nonnegative(logic, last),
        term_add(logic, term_mul(logic, last, usual), term_replace(logic, each, iteration, last)),
        zero);
}

// What the instances of a copy bring to the phase of one instance of its owner.
static const Term *bytes_copied(Proof *proof, const Signal *copy, const Instance *owner) {
    Logic *logic = proof->logic;
    unsigned outer = nest_depth(owner->step->nest), depth = nest_depth(copy->step->nest);
    const Instance *any = instance_by(proof, copy->step, owner->thread, SIDE_SECOND);
    const Term **iterations = arena_copy(proof->arena, any->iterations, depth, sizeof *iterations);
    for (unsigned i = 0; i < outer; i++)
        iterations[i] = owner->iterations[i];
    const Instance *instance = instance_at(proof, copy->step, owner->thread, iterations);
    if (depth > outer && instance->has_havocs)
        proof_refuse(proof, copy->step, "depends on a value that is not followed");
    const Term *bytes = instance_term(instance, copy->bytes);
    const Term *sum =
        term_ite(logic, instance->runs, term_scale(logic, bytes, copy->is_extra ? -1 : 1),
                 proof_number(proof, 0));
    for (; depth > outer; depth--)
        sum = sum_over(proof, copy, instance, instance_premise(proof, owner), depth, sum);
    return sum;
}

// A copy has its owner's ticket, being in the same thread and iterations.
static void prove_owned(Proof *proof, const Signal *copy) {
    const Instance *a = instance_any(proof, copy->step, SIDE_FIRST);
    const Instance *owner = instance_at(proof, copy->owner->step, a->thread, a->iterations);
    proof_require(
        proof, copy->step, "is expected by an arrival", instance_premise(proof, a),
        ALL(proof, owner->runs,
            phase_is_later_by(proof, phase_of(proof, copy, a), phase_of(proof, copy->owner, owner),
                              proof_number(proof, 0))));
    if (copy->is_extra)
        proof_require(
            proof, copy->step, "expects a legal number of bytes", instance_premise(proof, a),
            formula_within(proof->logic, instance_term(a, copy->bytes), (Interval){0, MOST_BYTES}));
}

void mbarriers_prove_bytes(Proof *proof) {
    Logic *logic = proof->logic;
    array_each (item, &proof->signals) {
        const Signal *signal = *item;
        if (signal->kind == SIGNAL_COPY)
            prove_owned(proof, signal);
        if (signal->kind != SIGNAL_ARRIVE || proof->doubt.is_final)
            continue;
        const Instance *a = instance_any(proof, signal->step, SIDE_FIRST);
        const Term *copied = proof_number(proof, 0);
        const Term *expected = signal->bytes ? instance_term(a, signal->bytes) : copied;
        array_each (copy, &signal->ring->signals)
            if ((*copy)->kind == SIGNAL_COPY && (*copy)->owner == signal)
                copied = term_add(logic, copied, bytes_copied(proof, *copy, a));
        proof_require(proof, signal->step, "expects just the bytes that are copied",
                      instance_premise(proof, a),
                      ALL(proof, formula_eq(logic, copied, expected),
                          formula_within(logic, expected, (Interval){0, MOST_BYTES})));
    }
}
