// The order that a thread's own code and its meetings give to two instances.
#include "verify/order/events.h"

const Instance *meeting_arrival(Proof *proof, const Meeting *meeting, const Instance *instance) {
    return meeting->arrival
               ? instance_at(proof, meeting->arrival, instance->thread, instance->iterations)
               : instance;
}

// CUDA promises no order for a thread that ends in place of coming to a barrier.
static const Formula *passes_through(Proof *proof, const Meeting *meeting, const Instance *a,
                                     const Instance *between, const Instance *b) {
    const Formula *passes =
        ALL(proof, instance_is_earlier(proof, a, meeting_arrival(proof, meeting, between)),
            instance_is_earlier(proof, between, b));
    if (formula_is_false(passes))
        return passes;
    passes = ALL(proof, passes, instance_surely_runs(proof, between, b),
                 meeting_includes(proof, meeting, between, a->thread));
    return meeting->is_whole
               ? passes
               : ALL(proof, passes, meeting_is_joined(proof, meeting, between, a->thread, a));
}

const Formula *meetings_order(Proof *proof, const Instance *a, const Instance *b) {
    Logic *logic = proof->logic;
    if (a->step->actor != b->step->actor)
        return proof_bool(proof, false);
    const Formula *earlier = instance_is_earlier(proof, a, b);
    const Formula *ordered = ALL(proof, thread_is_same(proof, a->thread, b->thread), earlier);
    if (a->thread == b->thread || formula_is_false(earlier) || !proof->meetings_hold)
        return ordered;
    const Formula *known = ALL(proof, a->runs, b->runs);
    array_each (item, &proof->meetings) {
        const Meeting *meeting = *item;
        if (!meeting->orders || meeting->step->actor != a->step->actor)
            continue;
        for (int direction = -1; direction <= 1 && !formula_is_true(ordered); direction += 2) {
            Instances near =
                instances_near(proof, meeting->step, b->thread, direction > 0 ? a : b, direction);
            array_each (between, &near)
                ordered = formula_or(
                    logic, ordered,
                    proof_beyond(proof, passes_through(proof, meeting, a, *between, b), known));
        }
    }
    return ordered;
}
