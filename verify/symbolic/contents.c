// What a load from a table gives: an entry of a buffer with `values`, or a pointer's `init`.
#include "verify/symbolic/executor.h"

static const Term *steps_at_least(Logic *logic, const Term *value, const Term *step) {
    return term_div(logic, term_plus(logic, term_add(logic, value, step), -1), step);
}

// A sentinel stands for as many values above the last as there are entries, so that a distinct
// table can hold it any number of times.
static Contents contents_of(Executor *ex, BufferId id, const Term *rank) {
    array_each (contents, &ex->out->contents)
        if (contents->buffer == id && contents->rank == rank)
            return *contents;
    Logic *logic = ex->logic;
    const Buffer *buffer = &ex->spec->buffers.items[id];
    const Values *values = &buffer->values;
    const Term *one = term_constant(logic, 1),
               *count = execution_host_value(ex->out, buffer->count);
    const Term *step = term_max(logic, execution_host_value(ex->out, values->multiple), one),
               *sentinel = NULL;
    const Term *first = steps_at_least(logic, execution_host_value(ex->out, values->min), step);
    const Term *last = term_div(logic, execution_host_value(ex->out, values->max), step),
               *max = last;
    Interval widest = interval_of_type(buffer->type);
    if (values->has_sentinel) {
        sentinel = execution_host_value(ex->out, values->sentinel);
        sentinel = symbolic_c_value(ex, (Symbolic){sentinel, sentinel, .cut = buffer->type});
        max = term_add(logic, term_max(logic, last, term_plus(logic, first, -1)),
                       values->distinct ? term_max(logic, count, one) : one);
        widest = ANY_INTEGER;
    }
    Interval range = interval_intersect(widest, (Interval){first->range.low, max->range.high});
    Table table = {buffer->name,
                   range.low <= range.high ? range : widest,
                   count,
                   first,
                   max,
                   values->sorted,
                   values->distinct,
                   .id = 0};
    Contents contents = {id, rank, table_new(logic, table), step, last, sentinel};
    array_push(ex->arena, &ex->out->contents, contents);
    return contents;
}

// The code's obligations are made once, for any element, and not at each load.
static const Term *value_at_element(Executor *ex, const Code *code, const Term *rank,
                                    const Term *index) {
    bool was_muted = ex->is_muted;
    ex->is_muted = true;
    const Term *value = symbolic_c_value(ex, execute_at_element(ex, code, rank, index));
    ex->is_muted = was_muted;
    return value;
}

// An entry with bounds of its own is any entry, clamped to them.
static const Term *entry_of(Executor *ex, BufferId id, const Term *rank, const Term *index) {
    Logic *logic = ex->logic;
    const Buffer *buffer = &ex->spec->buffers.items[id];
    if (buffer->holds_pointers)
        return value_at_element(ex, &buffer->init_code, rank, index);
    ex->out->has_free_inputs = true;
    Contents contents = contents_of(ex, id, rank);
    const Values *values = &buffer->values;
    const Term *entry = term_lookup(logic, contents.table, index), *steps = entry;
    if (values->most.value)
        steps = term_min(
            logic, steps,
            term_div(logic, value_at_element(ex, &values->most, rank, index), contents.step));
    if (values->most.value && !values->least.value)
        steps = term_max(logic, steps, contents.table->min);
    if (values->least.value)
        steps = term_max(logic, steps,
                         steps_at_least(logic, value_at_element(ex, &values->least, rank, index),
                                        contents.step));
    if (values->least.value && !values->most.value)
        steps = term_min(logic, steps, contents.last);
    const Term *value = term_mul(logic, steps, contents.step);
    return contents.sentinel
               ? term_ite(logic, formula_lt(logic, contents.last, entry), contents.sentinel, value)
               : value;
}

// Compiled code loads an entry with either sign, a part of one, or several at once.
static Symbolic load_table(Executor *ex, BufferId id, Type type, const Term *rank,
                           const Term *offset) {
    Logic *logic = ex->logic;
    Wide unit = type_size(ex->spec->buffers.items[id].type), size = type_size(type), skipped;
    const Term *index = term_div(logic, offset, term_constant(logic, unit));
    if (!term_is_constant(term_mod(logic, offset, term_constant(logic, unit)), &skipped) ||
        skipped % wide_min(size, unit))
        return (Symbolic){0};
    const Term *bits =
        term_div(logic, entry_of(ex, id, rank, term_plus(logic, index, (size - 1) / unit)),
                 term_constant(logic, (Wide)1 << 8 * skipped));
    for (Wide part = (size - 1) / unit; part-- > 0;) {
        const Term *radix = term_constant(logic, (Wide)1 << 8 * unit);
        bits =
            term_add(logic, term_mul(logic, bits, radix),
                     term_mod(logic, entry_of(ex, id, rank, term_plus(logic, index, part)), radix));
    }
    return symbolic_exact(symbolic_c_value(ex, (Symbolic){bits, bits, .cut = type}));
}

Symbolic contents_any_entry(Executor *ex, BufferId table, Type type) {
    Logic *logic = ex->logic;
    const Term *zero = term_constant(logic, 0);
    const Term *index = havoc_new(ex, "a loaded value", true, (Interval){-1, INT64_MAX});
    const Term *count = execution_host_value(ex->out, ex->spec->buffers.items[table].count);
    const Path *path = ex->state.path;
    ex->out->is_followed[table] = true;
    state_assume(ex, formula_below(logic, index, count));
    Symbolic entry = load_table(ex, table, type, zero, term_scale(logic, index, type_size(type)));
    ex->state.path = path;
    return symbolic_choose(ex, type, formula_below(logic, index, count), entry,
                           symbolic_exact(zero));
}

Symbolic contents_load(Executor *ex, const Stmt *load, Symbolic pointer, unsigned lane) {
    Type type = load->access.type;
    const BufferList *targets = &load->access.address.targets;
    BufferId id = targets->items[0];
    if (ex->analysis->handoffs[load->id] || ex->analysis->stagings[load->id]) {
        Symbolic stored = forward_load(ex, load, pointer, lane);
        return stored.bits ? stored : staged_load(ex, load, pointer, lane);
    }
    Wide known;
    if (targets->count > 1 && term_is_constant(pointer.buffer, &known))
        id = (BufferId)known;
    else if (targets->count > 2 ||
             (targets->count == 2 && !ex->spec->buffers.items[targets->items[1]].is_null))
        return (Symbolic){0};
    const Buffer *buffer = &ex->spec->buffers.items[id];
    if (!type_is_integer(type) || !analysis_is_table(ex->analysis, id) ||
        execution_distrusts(ex, buffer) ||
        !(buffer->holds_pointers || term_is_constant(pointer.rank, NULL)))
        return (Symbolic){0};
    ex->out->is_followed[id] = true;
    const Term *offset = execution_distrusts(ex, load->access.address.pointer) ||
                                 havocs_include_data(ex, pointer.ideal->variables)
                             ? symbolic_c_value(ex, pointer)
                             : pointer.ideal;
    return load_table(ex, id, type, pointer.rank,
                      term_plus(ex->logic, offset, (Wide)lane * type_size(type)));
}
