// Does a transfer on the shadows: waits for its packets, reads, adds and writes.
#include <string.h>

#include "sim/ranges/ranges.h"

typedef struct Moving {
    SimRun *run;
    const Crew *crew;
    const Transfer *transfer;
    int64_t bytes; // of data
    Clock *acquired;
} Moving;

// How many bytes of memory hold one of data.
static int64_t spread(const Place *place) {
    return place->packet_bytes ? 2 : 1;
}

static Range occupied(const Place *place, Range data) {
    return (Range){place->offset + spread(place) * data.first,
                   place->offset + spread(place) * data.end};
}

// The first byte of the first packet that lacks its flag, or -1.
static int64_t first_missing_packet(const Moving *moving, const Place *source) {
    Range bytes = occupied(source, (Range){0, moving->bytes});
    const Cell *cell = cells_find(memory_cells(moving->run, source->memory), bytes.first);
    for (; cell_is_before(cell, bytes.end); cell = cell->next)
        if (!content_has_flag(cell->shadow.content, source->flag))
            return cell_part(cell, bytes).first / source->packet_bytes * source->packet_bytes;
    return -1;
}

// The reader may have seen any of the writes, so it learns only what they all release.
static void acquire_era(Moving *moving, const Era *era) {
    if (!era->write)
        return;
    Clock *common = clock_keep(era->write->released);
    for (const VisitList *list = era->rewrites; list; list = list->next)
        clock_meet(&common, list->visit->released);
    clock_join(&moving->acquired, common);
    clock_drop(common);
}

static void acquire_packets(Moving *moving, const Place *source) {
    Range bytes = occupied(source, (Range){0, moving->bytes});
    const Cell *cell = cells_find(memory_cells(moving->run, source->memory), bytes.first);
    for (; cell_is_before(cell, bytes.end); cell = cell->next)
        acquire_era(moving, &cell->shadow.era);
}

static Touching start_touching(const Moving *moving, const Place *place, Visit *visit) {
    visit->start = place->offset;
    visit->stride = spread(place) * moving->transfer->piece_bytes;
    return (Touching){.run = moving->run,
                      .crew = moving->crew,
                      .acquired = moving->acquired,
                      .memory = place->memory,
                      .visit = visit,
                      .polls = place->packet_bytes != 0};
}

static void report_unwritten(const Moving *moving, const Place *source, Range bytes) {
    SimRun *run = moving->run;
    const Buffer *buffer = source->memory->buffer;
    int64_t piece = (bytes.first - source->offset) / moving->transfer->piece_bytes;
    Finding *finding =
        run_violation(run, moving->crew, (uint32_t)(piece % moving->crew->size),
                      CHECK_UNINITIALIZED, buffer->name, "%s[%lld] is copied, but nothing wrote it",
                      buffer->name, (long long)(bytes.first / type_size(buffer->type)));
    if (finding)
        finding_add_bytes(run, finding, source->memory->id, bytes);
}

// What a cell of a source gives to the transfer, whose data starts at position 0.
static Content content_read(const Moving *moving, const Place *source, const Cell *cell) {
    Content content = content_moved(cell->shadow.content, -source->offset);
    if (content.mix->kind != MIX_UNWRITTEN)
        return source->packet_bytes ? content_unpacked(content) : content;
    if (!moving->run->options.provable_only)
        report_unwritten(moving, source, cell->bytes);
    return content_garbled();
}

static bool continues(const Stretch *last, const Stretch *next) {
    return last->bytes.end == next->bytes.first && content_equal(last->content, next->content);
}

static void append(Arena *arena, StretchList *list, Stretch stretch) {
    if (list->count > 0 && continues(&list->items[list->count - 1], &stretch))
        list->items[list->count - 1].bytes.end = stretch.bytes.end;
    else if (stretch.bytes.first < stretch.bytes.end)
        array_push(arena, list, stretch);
}

static void read_source(const Moving *moving, const Place *source) {
    SimRun *run = moving->run;
    Touching touching = start_touching(moving, source, visit_new(run, moving->crew, false));
    Range bytes = occupied(source, (Range){0, moving->bytes});
    Cell *cell = cells_carve(memory_cells(run, source->memory), bytes);
    for (; cell_is_before(cell, bytes.end); cell = cell->next) {
        touch_read(&touching, cell);
        Range data = {(cell->bytes.first - source->offset) / spread(source),
                      (cell->bytes.end - source->offset) / spread(source)};
        append(run->arena, &run->ranges->read, (Stretch){data, content_read(moving, source, cell)});
    }
}

