// Counters carry over from launch to launch, and only the first few launches are checked. Those
// stand for the rest only if each launch signals every counter as often as it waits on it.
#include <string.h>

#include "model/front/plan/writer.h"

// The ops on one counter that run equally often.
typedef struct Tally {
    const char *times; // in each launch
    uint64_t signals, waits;
} Tally;

struct PlanCounter {
    const char *name; // as a C identifier
    int32_t initial;
    const PlanOp *first_wait; // or NULL
    ARRAY(Tally) tallies;
};

typedef struct Tallier {
    PlanWriter *writer;
    Names by_name;
    PlanCounters counters;
} Tallier;

static PlanCounter *counter_named(Tallier *tallier, uint32_t rank, const char *kind, uint32_t id) {
    Arena *arena = tallier->writer->arena;
    const char *name = arena_format(arena, "rank%u_%s%u", rank, kind, id);
    PlanCounter *counter = names_get(&tallier->by_name, name);
    if (counter)
        return counter;
    counter = arena_make(arena, PlanCounter);
    counter->name = name;
    names_set(arena, &tallier->by_name, name, counter);
    array_push(arena, &tallier->counters, counter);
    return counter;
}

static void count_op(Tallier *tallier, PlanCounter *counter, const PlanOp *op, const char *times,
                     bool waits) {
    size_t at = 0;
    while (at < counter->tallies.count && strcmp(counter->tallies.items[at].times, times) != 0)
        at++;
    if (at == counter->tallies.count)
        array_push(tallier->writer->arena, &counter->tallies, {.times = times});
    counter->tallies.items[at].signals += !waits;
    counter->tallies.items[at].waits += waits;
    if (waits && !counter->first_wait)
        counter->first_wait = op;
}

static size_t signal_count(const PlanOp *op) {
    if (op->opcode == OPCODE_SIGNAL || op->opcode == OPCODE_RELAXED_SIGNAL)
        return op->channels.count;
    bool puts = op->opcode == OPCODE_PUT_SIGNAL || op->opcode == OPCODE_PUT_SIGNAL_FLUSH;
    return puts && op->channel_type == CHANNEL_PORT ? op->destinations.count : 0;
}

// An entry that has no thread is never handled.
static void count_entries(Tallier *tallier, uint32_t number, const PlanOp *op, const char *times) {
    const Plan *plan = tallier->writer->plan;
    const PlanRank *rank = &plan->ranks.items[number];
    const char *kind = op->channel_type == CHANNEL_PORT ? "port" : "channel";
    bool waits = op->opcode == OPCODE_WAIT || op->opcode == OPCODE_RELAXED_WAIT;
    for (size_t at = 0; at < op->semaphores.count && at < plan->threads; at++) {
        PlanCounter *counter =
            counter_named(tallier, number, "semaphore", op->semaphores.items[at]);
        counter->initial = rank->semaphores.items[op->semaphores.items[at]];
        count_op(tallier, counter, op, times, op->opcode == OPCODE_ACQUIRE);
    }
    for (size_t at = 0; at < (waits ? op->channels.count : signal_count(op)) && at < plan->threads;
         at++) {
        uint32_t id = op->channels.items[at];
        Channel channel = rank->channels[op->channel_type].items[id];
        count_op(tallier,
                 waits ? counter_named(tallier, number, kind, id)
                       : counter_named(tallier, channel.peer, kind, channel.partner),
                 op, times, waits);
    }
}

static void count_ops(Tallier *tallier, uint32_t rank, const PlanOpList *ops, const char *times) {
    PlanWriter *writer = tallier->writer;
    array_each (op, ops) {
        count_entries(tallier, rank, op, times);
        if (op->opcode == OPCODE_PIPELINE && op->chunks)
            count_ops(tallier, rank, &op->body,
                      arena_format(writer->arena, "ceil_div(bytes / %u * %u, %u)",
                                   writer->plan->ranks.items[rank].chunks[AREA_INPUT], op->chunks,
                                   op->unit));
    }
}

PlanCounters plan_counters(PlanWriter *writer) {
    Tallier tallier = {.writer = writer};
    for (uint32_t rank = 0; rank < writer->plan->ranks.count; rank++)
        array_each (block, &writer->plan->ranks.items[rank].blocks)
            count_ops(&tallier, rank, &block->ops, "1");
    return tallier.counters;
}

static bool may_exceed(const PlanCounter *counter, bool waits) {
    array_each (tally, &counter->tallies)
        if (waits ? tally->waits > tally->signals : tally->signals > tally->waits)
            return true;
    return false;
}

const char *plan_surplus_note(PlanWriter *writer) {
    array_each (counter, &writer->counters)
        if ((*counter)->first_wait && may_exceed(*counter, false))
            return arena_format(writer->arena,
                                "%s may get more signals in a launch than it waits for; those left "
                                "over let later launches pass early, and only the first few are "
                                "checked",
                                (*counter)->first_wait->origin.label);
    return NULL;
}

// A counter that starts empty runs out in the first launch, where a run sees it.
static bool may_run_out(const PlanCounter *counter) {
    return counter->initial > 0 && may_exceed(counter, true);
}

bool plan_may_run_out(const PlanWriter *writer) {
    array_each (counter, &writer->counters)
        if (may_run_out(*counter))
            return true;
    return false;
}

void write_counter_totals(PlanWriter *writer) {
    array_each (counter, &writer->counters) {
        if (!may_run_out(*counter))
            continue;
        const char *signals = "0", *waits = "0";
        array_each (tally, &(*counter)->tallies) {
            signals = c_plus(writer, signals, c_times(writer, tally->signals, tally->times));
            waits = c_plus(writer, waits, c_times(writer, tally->waits, tally->times));
        }
        write_line(writer, "const uint64_t %s_releases = %s;", (*counter)->name, signals);
        write_line(writer, "const uint64_t %s_acquires = %s;", (*counter)->name, waits);
    }
}

void write_counter_rules(PlanWriter *writer) {
    array_each (counter, &writer->counters)
        if (may_run_out(*counter)) {
            writer->origin = (*counter)->first_wait->origin;
            write_line(writer, "- %s_acquires <= %s_releases # or a later launch hangs",
                       (*counter)->name, (*counter)->name);
        }
}
