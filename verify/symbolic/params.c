// Gives each param a term. Where an assumption says that a param is a multiple of something, or
// equal to it, the term says so too: that is worth more to the solver than the assumption is.
#include "verify/symbolic/executor.h"

enum { MOST_REFINEMENTS = 16, MOST_INTERVALS = 64 };

static const Term *nonempty_variable(Logic *logic, const char *name, Interval range) {
    return range.low >= range.high ? term_constant(logic, range.low)
                                   : term_variable(logic, name, range);
}

static const Term *param_term(Logic *logic, const Param *param) {
    Wide unit = 0;
    array_each (choice, &param->choices)
        unit = wide_gcd(unit, *choice);
    unit = unit ? unit : param->multiple_of;
    Interval range = {param->min / unit, param->max / unit};
    return term_scale(logic, nonempty_variable(logic, param->name, range), unit);
}

// A long list of choices is covered by a few intervals, since every query pays for each of them. A
// proof for more values is still a proof.
static const Formula *is_allowed(Logic *logic, const Param *param, const Term *term) {
    Wide count = param->choices.count ? param_value_count(param) : 1;
    Wide group = (count + MOST_INTERVALS - 1) / MOST_INTERVALS;
    const Formula *is_chosen = formula_bool(logic, !param->choices.count);
    for (Wide first = 0; first < count && param->choices.count; first += group) {
        Interval range = {param_value(param, first),
                          param_value(param, wide_min(first + group, count) - 1)};
        is_chosen = formula_or(logic, is_chosen, formula_within(logic, term, range));
    }
    return formula_and(logic, formula_within(logic, term, (Interval){param->min, param->max}),
                       is_chosen);
}

// An assumption that faults is not met.
static const Formula *execute_assumptions(Executor *ex) {
    Logic *logic = ex->logic;
    Checkpoint checkpoint = checkpoint_take(ex);
    for (size_t i = 0; i < ex->spec->params.count; i++)
        state_set_global(ex, ex->spec->params.items[i].variable,
                         symbolic_exact(ex->out->params[i]));
    const Formula *all = formula_bool(logic, true);
    array_each (assumption, &ex->spec->assumptions) {
        execute_block(ex, &assumption->setup);
        all = formula_and(logic, all, execute_condition(ex, assumption->value));
    }
    array_each (obligation, &ex->out->obligations)
        if (!obligation->is_hint && !obligation->site.is_in_loop &&
            ex->spec->claims.items[obligation->claim].check == CHECK_OVERFLOW)
            all = formula_and(
                logic, all, formula_implies(logic, obligation->site.path->whole, obligation->goal));
    checkpoint_restore(ex, &checkpoint);
    return all;
}

// A variable, and a term that takes every value which the assumptions leave to it.
typedef struct Refinement {
    const Term *variable, *value;
} Refinement;

// From `variable >= c` or `variable <= c`.
static Refinement refine_range(Logic *logic, const Term *nonnegative) {
    const Atom *atom =
        term_atom(term_summand(logic, (Summand){1, nonnegative->summands[0].monomial}));
    if (nonnegative->count != 1 || !atom || atom->kind != ATOM_VARIABLE)
        return (Refinement){0};
    Interval range = atom->range;
    if (nonnegative->summands[0].coefficient > 0)
        range.low = -nonnegative->constant;
    else
        range.high = nonnegative->constant;
    return (Refinement){atom->term, nonempty_variable(logic, atom->name, range)};
}

// From `(c * variable) % divisor <= 0`.
static Refinement refine_multiple(Logic *logic, const Formula *conjunct) {
    Atoms atoms = formula_atoms(logic, conjunct);
    array_each (item, &atoms) {
        const Atom *division = *item;
        if (!division->remainder || division->left->count != 1 || division->left->constant ||
            conjunct != formula_le(logic, division->remainder, term_constant(logic, 0)))
            continue;
        const Atom *variable = term_atom(division->left);
        if (!variable || variable->kind != ATOM_VARIABLE ||
            term_mentions(division->right, variable->term))
            continue;
        Interval range = interval_div(variable->range, division->right->range);
        range.low = wide_max(range.low, variable->range.low > 0 ? 1 : range.low);
        return (Refinement){
            variable->term,
            term_mul(logic, division->right, nonempty_variable(logic, variable->name, range))};
    }
    return (Refinement){0};
}

