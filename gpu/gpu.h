// Runs a case on a GPU, and compares what happened there with the simulator's run.
#pragma once

#include "sim/sim.h"

// One device context for any number of specs, in a worker process. It starts on first use. Open it
// before starting threads or forking processes, which may then share it.
typedef struct Gpu Gpu;

Gpu *gpu_open(void);
void gpu_close(Gpu *gpu);
// Why no device can be used, or NULL if one can.
const char *gpu_unavailable(Gpu *gpu);

// Simulates the case, runs it on the device, and fills an empty report with the simulator's
// findings and `hardware`. A case that is too large to simulate is checked on the device alone.
// Returns the simulator's run, if there was one, for the caller to free.
SimRun *gpu_run(Gpu *gpu, const Spec *spec, const Case *at, const SimOptions *options,
                Report *report);

// The CUDA source of the checked kernel, or the PTX of a compiled one. Needs no CUDA.
const char *gpu_emit(const Spec *spec, const Case *at, Report *report);
// Compiles it for the spec's first target. Needs NVRTC, but no device: without NVRTC the report
// is skipped.
void gpu_compile(const Spec *spec, const Case *at, Report *report);

// What `sliceproof record` is asked for.
typedef struct RecordOptions {
    char *const *command;       // ends with NULL
    const char *folder;         // must not exist
    const char *pattern;        // for the kernels' names, or NULL for all
    uint64_t skipped, launches; // of each kernel
    uint64_t bytes;             // the most device memory that one process saves
} RecordOptions;

typedef struct Recording {
    int exit_status;              // the program's, as a shell gives it
    ARRAY(const char *) saved;    // the launches' folders; if there are none, nothing is written
    ARRAY(const char *) left_out; // each names a kernel, and says what to do
    ARRAY(const char *) surplus;  // the saved kernels that had more launches than were asked for
} Recording;

// Runs the program, and saves its launches as specs. It changes this process's environment.
bool gpu_record(Arena *arena, const RecordOptions *options, Recording *recording, Error *error);
// Adds an `assert` finding for each launch of the spec's kernel in a recording: whether some params
// give that very launch. It needs no GPU. It is an error if there is no such launch.
void gpu_check_against(const Spec *spec, const char *folder, const Control *control,
                       Report *report);
