// Runs the host code, and then each role for all of its threads at once.
#include "verify/symbolic/executor.h"

// With no more ranks than this, each is run by itself, which makes `rankIdx` a constant.
enum { MOST_RANKS_APART = 16, MOST_THREADS = 1024 };

void execute_host(Execution *execution) {
    Executor *ex = execution->executor;
    array_each (stmt, &ex->spec->host) {
        execute_stmt(ex, *stmt);
        if (!ex->jumps.count)
            state_commit(ex);
    }
    execute_join_jumps(ex, 0, EXIT_LABEL);
    state_commit(ex);
    ex->state.path = ex->root;
}

const Term *execution_host_value(Execution *execution, VariableId variable) {
    Executor *ex = execution->executor;
    if (variable == NO_VARIABLE)
        return term_constant(ex->logic, 0);
    if (!ex->globals[variable] || !ex->globals[variable]->bits)
        state_set_global(ex, variable,
                         symbolic_havoc(ex, TYPE_I64, "a value that a loop leaves behind", false));
    return symbolic_c_value(ex, *ex->globals[variable]);
}

// Decides once whether each host value needs its cut, and not again on the path of every thread.
static void settle_globals(Executor *ex) {
    for (VariableId variable = 0; variable < ex->spec->variables.count; variable++) {
        const Symbolic *value = ex->globals[variable];
        if (!value || !value->bits)
            continue;
        havocs_assume(ex, value->bits->variables);
        if (value->cut != TYPE_VOID)
            state_set_global(ex, variable, symbolic_settle(ex, *value));
    }
}

// ---- Threads

static const Term *launch_value(Executor *ex, LaunchField field, int axis) {
    return execution_host_value(ex->out, ex->spec->launch[(int)field + axis]);
}

// `most` is the largest count of a launch that starts.
static const Term *add_counter(Executor *ex, Index index, const Term *count, Wide most) {
    Logic *logic = ex->logic;
    const Term *variable =
        state_counter(ex, index_name(index), index, wide_min(count->range.high, most) - 1);
    if (term_is_constant(variable, NULL))
        state_assume(ex, formula_lt(logic, variable, count));
    else
        state_extend(ex,
                     (Path){.counter = {variable, count}, .condition = formula_bool(logic, true)});
    return variable;
}

static void place_blocks(Executor *ex, Actor *actor) {
    Logic *logic = ex->logic;
    const Term **indices = actor->indices;
    if (actor->role->is_whole_grid) {
        const Term *linear = term_constant(logic, 0);
        for (int axis = 2; axis >= 0; axis--) {
            Index index = (Index)(INDEX_BLOCK_X + axis);
            const Term *extent = launch_value(ex, LAUNCH_GRID, axis);
            indices[index] = add_counter(ex, index, extent, INT32_MAX);
            linear = term_add(logic, term_mul(logic, linear, extent), indices[index]);
        }
        indices[INDEX_GROUP] = linear;
        return;
    }
    const Term *count = execution_host_value(ex->out, actor->role->block_count);
    indices[INDEX_GROUP] = add_counter(ex, INDEX_GROUP, count, INT64_MAX);
    const Term *rest = term_add(logic, execution_host_value(ex->out, actor->role->first_block),
                                indices[INDEX_GROUP]);
    int last = 2;
    while (last > 0 && launch_value(ex, LAUNCH_GRID, last) == term_constant(logic, 1))
        last--;
    for (int axis = 0; axis < 3; axis++) {
        const Term *extent = launch_value(ex, LAUNCH_GRID, axis);
        indices[INDEX_BLOCK_X + axis] = axis < last ? term_mod(logic, rest, extent) : rest;
        rest = axis < last ? term_div(logic, rest, extent) : term_constant(logic, 0);
    }
}

static void place_threads(Executor *ex, Actor *actor) {
    Logic *logic = ex->logic;
    Threads threads = actor->role->threads;
    const Term *linear = term_constant(logic, 0);
    if (threads == THREADS_PADDING && ex->spec->pad_axis < 0)
        ex->state.path = NULL;
    for (int axis = 2; axis >= 0; axis--) {
        const Term *first = term_constant(logic, 0), *count = launch_value(ex, LAUNCH_BLOCK, axis);
        if (axis == ex->spec->pad_axis && threads == THREADS_COMPUTE) {
            count = launch_value(ex, LAUNCH_COMPUTE, axis);
        } else if (axis == ex->spec->pad_axis && threads == THREADS_PADDING) {
            first = launch_value(ex, LAUNCH_COMPUTE, axis);
            count = term_sub(logic, count, first);
        }
        const Term *place = add_counter(ex, (Index)(INDEX_THREAD_X + axis), count, MOST_THREADS);
        if (!term_is_constant(place, NULL))
            array_push(ex->arena, &actor->threads, place);
        actor->indices[INDEX_THREAD_X + axis] = term_add(logic, first, place);
        linear = term_add(logic, term_mul(logic, linear, count), place);
    }
    actor->indices[INDEX_TEAM] = linear;
}

static void start_afresh(Executor *ex, const Actor *actor) {
    ex->actor = actor;
    ex->state = (State){ex->root, NULL};
    ex->frame = NULL;
    ex->jumps.count = 0;
}

