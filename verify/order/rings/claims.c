// The claims by which every run keeps to the tickets and seats.
#include "verify/order/rings/rings.h"

// One signal, at any instance.
typedef struct Subject {
    Proof *proof;
    const Signal *signal;
    const Instance *instance;
    const Formula *premise;
    Phase phase;
} Subject;

static Subject subject_of(Proof *proof, const Signal *signal) {
    const Instance *a = instance_any(proof, signal->step, SIDE_FIRST);
    return (Subject){proof, signal, a, instance_premise(proof, a), phase_of(proof, signal, a)};
}

static void require(const Subject *s, const char *text, const Formula *premise,
                    const Formula *conclusion) {
    proof_require(s->proof, s->signal->step, text, ALL(s->proof, s->premise, premise), conclusion);
}

static void require_chain(const Subject *s, const char *text, const Formula *premise,
                          Ordering way) {
    chain_require(s->proof, s->signal->step, text, ALL(s->proof, s->premise, premise), &way, 1);
}

static Phase lap_before(const Subject *s) {
    Phase before = s->phase;
    before.ticket = term_sub(s->proof->logic, before.ticket, before.ring->stages);
    return before;
}

// ---- Labels and seats

static void prove_label(const Subject *s) {
    Proof *proof = s->proof;
    Logic *logic = proof->logic;
    const Signal *signal = s->signal;
    const Ring *ring = signal->ring;
    const Term *zero = proof_number(proof, 0), *ticket = s->phase.ticket;
    const Term *stage = term_scale(logic, term_mod(logic, ticket, ring->stages), ring->stride);
    const Formula *truth = proof_bool(proof, true);
    require(s, "uses the stages of a ring in turn", truth,
            ALL(proof, formula_lt(logic, zero, ring->stages),
                formula_eq(logic, instance_term(s->instance, signal->key),
                           term_add(logic, s->phase.base, stage))));
    if (signal->kind == SIGNAL_WAIT)
        ticket = term_add(logic, ticket, ring->lead);
    require(s, "counts phases from the first", truth,
            ALL(proof, formula_nonnegative(logic, ticket), formula_nonnegative(logic, ring->lead)));
    if (ring->medium == MEDIUM_SEMAPHORE)
        require(s, "keeps its semaphore's count within an int", truth,
                formula_lt(logic, term_add(logic, s->phase.ticket, ring->lead),
                           proof_number(proof, INT32_MAX)));
    if (signal->parity)
        require(s, "has the parity of its phase", truth,
                proof_is_multiple(proof,
                                  term_sub(logic, instance_term(s->instance, signal->parity),
                                           term_div(logic, s->phase.ticket, ring->stages)),
                                  proof_number(proof, 2)));
    require(s, "agrees with the others on how many arrive", truth,
            ALL(proof, formula_lt(logic, zero, ring->arrivals),
                formula_eq(logic, ring->arrivals,
                           signal->arrivals ? instance_term(s->instance, signal->arrivals)
                                            : ring->arrivals)));
    if (signal->kind == SIGNAL_ARRIVE)
        require(s, "is one of the arrivals that its phase expects", truth,
                formula_below(logic, instance_term(s->instance, signal->seat), ring->arrivals));
}

// Only the waits on a semaphore take something, so only they must differ as arrivals do.
static void prove_pair(const Subject *s, const Signal *other) {
    Proof *proof = s->proof;
    Logic *logic = proof->logic;
    const Signal *signal = s->signal;
    const Instance *b = signal_beside(proof, other, s->instance->thread, SIDE_SECOND);
    const Formula *premise = instance_premise(proof, b);
    Phase theirs = phase_of(proof, other, b);
    require(s, "keeps to the objects of its own ring",
            ALL(proof, premise, signals_share_object(proof, signal, s->instance, other, b)),
            ALL(proof, proof_bool(proof, signal->ring == other->ring),
                formula_eq(logic, s->phase.base, theirs.base)));
    premise =
        ALL(proof, premise, phase_is_later_by(proof, s->phase, theirs, proof_number(proof, 0)));
    if (signal->kind == SIGNAL_ARRIVE && other->kind == SIGNAL_ARRIVE)
        require(s, "is one of the arrivals that its phase expects",
                ALL(proof, premise,
                    formula_eq(logic, instance_term(s->instance, signal->seat),
                               instance_term(b, other->seat))),
                instance_is_same(proof, s->instance, b));
    if (signal->kind == SIGNAL_WAIT && other->kind == SIGNAL_WAIT &&
        signal->medium == MEDIUM_SEMAPHORE)
        require(s, "takes a post of its own", premise, instance_is_same(proof, s->instance, b));
}

