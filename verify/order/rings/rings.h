// Mbarriers, named barriers and semaphores, as rings of objects that are used in turn.
//
// Each signal gets a ticket: its object's phase, times the stages, plus the object's place in the
// ring. Each arrival also gets a seat among those that complete a phase. Both are guessed, and the
// claims show that every run keeps to them. That gives one edge: an arrival or a copy happens
// before each wait on its object whose ticket is no smaller.
//
// The claims may use that edge. The first event of a run to depart from its ticket follows a chain
// of events that kept to theirs, and so cannot depart. All the claims stand or fall together.
#pragma once

#include "verify/order/events.h"

struct Ring {
    size_t number;
    Medium medium;
    BufferId buffer;
    const Term *stages;
    Wide stride;          // between the keys of neighbouring stages
    const Term *arrivals; // that complete a phase
    const Term *lead;     // how far below 0 the tickets of waits start
    bool is_in_order;     // each wait comes after the ends of all smaller tickets, at any stage
    ARRAY(Signal *) signals;
};

typedef ARRAY(Ring *) Rings;

// One phase of one object, as some instance names it.
typedef struct Phase {
    const Ring *ring;
    const SymbolicThread *thread; // whose block an mbarrier or a named barrier belongs to
    const Term *rank, *base, *ticket;
    const Formula *condition; // under which it is meant
} Phase;

// ---- tickets.c and seats.c

// Sorts the signals into rings, and guesses their tickets.
Rings rings_guess(Proof *proof);
void ring_guess_seats(Proof *proof, Ring *ring);
// That two instances of signals use the same object.
const Formula *signals_share_object(Proof *proof, const Signal *first, const Instance *a,
                                    const Signal *second, const Instance *b);
// Any instance that could use the same object as the other.
const Instance *signal_beside(Proof *proof, const Signal *signal, const SymbolicThread *other,
                              Side side);

// ---- chains.c

// That something is over before an instance starts: one of the milestones, or else the phase.
typedef struct Ordering {
    Milestones milestones;
    Phase phase; // if it has a ring
    const Instance *second;
    const Signal *copy;       // that the second starts, if it is one
    const Formula *condition; // under which the second runs, or NULL if the premise says so
    bool is_of_write;         // which the arrival of a thread's cp.async does not release
} Ordering;

typedef ARRAY(Ordering) Orderings;

Phase phase_of(Proof *proof, const Signal *signal, const Instance *instance);
// That the two are phases of the same ring of objects, with the second's ticket that much later.
const Formula *phase_is_later_by(Proof *proof, Phase first, Phase second, const Term *distance);
// That they are phases of one object, and the first is no later.
const Formula *phase_leads_to(Proof *proof, Phase first, Phase second);
// That the first has ended once a wait has passed on the second.
const Formula *phase_ends_by(Proof *proof, Phase first, Phase second);
// The thread that runs the signal on behalf of another, such as the first lane of its warp.
const SymbolicThread *signal_delegate(Proof *proof, const Signal *signal,
                                      const SymbolicThread *thread);
// Asks for an instance of the signal at that phase, by the thread or, if that is NULL, by any.
Wanted phase_wanted(Proof *proof, const Signal *signal, const SymbolicThread *thread, Phase phase);
Ordering ordering_between(Proof *proof, const Instance *a, const Instance *b);
// Adds the ways in which the first access may be over before the second starts.
void orderings_add(Proof *proof, Orderings *ways, const DataAccess *first, const Instance *a,
                   const DataAccess *second, const Instance *b);
// A condition under which a thread of that rank waits for a phase that cannot end before the
// instance. `given` gains the definitions of the new variables in it.
const Formula *chain_reaches_rank(Proof *proof, const Instance *a, const Term *rank,
                                  Formulas *given);
// For a guess, which may fail without harm.
bool chain_shows(Proof *proof, const Formula *premise, const Ordering *way);
// Proves that one of the orderings holds, by ever longer chains. If that fails, `refuted` is the
// claim that the solver refuted, or NULL.
bool chain_prove(Proof *proof, const Formula *premise, const Ordering *ways, size_t count,
                 const Formula **refuted);
// The same, and leaves a doubt if it fails.
void chain_require(Proof *proof, const Step *step, const char *text, const Formula *premise,
                   const Ordering *ways, size_t count);

// ---- peers.c

// A condition under which an arrival after the first leads to a wait before the second, where a
// thread or an iteration picks the object of either. `given` gains what they are chosen to be.
const Formula *peers_order(Proof *proof, const Instance *a, const Instance *b, Formulas *given);

// ---- claims.c, mbarriers.c and progress.c

// Proves that the signals keep to their tickets, and that every wait returns.
void rings_prove(Proof *proof);
// Each mbarrier in a buffer of data is set up once, before its use.
void mbarriers_prove_set_up(Proof *proof);
// Its bytes hold no data while it is in use, and it is not invalidated either.
void mbarriers_prove_lifetimes(Proof *proof);
// Each phase gets the bytes that it expects.
void mbarriers_prove_bytes(Proof *proof);
void rings_prove_progress(Proof *proof, Rings rings);
