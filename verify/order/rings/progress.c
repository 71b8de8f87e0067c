// Shows that waits cannot block each other for ever.
//
// A blocked wait lacks an arrival or a copy, and some other blocked wait holds that up. For each
// pair of rings this bounds how far the second wait's ticket can lie beyond the first's. Blocked
// waits would form a cycle, and there is none if the bounds around every cycle of rings add up to
// less than 0.
//
// A ring that is used once for each tile counts more slowly than one that is used for each step of
// a tile. Its waits are then compared by the ticket of the first step that follows them.
#include "verify/order/rings/rings.h"

enum { MOST_CYCLES = 256 };

// How the signals of one ring can be held up by the waits on another.
typedef struct Link {
    const Signal *wait;   // one that may do so, or NULL if none can
    const Term *distance; // NULL if no bound was found
} Link;

typedef struct Progress {
    Proof *proof;
    Rings rings;
    Link *links; // by the two rings' numbers
    size_t *cycle, cycles;
    bool is_guess, has_failed; // a guess may fail without leaving a doubt
} Progress;

static bool is_needed(const Signal *signal) {
    return signal->kind == SIGNAL_ARRIVE || signal->kind == SIGNAL_COPY;
}

// Any instance that could meet the other's thread.
static const Instance *within_reach(Proof *proof, const Step *step, const Instance *other,
                                    Side side) {
    array_each (meeting, &proof->meetings)
        if (meeting_spans_blocks(*meeting) && (*meeting)->step->actor == step->actor)
            return instance_any(proof, step, side);
    return instance_beside(proof, step, other, side);
}

// Whether of any two sets of threads that meet, one lies within the other or they lie apart.
static bool scopes_nest(const Proof *proof) {
    const Meeting *group = NULL;
    array_each (item, &proof->meetings) {
        const Meeting *meeting = *item;
        if (meeting->kind != MEETING_GROUP)
            continue;
        if (group && (group->count != meeting->count || group->shift != meeting->shift))
            return false;
        group = meeting;
    }
    return true;
}

// A wait holds up its own thread, and those that are to meet it on the way. A chain of meetings
// either stays within a warp, or has a wider one that includes the waiter. If their scopes nest,
// the widest includes both threads.
static const Formula *holds_up(Proof *proof, const Instance *wait, const Instance *signal) {
    Logic *logic = proof->logic;
    const Formula *earlier = instance_is_earlier(proof, wait, signal);
    const Formula *holds = thread_is_same(proof, wait->thread, signal->thread);
    Side side = side_new(proof);
    const SymbolicThread *included = scopes_nest(proof) ? signal->thread : wait->thread;
    array_each (item, &proof->meetings) {
        const Meeting *meeting = *item;
        if (meeting->step->actor != wait->step->actor || formula_is_false(earlier))
            continue;
        bool is_narrow = meeting->kind == MEETING_WARP;
        const Instance *between = is_narrow
                                      ? instance_by(proof, meeting->step, signal->thread, side)
                                      : within_reach(proof, meeting->step, wait, side);
        holds = formula_or(
            logic, holds,
            ALL(proof, between->runs, instance_is_earlier(proof, wait, between),
                formula_not(logic, instance_is_earlier(proof, signal, between)),
                is_narrow ? thread_shares_warp(proof, wait->thread, signal->thread)
                          : ALL(proof, meeting_includes(proof, meeting, between, wait->thread),
                                meeting_includes(proof, meeting, between, included))));
    }
    return ALL(proof, earlier, holds);
}

// Where a wait on the second ring holds up a signal on the first, with both of their phases.
typedef struct Hold {
    const Formula *condition;
    Phase signal, wait; // with times for tickets, where their waits have those
} Hold;

typedef ARRAY(Hold) Holds;

