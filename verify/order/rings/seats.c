// Guesses which threads give each signal, and a seat for each arrival, from one example of it.
// Nothing here is trusted.
#include "verify/order/rings/rings.h"
#include "verify/solve/logic/interval.h"

enum { MOST_THREADS = 1024, WARP_GROUP_SIZE = 128 };

static Wide value_at(Valuation *point, const Term *term) {
    Wide value = 0;
    return valuation_term(point, term, &value) ? value : 0;
}

// An elected thread stands for its team, its warp group or its warp.
static void guess_spacing(Proof *proof, Signal *signal, const Instance *a, Valuation *example) {
    static const Wide spacings[] = {MOST_THREADS, WARP_GROUP_SIZE, WARP_SIZE};
    const Term *member = a->thread->member;
    signal->spacing = 1;
    for (size_t i = 0; example && i < COUNT_OF(spacings) && signal->spacing == 1; i++) {
        Wide lane = value_at(example, member) % spacings[i];
        if (proof_shows(proof, instance_premise(proof, a),
                        proof_is_multiple(proof, term_plus(proof->logic, member, -lane),
                                          proof_number(proof, spacings[i])))) {
            signal->spacing = spacings[i];
            signal->lane = lane;
        }
    }
}

// How many threads arrive with the example, in the same iterations.
static Wide count_companions(Proof *proof, const Signal *signal, const Instance *a,
                             Valuation *example) {
    const Term *place = side_variable(proof, SIDE_SECOND, proof->any_natural);
    const Instance *b =
        instance_at(proof, a->step, thread_member(proof, a->thread, place), a->iterations);
    const Formula *joins =
        ALL(proof, b->runs,
            phase_is_later_by(proof, phase_of(proof, signal, a), phase_of(proof, signal, b),
                              proof_number(proof, 0)));
    Wide count = 0, size = value_at(example, thread_team_size(proof, a->step->actor));
    for (Wide member = signal->lane; member < wide_min(size, MOST_THREADS);
         member += signal->spacing) {
        valuation_set(example, place, member);
        count += valuation_satisfies(example, joins);
    }
    return wide_max(count, 1);
}

static bool may_collide(Proof *proof, const Signal *first, const Signal *second) {
    const Instance *a = instance_any(proof, first->step, SIDE_FIRST);
    const Instance *b = signal_beside(proof, second, a->thread, SIDE_SECOND);
    return !proof_shows(
        proof, ALL(proof, instance_premise(proof, a), instance_premise(proof, b)),
        formula_not(proof->logic,
                    phase_is_later_by(proof, phase_of(proof, first, a), phase_of(proof, second, b),
                                      proof_number(proof, 0))));
}

// An mbarrier in a buffer of data has the count of the step that sets it up.
static const Term *guess_arrivals(Proof *proof, const Ring *ring) {
    const Signal *first = ring->signals.items[0];
    if (ring->medium != MEDIUM_MBARRIER)
        return ring->medium == MEDIUM_NAMED ? first->arrivals : proof_number(proof, 1);
    const Buffer *buffer = proof_buffer(proof, ring->buffer);
    if (buffer->type == TYPE_MBARRIER)
        return proof_host_value(proof, buffer->arrivals);
    const Instance *a = instance_any(proof, first->step, SIDE_FIRST);
    array_each (item, &proof->signals) {
        const Signal *init = *item;
        if (init->kind != SIGNAL_INIT)
            continue;
        const Instance *b = signal_beside(proof, init, a->thread, SIDE_SECOND);
        const Term *count = instance_term(b, init->arrivals);
        Valuation *example = proof_example(
            proof, ALL(proof, a->runs, b->runs, signals_share_object(proof, first, a, init, b)));
        if (example)
            return count == init->arrivals ? count : proof_number(proof, value_at(example, count));
    }
    return proof_number(proof, 1);
}

// The seats from `first` to before `end`.
typedef struct Row {
    const Term *first, *end;
} Row;

typedef ARRAY(Row) Rows;

// The first seats if those are free, and otherwise the ones after all that are taken.
static const Term *first_free_seat(Proof *proof, const Rows *taken, const Term *width) {
    const Term *zero = proof_number(proof, 0), *after = zero;
    const Formula *fits_before = proof_bool(proof, true);
    array_each (row, taken) {
        fits_before = ALL(proof, fits_before, formula_le(proof->logic, width, row->first));
        after = term_max(proof->logic, after, row->end);
    }
    return proof_shows(proof, proof_bool(proof, true), fits_before) ? zero : after;
}

// Neighbouring threads take all the remainders of their number. Arrivals that may come to the same
// phase sit side by side.
void ring_guess_seats(Proof *proof, Ring *ring) {
    Logic *logic = proof->logic;
    const Term **ends = arena_array(proof->arena, const Term *, ring->signals.count);
    ring->arrivals = guess_arrivals(proof, ring);
    for (size_t i = 0; i < ring->signals.count; i++) {
        Signal *signal = ring->signals.items[i];
        const Instance *a = instance_any(proof, signal->step, SIDE_FIRST);
        Valuation *example = proof_example(proof, instance_premise(proof, a));
        guess_spacing(proof, signal, a, example);
        if (signal->kind != SIGNAL_ARRIVE)
            continue;
        const Term *width = proof_number(proof, 1);
        Wide count = example && ring->medium != MEDIUM_SEMAPHORE
                         ? count_companions(proof, signal, a, example)
                         : 1;
        Wide others = example ? value_at(example, ring->arrivals) - count : 0;
        if (count > 1 || (!others && signal->spacing < MOST_THREADS))
            width = term_plus(logic, ring->arrivals, -wide_max(others, 0));
        Rows taken = {0};
        for (size_t k = 0; k < i && others > 0; k++)
            if (ends[k] && may_collide(proof, ring->signals.items[k], signal))
                array_push(proof->arena, &taken, {ring->signals.items[k]->first_seat, ends[k]});
        signal->first_seat = first_free_seat(proof, &taken, width);
        const Term *place = term_div(logic, signal->step->actor->indices[INDEX_TEAM],
                                     proof_number(proof, signal->spacing));
        if (!proof_shows(proof, instance_premise(proof, a),
                         formula_lt(logic, instance_term(a, place), width)) ||
            width == proof_number(proof, 1))
            place = term_mod(logic, place, width);
        signal->seat = term_add(logic, signal->first_seat, place);
        ends[i] = term_add(logic, signal->first_seat, width);
    }
}
