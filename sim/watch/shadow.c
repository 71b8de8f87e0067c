// Pages, and their logs.
#include <stdlib.h>

#include "sim/heap.h"
#include "sim/watch/cells.h"

enum { LONGEST_LOG = 64 };
// Past this many, more races in one buffer tell nothing, and cost much.
enum { MOST_RACES = 1 << 16 };

Shadow *shadow_new(const Memory *memory, int64_t *room) {
    size_t pages = (size_t)(memory->size >> PAGE_SHIFT) + 1;
    Shadow *shadow = heap_zeroed(1, sizeof *shadow);
    *shadow = (Shadow){memory, .pages = heap_zeroed(pages, sizeof(Page)), .used = {INT64_MAX, 0}};
    shadow->room = room;
    return shadow;
}

void shadow_watch_strong_reads(Shadow *shadow) {
    shadow->strong_reads = shadow_new(shadow->memory, shadow->room);
}

void shadow_free(Shadow *shadow) {
    if (!shadow)
        return;
    shadow_free(shadow->strong_reads);
    for (int64_t page = shadow->used.first; page < shadow->used.end; page++) {
        free(shadow->pages[page].log);
        free(shadow->pages[page].cells);
    }
    cells_free_sets(shadow);
    free(shadow->deferred.words);
    free(shadow->pages);
    free(shadow);
}

void shadow_clear(Shadow *shadow) {
    if (shadow->strong_reads)
        shadow_clear(shadow->strong_reads);
    for (int64_t index = shadow->used.first; index < shadow->used.end; index++) {
        Page *page = &shadow->pages[index];
        page->count = page->first = page->end = 0;
        page->has_cells = false;
    }
    shadow->set_count = 0;
    shadow->writes.time = 0;
    shadow_forget_reads(shadow);
}

static HappensBefore order_for_class(AccessContext *context, const ClockClass *clock_class,
                                     LaneRange lanes, Agent first, Agent end, Time time,
                                     UnorderedPair *pair) {
    HappensBefore weakest = ORDER_FIRM;
    for (Agent agent = first; agent < end && weakest != ORDER_NONE;) {
        Segment known = clock_segment(clock_class->clock, agent);
        if (time <= known.time) {
            context->cached = known;
            context->cached_lanes = (LaneRange){clock_class->first, clock_class->end};
            agent = known.end;
            continue;
        }
        bool is_self =
            agent == context->accessor->first + lanes.first && !context->lacks_program_order;
        uint32_t lane = lanes.first + is_self;
        if (lane < lanes.end) {
            weakest = time <= known.relaxed_time ? ORDER_RELAXED : ORDER_NONE;
            *pair = (UnorderedPair){lane, agent};
        }
        agent = lane < lanes.end ? known.end : agent + 1;
    }
    return weakest;
}

HappensBefore shadow_search_order(AccessContext *context, LaneRange lanes, Agent first, Agent end,
                                  Time time, UnorderedPair *pair) {
    HappensBefore weakest = ORDER_FIRM;
    for (const ClockClass *clock_class = accessor_class(context->accessor, lanes.first);;
         clock_class++) {
        LaneRange part = {lanes.first, clock_class->end < lanes.end ? clock_class->end : lanes.end};
        HappensBefore order = order_for_class(context, clock_class, part, first, end, time, pair);
        weakest = order < weakest ? order : weakest;
        if (weakest == ORDER_NONE || part.end == lanes.end)
            return weakest;
        lanes.first = part.end;
    }
}

// The place among the entry's agents of the one that has this byte, before counting round.
static int64_t piece_at(const LogEntry *entry, int64_t byte) {
    return (byte - entry->origin) / entry->piece;
}

// Whether each byte that two entries share belongs to one thread in both.
static bool same_owners(const LogEntry *a, const LogEntry *b) {
    if (a->origin == b->origin && a->agent == b->agent && a->piece && a->piece == b->piece &&
        a->end - a->origin <= (int64_t)a->piece * a->agents &&
        b->end - b->origin <= (int64_t)b->piece * b->agents)
        return true;
    if (!a->piece || a->piece != b->piece || (a->origin - b->origin) % a->piece)
        return false;
    int64_t first = a->first > b->first ? a->first : b->first;
    int64_t pieces = piece_at(a, (a->end < b->end ? a->end : b->end) - 1) - piece_at(a, first);
    int64_t in_a = piece_at(a, first) % a->agents, in_b = piece_at(b, first) % b->agents;
    if (a->agent + in_a != b->agent + in_b)
        return false;
    return (a->agent == b->agent && a->agents == b->agents) ||
           (in_a + pieces < a->agents && in_b + pieces < b->agents);
}

static bool comes_after(AccessContext *context, const LaneAccess *access, const LogEntry *entry,
                        const LogEntry *old) {
    UnorderedPair pair;
    return (!context->lacks_program_order && same_owners(entry, old)) ||
           shadow_order(context, access->lanes, old->agent, old->agent + old->agents, old->time,
                        &pair) == ORDER_FIRM;
}

// Once that is known to happen, it is not worth cells to tell whether it does again.
static bool repeats_value(const Shadow *shadow, const LaneAccess *access, const LogEntry *entry) {
    int64_t first = access->origin - entry->origin + entry->first;
    return shadow->has_same_value && access->incoming &&
           memcmp(shadow->memory->bytes + first, access->incoming + (first - access->bytes.first),
                  entry->end - entry->first) == 0;
}

