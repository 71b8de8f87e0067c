// The stage counters of software-pipelined loops.
#include "tests/verify/fixture.h"

// The stage indexes a ring of 3, and `claim` is asserted in iteration k, after the step.
static Report report_on(Arena *arena, const char *start, const char *step, const char *claim) {
    const char *kernel = arena_format(arena,
                                      "__shared__ int ring[3]; %s; for (int k = 0; k < n; k++) "
                                      "{ %s; ring[s] = k; assert(%s); y[k] = 0; }",
                                      start, step, claim);
    Report report = {.arena = arena};
    verify_symbolically(
        kernel_spec(arena, "min: 1, max: 1 << 20", "write: once", "grid: 1, block: 1", kernel),
        &(VerifyOptions){0}, &report);
    return report;
}

static void a_stage_has_a_closed_form_from_any_start(void **state) {
    const char *loops[][3] = {
        {"int s = -1", "s = s + 1 < 3 ? s + 1 : 0", "s == k % 3"},
        {"unsigned s = -1", "s = (int)(s + 1) > 2 ? 0 : s + 1", "s == k % 3"},
        {"int s = -1", "s = s == 2 ? 0 : s + 1", "s == k % 3"},
        {"int s = -1", "if (++s == 3) s = 0", "s == k % 3"},
        {"int s = -1", "s = (s + 1) % 3", "s == k % 3"},
        {"unsigned s = 1", "s = (int)(s + 1) > 2 ? 0 : s + 1", "s == (k + 2) % 3"},
        {"int s = -1, lap = 0", "if (++s == 3) { s = 0; lap++; }", "lap == k / 3"},
    };
    for (size_t i = 0; i < COUNT_OF(loops); i++) {
        Report report = report_on(*state, loops[i][0], loops[i][1], loops[i][2]);
        if (report_verdict(&report) != VERDICT_OK)
            fail_msg("not proved: %s; %s", loops[i][0], loops[i][1]);
    }
}

static void a_stage_that_leaves_its_ring_is_not_proved(void **state) {
    const char *loops[][2] = {
        {"int s = -2", "s = s + 1 < 3 ? s + 1 : 0"},
        {"unsigned s = -2", "s = (int)(s + 1) > 2 ? 0 : s + 1"},
        {"unsigned s = -1", "s = (int)(s + 1) > 3 ? 0 : s + 1"},
        {"int s = -1", "s = s + 1 < 3 ? s + 1 : -1"},
        {"int s = -1", "s = s + 1 < 3 || k == 999 ? s + 1 : 0"},
        {"int s = -1", "if (++s == 3) s = k == 999 ? 3 : 0"},
    };
    for (size_t i = 0; i < COUNT_OF(loops); i++) {
        Report report = report_on(*state, loops[i][0], loops[i][1], "k >= 0");
        if (report_verdict(&report) == VERDICT_OK)
            fail_msg("proved: %s; %s", loops[i][0], loops[i][1]);
    }
}

static void a_wrong_claim_about_a_stage_is_violated(void **state) {
    Report report = report_on(*state, "unsigned s = -1", "s = (int)(s + 1) > 2 ? 0 : s + 1",
                              "s == k % 3 + (k == 7)");
    const Finding *finding = report_find(&report, CHECK_ASSERT, NULL, STATUS_VIOLATED);
    assert_non_null(finding);
    assert_int_equal(finding->at->params[0], 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stage_has_a_closed_form_from_any_start),
        cmocka_unit_test(a_stage_that_leaves_its_ring_is_not_proved),
        cmocka_unit_test(a_wrong_claim_about_a_stage_is_violated),
    };
    return cmocka_run_group_tests(tests, arena_setup, arena_teardown);
}
