// Once each statement has become a condition on the byte, coverage is that one of the conditions
// holds, and overlap that two do.
#include "verify/solve/cover/rules.h"
#include "verify/solve/logic/store.h"

enum { MOST_CHOSEN = 24 };

typedef struct Steps {
    ARRAY(Query) queries;
    ARRAY(size_t) footprints; // one for each query
} Steps;

Cover *cover_new(Solver *solver, const CoverProblem *problem) {
    Logic *logic = solver_logic(solver);
    Cover *cover = arena_make(logic->arena, Cover);
    *cover = (Cover){.solver = solver, .logic = logic, .arena = logic->arena, .problem = *problem};
    cover->byte = problem->element_bytes > 1
                      ? term_variable(logic, "byte", (Interval){0, problem->element_bytes - 1})
                      : term_constant(logic, 0);
    cover->inside = formula_lt(logic, problem->element, problem->elements);
    const Footprint *joined = cover_merge_footprints(cover);
    for (size_t i = 0; i < problem->footprint_count; i++)
        if (joined[i].size)
            system_eliminate_indices(system_of_footprint(cover, &joined[i], i), &cover->systems);
    return cover;
}

static void add_step(Cover *cover, Steps *steps, const char *name, size_t footprint,
                     const Formula *premise, const Formula *conclusion) {
    const char *label = arena_format(cover->arena, "%s %s", cover->problem.label, name);
    const Formula *claim = formula_implies(cover->logic, premise, conclusion);
    array_push(cover->arena, &steps->queries, (Query){.label = label, .claim = claim});
    array_push(cover->arena, &steps->footprints, footprint);
}

static CoverResult take_steps(Cover *cover, Steps *steps) {
    CoverResult result = {.answer = ANSWER_PROVED};
    solver_decide(cover->solver, steps->queries.items, steps->queries.count);
    for (size_t i = 0; i < steps->queries.count; i++) {
        if (steps->queries.items[i].answer == ANSWER_PROVED)
            continue;
        if (!result.open.count)
            result.footprint = steps->footprints.items[i];
        array_push(cover->arena, &result.open, steps->queries.items[i]);
        result.answer = solver_should_stop(cover->solver) ? ANSWER_STOPPED : ANSWER_OPEN;
    }
    return result;
}

// ---- At least once

static bool has_conjunct(Logic *logic, const Formula *formula, const Formula *wanted) {
    Formulas conjuncts = formula_conjuncts(logic, formula);
    array_each (conjunct, &conjuncts)
        if (*conjunct == wanted)
            return true;
    return false;
}

// Systems without indices, each of whose guards implies that some instance touches the byte.
static Systems chosen_instances(Cover *cover) {
    Systems chosen = {0};
    array_each (system, &cover->systems) {
        System lossy = system_copy(system);
        lossy.lossy = true;
        system_eliminate_indices(lossy, &chosen);
    }
    array_each (system, &chosen) {
        while (system->indices.count)
            system_assign(system, system->indices.items[0], term_constant(cover->logic, 0));
        system->guard = system_formula(system);
    }
    return chosen;
}

// Tries each index that is left, innermost first, at each lower bound that the guard gives it.
// Under a causal mask, for one, a key is read by the query on the diagonal.
static void choose_at_bounds(System system, Systems *chosen) {
    Logic *logic = system.cover->logic;
    if (chosen->count >= MOST_CHOSEN || formula_is_false(system.guard))
        return;
    if (!system.indices.count) {
        system.guard = system_formula(&system);
        array_push(system.cover->arena, chosen, system);
        return;
    }
    const Term *index = system.indices.items[system.indices.count - 1], *slope, *rest;
    Formulas conjuncts = formula_conjuncts(logic, system_formula(&system));
    const Term *least = term_constant(logic, index->range.low);
    array_each (conjunct, &conjuncts) {
        if (!(*conjunct)->term || !term_linear_in(logic, (*conjunct)->term, index, &slope, &rest) ||
            slope->range.low < 1)
            continue;
        System copy = system_copy(&system);
        const Term *bound = term_scale(logic, term_div(logic, rest, slope), -1);
        system_assign(&copy, index, bound);
        // The guard may imply this, but the next index needs it as a bound of its own.
        system_require(&copy, formula_within(logic, bound, index->range));
        choose_at_bounds(copy, chosen);
    }
    System copy = system_copy(&system);
    system_assign(&copy, index, least);
    choose_at_bounds(copy, chosen);
}

static const Formula *linear_part(Logic *logic, const Formula *guard) {
    const Formula *linear = logic->truth;
    Formulas conjuncts = formula_conjuncts(logic, guard);
    array_each (conjunct, &conjuncts)
        if (!formula_products(logic, *conjunct).weight)
            linear = formula_and(logic, linear, *conjunct);
    return linear;
}

