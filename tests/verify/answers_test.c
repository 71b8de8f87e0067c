// What a report says: the smallest case, the safe range, and why something is not known.
#include <string.h>

#include "tests/verify/fixture.h"

static const char *fact_of(const Finding *finding, const char *name) {
    array_each (fact, &finding->facts)
        if (strcmp(fact->name, name) == 0)
            return fact->value;
    return "";
}

static const char ONE_THREAD[] = "grid: 1, block: 1";

static void the_smallest_of_several_failures_is_given(void **state) {
    const Spec *spec = kernel_spec(*state, "min: 1, max: 1 << 30", "", ONE_THREAD,
                                   "int a = n * 512, b = n * 1024, c = n * 8;");
    const Finding *finding = verdict_on(*state, spec, CHECK_OVERFLOW, STATUS_VIOLATED);
    assert_int_equal(finding->at->params[0], 1 << 21);
    assert_mentions(finding->message, "n * 1024");
    assert_string_equal(finding->safe.guard, "n <= 2097151");
}

static void a_violation_names_the_thread_and_its_values(void **state) {
    const Spec *spec = kernel_spec(*state, "min: 100, max: 1000", "", "grid: 2, block: 32",
                                   "for (int k = 0; k < 2; k++) { int at = k * 64 + blockIdx.x * "
                                   "32 + threadIdx.x; y[at] = 0; }");
    const Finding *finding = verdict_on(*state, spec, CHECK_BOUNDS, STATUS_VIOLATED);
    assert_int_equal(finding->thread.block[0], 1);
    assert_int_equal(finding->thread.thread[0], 4);
    assert_string_equal(fact_of(finding, "k"), "1");
    assert_string_equal(fact_of(finding, "at"), "100");
    assert_int_equal(finding->elements.items[0].first, 100);
    assert_string_equal(finding->safe.guard, "n >= 128");
}

static void a_fault_after_billions_of_iterations_is_replayed(void **state) {
    const Spec *spec = kernel_spec(*state, "min: 1, max: INT32_MAX", "", ONE_THREAD,
                                   "for (int i = 1; i <= n; i++) y[i - 1] = 0;");
    const Finding *finding = verdict_on(*state, spec, CHECK_OVERFLOW, STATUS_VIOLATED);
    assert_int_equal(finding->at->params[0], INT32_MAX);
    assert_string_equal(fact_of(finding, "i"), "2147483647");
}

static void a_counter_that_wraps_is_followed_to_its_use(void **state) {
    const Spec *spec = kernel_spec(*state, "type: uint32_t, min: 1, max: UINT32_MAX", "",
                                   ONE_THREAD, "for (uint32_t i = 0; i < n; i += 16) y[i] = 0;");
    const Finding *finding = verdict_on(*state, spec, CHECK_OVERFLOW, STATUS_VIOLATED);
    assert_int_equal(finding->at->params[0], UINT32_MAX - 14);
}

static void a_wrap_that_is_undone_or_masked_is_harmless(void **state) {
    const Spec *spec =
        kernel_spec(*state, "type: uint32_t, min: 8, max: UINT32_MAX", "", "grid: 1, block: 4",
                    "y[threadIdx.x - n + n] = y[(threadIdx.x - n) % 8] + y[n * n & 7];");
    Report report = report_of(*state, spec, (VerifyOptions){0});
    assert_int_equal(report_verdict(&report), VERDICT_OK);
}

static void a_gap_too_far_out_to_run_is_confirmed(void **state) {
    const Spec *spec =
        kernel_spec(*state, "type: int64_t, min: 1, max: 1 << 32", "write: once",
                    "grid: 'min(ceil_div(n, 1024), 1 << 20)', block: 1024",
                    "int64_t at = blockIdx.x * 1024LL + threadIdx.x; if (at < n) y[at] = 0;");
    const Finding *finding = verdict_on(*state, spec, CHECK_COVERAGE, STATUS_VIOLATED);
    assert_int_equal(finding->at->params[0], (1 << 30) + 1);
    assert_int_equal(finding->elements.items[0].first, 1 << 30);
}

