// Lays out a plan's memory: the caller's buffers, the scratch buffer, and the counters.
#include <inttypes.h>

#include "model/front/plan/operands.h"

// With reuse_resources the scratch buffer has a fixed size, and its slots share half of that.
enum { REUSED_SCRATCH_BYTES = 1 << 27, REUSED_SLOTS_BYTES = 1 << 26 };

static unsigned halves(const Plan *plan) {
    return plan->alternates_scratch ? 2 : 1;
}

uint32_t plan_slot_bytes(const Plan *plan, const PlanRank *rank) {
    uint64_t slots = rank->chunks[AREA_SCRATCH];
    if (!plan->reuses_scratch || slots == 0)
        return 0;
    uint64_t bytes = (REUSED_SLOTS_BYTES / halves(plan) + slots - 1) / slots;
    return (uint32_t)((bytes + plan->alignment - 1) / plan->alignment * plan->alignment);
}

// The executor sizes the scratch buffer by the whole allocation that holds the input.
static const char *scratch_bytes(PlanWriter *writer, const PlanRank *rank) {
    const Plan *plan = writer->plan;
    if (plan->reuses_scratch)
        return arena_format(writer->arena, "%d", REUSED_SCRATCH_BYTES);
    uint64_t chunks = (uint64_t)rank->chunks[AREA_SCRATCH] * halves(plan);
    chunks *= plan->has_packet_room ? 2 : 1;
    uint64_t copies =
        plan->is_in_place && plan->collective == COLLECTIVE_ALLGATHER ? plan->ranks.count : 1;
    uint64_t offset = operand_allocation_offset(writer, AREA_INPUT);
    if (offset)
        return arena_format(
            writer->arena, "round_up(ceil_div(min(%s + %s, %s), %u) * %" PRIu64 ", %u)",
            c_number(writer, offset), c_times(writer, copies, "bytes"),
            c_number(writer, plan->max_message < INT64_MAX ? plan->max_message : INT64_MAX),
            rank->chunks[AREA_INPUT], chunks, plan->alignment);
    return c_times(writer, chunks * copies,
                   writer->ranks_agree
                       ? "chunk"
                       : arena_format(writer->arena, "(bytes / %u)", rank->chunks[AREA_INPUT]));
}

void write_layout(PlanWriter *writer, const PlanRank *rank, bool with_scratch) {
    uint32_t chunks = rank->chunks[AREA_INPUT], slot = plan_slot_bytes(writer->plan, rank);
    write_line(writer, "const uint64_t chunk = bytes%s;",
               chunks == 1 ? "" : arena_format(writer->arena, " / %u", chunks));
    if (!with_scratch)
        return;
    write_line(writer, "const uint64_t scratch_bytes = %s;", scratch_bytes(writer, rank));
    if (slot) {
        write_line(writer, "const uint32_t slot = %u;", slot);
        write_line(writer, "const uint64_t stride = min(chunk, slot);");
    }
}

// Which slots of which ranks' scratch buffers start a reference, and which end one that is not cut
// into slices.
typedef struct SlotUse {
    Arena *arena;
    Names starts;
    ARRAY(const char *) ends;
    ARRAY(const PlanOp *) ops; // one for each of `ends`
} SlotUse;

static void note_slots(SlotUse *use, uint32_t rank, const PlanOp *op, const ReferenceList *list,
                       bool is_sliced) {
    array_each (reference, list) {
        uint32_t owner = reference->kind == REFERENCE_REMOTE ? reference->peer : rank;
        if (reference->area != AREA_SCRATCH || reference->size == 0)
            continue;
        names_set(use->arena, &use->starts,
                  arena_format(use->arena, "%u %u", owner, reference->index), use);
        if (is_sliced && !opcode_uses_packets(op->opcode))
            continue;
        array_push(use->arena, &use->ends,
                   arena_format(use->arena, "%u %u", owner, reference->index + reference->size));
        array_push(use->arena, &use->ops, op);
    }
}

static void note_ops(SlotUse *use, uint32_t rank, const PlanOpList *ops, bool is_sliced) {
    array_each (op, ops) {
        note_slots(use, rank, op, &op->sources, is_sliced);
        note_slots(use, rank, op, &op->destinations, is_sliced);
        note_ops(use, rank, &op->body, true);
    }
}

