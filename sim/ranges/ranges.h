// What the files of this folder share. They watch buffers that only team operations and copies
// touch, at a cost for each operation that does not depend on its size.
#pragma once

#include "sim/findings.h"
#include "sim/hooks.h"
#include "sim/ranges/cells.h"

// Bytes of a transfer's data, counted from its start, that have one content.
typedef struct Stretch {
    Range bytes;
    Content content;
} Stretch;

typedef ARRAY(Stretch) StretchList;

struct Ranges {
    Cells *cells; // in the order of SimRun.memories
    Time *begun;  // for each rank, when its current launch began
    Mixes mixes;
    Value *variables;      // a copy of the point's, for working out where a rank's input lies
    bool compares_bytes;   // equal bytes from different places count as the same value
    ARRAY(Clock *) clocks; // that visits hold

    // Room that each transfer uses again.
    StretchList read, summed;
    ARRAY(size_t) cursors;
    ARRAY(Content) terms;
};

static inline Cells *memory_cells(const SimRun *run, const Memory *memory) {
    return &run->ranges->cells[memory - run->memories];
}

// An access that is being made.
typedef struct Touching {
    SimRun *run;
    const Crew *crew;
    const Clock *acquired; // what the crew has just learnt from packets
    const Memory *memory;
    const Visit *visit;
    bool polls;              // it reads packets
    const VisitList *latest; // the last list that it joined, for the next cell to share
} Touching;

// The caller sets the start and the stride, unless the crew is a single agent.
Visit *visit_new(SimRun *run, const Crew *crew, bool writes);
// Each reports the accesses that this one races with, and then records it.
void touch_read(Touching *touching, Cell *cell);
void touch_write(Touching *touching, Cell *cell, Content content, bool changes_nothing);
// Notes the queued copies that may still read a cell when the host takes it back.
void note_unfinished_copies(const Touching *host, const Cell *cell);

// Holds a rank's output to its collective, as the host reads it after a launch.
void collective_check(Touching *host, uint32_t launch);

// A part of a collective's output that holds the wrong thing.
typedef struct Mismatch {
    const Memory *memory;
    Range bytes;
    uint32_t launch;
    const Cell *cell;
    Content wanted;
} Mismatch;

// "has ranks 0 and 2, lacks rank 1"
const char *mismatch_summary(const SimRun *run, const Mismatch *mismatch);
// The operation that the finding should point at, or NULL.
const Stmt *mismatch_culprit(const SimRun *run, const Mismatch *mismatch);
// Adds who wrote it, and how far the missing data got.
void mismatch_explain(const SimRun *run, const Mismatch *mismatch, Finding *finding);
