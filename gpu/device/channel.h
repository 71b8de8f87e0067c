// What the process asks of its worker, the only one that calls CUDA. A fault on the device ruins
// a process's context for good, so after one the worker ends, and a fresh one takes its place.
#pragma once

#include <stdatomic.h>
#include <stddef.h>

#include "model/launch/target.h"

enum { WINDOW_BYTES = 64 << 20, MAX_KERNEL_ARGUMENTS = 128, KERNEL_NAME_BYTES = 4096 };

typedef struct DeviceFacts {
    char name[256];
    int architecture, sm_count, threads_per_sm;
    uint64_t shared_opt_in;
} DeviceFacts;

typedef struct KernelFacts {
    int registers, blocks_per_sm;
    uint64_t static_shared_bytes;
} KernelFacts;

// Every value of `fields` fits in 32 bits. Those that belong to the compiled kernel are ignored.
typedef struct KernelLaunch {
    int64_t fields[LAUNCH_FIELD_COUNT];
    uint64_t arguments[MAX_KERNEL_ARGUMENTS]; // each in the low bytes of its word
    double seconds;                           // after which the worker ends, and the kernel with it
} KernelLaunch;

typedef enum Order {
    ORDER_DESCRIBE, // gives `device`
    ORDER_ALLOCATE, // `size` bytes of zeroes in place of the last allocation; gives `address`
    ORDER_CLEAR,    // `size` bytes at `address`
    ORDER_COPY,     // `size` bytes from `source` to `address`; an address of 0 is the window
    ORDER_LOAD,     // the cubin in the window, in place of the last
    ORDER_FIND,     // gives the `address` of the variable `name`
    ORDER_INSPECT,  // gives `kernel` for `name` and `launch`
    ORDER_LAUNCH,   // runs `name` to its end; gives `seconds`
} Order;

typedef enum Reply {
    REPLY_DONE,
    REPLY_REFUSED, // the call failed, and left the context as it was
    REPLY_FAULTED, // the worker has ended
} Reply;

// Shared memory. One byte on a socket says whose turn it is.
typedef struct Channel {
    Order order;
    uint64_t address, source, size;
    char name[KERNEL_NAME_BYTES];
    KernelLaunch launch;

    Reply reply;
    char error[256];
    DeviceFacts device;
    KernelFacts kernel;
    double seconds;

    atomic_bool is_busy, is_cancelled;
    _Alignas(max_align_t) unsigned char window[WINDOW_BYTES];
} Channel;

// Carries out the order, and sets the reply. It stops early if the socket's other end is closed.
void channel_obey(Channel *channel, int socket);
