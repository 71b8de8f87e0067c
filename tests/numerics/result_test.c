// How a wrong result is found and explained.
#include "sim/data/pattern.h"
#include "tests/numerics/trial.h"

// Four blocks of 128 threads each take 16 rows. `at` is a thread's element in row k.
static Trial *rows(const char *keys, const char *statement) {
    return trial_load("buffers:\n"
                      "  x: {type: float, size: [4, 16, 128], init: random}\n"
                      "  y: {type: float, size: [4, 16, 128], %s}\n"
                      "launch: {grid: 4, block: 128}\n"
                      "kernel: |\n"
                      "  for (int k = 0; k < 16; k++) {\n"
                      "    int at = (blockIdx.x * 16 + k) * 128 + threadIdx.x;\n"
                      "    %s;\n"
                      "  }\n",
                      keys, statement);
}

static const char COPY[] = "expect: \"x[i]\"";

static void assert_explains(Trial *trial, const char *const phrases[]) {
    for (trial_run(trial); *phrases; phrases++)
        assert_says(trial, *phrases);
    trial_free(trial);
}

#define EXPLAINS(trial, ...) assert_explains(trial, (const char *const[]){__VA_ARGS__, NULL})

static void assert_passes(Trial *trial) {
    assert_verdict(trial_run(trial), VERDICT_OK);
    trial_free(trial);
}

static void elements_that_nobody_writes_are_missing_data(void **state) {
    (void)state;
    EXPLAINS(rows(COPY, "if (threadIdx.x < 120) y[at] = x[at]"),
             "512 of 8192 elements of y are wrong: y[0, 0, 120] is never written",
             "wrong only where i2 = 120..127", "missing data: 512 of them are never written");
    EXPLAINS(rows("expect: 0", "if (at != 77) y[at] = 0"), "1 of 8192 elements of y is wrong");
    assert_passes(rows("init: 0, expect: 0", "if (at != 77) y[at] = 0"));
}

static void a_long_gap_is_counted_exactly(void **state) {
    (void)state;
    EXPLAINS(trial_load("buffers: {y: {type: uint8_t, size: 100003, expect: 0}}\n"
                        "launch: {grid: 1, block: 1}\n"
                        "kernel: y[5] = y[70001] = 0;\n"),
             "100001 of 100003 elements", "100001 of them are never written");
}

static void values_of_earlier_rows_are_stale_data(void **state) {
    (void)state;
    EXPLAINS(rows(COPY, "y[at] = x[k % 4 == 3 && threadIdx.x / 32 == 2 ? at - 256 : at]"),
             "stale data: y[0, 3, 64] holds what belongs in y[0, 1, 64]",
             "by lane 0 of warp 2 of block 0 at line 9, when k = 3",
             "all their writers have warp = 2; k % 4 = 3", "line 9: writes wrong elements here");
    EXPLAINS(rows(COPY, "y[at] = x[at ^ 127]"), "32 of the first 32 wrong values belong elsewhere");
    EXPLAINS(rows("init: random, expect: \"x[i]\"", "y[at] = k < 15 ? x[at] : y[at]"),
             "what they held before the launch");
}

static void a_last_digit_is_rounding(void **state) {
    (void)state;
    const char *statement = "y[at] = x[at] * (1.0f / 3)";
    EXPLAINS(rows("expect: \"x[i] / 3\"", statement), "the cause is rounding",
             "in ULP 1:", "`tolerance: auto`");
    assert_passes(rows("expect: \"x[i] / 3\", tolerance: auto", statement));
    assert_passes(rows("expect: \"x[i] / 3\", tolerance: {abs: 0, rel: 2e-7}", statement));
}

static void rounding_everywhere_does_not_hide_a_fault(void **state) {
    (void)state;
    EXPLAINS(rows("expect: \"x[i] / 3\"", "y[at] = x[k == 9 ? at - 128 : at] * (1.0f / 3)"),
             "512 of them beyond the last digits", "all their writers have k = 9",
             "y[0, 9, 0] holds what belongs in y[0, 8, 0]");
}

