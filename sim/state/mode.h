// How one run of a case differs from the plain one.
#pragma once

#include "sim/run.h"

// One element of a buffer on a rank.
typedef struct ElementRef {
    BufferId buffer;
    uint32_t rank;
    int64_t element;
} ElementRef;

// The n-th wait on an mbarrier by threads [first, end), which could pass on an earlier phase than
// it did.
typedef struct EarlyWait {
    Agent first, end;
    uint32_t ordinal;
    int64_t phase;
} EarlyWait;

// Asks who writes some elements last, in one launch.
typedef struct Probe {
    BufferId buffer;
    uint32_t rank, launch;
    const int64_t *elements;
    size_t count;
    Arena *arena;
    Writer *writers;
} Probe;

// Asks whether the values that a load reads out of bounds are used.
typedef struct UseTrace {
    Span load;
    Span use;         // the answer: the first use,
    const char *fate; // and what it is, or NULL if there is none
} UseTrace;

typedef struct NanTrace NanTrace; // sim/explain/nan.h
typedef struct OrderRun OrderRun; // sim/explore/explore.h

// Hands the blocks of a grid to the host threads that share it.
typedef struct WorkQueue {
    _Atomic uint64_t next;
    uint64_t batch_size; // blocks at a time
    atomic_bool has_failed;
} WorkQueue;

// All zeroes is the plain run.
typedef struct RunMode {
    uint64_t schedule; // 0 for the plain one; any other seeds the scheduler's choices
    const EarlyWait *early_waits;
    size_t early_wait_count;

    // At these semaphores, a wait learns only what it would under every schedule.
    const ElementRef *contended;
    size_t contended_count;

    OrderRun *order;      // or NULL
    const bool *explores; // by buffer: `order` decides the order of its strong accesses; or NULL
    const Probe *probe;
    UseTrace *use_trace;
    NanTrace *nan_trace;
    // It may take short cuts that hold for most kernels, and stops with STOP_ABANDONED if one
    // fails: sharing the grid among host threads, and keeping no shadow of what is written only
    // once.
    bool is_speculative;
    WorkQueue *work_queue; // set while it is shared
} RunMode;

// Such a run only answers a question, so it looks for no races and judges no buffers.
static inline bool mode_is_inquiry(const RunMode *mode) {
    return mode->probe || mode->use_trace || mode->nan_trace;
}