// Slots stay `slot` bytes apart while chunks grow past that. Only a pipeline makes that safe.
const PlanOp *plan_slot_overrun(const PlanWriter *writer) {
    const Plan *plan = writer->plan;
    if (!writer->ranks_agree || !plan_slot_bytes(plan, plan->ranks.items))
        return NULL;
    SlotUse use = {.arena = arena_new()};
    for (uint32_t rank = 0; rank < plan->ranks.count; rank++)
        array_each (block, &plan->ranks.items[rank].blocks)
            note_ops(&use, rank, &block->ops, false);
    const PlanOp *found = NULL;
    for (size_t at = 0; at < use.ends.count && !found; at++)
        found = names_get(&use.starts, use.ends.items[at]) ? use.ops.items[at] : NULL;
    arena_free(use.arena);
    return found;
}

static const char *output_bytes(PlanWriter *writer) {
    const Plan *plan = writer->plan;
    const uint32_t *chunks = plan->ranks.items->chunks;
    switch (plan->collective) {
    case COLLECTIVE_ALLGATHER: return c_times(writer, plan->ranks.count, "bytes");
    case COLLECTIVE_REDUCESCATTER:
        return arena_format(writer->arena, "bytes / %zu", plan->ranks.count);
    case COLLECTIVE_NONE:
        return c_times(writer, chunks[AREA_OUTPUT],
                       arena_format(writer->arena, "(bytes / %u)", chunks[AREA_INPUT]));
    default: return "bytes";
    }
}

// In place, the part that a rank keeps for itself is right from the start.
static void write_expectation(PlanWriter *writer, const char *input) {
    const Plan *plan = writer->plan;
    if (plan->collective == COLLECTIVE_NONE)
        return;
    if (!plan->is_in_place || plan->ranks.count > 1)
        write_line(writer, "write: all");
    const char *own = plan->collective == COLLECTIVE_ALLGATHER
                          ? "bytes"
                          : arena_format(writer->arena, "(bytes / %zu)", plan->ranks.count);
    if (plan->is_in_place && plan->ranks.count > 1 &&
        (plan->collective == COLLECTIVE_ALLGATHER || plan->collective == COLLECTIVE_ALLTOALL))
        write_line(writer, "except: i >= rankIdx * %s && i < (rankIdx + 1) * %s", own, own);
    write_line(writer, "expect: {collective: %s, of: %s%s}", plan->collective_name, input,
               plan->collective == COLLECTIVE_SENDRECV ? ", distance: distance" : "");
}

static void write_allocation(PlanWriter *writer, const char *name, const char *size,
                             bool is_filled) {
    write_open(writer, "%s:", name);
    write_line(writer, "type: uint8_t");
    write_line(writer, "size: %s", size);
    if (is_filled)
        write_line(writer, "init: random");
}

static void write_alias(PlanWriter *writer, const char *name, Area area, const char *offset,
                        const char *size) {
    uint64_t start = operand_allocation_offset(writer, area);
    write_open(writer, "%s:", name);
    write_line(writer, "alias: %s", operand_allocation(writer, area));
    write_line(writer, "offset: %s",
               c_plus(writer, arena_format(writer->arena, "%" PRIu64, start), offset));
    write_line(writer, "size: %s", size);
}

// Leaves the buffer's keys open. What lies before it in its allocation is the caller's other data.
static void write_outer_buffer(PlanWriter *writer, Area area, const char *size, bool is_filled) {
    const char *name = area == AREA_INPUT ? "input" : "output";
    uint64_t offset = operand_allocation_offset(writer, area);
    const char *start = arena_format(writer->arena, "%" PRIu64, offset);
    write_allocation(writer, operand_allocation(writer, area), c_plus(writer, start, size),
                     is_filled);
    if (!offset)
        return;
    write_close(writer, NULL);
    write_alias(writer, name, area, "0", size);
}

