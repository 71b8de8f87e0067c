// Shows one instance before another: it lists the phases that cannot end before the first, and
// those that have ended at the second, and looks for an edge between them.
#include "verify/order/rings/rings.h"

enum { MOST_FAR = 6 }; // instances of one signal that are found by their tickets

typedef ARRAY(Phase) Phases;

typedef struct Reach {
    unsigned hops; // through how many phases
    bool is_far;   // signals are also found by their tickets, and not only near by
} Reach;

static const Reach reaches[] = {{0, false}, {1, false}, {1, true}, {2, false}, {2, true}};

typedef struct Chain {
    Proof *proof;
    Reach reach;
    Formulas given;   // of the instances that it has named
    bool is_of_write; // as in Ordering
} Chain;

Phase phase_of(Proof *proof, const Signal *signal, const Instance *instance) {
    return (Phase){signal->ring,
                   instance->thread,
                   instance_term(instance, signal->rank),
                   instance_term(instance, signal->base),
                   instance_term(instance, signal->ticket),
                   proof_bool(proof, true)};
}

static bool is_in_block(const Proof *proof, const Ring *ring) {
    return ring->medium == MEDIUM_NAMED || proof_buffer(proof, ring->buffer)->space != SPACE_GLOBAL;
}

static const Formula *share_ring(Proof *proof, Phase first, Phase second) {
    if (first.ring != second.ring)
        return proof_bool(proof, false);
    return ALL(proof, formula_eq(proof->logic, first.base, second.base),
               is_in_block(proof, first.ring)
                   ? thread_shares_block(proof, first.thread, second.thread)
                   : formula_eq(proof->logic, first.rank, second.rank));
}

const Formula *phase_is_later_by(Proof *proof, Phase first, Phase second, const Term *distance) {
    return ALL(
        proof, share_ring(proof, first, second),
        formula_eq(proof->logic, term_add(proof->logic, first.ticket, distance), second.ticket));
}

const Formula *phase_leads_to(Proof *proof, Phase first, Phase second) {
    Logic *logic = proof->logic;
    const Term *stages = first.ring->stages;
    if (first.ring != second.ring)
        return proof_bool(proof, false);
    // The second part implies nothing new, but spares the solver the remainders.
    return ALL(proof, share_ring(proof, first, second),
               formula_le(logic, first.ticket, second.ticket),
               formula_or(logic,
                          formula_eq(logic, term_mod(logic, first.ticket, stages),
                                     term_mod(logic, second.ticket, stages)),
                          formula_eq(logic, first.ticket, second.ticket)));
}

Wanted phase_wanted(Proof *proof, const Signal *signal, const SymbolicThread *thread, Phase phase) {
    Side side = side_new(proof);
    const Instance *instance = thread ? instance_by(proof, signal->step, thread, side)
                                      : signal_beside(proof, signal, phase.thread, side);
    Phase found = phase_of(proof, signal, instance);
    Wanted wanted = {side, instance, .condition = proof_bool(proof, true)};
    if (is_in_block(proof, signal->ring))
        wanted.condition = thread_shares_block(proof, instance->thread, phase.thread);
    array_push(proof->arena, &wanted.equations, {phase.ticket, found.ticket});
    array_push(proof->arena, &wanted.equations, {phase.base, found.base});
    array_push(proof->arena, &wanted.equations, {phase.rank, found.rank});
    return wanted;
}

// ---- Candidates

const SymbolicThread *signal_delegate(Proof *proof, const Signal *signal,
                                      const SymbolicThread *thread) {
    Logic *logic = proof->logic;
    const Term *behind = term_mod(logic, thread->member, proof_number(proof, signal->spacing));
    return thread_member(proof, thread,
                         term_plus(logic, term_sub(logic, thread->member, behind), signal->lane));
}

static void add_phase(Chain *chain, Phases *phases, const Signal *signal, const Instance *instance,
                      const Instance *anchor) {
    Proof *proof = chain->proof;
    Phase phase = phase_of(proof, signal, instance);
    phase.condition = ALL(proof, instance->runs, formula_nonnegative(proof->logic, phase.ticket),
                          signal->kind == SIGNAL_WAIT ? meetings_order(proof, instance, anchor)
                                                      : meetings_order(proof, anchor, instance));
    if (!formula_is_false(phase.condition))
        array_push(proof->arena, phases, phase);
}

