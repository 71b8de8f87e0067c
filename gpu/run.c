// The order of work for one case: simulate it, try its launch, run its kernel, and compare.
#include <inttypes.h>

#include "gpu/check/job.h"

// Past either of these the device checks a case alone, which takes it seconds.
static const double MOST_SIMULATED_BYTES = 0x1p31, MOST_SIMULATED_THREADS = 0x1p28;
// Past this the simulator follows where a collective's ranges came from, instead of their bytes.
static const double MOST_COLLECTIVE_BYTES = 0x1p29;

static double global_bytes(const Point *point) {
    double bytes = 0;
    array_each (buffer, &point->spec->buffers)
        if (buffer->space == SPACE_GLOBAL)
            bytes += (double)point_integer(point, buffer->count) * type_size(buffer->type);
    return bytes * (double)point_integer(point, point->spec->ranks);
}

static double thread_count(const Point *point) {
    double threads = (double)point_integer(point, point->spec->ranks);
    for (int axis = 0; axis < 3; axis++)
        threads *=
            (double)point->launch[LAUNCH_GRID + axis] * (double)point->launch[LAUNCH_BLOCK + axis];
    return threads;
}

static bool has_collective(const Spec *spec) {
    array_each (buffer, &spec->buffers)
        if (buffer->collective.kind != COLLECTIVE_NONE)
            return true;
    return false;
}

static bool has_impossible_table(const Point *point) {
    array_each (buffer, &point->spec->buffers)
        if (buffer->values.are_known && !point_table_exists(point, buffer))
            return true;
    return false;
}

// Returns NULL, with only the host's findings in the report, if the device has to do without.
static SimRun *simulate(const DeviceJob *job) {
    const Point *point = job->point;
    Report *report = job->report;
    SimOptions options = *job->options;
    bool is_by_ranges = has_collective(job->spec) && global_bytes(point) > MOST_COLLECTIVE_BYTES;
    bool is_needed = job->spec->compiled || point->outcome != POINT_LAUNCHES ||
                     !job->spec->roles.count || options.loads.count || options.compares.count ||
                     has_impossible_table(point);
    options.keeps_contents |= !is_by_ranges;
    if (is_needed || is_by_ranges ||
        (global_bytes(point) <= MOST_SIMULATED_BYTES &&
         thread_count(point) <= MOST_SIMULATED_THREADS)) {
        SimRun *run = sim_run(job->spec, point->at, &options, report);
        if (is_needed || !report->error.message)
            return run;
        sim_run_free(run);
        *report = (Report){.arena = report->arena};
    }
    point_resolve(job->arena, job->spec, point->at, report);
    return NULL;
}

// Gives a finding to each claim that the simulator would have answered.
static void settle_without_simulator(const DeviceJob *job, Outcome hardware) {
    bool has_ended = hardware.status == STATUS_PASSED && !job->timed_out;
    for (Check check = 0; check < CHECK_HARDWARE; check++) {
        if (!check_is_provable(check) && check != CHECK_RESULT)
            report_settle(job->report, job->spec, check, STATUS_SKIPPED,
                          "the case is too large to simulate, and a device cannot tell");
        else if (has_ended || check_guards_launch(check))
            report_settle(job->report, job->spec, check, STATUS_PASSED, NULL);
        else
            report_settle(
                job->report, job->spec, check, STATUS_UNKNOWN,
                "the case is too large to simulate, and did not run to its end on the device");
    }
}

// " at n = 3, parts = 2"
static const char *at_params(const DeviceJob *job) {
    Text text = {.arena = job->arena};
    for (size_t at = 0; at < job->spec->params.count; at++)
        text_add(&text, "%s%s = %" PRId64, at ? ", " : " at ", job->spec->params.items[at].name,
                 job->point->at->params[at]);
    return text_string(&text);
}

static Outcome report_alone(DeviceJob *job) {
    unsigned seen = faults_checks(job);
    Text checks = {.arena = job->arena};
    for (Check check = 0; check < CHECK_COUNT; check++)
        if (seen >> check & 1)
            text_add(&checks, "%s%s", checks.length ? ", " : "", check_name(check));
    faults_report(job, job->report);
    if (job->timed_out && !seen)
        return job_outcome(job, STATUS_UNKNOWN, "the kernel did not end in time on the %s",
                           job_device_name(job));
    Outcome alone = job_outcome(
        job, STATUS_PASSED,
        "the %s alone checked the case%s, which is too large to simulate, and found %s%s",
        job_device_name(job), at_params(job), seen ? "it to break " : "no fault",
        text_string(&checks));
    report_note(job->report, "%s", alone.message);
    return alone;
}

static bool is_violated(const DeviceJob *job, Check check) {
    return report_find(job->report, check, NULL, STATUS_VIOLATED);
}

static void note_shape(const DeviceJob *job) {
    const Layout *layout = &job->program.layout;
    int64_t threads = job->point->launch[LAUNCH_BLOCK];
    if (layout->ranks > 1)
        report_note(job->report, "all %" PRIu32 " ranks ran as groups of blocks on one %s",
                    layout->ranks, job_device_name(job));
    if (layout->block[0] < threads)
        report_note(job->report,
                    "each block ran with %" PRId64 " threads instead of %" PRId64
                    ", so that all %" PRId64 " were resident together",
                    layout->block[0], threads, layout->waiting_blocks);
}

