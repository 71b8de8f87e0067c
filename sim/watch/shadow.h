// Finds races in one buffer: it remembers who touched each byte, and holds each new access against
// those that it must come after.
//
// A page starts as a short log of whole accesses, each of which stands for many threads and bytes.
// Only when that cannot show an access to be safe, or grows long, is it turned into cells that
// know the threads of each element.
#pragma once

#include "sim/findings.h"
#include "sim/lanes/mask.h"

typedef enum Use { USE_READ, USE_WRITE, USE_ATOMIC, USE_COUNT } Use;

// Who is making accesses now, and how.
typedef struct Sight {
    SimRun *run;
    const Crew *crew;
    Use use;
    bool lacks_program_order; // the agent stands for copies that may land in any order
    bool is_contended;        // set when an atomic is not ordered after the one before it

    Stretch cached_lanes; // these lanes know `cached`
    Segment cached;
} Sight;

// The byte at `origin + k * piece` belongs to lane k of `lanes`, counting round and round. If
// `piece` is 0, every one of the lanes reads all the bytes.
typedef struct Visit {
    Range bytes;
    Stretch lanes;
    uint32_t piece;
    int64_t origin;
    const uint8_t *incoming; // what a write will put at bytes.first, or NULL if that is not known
} Visit;

typedef struct Shadow Shadow;

// `room` is how many bytes are left for all shadows. One that finds it used up stops watching.
Shadow *shadow_new(const Memory *memory, int64_t *room);
void shadow_free(Shadow *shadow);
void shadow_clear(Shadow *shadow);

// Reports each conflict with run_conflict(). A write must not have changed the bytes yet.
void shadow_visit(Shadow *shadow, Sight *sight, const Visit *visit);
