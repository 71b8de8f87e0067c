// Renames a step's variables for one instance, and compares the places of two.
#include "verify/order/instance.h"

const Nest *step_nest(const Step *step, unsigned depth) {
    const Nest *nest = step->nest;
    while (nest_depth(nest) > depth)
        nest = nest->outer;
    return nest;
}

unsigned step_shared_depth(const Step *a, const Step *b) {
    unsigned depth = nest_depth(a->nest);
    while (step_nest(a, depth) != step_nest(b, depth))
        depth--;
    return depth;
}

bool step_is_exact(const Step *step) {
    for (const Nest *nest = step->nest; nest; nest = nest->outer)
        if (!nest->is_exact)
            return false;
    return true;
}

// ---- Havoc values

static void rename_havocs(Proof *proof, Instance *instance, VariableSet variables);

static uint32_t with_iterations(Proof *proof, uint32_t key, const Instance *instance,
                                unsigned depth) {
    for (unsigned i = 0; i < depth; i++)
        key = key_extend(proof, key, instance->iterations[i]->id);
    return key;
}

// The place that a value was loaded from, if nothing writes there; or NULL.
static const Operand *constant_source(const Proof *proof, const Havoc *havoc) {
    const Step *load = havoc->maker;
    if (!load || load->stmt->kind != STMT_LOAD || load->operands.count != 1)
        return NULL;
    const Operand *source = load->operands.items;
    const Buffer *buffer = proof_buffer(proof, source->buffer);
    return buffer->space == SPACE_GLOBAL && !proof->analysis->is_written[source->buffer] ? source
                                                                                         : NULL;
}

// What a havoc value depends on. Instances that agree on that see the same value.
static uint32_t havoc_key(Proof *proof, Instance *instance, const Havoc *havoc) {
    const Operand *source = constant_source(proof, havoc);
    if (source) {
        rename_havocs(proof, instance, source->rank->variables);
        rename_havocs(proof, instance, source->offset->variables);
        return key_extend(proof, key_extend(proof, 0, instance_term(instance, source->rank)->id),
                          instance_term(instance, source->offset)->id);
    }
    unsigned depth = nest_depth(havoc->nest);
    if (havoc->actor != instance->step->actor || step_nest(instance->step, depth) != havoc->nest)
        return key_extend(proof, key_extend(proof, 0, UINT32_MAX), side_new(proof));
    uint32_t holder = map_get(&proof->agreed, (uintptr_t)havoc) ? instance->thread->block_key
                                                                : instance->thread->key;
    return with_iterations(proof, key_extend(proof, holder, UINT32_MAX), instance, depth);
}

static void rename_havocs(Proof *proof, Instance *instance, VariableSet variables) {
    for (uint32_t i = 0; i < variables.count; i++) {
        const Atom *variable = variables.items[i];
        const Havoc *havoc = execution_havoc(proof->execution, variable);
        if (!havoc || havoc->is_uniform ||
            instance_term(instance, variable->term) != variable->term)
            continue;
        uint64_t key = key_extend(proof, havoc_key(proof, instance, havoc), variable->id);
        if (!map_get(&proof->variables, key))
            map_put(&proof->variables, key,
                    term_variable(proof->logic, variable->name, variable->range));
        substitution_bind(instance->renaming, variable->term, map_get(&proof->variables, key));
    }
}

bool variables_have_havocs(const Proof *proof, VariableSet variables) {
    for (uint32_t i = 0; i < variables.count; i++) {
        const Havoc *havoc = execution_havoc(proof->execution, variables.items[i]);
        if (havoc && !havoc->is_uniform)
            return true;
    }
    return false;
}

// The terms that say where a step acts and how, or those that it stores.
static Terms terms_of(Proof *proof, const Step *step, bool are_data) {
    Terms terms = {0};
    const Effects *effects = step->stmt->effects;
    for (size_t i = 0; i < effects->inputs.count; i++)
        if (step->inputs[i] && (effects->inputs.items[i].use == USE_DATA) == are_data)
            array_push(proof->arena, &terms, step->inputs[i]);
    array_each (operand, &step->operands) {
        const Term *parts[] = {operand->rank, operand->offset, operand->size,
                               term_ite(proof->logic, operand->condition, proof_number(proof, 1),
                                        proof_number(proof, 0))};
        for (size_t i = 0; i < COUNT_OF(parts) && !are_data; i++)
            array_push(proof->arena, &terms, parts[i]);
    }
    return terms;
}