// A signal is due when a wait for its phase is.
static void add_hold(Proof *proof, Holds *holds, Hold hold) {
    bool has_times = false;
    array_each (item, &hold.signal.ring->signals) {
        const Signal *wait = *item;
        if (!wait->time)
            continue;
        has_times = true;
        const Instance *waiter = signal_beside(proof, wait, hold.signal.thread, SIDE_THIRD);
        Hold timed = hold;
        timed.condition = ALL(proof, hold.condition, instance_premise(proof, waiter),
                              phase_is_later_by(proof, hold.signal, phase_of(proof, wait, waiter),
                                                proof_number(proof, 0)));
        timed.signal.ticket = instance_term(waiter, wait->time);
        array_push(proof->arena, holds, timed);
    }
    if (!has_times)
        array_push(proof->arena, holds, hold);
}

static Holds list_holds(Proof *proof, const Ring *from, const Ring *to, Side first, Side second) {
    Holds holds = {0};
    array_each (signal, &from->signals)
        array_each (wait, &to->signals) {
            if (!is_needed(*signal) || (*wait)->kind != SIGNAL_WAIT ||
                (*wait)->step->actor != (*signal)->step->actor)
                continue;
            const Instance *a = instance_any(proof, (*signal)->step, first);
            const Instance *b = within_reach(proof, (*wait)->step, a, second);
            Hold hold = {.signal = phase_of(proof, *signal, a), .wait = phase_of(proof, *wait, b)};
            hold.condition =
                ALL(proof, instance_premise(proof, a), instance_premise(proof, b),
                    formula_nonnegative(proof->logic, hold.wait.ticket), holds_up(proof, b, a));
            if ((*wait)->time)
                hold.wait.ticket = instance_term(b, (*wait)->time);
            if (!formula_is_false(hold.condition))
                add_hold(proof, &holds, hold);
        }
    return holds;
}

// NULL stands for no hold at all.
static bool is_bounded_by(Proof *proof, const Holds *holds, const Term *distance) {
    Logic *logic = proof->logic;
    array_each (hold, holds)
        if (!proof_shows(proof, hold->condition,
                         distance ? formula_le(logic, hold->wait.ticket,
                                               term_add(logic, hold->signal.ticket, distance))
                                  : proof_bool(proof, false)))
            return false;
    return true;
}

static void offer(Proof *proof, Terms *distances, const Term *distance) {
    array_each (known, distances)
        if (*known == distance)
            return;
    array_push(proof->arena, distances, distance);
}

// The distances to the waits just before each signal, where they are the same for all instances.
static Terms guess_distances(Proof *proof, const Ring *from, const Ring *to) {
    Terms distances = {0};
    array_each (signal, &from->signals)
        array_each (wait, &to->signals) {
            if (!is_needed(*signal) || (*wait)->kind != SIGNAL_WAIT ||
                (*wait)->step->actor != (*signal)->step->actor)
                continue;
            const Instance *a = instance_any(proof, (*signal)->step, SIDE_FIRST);
            const Instance *b = instance_any(proof, (*signal)->step, SIDE_SECOND);
            Instances near = instances_near(proof, (*wait)->step, a->thread, a, -1);
            Instances again = instances_near(proof, (*wait)->step, b->thread, b, -1);
            for (size_t i = 0; i < near.count && i < again.count; i++) {
                const Term *distance =
                    term_sub(proof->logic, instance_term(near.items[i], (*wait)->ticket),
                             instance_term(a, (*signal)->ticket));
                if (distance == term_sub(proof->logic,
                                         instance_term(again.items[i], (*wait)->ticket),
                                         instance_term(b, (*signal)->ticket)))
                    offer(proof, &distances, distance);
            }
        }
    offer(proof, &distances, term_scale(proof->logic, to->stages, -1));
    offer(proof, &distances, term_scale(proof->logic, from->stages, -1));
    offer(proof, &distances, proof_number(proof, -1));
    offer(proof, &distances, proof_number(proof, 0));
    // A time counts in the tickets of a third ring.
    array_each (signal, &proof->signals)
        if ((*signal)->ring)
            offer(proof, &distances, term_plus(proof->logic, (*signal)->ring->stages, -1));
    return distances;
}