static void an_overlap_too_far_out_to_run_is_confirmed(void **state) {
    const Spec *spec = kernel_spec(
        *state, "min: 1, max: 1 << 30", "write: at_most_once",
        "grid: 'ceil_div(n, 1024)', block: 1024",
        "uint32_t at = blockIdx.x * 1024 + threadIdx.x; if (at < n) y[at & 0xfffffff] = 0;");
    const Finding *finding = verdict_on(*state, spec, CHECK_OVERLAP, STATUS_VIOLATED);
    assert_int_equal(finding->at->params[0], (1 << 28) + 1);
    assert_int_equal(finding->remarks.count, 1);
}

static void a_float_that_loses_a_bit_loses_an_element(void **state) {
    const Spec *spec = kernel_spec(
        *state, "min: 1, max: 1 << 30", "write: once", "grid: '(int)ceilf(n / 256.0f)', block: 256",
        "uint32_t at = blockIdx.x * 256 + threadIdx.x; if (at < n) y[at] = 0;");
    const Finding *finding = verdict_on(*state, spec, CHECK_COVERAGE, STATUS_VIOLATED);
    assert_int_equal(finding->at->params[0], (1 << 24) + 1);
}

// The host's result is not known, and so the solver may name a block that the grid does not have.
static void a_thread_outside_the_launch_is_no_counterexample(void **state) {
    const Spec *spec = kernel_spec(*state, "min: 1, max: 1 << 20", "",
                                   "grid: '(int)(n * 0.3f) + 1', block: 1", "y[blockIdx.x] = 0;");
    Report report = report_of(*state, spec, (VerifyOptions){0});
    assert_int_equal(report_verdict(&report), VERDICT_UNKNOWN);
    const Finding *finding = expect_finding(spec, &report, CHECK_BOUNDS, STATUS_UNKNOWN);
    assert_mentions(finding->message, "floating-point");
    assert_mentions(finding->details.items[0], "no run broke it");
}

static void a_loaded_index_is_unknown_and_says_so(void **state) {
    const Spec *spec = kernel_spec(*state, "min: 1, max: 8", "", ONE_THREAD, "y[x[0]] = 0;");
    const Finding *finding = verdict_on(*state, spec, CHECK_BOUNDS, STATUS_UNKNOWN);
    assert_mentions(finding->message, "loaded value");
    assert_int_equal(span_locate(finding->span).line, 8);
}

static void an_overflow_of_data_leaves_the_other_proofs_standing(void **state) {
    const Spec *spec = kernel_spec(*state, "min: 1, max: 1 << 20", "write: once",
                                   "grid: n, block: 1", "y[blockIdx.x] = x[0] + x[1];");
    Report report = report_of(*state, spec, (VerifyOptions){0});
    expect_finding(spec, &report, CHECK_OVERFLOW, STATUS_UNKNOWN);
    expect_finding(spec, &report, CHECK_COVERAGE, STATUS_PROVED);
    assert_null(report_find(&report, CHECK_BOUNDS, NULL, STATUS_UNKNOWN));
}

static void choices_that_are_all_open_have_no_proved_part(void **state) {
    const Spec *spec = kernel_spec(*state, "in: [16, 64, 128]", "", ONE_THREAD, "y[0] = x[0] + n;");
    Report report = report_of(*state, spec, (VerifyOptions){0});
    array_each (detail, &expect_finding(spec, &report, CHECK_OVERFLOW, STATUS_UNKNOWN)->details)
        assert_null(strstr(*detail, "it is proved"));
}

static void nothing_is_proved_on_top_of_an_overflow(void **state) {
    const Spec *spec =
        kernel_spec(*state, "min: 1, max: 1 << 30", "", ONE_THREAD, "y[n * 4 / 8] = 0;");
    Report report = report_of(*state, spec, (VerifyOptions){0});
    expect_finding(spec, &report, CHECK_OVERFLOW, STATUS_VIOLATED);
    expect_finding(spec, &report, CHECK_LIMITS, STATUS_PROVED);
    assert_null(report_find(&report, CHECK_BOUNDS, NULL, STATUS_PROVED));
}

static void a_fault_on_the_host_is_one_finding(void **state) {
    const Spec *spec = spec_of(
        *state, "spec: 1\nparams: {w: {min: 1, max: 65536}}\nhost: int64_t count = w * 32768;\n"
                "launch: {grid: (count + 255) / 256, block: 256}\n");
    Report report = report_of(*state, spec, (VerifyOptions){0});
    expect_finding(spec, &report, CHECK_OVERFLOW, STATUS_VIOLATED);
    assert_null(report_find(&report, CHECK_LIMITS, NULL, STATUS_VIOLATED));
}

