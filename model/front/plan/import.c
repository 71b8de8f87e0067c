// Turns a plan into the text of a spec, with one role for each block of each rank.
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "model/front/plan/writer.h"

// JSON's strings are YAML's too. Characters that YAML takes for line breaks must be escaped.
static const char *quoted(Arena *arena, const char *text) {
    Text plain = {.arena = arena};
    for (const char *byte = text; *byte; byte++)
        text_add_bytes(&plain, *byte >= ' ' && *byte <= '~' ? byte : "?", 1);
    json_t *string = json_string(text_string(&plain));
    char *dumped = json_dumps(string, JSON_ENCODE_ANY);
    const char *result = arena_string(arena, dumped, strlen(dumped));
    free(dumped);
    json_decref(string);
    return result;
}

static bool ranks_agree(const Plan *plan) {
    array_each (rank, &plan->ranks)
        if (memcmp(rank->chunks, plan->ranks.items->chunks, sizeof rank->chunks) != 0)
            return false;
    return true;
}

static size_t most_blocks(const Plan *plan) {
    size_t blocks = 0;
    array_each (rank, &plan->ranks)
        blocks = rank->blocks.count > blocks ? rank->blocks.count : blocks;
    return blocks;
}

static bool op_is_runnable(const PlanWriter *writer, const PlanOp *op, Error *error) {
    Type type = writer->options.dtype;
    const char *cause = NULL;
    if (op->opcode == OPCODE_SWITCH_REDUCE && type == TYPE_U8)
        cause = "a switch cannot add uint8_t";
    else if (writer->options.splits_on_device &&
             (op->members > UINT8_MAX || op->member > UINT8_MAX))
        cause = "the device keeps tb_id and tbg_size in 8 bits";
    return !cause ||
           error_set(error, writer->arena, op->origin.span, "%s: %s", op->origin.label, cause);
}

// A plan in place has one allocation, and either option says where its outer buffer starts.
static bool place_buffers(PlanWriter *writer, Error *error) {
    PlanOptions *options = &writer->options;
    uint64_t input = options->input_offset, output = options->output_offset;
    if (input > PLAN_MAX_BYTES || output > PLAN_MAX_BYTES ||
        (input | output) % type_size(options->dtype))
        return error_set(error, writer->arena, (Span){0},
                         "a buffer's offset must be a whole number of elements, and at most 1 TiB");
    if (!writer->plan->is_in_place)
        return true;
    options->input_offset = options->output_offset = input ? input : output;
    return !input || !output || input == output ||
           error_set(
               error, writer->arena, writer->plan->span,
               "the plan is in place, so give only one of --input-offset and --output-offset");
}

static bool launches_nothing(const PlanWriter *writer) {
    return writer->options.dtype == TYPE_E4M3 || writer->options.dtype == TYPE_E5M2;
}

static bool is_runnable(const PlanWriter *writer, Error *error) {
    const Plan *plan = writer->plan;
    Type type = writer->options.dtype;
    if (type != TYPE_I32 && type != TYPE_U32 && type != TYPE_U8 &&
        (!type_is_float(type) || type == TYPE_F64))
        return error_set(error, writer->arena, (Span){0},
                         "the executor has no kernel for %s; it takes float, half, bf16, fp8_e4m3, "
                         "fp8_e5m2, int, uint32_t and uint8_t",
                         type_name(type));
    if (most_blocks(plan) == 0)
        return error_set(error, writer->arena, plan->ranks.items->span,
                         "no rank has a thread block, so there is nothing to launch");
    array_each (op, &plan->ops)
        if (!op_is_runnable(writer, *op, error))
            return false;
    return true;
}

