// Shared memory that the other blocks of a cluster reach into.
#include "verify/order/events.h"

bool operand_is_distributed(const Proof *proof, const Step *step, const Operand *operand) {
    return proof_buffer(proof, operand->buffer)->space != SPACE_GLOBAL &&
           operand->rank != step->actor->indices[INDEX_RANK];
}

bool buffer_spans_blocks(const Proof *proof, BufferId buffer) {
    array_each (access, &proof->accesses)
        if ((*access)->operand->buffer == buffer &&
            operand_is_distributed(proof, (*access)->step, (*access)->operand))
            return true;
    return proof_buffer(proof, buffer)->space == SPACE_GLOBAL;
}

const Term *operand_block(Proof *proof, const Operand *operand, const Instance *instance) {
    Logic *logic = proof->logic;
    const Term *rank = instance_term(instance, operand->rank);
    return term_ite(logic, formula_nonnegative(logic, rank),
                    thread_block_in_cluster(proof, instance->thread),
                    term_sub(logic, proof_number(proof, -1), rank));
}

// That the instance's thread meets the whole cluster on that side of it.
static const Formula *meets_cluster(Proof *proof, const Instance *a, int direction) {
    const Formula *meets = proof_bool(proof, false);
    array_each (item, &proof->meetings) {
        const Meeting *meeting = *item;
        if (meeting->kind != MEETING_CLUSTER || !meeting->orders || !meeting->is_whole ||
            meeting->step->actor != a->step->actor)
            continue;
        Instances near = instances_near(proof, meeting->step, a->thread, a, direction);
        array_each (other, &near)
            meets = formula_or(
                proof->logic, meets,
                ALL(proof, instance_surely_runs(proof, *other, a),
                    direction < 0
                        ? instance_is_earlier(proof, *other, a)
                        : instance_is_earlier(proof, a, meeting_arrival(proof, meeting, *other))));
    }
    return meets;
}

void clusters_prove_presence(Proof *proof, const DataAccess *access) {
    if (!operand_is_distributed(proof, access->step, access->operand))
        return;
    const Instance *a = instance_any(proof, access->step, SIDE_FIRST);
    const Instance *last = instance_at(proof, access->last, a->thread, a->iterations);
    const Term *rank = instance_term(a, access->operand->rank);
    const Formula *is_own = formula_eq(proof->logic, operand_block(proof, access->operand, a),
                                       thread_block_in_cluster(proof, a->thread));
    proof_require(proof, a->step, "stays on its own rank", instance_premise(proof, a),
                  formula_implies(proof->logic, formula_nonnegative(proof->logic, rank),
                                  formula_eq(proof->logic, rank, a->thread->rank)));
    proof_require(proof, a->step, "reaches another block only while that runs",
                  ALL(proof, instance_premise(proof, a), formula_not(proof->logic, is_own)),
                  ALL(proof, proof_bool(proof, proof->meetings_hold), meets_cluster(proof, a, -1),
                      meets_cluster(proof, last, 1)));
}