// The phases of the waits before the anchor, or of the arrivals after it. With `wanted`, only those
// on the same rings; a far one has the same ticket too.
static Phases phases_around(Chain *chain, const Instance *anchor, SignalKind kind,
                            const Phases *wanted, bool takes_all) {
    Proof *proof = chain->proof;
    Phases phases = {0};
    array_each (item, &proof->signals) {
        const Signal *signal = *item;
        if (signal->kind != kind || signal->step->actor != anchor->step->actor ||
            (chain->is_of_write && signal->covers_copies) || solver_should_stop(proof->solver))
            continue;
        const SymbolicThread *thread = signal_delegate(proof, signal, anchor->thread);
        bool is_wanted = takes_all;
        unsigned far_count = 0;
        array_each (phase, wanted) {
            is_wanted |= phase->ring == signal->ring;
            if (phase->ring != signal->ring || !chain->reach.is_far || !signal->step->nest ||
                ++far_count > MOST_FAR)
                continue;
            Wanted far = phase_wanted(proof, signal, thread, *phase);
            if (!formula_is_false(witness_find(proof, &far, &chain->given)))
                add_phase(chain, &phases, signal, far.instance, anchor);
        }
        if (!is_wanted)
            continue;
        Instances near =
            instances_near(proof, signal->step, thread, anchor, kind == SIGNAL_WAIT ? -1 : 1);
        array_each (instance, &near)
            add_phase(chain, &phases, signal, *instance, anchor);
    }
    return phases;
}

static bool has_first_seat(const Ring *ring, const Signal *end, const Term *seat) {
    for (Signal *const *signal = ring->signals.items; *signal != end; signal++)
        if ((*signal)->kind == SIGNAL_ARRIVE && (*signal)->first_seat == seat)
            return true;
    return false;
}

// Adds the phases that had ended at whichever arrival has this seat of a phase that has been waited
// for. One does, since every seat is proved to be filled.
static void add_phases_behind(Chain *chain, Phase passed, const Term *seat, const Phases *wanted,
                              Phases *ended) {
    Proof *proof = chain->proof;
    Logic *logic = proof->logic;
    const Formula *any = proof_bool(proof, false);
    size_t count = ended->count;
    array_each (item, &passed.ring->signals) {
        const Signal *signal = *item;
        if (signal->kind != SIGNAL_ARRIVE)
            continue;
        const Instance *arrival = signal_beside(proof, signal, passed.thread, side_new(proof));
        const Formula *fills =
            ALL(proof, arrival->runs, formula_eq(logic, instance_term(arrival, signal->seat), seat),
                phase_is_later_by(proof, phase_of(proof, signal, arrival), passed,
                                  proof_number(proof, 0)));
        any = formula_or(logic, any, fills);
        if (formula_is_false(fills) || (chain->is_of_write && signal->covers_copies))
            continue;
        Phases behind = phases_around(chain, arrival, SIGNAL_WAIT, wanted, false);
        array_each (phase, &behind) {
            phase->condition = ALL(proof, passed.condition, fills, phase->condition);
            array_push(proof->arena, ended, *phase);
        }
    }
    if (ended->count > count)
        array_push(proof->arena, &chain->given,
                   formula_implies(logic,
                                   ALL(proof, passed.condition,
                                       formula_below(logic, seat, passed.ring->arrivals)),
                                   any));
}

static Phases ended_phases(Chain *chain, const Instance *anchor, const Phases *wanted) {
    bool goes_on = chain->reach.hops > 1;
    Phases ended = phases_around(chain, anchor, SIGNAL_WAIT, wanted, goes_on);
    for (size_t i = 0, count = ended.count; goes_on && i < count; i++) {
        Phase passed = ended.items[i];
        array_each (signal, &passed.ring->signals)
            if ((*signal)->kind == SIGNAL_ARRIVE &&
                !has_first_seat(passed.ring, *signal, (*signal)->first_seat))
                add_phases_behind(chain, passed, (*signal)->first_seat, wanted, &ended);
    }
    return ended;
}

// ---- Chains

const Formula *phase_ends_by(Proof *proof, Phase first, Phase second) {
    return first.ring->is_in_order ? ALL(proof, share_ring(proof, first, second),
                                         formula_le(proof->logic, first.ticket, second.ticket))
                                   : phase_leads_to(proof, first, second);
}

