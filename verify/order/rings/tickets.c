// Guesses each signal's ring and ticket: from an index of the form `item % stages`, or by counting
// the signals that its thread has given before. Nothing here is trusted.
#include "verify/order/rings/rings.h"
#include "verify/solve/logic/interval.h"

const Instance *signal_beside(Proof *proof, const Signal *signal, const SymbolicThread *other,
                              Side side) {
    bool is_global = signal->medium != MEDIUM_NAMED &&
                     proof_buffer(proof, signal->buffer)->space == SPACE_GLOBAL;
    return instance_by(proof, signal->step,
                       thread_beside(proof, signal->step->actor, is_global ? NULL : other, side),
                       side);
}

const Formula *signals_share_object(Proof *proof, const Signal *first, const Instance *a,
                                    const Signal *second, const Instance *b) {
    Logic *logic = proof->logic;
    bool is_named = first->medium == MEDIUM_NAMED;
    if (first->medium != second->medium || (!is_named && first->buffer != second->buffer))
        return proof_bool(proof, false);
    return ALL(
        proof, formula_eq(logic, instance_term(a, first->key), instance_term(b, second->key)),
        !is_named && proof_buffer(proof, first->buffer)->space == SPACE_GLOBAL
            ? formula_eq(logic, instance_term(a, first->rank), instance_term(b, second->rank))
            : thread_shares_block(proof, a->thread, b->thread));
}

static bool holds_at(Proof *proof, const Signal *signal, const Formula *formula) {
    const Instance *a = instance_any(proof, signal->step, SIDE_FIRST);
    return proof_shows(proof, instance_premise(proof, a), instance_formula(a, formula));
}

// ---- Rings

// A key as base + stride * (item % stages).
typedef struct Wrap {
    const Atom *lap; // item / stages, or NULL if the key has no such form
    const Term *base;
    Wide stride;
} Wrap;

// 0 if they have none of the step's iterations, and otherwise the depth of the innermost.
static unsigned deepest_iteration(const Step *step, VariableSet variables) {
    for (const Nest *nest = step->nest; nest; nest = nest->outer)
        for (uint32_t i = 0; i < variables.count; i++)
            if (variables.items[i]->term == nest->iteration)
                return nest->depth;
    return 0;
}

static Wrap wrap_of(Proof *proof, const Signal *signal) {
    Logic *logic = proof->logic;
    Atoms atoms = term_atoms(logic, signal->key);
    for (size_t i = atoms.count; i-- > 0;) {
        const Atom *lap = atoms.items[i];
        const Term *slope, *rest;
        if (lap->kind != ATOM_DIV || !deepest_iteration(signal->step, lap->left->variables))
            continue;
        slope = term_quotient(logic, term_quotient(logic, signal->key, lap->term, &rest),
                              lap->right, &rest);
        if (slope->count || slope->constant >= 0 || rest != proof_number(proof, 0))
            continue;
        const Term *stage = term_sub(logic, lap->left, term_mul(logic, lap->right, lap->term));
        return (Wrap){lap, term_add(logic, signal->key, term_mul(logic, slope, stage)),
                      -slope->constant};
    }
    return (Wrap){0};
}

static bool may_share(Proof *proof, const Signal *first, const Signal *second) {
    const Instance *a = instance_any(proof, first->step, SIDE_FIRST);
    const Instance *b = signal_beside(proof, second, a->thread, SIDE_SECOND);
    return !proof_shows(
        proof, ALL(proof, instance_premise(proof, a), instance_premise(proof, b)),
        formula_not(proof->logic, signals_share_object(proof, first, a, second, b)));
}

// Rings of one shape that start apart are meant to be apart, so it is a fault if they are not.
static bool belongs_to(Proof *proof, const Signal *signal, const Ring *ring) {
    Wrap own = wrap_of(proof, signal), theirs = wrap_of(proof, ring->signals.items[0]);
    const Instance *a = instance_any(proof, signal->step, SIDE_FIRST);
    if (own.lap && theirs.lap && own.stride == theirs.stride && own.base != theirs.base &&
        instance_term(a, own.base) == own.base)
        return false;
    array_each (other, &ring->signals)
        if (may_share(proof, signal, *other))
            return true;
    return false;
}

