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

void shadow_free(Shadow *shadow) {
    if (!shadow)
        return;
    for (int64_t page = shadow->used.first; page < shadow->used.end; page++) {
        free(shadow->pages[page].log);
        free(shadow->pages[page].cells);
    }
    cells_free_crowds(shadow);
    free(shadow->deferred.words);
    free(shadow->pages);
    free(shadow);
}

void shadow_clear(Shadow *shadow) {
    for (int64_t index = shadow->used.first; index < shadow->used.end; index++) {
        Page *page = &shadow->pages[index];
        page->count = page->first = page->end = 0;
        page->has_cells = false;
    }
    shadow->crowd_count = 0;
    shadow->writes.time = 0;
    shadow_forget_reads(shadow);
}

static Order order_for_cohort(Sight *sight, const Cohort *cohort, Stretch lanes, Agent first,
                              Agent end, Time time, Pair *pair) {
    Order weakest = ORDER_FIRM;
    for (Agent agent = first; agent < end && weakest != ORDER_NONE;) {
        Segment known = clock_segment(cohort->clock, agent);
        if (time <= known.time) {
            sight->cached = known;
            sight->cached_lanes = (Stretch){cohort->first, cohort->end};
            agent = known.end;
            continue;
        }
        bool is_self = agent == sight->crew->first + lanes.first && !sight->lacks_program_order;
        uint32_t lane = lanes.first + is_self;
        if (lane < lanes.end) {
            weakest = time <= known.relaxed_time ? ORDER_RELAXED : ORDER_NONE;
            *pair = (Pair){lane, agent};
        }
        agent = lane < lanes.end ? known.end : agent + 1;
    }
    return weakest;
}

Order sight_search(Sight *sight, Stretch lanes, Agent first, Agent end, Time time, Pair *pair) {
    Order weakest = ORDER_FIRM;
    for (const Cohort *cohort = crew_cohort(sight->crew, lanes.first);; cohort++) {
        Stretch part = {lanes.first, cohort->end < lanes.end ? cohort->end : lanes.end};
        Order order = order_for_cohort(sight, cohort, part, first, end, time, pair);
        weakest = order < weakest ? order : weakest;
        if (weakest == ORDER_NONE || part.end == lanes.end)
            return weakest;
        lanes.first = part.end;
    }
}

// The place among the entry's agents of the one that has this byte, before counting round.
static int64_t piece_at(const Entry *entry, int64_t byte) {
    return (byte - entry->origin) / entry->piece;
}

// Whether each byte that two entries share belongs to one thread in both.
static bool same_owners(const Entry *a, const Entry *b) {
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

static bool comes_after(Sight *sight, const Visit *visit, const Entry *entry, const Entry *old) {
    Pair pair;
    return (!sight->lacks_program_order && same_owners(entry, old)) ||
           sight_order(sight, visit->lanes, old->agent, old->agent + old->agents, old->time,
                       &pair) == ORDER_FIRM;
}

// Once that is known to happen, it is not worth cells to tell whether it does again.
static bool repeats_value(const Shadow *shadow, const Visit *visit, const Entry *entry) {
    int64_t first = visit->origin - entry->origin + entry->first;
    return shadow->has_same_value && visit->incoming &&
           memcmp(shadow->memory->bytes + first, visit->incoming + (first - visit->bytes.first),
                  entry->end - entry->first) == 0;
}

// False if some entry might conflict. Otherwise sets a bit for each that the new one makes
// needless.
static bool check_log(const Page *page, Sight *sight, const Visit *visit, const Entry *entry,
                      uint64_t *needless) {
    if (entry->first >= page->end || entry->end <= page->first)
        return true;
    for (unsigned i = 0; i < page->count; i++) {
        const Entry *old = &page->log[i];
        if (old->first >= entry->end || old->end <= entry->first)
            continue;
        bool conflicts = entry->use == USE_WRITE || old->use == USE_WRITE;
        bool replaces = old->first >= entry->first && old->end <= entry->end &&
                        (entry->use == USE_WRITE || old->use == USE_READ);
        if (!conflicts && !replaces)
            continue;
        if (comes_after(sight, visit, entry, old))
            *needless |= (uint64_t)replaces << i;
        else if (conflicts && !(entry->repeats_value && old->use == USE_WRITE))
            return false;
    }
    return true;
}

static bool add_to_log(Shadow *shadow, Page *page, const Entry *entry, uint64_t needless) {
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
        page->log = heap_resize(page->log, page->capacity * sizeof(Entry));
        *shadow->room -= (page->capacity - page->count) * (int64_t)sizeof(Entry);
    }
    page->first = page->count && page->first < entry->first ? page->first : entry->first;
    page->end = page->count && page->end > entry->end ? page->end : entry->end;
    page->log[page->count++] = *entry;
    return true;
}

static void visit_page(Shadow *shadow, int64_t index, Sight *sight, const Visit *visit,
                       const Entry *entry) {
    Page *page = &shadow->pages[index];
    if (!page->has_cells) {
        uint64_t needless = 0;
        shadow->used.first = index < shadow->used.first ? index : shadow->used.first;
        shadow->used.end = index >= shadow->used.end ? index + 1 : shadow->used.end;
        if (entry->use != USE_ATOMIC &&
            (!sight || check_log(page, sight, visit, entry, &needless)) &&
            add_to_log(shadow, page, entry, needless))
            return;
        cells_expand(shadow, index);
    }
    cells_visit(shadow, index, sight, visit, entry);
}

void shadow_record(Shadow *shadow, Sight *sight, const Visit *visit, Entry maker) {
    Entry entry = maker;
    entry.agent += visit->lanes.first;
    entry.agents = (uint16_t)(visit->lanes.end - visit->lanes.first);
    entry.piece = visit->piece;
    for (int64_t first = visit->bytes.first; first < visit->bytes.end;) {
        if (shadow->race_count >= MOST_RACES || *shadow->room < 0)
            return;
        int64_t start = first & -PAGE_BYTES, end = visit->bytes.end - start;
        entry.first = (uint16_t)(first - start);
        entry.end = (uint16_t)(end < PAGE_BYTES ? end : PAGE_BYTES);
        entry.origin = visit->origin - start;
        entry.repeats_value = repeats_value(shadow, visit, &entry);
        visit_page(shadow, start >> PAGE_SHIFT, sight, visit, &entry);
        first = start + PAGE_BYTES;
    }
}

static void note_write(Shadow *shadow, const Crew *crew, Stretch lanes) {
    Segment *writes = &shadow->writes;
    Agent first = crew->first + lanes.first, end = crew->first + lanes.end;
    writes->first = writes->time && writes->first < first ? writes->first : first;
    writes->end = writes->time && writes->end > end ? writes->end : end;
    writes->time = crew->time;
    if (shadow->deferred.count)
        deferred_flush(shadow);
}

void shadow_visit(Shadow *shadow, Sight *sight, const Visit *visit) {
    const Crew *crew = sight->crew;
    if (sight->use != USE_READ)
        note_write(shadow, crew, visit->lanes);
    shadow_record(shadow, sight, visit,
                  (Entry){.use = (uint8_t)sight->use,
                          .agent = crew->first,
                          .time = crew->time,
                          .stmt = crew->stmt ? crew->stmt->id : HOST_STMT});
}
