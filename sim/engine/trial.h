// How one run of a case differs from the plain one.
#pragma once

#include <stdatomic.h>

#include "sim/run.h"

// One element of a buffer on a rank.
typedef struct Spot {
    BufferId buffer;
    uint32_t rank;
    int64_t element;
} Spot;

// The n-th wait on an mbarrier by threads [first, end), which could pass on an earlier phase than
// it did.
typedef struct Suspect {
    Agent first, end;
    uint32_t ordinal;
    int64_t phase;
} Suspect;

// Asks who writes some elements last, in one launch.
typedef struct Probe {
    BufferId buffer;
    uint32_t rank, launch;
    const int64_t *elements;
    size_t count;
    Arena *arena;
    Writer *writers;
} Probe;

// Hands the blocks of a grid to the host threads that share it.
typedef struct Dealer {
    _Atomic uint64_t next;
    uint64_t hand; // blocks at a time
    atomic_bool has_failed;
} Dealer;

// All zeroes is the plain run.
typedef struct Trial {
    uint64_t schedule; // 0 for the plain one; any other seeds the scheduler's choices
    const Suspect *suspects;
    size_t suspect_count;

    // At these semaphores, a wait learns only what it would under every schedule.
    const Spot *contested;
    size_t contested_count;

    const Probe *probe;
    // It may take short cuts that hold for most kernels, and stops with STOP_ABANDONED if one
    // fails:
    // sharing the grid among host threads, and keeping no shadow of what is written only once.
    bool is_hopeful;
    Dealer *dealer; // set while it is shared
} Trial;

// One run. It leaves the claims that it has nothing against without a finding.
SimRun *run_trial(const Spec *spec, const Case *at, const SimOptions *options, const Trial *trial,
                  Report *report);
