// Puts a launch to the device with an empty kernel, and holds the answer against the limits.
#include <inttypes.h>

#include "gpu/check/trial.h"

enum { MOST_REGISTERS = 255, FREE_REGISTERS = 32, PROBE_TRAPS = 1, WARP_LANES = 32 };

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

KernelLaunch launch_as_given(const Trial *trial) {
    KernelLaunch launch = {.seconds = trial_patience(trial)};
    memcpy(launch.fields, trial->point->launch, sizeof launch.fields);
    return launch;
}

// The grid of a kernel that declares its block and its cluster counts clusters. Other grids are
// left for the device to refuse.
static KernelLaunch probe_launch(const Trial *trial) {
    KernelLaunch launch = launch_as_given(trial);
    int64_t *fields = launch.fields, *grid = fields + LAUNCH_GRID, *block = fields + LAUNCH_BLOCK;
    double threads = (double)block[0] * (double)block[1] * (double)block[2];
    double warps = (double)grid[0] * (double)grid[1] * (double)grid[2] * ceil(threads / WARP_LANES);
    launch.arguments[0] = warps > MOST_PROBE_WARPS ? PROBE_TRAPS : 0;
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

const char *launch_prediction(const Trial *trial, const int64_t launch[LAUNCH_FIELD_COUNT]) {
    Target target;
    return find_device_target(device_facts(trial->gpu), &target)
               ? target_refusal(trial->arena, &target, launch)
               : NULL;
}

// Sets `refusal` if the compiler or the device does not take the launch.
static Ruling try_launch(Trial *trial, const char **refusal) {
    const int64_t *wanted = trial->point->launch;
    Compiled probe = trial_build(trial, probe_source(trial->arena, wanted));
    *refusal = probe.failure;
    if (probe.failure)
        return probe.is_unsupported || control_should_stop(&trial->options->control)
                   ? ruling_on_compile(trial, "an empty kernel", &probe)
                   : (Ruling){STATUS_PASSED, NULL};
    Device *device = &trial->device;
    *device = device_acquire(trial->gpu, trial->arena, &trial->options->control);
    device_load(device, probe.cubin);
    KernelFacts facts = device_inspect(device, "probe", &(KernelLaunch){0});
    Ruling outcome = {STATUS_PASSED, NULL};
    KernelLaunch launch = probe_launch(trial);
    if (device->failure) {
        outcome = ruling_on_failure(trial);
    } else if (wanted[LAUNCH_HAS_REGISTERS] && wanted[LAUNCH_REGISTERS] > FREE_REGISTERS &&
               facts.registers != wanted[LAUNCH_REGISTERS]) {
        outcome =
            ruling(trial, STATUS_SKIPPED, "the compiler gave a kernel %d registers, not %" PRId64,
                   facts.registers, wanted[LAUNCH_REGISTERS]);
    } else {
        device_launch(device, "probe", &launch);
        if (device->reply == REPLY_REFUSED)
            *refusal = device->failure;
        else if (device->failure && launch.arguments[0] != PROBE_TRAPS)
            outcome = ruling_on_failure(trial);
    }
    device_release(device);
    return outcome;
}

Ruling launch_confirm(Trial *trial, bool *is_taken) {
    const char *name = trial_device_name(trial), *refusal;
    const char *inexpressible = launch_inexpressible(trial->point->launch);
    Target target;
    if (inexpressible)
        return (Ruling){STATUS_SKIPPED, inexpressible};
    Ruling tried = try_launch(trial, &refusal);
    *is_taken = !refusal;
    if (tried.status != STATUS_PASSED)
        return tried;
    if (!find_device_target(device_facts(trial->gpu), &target))
        return refusal
                   ? ruling(trial, STATUS_SKIPPED, "the %s refuses the launch: %s", name, refusal)
                   : ruling(trial, STATUS_PASSED, "the %s takes the launch", name);
    const char *predicted = launch_prediction(trial, trial->point->launch);
    if (refusal && predicted)
        return ruling(trial, STATUS_PASSED, "the %s refuses the launch, as predicted: %s", name,
                      refusal);
    if (refusal)
        return ruling(trial, STATUS_VIOLATED,
                      "the %s refuses a launch within the limits of sm_%d: %s", name,
                      target.architecture, refusal);
    if (predicted)
        return ruling(trial, STATUS_VIOLATED, "the %s takes the launch, although %s", name,
                      predicted);
    return ruling(trial, STATUS_PASSED, "the %s takes the launch, as its limits predict", name);
}
