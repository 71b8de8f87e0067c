// The library that the CUDA driver loads into the recorded program. hooks.c follows the program's
// calls, and save.c saves one launch. All of it runs under one lock.
#pragma once

#include <cuda.h>

#include "gpu/record/capture.h"
#include "gpu/record/image.h"

// clang-format off
#define DRIVER_FUNCTIONS(X) \
    X(cuCtxGetDevice) \
    X(cuCtxSynchronize) \
    X(cuDeviceGetAttribute) \
    X(cuDeviceGetName) \
    X(cuFuncGetAttribute) \
    X(cuFuncGetModule) \
    X(cuFuncGetParamInfo) \
    X(cuGetErrorName) \
    X(cuKernelGetFunction) \
    X(cuKernelGetLibrary) \
    X(cuMemGetAddressRange) \
    X(cuMemcpyDtoH) \
    X(cuModuleGetGlobal) \
    X(cuPointerGetAttribute) \
    X(cuStreamIsCapturing)
// clang-format on

typedef struct Driver {
#define X(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
    DRIVER_FUNCTIONS(X)
#undef X
} Driver;

enum { KEPT_TENSOR_MAPS = 1024 };

typedef struct EncodedMap {
    unsigned char bytes[TENSOR_MAP_BYTES];
    CapturedTensorMap map;
} EncodedMap;

typedef struct Recorder {
    Driver driver;
    const char *folder;
    CaptureRequest request;
    uint64_t folder_count, launch_count, saved_bytes;
    EncodedMap maps[KEPT_TENSOR_MAPS]; // a ring
    uint64_t map_count;
} Recorder;

// A call that launches a kernel.
typedef struct LaunchCall {
    const char *name;
    uint64_t ordinal;    // among its kernel's, from 1
    CUfunction function; // or a CUkernel
    CUlaunchConfig config;
    bool is_cooperative;
    void **arguments, **extra;
} LaunchCall;

// What the program loaded as this module or library. It has no bytes if that was not seen.
Image hooks_image(const void *handle);

// Before the launch. Returns what save_end() needs after it, or NULL if that is not to be called.
typedef struct Saving Saving;
Saving *save_begin(Recorder *recorder, const LaunchCall *call);
void save_end(Saving *saving, CUresult launched);