// Its first lines depend on what its ops turn out to need.
static void write_role(PlanWriter *writer, size_t number) {
    const PlanRank *rank = &writer->plan->ranks.items[writer->rank];
    const PlanBlock *block = &rank->blocks.items[number];
    Lines ops = {.text = {.arena = writer->arena}}, *lines = writer->lines;
    writer->origin = block->origin;
    write_open(writer, "rank%u_block%zu:", writer->rank, number);
    write_line(writer, "rank: %u", writer->rank);
    write_line(writer, "blocks: {first: %zu, count: 1}", number);
    write_open(writer, "code: |");
    writer->needs.flag = writer->needs.scratch_base = false;
    writer->locals = (Names){0};
    writer->lines = &ops;
    write_ops(writer, &block->ops);
    writer->lines = lines;

    writer->origin = block->origin;
    if (!writer->ranks_agree)
        write_layout(writer, rank, writer->needs.scratch);
    if (writer->needs.flag)
        write_line(writer, "const uint32_t flag = launchIdx + 1;");
    if (writer->needs.scratch_base)
        write_line(writer, "const uint32_t base = launchIdx == 1 ? scratch_bytes / 2 : 0;");
    if (block->ops.count == 0)
        write_line(writer, "return;");
    write_lines(writer, &ops);
    write_close(writer, NULL);
    write_close(writer, NULL);
}

static void write_kernel(PlanWriter *writer) {
    if (launches_nothing(writer)) {
        write_line(writer, "kernel: return; // the executor launches nothing for fp8");
        return;
    }
    write_open(writer, "kernel:");
    for (writer->rank = 0; writer->rank < writer->plan->ranks.count; writer->rank++)
        for (size_t at = 0; at < writer->plan->ranks.items[writer->rank].blocks.count; at++)
            write_role(writer, at);
    write_close(writer, NULL);
}

static void write_functions(PlanWriter *writer) {
    if (!writer->needs.share && !writer->needs.head)
        return;
    uint32_t unit = writer->options.splits_on_device ? VECTOR_BYTES : writer->plan->alignment;
    write_open(writer, "functions: |");
    if (writer->needs.share) {
        write_line(writer, "// How the blocks of a group share some bytes. The first get more.");
        write_open(writer, "uint32_t share_start(uint32_t n, uint32_t member, uint32_t members) {");
        write_line(writer, "uint32_t units = n / %u;", unit);
        write_line(writer,
                   "return %u * (member * (units / members) + min(member, units %% members));",
                   unit);
        write_close(writer, "}");
        write_open(writer,
                   "uint32_t share_length(uint32_t n, uint32_t member, uint32_t members) {");
        write_line(writer,
                   "return share_start(n, member + 1, members) - share_start(n, member, members);");
        write_close(writer, "}");
    }
    if (writer->needs.head)
        write_line(writer,
                   "uint32_t head_bytes(uint64_t offset) { return (16 - offset %% 16) %% 16; }");
    write_close(writer, NULL);
}

static bool has_idle_flush(const Plan *plan) {
    array_each (op, &plan->ops)
        if ((*op)->opcode == OPCODE_FLUSH && (*op)->flushes < (*op)->channels.count)
            return true;
    return false;
}

static void write_notes(PlanWriter *writer) {
    const Plan *plan = writer->plan;
    Arena *arena = writer->arena;
    ARRAY(const char *) notes = {0};
    if (plan->collective == COLLECTIVE_NONE)
        array_push(arena, &notes,
                   arena_format(arena,
                                "the collective '%s' has no known result, so none is checked",
                                plan->collective_name));
    if (plan->collective == COLLECTIVE_SENDRECV)
        array_push(arena, &notes,
                   arena_format(arena,
                                "a plan does not say how far sendrecv sends: its ops suggest a "
                                "distance of %u, and --set distance=N changes that",
                                plan_distance(plan)));
    if (plan->asks_for_other_reduction)
        array_push(arena, &notes, "the executor ignores reduce_op: its min and max are sums");
    if (has_idle_flush(plan))
        array_push(arena, &notes, "the executor's flush op waits for nothing; pwsf does wait");
    const char *surplus = plan_surplus_note(writer);
    if (surplus)
        array_push(arena, &notes, surplus);
    if (launches_nothing(writer))
        array_push(arena, &notes,
                   "on CUDA the executor launches nothing for fp8, and reports no error; --dtype "
                   "uint8_t has the same sizes");
    if (notes.count == 0)
        return;
    write_open(writer, "notes:");
    array_each (note, &notes)
        write_line(writer, "- %s", quoted(arena, *note));
    write_close(writer, NULL);
}

