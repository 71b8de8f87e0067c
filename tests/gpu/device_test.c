// Runs on a GPU, with one context for all the tests. Without a device the suite is skipped.
#include "tests/gpu/support.h"

static Report run_at(Arena *arena, const Spec *spec, const Case *at, double seconds) {
    Report report = {.arena = arena};
    SimOptions options = {.control = {.deadline = clock_seconds() + seconds, .jobs = 4}};
    SimRun *run = gpu_run(gpu, spec, at, &options, &report);
    if (run)
        sim_run_free(run);
    assert_null(report.error.message);
    return report;
}

static Report run_text(Arena *arena, const char *text, double seconds) {
    const Spec *spec = parse_spec(arena, text);
    return run_at(arena, spec, first_case(spec), seconds);
}

static const char *message_of(const Report *report, Check check, Status status) {
    const Finding *finding = report_find(report, check, NULL, status);
    if (finding)
        return finding->message;
    array_each (other, &report->findings)
        if ((*other)->message)
            print_message("%s %s: %s\n", check_name((*other)->check), status_name((*other)->status),
                          (*other)->message);
    fail_msg("%s is not %s", check_name(check), status_name(status));
    return NULL;
}

static void agrees(Arena *arena, const char *path) {
    const Spec *outline = load_spec(arena, path);
    SpecAtCaseList launched =
        spec_for_case(arena, outline, first_case(outline), &(Control){0}, &(Error){0});
    assert_true(launched.count);
    Report report = run_at(arena, launched.items->spec, &launched.items->at, 60);
    print_message("%s\n", path);
    assert_contains(message_of(&report, CHECK_HARDWARE, STATUS_PASSED), "agree");
    assert_int_equal(report_verdict(&report), VERDICT_OK);
}

static void every_feature_agrees(void **state) {
    each_file(*state, "tests/gpu/specs/*.yaml", agrees);
    each_file(*state, "specs/{warps/{ring_release,ping_pong_stages},source/*,ranks/*}_fixed.yaml",
              agrees);
}

static void plans_agree_and_the_device_judges_their_sums(void **state) {
    each_file(*state, "specs/plans/{allreduce,allreduce_packets,reducescatter_ports}.json", agrees);
    const Spec *spec = load_spec(*state, "specs/plans/allreduce_lacks_a_rank.json");
    Report report = {.arena = *state};
    DeviceJob job = {gpu,     *state,
                     &report, &(SimOptions){.control.jobs = 1},
                     spec,    .point = first_point(*state, spec)};
    assert_int_equal(job_compile(&job).status, STATUS_PASSED);
    job.device = device_acquire(gpu, *state, &job.options->control);
    Outcome outcome = job_execute(&job);
    device_release(&job.device);
    assert_int_equal(outcome.status, STATUS_PASSED);
    assert_int_equal(faults_checks(&job), 1 << CHECK_RESULT);
}

static Report run_own_kernel(Arena *arena, const char *kernel, const char *expect) {
    return run_text(arena,
                    arena_format(arena,
                                 "spec: 1\n"
                                 "source: {file: own.cu, kernel: %s}\n"
                                 "params: {n: 1000, scale: 0.3f}\n"
                                 "buffers:\n"
                                 "  x: {type: half, size: n, init: random}\n"
                                 "  y: {type: float, size: n, write: once, %s}\n"
                                 "launch: {grid: 8, block: 128, shared_bytes: 4096}\n",
                                 kernel, expect),
                    60);
}

static void the_users_own_text_is_run_too(void **state) {
    Report report = run_own_kernel(*state, "mirror", "");
    assert_contains(message_of(&report, CHECK_HARDWARE, STATUS_PASSED), "as written");
    report = run_own_kernel(*state, "soften", "expect: 'expf(logf(2.0f + x[i]))', tolerance: auto");
    assert_int_equal(report_verdict(&report), VERDICT_OK);
    report = run_own_kernel(*state, "soften", "expect: 'expf(logf(2.0f + x[i]))'");
    assert_int_equal(report_verdict(&report), VERDICT_OK);
    message_of(&report, CHECK_HARDWARE, STATUS_PASSED);
}

