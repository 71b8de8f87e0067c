// Runs the user's own kernel, with nothing added, and compares its output with the simulator's.
// Guard zones around the buffers catch a write that the simulator did not foresee.
#include <inttypes.h>

#include "gpu/check/job.h"

enum { GUARD_BYTE = 0xff }; // a NaN in every float type, so that a stray read shows too

static bool is_harmless(Check check) {
    return check == CHECK_COVERAGE || check == CHECK_OVERLAP || check == CHECK_RESULT;
}

const char *bare_hazard(const DeviceJob *job) {
    array_each (item, &job->report->findings) {
        const Finding *finding = *item;
        if (!is_harmless(finding->check) && !compare_is_accepted_race(job, finding) &&
            (finding->status == STATUS_VIOLATED || finding->status == STATUS_UNKNOWN))
            return arena_format(job->arena, "nothing guards the kernel on a device, and `%s` is %s",
                                check_name(finding->check), status_name(finding->status));
    }
    if (!job->simulation || !sim_completed(job->simulation))
        return "nothing guards the kernel on a device, and the simulator did not run it to its end";
    if (job->program.layout.ranks > 1 && job->program.summary.ranks_may_wait)
        return "its ranks may wait for each other, and one device runs them in turn";
    return NULL;
}

static const char *kernel_name(const DeviceJob *job) {
    return job->spec->compiled ? "the compiled kernel"
                               : arena_format(job->arena, "%s as written", job->spec->native.name);
}

// Visits the zone before each buffer and the one after it, until one is reported.
typedef const char *GuardVisitor(DeviceJob *job, BufferId id, uint64_t start, int64_t offset);

static const char *each_guard(DeviceJob *job, GuardVisitor *visit) {
    const Layout *layout = &job->program.layout;
    const char *found = NULL;
    for (BufferId id = 0; id < job->spec->buffers.count; id++)
        for (uint32_t rank = 0; buffer_is_on_device(job->spec, id) && rank < layout->ranks;
             rank++) {
            uint64_t start = job_address(job, id, rank);
            found = found ? found : visit(job, id, start, -GUARD_BYTES);
            found = found ? found : visit(job, id, start, (int64_t)layout->buffers[id].bytes);
        }
    return found;
}

static const char *paint_guard(DeviceJob *job, BufferId id, uint64_t start, int64_t offset) {
    (void)id;
    device_set(&job->device, start + (uint64_t)offset, GUARD_BYTE, GUARD_BYTES);
    return NULL;
}

static const char *check_guard(DeviceJob *job, BufferId id, uint64_t start, int64_t offset) {
    const unsigned char *zone = device_read(&job->device, start + (uint64_t)offset, GUARD_BYTES);
    for (int64_t at = 0; zone && at < GUARD_BYTES; at++)
        if (zone[at] != GUARD_BYTE)
            return arena_format(job->arena,
                                "%s is written at byte %" PRId64 " on the device, but has %" PRIu64,
                                job->spec->buffers.items[id].name, offset + at,
                                job->program.layout.buffers[id].bytes);
    return NULL;
}

// What a kernel that the subset read really uses is known only now, and only for targets of the
// device's architecture.
static void check_limits(DeviceJob *job, KernelFacts kernel,
                         const int64_t fields[LAUNCH_FIELD_COUNT]) {
    Report *report = job->report;
    const Spec *spec = job->spec;
    const char *uses = arena_format(
        job->arena, "%s compiles to %d registers and %zu bytes of static shared memory",
        spec->native.name, kernel.registers, (size_t)kernel.static_shared_bytes);
    report_note(report, "%s on the %s", uses, job_device_name(job));
    array_each (target, &spec->targets) {
        const char *refusal = target_refusal(job->arena, *target, fields);
        Finding *passed = report_find(report, CHECK_LIMITS, (*target)->name, STATUS_PASSED);
        if (refusal && passed && (*target)->architecture == device_facts(job->gpu)->architecture)
            *passed = (Finding){CHECK_LIMITS,
                                passed->subject,
                                STATUS_VIOLATED,
                                spec->launch_span,
                                arena_format(report->arena, "%s: %s", uses, refusal),
                                case_copy(report->arena, spec, job->point->at),
                                .count = 1};
    }
}

// A float `expect` without a tolerance asks for last bits that such a kernel does not promise.
static const char *check_expectations(DeviceJob *job, bool is_inexact) {
    size_t kept = 0;
    job->errors.count = 0;
    job_check_buffers(job);
    array_each (bad, &job->errors) {
        const Buffer *buffer = &job->spec->buffers.items[bad->buffer];
        if (buffer->tolerance.kind != TOLERANCE_NONE ||
            (type_is_integer(buffer->type) && !is_inexact))
            job->errors.items[kept++] = *bad;
    }
    job->errors.count = kept;
    report_note(
        job->report,
        "%s %s, so the device's output was held to `expect` instead of to the simulator's bits",
        kernel_name(job),
        is_inexact ? "is not exact on a GPU" : "depends on the order of its threads");
    return compare_device_only(job, 1U << CHECK_RESULT);
}

