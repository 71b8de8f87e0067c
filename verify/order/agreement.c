// What the threads of a block agree on, though the execution does not know it: a value that they
// load from one place, the vote at a barrier, and the iterations of a loop that ends by those.
//
// Without signals, order leads only forward in the code. So where nothing races, threads that run
// the same instance of a load see the same last write. The proof of no race may itself use that:
// the first load to see another write would follow a run that kept to the proof, and so could not.
// Likewise, whether a barrier is reached evenly depends only on the votes at earlier ones.
#include "verify/order/events.h"

static bool varies_by_thread(const Proof *proof, const Step *step, const Term *term) {
    array_each (counter, &step->actor->threads)
        if (term_atom(*counter) && term_mentions(term, *counter))
            return true;
    return variables_have_havocs(proof, term->variables);
}

static void agree_on_load(Proof *proof, const Havoc *havoc) {
    const Step *load = havoc->maker;
    if (proof->signals.count || load->stmt->kind != STMT_LOAD || load->operands.count != 1)
        return;
    const Operand *source = load->operands.items;
    if (proof_buffer(proof, source->buffer)->space == SPACE_LOCAL ||
        !proof->analysis->is_written[source->buffer] ||
        varies_by_thread(proof, load, source->offset) ||
        varies_by_thread(proof, load, source->rank))
        return;
    map_put(&proof->agreed, (uintptr_t)havoc, havoc);
    array_each (buffer, &proof->steering)
        if (*buffer == source->buffer)
            return;
    array_push(proof->arena, &proof->steering, source->buffer);
}

static void agree_on_vote(Proof *proof, const Havoc *havoc) {
    array_each (meeting, &proof->meetings)
        if ((*meeting)->step == havoc->maker && (*meeting)->kind == MEETING_BLOCK) {
            map_put(&proof->agreed, (uintptr_t)havoc, havoc);
            proof->is_steered_by_votes = true;
        }
}

static void agree_on_guards(Proof *proof, const Trace *steps) {
    array_each (step, steps) {
        VariableSet variables = (*step)->path->whole->variables;
        for (uint32_t i = 0; i < variables.count; i++) {
            const Havoc *havoc = execution_havoc(proof->execution, variables.items[i]);
            if (!havoc || !havoc->maker || !havoc->maker->actor)
                continue;
            agree_on_load(proof, havoc);
            agree_on_vote(proof, havoc);
        }
    }
}

static bool has_wait(const Proof *proof, const Nest *nest) {
    array_each (wait, &proof->waits)
        if (step_nest(*wait, nest->depth) == nest)
            return true;
    return false;
}

// By induction: all threads enter the loop if one does, and all go on from an iteration if one
// does.
static bool is_even(Proof *proof, const Step *loop) {
    const Nest *nest = loop->nest;
    for (const Nest *outer = nest->outer; outer; outer = outer->outer)
        if (!outer->is_exact && !map_get(&proof->agreed, (uintptr_t)outer))
            return false;
    const Instance *a = instance_any(proof, loop, SIDE_FIRST);
    const SymbolicThread *other = thread_beside(proof, loop->actor, a->thread, SIDE_SECOND);
    const Instance *b = instance_at(proof, loop, other, a->iterations);
    const Formula *both = ALL(proof, a->thread->exists, other->exists);
    return proof_shows(proof, ALL(proof, both, instance_formula(a, nest->top->whole)),
                       instance_formula(b, nest->top->whole)) &&
           proof_shows(proof, ALL(proof, both, a->runs), b->runs);
}

void agreement_find(Proof *proof) {
    Trace loops = {0}; // outer ones first
    proof->agreed = (Map){.arena = proof->arena};
    for (size_t i = proof->execution->trace.count; i-- > 0;) {
        const Step *step = proof->execution->trace.items[i];
        if (step->stmt->kind == STMT_LOOP && !step->nest->is_exact && has_wait(proof, step->nest))
            array_push(proof->arena, &loops, step);
    }
    agree_on_guards(proof, &proof->waits);
    agree_on_guards(proof, &loops);
    array_each (loop, &loops)
        if (is_even(proof, *loop))
            map_put(&proof->agreed, (uintptr_t)(*loop)->nest, *loop);
}