// The device gets another text than the simulator did, as if the subset had misread it.
static void a_guard_zone_catches_an_unforeseen_write(void **state) {
    Spec spec = *parse_spec(*state, "spec: 1\n"
                                    "source: {file: own.cu, kernel: soften}\n"
                                    "params: {n: 32}\n"
                                    "buffers:\n"
                                    "  x: {type: half, size: n, init: random}\n"
                                    "  y: {type: float, size: n}\n"
                                    "launch: {grid: 1, block: n}\n");
    spec.native.text = "__global__ void soften(const void *x, float *y, size_t n) { y[n] = 0; }";
    Report report = run_at(*state, &spec, first_case(&spec), 60);
    assert_contains(message_of(&report, CHECK_HARDWARE, STATUS_VIOLATED),
                    "y is written at byte 128 on the device, but has 128");
}

static const char *spec_with(Arena *arena, const char *keys, const char *size, const char *kernel) {
    return arena_format(arena,
                        "spec: 1\n"
                        "buffers: {y: {type: uint8_t, size: %s, %s}}\n"
                        "launch: {grid: 1024, block: 256}\n"
                        "kernel: |\n"
                        "  size_t at = blockIdx.x * 256 + threadIdx.x;\n"
                        "  %s\n",
                        size, keys, kernel);
}

static void each_fault_is_seen_on_both(void **state) {
    static const struct {
        const char *kernel, *check;
    } faults[] = {
        {"y[at] = (int)at * 70000;", "overflow"},
        {"y[at] = 7 / (int)at;", "overflow"},
        {"y[(uint32_t)at + 0x80000000u + 0x80000000u] = 1;", "overflow"},
        {"y[at + 1] = 1;", "bounds"},
        {"if (at == 5) *(int *)(y + at) = 1;", "alignment"},
    };
    for (size_t at = 0; at < COUNT_OF(faults); at++) {
        Report report =
            run_text(*state, spec_with(*state, "init: 0", "1 << 18", faults[at].kernel), 60);
        assert_contains(message_of(&report, CHECK_HARDWARE, STATUS_PASSED), faults[at].check);
    }
}

// Simulates one kernel and runs another, as if the simulator were wrong.
static Outcome compare_kernels(Arena *arena, const char *simulated, const char *run) {
    const Spec *one = parse_spec(arena, spec_with(arena, "init: 0", "1 << 18", simulated));
    const Spec *other = parse_spec(arena, spec_with(arena, "init: 0", "1 << 18", run));
    Report report = {.arena = arena};
    SimOptions options = {.keeps_contents = true};
    SimRun *simulation = sim_run(one, first_case(one), &options, &report);
    DeviceJob job = {
        gpu, arena, &report, &options, other, first_point(arena, other), .simulation = simulation};
    assert_int_equal(job_compile(&job).status, STATUS_PASSED);
    job.device = device_acquire(gpu, arena, &options.control);
    Outcome outcome = job_execute(&job);
    if (outcome.status == STATUS_PASSED)
        outcome = compare_with_simulator(&job);
    device_release(&job.device);
    sim_run_free(simulation);
    return outcome;
}

static void each_kind_of_difference_is_found(void **state) {
    static const struct {
        const char *kernel, *difference;
    } others[] = {
        {"y[at] = at == 70001;", "y[70001] is 1 on the device, and 0 in the simulator"},
        {"if (at != 999) y[at] = 0;", "y[999] is written in the simulator, but not on the device"},
        {"y[at] = 0; if (at == 64) y[at] = 0;", "y[64] is written more than once on the device"},
        {"y[at + 1] = 0;", "on the device, but not in the simulator, a 1-byte access"},
    };
    assert_int_equal(compare_kernels(*state, "y[at] = 0;", "y[at] = 0;").status, STATUS_PASSED);
    for (size_t at = 0; at < COUNT_OF(others); at++) {
        Outcome outcome = compare_kernels(*state, "y[at] = 0;", others[at].kernel);
        assert_int_equal(outcome.status, STATUS_VIOLATED);
        assert_contains(outcome.message, others[at].difference);
    }
}

static void the_device_judges_billions_of_elements_alone(void **state) {
    Report report = run_text(
        *state,
        spec_with(
            *state, "write: once, expect: 'i % 251'", "5GiB",
            "for (; at < 5ull << 30; at += 1 << 18) if (at - 5000000000 >= 7) y[at] = at % 251;"),
        60);
    assert_contains(message_of(&report, CHECK_HARDWARE, STATUS_PASSED), "too large to simulate");
    assert_string_equal(message_of(&report, CHECK_COVERAGE, STATUS_VIOLATED),
                        "y[5000000000] is never written");
    const Finding *gap = report_find(&report, CHECK_COVERAGE, "y", STATUS_VIOLATED);
    assert_int_equal(gap->element_count, 7);
    assert_int_equal(gap->elements.items[0].end, 5000000007);
    assert_contains(message_of(&report, CHECK_RESULT, STATUS_VIOLATED), "it is 0, not");
    message_of(&report, CHECK_OVERLAP, STATUS_PASSED);
    message_of(&report, CHECK_RACE, STATUS_SKIPPED);
}

