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
    const char *text = file_text(*state, "specs/warps/ping_pong_stages_broken.yaml");
    text = arena_string(*state, text, (size_t)(strstr(text, "cases:") - text));
    Report report =
        prove(*state, replace_all(*state, text, "stages: 6", "stages: {min: 7, max: 16}"));
    const char *guard = NULL;
    array_each (finding, &report.findings)
        guard = guard ? guard : (*finding)->safe.guard;
    assert_non_null(guard);
    assert_string_equal(guard, "stages % 8 == 0");
    assert_int_equal(report.notes.count, 1);
    assert_non_null(strstr(report.notes.items[0], "safe exactly where stages % 8 == 0"));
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

// As in Triton's reductions, all lanes add up the warps' sums, and only some have loaded one.
static void lanes_without_a_value_may_take_part_in_a_butterfly(void **state) {
    static const char SPEC[] =
        "spec: 1\nbuffers: {y: {type: int, size: 128}}\nlaunch: {grid: 1, block: %s}\nkernel: |\n"
        "  int t = threadIdx.x, v;\n  if (%s) v = t;\n  for (int k = 0; k < 2; k++) {\n"
        "    v += __shfl_xor_sync(~0u, v, 1);\n    v += __shfl_xor_sync(~0u, v, %d);\n  }\n"
        "  if (%s) y[t + threadIdx.y * blockDim.x] = v;\n";
    static const struct {
        const char *block, *loads, *stores;
        int flip;
        bool is_right;
    } kernels[] = {{"128", "t < 4", "t == 0", 2, true},
                   {"[32, 2]", "(t & 7) < 4", "t % 8 == 3", 2, true},
                   {"128", "t < 4", "t == 0", 4, false},
                   {"128", "t < 3", "t == 0", 2, false},
                   {"128", "t < 4", "t == 4", 2, false},
                   {"128", "t < 4", "t++ == 4", 2, false},
                   {"128", "t < 4 && blockIdx.x", "t == 0", 2, false},
                   {"[6, 16]", "t < 4", "t == 0", 2, false}};
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        const Spec *spec =
            spec_of(*state, arena_format(*state, SPEC, kernels[i].block, kernels[i].loads,
                                         kernels[i].flip, kernels[i].stores));
        Report proof = report_of(*state, spec, (VerifyOptions){.required = 1U << CHECK_RACE}),
               run = {.arena = *state};
        simulate_case(NULL, spec, &(Case){0}, &(Control){0}, 0, &run);
        assert_int_equal(all_are(&run, CHECK_UNINITIALIZED, STATUS_PASSED), kernels[i].is_right);
        assert_int_equal(all_are(&proof, CHECK_UNINITIALIZED, STATUS_PROVED), kernels[i].is_right);
    }
}

static void a_host_loop_must_end(void **state) {
    Report report = prove(*state, "spec: 1\nparams: {n: {min: 1, max: 5000}}\n"
                                  "host: int k = 0; while (n == 1237) k = 1 - k;\n"
                                  "launch: {grid: 1, block: 32}\nkernel: __syncthreads();\n");
    assert_true(all_are(&report, CHECK_DEADLOCK, STATUS_VIOLATED));
}

static void a_collective_is_delivered_before_its_kernel_ends(void **state) {
    static const char SPEC[] =
        "spec: 1\nparams: {n: {min: 1, max: 64}}\nranks: 2\nbuffers:\n"
        "  x: {type: int, size: 4 * n, init: random}\n"
        "  y: {type: int, size: 4 * n, expect: {collective: sendrecv, of: x}}\n"
        "  done: {type: semaphore, size: n}\n"
        "launch: {grid: n, block: 1}\nkernel: |\n"
        "  team_copy(peer(y, 1 - rankIdx) + 4 * blockIdx.x, x + 4 * blockIdx.x, 4);\n"
        "  sem_post(peer(done, 1 - rankIdx) + blockIdx.x);\n"
        "  if (blockIdx.x != %d) sem_wait(done + blockIdx.x);\n";
    Report report = prove(*state, arena_format(*state, SPEC, 64));
    assert_true(all_are(&report, CHECK_RACE, STATUS_PROVED));
    report = prove(*state, arena_format(*state, SPEC, 37));
    assert_non_null(report_find(&report, CHECK_RACE, "y", STATUS_VIOLATED));
}