static void prove_filled(const Subject *s) {
    Proof *proof = s->proof;
    Logic *logic = proof->logic;
    const Ring *ring = s->signal->ring;
    Wide last = ring->arrivals->range.high - 1;
    const Term *seat = term_variable(logic, "seat", (Interval){0, last > 0 ? last : 0});
    const Formula *is_filled = proof_bool(proof, false);
    Formulas given = {0};
    array_each (signal, &ring->signals) {
        if ((*signal)->kind != SIGNAL_ARRIVE)
            continue;
        Wanted wanted = phase_wanted(proof, *signal, NULL, s->phase);
        array_push(proof->arena, &wanted.equations,
                   {seat, instance_term(wanted.instance, (*signal)->seat)});
        is_filled = formula_or(logic, is_filled, witness_condition(proof, &wanted, &given));
    }
    require(s, "gets all the arrivals that it waits for",
            ALL(proof, proof_all(proof, given.items, given.count),
                formula_nonnegative(logic, s->phase.ticket),
                formula_lt(logic, seat, ring->arrivals)),
            is_filled);
}

// ---- Order

// If each wait comes after one for the ticket before its own, then by induction it comes after the
// ends of all smaller tickets. That spares every later chain the remainders.
static void find_order(Proof *proof, Ring *ring) {
    ring->is_in_order = ring->stages != proof_number(proof, 1);
    array_each (signal, &ring->signals) {
        if ((*signal)->kind != SIGNAL_WAIT || !ring->is_in_order)
            continue;
        Subject s = subject_of(proof, *signal);
        Ordering way = {.phase = s.phase, .second = s.instance};
        way.phase.ticket = term_plus(proof->logic, s.phase.ticket, -1);
        ring->is_in_order = chain_shows(
            proof, ALL(proof, s.premise, formula_nonnegative(proof->logic, way.phase.ticket)),
            &way);
    }
}

// `right phase` for an arrival or a copy, and `not early` for a wait, which could otherwise pass on
// the phase before that.
static void prove_after_last_phase(const Subject *s) {
    if (s->signal->kind == SIGNAL_WAIT && s->signal->ring->is_in_order)
        return;
    Phase before = lap_before(s);
    require_chain(s,
                  s->signal->kind == SIGNAL_WAIT ? "cannot pass a lap early"
                                                 : "counts toward the right phase",
                  formula_nonnegative(s->proof->logic, before.ticket),
                  (Ordering){.phase = before, .second = s->instance});
}

// The next phase lacks one arrival until the wait has passed.
static bool is_held_by_seat(const Subject *s, const Term *seat, const Formula **refuted) {
    Proof *proof = s->proof;
    const Ring *ring = s->signal->ring;
    array_each (item, &ring->signals) {
        const Signal *signal = *item;
        if (signal->kind != SIGNAL_ARRIVE)
            continue;
        const Instance *b = signal_beside(proof, signal, s->instance->thread, SIDE_SECOND);
        Ordering way = ordering_between(proof, s->instance, b);
        const Formula *premise =
            ALL(proof, s->premise, instance_premise(proof, b),
                phase_is_later_by(proof, s->phase, phase_of(proof, signal, b), ring->stages),
                formula_eq(proof->logic, instance_term(b, signal->seat), seat));
        if (!formula_is_false(premise) && !chain_prove(proof, premise, &way, 1, refuted))
            return false;
    }
    return true;
}

