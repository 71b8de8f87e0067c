// What is known of a kernel's code before it runs.
#pragma once

#include "sim/flow/program.h"
#include "sim/run.h"

// Beside itself, a thread has an agent in each channel that the kernel uses.
typedef enum Channel {
    CHANNEL_COPY,       // its cp.async
    CHANNEL_BULK_READ,  // the reads of its bulk groups,
    CHANNEL_BULK_WRITE, // and their writes
    CHANNEL_MATRIX,     // the wgmma of its warpgroup, if it is the first thread there
    // These make no access: to know one is to know another through a proxy fence.
    CHANNEL_FENCED,        // the thread, in shared memory
    CHANNEL_COPY_FENCED,   // its cp.async
    CHANNEL_GLOBAL_FENCED, // the thread, in global memory
    CHANNEL_COUNT
} Channel;

typedef struct KernelCode {
    bool uses_channel[CHANNEL_COUNT];
    SimtProgram **programs; // by role
    bool has_packets, has_queues;
    bool has_grid_objects; // semaphores, queues or barriers that blocks share
    // It has strong accesses, and more of the memory model than relaxed atomics of device scope.
    bool has_memory_order;
    bool uses_scope[SCOPE_SYSTEM + 1];
    bool is_coupled;       // blocks can wait for each other
    bool moves_ranges;     // global memory is touched only by team operations and queues, and never
                           // mixed with shared
    bool steers_by_memory; // a buffer that the kernel writes has a say in a branch
} KernelCode;

// Fills in SimRun.uses too. `explores` is as in RunMode.
void kernel_code_open(KernelCode *kernel, SimRun *run, const bool *explores);