static void a_counterexample_has_the_table_entries(void **state) {
    const Spec *spec =
        spec_of(*state, "spec: 1\nparams: {n: {min: 1, max: 4096}}\nbuffers:\n"
                        "  page: {type: int, size: 8, init: random, values: {min: 0, max: n}}\n"
                        "  y: {type: int, size: n}\n"
                        "launch: {grid: 1, block: 1}\nkernel: y[page[5]] = 0;\n");
    const Finding *finding = verdict_on(*state, spec, CHECK_BOUNDS, STATUS_VIOLATED);
    assert_int_equal(finding->at->entries.count, 1);
    assert_int_equal(finding->at->entries.items[0].index, 5);
    assert_int_equal(finding->at->entries.items[0].value, 1);
}

static void assumptions_that_nothing_meets_are_an_error(void **state) {
    const char *text =
        "spec: 1\nparams: {a: {min: 2, max: 1000}, b: {min: 2, max: 1000}}\n"
        "assume: ['a + b == %d', 'a %% 2 == 0', 'b %% 2 == 0']\nlaunch: {grid: a, block: 1}\n";
    Report report =
        report_of(*state, spec_of(*state, arena_format(*state, text, 777)), (VerifyOptions){0});
    assert_int_equal(report_verdict(&report), VERDICT_ERROR);

    report = (Report){.arena = *state};
    const Case *at = verify_find_case(spec_of(*state, arena_format(*state, text, 1776)),
                                      &(VerifyOptions){0}, &report);
    assert_int_equal(at->params[0], 776);
    assert_int_equal(at->params[1], 1000);
}

static void a_deadline_that_has_passed_proves_nothing_hard(void **state) {
    const Spec *spec = spec_of(*state, file_text(*state, "tests/verify/kernels/stream_k.yaml"));
    Report report = report_of(*state, spec, (VerifyOptions){.control.deadline = clock_seconds()});
    assert_int_equal(report_verdict(&report), VERDICT_UNKNOWN);
    assert_mentions(expect_finding(spec, &report, CHECK_COVERAGE, STATUS_UNKNOWN)->message,
                    "time ran out");
}

static void the_report_does_not_depend_on_the_jobs(void **state) {
    const Spec *spec =
        spec_of(*state, file_text(*state, "specs/slicing/balanced_split_broken.yaml"));
    Report one = report_of(*state, spec, (VerifyOptions){.control.jobs = 1});
    Report several = report_of(*state, spec, (VerifyOptions){.control.jobs = 3});
    assert_string_equal(report_text(spec, &one), report_text(spec, &several));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_smallest_of_several_failures_is_given),
        cmocka_unit_test(a_violation_names_the_thread_and_its_values),
        cmocka_unit_test(a_fault_after_billions_of_iterations_is_replayed),
        cmocka_unit_test(a_counter_that_wraps_is_followed_to_its_use),
        cmocka_unit_test(a_wrap_that_is_undone_or_masked_is_harmless),
        cmocka_unit_test(a_gap_too_far_out_to_run_is_confirmed),
        cmocka_unit_test(an_overlap_too_far_out_to_run_is_confirmed),
        cmocka_unit_test(a_float_that_loses_a_bit_loses_an_element),
        cmocka_unit_test(a_thread_outside_the_launch_is_no_counterexample),
        cmocka_unit_test(a_loaded_index_is_unknown_and_says_so),
        cmocka_unit_test(an_overflow_of_data_leaves_the_other_proofs_standing),
        cmocka_unit_test(choices_that_are_all_open_have_no_proved_part),
        cmocka_unit_test(nothing_is_proved_on_top_of_an_overflow),
        cmocka_unit_test(a_fault_on_the_host_is_one_finding),
        cmocka_unit_test(a_counterexample_has_the_table_entries),
        cmocka_unit_test(assumptions_that_nothing_meets_are_an_error),
        cmocka_unit_test(a_deadline_that_has_passed_proves_nothing_hard),
        cmocka_unit_test(the_report_does_not_depend_on_the_jobs),
    };
    return cmocka_run_group_tests(tests, arena_setup, arena_teardown);
}
