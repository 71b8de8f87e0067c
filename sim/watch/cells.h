// The inside of a shadow.
#pragma once

#include "sim/watch/shadow.h"

enum { PAGE_SHIFT = 12, PAGE_BYTES = 1 << PAGE_SHIFT };
#define HOST_STMT UINT32_MAX

// One access in a page's log, laid out as a LaneAccess is. Offsets count from the page's start.
typedef struct LogEntry {
    uint16_t first, end;
    uint16_t agents;
    uint8_t use;
    bool repeats_value; // a write that changed nothing, and may not be ordered after the last
    Agent agent;
    uint32_t piece;
    Time time;
    uint32_t stmt;
    int64_t origin;
} LogEntry;

typedef struct Cell Cell;
typedef struct AccessSet AccessSet;

typedef struct Page {
    LogEntry *log;
    Cell *cells;
    uint16_t count, capacity;
    uint16_t first, end; // the log has nothing outside these bytes
    uint16_t cell_capacity;
    uint8_t cell_shift; // a cell stands for 2^cell_shift bytes
    bool has_cells;
} Page;

typedef struct Deferred {
    uint32_t *words;
    size_t count, capacity;
} Deferred;

struct Shadow {
    const Memory *memory;
    int64_t *room;
    Page *pages;
    Range used; // pages
    AccessSet *sets;
    uint32_t set_count, set_capacity;
    uint32_t race_count;
    bool has_same_value; // unordered writes of one value have been reported
    Segment writes;      // covers the agents and the times of all writes and atomics
    Deferred deferred;
    Shadow *strong_reads; // sees those and the plain writes, and nothing else; or NULL
};

// A lane and an agent that are not firmly ordered.
typedef struct UnorderedPair {
    uint32_t lane;
    Agent agent;
} UnorderedPair;

HappensBefore shadow_search_order(AccessContext *context, LaneRange lanes, Agent first, Agent end,
                                  Time time, UnorderedPair *pair);

// The weakest order between what agents [first, end) did at `time` and these lanes.
static inline HappensBefore shadow_order(AccessContext *context, LaneRange lanes, Agent first,
                                         Agent end, Time time, UnorderedPair *pair) {
    bool is_cached = time <= context->cached.time && first >= context->cached.first &&
                     end <= context->cached.end && lanes.first >= context->cached_lanes.first &&
                     lanes.end <= context->cached_lanes.end;
    return is_cached ? ORDER_FIRM : shadow_search_order(context, lanes, first, end, time, pair);
}

// Records an access by the lanes of `maker`, whose agent is that of lane 0. Without a context it is
// an old one, already checked.
void shadow_record(Shadow *shadow, AccessContext *context, const LaneAccess *access,
                   LogEntry maker);
void deferred_flush(Shadow *shadow);

// Turns a page's log into cells.
void cells_expand(Shadow *shadow, int64_t index);
void cells_access(Shadow *shadow, int64_t index, AccessContext *context, const LaneAccess *access,
                  const LogEntry *entry);
void cells_free_sets(Shadow *shadow);
// `place` is a digest that tells the page from all others.
void cells_each_access(Shadow *shadow, int64_t index, uint64_t place, PastAccessVisit *visit,
                       void *context);