// Past the limit candidates are dropped, since the solver would get nowhere with them.
static const Formula *has_edge(Chain *chain, const Phases *pending, const Instance *second) {
    enum { MOST_EDGES = 96 };
    Proof *proof = chain->proof;
    Formulas edges = {0};
    Phases ended = pending->count ? ended_phases(chain, second, pending) : (Phases){0};
    array_each (first, pending)
        array_each (last, &ended) {
            if (edges.count == MOST_EDGES)
                break;
            const Formula *edge =
                ALL(proof, phase_ends_by(proof, *first, *last), first->condition, last->condition);
            if (!formula_is_false(edge))
                array_push(proof->arena, &edges, edge);
        }
    return formula_any(proof->logic, edges.items, edges.count);
}

static const Formula *is_ordered(Chain *chain, const Ordering *way) {
    Proof *proof = chain->proof;
    Logic *logic = proof->logic;
    const Formula *ordered = proof_bool(proof, false);
    Phases pending = {0}, known = {0};
    chain->is_of_write = way->is_of_write;
    if (chain->reach.is_far)
        known = phases_around(&(Chain){proof, .reach = {1, false}}, way->second, SIGNAL_WAIT,
                              &known, true);
    array_each (milestone, &way->milestones) {
        ordered = formula_or(logic, ordered,
                             ALL(proof, milestone->condition,
                                 meetings_order(proof, milestone->instance, way->second)));
        if (chain->reach.is_far)
            ordered = formula_or(
                logic, ordered,
                ALL(proof, milestone->condition,
                    peers_order(proof, milestone->instance, way->second, &chain->given)));
        Phases after = chain->reach.hops
                           ? phases_around(chain, milestone->instance, SIGNAL_ARRIVE, &known, true)
                           : (Phases){0};
        array_each (phase, &after) {
            phase->condition = ALL(proof, milestone->condition, phase->condition);
            array_push(proof->arena, &pending, *phase);
        }
    }
    if (way->phase.ring && chain->reach.hops)
        array_push(proof->arena, &pending, way->phase);
    // A copy is proved to start after the earlier phases of its own object.
    if (way->phase.ring && way->copy) {
        Phase own = phase_of(proof, way->copy, way->second);
        ordered = ALL(proof, phase_leads_to(proof, way->phase, own),
                      formula_lt(logic, way->phase.ticket, own.ticket));
    }
    ordered = formula_or(logic, ordered, has_edge(chain, &pending, way->second));
    return way->condition ? ALL(proof, way->condition, ordered) : ordered;
}

Ordering ordering_between(Proof *proof, const Instance *a, const Instance *b) {
    Ordering way = {.second = b};
    array_push(proof->arena, &way.milestones, {a, proof_bool(proof, true)});
    return way;
}

// Whether the second sees what the first wrote only behind a proxy fence.
static bool crosses_proxies(const DataAccess *first, const DataAccess *second) {
    bool feeds_wgmma = first->is_grouped && first->unit == UNIT_COPY && second->unit == UNIT_MATRIX;
    return second->needs_fence && !first->needs_fence && !first->copy &&
           access_writes(first->operand->shape) && !feeds_wgmma;
}

// The fence may be in the thread of either access.
static void add_fenced(Proof *proof, Orderings *ways, Ordering unfenced, BufferId buffer) {
    Ordering way = {.second = unfenced.second};
    array_each (milestone, &unfenced.milestones) {
        Milestones fences = async_fences(proof, buffer, milestone->instance, 1);
        array_each (fence, &fences)
            array_push(proof->arena, &way.milestones,
                       {fence->instance, ALL(proof, milestone->condition, fence->condition)});
    }
    array_push(proof->arena, ways, way);
    Milestones fences = async_fences(proof, buffer, unfenced.second, -1);
    array_each (fence, &fences)
        array_push(proof->arena, ways,
                   {unfenced.milestones, .second = fence->instance, .condition = fence->condition,
                    .is_of_write = true});
}

// A cp.async is also over by the end of a phase that a later signal of its thread holds back.
static void add_covering_phases(Proof *proof, Orderings *ways, const Instance *a,
                                const Instance *b) {
    array_each (signal, &proof->signals) {
        if (!(*signal)->covers_copies || (*signal)->step->actor != a->step->actor)
            continue;
        Instances near = instances_near(proof, (*signal)->step, a->thread, a, 1);
        array_each (later, &near) {
            Phase phase = phase_of(proof, *signal, *later);
            phase.condition = ALL(proof, (*later)->runs, instance_is_earlier(proof, a, *later));
            array_push(proof->arena, ways, {.phase = phase, .second = b, .is_of_write = true});
        }
    }
}

