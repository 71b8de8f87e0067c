// Takes the checks of order in turn, over one box. Each rests on those before it.
#include <string.h>

#include "verify/order/data/data.h"
#include "verify/order/prover.h"
#include "verify/plan/plan.h"

typedef struct Stages {
    OrderProver *order;
    const Box *box;
    Results *results;
    Standing *standings;
    Proof *proof;
    Leads leads;
    Doubt blocker; // keeps the checks that are left from being proved
    Doubt host;    // that its loops end
} Stages;

// A front end may hold the code to a check of order by conditions of its own.
static const char *unmet_condition(Proof *proof, size_t claim) {
    array_each (obligation, &proof->execution->obligations)
        if (obligation->claim == claim &&
            !proof_shows(
                proof, proof_bool(proof, true),
                execution_claim(proof->execution, obligation->site.path, obligation->goal)))
            return arena_format(proof->arena, "could not prove that line %u is safe",
                                span_locate(obligation->site.span).line);
    return NULL;
}

static void settle(Stages *stages, size_t claim, Doubt doubt) {
    const char *reason = doubt.reason ? doubt.reason
                         : stages->standings[claim].may_split
                             ? unmet_condition(stages->proof, claim)
                             : NULL;
    if (stages->standings[claim].may_split)
        stages->standings[claim] =
            (Standing){reason ? arena_string(stages->results->arena, reason, strlen(reason)) : NULL,
                       doubt.may_split};
}

static bool holds(const Stages *stages, Check check, const char *subject) {
    const Results *results = stages->results;
    size_t claim = claim_find(results->spec, check, subject);
    return claim < results->spec->claims.count && !results->entries[claim].violation &&
           !results->entries[claim].open.message &&
           !results_missing_premise(results, &results->spec->claims.items[claim]);
}

// A range that is sought for a race or a deadlock does not need the checks of data to be proved.
static void start(Stages *stages, Check check) {
    const Finding *failure = stages->order->failure;
    bool is_aside = failure && check_needs(failure->check) == EVIDENCE_SCHEDULE &&
                    check_needs(check) == EVIDENCE_DATA;
    stages->proof->effort = is_aside ? EFFORT_LIGHT : EFFORT_NORMAL;
    stages->proof->doubt = (Doubt){0};
    stages->proof->is_required = stages->order->options->required >> check & 1;
    stages->leads.check = check;
    stages->leads.followed = 0;
}

// ---- The checks

// Where data may overflow, this execution may suppose other things than the first one proved.
static Doubt follow_code(Stages *stages) {
    Proof *proof = stages->proof;
    Execution *execution = proof->execution;
    execute_host(execution);
    solver_assume(proof->solver, proof_bool(proof, true));
    // The kernel's execution supposes that the host's loops have ended, so they cannot wait for it.
    start(stages, CHECK_DEADLOCK);
    loops_prove_ending(proof, true);
    stages->host = proof->doubt;
    proof->doubt = (Doubt){0};
    if (!execution->given_up)
        execute_kernel(execution);
    if (execution->given_up || solver_should_stop(proof->solver))
        return (Doubt){
            .reason = solver_should_stop(proof->solver)
                          ? "the time for proofs of order ran out"
                          : arena_format(proof->arena, "could not follow %s", execution->given_up)};
    if (!holds(stages, CHECK_OVERFLOW, NULL) && !proof_excludes_overflow(proof, 0))
        return (Doubt){.reason = "a proof needs to know that nothing overflows"};
    return (Doubt){0};
}

static Doubt prove_deadlock(Stages *stages) {
    Proof *proof = stages->proof;
    start(stages, CHECK_DEADLOCK);
    proof->doubt = stages->host;
    loops_prove_ending(proof, false);
    agreement_find(proof);
    meetings_find_groups(proof);
    meetings_prove(proof);
    async_prove_sizes(proof);
    proof->meetings_hold = !proof->doubt.reason;
    if (proof->meetings_hold && proof->signals.count)
        rings_prove(proof);
    array_each (buffer, &proof->steering)
        races_prove(proof, *buffer, false);
    return proof->doubt;
}

static bool is_sync_object(const Proof *proof, BufferId id) {
    array_each (signal, &proof->signals)
        if ((*signal)->medium != MEDIUM_NAMED && (*signal)->buffer == id)
            return true;
    return false;
}

