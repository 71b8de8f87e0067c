#include "verify/plan/regime.h"

static const char LABEL[] = "plan order";

static Solver *solver_of(const Regime *regime) {
    return regime->programs->execution->solver;
}

// Most formulas hold for all params. The solver remembers that from one regime to the next.
bool regime_shows(Regime *regime, const Formula *formula) {
    return formula_is_true(formula) ||
           solver_prove(solver_of(regime), LABEL, formula, EFFORT_NORMAL) ||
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
        array_push(regime->arena, &regime->claims, {step, text, formula});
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
    array_each (claim, &regime->claims)
        if (!regime->doubt && !regime_shows(regime, claim->formula))
            leave_doubt(regime, claim->step, claim->text);
    regime->claims.count = regime->doubt ? regime->claims.count : 0;
    return !regime->doubt;
}
