// What the parts of the simulator share: one run of one case, and its global memory.
#pragma once

#include <assert.h>

#include "sim/order/clock.h"
#include "sim/sim.h"

typedef struct Allocation Allocation; // sim/state

// One global buffer on one rank, or the bytes of a shared or local one.
typedef struct Memory {
    const Buffer *buffer;
    BufferId id;
    uint32_t rank;
    int64_t count, size; // in elements, and in bytes
    // data_open() sets these two. They stay NULL for queues and if SimRun.is_byteless. A
    // semaphore's first count is read from `bytes`, as an integer of type_size().
    uint8_t *bytes;
    const uint8_t *initial; // what the loads of a Code see; `bytes` itself if nothing writes them
    bool is_filled;         // data_open() sets it if the buffer starts with contents
    Allocation *owner;      // unless it is global
} Memory;

// What the kernel's code may do to a buffer.
typedef struct BufferUse {
    bool is_read, is_written; // an atomic does both
    bool is_updated;          // by an atomic
    bool is_observed;         // touched by something other than an atomic whose result is unused
    unsigned atomic_kinds;    // a bit for each AtomicKind
    bool has_strong_loads;
    bool has_narrow_scope; // a strong access leaves out some threads that can reach it
    bool is_ordered;       // its strong accesses can synchronize, or race among themselves
    unsigned strong_unit;  // the bytes of its strong accesses; UINT_MAX if they differ
    bool is_touched_async; // by a copy, a queue or a wgmma
    bool is_touched_by_threads,
        is_touched_by_proxy; // the second by a copy that needs a proxy fence
    bool counts_copies;      // it holds the mbarrier or the queue that a copy goes through
} BufferUse;

// Whether they leave the same value in any order, but for rounding.
static inline bool buffer_atomics_commute(const BufferUse *use) {
    unsigned kinds = use->atomic_kinds;
    return !(kinds & (kinds - 1)) &&
           !(kinds & (1U << ATOMIC_EXCHANGE | 1U << ATOMIC_COMPARE_EXCHANGE));
}

static inline bool buffer_crosses_proxies(const BufferUse *use) {
    return use->is_written && use->is_touched_by_threads && use->is_touched_by_proxy;
}

typedef struct Data Data;     // sim/data
typedef struct Ranges Ranges; // sim/ranges
typedef struct Engine Engine; // the executor

// To explain a finding or to try another schedule, the simulator makes further runs of the same
// case, each with a SimRun and a report of its own.
struct SimRun {
    Arena *arena; // lives as long as the run
    const Spec *spec;
    const Case *at;
    SimOptions options;
    Report *report; // valid only within sim_run()
    Point *point;
    uint32_t ranks;
    bool has_started; // its buffers exist

    BufferUse *uses;       // by buffer
    bool is_ranged;        // sim/ranges watches the global buffers that hold numbers
    bool is_byteless;      // and it keeps only where their contents came from, not their bytes
    uint64_t shadow_bytes; // what the executor will need, beside the buffers
    Memory *memories;      // by rank, then buffer; only global buffers are filled in

    Data *data;
    Ranges *ranges;
    Engine *engine;
};

static inline bool run_is_ranged(const SimRun *run, BufferId id) {
    const Buffer *buffer = &run->spec->buffers.items[id];
    return run->is_ranged && buffer->space == SPACE_GLOBAL && type_is_number(buffer->type);
}

static inline bool run_is_byteless(const SimRun *run, BufferId id) {
    return run->is_byteless && run_is_ranged(run, id);
}

// Only atomics whose order does not show touch it, so that order can be chosen freely.
static inline bool run_only_accumulates(const SimRun *run, BufferId id) {
    const BufferUse *use = &run->uses[id];
    return use->is_updated && !use->is_observed &&
           (buffer_atomics_commute(use) || !run->spec->buffers.items[id].expect.value);
}

static inline Memory *run_memory(const SimRun *run, BufferId buffer, uint32_t rank) {
    return &run->memories[rank * run->spec->buffers.count + buffer];
}

// As sim_touches(), for the rank's current launch, and cut to a window of bytes.
TouchList run_touches(const SimRun *run, Arena *arena, const Memory *memory, bool writes,
                      Range bytes);

// Calls `work` on `workers` threads, this one among them, and waits for them all.
void run_parallel(unsigned workers, void (*work)(void *context, unsigned worker), void *context);