static void draws_differ_only_while_their_counter_rises(void **state) {
    static const char SPEC[] =
        "spec: 1\nparams: {n: {min: 1, max: %d}}\nbuffers:\n  y: {type: int, size: 4096}\n"
        "  count: {type: unsigned, size: 1, init: 0}\nlaunch: {grid: n, block: 64}\nkernel: |\n"
        "  unsigned place = atomicAdd(count, 2);\n  if (place < 4094) y[place + %s] = 1;\n  %s\n";
    static const struct {
        const char *shift, *more;
        int most_blocks;
        bool is_proved;
    } kernels[] = {{"threadIdx.x % 2", "", 1 << 20, true},
                   {"threadIdx.x % 3", "", 1 << 20, false},
                   {"0", "", 1 << 26, false},
                   {"0", "atomicSub(count, 2);", 1 << 20, false},
                   {"0", "__syncthreads(); if (threadIdx.x == 0) *count = 0;", 1 << 20, false}};
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        const char *text =
            arena_format(*state, SPEC, kernels[i].most_blocks, kernels[i].shift, kernels[i].more);
        Report report = {.arena = *state};
        verify_symbolically(spec_of(*state, text), &(VerifyOptions){.required = 1U << CHECK_RACE},
                            &report);
        assert_int_equal(report_find(&report, CHECK_RACE, "y", STATUS_PROVED) != NULL,
                         kernels[i].is_proved);
    }
}

static void a_local_array_starts_anew_at_its_declaration(void **state) {
    static const char SPEC[] =
        "spec: 1\nparams: {n: {min: 1, max: 5000}}\nbuffers:\n  y: {type: int, size: 1}\n"
        "launch: {grid: 1, block: 1}\nkernel: |\n  for (int r = 0; r < %s; r++) {\n"
        "    float a[4];\n    for (int j = 0; j < 4; j++) if (%s) a[j] = r;\n"
        "    *y = a[n %% 4];\n  }\n";
    static const struct {
        const char *rows, *is_written;
        bool is_proved;
    } kernels[] = {{"n", "true", true},    {"2", "true", true},    {"n", "r < 1237", false},
                   {"n", "r == 0", false}, {"2", "r == 0", false}, {"n", "j < 3", false}};
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        const char *text = arena_format(*state, SPEC, kernels[i].rows, kernels[i].is_written);
        Report report = {.arena = *state};
        verify_symbolically(spec_of(*state, text), &(VerifyOptions){.required = 1U << CHECK_RACE},
                            &report);
        assert_int_equal(all_are(&report, CHECK_UNINITIALIZED, STATUS_PROVED),
                         kernels[i].is_proved);
    }
}

static const char TWO_BUFFERS[] =
    "spec: 1\nparams: {n: {min: 1, max: 5000}}\nbuffers:\n  x: {type: int, size: 1, init: 0}\n"
    "  y: {type: int, size: 2}\n  z: {type: int, size: 2}\nlaunch: {grid: 1, block: 2}\n"
    "kernel: |\n  y[%s ? 0 : threadIdx.x] = threadIdx.x;\n"
    "  z[%s ? 0 : threadIdx.x] = threadIdx.x;\n%s";

static void an_accepted_race_hides_no_other(void **state) {
    Report report = prove(*state, arena_format(*state, TWO_BUFFERS, "true", "n == 1237",
                                               "allow: [{check: race, subject: y, reason: -.}]\n"));
    const Finding *race = report_find(&report, CHECK_RACE, "z", STATUS_VIOLATED);
    assert_non_null(race);
    assert_int_equal(race->at->params[0], 1237);
}

static void a_safe_range_names_the_race_that_it_leaves_out(void **state) {
    Report report =
        prove(*state, arena_format(*state, TWO_BUFFERS, "n > 3000", "n == 1237 && *x == 77", ""));
    assert_string_equal(report_find(&report, CHECK_RACE, "y", STATUS_VIOLATED)->safe.guard,
                        "n <= 3000");
    assert_int_equal(report.notes.count, 1);
    assert_non_null(strstr(report.notes.items[0], "leaves out `race`: could not prove that `z["));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(right_specs_are_proved),
        cmocka_unit_test(slips_are_found),
        cmocka_unit_test(ping_pong_needs_a_multiple_of_eight_stages),
        cmocka_unit_test(undecided_is_skipped_unless_required),
        cmocka_unit_test(draws_differ_only_while_their_counter_rises),
        cmocka_unit_test(a_local_array_starts_anew_at_its_declaration),
        cmocka_unit_test(lanes_without_a_value_may_take_part_in_a_butterfly),
        cmocka_unit_test(a_host_loop_must_end),
        cmocka_unit_test(an_accepted_race_hides_no_other),
        cmocka_unit_test(a_safe_range_names_the_race_that_it_leaves_out),
        cmocka_unit_test(a_collective_is_delivered_before_its_kernel_ends)};
    return cmocka_run_group_tests(tests, arena_setup, arena_teardown);
}
