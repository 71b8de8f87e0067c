// Each spec in pairs/ is right, and says which checks are proved of it. It also names a slip, which
// breaks a check only at some sizes. Slips marked `slow` are tried only if SLOW_PAIRS is set.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/order/support.h"

// To require a check lifts the limit on time, so that no answer depends on the machine.
static Report prove(Arena *arena, const char *text) {
    return report_of(arena, spec_of(arena, text),
                     (VerifyOptions){.required = 1U << CHECK_RACE, .simulate = simulate_case});
}

static void right_specs_are_proved(void **state) {
    Strings paths = files_matching(*state, "tests/order/pairs/*.yaml");
    array_each (path, &paths) {
        const char *text = file_text(*state, *path);
        Report report = prove(*state, text);
        for (Check check = 0; check < CHECK_COUNT; check++)
            if (strstr(header_value(*state, text, "proves"), check_name(check)) &&
                !all_are(&report, check, STATUS_PROVED))
                fail_msg("%s: %s is not proved", *path, check_name(check));
    }
}

static void slips_are_found(void **state) {
    Strings paths = files_matching(*state, "tests/order/pairs/*.yaml");
    array_each (path, &paths) {
        const char *text = file_text(*state, *path);
        if (strstr(text, "\n# slow\n") && !getenv("SLOW_PAIRS"))
            continue;
        Report report = prove(*state, replace_all(*state, text, header_value(*state, text, "slip"),
                                                  header_value(*state, text, "with")));
        bool is_found = false;
        array_each (finding, &report.findings)
            is_found |= (*finding)->status == STATUS_VIOLATED &&
                        strstr(header_value(*state, text, "breaks"), check_name((*finding)->check));
        if (!is_found)
            fail_msg("%s: the slip is not found", *path);
    }
}

static void ping_pong_needs_a_multiple_of_eight_stages(void **state) {
    if (!getenv("SLOW_PAIRS"))
        skip();
    const char *text = file_text(*state, "specs/warps/ping_pong_stages_broken.yaml");
    text = arena_string(*state, text, (size_t)(strstr(text, "cases:") - text));
    Report report =
        prove(*state, replace_all(*state, text, "stages: 6", "stages: {min: 7, max: 16}"));
    const char *guard = NULL;
    array_each (finding, &report.findings)
        guard = guard ? guard : (*finding)->safe.guard;
    assert_non_null(guard);
    assert_string_equal(guard, "stages % 8 == 0");
}

// A queue is not followed, though this kernel is right.
static void undecided_is_skipped_unless_required(void **state) {
    const Spec *spec = spec_of(*state, "spec: 1\nbuffers:\n  q: {type: queue, size: 1}\n"
                                       "launch: {grid: 1, block: 1}\nkernel: queue_flush(q);\n");
    Report report = report_of(*state, spec, (VerifyOptions){0});
    assert_true(all_are(&report, CHECK_DEADLOCK, STATUS_SKIPPED));
    assert_int_equal(report_verdict(&report), VERDICT_OK);
    report = report_of(*state, spec, (VerifyOptions){.required = 1U << CHECK_DEADLOCK});
    assert_true(all_are(&report, CHECK_DEADLOCK, STATUS_UNKNOWN));
    assert_true(all_are(&report, CHECK_RACE, STATUS_SKIPPED));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(right_specs_are_proved),
                                       cmocka_unit_test(slips_are_found),
                                       cmocka_unit_test(ping_pong_needs_a_multiple_of_eight_stages),
                                       cmocka_unit_test(undecided_is_skipped_unless_required)};
    return cmocka_run_group_tests(tests, arena_setup, arena_teardown);
}
