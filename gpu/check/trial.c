#include "gpu/check/trial.h"

static const double LONGEST_PATIENCE = 60, SHORTEST_PATIENCE = 0.1;

Ruling ruling(const Trial *trial, Status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(trial->arena, format, arguments);
    va_end(arguments);
    return (Ruling){status, message};
}

const char *trial_device_name(const Trial *trial) {
    return device_facts(trial->gpu)->name;
}

Ruling ruling_on_failure(const Trial *trial) {
    return ruling(trial, STATUS_UNKNOWN, "the run on the %s failed: %s", trial_device_name(trial),
                  trial->device.failure);
}

Ruling ruling_on_compile(const Trial *trial, const char *what, const Compiled *compiled) {
    return ruling(trial, compiled->is_unsupported ? STATUS_SKIPPED : STATUS_UNKNOWN,
                  "%s does not compile for the %s: %s", what, trial_device_name(trial),
                  compiled->failure);
}

Compiled trial_build(const Trial *trial, CudaSource source) {
    return compiler_run(trial->arena, source, device_facts(trial->gpu)->architecture,
                        &trial->options->control);
}

double trial_patience(const Trial *trial) {
    double deadline = trial->options->control.deadline;
    return deadline > 0 ? fmax(deadline - clock_seconds(), SHORTEST_PATIENCE) : LONGEST_PATIENCE;
}