// A bundle of accesses is over when its last one is.
void orderings_add(Proof *proof, Orderings *ways, const DataAccess *first, const Instance *a,
                   const DataAccess *second, const Instance *b) {
    if (access_is_non_coherent(second))
        return;
    if (first->copy) {
        if (proof->rings_hold)
            array_push(proof->arena, ways,
                       {.phase = phase_of(proof, first->copy, a), b, second->copy});
        return;
    }
    if (first->last)
        a = instance_at(proof, first->last, a->thread, a->iterations);
    Ordering way = ordering_between(proof, a, b);
    if (first->is_grouped)
        way.milestones = async_completions(proof, first, a, b);
    if (crosses_proxies(first, second)) {
        add_fenced(proof, ways, way, first->operand->buffer);
        return;
    }
    way.is_of_write = access_writes(first->operand->shape);
    array_push(proof->arena, ways, way);
    if (first->is_grouped && first->unit == UNIT_COPY && proof->rings_hold)
        add_covering_phases(proof, ways, a, b);
}

const Formula *chain_reaches_rank(Proof *proof, const Instance *a, const Term *rank,
                                  Formulas *given) {
    const Formula *reaches_it = proof_bool(proof, false);
    if (!proof->rings_hold)
        return reaches_it;
    Phases pending =
        phases_around(&(Chain){proof, .reach = {1, false}}, a, SIGNAL_ARRIVE, &(Phases){0}, true);
    array_each (phase, &pending)
        array_each (wait, &phase->ring->signals) {
            if ((*wait)->kind != SIGNAL_WAIT)
                continue;
            Wanted wanted = phase_wanted(proof, *wait, NULL, *phase);
            array_push(proof->arena, &wanted.equations, {rank, wanted.instance->thread->rank});
            reaches_it =
                formula_or(proof->logic, reaches_it,
                           ALL(proof, phase->condition, witness_condition(proof, &wanted, given)));
        }
    return reaches_it;
}

static const Formula *claim_at(Proof *proof, const Formula *premise, const Ordering *ways,
                               size_t count, Reach reach) {
    Chain chain = {proof, .reach = reach};
    const Formula *ordered = proof_bool(proof, false);
    for (size_t i = 0; i < count && !formula_is_true(ordered); i++)
        ordered = formula_or(proof->logic, ordered, is_ordered(&chain, &ways[i]));
    return formula_implies(
        proof->logic, ALL(proof, premise, proof_all(proof, chain.given.items, chain.given.count)),
        ordered);
}

bool chain_shows(Proof *proof, const Formula *premise, const Ordering *way) {
    Answer answer = ANSWER_REFUTED;
    for (size_t level = 1; level < COUNT_OF(reaches) && answer == ANSWER_REFUTED; level++)
        if (!reaches[level].is_far)
            answer = proof_ask(proof, proof_bool(proof, true),
                               claim_at(proof, premise, way, 1, reaches[level]), EFFORT_LIGHT);
    return answer == ANSWER_PROVED;
}

// A claim that stays open is often false, and the longest chain settles that for all the others.
bool chain_prove(Proof *proof, const Formula *premise, const Ordering *ways, size_t count,
                 const Formula **refuted) {
    const Formula *truth = proof_bool(proof, true), *claims[COUNT_OF(reaches)] = {0};
    size_t last = proof->rings_hold && proof->signals.count ? COUNT_OF(reaches) - 1 : 0, first = 0;
    *refuted = NULL;
    for (size_t level = 0; level <= last; level++) {
        claims[level] = claim_at(proof, premise, ways, count, reaches[level]);
        Answer answer = proof_ask(proof, truth, claims[level], EFFORT_LIGHT);
        if (answer == ANSWER_PROVED)
            return true;
        if (answer == ANSWER_REFUTED) {
            *refuted = claims[level];
            first = level + 1;
        } else if (level && level < last) {
            level = last - 1;
        }
    }
    for (size_t level = first; level <= last; level++) {
        claims[level] =
            claims[level] ? claims[level] : claim_at(proof, premise, ways, count, reaches[level]);
        Answer answer = proof_ask(proof, truth, claims[level], proof->effort);
        if (answer == ANSWER_PROVED)
            return true;
        *refuted = answer == ANSWER_REFUTED ? claims[level] : NULL;
    }
    return false;
}

void chain_require(Proof *proof, const Step *step, const char *text, const Formula *premise,
                   const Ordering *ways, size_t count) {
    const Formula *refuted;
    if (!proof->doubt.is_final && !formula_is_false(premise) &&
        !chain_prove(proof, premise, ways, count, &refuted))
        proof_fail(proof, step, text, refuted);
}
