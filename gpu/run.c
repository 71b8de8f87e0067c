// The order of work for one case: simulate it, try its launch, run its kernel, and compare.
#include <inttypes.h>

#include "gpu/check/trial.h"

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
static SimRun *simulate(const Trial *trial) {
    const Point *point = trial->point;
    Report *report = trial->report;
    SimOptions options = *trial->options;
    bool is_by_ranges = has_collective(trial->spec) && global_bytes(point) > MOST_COLLECTIVE_BYTES;
    bool is_needed = point->outcome != POINT_LAUNCHES || !trial->spec->roles.count ||
                     options.loads.count || options.compares.count || has_impossible_table(point);
    options.keeps_contents |= !is_by_ranges;
    if (is_needed || is_by_ranges ||
        (global_bytes(point) <= MOST_SIMULATED_BYTES &&
         thread_count(point) <= MOST_SIMULATED_THREADS)) {
        SimRun *run = sim_run(trial->spec, point->at, &options, report);
        if (is_needed || !report->error.message)
            return run;
        sim_run_free(run);
        *report = (Report){.arena = report->arena};
    }
    point_resolve(trial->arena, trial->spec, point->at, report);
    return NULL;
}

// Gives a finding to each claim that the simulator would have answered.
static void settle_without_simulator(const Trial *trial, Ruling hardware) {
    bool has_ended = hardware.status == STATUS_PASSED && !trial->gave_up;
    for (Check check = 0; check < CHECK_HARDWARE; check++) {
        if (!check_is_provable(check) && check != CHECK_RESULT)
            report_settle(trial->report, trial->spec, check, STATUS_SKIPPED,
                          "the case is too large to simulate, and a device cannot tell");
        else if (has_ended || check_guards_launch(check))
            report_settle(trial->report, trial->spec, check, STATUS_PASSED, NULL);
        else
            report_settle(
                trial->report, trial->spec, check, STATUS_UNKNOWN,
                "the case is too large to simulate, and did not run to its end on the device");
    }
}

// " at n = 3, parts = 2"
static const char *at_params(const Trial *trial) {
    Text text = {.arena = trial->arena};
    for (size_t at = 0; at < trial->spec->params.count; at++)
        text_add(&text, "%s%s = %" PRId64, at ? ", " : " at ", trial->spec->params.items[at].name,
                 trial->point->at->params[at]);
    return text_string(&text);
}

static Ruling report_alone(Trial *trial) {
    unsigned seen = sightings_checks(trial);
    Text checks = {.arena = trial->arena};
    for (Check check = 0; check < CHECK_COUNT; check++)
        if (seen >> check & 1)
            text_add(&checks, "%s%s", checks.length ? ", " : "", check_name(check));
    sightings_report(trial, trial->report);
    if (trial->gave_up && !seen)
        return ruling(trial, STATUS_UNKNOWN, "the kernel did not end in time on the %s",
                      trial_device_name(trial));
    Ruling alone =
        ruling(trial, STATUS_PASSED,
               "the %s alone checked the case%s, which is too large to simulate, and found %s%s",
               trial_device_name(trial), at_params(trial), seen ? "it to break " : "no fault",
               text_string(&checks));
    report_note(trial->report, "%s", alone.message);
    return alone;
}

static bool is_violated(const Trial *trial, Check check) {
    return report_find(trial->report, check, NULL, STATUS_VIOLATED);
}

static void note_shape(const Trial *trial) {
    const Layout *layout = &trial->program.layout;
    int64_t threads = trial->point->launch[LAUNCH_BLOCK];
    if (layout->ranks > 1)
        report_note(trial->report, "all %" PRIu32 " ranks ran as groups of blocks on one %s",
                    layout->ranks, trial_device_name(trial));
    if (layout->block[0] < threads)
        report_note(trial->report,
                    "each block ran with %" PRId64 " threads instead of %" PRId64
                    ", so that all %" PRId64 " were resident together",
                    layout->block[0], threads, layout->waiting_blocks);
}

// Compiling is done before the turn on the device begins, so that other specs can use it meanwhile.
static Ruling run_kernels(Trial *trial) {
    Ruling outcome = trial_compile(trial);
    if (outcome.status != STATUS_PASSED)
        return outcome;
    Compiled native = {0};
    if (trial->spec->native.name && native_is_safe(trial))
        native = trial_build(trial, native_source(trial->arena, trial->point));
    if (native.failure)
        report_note(
            trial->report,
            "%s ran only in its checked form, since its text does not compile by itself: %s",
            trial->spec->native.name, native.failure);
    trial->device = device_acquire(trial->gpu, trial->arena, &trial->options->control);
    outcome = trial_execute(trial);
    if (trial->is_in_doubt) {
        device_release(&trial->device);
        return run_kernels(trial);
    }
    if (outcome.status == STATUS_PASSED) {
        note_shape(trial);
        outcome = can_compare(trial) ? compare_with_simulator(trial) : report_alone(trial);
    }
    if (outcome.status == STATUS_PASSED && native.symbol)
        outcome = native_compare(trial, &native);
    device_release(&trial->device);
    return outcome;
}

// Why nothing is put to the device, or NULL.
static const char *why_not_tried(const Trial *trial) {
    if (trial->point->outcome == POINT_FAULTED)
        return "the host code goes wrong before the launch";
    if (is_violated(trial, CHECK_PADDING) || is_violated(trial, CHECK_ROLES) ||
        is_violated(trial, CHECK_REGISTERS))
        return "a block with broken padding, roles or registers is not safe to launch";
    if (is_violated(trial, CHECK_DEADLOCK))
        return "a kernel that can deadlock is not safe to launch";
    if (is_violated(trial, CHECK_RACE))
        return "a race leaves the output open";
    return gpu_unavailable(trial->gpu);
}

static Ruling try_on_device(Trial *trial) {
    const char *why = why_not_tried(trial);
    if (why)
        return (Ruling){STATUS_SKIPPED, why};
    if (trial->point->outcome == POINT_SKIPS)
        return (Ruling){STATUS_PASSED, "the host launches nothing"};
    if (control_should_stop(&trial->options->control))
        return (Ruling){STATUS_UNKNOWN, "the time ran out before the device's turn"};
    bool is_taken = false;
    Ruling launch = launch_confirm(trial, &is_taken);
    if (launch.status != STATUS_PASSED || !trial->spec->roles.count)
        return launch;
    if (trial->point->outcome == POINT_REFUSED)
        return launch;
    return is_taken ? run_kernels(trial) : (Ruling){STATUS_SKIPPED, launch.message};
}

SimRun *gpu_run(Gpu *gpu, const Spec *spec, const Case *at, const SimOptions *options,
                Report *report) {
    Trial trial = {gpu, arena_new(), report, options, .spec = spec};
    trial.point = point_resolve(trial.arena, spec, at, &(Report){.arena = trial.arena});
    SimRun *run = simulate(&trial);
    trial.run = run;
    if (!report->error.message) {
        Ruling hardware = try_on_device(&trial);
        if (!run)
            settle_without_simulator(&trial, hardware);
        if (hardware.status == STATUS_VIOLATED)
            report_violation(report, spec, at, CHECK_HARDWARE, NULL, spec->launch_span, "%s",
                             hardware.message);
        else if (!is_violated(&trial, CHECK_HARDWARE))
            report_add(report, CHECK_HARDWARE, NULL, hardware.status, (Span){0}, "%s",
                       hardware.message);
        if (run && hardware.status == STATUS_PASSED && report_verdict(report) == VERDICT_VIOLATED)
            report_note(report, "%s", hardware.message);
    }
    arena_free(trial.arena);
    return run;
}