static void join_ring(Proof *proof, Rings *rings, Signal *signal) {
    Wrap wrap = wrap_of(proof, signal);
    array_each (ring, rings)
        if (!signal->ring && belongs_to(proof, signal, *ring))
            signal->ring = *ring;
    if (!signal->ring) {
        Ring ring = {rings->count, signal->medium, signal->buffer,
                     wrap.lap ? wrap.lap->right : proof_number(proof, 1),
                     .stride = wrap.lap ? wrap.stride : 1};
        signal->ring = arena_copy(proof->arena, &ring, 1, sizeof ring);
        array_push(proof->arena, rings, signal->ring);
    }
    Ring *ring = signal->ring;
    signal->base = wrap.lap && wrap.stride == ring->stride  ? wrap.base
                   : ring->stages == proof_number(proof, 1) ? signal->key
                                                            : ring->signals.items[0]->base;
    array_push(proof->arena, &ring->signals, signal);
}

// The finest wrap says most about a ring, so it comes first.
static Rings sort_into_rings(Proof *proof) {
    Rings rings = {0};
    for (;;) {
        Signal *next = NULL;
        Wide finest = UNBOUNDED;
        array_each (signal, &proof->signals) {
            if ((*signal)->ring || !signal_has_ticket(*signal))
                continue;
            Wrap wrap = wrap_of(proof, *signal);
            Wide stride = wrap.lap ? wrap.stride : UNBOUNDED - 1;
            next = stride < finest ? *signal : next;
            finest = wide_min(stride, finest);
        }
        if (!next)
            return rings;
        join_ring(proof, &rings, next);
    }
}

// ---- Counting

// The iterations of one loop in which a step runs.
typedef struct Stretch {
    const Term *first, *end;
} Stretch;

static Stretch stretch_of(Proof *proof, const Step *step, unsigned depth) {
    Logic *logic = proof->logic;
    const Nest *nest = step_nest(step, depth);
    Stretch stretch = {proof_number(proof, 0), nest->count ? nest->count : proof_number(proof, 1)};
    Formulas conjuncts = formula_conjuncts(logic, path_since(logic, step->path, nest->top));
    array_each (conjunct, &conjuncts) {
        const Term *bound = (*conjunct)->term;
        if (!bound || !term_atom(nest->iteration) ||
            deepest_iteration(step, bound->variables) != depth)
            continue;
        Wide slope = term_unit_slope(logic, bound, nest->iteration);
        const Term *edge = term_sub(logic, nest->iteration, term_scale(logic, bound, slope));
        if (slope > 0)
            stretch.first = term_max(logic, stretch.first, edge);
        if (slope < 0)
            stretch.end = term_min(logic, stretch.end, term_plus(logic, edge, 1));
    }
    return stretch;
}

// The term, or the bound where it would lie below that.
static const Term *at_least(Proof *proof, const Signal *signal, const Term *term,
                            const Term *bound) {
    return holds_at(proof, signal, formula_le(proof->logic, bound, term))
               ? term
               : term_max(proof->logic, term, bound);
}

// 1 or 0.
static const Term *indicator(Proof *proof, const Signal *signal, const Formula *condition) {
    Logic *logic = proof->logic;
    if (holds_at(proof, signal, condition) ||
        holds_at(proof, signal, formula_not(logic, condition)))
        return proof_number(proof, holds_at(proof, signal, condition));
    return term_ite(logic, condition, proof_number(proof, 1), proof_number(proof, 0));
}

