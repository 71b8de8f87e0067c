// For each pair of accesses to one buffer: two instances that share a byte are ordered.
#include <string.h>

#include "verify/order/layouts.h"
#include "verify/order/rings/rings.h"

static const Formula *scope_includes(Proof *proof, ThreadScope scope, const SymbolicThread *a,
                                     const SymbolicThread *b) {
    switch (scope) {
    case SCOPE_SYSTEM: return proof_bool(proof, true);
    case SCOPE_DEVICE: return formula_eq(proof->logic, a->rank, b->rank);
    case SCOPE_CLUSTER: return thread_shares_cluster(proof, a, b);
    case SCOPE_BLOCK: return thread_shares_block(proof, a, b);
    case SCOPE_WARP:
    case SCOPE_THREAD: break;
    }
    return proof_bool(proof, false);
}

// Where two instances need no order between their threads.
static const Formula *is_harmless(Proof *proof, const DataAccess *first, const Instance *a,
                                  const DataAccess *second, const Instance *b) {
    if (!accesses_keep_thread_order(first, second))
        return first == second ? instance_is_same(proof, a, b) : proof_bool(proof, false);
    const MemoryAccess *shape = first->operand->shape, *other = second->operand->shape;
    const Formula *harmless = thread_is_same(proof, a->thread, b->thread);
    if (shape->kind != ACCESS_UPDATE || other->kind != ACCESS_UPDATE ||
        shape->unit != other->unit || access_may_only_read(first) || access_may_only_read(second))
        return harmless;
    return formula_or(proof->logic, harmless,
                      ALL(proof, scope_includes(proof, shape->scope, a->thread, b->thread),
                          scope_includes(proof, other->scope, a->thread, b->thread)));
}

static void prove_pair(Proof *proof, const DataAccess *one, const DataAccess *other,
                       bool in_block) {
    Logic *logic = proof->logic;
    const Instance *a = instance_any(proof, one->step, SIDE_FIRST);
    const Instance *b = in_block ? instance_beside(proof, other->step, a, SIDE_SECOND)
                                 : instance_any(proof, other->step, SIDE_SECOND);
    const Formula *shares_block = thread_shares_block(proof, a->thread, b->thread);
    const Formula *premise = ALL(proof, in_block ? shares_block : formula_not(logic, shares_block),
                                 access_shares_memory(proof, one->operand, a, other->operand, b),
                                 instance_premise(proof, a), instance_premise(proof, b),
                                 formula_not(logic, is_harmless(proof, one, a, other, b)));
    Extent left = access_extent(proof, one, a, SIDE_FIRST),
           right = access_extent(proof, other, b, SIDE_SECOND);
    const Formula *exact = ALL(proof, premise, extents_overlap(proof, left, right));
    if (formula_is_false(exact))
        return;
    const Formula *loose = in_block ? layouts_may_overlap(proof, one, a, other, b) : NULL;
    loose = loose ? ALL(proof, premise, left.condition, right.condition, loose)
                  : ALL(proof, premise, extents_may_overlap(proof, left, right));
    if (formula_is_false(loose))
        return;
    Orderings ways = {0};
    orderings_add(proof, &ways, one, a, other, b);
    orderings_add(proof, &ways, other, b, one, a);
    const Formula *refuted;
    if (loose != exact && chain_prove(proof, loose, ways.items, ways.count, &refuted))
        return;
    exact = ALL(proof, exact, counters_tell_apart(proof, exact, one, a, other, b));
    if (!chain_prove(proof, exact, ways.items, ways.count, &refuted))
        proof_fail(proof, one->step,
                   one->step == other->step ? "does not race with itself"
                                            : arena_format(proof->arena, "does not race with %s",
                                                           proof_quote(proof, other->step)),
                   refuted);
}

static bool has_same_shifts(const DataAccess *a, const DataAccess *b) {
    return a->shifts.count == b->shifts.count &&
           !memcmp(a->shifts.items, b->shifts.items, a->shifts.count * sizeof *a->shifts.items);
}

// Where no byte is written twice, a thread may read what it writes itself.
static bool reads_own_bytes(Proof *proof, const DataAccess *read) {
    const Instance *a = instance_any(proof, read->step, SIDE_FIRST);
    array_each (item, &proof->bundles) {
        const DataAccess *write = *item;
        const Operand *from = read->operand, *to = write->operand;
        if (to->buffer != from->buffer || !access_writes(to->shape) ||
            to->shape->agent != AGENT_THREAD || from->shape->agent != AGENT_THREAD ||
            write->step->actor != read->step->actor || write->step->nest != read->step->nest ||
            to->offset != from->offset || !has_same_shifts(read, write) || to->size != from->size ||
            to->rank != from->rank ||
            (access_is_non_coherent(read) && write->step->position < read->last->position))
            continue;
        const Instance *b = instance_at(proof, write->step, a->thread, a->iterations);
        if (proof_shows(
                proof, instance_premise(proof, a),
                ALL(proof, instance_surely_runs(proof, b, a), instance_formula(b, to->condition))))
            return true;
    }
    return false;
}

