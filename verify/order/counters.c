// Places that threads draw from a counter, as in `out[atomicAdd(&count, 1)]`. No two draws get the
// same number, as long as the counter only rises between them and does not come round.
#include "verify/order/events.h"
#include "verify/solve/logic/interval.h"

// One instance of an atomic add, with the numbers that it takes.
typedef struct Draw {
    const DataAccess *access;
    const Instance *instance;
    Extent place, numbers;
} Draw;

typedef ARRAY(Draw) Draws;

// What it adds, if that is a positive constant and all who share the counter are in its scope.
// Otherwise 0.
static Wide increment_of(const Proof *proof, const DataAccess *access) {
    const Stmt *stmt = access->step->stmt;
    bool is_global = proof_buffer(proof, access->operand->buffer)->space == SPACE_GLOBAL;
    int64_t amount;
    if (stmt->kind != STMT_ATOMIC || stmt->atomic.kind != ATOMIC_ADD ||
        !type_is_integer(stmt->atomic.value->type) ||
        !expr_is_number(stmt->atomic.value, &amount) ||
        stmt->atomic.scope < (is_global ? SCOPE_DEVICE : SCOPE_BLOCK) ||
        access->operand->rank != access->step->actor->indices[INDEX_RANK])
        return 0;
    return wide_max(amount, 0);
}

// All that the instances of an increment could add to one copy of its buffer.
static Interval total_added(Proof *proof, const DataAccess *access) {
    const SymbolicThread *thread = thread_any(proof, access->step->actor, SIDE_FIRST);
    bool is_global = proof_buffer(proof, access->operand->buffer)->space == SPACE_GLOBAL;
    Interval total = {0, increment_of(proof, access)};
    for (size_t i = is_global ? 0 : thread->block_counter_count; i < thread->counter_count; i++)
        total = interval_mul(total, term_plus(proof->logic, thread->counters[i], 1)->range);
    for (const Nest *nest = access->step->nest; nest; nest = nest->outer)
        total = interval_mul(total, term_plus(proof->logic, nest->iteration, 1)->range);
    return total;
}

// Those whose results the access's offset is made from.
static Draws draws_behind(Proof *proof, const DataAccess *user, const Instance *a) {
    Draws draws = {0};
    array_each (item, &proof->accesses) {
        const DataAccess *access = *item;
        const Step *step = access->step;
        Wide amount = increment_of(proof, access);
        const Term *number = amount && step->stmt->effects->outputs.count ? step->outputs[0] : NULL;
        if (!number || !term_atom(number) || !term_mentions(user->operand->offset, number) ||
            step_shared_depth(step, a->step) != nest_depth(step->nest))
            continue;
        const Instance *instance = instance_at(proof, step, a->thread, a->iterations);
        array_push(proof->arena, &draws,
                   {access,
                    instance,
                    access_range(proof, access, instance, SIDE_FIRST),
                    {instance_term(a, number), proof_number(proof, amount),
                     instance_surely_runs(proof, instance, a)}});
    }
    return draws;
}

// Whether each write to their counter adds to it, or else lies on one side of both.
static bool only_rises_between(Proof *proof, const Formula *premise, const Draw *a, const Draw *b) {
    const Operand *counter = a->access->operand;
    Interval total = {0, 0};
    array_each (item, &proof->accesses) {
        const DataAccess *write = *item;
        if (write->operand->buffer != counter->buffer || !access_writes(write->operand->shape))
            continue;
        if (increment_of(proof, write) && write->operand->size == counter->size) {
            total = interval_add(total, total_added(proof, write));
            continue;
        }
        const Instance *c = buffer_spans_blocks(proof, counter->buffer)
                                ? instance_any(proof, write->step, SIDE_THIRD)
                                : instance_beside(proof, write->step, a->instance, SIDE_THIRD);
        const Formula *touches =
            ALL(proof, premise, instance_premise(proof, c),
                access_shares_memory(proof, counter, a->instance, write->operand, c),
                extents_overlap(proof, a->place, access_extent(proof, write, c, SIDE_THIRD)));
        const Formula *is_outside = formula_or(proof->logic,
                                               ALL(proof, meetings_order(proof, c, a->instance),
                                                   meetings_order(proof, c, b->instance)),
                                               ALL(proof, meetings_order(proof, a->instance, c),
                                                   meetings_order(proof, b->instance, c)));
        if (!proof_shows(proof, touches,
                         access_is_async(write) ? proof_bool(proof, false) : is_outside))
            return false;
    }
    return total.high < (Wide)1 << 8 * counter->size->constant;
}

const Formula *counters_tell_apart(Proof *proof, const Formula *premise, const DataAccess *first,
                                   const Instance *a, const DataAccess *second, const Instance *b) {
    Logic *logic = proof->logic;
    const Formula *facts = proof_bool(proof, true);
    if (!a->has_havocs || !b->has_havocs)
        return facts;
    Draws ours = draws_behind(proof, first, a), theirs = draws_behind(proof, second, b);
    array_each (one, &ours)
        array_each (other, &theirs) {
            const Formula *compete =
                ALL(proof, one->numbers.condition, other->numbers.condition, one->place.condition,
                    other->place.condition, formula_eq(logic, one->place.start, other->place.start),
                    formula_eq(logic, one->place.size, other->place.size),
                    access_shares_memory(proof, one->access->operand, one->instance,
                                         other->access->operand, other->instance),
                    formula_not(logic, instance_is_same(proof, one->instance, other->instance)));
            if (!formula_is_false(compete) &&
                only_rises_between(proof, ALL(proof, premise, compete), one, other))
                facts = ALL(
                    proof, facts,
                    formula_not(logic, ALL(proof, compete,
                                           extents_overlap(proof, one->numbers, other->numbers))));
        }
    return facts;
}
