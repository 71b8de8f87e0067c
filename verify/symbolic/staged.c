// Follows the entries of a table that are copied to shared memory ahead of their use, as Triton
// does with the indices of a pipelined gather.
//
// Which entry a load gets depends on the iteration that copied it. It is enough for bounds that it
// gets some entry, or the 0 that a masked copy leaves. So what is proved here is that a finished
// copy has filled the bytes, and rivals.c proves that only such copies write them afterwards.
#include "verify/symbolic/forward.h"

BufferId staged_table(Executor *ex, const Stmt *stmt) {
    if (!analysis_copies_table(ex->analysis, stmt))
        return NO_TABLE;
    const Copy *copy = &stmt->copy;
    BufferId table = copy->source.targets.items[0];
    Logic *logic = ex->logic;
    bool was_muted = ex->is_muted;
    ex->is_muted = true; // the accesses have their obligations already
    Symbolic source = execute_expr(ex, copy->source.pointer);
    const Term *parts[] = {
        symbolic_c_value(ex, source),
        symbolic_c_value(ex, execute_expr(ex, copy->destination.pointer)),
        symbolic_c_value(ex, execute_expr(ex, copy->bytes)),
        symbolic_c_value(ex,
                         execute_expr(ex, copy->source_bytes ? copy->source_bytes : copy->bytes))};
    ex->is_muted = was_muted;
    const Term *unit = term_constant(logic, type_size(ex->spec->buffers.items[table].type));
    bool is_whole = source.rank == term_constant(logic, 0);
    for (size_t i = 0; i < COUNT_OF(parts) && is_whole; i++)
        is_whole = path_proves(
            ex, formula_eq(logic, term_mod(logic, parts[i], unit), term_constant(logic, 0)),
            EFFORT_LIGHT);
    return is_whole ? table : NO_TABLE;
}

// The instances of the copy in all threads of the block.
static Footprint footprint_of(Executor *ex, const SharedWrite *write) {
    Logic *logic = ex->logic;
    const Terms *threads = &ex->actor->threads;
    Counter *counters = arena_array(ex->arena, Counter, threads->count);
    Substitution *writer = substitution_new(logic);
    for (size_t i = 0; i < threads->count; i++) {
        counters[i].variable = term_variable(logic, "writer", threads->items[i]->range);
        substitution_bind(writer, threads->items[i], counters[i].variable);
    }
    return (Footprint){{counters, threads->count, formula_substitute(writer, write->path->whole)},
                       term_substitute(writer, write->offset),
                       term_substitute(writer, write->size)};
}

static bool is_filled(Executor *ex, const SharedWrite *write, const Term *offset, Wide size) {
    Logic *logic = ex->logic;
    const Term *byte = term_variable(logic, "byte", ANY_NATURAL);
    const Formula *is_loaded =
        formula_below(logic, term_sub(logic, byte, offset), term_constant(logic, size));
    if (forward_has_private_havoc(ex, write->path->whole->variables) ||
        forward_has_private_havoc(ex, write->offset->variables) ||
        !path_proves(ex, range_goal(ex, offset, (Interval){0, INT32_MAX}), EFFORT_LIGHT))
        return false;
    Footprint footprint = footprint_of(ex, write);
    is_loaded = formula_and(logic, ex->state.path->whole, is_loaded);
    CoverProblem problem = {"staged", &footprint, 1,        byte, term_constant(logic, UINT32_MAX),
                            1,        is_loaded,  is_loaded};
    return cover_at_least_once(cover_new(ex->out->solver, &problem)).answer == ANSWER_PROVED;
}

Symbolic staged_load(Executor *ex, const Stmt *load, Symbolic pointer, unsigned lane) {
    const Handoff *staging = ex->analysis->stagings[load->id];
    if (!staging || !ex->state.path || ex->is_guessing || map_get(&ex->refused, load->id) ||
        pointer.rank != ex->actor->indices[INDEX_RANK])
        return (Symbolic){0};
    Logic *logic = ex->logic;
    Wide size = type_size(load->access.type);
    const Term *offset = term_plus(logic, symbolic_c_value(ex, pointer), lane * size);
    const Formula *is_aligned = formula_eq(
        logic, term_mod(logic, offset, term_constant(logic, size)), term_constant(logic, 0));
    array_each (copy, &staging->stores) {
        Instances instances = forward_instances(ex, staging, *copy);
        const SharedWrite *write = instances.count ? instances.items[0] : NULL;
        if (!write || write->table == NO_TABLE || write->rank != pointer.rank ||
            execution_distrusts(ex, &ex->spec->buffers.items[write->table]) ||
            !path_proves(ex, is_aligned, EFFORT_LIGHT) || !is_filled(ex, write, offset, size))
            continue;
        array_push(ex->arena, &ex->forwarded,
                   {load, {0}, staging, write->table, ex->state.path, offset});
        return contents_any_entry(ex, write->table, load->access.type);
    }
    return (Symbolic){0};
}
