// Other schedules, the timeline, and host threads.
#include "tests/sim/harness.h"

static const char PING_PONG[] = "specs/warps/ping_pong_stages_broken.yaml";

static void only_multiples_of_eight_stages_are_safe(void **state) {
    (void)state;
    static const char *const stages[] = {"4", "6", "7", "8", "9", "10", "12", "16"};
    for (size_t i = 0; i < COUNT_OF(stages); i++) {
        Simulation simulation = simulation_of_file(PING_PONG, "stages", stages[i]);
        simulate(&simulation);
        bool is_safe = strcmp(stages[i], "8") == 0 || strcmp(stages[i], "16") == 0;
        assert_int_equal(report_verdict(&simulation.report),
                         is_safe ? VERDICT_OK : VERDICT_VIOLATED);
        simulation_free(&simulation);
    }
}

static void a_wrong_result_is_found_and_replayed(void **state) {
    (void)state;
    Simulation simulation = simulation_of_file(PING_PONG, NULL, NULL);
    simulate(&simulation);
    const Finding *found = violation_of(&simulation, CHECK_RESULT);
    assert_non_null(strstr(finding_words(&simulation, found), "passed early"));
    assert_non_null(found->at->schedule);

    simulation.at = *found->at;
    simulate(&simulation);
    const Finding *replayed = violation_of(&simulation, CHECK_RESULT);
    assert_string_equal(replayed->message, found->message);
    assert_int_equal(replayed->element_count, found->element_count);
    assert_non_null(strstr(finding_words(&simulation, replayed), "passed early"));

    simulation.at.schedule = "-3";
    simulate(&simulation);
    assert_string_equal(simulation_verdict(&simulation), "error");
    simulation_free(&simulation);
}

static void right_kernels_are_right_under_every_schedule(void **state) {
    (void)state;
    static const char *const paths[] = {"specs/warps/ping_pong_stages_fixed.yaml",
                                        "specs/warps/ring_release_fixed.yaml",
                                        "specs/warps/partial_warp_sum_fixed.yaml",
                                        "specs/warps/named_barrier_runs_ahead_fixed.yaml",
                                        "specs/ranks/allreduce_two_ranks_fixed.yaml",
                                        "specs/ranks/two_groups_scratch_fixed.yaml",
                                        "specs/kernels/transpose_tiled.yaml"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        Simulation simulation = simulation_of_file(paths[i], NULL, NULL);
        for (int schedule = 1; schedule <= 8; schedule++) {
            simulation.at.schedule = arena_format(simulation.arena, "%d", 5 * schedule);
            simulate(&simulation);
            assert_string_equal(simulation_verdict(&simulation), "");
        }
        simulation_free(&simulation);
    }
}

static void the_timeline_is_bounded_and_reaches_the_fault(void **state) {
    (void)state;
    Simulation simulation = simulation_of(
        "launch: {grid: 1, block: 64}\nbuffers: {bar: {type: mbarrier, size: 1, arrivals: 64}}\n"
        "kernel: for (int k = 0; k <= 9000; k++) { if (k < 9000) mbar_arrive(bar); mbar_wait(bar, "
        "k % 2); }");
    simulation.options.keeps_history = true;
    simulate(&simulation);
    EventList events = sim_events(simulation.run);
    assert_in_range(events.count, 1000, 10000);
    bool has_fault = false;
    array_each (event, &events) {
        assert_true(event->start <= event->end && event->cause < (int64_t)events.count);
        has_fault |= event->kind == EVENT_FAULT;
    }
    assert_true(has_fault);
    assert_string_equal(events.items[events.count - 1].label, "mbar_wait bar[0], phase 9000");
    simulation_free(&simulation);
}

// The report, and the bytes of `y`.
static const char *outcome_with_jobs(Simulation *simulation, unsigned jobs) {
    simulation->options.control.jobs = jobs;
    simulate(simulation);
    Text text = {.arena = simulation->arena};
    array_each (finding, &simulation->report.findings)
        text_add(&text, "%d %d %d %s", (*finding)->check, (*finding)->status,
                 (int)(*finding)->count, finding_words(simulation, *finding));
    array_each (note, &simulation->report.notes)
        text_add(&text, "%s\n", *note);
    const uint32_t *words = sim_contents(simulation->run, 1, 0, false);
    uint64_t digest = 0;
    for (size_t i = 0; i < 1 << 15; i++)
        digest = random_bits(digest, words[i]);
    text_add(&text, "%llx", (unsigned long long)digest);
    return text_string(&text);
}

static void host_threads_change_nothing(void **state) {
    (void)state;
    static const char *const kernels[] = {"y[me] = x[me] * 2;",
                                          "y[me] = y[me ^ 16384] + x[me];",
                                          "y[me % 32767] = x[me];",
                                          "y[me % 32767] = x[me] * 0 + 1;",
                                          "y[me] = x[me % 32767];",
                                          "if (me != 20000) y[me + 1] = x[me];",
                                          "atomicAdd(y + me % 3, x[me]);",
                                          "y[me] = atomicAdd(y, x[me]);"};
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        Arena *arena = arena_new();
        Simulation simulation = simulation_of(
            arena_format(arena,
                         "launch: {grid: 256, block: 128}\nbuffers: {x: {type: float, size: 1 << "
                         "15, init: random,"
                         " read: once}, y: {type: float, size: 1 << 15, init: random}}\n"
                         "kernel: int me = blockIdx.x * 128 + threadIdx.x; %s",
                         kernels[i]));
        const char *alone = outcome_with_jobs(&simulation, 1);
        assert_string_equal(outcome_with_jobs(&simulation, 2), alone);
        assert_string_equal(outcome_with_jobs(&simulation, 5), alone);
        simulation_free(&simulation);
        arena_free(arena);
    }
}

// The plain schedule takes the blocks in order, and passes each of these.
static void atomics_that_steer_nothing_are_tried_in_other_orders(void **state) {
    (void)state;
    CHECK_SAMPLES("launch: {grid: 2, block: 1}\nbuffers: {count: {type: int, size: 1, init: 0},"
                  " y: {type: int, size: 2, init: 0, expect: i}}",
                  {"int at = atomicAdd(count, 1); y[at] = at;", ""},
                  {"y[atomicAdd(count, 1)] = blockIdx.x;", "result", "in this order"},
                  {"atomicExch(y + 1, blockIdx.x);", "result", "in this order"},
                  {"if (blockIdx.x) atomicAdd(y + 1, 1); else atomicAnd(y + 1, 0);", "result"},
                  {"int at = atomicAdd(count, 1 + blockIdx.x); y[at] = at;", "bounds result"});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_multiples_of_eight_stages_are_safe),
        cmocka_unit_test(a_wrong_result_is_found_and_replayed),
        cmocka_unit_test(right_kernels_are_right_under_every_schedule),
        cmocka_unit_test(the_timeline_is_bounded_and_reaches_the_fault),
        cmocka_unit_test(host_threads_change_nothing),
        cmocka_unit_test(atomics_that_steer_nothing_are_tried_in_other_orders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
