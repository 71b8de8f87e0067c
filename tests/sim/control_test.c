// Lanes that part and meet again, and loops that do not end.
#include "tests/sim/harness.h"

#define TRIANGLE                                                                                   \
    "launch: {grid: 2, block: 50}\n"                                                               \
    "buffers: {y: {type: int, size: 100, write: once, expect: i * (i - 1) / 2}}"
#define ME "int me = blockIdx.x * 50 + threadIdx.x, total = 0;"

static void each_lane_follows_its_own_path(void **state) {
    (void)state;
    CHECK_SAMPLES(
        TRIANGLE, {ME "for (int k = 0; k < me; k++) total += k; y[me] = total;", ""},
        {ME "for (int k = 0;; k++) { if (k == me) break; total += k; } y[me] = total;", ""},
        {ME "for (int k = 0; k < 100; k++) { if (k >= me) continue; total += k; } y[me] = total;",
         ""},
        {ME "int k = 0; while (true) { if (k == me) { y[me] = total; return; } total += k++; }",
         ""},
        {ME "for (int a = 0; a < me; a++) for (int b = 0; b < a; b++) total++; y[me] = total;", ""},
        {ME "int own[100]; for (int k = 0; k < me; k++) own[k] = k;"
            "for (int k = me; k-- > 0;) total += own[k]; y[me] = total;",
         ""},
        {ME "for (int k = 0; k <= me; k++) total += k; y[me] = total;", "result"});
}

static void a_loop_that_never_ends_is_a_finding(void **state) {
    (void)state;
    CHECK_SAMPLES(
        "launch: {grid: 2, block: 32}\nbuffers: {y: {type: float, size: 64, init: 0}}",
        {"for (int at = threadIdx.x; at < 9; at += blockIdx.x) y[threadIdx.x] += 1;", "deadlock",
         "repeat"},
        {"for (uint8_t k = 0; k < 300; k++) y[threadIdx.x] = k;", "deadlock", "repeat"},
        {"for (unsigned k = 9; k >= 0; k--) y[threadIdx.x] = 1;", "deadlock", "for every value"},
        {"while (true) __syncthreads();", "deadlock"},
        {"while (atomicAdd(y, 0.0f) == 0) {}", "deadlock", "a change in memory"},
        {"for (size_t k = 0; k < (size_t)blockIdx.x - 1; k++) y[k * 32 + threadIdx.x] = 1;",
         "bounds"},
        {"for (int k = 0; k < 20000; k++) {}", ""});
}

static void a_spin_lets_the_others_run(void **state) {
    (void)state;
    CHECK_SAMPLES(
        "launch: {grid: 3, block: 32}\nbuffers: {flag: {type: int, size: 1, init: 0}}",
        {"if (blockIdx.x == 2) atomicAdd(flag, 1); else while (atomicAdd(flag, 0) == 0) {}",
         "race? deadlock?", "too many orders"},
        {"if (threadIdx.x < 31) while (atomicAdd(flag, 0) == 0) {} else atomicAdd(flag, 1);", ""},
        {"if (blockIdx.x == 2) *flag = 1; else while (*flag == 0) {}", "race"});
}

static void an_atomic_can_steer_another_role(void **state) {
    (void)state;
    CHECK_SAMPLES(
        "launch: {grid: 2, compute: 32, pad: {axis: x, threads: 32}}\n"
        "buffers: {next: {type: int, size: 1, init: 0}, s: {type: int, size: 1, space: shared}}",
        {"{take: {threads: padding, code: 'if (!teamIdx) *s = atomicAdd(next, 1); bar_sync(1, "
         "64);'},"
         " work: {threads: compute, code: 'bar_sync(1, 64); if (*s != blockIdx.x) bar_sync(2, "
         "64);'}}",
         "deadlock"},
        {"{take: {threads: padding, code: 'if (!teamIdx) *s = atomicAdd(next, 1); bar_sync(1, "
         "64);'},"
         " work: {threads: compute, code: 'bar_sync(1, 64); assert(*s < 2);'}}",
         ""});
}

static void the_step_limit_leaves_the_checks_unknown(void **state) {
    (void)state;
    Simulation simulation = simulation_of("launch: {grid: 1, block: 1}\n"
                                          "kernel: for (uint64_t k = 1; k != 0; k += 2) {}");
    simulation.options.step_limit = 1000000;
    simulate(&simulation);
    const Finding *finding = report_find(&simulation.report, CHECK_DEADLOCK, NULL, STATUS_UNKNOWN);
    assert_non_null(strstr(finding->message, "may never end"));
    assert_int_equal(span_locate(finding->span).line, 3);
    assert_int_equal(report_verdict(&simulation.report), VERDICT_UNKNOWN);
    assert_false(sim_completed(simulation.run));
    simulation_free(&simulation);
}

static void a_cancelled_run_stops(void **state) {
    (void)state;
    Simulation simulation = simulation_of("launch: {grid: 1 << 20, block: 1024}\n"
                                          "kernel: for (uint64_t k = 1; k != 0; k += 2) {}");
    atomic_bool is_cancelled = true;
    simulation.options.control = (Control){.cancelled = &is_cancelled, .jobs = 2};
    simulate(&simulation);
    assert_int_equal(report_verdict(&simulation.report), VERDICT_UNKNOWN);
    simulation_free(&simulation);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_lane_follows_its_own_path),
        cmocka_unit_test(a_loop_that_never_ends_is_a_finding),
        cmocka_unit_test(a_spin_lets_the_others_run),
        cmocka_unit_test(an_atomic_can_steer_another_role),
        cmocka_unit_test(the_step_limit_leaves_the_checks_unknown),
        cmocka_unit_test(a_cancelled_run_stops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
