// Tries all params as one regime, and splits it where a proof needs to know what only some meet.
#include "verify/plan/plan.h"

#include "verify/plan/regime.h"

enum { MOST_SPLITS = 48 };

typedef struct PlanProver {
    Programs *programs;
    LeadFollower *follow_lead;
    void *listener;
    bool wants_leads;
    unsigned splits;
    PlanDoubts doubts;
} PlanProver;

// Returns whether `deadlock` is proved. Packets can be lost to a race, so with them it needs both.
static bool prove_stages(Regime *regime) {
    static void (*const stages[])(Regime *) = {blocks_connect, packets_connect, schedule_run,
                                               signals_connect};
    for (size_t at = 0; at < COUNT_OF(stages); at++) {
        stages[at](regime);
        if (!regime_settle(regime))
            return false;
    }
    conflicts_claim_none(regime);
    packets_claim_kept(regime);
    return regime_settle(regime) || !regime->has_polls;
}

// A hope that some of the regime's params meet, or NULL. The latest is the nearest to the doubt.
static const Formula *choose_split(Regime *regime) {
    Map tried = {.arena = regime->arena};
    for (size_t at = regime->hopes.count; at-- > 0;) {
        const Formula *hope = regime->hopes.items[at];
        if (map_add(&tried, hope->id) && !regime_shows(regime, formula_not(regime->logic, hope)))
            return hope;
    }
    return NULL;
}

// The claims that fail are followed together first, which leads to the smallest params of all.
static void follow_leads(PlanProver *prover, Regime *regime) {
    size_t count = regime->claims.count;
    Query *queries = arena_array(regime->arena, Query, count);
    for (size_t at = 0; at < count; at++)
        queries[at] = (Query){
            "plan lead",
            formula_implies(regime->logic, regime->condition, regime->claims.items[at].formula),
            .effort = EFFORT_NORMAL};
    solver_decide(prover->programs->execution->solver, queries, count);
    Formulas refuted = {0};
    for (size_t at = 0; at < count; at++)
        if (queries[at].answer == ANSWER_REFUTED)
            array_push(regime->arena, &refuted, queries[at].claim);
    if (refuted.count > 1)
        prover->wants_leads = prover->follow_lead(
            prover->listener, formula_all(regime->logic, refuted.items, refuted.count));
    for (size_t at = 0; at < refuted.count && prover->wants_leads; at++)
        prover->wants_leads = prover->follow_lead(prover->listener, refuted.items[at]);
}

static void prove_regime(PlanProver *prover, const Formula *condition) {
    Programs *programs = prover->programs;
    Logic *logic = programs->logic;
    Arena *arena = arena_new();
    Regime regime = {
        programs, logic, arena, condition, .graph.arena = arena, .claimed.arena = arena};
    regime.memories = program_memory(programs->execution->spec, programs->ranks, 0);
    regime.uses = arena_array(arena, Uses, regime.memories);
    regime.traffic = arena_array(arena, Traffic, programs->points.count);
    bool never_hangs = prove_stages(&regime);
    bool may_split = regime.doubt && prover->splits < MOST_SPLITS &&
                     !solver_should_stop(programs->execution->solver);
    const Formula *split = may_split ? choose_split(&regime) : NULL;
    if (regime.doubt && !split) {
        PlanDoubts *doubts = &prover->doubts;
        doubts->race = doubts->race ? doubts->race : regime.doubt;
        doubts->deadlock = doubts->deadlock || never_hangs ? doubts->deadlock : regime.doubt;
        if (prover->wants_leads)
            follow_leads(prover, &regime);
    }
    arena_free(arena);
    prover->splits += split != NULL;
    for (int side = 0; split && side < 2; side++)
        if (prover->wants_leads || !prover->doubts.deadlock)
            prove_regime(prover,
                         formula_and(logic, condition, side ? formula_not(logic, split) : split));
}

static bool has_collective(const Spec *spec) {
    array_each (buffer, &spec->buffers)
        if (buffer->collective.kind != COLLECTIVE_NONE)
            return true;
    return false;
}

bool plan_prove(Execution *execution, const Analysis *analysis, LeadFollower *follow_lead,
                void *listener, PlanDoubts *doubts) {
    const Spec *spec = execution->spec;
    if (!spec->is_plan && !has_collective(spec))
        return false;
    Programs *programs = programs_read(execution, analysis->launches);
    PlanProver prover = {programs, follow_lead, listener, true,
                         .doubts = {programs->refusal, programs->refusal}};
    if (!programs->refusal)
        prove_regime(&prover, formula_bool(execution->logic, true));
    *doubts = prover.doubts;
    return spec->is_plan || !programs->refusal;
}
