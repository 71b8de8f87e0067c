// One case on the device: what is known before it runs, and what was seen there.
#pragma once

#include "gpu/device/device.h"
#include "gpu/emit/program.h"
#include "gpu/runtime/records.h"

// The status of `hardware`, with its reason. All that can end a trial early returns one.
typedef struct Ruling {
    Status status;
    const char *message;
} Ruling;

// The elements of one buffer that have one flaw. Places count over all ranks.
typedef struct Flawed {
    BufferId buffer;
    Flaw flaw;
    uint32_t launch;
    int64_t count;
    Range first_run;
    uint64_t found, expected; // at the first place
} Flawed;

typedef struct Trial {
    Gpu *gpu;
    Arena *arena; // for the trial alone
    Report *report;
    const SimOptions *options;
    const Spec *spec;
    const Point *point;
    const SimRun *run; // NULL if the case was too large to simulate

    Program program;
    Bytes cubin;
    Device device;
    Arguments arguments;

    ARRAY(FaultRecord) faults; // in the order of their sites
    ARRAY(Flawed) flaws;
    bool gave_up;
    bool is_in_doubt; // a hopeful program saw something, so the case must be compiled and run again
    double kernel_seconds; // of the checked kernel's last launch
} Trial;

Ruling ruling(const Trial *trial, Status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// For a device call that failed, or for code that did not compile.
Ruling ruling_on_failure(const Trial *trial);
Ruling ruling_on_compile(const Trial *trial, const char *what, const Compiled *compiled);
const char *trial_device_name(const Trial *trial);
// Compiles for the device.
Compiled trial_build(const Trial *trial, CudaSource source);
// How long a kernel may run.
double trial_patience(const Trial *trial);

// launch.c: the spec's own launch, with all its attributes.
KernelLaunch launch_as_given(const Trial *trial);
// Why CUDA has no way to ask for this launch, or NULL.
const char *launch_inexpressible(const int64_t launch[LAUNCH_FIELD_COUNT]);
// Why the limits of the device's architecture refuse a launch, or NULL.
const char *launch_prediction(const Trial *trial, const int64_t launch[LAUNCH_FIELD_COUNT]);
// Passes if the device takes or refuses the launch as its architecture's limits predict.
Ruling launch_confirm(Trial *trial, bool *is_taken);

// execute.c: writes and compiles the program.
Ruling trial_compile(Trial *trial);
// The rest need the trial's turn on the device.
Ruling trial_execute(Trial *trial);
void trial_load(Trial *trial);
// Gives the buffers their contents for this launch. The program must be loaded.
void trial_fill(Trial *trial, uint32_t launch);
// Adds the flaws that the buffers have now, likewise.
void trial_judge(Trial *trial);
uint64_t trial_address(const Trial *trial, BufferId buffer, uint32_t rank);

// sightings.c: a bit for each Check that the device saw broken.
unsigned sightings_checks(const Trial *trial);
// Adds what the device saw to a report, as violations.
void sightings_report(const Trial *trial, Report *report);

// compare.c: whether the simulator got far enough for a comparison.
bool can_compare(const Trial *trial);
// Whether the device saw what the simulator saw.
Ruling compare_with_simulator(Trial *trial);
// Describes the first element that differs, or returns NULL. With `any_nan`, all NaNs are alike.
const char *compare_contents(Trial *trial, bool any_nan);
// Describes the first violation, among a set of checks, that only the device saw; or returns NULL.
const char *seen_by_device_alone(const Trial *trial, unsigned checks);

// native.c: the user's own kernel.
bool native_is_safe(const Trial *trial);
Ruling native_compare(Trial *trial, const Compiled *compiled);
