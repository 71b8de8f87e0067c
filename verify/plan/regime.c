#include "verify/plan/regime.h"

static const char LABEL[] = "plan order";

static Solver *solver_of(const Regime *regime) {
    return regime->programs->execution->solver;
}

bool regime_shows(Regime *regime, const Formula *formula) {
    return formula_is_true(formula) ||
           solver_prove(solver_of(regime), LABEL,
                        formula_implies(regime->logic, regime->condition, formula), EFFORT_NORMAL);
}

bool regime_hopes(Regime *regime, const Formula *condition) {
    if (regime_shows(regime, condition))
        return true;
    array_push(regime->arena, &regime->hopes, condition);
    return false;
}

void regime_claim(Regime *regime, const Step *step, const char *text, const Formula *formula) {
    if (!formula_is_true(formula) && map_add(&regime->claimed, formula->id))
        array_push(regime->arena, &regime->claims,
                   {step, text, formula_implies(regime->logic, regime->condition, formula)});
}

static void leave_doubt(Regime *regime, const Step *step, const char *text) {
    Arena *arena = regime->programs->execution->arena;
    if (!regime->doubt)
        regime->doubt =
            solver_should_stop(solver_of(regime))
                ? "the time for proofs of order ran out"
                : arena_format(arena, "could not prove that %s %s", step_title(arena, step), text);
}

void regime_fail(Regime *regime, const Step *step, const char *text, const Formula *formula) {
    leave_doubt(regime, step, text);
    regime_claim(regime, step, text, formula ? formula : formula_bool(regime->logic, false));
}

bool regime_settle(Regime *regime) {
    size_t count = regime->claims.count;
    if (regime->doubt)
        return false;
    Query *queries = arena_array(regime->arena, Query, count);
    for (size_t at = 0; at < count; at++)
        queries[at] = (Query){LABEL, regime->claims.items[at].formula, .effort = EFFORT_NORMAL};
    solver_prove_all(solver_of(regime), queries, count);
    for (size_t at = 0; at < count && !regime->doubt; at++)
        if (queries[at].answer != ANSWER_PROVED)
            leave_doubt(regime, regime->claims.items[at].step, regime->claims.items[at].text);
    regime->claims.count = regime->doubt ? count : 0;
    return !regime->doubt;
}