static void other_causes_are_told_apart(void **state) {
    (void)state;
    EXPLAINS(rows(COPY, "y[at] = 2 * x[at]"), "2 times the right one");
    EXPLAINS(rows(COPY, "y[at] = k < 8 ? x[at] : -x[at]"), "in a sample of", "have k = 8..15");
    EXPLAINS(rows(COPY, "y[at] = k ? x[at] : 0"), "missing data: every wrong value");
    EXPLAINS(rows(COPY, "y[at] = at == 5 ? sqrtf(-1.0f - at) : x[at]"),
             "1 value is infinite or NaN");
    EXPLAINS(rows(COPY, "y[at] = x[at] + 5"), "other values are computed");
}

static Trial *row_sums(const char *accumulator, int terms_taken) {
    return trial_load("buffers:\n"
                      "  x: {type: half, size: [32, 2000], init: random}\n"
                      "  y: {type: half, size: 32, tolerance: auto,\n"
                      "      expect: \"sum(k, 0, 2000, x[i * 2000 + k])\"}\n"
                      "launch: {grid: 1, block: 32}\n"
                      "kernel: |\n"
                      "  %s total = 0;\n"
                      "  for (int k = 0; k < %d; k++) total += x[threadIdx.x * 2000 + k];\n"
                      "  y[threadIdx.x] = total;\n",
                      accumulator, terms_taken);
}

static void a_sum_is_wrong_by_its_accumulator_or_by_its_terms(void **state) {
    (void)state;
    assert_passes(row_sums("float", 2000));
    EXPLAINS(row_sums("half", 2000), "rounding: the kernel adds in half",
             "line 9: this sum is rounded to half", "the automatic tolerance is");
    EXPLAINS(row_sums("float", 1999), "a sum lacks terms");
}

static void only_the_region_is_judged(void **state) {
    (void)state;
    const char *keys = "region: i % 128 > 0, expect: \"x[i - 1]\"";
    assert_passes(rows(keys, "if (threadIdx.x) y[at] = x[at - 1]"));
    EXPLAINS(rows(keys, "if (threadIdx.x) y[at] = x[at]"), "8128 of 8128 elements");
    EXPLAINS(rows("expect: \"x[i + 1]\"", "y[at] = 0"), "`expect` of y goes wrong at i = 8191");
}

static void the_explanation_does_not_depend_on_the_threads(void **state) {
    (void)state;
    Trial *trial = trial_load("buffers: {y: {type: int, size: 1 << 17, expect: i}}\n"
                              "launch: {grid: 512, block: 256}\n"
                              "kernel: |\n  int at = blockIdx.x * 256 + threadIdx.x; "
                              "y[at] = at %% 9973 ? at : -at;\n");
    const char *alone = trial_transcript(trial_run(trial));
    assert_says(trial, "13 of 131072 elements");
    trial->options.control.jobs = 4;
    assert_string_equal(trial_transcript(trial_run(trial)), alone);
    trial_free(trial);
}

// Value v is wrong where the text has an X.
static const char *pattern_of(Arena *arena, const char *marks) {
    size_t count = strlen(marks);
    Observation *observations = arena_array(arena, Observation, count);
    for (size_t i = 0; i < count; i++)
        observations[count - 1 - i] = (Observation){(int64_t)i, marks[i] == 'X'};
    const char *pattern = pattern_find(arena, "v", observations, count);
    return pattern ? pattern : "none";
}

static void patterns_are_short_or_absent(void **state) {
    (void)state;
    Arena *arena = arena_new();
    assert_string_equal(pattern_of(arena, ".X..XXX."), "v = 1, 4..6");
    assert_string_equal(pattern_of(arena, "......XX..XX..XX..XX"), "v % 4 = 2..3");
    assert_string_equal(pattern_of(arena, "X.XX...X.X................"), "v is within 0..9");
    assert_string_equal(pattern_of(arena, "X.XX...X.X"), "none");
    assert_string_equal(pattern_of(arena, "XXXX"), "none");
    arena_free(arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(elements_that_nobody_writes_are_missing_data),
        cmocka_unit_test(a_long_gap_is_counted_exactly),
        cmocka_unit_test(values_of_earlier_rows_are_stale_data),
        cmocka_unit_test(a_last_digit_is_rounding),
        cmocka_unit_test(rounding_everywhere_does_not_hide_a_fault),
        cmocka_unit_test(other_causes_are_told_apart),
        cmocka_unit_test(a_sum_is_wrong_by_its_accumulator_or_by_its_terms),
        cmocka_unit_test(only_the_region_is_judged),
        cmocka_unit_test(the_explanation_does_not_depend_on_the_threads),
        cmocka_unit_test(patterns_are_short_or_absent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
