#include "verify/order/layouts.h"

#include <stdlib.h>

#include "verify/solve/logic/interval.h"

enum { MOST_POINTS = 1 << 12, MOST_PIECES = 1 << 15, MOST_DISTANCES = 64 };
enum { MOST_PLAIN_OPERATIONS = 3 };

// ---- Listing

static bool is_listed(Terms listed, const Term *variable) {
    array_each (known, &listed)
        if (*known == variable)
            return true;
    return false;
}

static uint32_t count_listed(Terms listed, VariableSet variables) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < variables.count; i++)
        count += is_listed(listed, variables.items[i]->term);
    return count;
}

static void list_variables(Proof *proof, Terms *listed, VariableSet variables) {
    for (uint32_t i = 0; i < variables.count; i++)
        if (!is_listed(*listed, variables.items[i]->term))
            array_push(proof->arena, listed, variables.items[i]->term);
}

// The summands that have a listed variable. Their other variables are listed too.
static const Term *listed_part(Proof *proof, const Term *offset, Terms *listed) {
    const Term *part = proof_number(proof, 0);
    for (size_t known = 0; known < listed->count;) {
        known = listed->count;
        part = proof_number(proof, 0);
        for (uint32_t i = 0; i < offset->count; i++) {
            const Term *summand = term_summand(proof->logic, offset->summands[i]);
            if (!count_listed(*listed, summand->variables))
                continue;
            list_variables(proof, listed, summand->variables);
            part = term_add(proof->logic, part, summand);
        }
    }
    return part;
}

static Wide value_count(const Term *variable) {
    return wide_min(variable->range.high - variable->range.low, MOST_POINTS) + 1;
}

