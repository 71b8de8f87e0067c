#include "model/front/plan/operands.h"

#include <string.h>

// In place, the larger of the caller's two buffers holds the other.
static Area outer_area(const Plan *plan, Area area) {
    if (area == AREA_SCRATCH || !plan->is_in_place)
        return area;
    return plan->collective == COLLECTIVE_ALLGATHER ? AREA_OUTPUT : AREA_INPUT;
}

uint64_t operand_allocation_offset(const PlanWriter *writer, Area area) {
    const uint64_t offsets[AREA_COUNT] = {writer->options.input_offset,
                                          writer->options.output_offset};
    return offsets[outer_area(writer->plan, area)];
}

const char *operand_allocation(const PlanWriter *writer, Area area) {
    static const char *const names[AREA_COUNT][2] = {
        {"input", "input_allocation"}, {"output", "output_allocation"}, {"scratch"}};
    return names[outer_area(writer->plan, area)][operand_allocation_offset(writer, area) != 0];
}

// How far into its allocation this rank's input or output lies.
static const char *area_start(PlanWriter *writer, Area area) {
    const Plan *plan = writer->plan;
    const uint32_t *chunks = plan->ranks.items[writer->rank].chunks;
    bool is_inner =
        area != outer_area(plan, area) &&
        (plan->collective == COLLECTIVE_ALLGATHER || plan->collective == COLLECTIVE_REDUCESCATTER);
    return c_plus(writer, c_number(writer, operand_allocation_offset(writer, area)),
                  c_times(writer, is_inner ? (uint64_t)writer->rank * chunks[area] : 0, "chunk"));
}

// A larger allocation also moves the second half of the scratch buffer.
bool op_may_be_unaligned(const PlanWriter *writer) {
    uint64_t units = writer->plan->alignment | (writer->pipeline ? writer->pipeline->unit : 0) |
                     writer->options.input_offset | writer->options.output_offset;
    return units % VECTOR_BYTES != 0 ||
           (writer->plan->alternates_scratch && operand_allocation_offset(writer, AREA_INPUT));
}

static bool splits_on_host(const PlanWriter *writer) {
    return !writer->options.splits_on_device && (writer->op->members > 1 || writer->op->member > 0);
}

// On the device even a group of one drops what is left over of 16 bytes. Transfers through a port
// are not split, except that rppkt takes its share's length.
static bool splits_on_device(const PlanWriter *writer) {
    const PlanOp *op = writer->op;
    return writer->options.splits_on_device &&
           (op->members > 1 || op->member > 0 || op_may_be_unaligned(writer)) &&
           (op->channel_type != CHANNEL_PORT || op->opcode == OPCODE_FORWARD_PACKETS);
}

static const char *share(PlanWriter *writer, const char *function, const char *bytes) {
    writer->needs.share = true;
    return c_local(writer, function,
                   arena_format(writer->arena, "%s(%s, %u, %u)", function, bytes,
                                writer->op->member, writer->op->members));
}

static const char *share_start(PlanWriter *writer, const char *bytes) {
    return writer->op->member == 0 ? "0" : share(writer, "share_start", bytes);
}

static const char *reference_bytes(PlanWriter *writer, const Reference *reference) {
    return c_cut(writer, c_times(writer, reference->size, "chunk"));
}

static const char *host_length(PlanWriter *writer, const Reference *reference) {
    const char *bytes = reference_bytes(writer, reference);
    return splits_on_host(writer) ? share(writer, "share_length", bytes) : bytes;
}

static const char *unsplit_slice(PlanWriter *writer, const Reference *reference) {
    const char *length = host_length(writer, reference);
    if (!writer->pipeline)
        return length;
    return c_local(writer, "slice_length",
                   arena_format(writer->arena, "min(%s - done, unit)", length));
}

const char *operand_whole_bytes(PlanWriter *writer, const Reference *reference) {
    const char *length = host_length(writer, reference);
    return splits_on_device(writer) ? share(writer, "share_length", length) : length;
}

const char *operand_slice_bytes(PlanWriter *writer, const Reference *reference) {
    const char *slice = unsplit_slice(writer, reference);
    return splits_on_device(writer) ? share(writer, "share_length", slice) : slice;
}

static bool has_ring(const PlanWriter *writer) {
    return plan_slot_bytes(writer->plan, &writer->plan->ranks.items[writer->rank]) != 0;
}

// The executor adds the caller's own distance into its allocation, whichever rank is meant.
static const char *host_offset(PlanWriter *writer, const Reference *reference) {
    bool is_slot = reference->area == AREA_SCRATCH && has_ring(writer);
    writer->needs.scratch |= is_slot;
    const char *offset = c_times(writer, reference->index, is_slot ? "stride" : "chunk");
    if (reference->kind != REFERENCE_OWN)
        offset = c_plus(writer, offset, area_start(writer, reference->area));
    if (splits_on_host(writer))
        offset = c_plus(writer, offset, share_start(writer, reference_bytes(writer, reference)));
    return c_cut(writer, offset);
}

