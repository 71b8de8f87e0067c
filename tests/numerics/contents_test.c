// What buffers hold when a launch starts.
#include "tests/numerics/trial.h"

#define IDLE_KERNEL "launch: {grid: 1, block: 1}\nkernel: return;\n"

static void random_contents_depend_on_the_seed_and_not_on_the_threads(void **state) {
    (void)state;
    enum { SIZE = 1000003 };
    Trial *trial =
        trial_load("buffers: {x: {type: uint8_t, size: %d, init: random}}\n" IDLE_KERNEL, SIZE);
    const void *alone =
        arena_copy(trial->arena, sim_contents(trial_run(trial)->run, 0, 0, true), SIZE, 1);
    RandomWord last = random_word(RANDOM_BITS, random_key(0, 0, 0, 0), SIZE / 8);
    assert_int_equal(trial_element(trial, "x", SIZE - 1), last >> 16 & 0xff);
    trial->options.control.jobs = 3;
    assert_int_equal(memcmp(alone, sim_contents(trial_run(trial)->run, 0, 0, true), SIZE), 0);
    trial->at.seed = 1;
    assert_int_not_equal(memcmp(alone, sim_contents(trial_run(trial)->run, 0, 0, true), SIZE), 0);
    trial_free(trial);
}

static void init_code_may_read_an_earlier_buffer(void **state) {
    (void)state;
    Trial *trial = trial_load("buffers:\n"
                              "  b: {type: int, size: 4, init: i + 10}\n"
                              "  a: {type: int, size: 4, init: \"b[3 - i] * 2\"}\n" IDLE_KERNEL);
    trial->options.keeps_contents = false;
    assert_verdict(trial_run(trial), VERDICT_OK);
    assert_int_equal(trial_element(trial, "a", 0), 26);
    trial_free(trial);
}

static void a_fault_in_init_code_names_its_element(void **state) {
    (void)state;
    Trial *trial = trial_run(
        trial_load("buffers: {a: {type: int, size: 9, init: 8 / (i - 5)}}\n" IDLE_KERNEL));
    assert_says(trial, "the `init` of a goes wrong at i = 5");
    trial_free(trial);
}

static Trial *table(int size, int most, bool sorted, bool distinct) {
    return trial_load("buffers:\n"
                      "  t: {type: int, size: %d, init: random,\n"
                      "      values: {min: -3, max: %d, sorted: %s, distinct: %s}}\n" IDLE_KERNEL,
                      size, most, sorted ? "true" : "false", distinct ? "true" : "false");
}

static void assert_meets_values(const Trial *trial, int size, int most) {
    const Values *values = &trial->spec->buffers.items[0].values;
    const int *items = sim_contents(trial->run, 0, 0, true);
    bool is_varied = false;
    for (int i = 0; i < size; i++) {
        assert_true(items[i] >= -3 && items[i] <= most);
        is_varied |= items[i] != items[0];
        for (int j = 0; j < i; j++) {
            assert_false(values->sorted && items[j] > items[i]);
            assert_false(values->distinct && items[j] == items[i]);
        }
    }
    assert_true(is_varied);
}

static void tables_meet_their_values_and_hold_the_given_entries(void **state) {
    (void)state;
    enum { SIZE = 40 };
    static const int mosts[] = {SIZE - 4, SIZE, INT32_MAX}; // the first leaves no value spare
    for (size_t i = 0; i < 4 * COUNT_OF(mosts); i++) {
        int most = mosts[i / 4];
        Trial *trial = table(SIZE, most, i & 1, i & 2);
        assert_meets_values(trial_run(trial), SIZE, most);
        array_push(trial->arena, &trial->at.entries, {0, 30, 27});
        array_push(trial->arena, &trial->at.entries, {0, 7, 4});
        for (trial->at.seed = 0; trial->at.seed < 20; trial->at.seed++) {
            assert_meets_values(trial_run(trial), SIZE, most);
            assert_int_equal(trial_element(trial, "t", 7), 4);
            assert_int_equal(trial_element(trial, "t", 30), 27);
        }
        trial_free(trial);
    }
}

static void an_impossible_table_is_an_error(void **state) {
    (void)state;
    Trial *trial = trial_run(table(10, 5, false, true));
    assert_says(trial, "it needs 10 distinct values from -3 to 5");
    trial_free(trial);
    trial = table(10, 5, false, false);
    array_push(trial->arena, &trial->at.entries, {0, 10, 0});
    assert_says(trial_run(trial), "t[10] cannot be set to 0");
    trial_free(trial);
}

static void init_code_that_breaks_values_is_noted(void **state) {
    (void)state;
    Trial *trial = trial_run(trial_load("buffers: {t: {type: int, size: 9, init: i %% 8, values: "
                                        "{min: 0, max: 9, distinct: true}}}\n" IDLE_KERNEL));
    assert_says(trial, "it holds 0 twice");
    trial_free(trial);
}

static void expect_sees_the_contents_from_before_the_kernel(void **state) {
    (void)state;
    Trial *trial = trial_load("buffers: {x: {type: int, size: 32, init: i, expect: \"x[i] + 1\"}}\n"
                              "launch: {grid: 1, block: 32}\n"
                              "kernel: x[threadIdx.x] += 1;\n");
    trial->options.keeps_contents = false;
    assert_verdict(trial_run(trial), VERDICT_OK);
    trial_free(trial);
}

// One rank may begin its second launch before the other's first is checked.
static void each_launch_is_checked_against_its_own_inputs(void **state) {
    (void)state;
    Trial *trial =
        trial_run(trial_load("ranks: 2\nlaunches: 3\n"
                             "buffers:\n"
                             "  x: {type: int, size: 1, init: random}\n"
                             "  z: {type: int, size: 1, init: \"peer(x, 1 - rankIdx)[i]\"}\n"
                             "  y: {type: int, size: 1, expect: \"peer(x, 1 - rankIdx)[i]\"}\n"
                             "  total: {type: int, size: 1, init: 5, persistent: true}\n"
                             "launch: {grid: 1, block: 1}\n"
                             "kernel: y[0] = z[0]; total[0] += 10 * launchIdx;\n"));
    assert_verdict(trial, VERDICT_OK);
    assert_int_equal(trial_element(trial, "total", 0), 35);
    trial_free(trial);
}

static void a_vast_case_is_refused(void **state) {
    (void)state;
    Trial *trial = trial_run(
        trial_load("buffers: {x: {type: double, size: 1LL << 40, init: random}}\n" IDLE_KERNEL));
    assert_verdict(trial, VERDICT_ERROR);
    assert_says(trial, "too large to simulate");
    trial_free(trial);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_contents_depend_on_the_seed_and_not_on_the_threads),
        cmocka_unit_test(init_code_may_read_an_earlier_buffer),
        cmocka_unit_test(a_fault_in_init_code_names_its_element),
        cmocka_unit_test(tables_meet_their_values_and_hold_the_given_entries),
        cmocka_unit_test(an_impossible_table_is_an_error),
        cmocka_unit_test(init_code_that_breaks_values_is_noted),
        cmocka_unit_test(expect_sees_the_contents_from_before_the_kernel),
        cmocka_unit_test(each_launch_is_checked_against_its_own_inputs),
        cmocka_unit_test(a_vast_case_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
