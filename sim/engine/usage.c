// Holds a global buffer to its `write`, `read` and `region`.
#include <inttypes.h>

#include "sim/engine/memory.h"
#include "sim/sweep.h"

// Those of `among` where a condition holds. All ranges are in bytes.
static RangeList narrow(Engine *engine, const Memory *memory, RangeList among, const Code *code) {
    if (!code->value)
        return among;
    SimRun *run = engine->run;
    int64_t size = type_size(memory->buffer->type);
    Sweep *sweep =
        sweep_new(run, code, NO_VARIABLE, memory->rank, engine->ranks[memory->rank].launch);
    RangeList kept = {0};
    array_each (range, &among) {
        Range elements = {range->first / size, (range->end + size - 1) / size};
        RangeList parts = sweep_where(sweep, engine->arena, elements);
        array_each (part, &parts)
            array_push(engine->arena, &kept, {part->first * size, part->end * size});
    }
    const CodeFault *fault = sweep_fault(sweep);
    if (fault)
        report_violation(run->report, run->spec, run->at, fault->check,
                         fault->check == CHECK_BOUNDS ? memory->buffer->name : NULL, fault->span,
                         "at i = %" PRId64 ", %s", fault->element, fault->message);
    sweep_free(sweep);
    return kept;
}

void area_begin_launch(Engine *engine, Area *area, uint32_t launch) {
    const Memory *memory = area->memory;
    const Buffer *buffer = memory->buffer;
    const Probe *probe = engine->trial.probe;
    area->is_probed = probe && probe->buffer == memory->id && probe->rank == memory->rank &&
                      probe->launch == launch;
    tally_clear(&area->reads);
    tally_clear(&area->writes);
    RangeList all = {0};
    array_push(engine->arena, &all, {0, memory->size});
    area->region = narrow(engine, memory, all, &buffer->region);
    area->judged = narrow(engine, memory, area->region, &buffer->window);
}

// The first range that ends after a byte, or NULL.
static const Range *range_after(const RangeList *ranges, int64_t byte) {
    size_t low = 0, high = ranges->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ranges->items[middle].end <= byte)
            low = middle + 1;
        else
            high = middle;
    }
    return low < ranges->count ? &ranges->items[low] : NULL;
}

void area_check_writable(Engine *engine, const Area *area, const Crew *crew, const Visit *visit) {
    const Buffer *buffer = area->memory->buffer;
    int64_t byte = visit->bytes.first;
    const Range *allowed =
        range_after(buffer->write == USAGE_NEVER ? &area->judged : &area->region, byte);
    if (buffer->write == USAGE_NEVER && allowed && allowed->first < visit->bytes.end) {
        byte = allowed->first > byte ? allowed->first : byte;
    } else {
        allowed = range_after(&area->region, byte);
        byte = allowed && allowed->first <= byte ? allowed->end : byte;
        if (byte >= visit->bytes.end)
            return;
    }
    Finding *finding = crew_violation(engine, crew, visit_lane(visit, byte), CHECK_BOUNDS,
                                      buffer->name, crew->stmt->span);
    if (!finding)
        return;
    Arena *arena = engine->run->report->arena;
    bool is_never = buffer->write == USAGE_NEVER;
    finding->message = arena_format(
        arena, "%s is written, %s", byte_name(engine->run, area->memory, byte),
        is_never ? "against `write: never`" : "but lies outside the buffer's `region`");
    array_push(arena, &finding->remarks,
               {is_never ? buffer->write_span : buffer->region.value->span, "as is said here"});
}

static bool forbids_repeats(const Buffer *buffer, bool writes) {
    return usage_forbids_repeats(writes ? buffer->write : buffer->read);
}

static void report_repeat(Engine *engine, Area *area, const Crew *crew, const Visit *visit,
                          bool writes) {
    const Buffer *buffer = area->memory->buffer;
    const Tally *tally = writes ? &area->writes : &area->reads;
    const Range *end = area->judged.items + area->judged.count;
    for (const Range *judged = range_after(&area->judged, visit->bytes.first);
         judged && judged < end && judged->first < visit->bytes.end; judged++) {
        Range bytes = range_overlap(*judged, visit->bytes);
        int64_t byte = tally_find_repeat(tally, bytes);
        if (byte == bytes.end)
            continue;
        area->has_overlap[writes] = true;
        Finding *finding = area->overlap[writes] = crew_violation(
            engine, crew, visit_lane(visit, byte), CHECK_OVERLAP, buffer->name, crew->stmt->span);
        if (finding)
            finding->message = arena_format(engine->run->report->arena, "%s is %s more than once",
                                            byte_name(engine->run, area->memory, byte),
                                            writes ? "written" : "read");
        return;
    }
}

