// Scattered reads that are known to be safe need be remembered only for the sake of later writes.
// Most are followed by a barrier first, so they wait in a list, and are seldom worked through.
#include <stdlib.h>

#include "sim/heap.h"
#include "sim/lanes/kernels.h"
#include "sim/watch/cells.h"

enum { MOST_WORDS = 1 << 17 };

// In the list, each is followed by one offset for each agent.
typedef struct Batch {
    Agent first;
    uint32_t count, size;
    Time time;
    uint32_t stmt;
} Batch;

enum { BATCH_WORDS = sizeof(Batch) / sizeof(uint32_t) };

bool shadow_defer_reads(Shadow *shadow, Sight *sight, const uint64_t *offsets, Stretch lanes,
                        unsigned size) {
    const Segment *writes = &shadow->writes;
    Pair pair;
    if (writes->time &&
        sight_order(sight, lanes, writes->first, writes->end, writes->time, &pair) != ORDER_FIRM)
        return false;
    Deferred *deferred = &shadow->deferred;
    uint32_t count = lanes.end - lanes.first;
    if (deferred->count + BATCH_WORDS + count > MOST_WORDS)
        deferred_flush(shadow);
    size_t needed = deferred->count + BATCH_WORDS + count;
    if (needed > deferred->capacity) {
        *shadow->room -= (int64_t)((2 * needed - deferred->capacity) * sizeof(uint32_t));
        deferred->capacity = 2 * needed;
        deferred->words = heap_resize(deferred->words, deferred->capacity * sizeof(uint32_t));
    }
    const Crew *crew = sight->crew;
    Batch batch = {crew->first + lanes.first, count, size, crew->time, crew->stmt->id};
    uint32_t *next = deferred->words + deferred->count;
    memcpy(next, &batch, sizeof batch);
    lanes_pack((uint8_t *)(next + BATCH_WORDS), offsets + lanes.first, count, sizeof *next,
               sizeof *next);
    deferred->count = needed;
    return true;
}

void deferred_flush(Shadow *shadow) {
    Deferred *deferred = &shadow->deferred;
    for (size_t at = 0; at < deferred->count;) {
        Batch batch;
        memcpy(&batch, deferred->words + at, sizeof batch);
        uint64_t offsets[MAX_LANES];
        lanes_load(offsets, (const uint8_t *)(deferred->words + at + BATCH_WORDS), batch.count,
                   TYPE_U32);
        Entry maker = {
            .use = USE_READ, .agent = batch.first, .time = batch.time, .stmt = batch.stmt};
        for (Stretch lanes = {0, batch.count}; lanes.first < lanes.end;) {
            Visit visit = visit_of_lanes(offsets, lanes, batch.size, USE_READ);
            shadow_record(shadow, NULL, &visit, maker);
            lanes.first = visit.lanes.end;
        }
        at += BATCH_WORDS + batch.count;
    }
    deferred->count = 0;
}

void shadow_forget_reads(Shadow *shadow) {
    shadow->deferred.count = 0;
}