// A rank of NULL stands for all of them.
static void execute_role(Executor *ex, const Role *role, const Term *rank, unsigned launch) {
    Actor *actor = arena_make(ex->arena, Actor);
    actor->role = role;
    start_afresh(ex, actor);
    state_assume(ex, symbolic_is_set(
                         ex, symbolic_exact(execution_host_value(ex->out, ex->spec->is_launched))));
    const Term *ranks = execution_host_value(ex->out, ex->spec->ranks);
    actor->indices[INDEX_RANK] = rank ? rank : add_counter(ex, INDEX_RANK, ranks, INT32_MAX);
    actor->indices[INDEX_LAUNCH] = term_constant(ex->logic, launch);
    place_blocks(ex, actor);
    place_threads(ex, actor);
    actor->start = ex->state.path;
    actor->number = ex->actor_count++;
    edge_record(ex, role, EDGE_START, role->span, NULL);
    execute_block(ex, &role->code);
}

static void list_ranks(Executor *ex) {
    Execution *out = ex->out;
    const Term *ranks = execution_host_value(out, ex->spec->ranks);
    if (!term_is_constant(ranks, NULL) || ranks->constant > MOST_RANKS_APART) {
        Interval range = {0, wide_max(ranks->range.high - 1, 1)};
        array_push(ex->arena, &out->ranks, term_variable(ex->logic, "rank", range));
        return;
    }
    for (Wide rank = 0; rank < ranks->constant; rank++)
        array_push(ex->arena, &out->ranks, term_constant(ex->logic, rank));
}

// ---- A buffer's keys

const Formula *execution_element_counts(Execution *execution, const Buffer *buffer,
                                        const Term *rank, const Term *element, bool is_required) {
    Executor *ex = execution->executor;
    Logic *logic = ex->logic;
    start_afresh(ex, NULL);
    const Formula *counts =
        formula_lt(logic, rank, execution_host_value(execution, ex->spec->ranks));
    state_assume(ex, counts);
    state_assume(ex, formula_lt(logic, element, execution_host_value(execution, buffer->count)));
    counts = formula_and(logic, counts, execute_key(ex, &buffer->window, rank, element, true));
    counts = formula_and(logic, counts, execute_key(ex, &buffer->region, rank, element, true));
    if (!is_required)
        return counts;
    const Formula *is_exempt = execute_key(ex, &buffer->exempt, rank, element, false);
    return formula_and(logic, counts, formula_not(logic, is_exempt));
}

const Term *execution_init(Execution *execution, const Buffer *buffer, const Term *rank,
                           const Term *element) {
    Executor *ex = execution->executor;
    if (buffer->init != INIT_CODE)
        return buffer->init == INIT_NONE ? term_constant(ex->logic, 0) : NULL;
    start_afresh(ex, NULL);
    Symbolic value = execute_at_element(ex, &buffer->init_code, rank, element);
    return value.bits ? symbolic_c_value(ex, value) : NULL;
}

const Term *execution_uniform_init(Execution *execution, const Buffer *buffer) {
    Executor *ex = execution->executor;
    start_afresh(ex, NULL);
    size_t first = ex->havocs.count;
    const Term *place = havoc_new(ex, "an element", false, (Interval){0, INT32_MAX});
    const Term *rank = havoc_new(ex, "a rank", false, (Interval){0, INT32_MAX});
    const Term *number = execution_init(execution, buffer, rank, place);
    return number && havocs_are_older(ex, number->variables, first) ? number : NULL;
}

const Term *execution_expected(Execution *execution, const Buffer *buffer, const Term *rank,
                               const Term *element, const Formula **counts) {
    Executor *ex = execution->executor;
    *counts = execution_element_counts(execution, buffer, rank, element, false);
    state_assume(ex, *counts);
    ex->is_muted = false;
    Symbolic value = execute_at_element(ex, &buffer->expect, rank, element);
    ex->is_muted = true;
    return value.bits ? symbolic_c_value(ex, value) : NULL;
}

static void execute_roles(Executor *ex) {
    Execution *execution = ex->out;
    const Spec *spec = ex->spec;
    bool ranks_are_apart = !execution->ranks.count || !term_atom(execution->ranks.items[0]);
    for (unsigned launch = 0; launch < ex->analysis->launches; launch++)
        array_each (role, &spec->roles) {
            if (role->rank != NO_VARIABLE)
                execute_role(ex, role, execution_host_value(execution, role->rank), launch);
            else
                array_each (rank, &execution->ranks)
                    execute_role(ex, role, ranks_are_apart ? *rank : NULL, launch);
        }
}

void execute_kernel(Execution *execution) {
    Executor *ex = execution->executor;
    const Spec *spec = ex->spec;
    settle_globals(ex);
    ex->is_host = false;
    list_ranks(ex);
    ex->first_of_kernel = term_variable(ex->logic, "kernel", ANY_NATURAL)->variables.items[0]->id;
    Checkpoint start = checkpoint_take(ex);
    for (bool holds = false; !holds;) {
        checkpoint_restore(ex, &start);
        ex->actor_count = 0;
        execute_roles(ex);
        holds = forward_check(ex);
        holds &= shuffle_check(ex);
    }
    // The keys have obligations too, for any element.
    const Term *element = term_variable(ex->logic, "i", (Interval){0, INT64_MAX});
    array_each (buffer, &spec->buffers)
        array_each (rank, &execution->ranks) {
            execution_element_counts(execution, buffer, *rank, element, true);
            const Code *codes[] = {&buffer->values.least, &buffer->values.most,
                                   buffer->holds_pointers ? &buffer->init_code : NULL};
            for (size_t i = 0; i < COUNT_OF(codes); i++)
                if (codes[i] && codes[i]->value)
                    execute_at_element(ex, codes[i], *rank, element);
        }
    ex->is_muted = true;
}