// From `variable == value`, of which this conjunct is one half.
static Refinement refine_equal(Logic *logic, const Formula *conjunct, const Formulas *all) {
    const Formula *opposite = formula_le(logic, conjunct->term, term_constant(logic, 0));
    bool is_equation = false;
    array_each (other, all)
        is_equation |= *other == opposite;
    for (uint32_t i = 0; is_equation && i < conjunct->variables.count; i++) {
        const Term *variable = conjunct->variables.items[i]->term, *slope, *rest;
        if (term_linear_in(logic, conjunct->term, variable, &slope, &rest) &&
            slope == term_constant(logic, -1) && term_content(rest) > 0 && rest->range.low >= 0)
            return (Refinement){variable, rest};
    }
    return (Refinement){0};
}

static Refinement find_refinement(Executor *ex, const Formula *assumed) {
    Formulas conjuncts = formula_conjuncts(ex->logic, assumed);
    array_each (item, &conjuncts) {
        if (!(*item)->term)
            continue;
        Refinement found = refine_range(ex->logic, (*item)->term);
        found = found.variable ? found : refine_multiple(ex->logic, *item);
        found = found.variable ? found : refine_equal(ex->logic, *item, &conjuncts);
        if (found.variable && !execution_havoc(ex->out, term_atom(found.variable)))
            return found;
    }
    return (Refinement){0};
}

static void bind_params(Executor *ex, const Box *box) {
    Logic *logic = ex->logic;
    const Term **params = ex->out->params;
    for (size_t i = 0; i < box->count; i++)
        params[i] = param_term(logic, &box->params[i]);
    const Formula *assumed = execute_assumptions(ex);
    for (int round = 0; round < MOST_REFINEMENTS && havocs_are_older(ex, assumed->variables, 0);
         round++) {
        Refinement found = find_refinement(ex, assumed);
        if (!found.variable)
            break;
        for (size_t i = 0; i < box->count; i++)
            params[i] = term_replace(logic, params[i], found.variable, found.value);
        assumed = execute_assumptions(ex);
    }
    for (size_t i = 0; i < box->count; i++)
        assumed = formula_and(logic, assumed, is_allowed(logic, &box->params[i], params[i]));
    solver_assume(ex->out->solver,
                  formula_and(logic, assumed, execution_knowledge(ex->out, ex->root, assumed)));
}

Execution *execution_start(Analysis *analysis, const Box *box, const Map *distrusted,
                           Solver *solver) {
    const Spec *spec = analysis->spec;
    Logic *logic = solver_logic(solver);
    Arena *arena = logic_arena(logic);
    Execution *execution = arena_make(arena, Execution);
    Executor *ex = arena_make(arena, Executor);
    Path *root = arena_make(arena, Path);
    root->condition = root->whole = formula_bool(logic, true);
    *execution = (Execution){spec,
                             logic,
                             arena,
                             solver,
                             arena_array(arena, const Term *, box->count),
                             .is_followed = arena_array(arena, bool, spec->buffers.count),
                             .executor = ex};
    *ex = (Executor){execution,
                     spec,
                     logic,
                     arena,
                     analysis,
                     distrusted,
                     .globals = arena_array(arena, const Symbolic *, spec->variables.count),
                     .root = root,
                     .shuffles.together = WARP_SIZE,
                     .started = arena_array(arena, uint64_t, spec->statements.count),
                     .state.path = root,
                     .is_host = true};
    ex->bit_operations = ex->refused = ex->buffer_orders = ex->ranges = ex->havoc_of = ex->limits =
        ex->proved_on = ex->counters = (Map){.arena = arena};
    bind_params(ex, box);
    return execution;
}
