// The reference evaluator: wrapped values, host loops and boundary cases.
#include "tests/numerics/trial.h"

// Runs host code with `unsigned a = 3, b = 5`, and uses its `n` as a launch value.
static Trial *hosting(const char *code) {
    Trial *trial = trial_load("params: {a: {type: unsigned, min: 0, max: 9}, "
                              "b: {type: unsigned, min: 0, max: 9}}\n"
                              "host: |\n  %s\n"
                              "launch: {grid: n, block: 1}\n"
                              "cases: [{a: 3, b: 5}]\n",
                              code);
    trial->report.arena = trial->arena;
    point_resolve(trial->arena, trial->spec, &trial->at, &trial->report);
    return trial;
}

static void a_wrap_counts_only_if_it_reaches_a_use(void **state) {
    (void)state;
    static const char *const harmless[] = {
        "unsigned n = a - b + 4;",         "unsigned n = (a - b) % 8;",
        "unsigned n = (a - b) & 7;",       "unsigned n = wrapping(a - b) / 1000;",
        "unsigned x = a - b; int n = 1;",  "int n = -(int)(a - b);",
        "unsigned n = (a - b) * 2 + 100;", "unsigned n = a > b ? a - b : 1;"};
    static const char *const harmful[] = {"unsigned n = (a - b) / 1000;",
                                          "unsigned n = (a - b) % 7;",
                                          "uint8_t n = a * 100;",
                                          "unsigned n = min(a - b, 9u);",
                                          "unsigned n = (a << 31) >> 30;",
                                          "unsigned n = 1 / (a - 3) + 1;",
                                          "int n = (int)b * INT32_MAX > 0;",
                                          "unsigned n = 1 + (1u << (a + 29));"};
    for (size_t i = 0; i < COUNT_OF(harmless); i++) {
        Trial *trial = hosting(harmless[i]);
        assert_verdict(trial, VERDICT_OK);
        trial_free(trial);
    }
    for (size_t i = 0; i < COUNT_OF(harmful); i++) {
        Trial *trial = hosting(harmful[i]);
        assert_says(trial, "overflow violated");
        trial_free(trial);
    }
}

static void a_fault_shows_its_operands(void **state) {
    (void)state;
    Trial *trial = hosting("int big = b << 28; int n = big * 4;");
    assert_says(trial, "`big * 4` overflows int: 1342177280 * 4 is 5368709120");
    trial_free(trial);
}

static void a_host_loop_that_never_ends_is_a_finding(void **state) {
    (void)state;
    Trial *trial = hosting("unsigned n = a; while (n != 100) n = (n + 2) % 64;");
    assert_says(trial, "deadlock violated: this host loop never ends");
    trial_free(trial);
}

static void boundary_cases_meet_the_assumptions_and_straddle_the_tiles(void **state) {
    (void)state;
    Trial *trial = trial_load("params:\n"
                              "  n: {min: 1, max: 1 << 30}\n"
                              "  stride: {min: 4, max: 1 << 30, multiple_of: 4}\n"
                              "assume: [n <= stride, stride %% 12 == 0]\n"
                              "buffers: {y: {type: int, size: stride}}\n"
                              "launch: {grid: \"ceil_div(n, 100)\", block: 100}\n"
                              "kernel: if (blockIdx.x * 100 + threadIdx.x == 0) y[0] = 1;\n");
    CaseList cases = spec_boundary_cases(trial->arena, trial->spec, 24);
    assert_int_equal(cases.count, 24);
    bool has_least = false, has_whole_tiles = false, has_tail = false;
    array_each (at, &cases) {
        int64_t n = at->params[0], stride = at->params[1];
        assert_true(n >= 1 && n <= stride && stride % 12 == 0 && stride < 1 << 20);
        has_least |= n == 1;
        has_whole_tiles |= n % 100 == 0;
        has_tail |= n > 100 && n % 100 != 0;
    }
    assert_true(has_least && has_whole_tiles && has_tail);
    trial_free(trial);
}

static void boundary_cases_have_tables_that_exist(void **state) {
    (void)state;
    Trial *trial = trial_load("params: {n: {min: 1, max: 99}, slots: {min: 1, max: 99}}\n"
                              "buffers: {t: {type: int, size: n, init: random,\n"
                              "              values: {min: 1, max: slots, distinct: true}}}\n"
                              "launch: {grid: 1, block: 1}\nkernel: return;\n");
    CaseList cases = spec_boundary_cases(trial->arena, trial->spec, 8);
    assert_int_equal(cases.count, 8);
    array_each (at, &cases)
        assert_true(at->params[0] <= at->params[1]);
    trial_free(trial);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrap_counts_only_if_it_reaches_a_use),
        cmocka_unit_test(a_fault_shows_its_operands),
        cmocka_unit_test(a_host_loop_that_never_ends_is_a_finding),
        cmocka_unit_test(boundary_cases_meet_the_assumptions_and_straddle_the_tiles),
        cmocka_unit_test(boundary_cases_have_tables_that_exist),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