// It only has to match the wait's ticket, and may be what an arrival has returned. NULL for any
// other step.
static const Term *parity_of(const Step *step) {
    const Stmt *stmt = step->stmt;
    return stmt->kind == STMT_SYNC && stmt->sync.kind == SYNC_MBAR_WAIT
               ? step_input(step, stmt->sync.numbers)
               : NULL;
}

// Returns what is known of them, before the renaming.
static const Formula *rename_all_havocs(Proof *proof, Instance *instance) {
    const Path *path = instance->step->path;
    const Formula *known = execution_knowledge(proof->execution, path, path->whole);
    instance->has_havocs = variables_have_havocs(proof, path->whole->variables);
    rename_havocs(proof, instance, path->whole->variables);
    for (int are_data = 0; are_data < 2; are_data++) {
        Terms terms = terms_of(proof, instance->step, are_data);
        array_each (term, &terms) {
            if (!variables_have_havocs(proof, (*term)->variables))
                continue;
            const Term *other = term_variable(proof->logic, "any", ANY_INTEGER);
            known = ALL(proof, known,
                        execution_knowledge(proof->execution, path,
                                            formula_le(proof->logic, *term, other)));
            instance->has_havocs |= !are_data && *term != parity_of(instance->step);
            rename_havocs(proof, instance, (*term)->variables);
        }
    }
    rename_havocs(proof, instance, known->variables);
    return known;
}

// ---- Making instances

static const Formula *iterations_in_range(Proof *proof, const Instance *instance) {
    const Formula *within = instance->thread->exists;
    for (const Nest *nest = instance->step->nest; nest; nest = nest->outer)
        within = ALL(proof, within,
                     formula_within(proof->logic, instance->iterations[nest->depth - 1],
                                    nest->iteration->range));
    return within;
}

static Substitution *renaming_to(Proof *proof, const Step *step, const SymbolicThread *thread,
                                 const Term *const *iterations, unsigned depth) {
    Substitution *renaming = thread_renaming(proof, thread);
    for (const Nest *nest = step_nest(step, depth); nest; nest = nest->outer)
        if (term_atom(nest->iteration))
            substitution_bind(renaming, nest->iteration, iterations[nest->depth - 1]);
    return renaming;
}

const Instance *instance_at(Proof *proof, const Step *step, const SymbolicThread *thread,
                            const Term *const *iterations) {
    unsigned depth = nest_depth(step->nest);
    uint64_t key = (uint64_t)step->position << 32 |
                   with_iterations(proof, thread->key,
                                   &(Instance){.iterations = (const Term **)iterations}, depth);
    if (map_get(&proof->instances, key))
        return map_get(&proof->instances, key);
    Instance *instance = arena_make(proof->arena, Instance);
    *instance =
        (Instance){step, thread, arena_copy(proof->arena, iterations, depth, sizeof *iterations),
                   .renaming = renaming_to(proof, step, thread, iterations, depth)};
    const Formula *known = rename_all_havocs(proof, instance);
    instance->runs = ALL(proof, iterations_in_range(proof, instance),
                         instance_formula(instance, step->path->whole));
    instance->known = instance_formula(instance, known);
    map_put(&proof->instances, key, instance);
    return instance;
}

const Instance *instance_by(Proof *proof, const Step *step, const SymbolicThread *thread,
                            Side side) {
    const Term **iterations = arena_array(proof->arena, const Term *, nest_depth(step->nest));
    for (const Nest *nest = step->nest; nest; nest = nest->outer)
        iterations[nest->depth - 1] = side_variable(proof, side, nest->iteration);
    return instance_at(proof, step, thread, iterations);
}

const Instance *instance_any(Proof *proof, const Step *step, Side side) {
    return instance_by(proof, step, thread_any(proof, step->actor, side), side);
}

const Instance *instance_beside(Proof *proof, const Step *step, const Instance *other, Side side) {
    return instance_by(proof, step, thread_beside(proof, step->actor, other->thread, side), side);
}

