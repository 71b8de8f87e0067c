// One case on the device: what is known before it runs, and what was seen there.
#pragma once

#include "gpu/device/device.h"
#include "gpu/emit/program.h"
#include "gpu/runtime/records.h"

// The status of `hardware`, with its reason. Each step that can end a job early returns one.
typedef struct Outcome {
    Status status;
    const char *message;
} Outcome;

// The elements of one buffer that have one error. Places count over all ranks.
typedef struct BadElements {
    BufferId buffer;
    ElementError error;
    uint32_t launch;
    int64_t count;
    Range first_run;
    uint64_t found, expected; // at the first place
} BadElements;

// When two floats count as the same. Each takes in the one before.
typedef enum Likeness { LIKE_IN_BITS, LIKE_BUT_NANS, LIKE_BUT_LAST_BITS } Likeness;

typedef struct DeviceJob {
    Gpu *gpu;
    Arena *arena; // for the job alone
    Report *report;
    const SimOptions *options;
    const Spec *spec;
    const Point *point;
    const SimRun *simulation; // NULL if the case was too large to simulate

    Program program;
    Bytes cubin;
    Device device;
    Arguments arguments;

    ARRAY(FaultRecord) faults; // in the order of their sites
    ARRAY(BadElements) errors;
    bool timed_out;
    bool needs_rerun;      // a speculative program saw something, and the exact one must run
    bool is_bare;          // the user's own kernel runs, so pointers in memory are the device's
    double kernel_seconds; // of the checked kernel's last launch
} DeviceJob;

Outcome job_outcome(const DeviceJob *job, Status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
// For a device call that failed, or for code that did not compile.
Outcome job_failure(const DeviceJob *job);
Outcome job_compile_failure(const DeviceJob *job, const char *what, const Compiled *compiled);
const char *job_device_name(const DeviceJob *job);
// Compiles for the device.
Compiled job_build(const DeviceJob *job, CudaSource source);
// How long a kernel may run.
double job_timeout(const DeviceJob *job);

// launch.c: the spec's own launch, with all its attributes.
KernelLaunch launch_as_given(const DeviceJob *job);
// Why CUDA has no way to ask for this launch, or NULL.
const char *launch_inexpressible(const int64_t launch[LAUNCH_FIELD_COUNT]);
// Why the limits of the device's architecture refuse a launch, or NULL.
const char *launch_prediction(const DeviceJob *job, const int64_t launch[LAUNCH_FIELD_COUNT]);
// Passes if the device takes or refuses the launch as its architecture's limits predict.
Outcome launch_confirm(DeviceJob *job, bool *is_taken);

// execute.c: writes and compiles the program.
Outcome job_compile(DeviceJob *job);
// The rest need the job to hold the device.
Outcome job_execute(DeviceJob *job);
// Loads the program, and allocates its memory.
Outcome job_prepare(DeviceJob *job);
// Gives the buffers their contents for this launch. The job must be prepared.
void job_fill(DeviceJob *job, uint32_t launch);
// Adds the errors that the buffers have now, likewise.
void job_check_buffers(DeviceJob *job);
uint64_t job_address(const DeviceJob *job, BufferId buffer, uint32_t rank);

// faults.c: a bit for each Check that the device saw broken.
unsigned faults_checks(const DeviceJob *job);
// Adds what the device saw to a report, as violations.
void faults_report(const DeviceJob *job, Report *report);

// compare.c: whether the simulator got far enough for a comparison.
bool compare_is_possible(const DeviceJob *job);
// Whether the device saw what the simulator saw.
Outcome compare_with_simulator(DeviceJob *job);
// A difference breaks `hardware`, unless the simulator found that the output is open.
Outcome compare_disagree(const DeviceJob *job, const char *difference);
// Whether it is a race that the spec's `allow` accepts, which keeps no kernel from the device.
bool compare_is_accepted_race(const DeviceJob *job, const Finding *finding);
// Describes the first element that differs, or returns NULL.
const char *compare_contents(DeviceJob *job, Likeness likeness);
// Describes the first violation, among a set of checks, that only the device saw; or returns NULL.
const char *compare_device_only(const DeviceJob *job, unsigned checks);

// bare.c: why the user's own kernel must not run with no checks in it, or NULL. The program must
// be planned.
const char *bare_hazard(const DeviceJob *job);
// Runs it, once the program is loaded and the memory allocated.
Outcome bare_compare(DeviceJob *job, const Compiled *compiled);

// arguments.c: the device's address for one of the simulator's. Any other number stays as it is.
uint64_t arguments_relocate(const DeviceJob *job, uint64_t address);
// The arguments of the user's own kernel on one rank.
void arguments_write(DeviceJob *job, uint32_t rank, KernelArguments *arguments);
