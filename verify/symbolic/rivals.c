// Proves that no other write gets between a load from shared memory and the write that it was
// given its value from.
#include "verify/symbolic/forward.h"

// That some instance of the write, in any thread and iteration, touches the byte.
static const Formula *touches(Executor *ex, const SharedWrite *write, const Term *byte) {
    Logic *logic = ex->logic;
    const Formula *inside = formula_below(logic, term_sub(logic, byte, write->offset), write->size);
    const Formula *touched =
        formula_not(logic, execution_claim(ex->out, write->path, formula_not(logic, inside)));
    Substitution *renamed = substitution_new(logic);
    Domain domain = path_domain(logic, write->path);
    for (uint32_t i = 0; i < touched->variables.count; i++) {
        const Atom *variable = touched->variables.items[i];
        bool is_private = forward_has_private_havoc(ex, variable->term->variables);
        for (size_t k = 0; k < domain.counter_count; k++)
            is_private |= domain.counters[k].variable == variable->term;
        if (is_private)
            substitution_bind(renamed, variable->term,
                              term_variable(logic, variable->name, variable->range));
    }
    return formula_substitute(renamed, touched);
}

static bool includes(StmtList list, const Stmt *stmt) {
    array_each (item, &list)
        if (*item == stmt)
            return true;
    return false;
}

static bool is_rival(const ForwardedLoad *forwarded, const SharedWrite *write) {
    if (write->buffer != forwarded->load->access.address.targets.items[0])
        return false;
    // The barrier does not hold another block of the cluster.
    if (write->rank->range.low < 0)
        return true;
    if (write->table != NO_TABLE && write->table == forwarded->table)
        return false;
    return includes(forwarded->handoff->rivals, write->stmt) &&
           !includes(forwarded->stores, write->stmt);
}

static bool is_undisturbed(Executor *ex, const ForwardedLoad *forwarded) {
    Logic *logic = ex->logic;
    const Term *byte = term_variable(
        logic, "byte", interval_add(forwarded->offset->range, (Interval){0, sizeof(uint64_t) - 1}));
    const Formula *is_loaded =
        formula_below(logic, term_sub(logic, byte, forwarded->offset),
                      term_constant(logic, type_size(forwarded->load->access.type)));
    array_each (write, &ex->shared_writes) {
        if (!is_rival(forwarded, *write))
            continue;
        const Formula *misses =
            formula_implies(logic, is_loaded, formula_not(logic, touches(ex, *write, byte)));
        if (!solver_prove(ex->out->solver, "forwarding",
                          execution_claim(ex->out, forwarded->path, misses), EFFORT_NORMAL))
            return false;
    }
    return true;
}

bool forward_check(Executor *ex) {
    const Stmt **stores = ex->forwarded.count
                              ? arena_array(ex->arena, const Stmt *, ex->spec->statements.count)
                              : NULL;
    size_t refused = ex->refused.count;
    array_each (forwarded, &ex->forwarded) {
        uint32_t id = forwarded->load->id;
        if (!map_get(&ex->refused, id) && !is_undisturbed(ex, forwarded))
            map_add(&ex->refused, id);
        stores[id] = forwarded->stores.count == 1 ? forwarded->stores.items[0] : NULL;
    }
    ex->forwarded.count = ex->shared_writes.count = 0;
    ex->out->forwarding.stores = stores;
    return ex->refused.count == refused;
}
