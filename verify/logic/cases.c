// Splits a problem into cases that are polynomial enough for simple reasoning.
#include "verify/logic/evident.h"
#include "verify/logic/normalize.h"
#include "verify/logic/store.h"

enum { MOST_SPLITS = 3 };

bool problem_is_evidently_unsolvable(Logic *logic, Problem problem) {
    return evidently_excludes(logic, problem.premise, problem.failure);
}

static const Atom *multiplied_choice(Logic *logic, Problem problem) {
    const Formula *whole = formula_and(logic, problem.premise, problem.failure);
    Products products = products_of(logic, whole);
    Atoms atoms = formula_atoms(logic, whole);
    array_each (atom, &atoms)
        if ((*atom)->kind == ATOM_ITE && map_get(&products.factors, (*atom)->id))
            return *atom;
    return NULL;
}

static Interval known_range(Logic *logic, const Formula *premise, const Atom *atom) {
    Interval range = atom->range;
    for (Wide low = 1; low >= 0 && low > range.low && low <= range.high; low--)
        if (evidently_implies(logic, premise, formula_le(logic, term_constant(logic, low), atom->term)))
            range.low = low;
    return range;
}

// A branch that is a sum gets a name, so that it stays one factor.
static Problem case_of(Logic *logic, Problem problem, const Atom *choice, bool taken) {
    const Term *branch = taken ? choice->left : choice->right;
    const Term *value = branch;
    if (branch->count > 1)
        value = term_variable(logic, "chosen", known_range(logic, problem.premise, choice));
    Substitution *substitution = substitution_new(logic);
    substitution_bind(substitution, choice->term, value);
    const Formula *condition = taken ? choice->condition : formula_not(logic, choice->condition);
    return problem_substitute(logic, problem, substitution,
                              formula_and(logic, condition, formula_eq(logic, value, branch)));
}

static void add_cases(Logic *logic, Problem problem, int splits, Problems *open) {
    if (problem_is_evidently_unsolvable(logic, problem))
        return;
    const Atom *choice = splits < MOST_SPLITS ? multiplied_choice(logic, problem) : NULL;
    if (!choice)
        array_push(logic->arena, open, problem);
    for (int taken = 0; choice && taken < 2; taken++)
        add_cases(logic, normalize(logic, case_of(logic, problem, choice, taken)), splits + 1, open);
}

Problems open_cases(Logic *logic, Problem normalized) {
    Problems open = {0};
    add_cases(logic, normalized, 0, &open);
    return open;
}
