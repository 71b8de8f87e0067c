// From a term that is known to be 0 or more, cancels one summand after another with multiples of
// other such terms, until the ranges show that what is left is negative.
#include "verify/logic/evident.h"

#include "verify/logic/store.h"

enum { MOST_STEPS = 60, MOST_DEPTH = 7, MOST_FACTS = 96, MOST_CASES = 8 };

typedef struct Chain {
    Logic *logic;
    const Term *facts[MOST_FACTS]; // each is 0 or more
    bool in_use[MOST_FACTS];
    size_t fact_count;
    int steps_left;
} Chain;

static void add_fact(Chain *chain, const Term *fact) {
    if (chain->fact_count < MOST_FACTS && fact->count)
        chain->facts[chain->fact_count++] = fact;
}

static void add_atom_facts(Chain *chain, const Atom *atom) {
    Logic *logic = chain->logic;
    if (atom->remainder) {
        add_fact(chain, atom->remainder);
        add_fact(chain, term_sub(logic, term_plus(logic, atom->right, -1), atom->remainder));
    }
    int sign = atom_extremum(logic, atom);
    if (sign) {
        add_fact(chain, term_scale(logic, term_sub(logic, atom->term, atom->left), sign));
        add_fact(chain, term_scale(logic, term_sub(logic, atom->term, atom->right), sign));
    }
}

// A positive multiple of `term` plus a multiple of `fact`, without `target`; or NULL.
static const Term *cancel(Logic *logic, const Term *term, Summand target, const Term *fact) {
    for (uint32_t i = fact->count; i-- > 0;) {
        Summand part = fact->summands[i];
        const Monomial *cofactor;
        if ((part.coefficient > 0) == (target.coefficient > 0) ||
            !monomial_divide(logic, target.monomial, part.monomial, &cofactor) ||
            (cofactor && cofactor->range.low < 0))
            continue;
        Wide common = wide_gcd(part.coefficient, target.coefficient);
        Wide times = wide_abs(target.coefficient) / common;
        const Term *factor = cofactor ? term_summand(logic, (Summand){times, cofactor})
                                      : term_constant(logic, times);
        return term_add(logic, term_scale(logic, term, wide_abs(part.coefficient) / common),
                        term_mul(logic, factor, fact));
    }
    return NULL;
}

static bool refute(Chain *chain, const Term *term, int depth);

static bool refute_by_cancelling(Chain *chain, const Term *term, Summand target, int depth) {
    for (size_t i = 0; i < chain->fact_count && chain->steps_left > 0; i++) {
        const Term *sum =
            chain->in_use[i] ? NULL : cancel(chain->logic, term, target, chain->facts[i]);
        if (!sum)
            continue;
        chain->steps_left--;
        chain->in_use[i] = true;
        bool refuted = refute(chain, sum, depth + 1);
        chain->in_use[i] = false;
        if (refuted)
            return true;
    }
    return false;
}

static uint32_t newest_atom(const Monomial *monomial) {
    return monomial->factors[monomial->degree - 1]->id;
}

// Inner indices are bounded by outer ones and those by params, so the newest atom goes first.
static bool refute(Chain *chain, const Term *term, int depth) {
    Logic *logic = chain->logic;
    const Formula *reduced = formula_nonnegative(logic, term);
    if (!reduced->term)
        return term->range.high < 0 || formula_is_false(reduced);
    term = reduced->term;
    Summand target = term->summands[0];
    for (uint32_t i = 1; i < term->count; i++)
        if (newest_atom(term->summands[i].monomial) >= newest_atom(target.monomial))
            target = term->summands[i];
    if (depth < MOST_DEPTH && refute_by_cancelling(chain, term, target, depth))
        return true;
    const Atom *atom = target.monomial->factors[target.monomial->degree - 1];
    Wide end = target.coefficient > 0 ? atom->range.high : atom->range.low;
    const Term *slack = term_scale(logic, term_plus(logic, atom->term, -end),
                                   target.coefficient > 0 ? -1 : 1);
    const Term *bounded = wide_abs(end) < UNBOUNDED ? cancel(logic, term, target, slack) : NULL;
    return bounded && chain->steps_left-- > -MOST_STEPS && refute(chain, bounded, depth);
}

static bool refute_case(Chain *chain, const Formula *formula) {
    if (formula->term) {
        chain->steps_left = MOST_STEPS;
        return refute(chain, formula->term, 0);
    }
    bool any = formula->kind == FORMULA_AND;
    for (uint32_t i = formula->count; i-- > 0 && formula->count <= MOST_CASES;)
        if (refute_case(chain, formula->parts[i]) == any)
            return any;
    return !any && formula->count <= MOST_CASES;
}

bool evidently_impossible(Logic *logic, const Formula *formula) {
    if (formula_is_true(formula) || formula_is_false(formula))
        return formula_is_false(formula);
    Formulas conjuncts = formula_conjuncts(logic, formula);
    Chain chain = {.logic = logic};
    for (size_t i = conjuncts.count - 1; i-- > 0;)
        if (conjuncts.items[i]->term)
            add_fact(&chain, conjuncts.items[i]->term);
    Atoms atoms = formula_atoms(logic, formula);
    array_each (atom, &atoms)
        add_atom_facts(&chain, *atom);
    return refute_case(&chain, conjuncts.items[conjuncts.count - 1]);
}

bool evidently_implies(Logic *logic, const Formula *premise, const Formula *conclusion) {
    return evidently_impossible(logic, formula_and(logic, premise, formula_not(logic, conclusion)));
}
