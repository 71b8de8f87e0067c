// Follows the values that a block's threads exchange through shared memory at swizzled offsets, as
// Triton does to convert a tensor's layout.
//
// Such offsets follow from the bits of the thread's index. They defeat the solver, but they can be
// listed for every thread, which shows each reader's writer.
#include "verify/symbolic/forward.h"

#include "verify/solve/logic/valuation.h"

// One value that one thread stores.
typedef struct Writer {
    const SharedWrite *write;
    unsigned lane;
    Wide thread;
} Writer;

typedef struct Exchange {
    const Term *common; // the part of each offset that is the same in all threads
    Map writers;        // by the rest of the offset
} Exchange;

static const Term *thread_of(const Executor *ex) {
    return ex->actor->threads.items[0];
}

static bool is_of_thread_alone(const Executor *ex, VariableSet variables) {
    return !variables.count || (variables.count == 1 && variables.items[0]->term == thread_of(ex));
}

static const Term *common_part(Executor *ex, const Term *offset) {
    const Term *common = term_constant(ex->logic, 0);
    for (uint32_t i = 0; i < offset->count; i++) {
        const Term *summand = term_summand(ex->logic, offset->summands[i]);
        if (!term_mentions(summand, thread_of(ex)))
            common = term_add(ex->logic, common, summand);
    }
    return common;
}

// Which threads make the write, or NULL if that depends on more than their index.
static const Formula *guard_of(Executor *ex, const SharedWrite *write) {
    const Formula *guard = formula_bool(ex->logic, true);
    if (forward_indices(ex, write).count > 1 ||
        forward_has_private_havoc(ex, write->path->whole->variables))
        return NULL;
    Formulas conjuncts = formula_conjuncts(ex->logic, write->path->whole);
    array_each (conjunct, &conjuncts) {
        if (is_of_thread_alone(ex, (*conjunct)->variables))
            guard = formula_and(ex->logic, guard, *conjunct);
        else if (formula_mentions(*conjunct, thread_of(ex)) ||
                 !path_proves(ex, *conjunct, EFFORT_LIGHT))
            return NULL;
    }
    return guard;
}

// ---- Listing

static const Term *value_of(Executor *ex, const Writer *writer, const Term *thread) {
    return term_replace(ex->logic, writer->write->values[writer->lane], thread_of(ex), thread);
}

// False if a thread stores another value at that offset.
static bool add_writer(Executor *ex, Exchange *exchange, Wide offset, Writer writer) {
    const Writer *other = map_get(&exchange->writers, (uint64_t)offset);
    map_put(&exchange->writers, (uint64_t)offset, arena_copy(ex->arena, &writer, 1, sizeof writer));
    return !other || value_of(ex, other, term_constant(ex->logic, other->thread)) ==
                         value_of(ex, &writer, term_constant(ex->logic, writer.thread));
}

static bool list_write(Executor *ex, Exchange *exchange, const SharedWrite *write) {
    const Access *store = &write->stmt->access;
    const Term *offset = term_sub(ex->logic, write->offset, exchange->common);
    for (unsigned lane = 0; lane < store->width; lane++)
        if (forward_has_private_havoc(ex, write->values[lane]->variables))
            return false;
    const Formula *guard = is_of_thread_alone(ex, offset->variables) ? guard_of(ex, write) : NULL;
    if (!guard || write->rank != ex->actor->indices[INDEX_RANK])
        return false;
    Valuation *point = valuation_new(ex->arena);
    Wide size = type_size(store->type);
    // Of those that store at one offset, the least thread is kept.
    for (Wide thread = thread_of(ex)->range.high, start; thread >= 0; thread--) {
        bool writes;
        valuation_set(point, thread_of(ex), thread);
        if (!valuation_formula(point, guard, &writes) || !valuation_term(point, offset, &start) ||
            wide_abs(start) > INT32_MAX || start % size)
            return false;
        for (unsigned lane = 0; writes && lane < store->width; lane++)
            if (!add_writer(ex, exchange, start + lane * size, (Writer){write, lane, thread}))
                return false;
    }
    return true;
}

