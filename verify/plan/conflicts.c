// Two accesses to one buffer, of which one writes, must be ordered or share no byte.
#include <stdlib.h>

#include "verify/plan/regime.h"

static int compare_uses(const void *left, const void *right) {
    size_t a = (*(Use *const *)left)->vertex->position,
           b = (*(Use *const *)right)->vertex->position;
    return (a > b) - (a < b);
}

static bool supplies(const Use *write, const Use *read) {
    array_each (supplier, &read->suppliers)
        if (*supplier == write)
            return read->access->packet_bytes != 0;
    return false;
}

static const Term *lane_at_byte(const Regime *regime, const Use *use, int side, const Term *byte) {
    Logic *logic = regime->logic;
    const Term *within = term_sub(logic, byte, use->access->range->start[side]);
    return term_mod(logic, term_div(logic, within, term_constant(logic, use->access->stride)),
                    term_constant(logic, use->task->program->threads));
}

// Given that they overlap: that some byte may be touched by two agents.
static const Formula *has_two_agents(const Regime *regime, const Use *a, const Use *b) {
    Logic *logic = regime->logic;
    const Programs *programs = regime->programs;
    const PlanAccess *first = a->access, *second = b->access;
    if (!first->stride && a->vertex == b->vertex)
        return a->vertex->pipeline
                   ? formula_not(logic, formula_eq(logic, programs->ranges.iterations[0],
                                                   programs->ranges.iterations[1]))
                   : formula_bool(logic, false);
    if (!first->stride || !second->stride || a->task->program != b->task->program)
        return formula_bool(logic, true);
    if (a->task->program->threads == 1)
        return formula_bool(logic, false);
    if (first->stride == second->stride) {
        const Term *distance = term_sub(logic, first->range->start[0], second->range->start[1]);
        const Term *period = term_constant(logic, (Wide)first->stride * a->task->program->threads);
        return formula_lt(logic, term_constant(logic, 0), term_mod(logic, distance, period));
    }
    const Term *byte = range_any_byte(&programs->ranges, first->range);
    const Formula *parts[] = {range_has_byte(logic, first->range, 0, byte),
                              range_has_byte(logic, second->range, 1, byte),
                              formula_not(logic, formula_eq(logic, lane_at_byte(regime, a, 0, byte),
                                                            lane_at_byte(regime, b, 1, byte)))};
    return formula_all(logic, parts, COUNT_OF(parts));
}

// That the iteration on the other side is not far enough on from that on this one.
static const Formula *is_within_lag(const Regime *regime, int side, Lag lag) {
    Logic *logic = regime->logic;
    const Term *const *iterations = regime->programs->ranges.iterations;
    return lag == LAG_NONE
               ? formula_bool(logic, true)
               : formula_lt(logic, iterations[!side], term_plus(logic, iterations[side], lag));
}

// A pair that is not ordered as a whole.
typedef struct Conflict {
    const Use *first, *second;
    Lag forward;
} Conflict;

static int compare_seconds(const void *left, const void *right) {
    return compare_uses(&((const Conflict *)left)->second, &((const Conflict *)right)->second);
}

static void claim_apart(Regime *regime, const Conflict *conflict) {
    Logic *logic = regime->logic;
    const Use *a = conflict->first, *b = conflict->second;
    const Formula *parts[] = {
        uses_overlap(regime, a, b), has_two_agents(regime, a, b),
        is_within_lag(regime, 0, conflict->forward),
        is_within_lag(regime, 1, graph_lag(&regime->graph, b->vertex, a->vertex))};
    const Use *blamed = b->task ? b : a;
    regime_claim(regime, blamed->task->action->step, "is ordered against all that shares its bytes",
                 formula_not(logic, formula_all(logic, parts, COUNT_OF(parts))));
}

// The graph answers quickly if it is asked in its own order, so both passes go in that.
void conflicts_claim_none(Regime *regime) {
    Uses all = {0};
    for (size_t memory = 0; memory < regime->memories; memory++)
        array_each (use, &regime->uses[memory])
            array_push(regime->arena, &all, *use);
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, compare_uses);
    ARRAY(Conflict) conflicts = {0};
    array_each (item, &all) {
        const Use *a = *item;
        if (a->task && solver_should_stop(regime->programs->execution->solver)) {
            regime_fail(regime, a->task->action->step, "is ordered", NULL);
            return;
        }
        array_each (other, &regime->uses[a->access->memory]) {
            const Use *b = *other;
            if (b->vertex->position < a->vertex->position || (!a->task && !b->task) ||
                (!a->access->writes && !b->access->writes))
                continue;
            Lag lag = graph_lag(&regime->graph, a->vertex, b->vertex);
            if (lag != LAG_ALL && !supplies(a, b) && !use_repeats_for(a, b) &&
                !use_repeats_for(b, a) && !formula_is_false(uses_overlap(regime, a, b)))
                array_push(regime->arena, &conflicts, {a, b, lag});
        }
    }
    if (conflicts.count)
        qsort(conflicts.items, conflicts.count, sizeof *conflicts.items, compare_seconds);
    array_each (conflict, &conflicts)
        claim_apart(regime, conflict);
}