static Link find_link(Proof *proof, const Ring *from, const Ring *to) {
    Holds holds = list_holds(proof, from, to, SIDE_FIRST, SIDE_SECOND);
    Link link = {0};
    if (is_bounded_by(proof, &holds, NULL))
        return link;
    array_each (wait, &to->signals)
        link.wait = (*wait)->kind == SIGNAL_WAIT ? *wait : link.wait;
    Terms distances = guess_distances(proof, from, to);
    array_each (distance, &distances) {
        const Term *least =
            link.distance ? term_min(proof->logic, link.distance, *distance) : *distance;
        if (least != link.distance && is_bounded_by(proof, &holds, *distance))
            link.distance = least;
    }
    return link;
}

// ---- Cycles

static const Link *link_at(const Progress *progress, size_t from, size_t to) {
    return &progress->links[from * progress->rings.count + to];
}

// That the waits of the cycle do not really hold each other up, once round it. It only gives a
// lead.
static const Formula *cycle_is_broken(const Progress *progress, size_t length) {
    Proof *proof = progress->proof;
    Holds *links = arena_array(proof->arena, Holds, length);
    for (size_t i = 0; i < length; i++)
        links[i] = list_holds(proof, progress->rings.items[progress->cycle[i]],
                              progress->rings.items[progress->cycle[(i + 1) % length]],
                              side_new(proof), side_new(proof));
    const Term **tickets = arena_array(proof->arena, const Term *, length);
    for (size_t i = 0; i < length; i++)
        tickets[i] = term_variable(proof->logic, "ticket", ANY_NATURAL);
    const Formula *is_closed = proof_bool(proof, true);
    for (size_t i = 0; i < length; i++) {
        const Formula *any = proof_bool(proof, false);
        array_each (hold, &links[i])
            any = formula_or(
                proof->logic, any,
                ALL(proof, hold->condition,
                    formula_eq(proof->logic, hold->signal.ticket, tickets[i]),
                    formula_eq(proof->logic, hold->wait.ticket, tickets[(i + 1) % length])));
        is_closed = ALL(proof, is_closed, any);
    }
    return formula_not(proof->logic, is_closed);
}

// Around a cycle whose tickets never rise, they stay the same. In a chain of blocks or ranks, or
// among groups that take turns, each then waits only on a neighbour to one side.
static bool leads_one_way(Proof *proof, const Ring *ring) {
    Logic *logic = proof->logic;
    Holds holds = list_holds(proof, ring, ring, SIDE_FIRST, SIDE_SECOND);
    for (int way = 0; way < 4; way++) {
        bool is_so = true;
        array_each (hold, &holds) {
            const Term *step = way / 2 ? term_sub(logic, hold->wait.rank, hold->signal.rank)
                                       : term_sub(logic, hold->wait.base, hold->signal.base);
            const Formula *is_level = formula_eq(logic, hold->wait.ticket, hold->signal.ticket);
            is_so = is_so && proof_shows(proof, ALL(proof, hold->condition, is_level),
                                         formula_lt(logic, proof_number(proof, 0),
                                                    term_scale(logic, step, way % 2 ? 1 : -1)));
        }
        if (is_so)
            return true;
    }
    return false;
}

static void prove_cycle(Progress *progress, size_t length) {
    Proof *proof = progress->proof;
    const Term *sum = proof_number(proof, 0);
    const Link *link = NULL;
    for (size_t i = 0; i < length; i++) {
        link = link_at(progress, progress->cycle[i], progress->cycle[(i + 1) % length]);
        sum = sum && link->distance ? term_add(proof->logic, sum, link->distance) : NULL;
    }
    if (length == 1 && sum == proof_number(proof, 0) && !progress->is_guess &&
        leads_one_way(proof, progress->rings.items[progress->cycle[0]]))
        return;
    bool is_too_many = ++progress->cycles > MOST_CYCLES;
    if (!is_too_many && sum &&
        proof_shows(proof, proof_bool(proof, true),
                    formula_lt(proof->logic, sum, proof_number(proof, 0))))
        return;
    progress->has_failed = true;
    if (progress->is_guess)
        return;
    if (is_too_many)
        proof_refuse(proof, link->wait->step, "is one of too many waits that depend on each other");
    else
        proof_fail(proof, link->wait->step, "does not hold up what it waits for",
                   cycle_is_broken(progress, length));
}