// A block's shared memory goes to another when it ends, so some thread must wait for a bulk copy
// or a wgmma.
static void prove_ends_in_time(Proof *proof, const DataAccess *access) {
    const Step *step = access->last;
    const Instance *a = instance_any(proof, step, SIDE_FIRST);
    const Formula *is_awaited = proof_bool(proof, false);
    Formulas given = {0};
    Milestones waits =
        access->is_grouped ? async_completions(proof, access, a, a) : (Milestones){0};
    array_each (wait, &waits)
        is_awaited = formula_or(proof->logic, is_awaited, wait->condition);
    array_each (wait, &proof->signals) {
        if (!access->copy || !proof->rings_hold || (*wait)->kind != SIGNAL_WAIT ||
            (*wait)->ring != access->copy->ring)
            continue;
        Wanted wanted = phase_wanted(proof, *wait, NULL, phase_of(proof, access->copy, a));
        is_awaited =
            formula_or(proof->logic, is_awaited, witness_condition(proof, &wanted, &given));
    }
    proof_require(
        proof, step, "is waited for before its block ends",
        ALL(proof, instance_premise(proof, a), proof_all(proof, given.items, given.count)),
        is_awaited);
}

// The host reads the result of a collective as soon as its own rank's kernel has ended.
static void prove_delivered(Proof *proof, const DataAccess *write) {
    const Instance *a = instance_any(proof, write->last, SIDE_FIRST);
    const Term *rank = instance_term(a, write->operand->rank);
    const Formula *is_remote =
        formula_not(proof->logic, formula_eq(proof->logic, rank, a->thread->rank));
    if (formula_is_false(is_remote))
        return;
    Formulas given = {0};
    const Formula *is_awaited = chain_reaches_rank(proof, a, rank, &given);
    proof_require(proof, write->step,
                  "is over before the kernel of the rank that it writes to ends",
                  ALL(proof, instance_premise(proof, a), is_remote,
                      access_extent(proof, write, a, SIDE_FIRST).condition,
                      proof_all(proof, given.items, given.count)),
                  is_awaited);
}

// Launches of one rank follow each other.
static bool may_conflict(const DataAccess *a, const DataAccess *b, bool is_written_once) {
    int writes = access_writes(a->operand->shape) + access_writes(b->operand->shape);
    return writes && !(writes == 2 && is_written_once) &&
           a->step->actor->indices[INDEX_LAUNCH] == b->step->actor->indices[INDEX_LAUNCH];
}

void races_prove(Proof *proof, BufferId buffer, bool is_written_once) {
    ARRAY(const DataAccess *) bundles = {0};
    array_each (access, &proof->bundles)
        if ((*access)->operand->buffer == buffer && access_is_async(*access) &&
            (*access)->unit != UNIT_COPY && proof_buffer(proof, buffer)->space == SPACE_SHARED)
            prove_ends_in_time(proof, *access);
    array_each (access, &proof->bundles)
        if ((*access)->operand->buffer == buffer)
            clusters_prove_presence(proof, *access);
    array_each (access, &proof->bundles)
        if ((*access)->operand->buffer == buffer && access_writes((*access)->operand->shape) &&
            proof_buffer(proof, buffer)->collective.kind != COLLECTIVE_NONE)
            prove_delivered(proof, *access);
    // Even the rows of one box may overlap.
    array_each (access, &proof->bundles) {
        const Operand *operand = (*access)->operand;
        if (operand->buffer == buffer && operand->shape->box && access_writes(operand->shape) &&
            !is_written_once)
            proof_refuse(proof, (*access)->step,
                         "stores a box, which is followed only where `overlap` is proved");
    }
    if (!proof->analysis->is_written[buffer])
        return;
    array_each (access, &proof->bundles)
        if ((*access)->operand->buffer == buffer &&
            !(is_written_once && !access_writes((*access)->operand->shape) &&
              reads_own_bytes(proof, *access)))
            array_push(proof->arena, &bundles, *access);
    int reaches = buffer_spans_blocks(proof, buffer) ? 2 : 1;
    for (int reach = 0; reach < reaches; reach++)
        array_each (second, &bundles)
            for (const DataAccess **first = bundles.items; first <= second; first++)
                if (!proof->doubt.is_final && may_conflict(*first, *second, is_written_once))
                    prove_pair(proof, *first, *second, reach == 0);
}
