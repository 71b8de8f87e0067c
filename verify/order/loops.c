// A loop ends if its iterations are bounded, or if a bounded value moves one way in each.
#include "verify/order/events.h"

enum { MOST_CHANGES_PAIRED = 6 };

static bool shows_on_path(Proof *proof, const Step *loop, const Formula *goal) {
    return proof_shows(proof, proof_bool(proof, true),
                       execution_claim(proof->execution, loop->path, goal));
}

static bool moves_one_way(Proof *proof, const Step *loop, const Term *change) {
    const Term *zero = proof_number(proof, 0);
    return shows_on_path(proof, loop, formula_lt(proof->logic, zero, change)) ||
           shows_on_path(proof, loop, formula_lt(proof->logic, change, zero));
}

// The difference of two values is for searches, whose ends close in.
static bool ends(Proof *proof, const Step *loop) {
    const Terms *changes = &loop->nest->changes;
    if (loop->nest->iteration->range.high < UNBOUNDED)
        return true;
    array_each (change, changes)
        if (moves_one_way(proof, loop, *change))
            return true;
    for (size_t i = 0; i < changes->count && changes->count <= MOST_CHANGES_PAIRED; i++)
        for (size_t k = 0; k < i; k++)
            if (moves_one_way(proof, loop,
                              term_sub(proof->logic, changes->items[i], changes->items[k])))
                return true;
    return false;
}

void loops_prove_ending(Proof *proof, bool on_host) {
    array_each (loop, &proof->execution->trace) {
        if ((*loop)->stmt->kind != STMT_LOOP || !(*loop)->actor != on_host ||
            proof->doubt.is_final || ends(proof, *loop))
            continue;
        const Formula *is_bounded =
            formula_within(proof->logic, (*loop)->nest->iteration, (Interval){0, UINT64_MAX});
        proof_require(proof, *loop, "ends", proof_bool(proof, true),
                      execution_claim(proof->execution, (*loop)->path, is_bounded));
    }
}
