// What the library in the recorded program hands to `sliceproof record`. The two are built
// together, so this is no stored format.
//
// Each launch gets a folder. It holds the PTX, each allocation's bytes as N.before and N.after, and
// last of all a Capture.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define CAPTURE_FOLDER_VARIABLE "SLICEPROOF_RECORD_FOLDER"
#define CAPTURE_REQUEST_FILE "request"
#define CAPTURE_TROUBLE_FILE "trouble" // why nothing could be recorded
#define CAPTURE_FILE "capture"
#define CAPTURE_PTX_FILE "kernel.ptx"
#define CAPTURE_CUBIN_FILE "cubin"

enum {
    CAPTURE_TEXT_BYTES = 4096,
    CAPTURE_NAME_BYTES = 64 << 10,
    CAPTURE_ARGUMENT_BYTES = 32 << 10,
    CAPTURE_PARAMETERS = 4096,
    CAPTURE_ALLOCATIONS = 1024,
    CAPTURE_TENSOR_MAPS = 64,
    CAPTURE_LAUNCHES = 256,        // in one process, of all kernels
    CAPTURE_TABLE_BYTES = 8 << 10, // a larger allocation is not searched for pointers
    TENSOR_MAP_BYTES = 128,
    TENSOR_MAP_AXES = 5,
};

typedef struct CaptureRequest {
    char pattern[CAPTURE_TEXT_BYTES];
    uint64_t skipped, launches; // of each kernel
    uint64_t bytes;             // of device memory, in one process
} CaptureRequest;

typedef struct CapturedRange {
    uint64_t start, size;
} CapturedRange;

typedef struct CapturedAllocation {
    uint64_t start, size;
    bool may_be_pool;    // a library's allocator may have rounded it up, or cut tensors out of it
    bool holds_pointers; // whether or not they were followed
} CapturedAllocation;

// The arguments of cuTensorMapEncodeTiled.
typedef struct CapturedTensorMap {
    uint32_t offset; // among the argument bytes
    uint32_t type, axis_count, interleave, swizzle, fill;
    uint64_t address, sizes[TENSOR_MAP_AXES], strides[TENSOR_MAP_AXES];
    uint32_t box[TENSOR_MAP_AXES], steps[TENSOR_MAP_AXES];
} CapturedTensorMap;

typedef struct Capture {
    char kernel[CAPTURE_NAME_BYTES], device[256];
    char refusal[256];                     // why only the name was saved, or empty
    char failure[256];                     // why there is nothing after the launch, or empty
    char triton_cache[CAPTURE_TEXT_BYTES]; // as the program had it set, or empty
    double time;
    uint64_t ordinal; // among this kernel's launches, from 1
    int architecture, sm_count;

    uint32_t grid[3], block[3], cluster[3], shared_bytes; // the cluster may be zeroes
    bool is_cooperative, is_dependent, opts_in, has_large_clusters;
    bool has_unsaved_variable, has_pointer_in_variable;
    bool is_surplus; // only the name was saved: its kernel has had all the launches that were asked
                     // for

    uint32_t parameter_count, allocation_count, tensor_map_count;
    CapturedRange parameters[CAPTURE_PARAMETERS]; // among the argument bytes
    CapturedAllocation allocations[CAPTURE_ALLOCATIONS];
    CapturedTensorMap tensor_maps[CAPTURE_TENSOR_MAPS];
    unsigned char arguments[CAPTURE_ARGUMENT_BYTES];
} Capture;

// The allocation that an address lies in, or else the one that it is the end of; or -1.
static inline int capture_find(const Capture *capture, uint64_t address) {
    int ended = -1;
    for (uint32_t at = 0; at < capture->allocation_count; at++) {
        uint64_t offset = address - capture->allocations[at].start;
        if (offset < capture->allocations[at].size)
            return (int)at;
        ended = offset == capture->allocations[at].size ? (int)at : ended;
    }
    return ended;
}