// How often the signal's thread has run the other before it. Loops that choose the object, which
// `object` names, run once for each.
static const Term *count_earlier(Proof *proof, const Signal *signal, const Signal *other,
                                 const Term *object) {
    Logic *logic = proof->logic;
    const Step *step = other->step;
    const Term *zero = proof_number(proof, 0), *each = proof_number(proof, 1);
    const Term *count = proof_number(proof, step->position < signal->step->position);
    unsigned shared = step_shared_depth(step, signal->step);
    for (const Nest *nest = step->nest; nest && (shared || count != zero); nest = nest->outer) {
        if (term_atom(nest->iteration) && term_mentions(object, nest->iteration))
            continue;
        Stretch stretch = stretch_of(proof, step, nest->depth);
        const Term *length =
            at_least(proof, signal, term_sub(logic, stretch.end, stretch.first), zero);
        const Term *done = term_sub(logic, nest->iteration, stretch.first);
        if (nest->depth > shared) {
            count = term_mul(logic, count, length);
        } else if (other == signal || holds_at(proof, signal, formula_below(logic, done, length))) {
            count = term_add(logic, term_mul(logic, done, each), count);
        } else {
            count = term_mul(logic, count,
                             indicator(proof, signal, formula_below(logic, done, length)));
            done = term_min(logic, at_least(proof, signal, done, zero), length);
            count = term_add(logic, term_mul(logic, done, each), count);
        }
        each = term_mul(logic, each, length);
    }
    Formulas conjuncts = formula_conjuncts(logic, step->path->whole);
    array_each (conjunct, &conjuncts)
        *conjunct =
            deepest_iteration(step, (*conjunct)->variables) ? proof_bool(proof, true) : *conjunct;
    return count == zero ? zero
                         : term_mul(logic, count,
                                    indicator(proof, signal,
                                              proof_all(proof, conjuncts.items, conjuncts.count)));
}

// The signals of its kind that its thread has given before it, on its ring or on its own object.
static const Term *count_signals(Proof *proof, const Signal *signal, bool on_object) {
    Logic *logic = proof->logic;
    const Term *count = proof_number(proof, 0), *object = on_object ? signal->key : signal->base;
    array_each (item, &signal->ring->signals) {
        const Signal *other = *item;
        const Term *theirs = on_object ? other->key : other->base;
        if (other->kind != signal->kind || other->step->actor != signal->step->actor ||
            other->rank != signal->rank ||
            (theirs != object && (deepest_iteration(other->step, theirs->variables) ||
                                  deepest_iteration(signal->step, object->variables))))
            continue;
        // Which object each uses may depend on the thread.
        const Term *is_same = indicator(proof, signal, formula_eq(logic, theirs, object));
        if (is_same != proof_number(proof, 0))
            count = term_add(logic, count,
                             term_mul(logic, is_same, count_earlier(proof, signal, other, object)));
    }
    return count;
}

// ---- Tickets

// A wait on an mbarrier may be a lap behind, and pass at once in the first.
static const Term *match_parity(Proof *proof, const Signal *wait, const Term *counted,
                                const Term *read_off) {
    Logic *logic = proof->logic;
    const Term *stages = wait->ring->stages, *two = proof_number(proof, 2), *behind = NULL;
    const Term *tickets[] = {counted, read_off};
    for (size_t i = 0; i < COUNT_OF(tickets); i++) {
        behind = term_mod(logic, term_sub(logic, wait->parity, term_div(logic, tickets[i], stages)),
                          two);
        for (Wide laps = 0; laps < 2; laps++)
            if (holds_at(proof, wait, formula_eq(logic, behind, proof_number(proof, laps))))
                return term_sub(logic, tickets[i], term_scale(logic, stages, laps));
    }
    return term_sub(logic, read_off, term_mul(logic, stages, behind));
}

// An arrival may give the parity of its phase, for a wait to name. The claims about the arrival
// show what that is. Returns the arrival, or NULL.
static const Signal *read_token(Proof *proof, Signal *wait) {
    Logic *logic = proof->logic;
    array_each (item, &wait->ring->signals) {
        const Signal *arrival = *item;
        const Step *step = arrival->step;
        const Term *token = step->stmt->effects->outputs.count ? step->outputs[0] : NULL;
        if (!token || !arrival->ticket || !term_atom(token) ||
            !term_mentions(wait->parity, token) ||
            step_shared_depth(step, wait->step) != nest_depth(step->nest))
            continue;
        const Term *phase = term_div(logic, arrival->ticket, wait->ring->stages);
        wait->parity = term_replace(logic, wait->parity, token,
                                    term_mod(logic, phase, proof_number(proof, 2)));
        return arrival;
    }
    return NULL;
}