static void a_harmless_wrap_in_a_large_case_is_followed(void **state) {
    Report report =
        run_text(*state,
                 spec_with(*state, "write: once", "128MiB",
                           "for (uint32_t k = at; k < 1 << 27; k += 1 << 18) y[k - 5 + 5] = 1;"),
                 60);
    assert_contains(message_of(&report, CHECK_HARDWARE, STATUS_PASSED), "agree");
    assert_int_equal(report_verdict(&report), VERDICT_OK);
}

static void an_offset_that_wraps_in_bounds_is_confirmed(void **state) {
    const Spec *spec = load_spec(*state, "specs/tiling/page_offset_wraps_broken.yaml");
    Report report = run_at(*state, spec, &(Case){.params = (int64_t[]){262145, 262144}}, 60);
    assert_contains(message_of(&report, CHECK_OVERFLOW, STATUS_VIOLATED), "wrapped");
    message_of(&report, CHECK_RESULT, STATUS_VIOLATED);
    message_of(&report, CHECK_BOUNDS, STATUS_PASSED);
}

// These are too large to simulate, so nothing warns the device of them.
static void what_never_ends_is_stopped_and_spoils_nothing(void **state) {
    static const char *const kernels[] = {
        "for (uint8_t k = 0; k < 300; k++) y[at] = k;",
        "while (at == 0) {} bar_sync(1, 256);",
    };
    for (size_t at = 0; at < COUNT_OF(kernels); at++) {
        Report report = run_text(*state, spec_with(*state, "write: all", "3GiB", kernels[at]), 2);
        message_of(&report, CHECK_HARDWARE, STATUS_UNKNOWN);
        message_of(&report, CHECK_COVERAGE, STATUS_UNKNOWN);
        agrees(*state, "tests/gpu/specs/keys.yaml");
    }
}

static void launches_are_taken_or_refused_as_predicted(void **state) {
    static const struct {
        const char *launch, *answer;
    } launches[] = {
        {"grid: [1, 65536], block: 32", "refuses"},
        {"grid: 1, block: 897, registers: 65", "refuses"},
        {"grid: 1, block: 896, registers: 65", "takes"},
        {"grid: 1, block: 32, static_shared_bytes: 16384, shared_bytes: 32769", "refuses"},
        {"grid: 1, block: 32, static_shared_bytes: 49153", "refuses"},
        {"grid: 1, block: [64, 2], required_block: 128", "refuses"},
        {"grid: 6, block: 128, required_block: 128, cluster: 2", "takes"},
        {"grid: [INT32_MAX, 65535, 65535], block: 1024", "takes"},
        {"grid: 1, block: 1", "takes"},
    };
    for (size_t at = 0; at < COUNT_OF(launches); at++) {
        Report report = run_text(
            *state, arena_format(*state, "spec: 1\nlaunch: {%s}\n", launches[at].launch), 60);
        assert_contains(message_of(&report, CHECK_HARDWARE, STATUS_PASSED), launches[at].answer);
    }
}

static void a_deadlock_is_not_launched(void **state) {
    const Spec *spec = load_spec(*state, "specs/rules/divergent_barrier_broken.yaml");
    Report report = run_at(*state, spec, first_case(spec), 60);
    assert_contains(message_of(&report, CHECK_HARDWARE, STATUS_SKIPPED), "not safe");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_feature_agrees),
        cmocka_unit_test(plans_agree_and_the_device_judges_their_sums),
        cmocka_unit_test(the_users_own_text_is_run_too),
        cmocka_unit_test(a_guard_zone_catches_an_unforeseen_write),
        cmocka_unit_test(each_fault_is_seen_on_both),
        cmocka_unit_test(each_kind_of_difference_is_found),
        cmocka_unit_test(the_device_judges_billions_of_elements_alone),
        cmocka_unit_test(a_harmless_wrap_in_a_large_case_is_followed),
        cmocka_unit_test(an_offset_that_wraps_in_bounds_is_confirmed),
        cmocka_unit_test(what_never_ends_is_stopped_and_spoils_nothing),
        cmocka_unit_test(launches_are_taken_or_refused_as_predicted),
        cmocka_unit_test(a_deadlock_is_not_launched),
    };
    if (!find_gpu())
        return SKIPPED_STATUS;
    return cmocka_run_group_tests(tests, arena_setup, arena_teardown);
}
