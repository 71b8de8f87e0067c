// The inside of a shadow.
#pragma once

#include "sim/watch/shadow.h"

enum { PAGE_SHIFT = 12, PAGE_BYTES = 1 << PAGE_SHIFT };
#define HOST_STMT UINT32_MAX

// One access in a page's log, laid out as a Visit is. Offsets count from the page's start.
typedef struct Entry {
    uint16_t first, end;
    uint16_t agents;
    uint8_t use;
    bool repeats_value; // a write that changed nothing, and may not be ordered after the last
    Agent agent;
    uint32_t piece;
    Time time;
    uint32_t stmt;
    int64_t origin;
} Entry;

typedef struct Cell Cell;
typedef struct Crowd Crowd;

typedef struct Page {
    Entry *log;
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
    Crowd *crowds;
    uint32_t crowd_count, crowd_capacity;
    uint32_t race_count;
    bool has_same_value; // unordered writes of one value have been reported
    Segment writes;      // covers the agents and the times of all writes and atomics
    Deferred deferred;
};

// A lane and an agent that are not firmly ordered.
typedef struct Pair {
    uint32_t lane;
    Agent agent;
} Pair;

Order sight_search(Sight *sight, Stretch lanes, Agent first, Agent end, Time time, Pair *pair);

// The weakest order between what agents [first, end) did at `time` and these lanes.
static inline Order sight_order(Sight *sight, Stretch lanes, Agent first, Agent end, Time time,
                                Pair *pair) {
    bool is_cached = time <= sight->cached.time && first >= sight->cached.first &&
                     end <= sight->cached.end && lanes.first >= sight->cached_lanes.first &&
                     lanes.end <= sight->cached_lanes.end;
    return is_cached ? ORDER_FIRM : sight_search(sight, lanes, first, end, time, pair);
}

// Records a visit by the lanes of `maker`, whose agent is that of lane 0. Without a sight it is an
// old one, already checked.
void shadow_record(Shadow *shadow, Sight *sight, const Visit *visit, Entry maker);
void deferred_flush(Shadow *shadow);

// Turns a page's log into cells.
void cells_expand(Shadow *shadow, int64_t index);
void cells_visit(Shadow *shadow, int64_t index, Sight *sight, const Visit *visit,
                 const Entry *entry);
void cells_free_crowds(Shadow *shadow);