// Compiling is done before the device is locked, so that other specs can use it meanwhile.
static Outcome run_kernels(DeviceJob *job) {
    Outcome outcome = job_compile(job);
    if (outcome.status != STATUS_PASSED)
        return outcome;
    Compiled native = {0};
    if (job->spec->native.name && !bare_hazard(job) && job->program.layout.ranks == 1)
        native = job_build(job, native_source(job->arena, job->point));
    if (native.failure)
        report_note(
            job->report,
            "%s ran only in its checked form, since its text does not compile by itself: %s",
            job->spec->native.name, native.failure);
    job->device = device_acquire(job->gpu, job->arena, &job->options->control);
    outcome = job_execute(job);
    if (job->needs_rerun) {
        device_release(&job->device);
        return run_kernels(job);
    }
    if (outcome.status == STATUS_PASSED) {
        note_shape(job);
        outcome = compare_is_possible(job) ? compare_with_simulator(job) : report_alone(job);
    }
    if (outcome.status == STATUS_PASSED && native.symbol)
        outcome = bare_compare(job, &native);
    device_release(&job->device);
    return outcome;
}

// The user's PTX runs as it is. The generated program only fills the buffers.
static Outcome run_compiled(DeviceJob *job) {
    const DeviceFacts *facts = device_facts(job->gpu);
    const Control *control = &job->options->control;
    job->program = program_plan(job->arena, job->point, facts->sm_count);
    const char *hazard = bare_hazard(job);
    if (hazard)
        return (Outcome){STATUS_SKIPPED, hazard};
    Error error = {0};
    Compiled kernel = {spec_assemble(job->spec, facts->architecture, control, &error),
                       .symbol = job->spec->compiled->entry};
    if (!kernel.cubin.start)
        return job_outcome(job, control_should_stop(control) ? STATUS_UNKNOWN : STATUS_SKIPPED,
                           "the PTX does not assemble for the %s: %s", facts->name, error.message);
    Outcome outcome = job_compile(job);
    if (outcome.status != STATUS_PASSED)
        return outcome;
    job->device = device_acquire(job->gpu, job->arena, control);
    outcome = job_prepare(job);
    if (outcome.status == STATUS_PASSED)
        outcome = bare_compare(job, &kernel);
    device_release(&job->device);
    return outcome;
}

// Why nothing is put to the device, or NULL.
static const char *why_not_tried(const DeviceJob *job) {
    if (job->point->outcome == POINT_FAULTED)
        return "the host code goes wrong before the launch";
    if (is_violated(job, CHECK_PADDING) || is_violated(job, CHECK_ROLES) ||
        is_violated(job, CHECK_REGISTERS))
        return "a block with broken padding, roles or registers is not safe to launch";
    if (is_violated(job, CHECK_DEADLOCK))
        return "a kernel that can deadlock is not safe to launch";
    array_each (finding, &job->report->findings)
        if ((*finding)->check == CHECK_RACE && (*finding)->status == STATUS_VIOLATED &&
            !compare_is_accepted_race(job, *finding))
            return "a race leaves the output open";
    return gpu_unavailable(job->gpu);
}

static Outcome try_on_device(DeviceJob *job) {
    const char *why = why_not_tried(job);
    if (why)
        return (Outcome){STATUS_SKIPPED, why};
    if (job->point->outcome == POINT_SKIPS)
        return (Outcome){STATUS_PASSED, "the host launches nothing"};
    if (control_should_stop(&job->options->control))
        return (Outcome){STATUS_UNKNOWN, "the time ran out before the device was used"};
    if (job->spec->compiled && job->point->outcome == POINT_LAUNCHES)
        return run_compiled(job);
    bool is_taken = false;
    Outcome launch = launch_confirm(job, &is_taken);
    if (launch.status != STATUS_PASSED || !job->spec->roles.count)
        return launch;
    if (job->point->outcome == POINT_REFUSED)
        return launch;
    return is_taken ? run_kernels(job) : (Outcome){STATUS_SKIPPED, launch.message};
}

SimRun *gpu_run(Gpu *gpu, const Spec *spec, const Case *at, const SimOptions *options,
                Report *report) {
    DeviceJob job = {gpu, arena_new(), report, options, .spec = spec};
    job.point = point_resolve(job.arena, spec, at, &(Report){.arena = job.arena});
    SimRun *run = simulate(&job);
    job.simulation = run;
    if (!report->error.message) {
        Outcome hardware = try_on_device(&job);
        if (!run)
            settle_without_simulator(&job, hardware);
        if (hardware.status == STATUS_VIOLATED)
            report_violation(report, spec, at, CHECK_HARDWARE, NULL, spec->launch_span, "%s",
                             hardware.message);
        else if (!is_violated(&job, CHECK_HARDWARE))
            report_add(report, CHECK_HARDWARE, NULL, hardware.status, (Span){0}, "%s",
                       hardware.message);
        if (run && hardware.status == STATUS_PASSED && report_verdict(report) == VERDICT_VIOLATED)
            report_note(report, "%s", hardware.message);
    }
    arena_free(job.arena);
    return run;
}
