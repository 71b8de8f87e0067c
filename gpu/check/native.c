// Runs the user's own kernel, with nothing added, and compares its output with the simulator's.
#include "gpu/check/trial.h"

// Nothing guards this kernel, so only faults that leave memory alone are allowed.
bool native_is_safe(const Trial *trial) {
    const Spec *spec = trial->spec;
    if (!trial->run || !sim_completed(trial->run) || point_integer(trial->point, spec->ranks) > 1 ||
        spec->native.arguments.count > MAX_KERNEL_ARGUMENTS)
        return false;
    array_each (item, &trial->report->findings) {
        Check check = (*item)->check;
        bool is_harmless =
            check == CHECK_COVERAGE || check == CHECK_OVERLAP || check == CHECK_RESULT;
        if (!is_harmless &&
            ((*item)->status == STATUS_VIOLATED || (*item)->status == STATUS_UNKNOWN))
            return false;
    }
    return true;
}

static KernelLaunch native_launch(const Trial *trial) {
    KernelLaunch launch = launch_as_given(trial);
    Evaluator evaluator = {.point = trial->point, .variables = trial->point->variables};
    uint64_t *word = launch.arguments;
    array_each (argument, &trial->spec->native.arguments) {
        Value value = evaluate(&evaluator, argument->value);
        bool is_pointer = argument->value->type == TYPE_POINTER;
        *word++ = value.bits + (is_pointer ? trial_address(trial, value.buffer, 0) : 0);
    }
    return launch;
}

// Holds the launch to the limits again, with what the compiled kernel really uses. That is known
// only for targets of the device's architecture.
static void check_limits(Trial *trial, KernelFacts kernel, int64_t fields[LAUNCH_FIELD_COUNT]) {
    Report *report = trial->report;
    const Spec *spec = trial->spec;
    fields[LAUNCH_HAS_REGISTERS] = true;
    fields[LAUNCH_REGISTERS] = kernel.registers;
    fields[LAUNCH_STATIC_SHARED_BYTES] = (int64_t)kernel.static_shared_bytes;
    const char *uses = arena_format(
        trial->arena, "%s compiles to %d registers and %zu bytes of static shared memory",
        spec->native.name, kernel.registers, (size_t)kernel.static_shared_bytes);
    report_note(report, "%s on the %s", uses, trial_device_name(trial));
    array_each (target, &spec->targets) {
        const char *refusal = target_refusal(trial->arena, *target, fields);
        Finding *passed = report_find(report, CHECK_LIMITS, (*target)->name, STATUS_PASSED);
        if (refusal && passed && (*target)->architecture == device_facts(trial->gpu)->architecture)
            *passed = (Finding){CHECK_LIMITS,
                                passed->subject,
                                STATUS_VIOLATED,
                                spec->launch_span,
                                arena_format(report->arena, "%s: %s", uses, refusal),
                                case_copy(report->arena, spec, trial->point->at),
                                .count = 1};
    }
}

// An `expect` without a tolerance asks for last bits that such a kernel does not promise.
static void judge_within_tolerance(Trial *trial) {
    size_t kept = 0;
    trial_load(trial);
    trial_judge(trial);
    array_each (flawed, &trial->flaws)
        if (trial->spec->buffers.items[flawed->buffer].tolerance.kind != TOLERANCE_NONE)
            trial->flaws.items[kept++] = *flawed;
    trial->flaws.count = kept;
}

static Ruling judge_output(Trial *trial) {
    const char *name = trial->spec->native.name, *difference = compare_contents(trial, true);
    const Survey *survey = &trial->program.survey;
    if (trial->device.failure)
        return ruling_on_failure(trial);
    if (!difference)
        return ruling(trial, STATUS_PASSED, "the %s and the simulator agree, for %s as written too",
                      trial_device_name(trial), name);
    if (!survey->is_inexact && !trial->spec->native.is_approximate && !survey->depends_on_order)
        return ruling(trial, STATUS_VIOLATED, "with %s as written, %s", name, difference);
    judge_within_tolerance(trial);
    if (trial->device.failure)
        return ruling_on_failure(trial);
    report_note(trial->report,
                "%s is not exact on a GPU, so only its outputs that have a `tolerance` were "
                "judged, by their `expect`",
                name);
    const char *miss = seen_by_device_alone(trial, 1U << CHECK_RESULT);
    return miss ? ruling(trial, STATUS_VIOLATED, "with %s as written, %s", name, miss)
                : ruling(trial, STATUS_PASSED, "the %s and the simulator agree",
                         trial_device_name(trial));
}

Ruling native_compare(Trial *trial, const Compiled *compiled) {
    Device *device = &trial->device;
    KernelLaunch launch = native_launch(trial);
    device_load(device, compiled->cubin);
    KernelFacts kernel = device_inspect(device, compiled->symbol, &(KernelLaunch){0});
    if (device->failure)
        return ruling_on_failure(trial);
    check_limits(trial, kernel, launch.fields);
    for (uint32_t number = 0; number < trial->spec->launch_count; number++) {
        trial_load(trial);
        trial_fill(trial, number);
        device_load(device, compiled->cubin);
        device_launch(device, compiled->symbol, &launch);
    }
    if (!device->failure)
        return judge_output(trial);
    if (device->reply == REPLY_REFUSED)
        return ruling(trial,
                      launch_prediction(trial, launch.fields) ? STATUS_PASSED : STATUS_VIOLATED,
                      "the %s refuses to launch %s: %s", trial_device_name(trial),
                      trial->spec->native.name, device->failure);
    if (control_should_stop(&trial->options->control))
        return ruling_on_failure(trial);
    return ruling(trial, STATUS_VIOLATED, "%s, as written, fails on the %s: %s",
                  trial->spec->native.name, trial_device_name(trial), device->failure);
}
