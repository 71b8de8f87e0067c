// Paths and bindings: how states branch, and how they join again.
#include "verify/symbolic/executor.h"

Checkpoint checkpoint_take(const Executor *ex) {
    return (Checkpoint){ex->state,
                        ex->frame,
                        ex->out->obligations.count,
                        ex->out->events.count,
                        ex->out->edges.count,
                        ex->out->trace.count,
                        ex->jumps.count,
                        ex->sources.count};
}

void checkpoint_restore(Executor *ex, const Checkpoint *checkpoint) {
    ex->state = checkpoint->state;
    ex->frame = checkpoint->frame;
    ex->out->obligations.count = checkpoint->obligations;
    ex->out->events.count = checkpoint->events;
    ex->out->edges.count = checkpoint->edges;
    ex->out->trace.count = checkpoint->trace;
    ex->jumps.count = checkpoint->jumps;
    ex->sources.count = checkpoint->sources;
}

// ---- Paths

static const Formula *step_formula(Logic *logic, const Path *step) {
    if (!step->counter.count)
        return step->condition;
    return formula_and(logic, formula_lt(logic, step->counter.variable, step->counter.count),
                       step->condition);
}

void state_extend(Executor *ex, Path step) {
    const Path *parent = ex->state.path;
    if (!parent)
        return;
    step.parent = parent;
    step.depth = parent->depth + 1;
    step.whole = formula_and(ex->logic, parent->whole, step_formula(ex->logic, &step));
    ex->state.path =
        formula_is_false(step.whole) ? NULL : arena_copy(ex->arena, &step, 1, sizeof step);
}

void state_assume(Executor *ex, const Formula *condition) {
    if (!formula_is_true(condition))
        state_extend(ex, (Path){.condition = condition});
}

const Formula *path_since(Logic *logic, const Path *path, const Path *start) {
    if (!path || path == start)
        return formula_bool(logic, path != NULL);
    return formula_and(logic, path_since(logic, path->parent, start), step_formula(logic, path));
}

bool path_starts_with(const Path *path, const Path *start) {
    while (path && path->depth > start->depth)
        path = path->parent;
    return path == start;
}

Domain path_domain(Logic *logic, const Path *path) {
    size_t count = 0;
    for (const Path *step = path; step; step = step->parent)
        count += step->counter.variable != NULL;
    Counter *counters = arena_array(logic_arena(logic), Counter, count);
    Domain domain = {counters, count, formula_bool(logic, true)};
    for (const Path *step = path; step; step = step->parent) {
        if (step->counter.variable)
            counters[--count] = step->counter;
        domain.guard = formula_and(logic, step->condition, domain.guard);
    }
    return domain;
}

const Term *state_counter(Executor *ex, const char *name, uint32_t place, Wide last) {
    if (last <= 0)
        return term_constant(ex->logic, 0);
    last = wide_min(last, UNBOUNDED);
    uint64_t key = (uint64_t)place << 32 | term_constant(ex->logic, last - 1)->id;
    const Term *variable = map_get(&ex->counters, key);
    if (!variable) {
        variable = term_variable(ex->logic, name, (Interval){0, last});
        map_put(&ex->counters, key, variable);
    }
    return variable;
}

// ---- Bindings

const Symbolic *state_find(const Executor *ex, State state, VariableId variable) {
    if (ex->is_host || ex->spec->variables.items[variable].storage != STORAGE_HOST)
        for (const Binding *binding = state.bindings; binding; binding = binding->earlier)
            if (binding->variable == variable)
                return &binding->value;
    return ex->globals[variable];
}

static uint32_t depth_of(const Binding *binding) {
    return binding ? binding->depth : 0;
}

static const Binding *with_binding(Executor *ex, const Binding *earlier, VariableId variable,
                                   Symbolic value) {
    Binding binding = {earlier, depth_of(earlier) + 1, variable, value};
    return arena_copy(ex->arena, &binding, 1, sizeof binding);
}

void state_bind(Executor *ex, VariableId variable, Symbolic value) {
    ex->state.bindings = with_binding(ex, ex->state.bindings, variable, value);
}

void state_set_global(Executor *ex, VariableId variable, Symbolic value) {
    ex->globals[variable] = arena_copy(ex->arena, &value, 1, sizeof value);
}

void state_commit(Executor *ex) {
    Map seen = {.arena = ex->arena};
    for (const Binding *binding = ex->state.bindings; binding; binding = binding->earlier)
        if (ex->state.bindings->depth == 1 || map_add(&seen, binding->variable))
            ex->globals[binding->variable] = &binding->value;
    ex->state.bindings = NULL;
}

// ---- Joining

typedef struct Merger {
    Executor *ex;
    State first, second;
    const Formula *is_first;
    const Binding *shared, *merged;
    Map seen;
} Merger;

static void merge_variable(Merger *merger, VariableId variable) {
    Executor *ex = merger->ex;
    const Symbolic *first = state_find(ex, merger->first, variable);
    const Symbolic *second = state_find(ex, merger->second, variable);
    Type type = ex->spec->variables.items[variable].type;
    // A variable is assigned before it is read, so the side that lacks it will not read it.
    Symbolic value = first && second ? symbolic_choose(ex, type, merger->is_first, *first, *second)
                     : first         ? *first
                                     : *second;
    merger->merged = with_binding(ex, merger->merged, variable, value);
}

static void merge_side(Merger *merger, const Binding *binding) {
    for (; binding != merger->shared; binding = binding->earlier)
        if (map_add(&merger->seen, binding->variable))
            merge_variable(merger, binding->variable);
}

static const Binding *shared_bindings(const Binding *first, const Binding *second) {
    while (first != second) {
        if (depth_of(first) >= depth_of(second) && first)
            first = first->earlier;
        else
            second = second->earlier;
    }
    return first;
}

static const Path *shared_path(const Path *first, const Path *second) {
    while (first != second) {
        if (first->depth >= second->depth)
            first = first->parent;
        else
            second = second->parent;
    }
    return first;
}

State state_merge(Executor *ex, State first, State second) {
    if (!first.path || !second.path)
        return first.path ? first : second;
    Logic *logic = ex->logic;
    const Path *start = shared_path(first.path, second.path);
    const Formula *is_first = path_since(logic, first.path, start);
    const Formula *is_second = path_since(logic, second.path, start);
    const Binding *shared = shared_bindings(first.bindings, second.bindings);
    Merger merger = {ex, first, second, is_first, shared, shared, {.arena = ex->arena}};
    merge_side(&merger, first.bindings);
    merge_side(&merger, second.bindings);

    State current = ex->state;
    ex->state = (State){start, merger.merged};
    if (is_first != formula_not(logic, is_second))
        state_assume(ex, formula_or(logic, is_first, is_second));
    State merged = ex->state;
    ex->state = current;
    return merged;
}
