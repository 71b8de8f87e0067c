// The order in which the rules are tried, and what is done when none applies.
#include "verify/solve/cover/rules.h"

enum { MOST_STEPS = 120, MOST_CASES = 32, MOST_VALUES = 16 };

// Cheap rules come first, and those that bring in a witness of their own last.
static bool (*const rules[])(System *) = {
    rule_narrow,       rule_pin,          rule_solve,         rule_fuse,    rule_split_period,
    rule_known_digits, rule_plain_digits, rule_known_witness, rule_resolve, rule_round_down,
    rule_unswizzle,    rule_split,        rule_invert,        rule_digits,  rule_idle,
    rule_absorb,       rule_greedy,       rule_split_guard,
};

static void apply_rules(System *system) {
    for (int step = 0; step < MOST_STEPS && !formula_is_false(system->guard); step++) {
        size_t rule = 0;
        while (rule < COUNT_OF(rules) && !rules[rule](system))
            rule++;
        if (rule == COUNT_OF(rules) || solver_should_stop(system->cover->solver))
            return;
    }
}

static void split_choice(const System *system, const Atom *choice, Systems *cases) {
    Logic *logic = system->cover->logic;
    for (int branch = 0; branch < 2; branch++) {
        System copy = system_copy(system);
        const Formula *condition =
            branch ? formula_not(logic, choice->condition) : choice->condition;
        Substitution *substitution = substitution_new(logic);
        substitution_assume(substitution, condition);
        system_substitute(&copy, substitution);
        system_require(&copy, condition);
        array_push(system->cover->arena, cases, copy);
    }
}

static void split_index(const System *system, const Term *index, Systems *cases) {
    for (Wide value = index->range.low; value <= index->range.high; value++) {
        System copy = system_copy(system);
        system_assign(&copy, index, term_constant(system->cover->logic, value));
        array_push(system->cover->arena, cases, copy);
    }
}

// Systems that have the same solutions between them, or none if there is no way to split.
static Systems cases_of(const System *system) {
    Systems cases = {0};
    const Atom *choice = NULL;
    Atoms atoms = system_atoms(system);
    array_each (atom, &atoms)
        if ((*atom)->kind == ATOM_ITE &&
            (!choice || (!system_count_indices(system, choice->variables) &&
                         system_count_indices(system, (*atom)->variables))))
            choice = *atom;
    const Term *narrowest = NULL;
    Wide fewest = MOST_VALUES;
    array_each (index, &system->indices)
        if ((*index)->range.high - (*index)->range.low < fewest &&
            system_equations_mention(system, *index)) {
            narrowest = *index;
            fewest = narrowest->range.high - narrowest->range.low;
        }
    if (choice)
        split_choice(system, choice, &cases);
    else if (narrowest)
        split_index(system, narrowest, &cases);
    return cases;
}

static bool solve_for_innermost(System *system) {
    for (size_t i = system->indices.count; i-- > 0;)
        for (size_t at = 0; at < system->equations.count; at++)
            if (system_solve_for(system, at, system->indices.items[i]))
                return true;
    return false;
}

// Lets inner indices take up the equations, so that the outer ones are left to the guard.
static bool eliminate_by_solving(const System *system, Systems *results) {
    System solved = system_copy(system);
    while (!system->lossy && solve_for_innermost(&solved))
        apply_rules(&solved);
    if (!solved.indices.count)
        array_push(system->cover->arena, results, solved);
    return !solved.indices.count;
}

// Adds systems that have no indices, or says that it could not.
static bool eliminate_by_cases(const System *system, Systems *results, size_t *room) {
    if (formula_is_false(system->guard) || eliminate_by_solving(system, results))
        return true;
    Systems cases = cases_of(system);
    if (!cases.count || cases.count > *room)
        return false;
    *room -= cases.count;
    array_each (each, &cases) {
        apply_rules(each);
        if (!eliminate_by_cases(each, results, room))
            return false;
    }
    return true;
}

void system_eliminate_indices(System system, Systems *results) {
    size_t before = results->count;
    size_t room = MOST_CASES;
    apply_rules(&system);
    if (eliminate_by_cases(&system, results, &room))
        return;
    results->count = before;
    array_push(system.cover->arena, results, system);
}