static void write_callers_buffers(PlanWriter *writer) {
    const Plan *plan = writer->plan;
    const char *output = output_bytes(writer);
    if (plan->is_in_place && plan->collective == COLLECTIVE_ALLGATHER) {
        write_outer_buffer(writer, AREA_OUTPUT, output, true);
        write_expectation(writer, "input");
        write_close(writer, NULL);
        write_alias(writer, "input", AREA_INPUT, "rankIdx * bytes", "bytes");
        write_close(writer, NULL);
        return;
    }
    write_outer_buffer(writer, AREA_INPUT, "bytes", true);
    if (!plan->is_in_place) {
        write_close(writer, NULL);
        write_outer_buffer(writer, AREA_OUTPUT, output, false);
    } else if (plan->collective == COLLECTIVE_REDUCESCATTER) {
        write_close(writer, NULL);
        write_alias(writer, "output", AREA_OUTPUT,
                    arena_format(writer->arena, "rankIdx * (%s)", output), output);
    }
    write_expectation(writer, "input");
    write_close(writer, NULL);
}

// Where ranks differ, all get the largest size, and a region holds each to its own.
static void write_scratch(PlanWriter *writer) {
    const Plan *plan = writer->plan;
    const PlanRank *largest = plan->ranks.items;
    array_each (rank, &plan->ranks)
        if ((uint64_t)rank->chunks[AREA_SCRATCH] * largest->chunks[AREA_INPUT] >
            (uint64_t)largest->chunks[AREA_SCRATCH] * rank->chunks[AREA_INPUT])
            largest = rank;
    write_allocation(writer, "scratch",
                     writer->ranks_agree ? "scratch_bytes" : scratch_bytes(writer, largest), false);
    write_line(writer, "init: 0");
    write_line(writer, "persistent: true");
    if (!writer->ranks_agree && !plan->reuses_scratch) {
        const char **sizes = arena_array(writer->arena, const char *, plan->ranks.count);
        for (size_t rank = 0; rank < plan->ranks.count; rank++)
            sizes[rank] = scratch_bytes(writer, &plan->ranks.items[rank]);
        write_line(writer, "region: \"i < %s\"",
                   c_table(writer, "rankIdx", sizes, 0, plan->ranks.count));
    }
    write_close(writer, NULL);
}

static void write_semaphores(PlanWriter *writer) {
    const Plan *plan = writer->plan;
    size_t count = 0;
    array_each (rank, &plan->ranks)
        count = rank->semaphores.count > count ? rank->semaphores.count : count;
    const char **inits = arena_array(writer->arena, const char *, plan->ranks.count);
    for (size_t number = 0; number < plan->ranks.count; number++) {
        const PlanRank *rank = &plan->ranks.items[number];
        const char **values = arena_array(writer->arena, const char *, rank->semaphores.count);
        for (size_t id = 0; id < rank->semaphores.count; id++)
            values[id] = arena_format(writer->arena, "%d", rank->semaphores.items[id]);
        inits[number] =
            rank->semaphores.count ? c_table(writer, "i", values, 0, rank->semaphores.count) : "0";
    }
    write_line(writer, "semaphores: {type: semaphore, size: %zu, persistent: true, init: \"%s\"}",
               count, c_table(writer, "rankIdx", inits, 0, plan->ranks.count));
}

// With room for the signals of a channel that has no partner.
static size_t channel_count(const Plan *plan, ChannelType channel_type) {
    size_t count = 0;
    array_each (rank, &plan->ranks) {
        count =
            rank->channels[channel_type].count > count ? rank->channels[channel_type].count : count;
        array_each (channel, &rank->channels[channel_type])
            count = channel->partner >= count ? channel->partner + 1 : count;
    }
    return count;
}

void write_buffers(PlanWriter *writer) {
    const Plan *plan = writer->plan;
    writer->origin = (Origin){.span = plan->collective_span};
    write_open(writer, "buffers:");
    write_callers_buffers(writer);
    if (writer->needs.scratch)
        write_scratch(writer);
    if (writer->needs.signals[CHANNEL_MEMORY])
        write_line(writer, "memory_signals: {type: semaphore, size: %zu, persistent: true}",
                   channel_count(plan, CHANNEL_MEMORY));
    if (writer->needs.signals[CHANNEL_PORT])
        write_line(writer, "port_signals: {type: semaphore, size: %zu, persistent: true}",
                   channel_count(plan, CHANNEL_PORT));
    if (writer->needs.queues)
        write_line(writer, "queues: {type: queue, size: %zu}", channel_count(plan, CHANNEL_PORT));
    if (writer->needs.semaphores)
        write_semaphores(writer);
    write_close(writer, NULL);
}