const char *operand_slice_position(PlanWriter *writer, const Reference *reference,
                                   const Reference *measure, bool wraps) {
    const char *progress = writer->pipeline ? "done" : "0";
    bool is_shifted = splits_on_device(writer) && writer->op->member > 0;
    if (is_shifted)
        progress = c_plus(writer, progress, share_start(writer, unsplit_slice(writer, measure)));
    if (wraps && has_ring(writer) && (writer->pipeline || is_shifted))
        progress =
            arena_format(writer->arena, is_shifted ? "(%s) %% slot" : "%s %% slot", progress);
    const char *offset = host_offset(writer, reference);
    const char *sum = c_plus(writer, offset, progress);
    return sum == offset || sum == progress ? sum : arena_format(writer->arena, "(%s)", sum);
}

const char *operand_whole_position(PlanWriter *writer, const Reference *reference,
                                   const Reference *measure) {
    const char *offset = host_offset(writer, reference);
    if (!splits_on_device(writer) || writer->op->channel_type == CHANNEL_PORT ||
        writer->op->member == 0)
        return offset;
    return arena_format(writer->arena, "(%s)",
                        c_plus(writer, offset, share_start(writer, host_length(writer, measure))));
}

const char *operand_scratch_base(PlanWriter *writer) {
    if (!writer->plan->alternates_scratch)
        return "0";
    writer->needs.scratch = writer->needs.scratch_base = true;
    return "base";
}

Operand operand_at(PlanWriter *writer, const Reference *reference, Area area,
                   const char *position) {
    writer->needs.scratch |= area == AREA_SCRATCH;
    // Remote and port operands count from the allocation, and so miss this launch's half.
    const char *base = "0";
    if (reference->kind == REFERENCE_OWN && writer->op->channel_type != CHANNEL_PORT)
        base = area == AREA_SCRATCH ? operand_scratch_base(writer) : area_start(writer, area);
    return (Operand){reference, operand_allocation(writer, area), base, .offset = position};
}

Operand operand_in_slice(PlanWriter *writer, const Reference *reference, const Reference *measure) {
    return operand_at(
        writer, reference, reference->area,
        operand_slice_position(writer, reference, measure, reference->area == AREA_SCRATCH));
}

Operand operand_moved(PlanWriter *writer, Operand operand, const char *distance) {
    operand.offset = c_plus(writer, operand.offset, distance);
    return operand;
}

Operand operand_in_units(PlanWriter *writer, Operand operand, unsigned unit) {
    if (op_may_be_unaligned(writer) && strcmp(operand.offset, "0") != 0)
        operand.offset = arena_format(writer->arena, "(%s) / %u * %u", operand.offset, unit, unit);
    operand.alignment = unit;
    return operand;
}

const char *operand_distance(PlanWriter *writer, Operand operand) {
    return c_plus(writer, operand.base, operand.offset);
}

static const char *pointer_text(PlanWriter *writer, const char *buffer, Operand operand,
                                const char *type, const char *wrapper) {
    const char *pointer = c_plus(writer, buffer, operand_distance(writer, operand));
    if (type)
        pointer = arena_format(writer->arena, pointer == buffer ? "(%s *)%s" : "(%s *)(%s)", type,
                               pointer);
    writer->needs.flag |= wrapper != NULL;
    if (wrapper)
        return arena_format(writer->arena, "%s(%s, flag)", wrapper, pointer);
    return operand.alignment && op_may_be_unaligned(writer)
               ? arena_format(writer->arena, "aligned<%u>(%s)", operand.alignment, pointer)
               : pointer;
}

static const char *peer_text(PlanWriter *writer, Operand operand, uint32_t rank, const char *type,
                             const char *wrapper) {
    const char *buffer = arena_format(writer->arena, "peer(%s, %u)", operand.buffer, rank);
    return pointer_text(writer, buffer, operand, type, wrapper);
}

static bool is_partial_group(const PlanWriter *writer, const Reference *reference) {
    return reference->kind == REFERENCE_SWITCH &&
           reference->group->count < writer->plan->ranks.count;
}

const char *operand_text(PlanWriter *writer, Operand operand, const char *type,
                         const char *wrapper) {
    const Reference *reference = operand.reference;
    if (reference->kind == REFERENCE_REMOTE)
        return peer_text(writer, operand, reference->peer, type, wrapper);
    if (is_partial_group(writer, reference)) {
        Text list = {.arena = writer->arena};
        array_each (member, reference->group)
            c_append(&list, peer_text(writer, operand, *member, type, wrapper));
        return text_string(&list);
    }
    const char *own = pointer_text(writer, operand.buffer, operand, type, wrapper);
    return reference->kind == REFERENCE_OWN ? own
                                            : arena_format(writer->arena, "multicast(%s)", own);
}

const char *operand_destinations(PlanWriter *writer, const Text *list,
                                 const ReferenceList *references) {
    if (references->count == 1 && !is_partial_group(writer, references->items))
        return text_string(list);
    return arena_format(writer->arena, "each(%s)", text_string(list));
}

const char *op_sum_function(PlanWriter *writer, unsigned piece_bytes) {
    bool saturates =
        writer->options.dtype == TYPE_F16 && writer->op->opcode != OPCODE_SWITCH_REDUCE;
    const char *name = saturates ? "team_sum_saturated" : "team_sum";
    return piece_bytes == VECTOR_BYTES ? name
                                       : arena_format(writer->arena, "%s<%u>", name, piece_bytes);
}

const char *op_element_count(PlanWriter *writer, const char *bytes) {
    unsigned size = type_size(writer->options.dtype);
    return size == 1 ? bytes : arena_format(writer->arena, "%s / %u", bytes, size);
}