// Each cycle is found once, from its ring of the least number.
static void extend_cycle(Progress *progress, size_t length) {
    size_t first = progress->cycle[0], last = progress->cycle[length - 1];
    if (link_at(progress, last, first)->wait)
        prove_cycle(progress, length);
    for (size_t next = first + 1; next < progress->rings.count; next++) {
        bool is_new = link_at(progress, last, next)->wait && !progress->proof->doubt.is_final &&
                      !(progress->is_guess && progress->has_failed);
        for (size_t i = 0; i < length; i++)
            is_new &= progress->cycle[i] != next;
        if (is_new && solver_should_stop(progress->proof->solver))
            proof_fail(progress->proof, link_at(progress, last, next)->wait->step, "returns", NULL);
        if (is_new) {
            progress->cycle[length] = next;
            extend_cycle(progress, length + 1);
        }
    }
}

static bool has_no_cycle(Proof *proof, Rings rings, bool is_guess) {
    Progress progress = {proof, rings, arena_array(proof->arena, Link, rings.count * rings.count),
                         .cycle = arena_array(proof->arena, size_t, rings.count),
                         .is_guess = is_guess};
    for (size_t i = 0; i < rings.count * rings.count && !proof->doubt.is_final; i++)
        progress.links[i] =
            find_link(proof, rings.items[i / rings.count], rings.items[i % rings.count]);
    for (size_t first = 0; first < rings.count && !proof->doubt.is_final; first++) {
        progress.cycle[0] = first;
        extend_cycle(&progress, 1);
    }
    return !progress.has_failed;
}

// ---- Times

// The ticket of the first wait on another ring, in a loop that comes next; or NULL.
static const Term *next_inner_ticket(Proof *proof, const Signal *wait) {
    unsigned depth = nest_depth(wait->step->nest);
    array_each (item, &proof->signals) {
        const Signal *inner = *item;
        const Step *step = inner->step;
        if (inner->kind != SIGNAL_WAIT || inner->ring == wait->ring || !depth ||
            step->position < wait->step->position || nest_depth(step->nest) <= depth ||
            step_shared_depth(step, wait->step) != depth)
            continue;
        const Term *ticket = inner->ticket;
        for (const Nest *nest = step->nest; nest->depth > depth; nest = nest->outer)
            if (term_atom(nest->iteration))
                ticket =
                    term_replace(proof->logic, ticket, nest->iteration, proof_number(proof, 0));
        return ticket;
    }
    return NULL;
}

// All the waits of a ring get a time, or none does.
static bool guess_times(Proof *proof, const Ring *ring) {
    bool has_any = false;
    array_each (signal, &ring->signals)
        if ((*signal)->kind == SIGNAL_WAIT && !next_inner_ticket(proof, *signal))
            return false;
    array_each (signal, &ring->signals)
        if ((*signal)->kind == SIGNAL_WAIT) {
            (*signal)->time = next_inner_ticket(proof, *signal);
            has_any = true;
        }
    return has_any;
}

void rings_prove_progress(Proof *proof, Rings rings) {
    bool has_times = false;
    array_each (ring, &rings)
        has_times |= guess_times(proof, *ring);
    if (has_times && has_no_cycle(proof, rings, true))
        return;
    array_each (signal, &proof->signals)
        (*signal)->time = NULL;
    has_no_cycle(proof, rings, false);
}
