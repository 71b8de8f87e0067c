// A read of packets waits for the writes with its launch's flag, and is ordered after them. A plain
// copy of packets, as a port makes, is such a write too.
#include "verify/plan/regime.h"

static bool polls(const Use *use) {
    return use->access->packet_bytes && !use->access->writes;
}

static bool may_overlap(Regime *regime, const Use *a, const Use *b) {
    return !regime_shows(regime, formula_not(regime->logic, uses_overlap(regime, a, b)));
}

static bool may_get_packets(Regime *regime, const Use *read) {
    array_each (write, &regime->uses[read->access->memory])
        if ((*write)->may_carry_packets && may_overlap(regime, *write, read))
            return true;
    return false;
}

// A sum, or data that was unpacked, is supposed not to look like a flag.
static void find_carriers(Regime *regime) {
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t memory = 0; memory < regime->memories; memory++)
            array_each (item, &regime->uses[memory]) {
                Use *use = *item;
                if (!use->may_carry_packets && use->access->writes && !use->changes_nothing &&
                    (use->access->packet_bytes ||
                     (use->source && may_get_packets(regime, use->source))))
                    has_grown = use->may_carry_packets = true;
            }
    }
}

// A word of data and its flag must stay together, and the packets that are polled whole.
static void claim_whole_packets(Regime *regime, const Use *use, unsigned packet_bytes) {
    Logic *logic = regime->logic;
    const ByteRange *range = use->access->range;
    const Term *unit = term_constant(logic, packet_bytes), *zero = term_constant(logic, 0);
    const Formula *is_whole =
        formula_and(logic, formula_eq(logic, term_mod(logic, range->start[0], unit), zero),
                    formula_eq(logic, term_mod(logic, range->size[0], unit), zero));
    regime_claim(regime, use->task->action->step, "moves whole packets",
                 formula_implies(logic, range->is_touched[0], is_whole));
    if (use->vertex->pipeline)
        regime_fail(regime, use->task->action->step,
                    "can tell the packets of one iteration from those of the next", NULL);
}

// Each byte must get its flag from just one write, or the flag would not say which of them is over.
static void claim_supplied(Regime *regime, const Use *read) {
    Logic *logic = regime->logic;
    const Step *step = read->task->action->step;
    const Term *byte = range_any_byte(&regime->programs->ranges, read->access->range);
    const Formula *is_written = formula_bool(logic, false);
    array_each (write, &read->suppliers) {
        is_written =
            formula_or(logic, is_written, range_has_byte(logic, (*write)->access->range, 0, byte));
        for (Use **other = read->suppliers.items; other < write; other++)
            regime_claim(regime, step, "gets each packet from one write",
                         formula_not(logic, uses_overlap(regime, *other, *write)));
    }
    regime_claim(
        regime, step, "gets all of its packets",
        formula_implies(logic, range_has_byte(logic, read->access->range, 0, byte), is_written));
}

// A copy that may bring packets to the read must bring those of its own launch, and nothing else.
static void find_suppliers(Regime *regime, Use *read, unsigned packet_bytes) {
    claim_whole_packets(regime, read, packet_bytes);
    if (read->is_supplied)
        return;
    read->is_supplied = true;
    array_each (item, &regime->uses[read->access->memory]) {
        Use *write = *item;
        bool has_flag =
            write->may_carry_packets && write->task->program->launch == read->task->program->launch;
        if (!(has_flag || (write->may_carry_packets && write->source)) ||
            !may_overlap(regime, write, read))
            continue;
        claim_whole_packets(regime, write, packet_bytes);
        if (write->source)
            find_suppliers(regime, write->source, packet_bytes);
        if (has_flag)
            array_push(regime->arena, &read->suppliers, write);
    }
    claim_supplied(regime, read);
}

static const Term *piece_count(const Regime *regime, const PlanAccess *access) {
    return term_div(regime->logic,
                    term_plus(regime->logic, access->range->size[0], access->stride - 1),
                    term_constant(regime->logic, access->stride));
}

// Only the threads that had a piece of the read have learnt from its packets.
static bool has_only_readers(Regime *regime, const Use *read, const Action *later) {
    if (later->kind != ACTION_TRANSFER)
        return later->lane == 0;
    Logic *logic = regime->logic;
    const PlanAccess *access = later->accesses.items;
    const Term *threads = term_constant(logic, read->task->program->threads);
    const Term *readers = piece_count(regime, read->access);
    return regime_shows(
        regime,
        formula_implies(logic, access->range->is_touched[0],
                        formula_or(logic, formula_le(logic, piece_count(regime, access), readers),
                                   formula_le(logic, threads, readers))));
}

// Packets tell of all that their writer's block has done. A copy does not wait for its packets, but
// the schedule must run it after them for the proof to stand.
static void follow_suppliers(Regime *regime, const Use *read) {
    array_each (write, &read->suppliers) {
        const Task *task = (*write)->task;
        Vertex *release = task->action->kind == ACTION_TRANSFER ? task->finish : task->end;
        bool orders = polls(read) && regime_hopes(regime, uses_overlap(regime, *write, read));
        graph_connect(&regime->graph, release, (Arc){read->task->start, LAG_ALL, orders});
        for (const Task *later = read->task->next;
             orders && later && !action_is_barrier(later->action); later = later->next)
            if (has_only_readers(regime, read, later->action))
                graph_connect(&regime->graph, release, (Arc){later->start, LAG_ALL, true});
    }
}

void packets_connect(Regime *regime) {
    if (!regime->has_polls)
        return;
    find_carriers(regime);
    for (size_t memory = 0; memory < regime->memories; memory++)
        array_each (use, &regime->uses[memory])
            if (polls(*use))
                find_suppliers(regime, *use, (*use)->access->packet_bytes);
    for (size_t memory = 0; memory < regime->memories && !regime->doubt; memory++)
        array_each (use, &regime->uses[memory])
            follow_suppliers(regime, *use);
}

// Once nothing races, writes to the same bytes take place in the graph's order in every schedule.
static void claim_kept(Regime *regime, const Use *supplier, const Use *read) {
    Logic *logic = regime->logic;
    array_each (item, &regime->uses[read->access->memory]) {
        const Use *other = *item;
        if (other == supplier || !other->access->writes || use_repeats_for(other, read) ||
            other->vertex->position < supplier->vertex->position ||
            other->vertex->position >= read->vertex->position)
            continue;
        regime_claim(regime, read->task->action->step, "reads its packets before they are lost",
                     formula_not(logic, formula_and(logic, uses_overlap(regime, supplier, other),
                                                    uses_overlap(regime, read, other))));
    }
}

void packets_claim_kept(Regime *regime) {
    for (size_t memory = 0; memory < regime->memories; memory++)
        array_each (read, &regime->uses[memory])
            array_each (supplier, &(*read)->suppliers)
                claim_kept(regime, *supplier, *read);
}
