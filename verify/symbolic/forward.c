// Follows a value that one thread stores to shared memory and others load after a barrier.
//
// The analysis has shown that the store comes first. What is proved here is that some thread makes
// it at the bytes that are loaded, and that all who do so store the same value. rivals.c proves
// that nothing else writes those bytes in between.
#include "verify/symbolic/forward.h"

enum { MOST_INSTANCES = 8 };

void forward_note_write(Executor *ex, SharedWrite write) {
    if (ex->spec->buffers.items[write.buffer].space != SPACE_SHARED || !ex->state.path)
        return;
    write.path = ex->state.path;
    write.nest = ex->nest;
    write.step = ex->steps;
    const SharedWrite *kept = arena_copy(ex->arena, &write, 1, sizeof write);
    if (write.values[0] || write.table != NO_TABLE)
        array_push(ex->arena, &ex->sources, kept);
    if (!ex->is_muted)
        array_push(ex->arena, &ex->shared_writes, kept);
}

bool forward_has_private_havoc(const Executor *ex, VariableSet variables) {
    for (uint32_t i = 0; i < variables.count; i++) {
        const Havoc *havoc = execution_havoc(ex->out, variables.items[i]);
        if (havoc && !havoc->is_uniform)
            return true;
    }
    return false;
}

Instances forward_instances(const Executor *ex, const Handoff *handoff, const Stmt *store) {
    Instances instances = {0};
    for (size_t i = ex->sources.count;
         i-- > 0 && ex->sources.items[i]->step > ex->started[handoff->first->id];)
        if (ex->sources.items[i]->stmt == store)
            array_push(ex->arena, &instances, ex->sources.items[i]);
    return instances;
}

// ---- The writer

Terms forward_indices(const Executor *ex, const SharedWrite *write) {
    Terms indices = {0};
    for (const Path *step = write->path; !path_starts_with(ex->state.path, step);
         step = step->parent)
        if (step->counter.variable)
            array_push(ex->arena, &indices, step->counter.variable);
    array_each (thread, &ex->actor->threads)
        array_push(ex->arena, &indices, *thread);
    return indices;
}

// Whether every iteration of those loops that the write's path allows is really taken.
static bool is_certain(const Executor *ex, const SharedWrite *write) {
    const Nest *here = ex->nest;
    for (const Nest *nest = write->nest; nest; nest = nest->outer) {
        while (nest_depth(here) > nest->depth)
            here = here->outer;
        if (nest != here && !nest->is_exact)
            return false;
    }
    return !forward_has_private_havoc(ex, write->path->whole->variables);
}

// The least value that the guard allows.
static const Term *least_index(Logic *logic, const Formula *guard, const Term *index) {
    const Term *slope, *rest, *least = term_constant(logic, 0);
    Formulas conjuncts = formula_conjuncts(logic, guard);
    array_each (conjunct, &conjuncts)
        if ((*conjunct)->term && term_linear_in(logic, (*conjunct)->term, index, &slope, &rest) &&
            slope == term_constant(logic, 1))
            least = term_scale(logic, rest, -1);
    return least;
}

// A guess at the indices of the writer that stores at `wanted`. Those that the offset has a stride
// for are its digits, from the largest stride down.
static const Term **guess_writer(Executor *ex, const SharedWrite *write, Terms indices,
                                 const Term *offset, const Term *wanted) {
    Logic *logic = ex->logic;
    const Term **guesses = arena_array(ex->arena, const Term *, indices.count);
    const Term **strides = arena_array(ex->arena, const Term *, indices.count), *rest;
    for (size_t i = 0; i < indices.count; i++) {
        if (!term_linear_in(logic, offset, indices.items[i], &strides[i], &rest) ||
            strides[i]->range.low < 1)
            guesses[i] = least_index(logic, write->path->whole, indices.items[i]);
        offset = term_replace(logic, offset, indices.items[i],
                              guesses[i] ? guesses[i] : term_constant(logic, 0));
    }
    for (const Term *left = term_sub(logic, wanted, offset);;) {
        size_t next = indices.count;
        for (size_t i = 0; i < indices.count; i++)
            if (!guesses[i] &&
                (next == indices.count || strides[i]->range.high > strides[next]->range.high))
                next = i;
        if (next == indices.count)
            return guesses;
        guesses[next] = term_div(logic, left, strides[next]);
        left = term_mod(logic, left, strides[next]);
    }
}