static const Term *guess_ticket(Proof *proof, Signal *signal) {
    Logic *logic = proof->logic;
    const Signal *arrival = signal->parity ? read_token(proof, signal) : NULL;
    if (arrival)
        return arrival->ticket;
    const Ring *ring = signal->ring;
    const Term *stages = ring->stages, *count = count_signals(proof, signal, false);
    const Term *stage = term_div(logic, term_sub(logic, signal->key, signal->base),
                                 proof_number(proof, ring->stride));
    Wrap wrap = wrap_of(proof, signal);
    const Term *lap = wrap.lap ? wrap.lap->term : count_signals(proof, signal, true);
    const Term *read_off = term_add(logic, stage, term_mul(logic, stages, lap)), *ticket = NULL;
    static const Wide shifts[] = {0, -1, 1};
    for (size_t i = 0; i < COUNT_OF(shifts) && !ticket; i++) {
        const Term *shifted = term_add(logic, read_off, term_scale(logic, stages, shifts[i]));
        ticket = holds_at(proof, signal, formula_eq(logic, shifted, count)) ? shifted : NULL;
    }
    if (!ticket)
        ticket = holds_at(proof, signal, formula_eq(logic, stage, term_mod(logic, count, stages)))
                     ? count
                     : read_off;
    if (signal->parity)
        return match_parity(proof, signal, ticket, read_off);
    return signal->kind == SIGNAL_WAIT ? term_sub(logic, ticket, ring->lead) : ticket;
}

// The arrival that expects a copy's bytes is mostly the last one on its object, in the same loops.
// Otherwise they are expected apart, and it is the next.
static void find_owner(Proof *proof, Signal *copy) {
    array_each (item, &proof->signals) {
        const Signal *other = *item;
        const Step *step = other->step;
        bool is_behind = step->position < copy->step->position;
        if (other->kind == SIGNAL_ARRIVE && other->ring == copy->ring &&
            step->actor == copy->step->actor &&
            step_shared_depth(step, copy->step) == nest_depth(step->nest) &&
            (is_behind ? other->bytes && !copy->is_extra : !copy->owner) &&
            holds_at(
                proof, copy,
                ALL(proof, step->path->whole, formula_eq(proof->logic, other->key, copy->key))))
            copy->owner = other;
    }
    if (!copy->owner) {
        proof_refuse(proof, copy->step, "has no arrival in its own thread that expects its bytes");
        return;
    }
    copy->base = copy->owner->base;
    copy->ticket = copy->owner->ticket;
}

// A semaphore's waits first take what its `init` gives.
static const Term *guess_lead(Proof *proof, const Ring *ring) {
    if (ring->medium != MEDIUM_SEMAPHORE)
        return ring->medium == MEDIUM_MBARRIER ? ring->stages : proof_number(proof, 0);
    const Term *credits =
        execution_uniform_init(proof->execution, proof_buffer(proof, ring->buffer));
    if (!credits)
        proof_refuse(proof, ring->signals.items[0]->step,
                     "uses semaphores that do not all start from one known count");
    return credits ? term_mul(proof->logic, credits, ring->stages) : ring->stages;
}

Rings rings_guess(Proof *proof) {
    Rings rings = sort_into_rings(proof);
    array_each (ring, &rings)
        (*ring)->lead = guess_lead(proof, *ring);
    array_each (item, &proof->signals) {
        Signal *signal = *item;
        if (signal->medium == MEDIUM_NAMED && signal->kind == SIGNAL_WAIT) {
            signal->base = signal->owner->base;
            signal->ticket = signal->owner->ticket;
        } else if (signal->kind == SIGNAL_ARRIVE || signal->kind == SIGNAL_WAIT) {
            signal->ticket = guess_ticket(proof, signal);
        }
    }
    array_each (signal, &proof->signals)
        if ((*signal)->kind == SIGNAL_COPY)
            find_owner(proof, *signal);
    return rings;
}