// False if some entry might conflict. Otherwise sets a bit for each that the new one makes
// needless.
static bool check_log(const Page *page, AccessContext *context, const LaneAccess *access,
                      const LogEntry *entry, uint64_t *needless) {
    if (entry->first >= page->end || entry->end <= page->first)
        return true;
    for (unsigned i = 0; i < page->count; i++) {
        const LogEntry *old = &page->log[i];
        if (old->first >= entry->end || old->end <= entry->first)
            continue;
        bool conflicts = entry->use == ACCESS_WRITE || old->use == ACCESS_WRITE;
        bool replaces = old->first >= entry->first && old->end <= entry->end &&
                        (entry->use == ACCESS_WRITE || old->use == ACCESS_READ);
        if (!conflicts && !replaces)
            continue;
        if (comes_after(context, access, entry, old))
            *needless |= (uint64_t)replaces << i;
        else if (conflicts && !(entry->repeats_value && old->use == ACCESS_WRITE))
            return false;
    }
    return true;
}

static bool add_to_log(Shadow *shadow, Page *page, const LogEntry *entry, uint64_t needless) {
    if (needless) {
        uint16_t kept = 0;
        for (unsigned i = 0; i < page->count; i++)
            if (!(needless >> i & 1))
                page->log[kept++] = page->log[i];
        page->count = kept;
    }
    if (page->count == LONGEST_LOG)
        return false;
    if (page->count == page->capacity) {
        page->capacity = page->capacity ? (uint16_t)(4 * page->capacity) : 1;
        page->log = heap_resize(page->log, page->capacity * sizeof(LogEntry));
        *shadow->room -= (page->capacity - page->count) * (int64_t)sizeof(LogEntry);
    }
    page->first = page->count && page->first < entry->first ? page->first : entry->first;
    page->end = page->count && page->end > entry->end ? page->end : entry->end;
    page->log[page->count++] = *entry;
    return true;
}

static void access_page(Shadow *shadow, int64_t index, AccessContext *context,
                        const LaneAccess *access, const LogEntry *entry) {
    Page *page = &shadow->pages[index];
    if (!page->has_cells) {
        uint64_t needless = 0;
        shadow->used.first = index < shadow->used.first ? index : shadow->used.first;
        shadow->used.end = index >= shadow->used.end ? index + 1 : shadow->used.end;
        if (entry->use != ACCESS_UPDATE &&
            (!context || check_log(page, context, access, entry, &needless)) &&
            add_to_log(shadow, page, entry, needless))
            return;
        cells_expand(shadow, index);
    }
    cells_access(shadow, index, context, access, entry);
}

void shadow_record(Shadow *shadow, AccessContext *context, const LaneAccess *access,
                   LogEntry maker) {
    LogEntry entry = maker;
    entry.agent += access->lanes.first;
    entry.agents = (uint16_t)(access->lanes.end - access->lanes.first);
    entry.piece = access->piece;
    for (int64_t first = access->bytes.first; first < access->bytes.end;) {
        if (shadow->race_count >= MOST_RACES || *shadow->room < 0)
            return;
        int64_t start = first & -PAGE_BYTES, end = access->bytes.end - start;
        entry.first = (uint16_t)(first - start);
        entry.end = (uint16_t)(end < PAGE_BYTES ? end : PAGE_BYTES);
        entry.origin = access->origin - start;
        entry.repeats_value = repeats_value(shadow, access, &entry);
        access_page(shadow, start >> PAGE_SHIFT, context, access, &entry);
        first = start + PAGE_BYTES;
    }
}

static void note_write(Shadow *shadow, const Accessor *accessor, LaneRange lanes) {
    Segment *writes = &shadow->writes;
    Agent first = accessor->first + lanes.first, end = accessor->first + lanes.end;
    writes->first = writes->time && writes->first < first ? writes->first : first;
    writes->end = writes->time && writes->end > end ? writes->end : end;
    writes->time = accessor->time > writes->time ? accessor->time : writes->time;
    if (shadow->deferred.count)
        deferred_flush(shadow);
}

void shadow_access(Shadow *shadow, AccessContext *context, const LaneAccess *access) {
    const Accessor *accessor = context->accessor;
    if (shadow->strong_reads && (context->is_strong_read || context->use == ACCESS_WRITE))
        shadow_access(shadow->strong_reads, context, access);
    if (shadow->strong_reads && context->is_strong_read)
        return;
    if (context->use != ACCESS_READ)
        note_write(shadow, accessor, access->lanes);
    shadow_record(shadow, context, access,
                  (LogEntry){.use = (uint8_t)context->use,
                             .agent = accessor->first,
                             .time = accessor->time,
                             .stmt = accessor->stmt ? accessor->stmt->id : HOST_STMT});
}

static void visit_pages(Shadow *shadow, uint64_t name, PastAccessVisit *visit, void *context) {
    for (int64_t index = shadow->used.first; index < shadow->used.end; index++) {
        const Page *page = &shadow->pages[index];
        uint64_t place = random_bits(name, (uint64_t)index);
        if (page->has_cells)
            cells_each_access(shadow, index, place, visit, context);
        for (unsigned i = 0; !page->has_cells && i < page->count; i++) {
            const LogEntry *entry = &page->log[i];
            uint64_t bytes =
                (uint64_t)entry->piece << 32 | (uint32_t)entry->first << 16 | entry->end;
            uint64_t shape =
                random_bits(random_bits(place + entry->agents, bytes), (uint64_t)entry->origin);
            visit(context, &(PastAccess){shape, entry->use, entry->agent,
                                         entry->agent + entry->agents, entry->time});
        }
    }
}

void shadow_each_access(Shadow *shadow, PastAccessVisit *visit, void *context) {
    deferred_flush(shadow);
    visit_pages(shadow, 0, visit, context);
    if (shadow->strong_reads)
        visit_pages(shadow->strong_reads, 1, visit, context);
}