// Walks the stretches of all sources side by side; each cursor starts at one source's first.
static void add_sources(const Moving *moving) {
    Arena *arena = moving->run->arena;
    Ranges *ranges = moving->run->ranges;
    ranges->summed.count = 0;
    for (Range data = {0, 0}; data.end < moving->bytes;) {
        data = (Range){data.end, moving->bytes};
        ranges->terms.count = 0;
        array_each (cursor, &ranges->cursors) {
            *cursor += ranges->read.items[*cursor].bytes.end <= data.first;
            const Stretch *stretch = &ranges->read.items[*cursor];
            data.end = stretch->bytes.end < data.end ? stretch->bytes.end : data.end;
            array_push(arena, &ranges->terms, stretch->content);
        }
        Content sum = content_add(&ranges->mixes, ranges->terms.items, ranges->terms.count);
        append(arena, &ranges->summed, (Stretch){data, sum});
    }
}

static const StretchList *read_sources(const Moving *moving) {
    Ranges *ranges = moving->run->ranges;
    ranges->read.count = ranges->cursors.count = 0;
    for (size_t at = 0; at < moving->transfer->source_count; at++) {
        array_push(moving->run->arena, &ranges->cursors, ranges->read.count);
        read_source(moving, &moving->transfer->sources[at]);
    }
    if (moving->transfer->source_count == 1)
        return &ranges->read;
    add_sources(moving);
    return &ranges->summed;
}

// Data from different places may still be equal, which only the bytes can tell.
static bool copies_equal_bytes(const Moving *moving, const Place *destination, const Cell *cell) {
    const Place *source = moving->transfer->sources;
    if (!moving->run->ranges->compares_bytes || !cell->shadow.writes ||
        moving->transfer->source_count > 1 || source->packet_bytes || destination->packet_bytes)
        return false;
    return memcmp(destination->memory->bytes + cell->bytes.first,
                  source->memory->bytes + source->offset + cell->bytes.first - destination->offset,
                  (size_t)(cell->bytes.end - cell->bytes.first)) == 0;
}

// Packets tell their reader of all that the writer knew, what it has just acquired included.
static Clock *release(const Moving *moving) {
    Clock *clock = crew_release(moving->crew);
    clock_join(&clock, moving->acquired);
    array_push(moving->run->arena, &moving->run->ranges->clocks, clock);
    return clock;
}

static void write_destination(const Moving *moving, const Place *destination,
                              const StretchList *data, Clock **released) {
    Cells *cells = memory_cells(moving->run, destination->memory);
    Visit *visit = visit_new(moving->run, moving->crew, true);
    Touching touching = start_touching(moving, destination, visit);
    array_each (stretch, data) {
        Content content = stretch->content;
        if (destination->packet_bytes)
            content = content_packed(content, destination->flag);
        content = content_moved(content, destination->offset);
        if (content.is_packed && !moving->run->options.provable_only)
            visit->released = *released = *released ? *released : release(moving);

        Range bytes = occupied(destination, stretch->bytes);
        Cell *first = cells_carve(cells, bytes);
        for (Cell *cell = first; cell_is_before(cell, bytes.end); cell = cell->next) {
            bool is_same =
                content.mix->kind == MIX_SUM && content_equal(content, cell->shadow.content);
            touch_write(&touching, cell, content,
                        is_same || copies_equal_bytes(moving, destination, cell));
        }
        cells_join(cells, first, bytes.end);
    }
}

TransferOutcome ranges_transfer(SimRun *run, const Crew *crew, const Transfer *transfer) {
    Moving moving = {run, crew, transfer, transfer->count * type_size(transfer->type), NULL};
    const Place *sources_end = transfer->sources + transfer->source_count;
    for (const Place *source = transfer->sources; source < sources_end; source++) {
        int64_t missing = source->packet_bytes ? first_missing_packet(&moving, source) : -1;
        if (missing >= 0)
            return (TransferOutcome){.awaited = source, .awaited_offset = missing};
    }
    for (const Place *source = transfer->sources; source < sources_end; source++)
        if (source->packet_bytes)
            acquire_packets(&moving, source);

    const StretchList *data = read_sources(&moving);
    Clock *released = NULL;
    for (size_t at = 0; at < transfer->destination_count; at++)
        write_destination(&moving, &transfer->destinations[at], data, &released);
    if (!run->byteless)
        transfer_move(transfer);

    int64_t pieces = (moving.bytes + transfer->piece_bytes - 1) / transfer->piece_bytes;
    return (TransferOutcome){.acquired = moving.acquired,
                             .acquirers = pieces < crew->size ? (uint32_t)pieces : crew->size};
}
