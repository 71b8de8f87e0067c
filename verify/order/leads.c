// A refuted claim is only a lead, since a proof may have named the wrong candidates. Nothing is
// reported but what the simulator finds at its params.
#include <string.h>

#include "verify/order/prover.h"
#include "verify/solve/logic/interval.h"

enum { MOST_LEADS = 6, MOST_MISSES = 3, MOST_DESCENTS = 24, MOST_ROUNDS = 6 };
enum { LEAD_STEPS = 1 << 28, PROBE_STEPS = 1 << 23 };

size_t leads_smallest(const Results *results) {
    const Spec *spec = results->spec;
    size_t best = spec->claims.count;
    for (size_t claim = 0; claim < spec->claims.count; claim++) {
        const Finding *finding = results->entries[claim].violation;
        if (finding && check_is_about_order(finding->check) &&
            (best == spec->claims.count ||
             order_precedes(spec, results->order, finding->at->params,
                            results->entries[best].violation->at->params)))
            best = claim;
    }
    return best;
}

// The code that runs may be compiled otherwise than that of the proof, and so have other arrays.
static size_t claim_of(const Spec *spec, const Finding *finding) {
    size_t claim = claim_find(spec, finding->check, finding->subject);
    for (size_t other = spec->claims.count; other-- > 0 && claim == spec->claims.count;)
        claim = spec->claims.items[other].check == finding->check ? other : claim;
    return claim;
}

// A finding about data counts only while that check is being proved, so that a proof at its params
// alone comes to it again. One that the spec accepts is not kept, since it would hide all that
// need larger params.
static bool keep(Leads *leads, const Case *at, const Finding *finding) {
    Results *results = leads->confirmer.results;
    size_t claim = claim_of(results->spec, finding);
    if (finding->status != STATUS_VIOLATED || claim == results->spec->claims.count ||
        (check_needs(finding->check) != EVIDENCE_SCHEDULE && finding->check != leads->check))
        return false;
    if (allowance_find(results->spec, finding)) {
        leads->has_met_accepted = true;
        return false;
    }
    Case replay = *at;
    replay.schedule = finding->at->schedule;
    Finding kept = *finding;
    kept.at = &replay;
    results_keep(results, claim, &kept);
    return true;
}

static bool was_tried(OrderProver *order, const Case *at) {
    const Spec *spec = order->prover->spec;
    array_each (tried, &order->tried)
        if (tried->entries.count == at->entries.count &&
            (!spec->params.count ||
             !memcmp(tried->params, at->params, spec->params.count * sizeof *at->params)) &&
            (!at->entries.count || !memcmp(tried->entries.items, at->entries.items,
                                           at->entries.count * sizeof(TableEntry))))
            return true;
    array_push(order->prover->arena, &order->tried, *case_copy(order->prover->arena, spec, at));
    return false;
}

// A lead is run even if it took the last of the time for proofs of order.
static bool simulate(Leads *leads, const Case *at, uint64_t steps) {
    OrderProver *order = leads->order;
    const VerifyOptions *options = order->options;
    const Control *control = order->prover->control;
    if (!options->simulate || control_should_stop(control) || was_tried(order, at))
        return false;
    Report report = {.arena = arena_new()};
    options->simulate(options->simulator, order->prover->spec, at, control, steps, &report);
    bool is_confirmed = false;
    array_each (finding, &report.findings)
        is_confirmed |= keep(leads, at, *finding);
    arena_free(report.arena);
    return is_confirmed;
}

static const Term *size_of(const Leads *leads, size_t param) {
    Logic *logic = leads->confirmer.execution->logic;
    const Term *value = leads->confirmer.execution->params[param];
    return term_max(logic, value, term_scale(logic, value, -1));
}

// That the params but one are as at the point.
static const Formula *others_held(const Leads *leads, size_t free, Valuation *point) {
    const Execution *execution = leads->confirmer.execution;
    Logic *logic = execution->logic;
    const Formula *held = formula_bool(logic, true);
    for (size_t i = 0; i < execution->spec->params.count; i++) {
        Wide value;
        if (i != free && valuation_term(point, execution->params[i], &value))
            held = formula_and(
                logic, held, formula_eq(logic, execution->params[i], term_constant(logic, value)));
    }
    return held;
}