static int compare_pieces(const void *left, const void *right) {
    const Piece *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static Layout list_pieces(Proof *proof, const DataAccess *bundle) {
    const Operand *operand = bundle->operand;
    const Term *thread = actor_linear_thread(proof, bundle->step->actor);
    Terms listed = {0};
    list_variables(proof, &listed, thread->variables);
    const Term *part = listed_part(proof, operand->offset, &listed);
    Wide points = 1;
    array_each (variable, &listed)
        points = wide_min(points * value_count(*variable), MOST_POINTS + 1);
    Layout layout = {.size = operand->size->range.high};
    if (operand->shape->agent == AGENT_TEAM || points > MOST_POINTS ||
        points * (Wide)bundle->shifts.count > MOST_PIECES || layout.size > INT32_MAX)
        return layout;
    const Formula *guard = proof_bool(proof, true), *unlisted = guard;
    Formulas guards =
        formula_conjuncts(proof->logic, ALL(proof, bundle->step->path->whole, operand->condition));
    array_each (conjunct, &guards)
        if (count_listed(listed, (*conjunct)->variables) == (*conjunct)->variables.count)
            guard = ALL(proof, guard, *conjunct);
        else
            unlisted = ALL(proof, unlisted, *conjunct);
    Valuation *point = valuation_new(proof->arena);
    for (Wide number = 0; number < points; number++) {
        Wide rest = number, start, place;
        array_each (variable, &listed) {
            valuation_set(point, *variable, (*variable)->range.low + rest % value_count(*variable));
            rest /= value_count(*variable);
        }
        bool runs;
        if (!valuation_formula(point, guard, &runs) || !valuation_term(point, part, &start) ||
            !valuation_term(point, thread, &place))
            return layout;
        array_each (shift, &bundle->shifts) {
            if (runs && wide_abs(start + *shift) > INT32_MAX)
                return layout;
            if (runs)
                array_push(proof->arena, &layout.pieces,
                           {(int32_t)(start + *shift), (uint32_t)place});
        }
    }
    if (layout.pieces.count)
        qsort(layout.pieces.items, layout.pieces.count, sizeof(Piece), compare_pieces);
    layout.common = term_sub(proof->logic, operand->offset, part);
    if (listed.count == bundle->step->actor->threads.count &&
        count_listed(bundle->step->actor->threads, thread->variables) == listed.count &&
        !operand->size->count && !operand->shape->box)
        layout.is_complete = unlisted;
    layout.is_intricate =
        term_atoms(proof->logic, part).count > listed.count + MOST_PLAIN_OPERATIONS;
    return layout;
}

const Layout *layout_of(Proof *proof, const DataAccess *bundle) {
    if (!map_get(&proof->layouts, (uintptr_t)bundle)) {
        Layout layout = list_pieces(proof, bundle);
        map_put(&proof->layouts, (uintptr_t)bundle,
                arena_copy(proof->arena, &layout, 1, sizeof layout));
    }
    return map_get(&proof->layouts, (uintptr_t)bundle);
}

// ---- Comparing

// How far apart the threads are whose pieces share a byte, where the first's lie that much further.
typedef enum Sharing { SHARED_BY_NONE, SHARED_IN_THREAD, SHARED_IN_WARP, SHARED_IN_BLOCK } Sharing;

static Sharing sharing_at(const Layout *first, const Layout *second, Wide distance) {
    Sharing sharing = SHARED_BY_NONE;
    const Piece *from = second->pieces.items, *end = from + second->pieces.count;
    array_each (a, &first->pieces) {
        Wide start = a->start + distance;
        while (from < end && from->start + second->size <= start)
            from++;
        for (const Piece *b = from; b < end && b->start < start + first->size; b++) {
            if (a->thread / WARP_SIZE != b->thread / WARP_SIZE)
                return SHARED_IN_BLOCK;
            if (sharing != SHARED_IN_WARP)
                sharing = a->thread == b->thread ? SHARED_IN_THREAD : SHARED_IN_WARP;
        }
    }
    return sharing;
}

static const Formula *may_share(Proof *proof, Sharing sharing, const SymbolicThread *a,
                                const SymbolicThread *b, bool ignores_own) {
    switch (sharing) {
    case SHARED_BY_NONE: return proof_bool(proof, false);
    case SHARED_IN_THREAD:
        return ignores_own ? proof_bool(proof, false)
                           : formula_eq(proof->logic, a->linear, b->linear);
    case SHARED_IN_WARP: return thread_shares_warp(proof, a, b);
    case SHARED_IN_BLOCK: break;
    }
    return proof_bool(proof, true);
}

Interval layout_span(const Layout *layout) {
    const Piece *pieces = layout->pieces.items;
    return (Interval){pieces[0].start, pieces[layout->pieces.count - 1].start + layout->size - 1};
}

// The common parts lie `unit * steps + constant` apart, and few values of `steps` are near enough.
const Formula *layouts_may_overlap(Proof *proof, const DataAccess *first, const Instance *a,
                                   const DataAccess *second, const Instance *b) {
    Logic *logic = proof->logic;
    const Layout *left = layout_of(proof, first), *right = layout_of(proof, second);
    if (!left->common || !right->common)
        return NULL;
    const Formula *overlap = proof_bool(proof, false);
    if (!left->pieces.count || !right->pieces.count)
        return overlap;
    const Term *distance =
        term_sub(logic, instance_term(a, left->common), instance_term(b, right->common));
    const Term *varying = term_plus(logic, distance, -distance->constant);
    Wide unit = wide_max(term_content(varying), 1);
    const Term *steps = term_div(logic, varying, proof_number(proof, unit));
    Interval near = {
        -wide_floor_div(layout_span(left).high + distance->constant - layout_span(right).low, unit),
        wide_floor_div(layout_span(right).high - layout_span(left).low - distance->constant, unit)};
    near = interval_intersect(near, steps->range);
    if (near.high - near.low >= MOST_DISTANCES)
        return NULL;
    bool ignores_own =
        first->step->actor == second->step->actor && accesses_keep_thread_order(first, second);
    for (Wide low = near.low, high; low <= near.high; low = high + 1) {
        Sharing sharing = sharing_at(left, right, unit * low + distance->constant);
        for (high = low;
             high < near.high &&
             sharing_at(left, right, unit * (high + 1) + distance->constant) == sharing;)
            high++;
        overlap = formula_or(logic, overlap,
                             ALL(proof, formula_within(logic, steps, (Interval){low, high}),
                                 may_share(proof, sharing, a->thread, b->thread, ignores_own)));
    }
    return overlap;
}
