// Signals whose object is picked by the thread or by a loop, as where each thread posts to one peer
// and waits for one. Neither end of an edge then lies near its access, so both are solved for.
#include "verify/order/rings/rings.h"

static bool picks_object(const Signal *signal, const Term *counter) {
    return term_atom(counter) &&
           (term_mentions(signal->base, counter) || term_mentions(signal->rank, counter));
}

// The near instance, with the side's variables for the counters that pick its object.
static const Instance *opened(Proof *proof, const Signal *signal, const Instance *near,
                              const Instance *anchor, Side side) {
    const Step *step = signal->step;
    const SymbolicThread *thread = near->thread;
    array_each (counter, &step->actor->threads)
        if (picks_object(signal, *counter))
            thread = thread_beside(proof, step->actor, anchor->thread, side);
    const Term **iterations =
        arena_copy(proof->arena, near->iterations, nest_depth(step->nest), sizeof *iterations);
    for (const Nest *nest = step->nest; nest_depth(nest) > step_shared_depth(step, anchor->step);
         nest = nest->outer)
        if (picks_object(signal, nest->iteration))
            iterations[nest->depth - 1] = side_variable(proof, side, nest->iteration);
    return instance_at(proof, step, thread, iterations);
}

// An arrival near one access, and a wait near the other.
typedef struct End {
    const Signal *signal;
    const Instance *near, *anchor;
} End;

typedef ARRAY(End) Ends;

static Ends ends_near(Proof *proof, const Instance *anchor, SignalKind kind) {
    Ends ends = {0};
    array_each (signal, &proof->signals) {
        if ((*signal)->kind != kind || (*signal)->step->actor != anchor->step->actor)
            continue;
        Instances near =
            instances_near(proof, (*signal)->step, signal_delegate(proof, *signal, anchor->thread),
                           anchor, kind == SIGNAL_WAIT ? -1 : 1);
        array_each (instance, &near)
            array_push(proof->arena, &ends, {*signal, *instance, anchor});
    }
    return ends;
}

static const Formula *edge_between(Proof *proof, const End *from, const End *to, Formulas *given) {
    Logic *logic = proof->logic;
    Side first = side_new(proof), second = side_new(proof);
    const Instance *arrival = opened(proof, from->signal, from->near, from->anchor, first);
    const Instance *wait = opened(proof, to->signal, to->near, to->anchor, second);
    if ((arrival == from->near && wait == to->near) || wait->has_havocs)
        return proof_bool(proof, false);
    Phase pending = phase_of(proof, from->signal, arrival),
          ended = phase_of(proof, to->signal, wait);
    const Term *zero = proof_number(proof, 0);
    Wanted wanted = {first, arrival, witness_variables(proof, wait, second),
                     .condition = wait->runs};
    array_push(proof->arena, &wanted.equations, {zero, term_sub(logic, pending.base, ended.base)});
    array_push(proof->arena, &wanted.equations, {zero, term_sub(logic, pending.rank, ended.rank)});
    return ALL(proof, witness_find(proof, &wanted, given), phase_ends_by(proof, pending, ended),
               meetings_order(proof, from->anchor, arrival),
               meetings_order(proof, wait, to->anchor));
}

const Formula *peers_order(Proof *proof, const Instance *a, const Instance *b, Formulas *given) {
    const Formula *ordered = proof_bool(proof, false);
    Ends arrivals = ends_near(proof, a, SIGNAL_ARRIVE), waits = ends_near(proof, b, SIGNAL_WAIT);
    array_each (from, &arrivals)
        array_each (to, &waits)
            if (from->signal->ring == to->signal->ring && from->signal->medium != MEDIUM_NAMED &&
                !from->signal->covers_copies && !solver_should_stop(proof->solver))
                ordered = formula_or(proof->logic, ordered, edge_between(proof, from, to, given));
    return ordered;
}
