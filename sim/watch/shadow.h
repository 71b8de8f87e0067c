// Finds races in one buffer: it remembers who touched each byte, and holds each new access against
// those that it must come after.
//
// A page starts as a short log of whole accesses, each of which stands for many threads and bytes.
// Only when that cannot show an access to be safe, or grows long, is it turned into cells that
// know the threads of each element.
#pragma once

#include "sim/findings.h"
#include "sim/lanes/mask.h"

// Shadows see reads, writes and updates. The use of a sync object counts as an update.
enum { DATA_ACCESS_KINDS = 3 };
_Static_assert(ACCESS_READ + ACCESS_WRITE + ACCESS_UPDATE == 0 + 1 + 2, "they index arrays");

// Who is making accesses now, and how.
typedef struct AccessContext {
    SimRun *run;
    const Accessor *accessor;
    AccessKind use;
    bool lacks_program_order; // the agent stands for copies that may land in any order
    bool is_strong_read;      // it races only with plain writes
    bool is_contended;        // set when an atomic is not ordered after the one before it

    LaneRange cached_lanes; // these lanes know `cached`
    Segment cached;
} AccessContext;

// The byte at `origin + k * piece` belongs to lane k of `lanes`, counting round and round. If
// `piece` is 0, every one of the lanes reads all the bytes.
typedef struct LaneAccess {
    Range bytes;
    LaneRange lanes;
    uint32_t piece;
    int64_t origin;
    const uint8_t *incoming; // what a write will put at bytes.first, or NULL if that is not known
} LaneAccess;

// The lanes from the first on that touch neighbouring elements, or that all read the same one.
static inline LaneAccess access_of_lanes(const uint64_t *offsets, LaneRange lanes, unsigned size,
                                         AccessKind use) {
    uint64_t first = offsets[lanes.first];
    uint32_t end = lanes.first + 1;
    uint32_t stride = use == ACCESS_READ && end < lanes.end && offsets[end] == first ? 0 : size;
    while (end < lanes.end && offsets[end] == offsets[end - 1] + stride)
        end++;
    return (LaneAccess){{(int64_t)first, (int64_t)(offsets[end - 1] + size)},
                        {lanes.first, end},
                        stride,
                        .origin = (int64_t)first};
}

typedef struct Shadow Shadow;

// `room` is how many bytes are left for all shadows. One that finds it used up stops watching.
Shadow *shadow_new(const Memory *memory, int64_t *room);
void shadow_watch_strong_reads(Shadow *shadow); // before any access
void shadow_free(Shadow *shadow);
void shadow_clear(Shadow *shadow);

// Reports each conflict with run_conflict(). A write must not have changed the bytes yet.
void shadow_access(Shadow *shadow, AccessContext *context, const LaneAccess *access);

// For shared memory: takes the lanes' reads, of `size` bytes at each one's offset, at little cost.
// False if they might race, and so must be visited.
bool shadow_defer_reads(Shadow *shadow, AccessContext *context, const uint64_t *offsets,
                        LaneRange lanes, unsigned size);
// All that the threads have read so far is ordered before all that is to come.
void shadow_forget_reads(Shadow *shadow);

// What agents [first, end) did, and a later access may still race with.
typedef struct PastAccess {
    uint64_t shape; // a digest of the bytes, and of how the agents share them
    AccessKind use;
    Agent first, end;
    Time time;
} PastAccess;

typedef void PastAccessVisit(void *context, const PastAccess *access);
void shadow_each_access(Shadow *shadow, PastAccessVisit *visit, void *context);