// NULL if the writers cannot all be listed.
static const Exchange *exchange_of(Executor *ex, const Handoff *handoff) {
    Instances all = {0};
    array_each (store, &handoff->stores) {
        Instances instances = forward_instances(ex, handoff, *store);
        array_each (write, &instances)
            array_push(ex->arena, &all, *write);
    }
    if (!all.count || forward_has_private_havoc(ex, all.items[0]->offset->variables))
        return NULL;
    Exchange *exchange = arena_make(ex->arena, Exchange);
    *exchange = (Exchange){common_part(ex, all.items[0]->offset), {.arena = ex->arena}};
    array_each (write, &all)
        if (!list_write(ex, exchange, *write))
            return NULL;
    return exchange;
}

// ---- From the list to a term

// The function of the thread that is linear in its bits, under exclusive or, and gives the writers
// of thread 0 and of each power of two.
static const Term *linear_writer(Executor *ex, const Writer *const *writers) {
    Logic *logic = ex->logic;
    const Term *thread = thread_of(ex), *two = term_constant(logic, 2);
    const Term *writer = term_constant(logic, 0);
    for (Wide out = 1; out <= thread->range.high; out *= 2) {
        const Term *sum = term_constant(logic, (writers[0]->thread & out) != 0);
        for (Wide in = 1; in <= thread->range.high; in *= 2)
            if ((writers[in]->thread ^ writers[0]->thread) & out)
                sum = term_add(
                    logic, sum,
                    term_mod(logic, term_div(logic, thread, term_constant(logic, in)), two));
        writer = term_add(logic, writer, term_scale(logic, term_mod(logic, sum, two), out));
    }
    return writer;
}

// That the given thread stores this lane of this write at the offset.
static const Formula *stores_at(Executor *ex, const Writer *writer, const Term *thread,
                                const Term *offset) {
    Logic *logic = ex->logic;
    const SharedWrite *write = writer->write;
    const Term *start = term_plus(logic, term_replace(logic, write->offset, thread_of(ex), thread),
                                  (Wide)writer->lane * type_size(write->stmt->access.type));
    return formula_and(logic, formula_replace(logic, guard_of(ex, write), thread_of(ex), thread),
                       formula_eq(logic, start, offset));
}

const Term *exchange_value(Executor *ex, const Handoff *handoff, const Term *offset,
                           bool *is_first_thread) {
    const Exchange *exchange = ex->actor->threads.count == 1 ? exchange_of(ex, handoff) : NULL;
    const Term *own = exchange ? term_sub(ex->logic, offset, exchange->common) : NULL;
    if (!own || !is_of_thread_alone(ex, own->variables))
        return NULL;
    Wide count = thread_of(ex)->range.high + 1, number;
    const Writer **writers = arena_array(ex->arena, const Writer *, (size_t)count);
    Valuation *point = valuation_new(ex->arena);
    for (Wide reader = 0; reader < count; reader++) {
        valuation_set(point, thread_of(ex), reader);
        if (!valuation_term(point, own, &number) || wide_abs(number) > INT32_MAX ||
            !(writers[reader] = map_get(&exchange->writers, (uint64_t)number)))
            return NULL;
    }
    const Term *thread = linear_writer(ex, writers), *value = NULL;
    Map seen = {.arena = ex->arena};
    for (Wide reader = 0; reader < count; reader++) {
        const Writer *writer = writers[reader];
        valuation_set(point, thread_of(ex), reader);
        if (!valuation_term(point, thread, &number) || number != writer->thread)
            return NULL;
        if (map_add(&seen, (uintptr_t)&writer->write->values[writer->lane]))
            value = value ? term_ite(ex->logic, stores_at(ex, writer, thread, offset),
                                     value_of(ex, writer, thread), value)
                          : value_of(ex, writer, thread);
    }
    *is_first_thread = thread == term_constant(ex->logic, 0);
    return value;
}