// Where the smallest failure lies. To bisect the first param is quick while the others are held,
// since the claim is then linear. So that alternates with a search for any smaller failure.
static const Formula *locate_failure(Leads *leads, size_t known, const Formula *claim) {
    const Results *results = leads->confirmer.results;
    Logic *logic = leads->confirmer.execution->logic;
    const Formula *where = formula_bool(logic, true), *below = where;
    size_t first = results->order.first;
    if (results->order.descends || results->entries[known].violation ||
        leads->confirmer.box->count < 2)
        return where;
    const Term *size = size_of(leads, first);
    for (unsigned round = 0; round < MOST_ROUNDS; round++) {
        Query any = {"order", formula_implies(logic, below, claim), .effort = EFFORT_LIGHT};
        solver_decide(leads->confirmer.execution->solver, &any, 1);
        if (!any.valuation)
            return round ? formula_and(logic, where, formula_not(logic, below)) : where;
        const Formula *held = formula_and(logic, below, others_held(leads, first, any.valuation));
        Valuation *point = confirm_smallest_point(&leads->confirmer, known,
                                                  formula_implies(logic, held, claim), (Terms){0})
                               .valuation;
        Wide least;
        if (!valuation_term(point ? point : any.valuation, size, &least))
            break;
        where = formula_le(logic, size, term_constant(logic, least));
        below = formula_lt(logic, size, term_constant(logic, least));
    }
    return where;
}

static const Case *smallest_failure(Leads *leads, const Formula *claim, bool *has_none) {
    const Results *results = leads->confirmer.results;
    size_t known = leads_smallest(results);
    if (known == results->spec->claims.count)
        known = claim_find(results->spec, CHECK_DEADLOCK, NULL);
    claim = formula_implies(leads->confirmer.execution->logic, locate_failure(leads, known, claim),
                            claim);
    Query query = confirm_smallest_point(&leads->confirmer, known, claim, (Terms){0});
    *has_none = query.answer == ANSWER_PROVED;
    Case *at = query.valuation ? (Case *)confirm_case(&leads->confirmer, query.valuation) : NULL;
    if (at && !leads->confirmer.execution->bases.count)
        at->bases = NULL;
    return at;
}

bool leads_follow(void *listener, const Formula *claim) {
    Leads *leads = listener;
    OrderProver *order = leads->order;
    if (!order->options->simulate || order->misses >= MOST_MISSES || leads->followed >= MOST_LEADS)
        return false;
    bool has_none;
    const Case *at = smallest_failure(leads, claim, &has_none);
    if (!has_none && !(at && simulate(leads, at, LEAD_STEPS)) && !leads->has_met_accepted)
        order->misses++;
    return ++leads->followed < MOST_LEADS && order->misses < MOST_MISSES;
}

// ---- Without a lead

// Each param has the value of that rank, counted from its nearest to 0, or else its last.
static bool probe(Leads *leads, const Wide *ranks, uint64_t steps) {
    const Box *box = leads->confirmer.box;
    int64_t *params = arena_array(leads->order->prover->arena, int64_t, box->count);
    for (size_t i = 0; i < box->count; i++)
        params[i] = param_nearest(&box->params[i],
                                  wide_min(ranks[i], param_value_count(&box->params[i]) - 1));
    return !spec_unmet_assumption(leads->order->prover->spec, params) &&
           simulate(leads, &(Case){.params = params}, steps);
}

// Failures need not be monotonic, so this may stop short of the smallest.
static void descend(Leads *leads, Wide *ranks) {
    const Box *box = leads->confirmer.box;
    unsigned runs = 0;
    for (size_t place = 0; place < box->count; place++) {
        size_t i = order_param(leads->confirmer.results->order, place);
        Wide low = 0, high = wide_min(ranks[i], param_value_count(&box->params[i]) - 1);
        while (low < high && runs++ < MOST_DESCENTS) {
            ranks[i] = low ? low + (high - low) / 2 : 0;
            if (probe(leads, ranks, PROBE_STEPS))
                high = ranks[i];
            else
                low = ranks[i] + 1;
        }
        ranks[i] = high;
    }
}

void leads_probe(Leads *leads, bool is_open) {
    static const struct { Wide first, others; } probes[] = {{8, 8}, {40, 40}, {400, 2}};
    const Box *box = leads->confirmer.box;
    const Results *results = leads->confirmer.results;
    Wide *ranks = arena_array(leads->order->prover->arena, Wide, box->count);
    bool is_point = box_point_count(box) == 1;
    if (leads_smallest(results) < results->spec->claims.count || results->order.descends ||
        (!is_point && (!(leads->order->misses || is_open) || results->spec->is_compiled)))
        return;
    for (size_t k = 0; k < COUNT_OF(probes); k++) {
        for (size_t i = 0; i < box->count; i++)
            ranks[i] = i ? probes[k].others : probes[k].first;
        if (probe(leads, ranks, is_point ? LEAD_STEPS : PROBE_STEPS)) {
            descend(leads, ranks);
            return;
        }
    }
}

bool leads_recur(Leads *leads) {
    const Box *box = leads->confirmer.box;
    const Finding *failure = leads->order->failure;
    Order order = leads->confirmer.results->order;
    if (!failure || !box->count)
        return false;
    Wide *ranks = arena_array(leads->order->prover->arena, Wide, box->count);
    for (size_t i = 0; i < box->count; i++)
        ranks[i] = i != order.first ? param_rank(&box->params[i], failure->at->params[i])
                   : order.descends ? UNBOUNDED
                                    : 0;
    return probe(leads, ranks, PROBE_STEPS);
}
