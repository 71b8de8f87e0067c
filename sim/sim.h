// Runs a spec at one case on the CPU, and watches every access and barrier.
#pragma once

#include "model/model.h"
#include "sim/data/npy.h"
#include "sim/data/table.h"

typedef struct SimOptions {
    Control control;
    // Checks only what `verify` proves, as fast as it can: for confirming a counterexample.
    bool provable_only;
    // Once it has a race or a deadlock, it looks for no schedule under which the output is wrong.
    bool stops_at_fault;
    bool keeps_contents; // for sim_contents()
    bool keeps_history;  // for sim_events()
    uint64_t step_limit; // steps after which what is left is unknown; 0 limits each block instead
    BufferFiles loads, compares;
} SimOptions;

typedef struct SimRun SimRun;

// Gives every claim of the spec a finding in the report, which must start empty. A launch that is
// too large to run sets the report's error at once. The caller frees the run, which is NULL
// only if the case's schedule cannot be read.
SimRun *sim_run(const Spec *spec, const Case *at, const SimOptions *options, Report *report);
void sim_run_free(SimRun *run);

const Point *sim_point(const SimRun *run);
// Whether the kernel started and all its threads ended.
bool sim_completed(const SimRun *run);

// A global buffer's bytes, before the first launch or after the last. NULL if they were not kept.
const void *sim_contents(const SimRun *run, BufferId buffer, uint32_t rank, bool initial);

// Bytes of a global buffer that were touched equally often in the last launch.
typedef struct Touch {
    Range bytes;
    unsigned times; // 1, or 2 for more than once
} Touch;

typedef ARRAY(Touch) TouchList;

// In rising order, with neighbours merged. Reads are known only for a buffer with `read`.
TouchList sim_touches(const SimRun *run, Arena *arena, BufferId buffer, uint32_t rank, bool writes);

typedef struct Counter {
    const char *name;
    int64_t value;
} Counter;

// Who last wrote an element.
typedef struct Writer {
    ThreadPlace thread; // not known if nobody did
    const Stmt *stmt;
    ARRAY(Counter) counters; // of the loops around it, outermost first
} Writer;

// One writer for each of `count` elements of a global buffer, given in rising order. It runs the
// case again.
const Writer *sim_writers(SimRun *run, Arena *arena, BufferId buffer, uint32_t rank,
                          const int64_t *elements, size_t count);

typedef enum EventKind { EVENT_RUN, EVENT_WAIT, EVENT_SIGNAL, EVENT_COPY, EVENT_FAULT } EventKind;

// A range of one track of the timeline. Time counts the scheduler's steps.
typedef struct Event {
    EventKind kind;
    uint32_t rank;
    uint64_t block;
    const char *track; // "math, warp 3", or a copy in flight
    const char *label; // "mbar_wait full[2], phase 1"
    Span span;
    uint64_t start, end;
    int64_t cause; // the event that ended this wait, or -1
} Event;

typedef ARRAY(Event) EventList;

// Bounded in length: the start of the run, and the range before its first race or deadlock.
EventList sim_events(const SimRun *run);

// Writes each global buffer's final contents to FOLDER/NAME.npy, whole or not at all.
bool sim_save(const SimRun *run, const char *folder, Report *report);
