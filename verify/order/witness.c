// Shows that an instance exists, by the rules that prove coverage.
#include "verify/order/instance.h"
#include "verify/solve/cover/rules.h"

static void add_if_open(Proof *proof, Terms *open, Side side, const Term *counter,
                        const Term *value) {
    if (term_atom(value) && value == side_variable(proof, side, counter))
        array_push(proof->arena, open, value);
}

Terms witness_variables(Proof *proof, const Instance *instance, Side side) {
    Terms open = {0};
    Domain domain = path_domain(proof->logic, instance->step->actor->start);
    for (size_t i = 0; i < domain.counter_count; i++)
        add_if_open(proof, &open, side, domain.counters[i].variable, instance->thread->counters[i]);
    for (unsigned i = 0; i < nest_depth(instance->step->nest); i++)
        add_if_open(proof, &open, side, step_nest(instance->step, i + 1)->iteration,
                    instance->iterations[i]);
    return open;
}

static System system_for(Proof *proof, const Wanted *wanted) {
    const Instance *instance = wanted->instance;
    const Term *zero = proof_number(proof, 0);
    CoverProblem problem = {"witness", .element = zero, .elements = proof_number(proof, 1),
                            .element_bytes = 1};
    const Formula *is_sure = wanted->anchor ? instance_surely_runs(proof, instance, wanted->anchor)
                                            : proof_bool(proof, step_is_exact(instance->step));
    System system = {cover_new(proof->solver, &problem),
                     .guard = ALL(proof, instance->runs, is_sure, wanted->condition),
                     .facts = proof_bool(proof, true)};
    system.indices = witness_variables(proof, instance, wanted->side);
    array_each (extra, &wanted->extras)
        array_push(proof->arena, &system.indices, *extra);
    array_each (equation, &wanted->equations)
        if (equation->source != equation->target)
            array_push(proof->arena, &system.equations, *equation);
    return system;
}

// A havoc value would have to change with the choice, which the rules do not know.
const Formula *witness_condition(Proof *proof, const Wanted *wanted, Formulas *given) {
    Logic *logic = proof->logic;
    const Formula *exists = proof_bool(proof, false);
    if (wanted->instance->has_havocs)
        return exists;
    array_each (equation, &wanted->equations)
        if (variables_have_havocs(proof, equation->source->variables))
            return exists;
    System whole = system_for(proof, wanted);
    if (formula_is_false(system_formula(&whole)))
        return exists;
    Systems exact = {0}, chosen = {0};
    system_eliminate_indices(whole, &exact);
    array_each (system, &exact) {
        system->lossy = true;
        system_eliminate_indices(system_copy(system), &chosen);
    }
    array_each (system, &chosen) {
        while (system->indices.count)
            system_assign(system, system->indices.items[0], proof_number(proof, 0));
        exists = formula_or(logic, exists, system_formula(system));
        array_push(proof->arena, given, system->facts);
    }
    return exists;
}

const Formula *witness_find(Proof *proof, const Wanted *wanted, Formulas *given) {
    const Formula *exists = witness_condition(proof, wanted, given);
    System whole = system_for(proof, wanted);
    array_push(proof->arena, given, formula_implies(proof->logic, exists, system_formula(&whole)));
    return exists;
}