// Drops the nonlinear conjuncts that follow from the linear ones. One at a time they are easy.
static const Formula *pruned_guard(Cover *cover, const Formula *known, const Formula *guard) {
    Logic *logic = cover->logic;
    const Formula *kept = linear_part(logic, guard);
    Formulas conjuncts = formula_conjuncts(logic, guard);
    Steps steps = {0};
    array_each (conjunct, &conjuncts)
        add_step(cover, &steps, "needless", 0, formula_and(logic, known, kept), *conjunct);
    solver_decide(cover->solver, steps.queries.items, steps.queries.count);
    for (size_t i = 0; i < steps.queries.count; i++)
        if (steps.queries.items[i].answer != ANSWER_PROVED)
            kept = formula_and(logic, kept, conjuncts.items[i]);
    return kept;
}

// The claim that one of the guards holds, simplified before the solver spends its full effort on
// it.
static const Formula *any_guard(Cover *cover, const Formula *known, Systems chosen) {
    Logic *logic = cover->logic;
    const Formula *touched = logic->falsehood;
    array_each (system, &chosen)
        touched = formula_or(logic, touched, system->guard);
    Query query = {arena_format(cover->arena, "%s cover", cover->problem.label),
                   formula_implies(logic, known, touched), .effort = EFFORT_LIGHT};
    solver_decide(cover->solver, &query, 1);
    if (query.answer != ANSWER_OPEN)
        return touched;
    touched = logic->falsehood;
    array_each (system, &chosen)
        touched = formula_or(logic, touched, pruned_guard(cover, known, system->guard));
    return touched;
}

static CoverResult cover_by(Cover *cover, Systems chosen) {
    Logic *logic = cover->logic;
    const Formula *known = formula_and(logic, cover->inside, cover->problem.required);
    array_each (system, &chosen)
        known = formula_and(logic, known, system->facts);
    // What all the guards share is proved piece by piece, and helps with what follows.
    Steps steps = {0};
    size_t footprint = chosen.count ? chosen.items[0].footprint : 0;
    Formulas shared = formula_conjuncts(logic, chosen.count ? chosen.items[0].guard : logic->truth);
    array_each (conjunct, &shared) {
        bool everywhere = true;
        array_each (system, &chosen)
            everywhere = everywhere && has_conjunct(logic, system->guard, *conjunct);
        if (everywhere) {
            add_step(cover, &steps, "reach", footprint, known, *conjunct);
            known = formula_and(logic, known, *conjunct);
        }
    }
    if (chosen.count != 1)
        add_step(cover, &steps, "cover", footprint, known, any_guard(cover, known, chosen));
    return take_steps(cover, &steps);
}

CoverResult cover_at_least_once(Cover *cover) {
    CoverResult result = cover_by(cover, chosen_instances(cover));
    Systems chosen = {0};
    array_each (system, &cover->systems)
        if (result.answer == ANSWER_OPEN)
            choose_at_bounds(system_copy(system), &chosen);
    if (chosen.count > cover->systems.count && cover_by(cover, chosen).answer == ANSWER_PROVED)
        return (CoverResult){.answer = ANSWER_PROVED};
    return result;
}

// ---- At most once

// What two statements touch, when one of them is left with indices.
static const Formula *both_touch(Cover *cover, const System *first, const System *second) {
    const Formula *parts[] = {cover->inside, cover->problem.counted, first->facts,
                              second->facts, system_formula(first),  system_formula(second)};
    return formula_all(cover->logic, parts, COUNT_OF(parts));
}

static void add_self_step(Cover *cover, Steps *steps, const System *system) {
    Logic *logic = cover->logic;
    System other = system_renamed(system);
    const Formula *same = logic->truth;
    for (size_t i = 0; i < system->indices.count; i++)
        same = formula_and(logic, same,
                           formula_eq(logic, system->indices.items[i], other.indices.items[i]));
    add_step(cover, steps, "once", system->footprint, both_touch(cover, system, &other), same);
}

CoverResult cover_at_most_once(Cover *cover) {
    Steps steps = {0};
    array_each (system, &cover->systems) {
        if (system->indices.count)
            add_self_step(cover, &steps, system);
        System renamed = system_renamed(system);
        for (const System *earlier = cover->systems.items; earlier < system; earlier++)
            add_step(cover, &steps, "apart", system->footprint,
                     both_touch(cover, earlier, &renamed), cover->logic->falsehood);
    }
    return take_steps(cover, &steps);
}