// Without the proof of `deadlock`, less is known to be ordered, but that may be enough.
static Doubt prove_race(Stages *stages, BufferId id, Doubt deadlock) {
    Proof *proof = stages->proof;
    const Buffer *buffer = proof_buffer(proof, id);
    if (deadlock.reason && (is_sync_object(proof, id) || proof->steering.count ||
                            (proof->is_steered_by_votes && !proof->meetings_hold)))
        return deadlock;
    start(stages, CHECK_RACE);
    if (deadlock.reason && leads_smallest(stages->results) < proof->spec->claims.count)
        stages->leads.followed = UINT32_MAX;
    races_prove(proof, id,
                (buffer->write == USAGE_ONCE || buffer->write == USAGE_AT_MOST_ONCE) &&
                    buffer->space == SPACE_GLOBAL && !buffer->window.value &&
                    holds(stages, CHECK_OVERLAP, buffer->name));
    return proof->doubt.reason && deadlock.reason ? deadlock : proof->doubt;
}

static Doubt prove_result(Stages *stages, BufferId id) {
    Proof *proof = stages->proof;
    const Buffer *buffer = proof_buffer(proof, id);
    if (!origin_is_plain(buffer))
        return (Doubt){.reason = ORIGIN_NOT_PLAIN};
    if (stages->blocker.reason)
        return stages->blocker;
    if ((buffer->write != USAGE_ONCE && buffer->write != USAGE_ALL) || buffer->exempt.value ||
        !holds(stages, CHECK_COVERAGE, buffer->name))
        return (Doubt){.reason = "a proof needs to know that every element is written"};
    if (proof->spec->launch_count > 1)
        return (Doubt){.reason = "values are not followed from one launch to the next"};
    start(stages, CHECK_RESULT);
    origin_prove(proof, id);
    return proof->doubt;
}

static void block_by(Stages *stages, Doubt doubt, const char *reason) {
    if (doubt.reason && !stages->blocker.reason)
        stages->blocker = (Doubt){reason, .may_split = doubt.may_split};
}

static bool is_wanted(const Stages *stages, Check check) {
    for (size_t claim = 0; claim < stages->results->spec->claims.count; claim++)
        if (stages->results->spec->claims.items[claim].check == check &&
            stages->standings[claim].may_split)
            return true;
    return false;
}

// A buffer's name is its claims' subject, and the code's own arrays may share one.
static void prove_each_buffer(Stages *stages, Check check, Doubt deadlock) {
    const Spec *spec = stages->results->spec;
    for (size_t claim = 0; claim < spec->claims.count; claim++) {
        const Claim *wanted = &spec->claims.items[claim];
        if (wanted->check != check || !stages->standings[claim].may_split) {
            if (wanted->check == CHECK_RACE && check == CHECK_RACE)
                block_by(stages, (Doubt){.reason = stages->standings[claim].doubt},
                         "a proof needs to know that nothing races");
            continue;
        }
        Doubt doubt = {.reason = unmet_condition(stages->proof, claim)};
        for (BufferId id = 0; id < spec->buffers.count && !doubt.reason; id++) {
            const Buffer *buffer = &spec->buffers.items[id];
            if (!wanted->subject || strcmp(buffer->name, wanted->subject) != 0)
                continue;
            if (check == CHECK_RACE && buffer->space != SPACE_LOCAL)
                doubt = prove_race(stages, id, deadlock);
            else if (check == CHECK_RESULT && (buffer->expect.value || buffer->collective.kind))
                doubt = prove_result(stages, id);
        }
        settle(stages, claim, doubt);
        if (check == CHECK_RACE)
            block_by(stages, doubt, "a proof needs to know that nothing races");
    }
}

static void prove_all(Stages *stages) {
    const Spec *spec = stages->results->spec;
    events_list(stages->proof);
    bundles_list(stages->proof);
    Doubt lost = stages->proof->doubt;
    for (size_t claim = 0; claim < spec->claims.count && lost.reason; claim++)
        settle(stages, claim, lost);
    if (lost.reason)
        return;
    Doubt deadlock = prove_deadlock(stages);
    settle(stages, claim_find(spec, CHECK_DEADLOCK, NULL), deadlock);
    prove_each_buffer(stages, CHECK_RACE, deadlock);
    block_by(stages, deadlock, "a proof needs to know that every wait returns");
    if (stages->blocker.reason)
        leads_probe(&stages->leads, stages->blocker.may_split);

    start(stages, CHECK_UNINITIALIZED);
    if (!stages->blocker.reason && is_wanted(stages, CHECK_UNINITIALIZED))
        written_prove(stages->proof);
    settle(stages, claim_find(spec, CHECK_UNINITIALIZED, NULL),
           stages->blocker.reason ? stages->blocker : stages->proof->doubt);
    prove_each_buffer(stages, CHECK_RESULT, deadlock);
}