// The value of one lane of a store, if some writer is proved to store it at `wanted`.
static const Term *stored_value(Executor *ex, const SharedWrite *write, unsigned lane,
                                const Term *wanted, bool *is_first_thread) {
    Logic *logic = ex->logic;
    const Term *value = write->values[lane];
    const Term *offset =
        term_plus(logic, write->offset, (Wide)lane * type_size(write->stmt->access.type));
    if (!value || !is_certain(ex, write) || forward_has_private_havoc(ex, value->variables) ||
        forward_has_private_havoc(ex, offset->variables))
        return NULL;
    Terms indices = forward_indices(ex, write);
    const Term **guesses = guess_writer(ex, write, indices, offset, wanted);
    Substitution *writer = substitution_new(logic);
    const Formula *exists = formula_bool(logic, true);
    *is_first_thread = true;
    for (size_t i = 0; i < indices.count; i++) {
        substitution_bind(writer, indices.items[i], guesses[i]);
        exists =
            formula_and(logic, exists, formula_within(logic, guesses[i], indices.items[i]->range));
        if (i + ex->actor->threads.count >= indices.count)
            *is_first_thread &= guesses[i] == term_constant(logic, 0);
    }
    exists = formula_and(logic, exists, formula_substitute(writer, write->path->whole));
    exists = formula_and(logic, exists, formula_eq(logic, term_substitute(writer, offset), wanted));
    return !formula_is_false(exists) && path_proves(ex, exists, EFFORT_LIGHT)
               ? term_substitute(writer, value)
               : NULL;
}

// Whether each writer that touches the bytes at `wanted` stores this value there, in this lane.
static bool agrees(Executor *ex, const SharedWrite *write, unsigned lane, const Term *wanted,
                   const Term *value) {
    Logic *logic = ex->logic;
    if (!write->values[lane] || forward_has_private_havoc(ex, write->values[lane]->variables) ||
        forward_has_private_havoc(ex, write->offset->variables) ||
        forward_has_private_havoc(ex, write->path->whole->variables))
        return false;
    Substitution *any = substitution_new(logic);
    Terms indices = forward_indices(ex, write);
    array_each (index, &indices)
        substitution_bind(any, *index, term_variable(logic, "writer", (*index)->range));
    Wide size = type_size(write->stmt->access.type);
    const Term *start = term_substitute(any, write->offset);
    const Formula *touches[] = {formula_substitute(any, write->path->whole),
                                formula_lt(logic, start, term_plus(logic, wanted, size)),
                                formula_lt(logic, wanted, term_add(logic, start, write->size))};
    const Formula *is_same =
        formula_and(logic, formula_eq(logic, term_plus(logic, start, lane * size), wanted),
                    formula_eq(logic, term_substitute(any, write->values[lane]), value));
    return path_proves(
        ex, formula_implies(logic, formula_all(logic, touches, COUNT_OF(touches)), is_same),
        EFFORT_LIGHT);
}

static const Term *agreed_value(Executor *ex, Instances instances, unsigned lane,
                                const Term *wanted, bool *is_first_thread) {
    const Term *value = NULL;
    array_each (write, &instances)
        if ((*write)->rank != ex->actor->indices[INDEX_RANK])
            return NULL;
    for (size_t i = instances.count; i-- > 0 && !value;)
        value = stored_value(ex, instances.items[i], lane, wanted, is_first_thread);
    array_each (write, &instances)
        if (value && !agrees(ex, *write, lane, wanted, value))
            return NULL;
    return value;
}

// The value that one store has left at the offset, whichever of its lanes that is.
static const Term *value_of_store(Executor *ex, const Handoff *handoff, const Stmt *store,
                                  const Term *offset, bool *is_first_thread) {
    Instances instances = forward_instances(ex, handoff, store);
    const Term *value = NULL;
    for (unsigned lane = 0;
         lane < store->access.width && instances.count <= MOST_INSTANCES && !value; lane++)
        value = agreed_value(ex, instances, lane, offset, is_first_thread);
    return value;
}

Symbolic forward_load(Executor *ex, const Stmt *load, Symbolic pointer, unsigned lane) {
    const Handoff *handoff = ex->analysis->handoffs[load->id];
    if (!handoff || !ex->state.path || map_get(&ex->refused, load->id) ||
        pointer.rank != ex->actor->indices[INDEX_RANK])
        return (Symbolic){0};
    Type type = load->access.type;
    const Term *offset =
        term_plus(ex->logic, symbolic_c_value(ex, pointer), (Wide)lane * type_size(type));
    bool is_first_thread = false;
    const Term *value = NULL;
    StmtList stores = {0};
    for (size_t i = 0; i < handoff->stores.count && !value; i++) {
        stores = (StmtList){handoff->stores.items + i, 1, 1};
        value = value_of_store(ex, handoff, stores.items[0], offset, &is_first_thread);
    }
    if (!value) {
        stores = handoff->stores;
        value = exchange_value(ex, handoff, offset, &is_first_thread);
    }
    if (!value)
        return (Symbolic){0};
    if (!ex->is_guessing)
        array_push(ex->arena, &ex->forwarded,
                   {load, stores, handoff, NO_TABLE, ex->state.path, offset});
    ex->out->forwarding.has_other_writers |= !is_first_thread;
    // The stores may differ in sign, so only their bits count.
    return symbolic_exact(symbolic_c_value(ex, (Symbolic){value, value, .cut = type}));
}
