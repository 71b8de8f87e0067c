// Puts a launch to the device with an empty kernel, and holds the answer against the limits.
#include <inttypes.h>

#include "gpu/check/job.h"

enum { MOST_REGISTERS = 255, FREE_REGISTERS = 32 };

// A probe with more warps than this would take long to end, so it traps once it has started.
static const double MOST_PROBE_WARPS = 0x1p28;

const char *launch_inexpressible(const int64_t launch[LAUNCH_FIELD_COUNT]) {
    for (int field = 0; field < LAUNCH_FIELD_COUNT; field++)
        if (launch[field] < 0 || launch[field] > UINT32_MAX)
            return "a launch value does not fit in 32 bits, so CUDA would be asked for another";
    int64_t registers = launch[LAUNCH_REGISTERS];
    if (launch[LAUNCH_HAS_REGISTERS] && (registers < 1 || registers > MOST_REGISTERS))
        return "no kernel can be compiled with that many registers";
    return NULL;
}

KernelLaunch launch_as_given(const DeviceJob *job) {
    KernelLaunch launch = {.seconds = job_timeout(job)};
    memcpy(launch.fields, job->point->launch, sizeof launch.fields);
    return launch;
}

// The grid of a kernel that declares its block and its cluster counts clusters. Other grids are
// left for the device to refuse.
static KernelLaunch probe_launch(const DeviceJob *job, bool *traps) {
    KernelLaunch launch = launch_as_given(job);
    int64_t *fields = launch.fields, *grid = fields + LAUNCH_GRID, *block = fields + LAUNCH_BLOCK;
    double threads = (double)block[0] * (double)block[1] * (double)block[2];
    double warps =
        (double)grid[0] * (double)grid[1] * (double)grid[2] * ceil(threads / (double)WARP_SIZE);
    *traps = warps > MOST_PROBE_WARPS;
    if (fields[LAUNCH_HAS_REQUIRED_BLOCK] && fields[LAUNCH_HAS_CLUSTER])
        for (int axis = 0; axis < 3; axis++) {
            int64_t cluster = fields[LAUNCH_CLUSTER + axis];
            grid[axis] = cluster && grid[axis] % cluster == 0 ? grid[axis] / cluster : 0;
        }
    return launch;
}

// The table's row for this very device, or that of its architecture with its SM count.
static bool find_device_target(const DeviceFacts *facts, Target *found) {
    *found = (Target){0};
    for (size_t at = 0; at < target_count(); at++) {
        const Target *target = target_at(at);
        if (target->architecture == facts->architecture &&
            (target->sm_count == facts->sm_count || !target->sm_count))
            *found = *target;
    }
    if (!found->sm_count)
        found->sm_count = found->cluster_sm_count = facts->sm_count;
    return found->architecture;
}

const char *launch_prediction(const DeviceJob *job, const int64_t launch[LAUNCH_FIELD_COUNT]) {
    Target target;
    return find_device_target(device_facts(job->gpu), &target)
               ? target_refusal(job->arena, &target, launch)
               : NULL;
}

// Sets `refusal` if the compiler or the device does not take the launch.
static Outcome try_launch(DeviceJob *job, const char **refusal) {
    const int64_t *wanted = job->point->launch;
    Compiled probe = job_build(job, probe_source(job->arena, wanted));
    *refusal = probe.failure;
    if (probe.failure)
        return probe.is_unsupported || control_should_stop(&job->options->control)
                   ? job_compile_failure(job, "an empty kernel", &probe)
                   : (Outcome){STATUS_PASSED, NULL};
    Device *device = &job->device;
    *device = device_acquire(job->gpu, job->arena, &job->options->control);
    device_load(device, MODULE_GENERATED, probe.cubin);
    KernelFacts facts = device_inspect(device, MODULE_GENERATED, "probe", &(KernelLaunch){0});
    Outcome outcome = {STATUS_PASSED, NULL};
    bool traps;
    KernelLaunch launch = probe_launch(job, &traps);
    KernelArguments arguments = {2, 16, {0, 8}, {traps}}; // an order, and a null pointer
    if (device->failure) {
        outcome = job_failure(job);
    } else if (wanted[LAUNCH_HAS_REGISTERS] && wanted[LAUNCH_REGISTERS] > FREE_REGISTERS &&
               facts.registers != wanted[LAUNCH_REGISTERS]) {
        outcome = job_outcome(job, STATUS_SKIPPED,
                              "the compiler gave a kernel %d registers, not %" PRId64,
                              facts.registers, wanted[LAUNCH_REGISTERS]);
    } else {
        device_launch(device, MODULE_GENERATED, "probe", &launch, &arguments);
        if (device->reply == REPLY_REFUSED)
            *refusal = device->failure;
        else if (device->failure && !traps)
            outcome = job_failure(job);
    }
    device_release(device);
    return outcome;
}

Outcome launch_confirm(DeviceJob *job, bool *is_taken) {
    const char *name = job_device_name(job), *refusal;
    const char *inexpressible = launch_inexpressible(job->point->launch);
    Target target;
    if (inexpressible)
        return (Outcome){STATUS_SKIPPED, inexpressible};
    Outcome tried = try_launch(job, &refusal);
    *is_taken = !refusal;
    if (tried.status != STATUS_PASSED)
        return tried;
    if (!find_device_target(device_facts(job->gpu), &target))
        return refusal ? job_outcome(job, STATUS_SKIPPED, "the %s refuses the launch: %s", name,
                                     refusal)
                       : job_outcome(job, STATUS_PASSED, "the %s takes the launch", name);
    const char *predicted = launch_prediction(job, job->point->launch);
    if (refusal && predicted)
        return job_outcome(job, STATUS_PASSED, "the %s refuses the launch, as predicted: %s", name,
                           refusal);
    if (refusal)
        return job_outcome(job, STATUS_VIOLATED,
                           "the %s refuses a launch within the limits of sm_%d: %s", name,
                           target.architecture, refusal);
    if (predicted)
        return job_outcome(job, STATUS_VIOLATED, "the %s takes the launch, although %s", name,
                           predicted);
    return job_outcome(job, STATUS_PASSED, "the %s takes the launch, as its limits predict", name);
}