static bool is_of_params(const Proof *proof, VariableSet variables) {
    for (uint32_t i = 0; i < variables.count; i++) {
        bool is_param = false;
        for (size_t k = 0; k < proof->spec->params.count; k++)
            is_param |= term_mentions(proof->execution->params[k], variables.items[i]->term);
        if (!is_param)
            return false;
    }
    return true;
}

// The condition of a choice by the host that a swizzle depends on, or true. Each side of it is far
// easier by itself.
static const Formula *swizzle_choice(const Proof *proof) {
    array_each (step, &proof->execution->trace)
        array_each (operand, &(*step)->operands) {
            Atoms atoms = term_atoms(proof->logic, operand->offset);
            array_each (mask, &atoms) {
                const Atom *choice =
                    (*mask)->kind != ATOM_AND ? NULL
                    : term_atom((*mask)->right) && term_atom((*mask)->right)->condition
                        ? term_atom((*mask)->right)
                        : term_atom((*mask)->left);
                if (choice && choice->condition && is_of_params(proof, choice->variables))
                    return choice->condition;
            }
        }
    return proof_bool(proof, true);
}

static void prove_case(const Stages *fresh, const Formula *supposed, Standing *standings) {
    Proof proof = *fresh->proof;
    Stages stages = *fresh;
    stages.proof = &proof;
    stages.standings = standings;
    proof.listener = &stages.leads;
    proof.supposed = supposed;
    prove_all(&stages);
}

// Returns false if the kernel is not in the form of a plan.
static bool prove_as_plan(Stages *stages) {
    const Proof *proof = stages->proof;
    PlanDoubts doubts;
    start(stages, CHECK_RACE);
    if (!plan_prove(proof->execution, proof->analysis, leads_follow, &stages->leads, &doubts))
        return false;
    doubts.deadlock = stages->host.reason ? stages->host.reason : doubts.deadlock;
    for (size_t claim = 0; claim < proof->spec->claims.count; claim++) {
        Check check = proof->spec->claims.items[claim].check;
        settle(stages, claim,
               (Doubt){.reason = check == CHECK_DEADLOCK ? doubts.deadlock
                                 : check == CHECK_RACE   ? doubts.race
                                                         : "only a run can check this for a plan"});
    }
    if (doubts.race)
        leads_probe(&stages->leads, false);
    return true;
}

static void prove_cases(Stages *stages) {
    size_t count = stages->results->spec->claims.count;
    Doubt lost = follow_code(stages);
    for (size_t claim = 0; claim < count && lost.reason; claim++)
        settle(stages, claim, lost);
    if (lost.reason || prove_as_plan(stages))
        return;
    const Formula *choice = swizzle_choice(stages->proof);
    Standing *others = arena_copy(stages->proof->arena, stages->standings, count, sizeof *others);
    prove_case(stages, choice, stages->standings);
    if (formula_is_true(choice))
        return;
    prove_case(stages, formula_not(stages->proof->logic, choice), others);
    for (size_t claim = 0; claim < count; claim++)
        if (!stages->standings[claim].doubt)
            stages->standings[claim] = others[claim];
}

void order_attempt(OrderProver *order, const Box *box, Results *results, Standing *standings) {
    Prover *prover = order->prover;
    Logic *logic = logic_new();
    Arena *arena = logic_arena(logic);
    Solver *solver = solver_new(logic, &order->control, prover->dump_folder);
    solver_share_resident(solver, &prover->resident);
    Map empty = {.arena = arena};
    Execution *execution = execution_start(order->analysis, box, &empty, solver);
    Proof proof = {prover->spec,
                   order->analysis,
                   execution,
                   logic,
                   arena,
                   solver,
                   .follow_lead = leads_follow};
    proof.keys = proof.variables = proof.threads = proof.instances = empty;
    proof.any_natural = term_variable(logic, "byte", ANY_NATURAL);
    Stages stages = {
        order,   box,
        results, standings,
        &proof,  .leads = {order, .confirmer = {execution, .box = box, prover->runner, results}}};
    proof.listener = &stages.leads;
    prove_cases(&stages);
    const char *failure = solver_failure(solver);
    if (failure && !prover->failure)
        prover->failure = arena_string(prover->arena, failure, strlen(failure));
    solver_free(solver);
    logic_free(logic);
}
