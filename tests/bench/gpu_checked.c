// Times the checked kernel of a spec without params, and a cudaMemcpy of its first buffer to its
// second. Exits with 77 if there is no GPU.
#include <stdio.h>

#include "gpu/check/trial.h"

enum { REPEATS = 5, NO_GPU = 77 };

static int fail(const char *why, int status) {
    (void)fprintf(stderr, "%s\n", why);
    return status;
}

static int time_trial(Trial *trial) {
    double kernel = INFINITY, copy = INFINITY;
    Ruling outcome = trial_compile(trial);
    trial->device = device_acquire(trial->gpu, trial->arena, &trial->options->control);
    for (int repeat = 0; repeat < REPEATS && outcome.status == STATUS_PASSED; repeat++) {
        outcome = trial_execute(trial);
        kernel = fmin(kernel, trial->kernel_seconds);
        copy = fmin(copy, device_copy(&trial->device, trial_address(trial, 1, 0),
                                      trial_address(trial, 0, 0),
                                      trial->program.layout.buffers[0].bytes));
    }
    device_release(&trial->device);
    if (outcome.status != STATUS_PASSED)
        return fail(outcome.message, 1);
    if (trial->is_in_doubt || trial->faults.count || trial->flaws.count ||
        trial->report->notes.count)
        return fail("the kernel did not run as the spec says", 1);
    const Layout *layout = &trial->program.layout;
    printf("kernel %.6f\ncopy %.6f\nmaps %.6f\n", kernel, copy,
           (double)(layout->memory_bytes - layout->maps_start) / (double)layout->buffers[1].bytes);
    return 0;
}

int main(int count, char **arguments) {
    Arena *arena = arena_new();
    Report report = {.arena = arena};
    if (count != 2)
        return fail("usage: gpu_checked SPEC", 2);
    const Spec *spec = spec_load(arena, arguments[1], &(LoadOptions){0}, &report.error);
    if (!spec)
        return fail(report.error.message, 2);
    Case at = {0};
    Trial trial = {gpu_open(), arena,
                   &report,    &(SimOptions){.control.jobs = 1},
                   spec,       .point = point_resolve(arena, spec, &at, &report)};
    const char *why = gpu_unavailable(trial.gpu);
    int status = why ? fail(why, NO_GPU) : time_trial(&trial);
    gpu_close(trial.gpu);
    arena_free(arena);
    return status;
}
