// Pointers, addresses and sync objects, and how far an `unknown` reaches.
#include "tests/verify/fixture.h"

static const char ONE_THREAD[] = "grid: 1, block: 1";

static Status status_of(const Report *report, Check check, const char *subject) {
    array_each (finding, &report->findings)
        if ((*finding)->check == check && (!subject || strcmp((*finding)->subject, subject) == 0))
            return (*finding)->status;
    fail_msg("there is no claim %s", check_name(check));
    return STATUS_SKIPPED;
}

static Report report_on(Arena *arena, const char *buffers, const char *code) {
    const Spec *spec =
        spec_of(arena, arena_format(arena,
                                    "spec: 1\nparams: {n: {min: 1, max: 1 << 20}}\nbuffers:\n%s"
                                    "launch: {grid: n, block: 1}\nkernel: |\n  %s\n",
                                    buffers, code));
    return report_of(arena, spec, (VerifyOptions){0});
}

static void an_mbarrier_must_be_aligned(void **state) {
    Report report = report_on(*state, "  bar: {type: mbarrier, size: 2, arrivals: 1}\n",
                              "mbar_arrive((decltype(bar))((char *)bar + 4));");
    assert_int_equal(status_of(&report, CHECK_ALIGNMENT, "bar"), STATUS_VIOLATED);
}

static void either_of_two_buffers_may_lie_below(void **state) {
    for (int swapped = 0; swapped < 2; swapped++) {
        const char *code =
            arena_format(*state, "if ((char *)x %c (char *)y) y[n] = 0;", "<>"[swapped]);
        Report report =
            report_of(*state, kernel_spec(*state, "min: 1, max: 2", "", ONE_THREAD, code),
                      (VerifyOptions){0});
        assert_int_not_equal(status_of(&report, CHECK_BOUNDS, "y"), STATUS_PROVED);
    }
    const char *same = "if ((char *)x < (char *)y) y[0] = 0; if ((char *)y < (char *)x) y[0] = 1;";
    verdict_on(*state,
               kernel_spec(*state, "min: 1, max: 2", "write: at_most_once", ONE_THREAD, same),
               CHECK_OVERLAP, STATUS_PROVED);
}

static void a_null_pointer_must_not_be_used(void **state) {
    const char *buffers = "  y: {type: int, size: n, write: once}\n";
    Report guarded =
        report_on(*state, buffers, "int *p = n > 9 ? nullptr : y; (p ? p : y)[blockIdx.x] = 0;");
    assert_int_equal(report_verdict(&guarded), VERDICT_OK);
    Report bare = report_on(*state, buffers, "int *p = n > 9 ? nullptr : y; p[blockIdx.x] = 0;");
    const Finding *finding = report_find(&bare, CHECK_BOUNDS, NULL, STATUS_VIOLATED);
    assert_non_null(finding);
    assert_mentions(finding->message, "null");
    assert_int_equal(finding->at->params[0], 10);
}

static void a_pointer_table_is_followed_by_its_init(void **state) {
    const char *buffers = "  y: {type: int, size: [n, 2], write: once}\n"
                          "  rows: {type: pointer, size: n, init: y + (n - 1 - i) * 2}\n";
    Report right =
        report_on(*state, buffers, "int *row = (int *)rows[blockIdx.x]; row[0] = row[1] = 0;");
    assert_int_equal(report_verdict(&right), VERDICT_OK);
    Report wrong =
        report_on(*state, buffers, "int *row = (int *)rows[blockIdx.x]; row[0] = row[2] = 0;");
    assert_int_equal(status_of(&wrong, CHECK_BOUNDS, "y"), STATUS_VIOLATED);
}

static void a_table_may_be_loaded_in_parts(void **state) {
    const char *buffers = "  y: {type: int, size: n}\n"
                          "  at: {type: int64_t, size: n, values: {min: 0, max: n - 1}}\n";
    Report low = report_on(*state, buffers, "y[((const unsigned *)at)[2 * blockIdx.x]] = 0;");
    assert_int_equal(report_verdict(&low), VERDICT_OK);
    Report high = report_on(*state, buffers, "y[((const int *)at)[2 * blockIdx.x + 1] - 1] = 0;");
    assert_int_equal(status_of(&high, CHECK_BOUNDS, "y"), STATUS_VIOLATED);
}

static void there_may_be_any_number_of_buffers(void **state) {
    Text buffers = {.arena = *state}, code = {.arena = *state};
    for (int i = 0; i < 70; i++) {
        text_add(&buffers, "  y%d: {type: int, size: n, write: once}\n", i);
        text_add(&code, "y%d[blockIdx.x] = 0; ", i == 69 ? 5 : i);
    }
    Report report = report_on(*state, text_string(&buffers), text_string(&code));
    assert_int_equal(status_of(&report, CHECK_COVERAGE, "y68"), STATUS_PROVED);
    assert_int_equal(status_of(&report, CHECK_COVERAGE, "y69"), STATUS_VIOLATED);
    assert_int_equal(status_of(&report, CHECK_OVERLAP, "y5"), STATUS_VIOLATED);
}

static void an_unknown_stays_with_its_access(void **state) {
    const char *buffers = "  y: {type: int, size: n, write: once}\n"
                          "  data: {type: int, size: 1, init: random}\n"
                          "  table: {type: int, size: 4, values: {min: 0, max: 3}}\n"
                          "  z: {type: int, size: 4}\n";
    const char *causes[] = {"z[data[0]] = 0;", "z[(unsigned)data[0] * 8u] = 0;",
                            "z[table[data[0]]] = 0;", "z[(int)(n * 1e-6f) + 1] = 0;"};
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        Report report =
            report_on(*state, buffers, arena_format(*state, "%s y[blockIdx.x] = 0;", causes[i]));
        assert_int_equal(status_of(&report, CHECK_BOUNDS, "z"), STATUS_UNKNOWN);
        assert_int_equal(status_of(&report, CHECK_BOUNDS, "y"), STATUS_PROVED);
        assert_int_equal(status_of(&report, CHECK_COVERAGE, "y"), STATUS_PROVED);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_mbarrier_must_be_aligned),
        cmocka_unit_test(either_of_two_buffers_may_lie_below),
        cmocka_unit_test(a_null_pointer_must_not_be_used),
        cmocka_unit_test(a_pointer_table_is_followed_by_its_init),
        cmocka_unit_test(a_table_may_be_loaded_in_parts),
        cmocka_unit_test(there_may_be_any_number_of_buffers),
        cmocka_unit_test(an_unknown_stays_with_its_access),
    };
    return cmocka_run_group_tests(tests, arena_setup, arena_teardown);
}