void area_count(Engine *engine, Area *area, const Crew *crew, const Visit *visit, bool writes) {
    Tally *tally = writes ? &area->writes : &area->reads;
    if (writes && area->is_probed)
        probe_write(engine, area, crew, visit);
    if (!tally->once)
        return;
    bool repeats = tally_add(tally, visit->bytes);
    if (!visit->piece && visit->lanes.end - visit->lanes.first > 1)
        repeats = tally_add(tally, visit->bytes);
    if (repeats && area->hopes_for_one_write)
        engine_stop(engine, STOP_ABANDONED, "");
    if (writes && area->ever.once)
        tally_add(&area->ever, visit->bytes);
    if (repeats && !area->has_overlap[writes] && forbids_repeats(area->memory->buffer, writes))
        report_repeat(engine, area, crew, visit, writes);
}

// The bytes of `from` that are not in `taken`.
static RangeList subtract(Arena *arena, RangeList from, const RangeList *taken) {
    RangeList rest = {0};
    array_each (range, &from) {
        int64_t first = range->first;
        for (const Range *cut; (cut = range_after(taken, first)) && cut->first < range->end;
             first = cut->end)
            if (cut->first > first)
                array_push(arena, &rest, {first, cut->first});
        if (first < range->end)
            array_push(arena, &rest, {first, range->end});
    }
    return rest;
}

static void list_elements(const SimRun *run, Finding *finding, const Memory *memory,
                          const RangeList *bytes) {
    array_each (range, bytes)
        finding_add_bytes(run, finding, memory->id, *range);
}

static void report_gaps(Engine *engine, const Memory *memory, const RangeList *gaps, bool writes) {
    SimRun *run = engine->run;
    const Buffer *buffer = memory->buffer;
    Range gap = gaps->items[0];
    int64_t size = type_size(buffer->type);
    bool is_partial = gap.first % size || gap.end - gap.first < size;
    Finding *finding =
        report_violation(run->report, run->spec, run->at, CHECK_COVERAGE, buffer->name,
                         writes ? buffer->write_span : buffer->read_span, "%s is %s %s",
                         byte_name(run, memory, gap.first), is_partial ? "only partly" : "never",
                         writes ? "written" : "read");
    if (finding)
        list_elements(run, finding, memory, gaps);
}

static void report_repeats(Engine *engine, Area *area, const RangeList *repeats, bool writes) {
    SimRun *run = engine->run;
    const Buffer *buffer = area->memory->buffer;
    if (!area->has_overlap[writes])
        area->overlap[writes] = report_violation(
            run->report, run->spec, run->at, CHECK_OVERLAP, buffer->name,
            writes ? buffer->write_span : buffer->read_span, "%s is %s more than once",
            byte_name(run, area->memory, repeats->items[0].first), writes ? "written" : "read");
    if (area->overlap[writes])
        list_elements(run, area->overlap[writes], area->memory, repeats);
    area->has_overlap[writes] = true;
    area->overlap[writes] = NULL;
}

static void judge_usage(Engine *engine, Area *area, Arena *arena, bool writes) {
    const Memory *memory = area->memory;
    const Buffer *buffer = memory->buffer;
    Usage usage = writes ? buffer->write : buffer->read;
    if (usage == USAGE_FREE || usage == USAGE_NEVER)
        return;
    TouchList touches = run_touches(engine->run, arena, memory, writes, (Range){0, memory->size});
    RangeList touched = {0}, repeated = {0};
    array_each (touch, &touches) {
        array_push(arena, &touched, touch->bytes);
        if (touch->times > 1)
            array_push(arena, &repeated, touch->bytes);
    }
    RangeList gaps = subtract(arena, area->judged, &touched);
    if (writes && buffer->exempt.value) {
        RangeList exempt = narrow(engine, memory, gaps, &buffer->exempt);
        gaps = subtract(arena, gaps, &exempt);
    }
    if (gaps.count && usage != USAGE_AT_MOST_ONCE)
        report_gaps(engine, memory, &gaps, writes);
    RangeList unjudged = subtract(arena, repeated, &area->judged);
    repeated = subtract(arena, repeated, &unjudged);
    if (repeated.count && forbids_repeats(buffer, writes))
        report_repeats(engine, area, &repeated, writes);
}

void area_judge(Engine *engine, Area *area) {
    Arena *arena = arena_new();
    judge_usage(engine, area, arena, true);
    judge_usage(engine, area, arena, false);
    arena_free(arena);
}