// ptxas rewrites some approximate instructions, by rules that PTX does not always show. Returns
// NULL if that explains the difference.
static const char *blame_rewrite(DeviceJob *job, const char *difference) {
    const Expr *suspect = job->program.summary.approximation;
    Location place = span_locate(suspect->span);
    const char *cause = arena_format(
        job->arena, "ptxas %s, which it may have done to the %s at %s:%u", summary_rewrite(suspect),
        intrinsic_string(job->arena, suspect->intrinsic, suspect->type),
        place.path ? place.path : "?", place.line);
    const char *larger = compare_contents(job, LIKE_BUT_LAST_BITS);
    if (larger)
        return arena_format(job->arena, "%s; if that is rounding, %s", larger, cause);
    report_note(job->report, "only last bits differ (%s), which is no fault of the hardware: %s",
                difference, cause);
    return NULL;
}

static Outcome compare_output(DeviceJob *job) {
    const KernelSummary *summary = &job->program.summary;
    bool is_inexact = summary->is_inexact || job->spec->native.is_approximate;
    const char *stray = each_guard(job, check_guard);
    const char *difference = stray ? stray : compare_contents(job, LIKE_BUT_NANS);
    if (difference && !stray && (is_inexact || summary->depends_on_order))
        difference = check_expectations(job, is_inexact);
    else if (difference && !stray && summary->approximation)
        difference = blame_rewrite(job, difference);
    if (job->device.failure)
        return job_failure(job);
    if (difference) {
        difference = arena_format(job->arena, "with %s, %s", kernel_name(job), difference);
        return stray ? (Outcome){STATUS_VIOLATED, difference} : compare_disagree(job, difference);
    }
    return job_outcome(job, STATUS_PASSED, "the %s and the simulator agree, for %s%s",
                       job_device_name(job), kernel_name(job), job->spec->compiled ? "" : " too");
}

// The grid of a kernel that declares both its block and its cluster counts clusters.
static KernelLaunch bare_launch(const DeviceJob *job, KernelFacts kernel) {
    KernelLaunch launch = launch_as_given(job);
    int64_t *fields = launch.fields;
    const CompiledKernel *compiled = job->spec->compiled;
    fields[LAUNCH_HAS_REGISTERS] = true;
    fields[LAUNCH_REGISTERS] = kernel.registers;
    fields[LAUNCH_STATIC_SHARED_BYTES] = (int64_t)kernel.static_shared_bytes;
    if (compiled && strstr(compiled->ptx->text, ".blocksareclusters"))
        for (int axis = 0; axis < 3; axis++)
            fields[LAUNCH_GRID + axis] /= kernel.cluster[axis] ? kernel.cluster[axis] : 1;
    return launch;
}

static Outcome explain_failure(const DeviceJob *job, const KernelLaunch *launch) {
    const Device *device = &job->device;
    if (device->reply == REPLY_REFUSED) {
        Status as_predicted = job->spec->compiled ? STATUS_SKIPPED : STATUS_PASSED;
        return job_outcome(job,
                           launch_prediction(job, launch->fields) ? as_predicted : STATUS_VIOLATED,
                           "the %s refuses to launch %s: %s", job_device_name(job),
                           kernel_name(job), device->failure);
    }
    if (device->reply != REPLY_FAULTED || control_should_stop(&job->options->control))
        return job_failure(job);
    return job_outcome(job, STATUS_VIOLATED, "%s fails on the %s: %s", kernel_name(job),
                       job_device_name(job), device->failure);
}

// Copies each buffer that stands for one of the kernel's variables there, or back.
static void copy_variables(DeviceJob *job, uint32_t rank, bool is_back) {
    if (!job->spec->compiled)
        return;
    array_each (variable, &job->spec->compiled->variables) {
        uint64_t own = device_find(&job->device, MODULE_USER, variable->symbol),
                 buffer = job_address(job, variable->buffer, rank);
        device_copy(&job->device, is_back ? buffer : own, is_back ? own : buffer,
                    job->program.layout.buffers[variable->buffer].bytes);
    }
}

Outcome bare_compare(DeviceJob *job, const Compiled *compiled) {
    Device *device = &job->device;
    device_load(device, MODULE_USER, compiled->cubin);
    KernelFacts kernel = device_inspect(device, MODULE_USER, compiled->symbol, &(KernelLaunch){0});
    if (device->failure)
        return job_failure(job);
    KernelLaunch launch = bare_launch(job, kernel);
    KernelArguments *arguments = arena_make(job->arena, KernelArguments);
    if (!job->spec->compiled)
        check_limits(job, kernel, launch.fields);
    job->is_bare = true;
    for (uint32_t number = 0; number < job->spec->launch_count; number++) {
        job_fill(job, number);
        each_guard(job, paint_guard);
        if (device->failure)
            return job_failure(job);
        for (uint32_t rank = 0; rank < job->program.layout.ranks; rank++) {
            arguments_write(job, rank, arguments);
            copy_variables(job, rank, false);
            device_launch(device, MODULE_USER, compiled->symbol, &launch, arguments);
            copy_variables(job, rank, true);
        }
        if (device->failure)
            return explain_failure(job, &launch);
    }
    return compare_output(job);
}