static void write_head(PlanWriter *writer) {
    const Plan *plan = writer->plan;
    const char *about = arena_format(
        writer->arena, "The MSCCL++ plan '%s': %s of %s, %s, with block groups split on the %s.",
        plan->name, plan->collective_name, type_name(writer->options.dtype),
        plan->is_in_place ? "in place" : "out of place",
        writer->options.splits_on_device ? "device" : "host");
    writer->origin = (Origin){.span = plan->span};
    write_line(writer, "spec: 1");
    write_line(writer, "about: %s", quoted(writer->arena, about));
    write_notes(writer);
    write_line(writer, "ranks: %zu", plan->ranks.count);
    // Enough for a launch to meet what an earlier one left in the same scratch bytes.
    write_line(writer, "launches: %d", plan->alternates_scratch ? 3 : 2);
}

static void write_host(PlanWriter *writer) {
    if (!writer->ranks_agree && !plan_may_run_out(writer))
        return;
    write_open(writer, "host: |");
    if (writer->ranks_agree)
        write_layout(writer, writer->plan->ranks.items, writer->needs.scratch);
    write_counter_totals(writer);
    write_close(writer, NULL);
}

static void write_rules(PlanWriter *writer) {
    const PlanOp *overrun = plan_slot_overrun(writer);
    if (!overrun && !plan_may_run_out(writer))
        return;
    write_open(writer, "prove:");
    if (overrun) {
        writer->origin = overrun->origin;
        write_line(writer, "- chunk <= slot # or this op runs into the next scratch slot");
    }
    write_counter_rules(writer);
    write_close(writer, NULL);
}

static void write_spec(PlanWriter *writer, Sizes sizes) {
    const Plan *plan = writer->plan;
    Lines kernel = {.text = {.arena = writer->arena}}, *lines = writer->lines;
    writer->lines = &kernel;
    write_kernel(writer);
    writer->lines = lines;

    write_head(writer);
    write_params(writer, sizes);
    writer->origin = (Origin){.span = plan->span};
    write_functions(writer);
    write_host(writer);
    write_rules(writer);
    write_buffers(writer);
    write_line(writer, "launch: {grid: %zu, block: %u}", most_blocks(plan), plan->threads);
    write_cases(writer, sizes);
    write_lines(writer, &kernel);
}

Source *plan_import(Arena *arena, const Source *plan, const PlanOptions *options, Error *error) {
    const Plan *parsed = plan_read(arena, plan, error);
    if (!parsed)
        return NULL;
    Lines lines = {.text = {.arena = arena}};
    PlanWriter writer = {.arena = arena,
                         .plan = parsed,
                         .options = *options,
                         .ranks_agree = ranks_agree(parsed),
                         .lines = &lines,
                         .origin = {.span = parsed->span}};
    writer.options.dtype = options->dtype == TYPE_VOID ? TYPE_F32 : options->dtype;
    writer.options.packet_bytes = options->packet_bytes ? options->packet_bytes : 16;
    Sizes sizes;
    if (!is_runnable(&writer, error) || !place_buffers(&writer, error) ||
        !plan_sizes(&writer, &sizes, error))
        return NULL;
    writer.counters = plan_counters(&writer);
    write_spec(&writer, sizes);

    Source *spec = source_from_text(arena, plan->path, text_string(&lines.text), lines.text.length);
    array_each (origin, &lines.origins)
        array_push(arena, &spec->origins, *origin);
    return spec;
}