static void prove_not_lapped(const Subject *s) {
    Proof *proof = s->proof;
    const Ring *ring = s->signal->ring;
    const Formula *refuted = NULL, *later;
    if (proof->doubt.is_final || is_held_by_seat(s, proof_number(proof, 0), &refuted))
        return;
    array_each (item, &ring->signals) {
        const Signal *signal = *item;
        if (signal->kind != SIGNAL_ARRIVE)
            continue;
        const Term *seat = signal->step->actor == s->signal->step->actor
                               ? instance_term(s->instance, signal->seat)
                               : signal->first_seat;
        if (seat != proof_number(proof, 0) &&
            proof_shows(proof, s->premise, formula_below(proof->logic, seat, ring->arrivals)) &&
            is_held_by_seat(s, seat, &later))
            return;
    }
    proof_fail(proof, s->signal->step, "cannot be overtaken by the next phase", refuted);
}

// A semaphore's n-th wait takes its n-th post if the posts are in order, and the waits too.
static void prove_in_line(const Subject *s) {
    Proof *proof = s->proof;
    Logic *logic = proof->logic;
    const Ring *ring = s->signal->ring;
    const Formula *has_one_before = proof_bool(proof, false);
    Formulas given = {0};
    array_each (item, &ring->signals) {
        const Signal *other = *item;
        if (other->kind != s->signal->kind)
            continue;
        const Instance *b = signal_beside(proof, other, s->instance->thread, SIDE_SECOND);
        Phase theirs = phase_of(proof, other, b);
        require_chain(
            s, "is in order with the others on its semaphore",
            ALL(proof, instance_premise(proof, b), phase_leads_to(proof, theirs, lap_before(s))),
            ordering_between(proof, b, s->instance));
        if (other->kind != SIGNAL_WAIT)
            continue;
        const SymbolicThread *own =
            other->step->actor == s->signal->step->actor ? s->instance->thread : NULL;
        Wanted wanted = phase_wanted(proof, other, own, lap_before(s));
        has_one_before =
            formula_or(logic, has_one_before, witness_condition(proof, &wanted, &given));
    }
    if (s->signal->kind == SIGNAL_WAIT)
        require(s, "takes the post that it is meant for",
                ALL(proof, proof_all(proof, given.items, given.count),
                    formula_nonnegative(logic, term_add(logic, lap_before(s).ticket, ring->lead))),
                has_one_before);
}

static void prove_order(const Subject *s) {
    bool is_wait = s->signal->kind == SIGNAL_WAIT;
    switch (s->signal->medium) {
    case MEDIUM_SEMAPHORE: prove_in_line(s); break;
    case MEDIUM_NAMED:
        if (!is_wait)
            prove_after_last_phase(s);
        break;
    case MEDIUM_MBARRIER:
        prove_after_last_phase(s);
        if (is_wait)
            prove_not_lapped(s);
        break;
    }
}

// ---- The whole

static void prove_pairs(const Subject *s) {
    array_each (other, &s->proof->signals) {
        if ((*other)->ring)
            prove_pair(s, *other);
        if (*other == s->signal)
            break;
    }
}

static void prove_waits_filled(const Subject *s) {
    if (s->signal->kind == SIGNAL_WAIT)
        prove_filled(s);
}

static void each_subject(Proof *proof, void (*prove)(const Subject *s)) {
    array_each (signal, &proof->signals)
        if ((*signal)->ring && !proof->doubt.is_final) {
            Subject subject = subject_of(proof, *signal);
            prove(&subject);
        }
}

void rings_prove(Proof *proof) {
    array_each (signal, &proof->signals)
        if (!step_is_exact((*signal)->step))
            proof_refuse(proof, (*signal)->step, "lies in a loop whose iterations are not known");
    Rings rings = proof->doubt.is_final ? (Rings){0} : rings_guess(proof);
    if (proof->doubt.is_final)
        return;
    array_each (ring, &rings)
        ring_guess_seats(proof, *ring);
    proof->rings_hold = true;
    each_subject(proof, prove_label);
    each_subject(proof, prove_pairs);
    each_subject(proof, prove_waits_filled);
    mbarriers_prove_set_up(proof);
    mbarriers_prove_bytes(proof);
    array_each (ring, &rings)
        if (!proof->doubt.is_final)
            find_order(proof, *ring);
    each_subject(proof, prove_order);
    mbarriers_prove_lifetimes(proof);
    rings_prove_progress(proof, rings);
    proof->rings_hold = !proof->doubt.reason;
}