static const Term *last_iteration(Proof *proof, const Step *step, const SymbolicThread *thread,
                                  const Term *const *iterations, unsigned depth) {
    const Term *count = step_nest(step, depth)->count;
    if (!count || variables_have_havocs(proof, count->variables))
        return proof_number(proof, 0);
    return term_substitute(renaming_to(proof, step, thread, iterations, depth - 1),
                           term_plus(proof->logic, count, -1));
}

Instances instances_near(Proof *proof, const Step *step, const SymbolicThread *thread,
                         const Instance *anchor, int direction) {
    Instances near = {0};
    unsigned shared = step_shared_depth(step, anchor->step), depth = nest_depth(step->nest);
    bool is_on_that_side = direction > 0 ? step->position > anchor->step->position
                                         : step->position < anchor->step->position;
    const Term **iterations = arena_array(proof->arena, const Term *, depth);
    for (unsigned moved = shared + is_on_that_side; moved-- > 0;) {
        for (unsigned i = 0; i < depth; i++)
            iterations[i] =
                i < shared && i <= moved
                    ? term_plus(proof->logic, anchor->iterations[i], i == moved ? direction : 0)
                : direction > 0 ? proof_number(proof, 0)
                                : last_iteration(proof, step, thread, iterations, i + 1);
        const Instance *instance = instance_at(proof, step, thread, iterations);
        if (!formula_is_false(instance->runs))
            array_push(proof->arena, &near, instance);
    }
    return near;
}

// ---- Speaking of instances

const Term *instance_term(const Instance *instance, const Term *term) {
    return term_substitute(instance->renaming, term);
}

const Formula *instance_formula(const Instance *instance, const Formula *formula) {
    return formula_substitute(instance->renaming, formula);
}

const Formula *instance_premise(Proof *proof, const Instance *instance) {
    return ALL(proof, instance->runs, instance->known);
}

// Of a loop that is not exact, a thread has surely taken the iterations up to the anchor's, and has
// gone on from the earlier ones. If the loop is even, so have the others of its block.
const Formula *instance_surely_runs(Proof *proof, const Instance *instance,
                                    const Instance *anchor) {
    const Nest *nest = instance->step->nest;
    while (nest && nest->is_exact)
        nest = nest->outer;
    if (!nest)
        return instance->runs;
    unsigned level = nest->depth - 1;
    bool is_alike = map_get(&proof->agreed, (uintptr_t)nest)
                        ? instance->thread->block_key == anchor->thread->block_key
                        : instance->thread == anchor->thread;
    if (!is_alike || step_nest(anchor->step, nest->depth) != nest ||
        with_iterations(proof, 0, instance, level) != with_iterations(proof, 0, anchor, level))
        return proof_bool(proof, false);
    Logic *logic = proof->logic;
    const Term *own = instance->iterations[level], *reached = anchor->iterations[level];
    const Formula *rest = path_since(logic, instance->step->path, nest->top);
    const Formula *unsure = proof_beyond(proof, rest, path_since(logic, nest->again, nest->top));
    return ALL(
        proof, iterations_in_range(proof, instance), instance_formula(instance, unsure),
        formula_le(logic, own, reached),
        formula_or(logic, formula_lt(logic, own, reached), instance_formula(instance, rest)));
}

const Formula *instance_is_earlier(Proof *proof, const Instance *a, const Instance *b) {
    Logic *logic = proof->logic;
    const Formula *earlier = proof_bool(proof, a->step->position < b->step->position);
    for (unsigned i = step_shared_depth(a->step, b->step); i-- > 0;) {
        const Formula *is_less = formula_lt(logic, a->iterations[i], b->iterations[i]);
        earlier =
            formula_or(logic, is_less,
                       ALL(proof, formula_le(logic, a->iterations[i], b->iterations[i]), earlier));
    }
    return earlier;
}

const Formula *instance_is_same(Proof *proof, const Instance *a, const Instance *b) {
    if (a->step != b->step)
        return proof_bool(proof, false);
    const Formula *same = thread_is_same(proof, a->thread, b->thread);
    for (unsigned i = 0; i < nest_depth(a->step->nest); i++)
        same = ALL(proof, same, formula_eq(proof->logic, a->iterations[i], b->iterations[i]));
    return same;
}
