// The simulator judges all schedules from one run. Here a search that tries them all checks it.
#include <inttypes.h>
#include <stdio.h>

#include "tests/numerics/trial.h"
#include "tests/properties/pipeline.h"

static bool agrees(const Report *report, const char *failure) {
    if (!failure)
        return report_verdict(report) == VERDICT_OK;
    return report_find(report, CHECK_RACE, NULL, STATUS_VIOLATED) ||
           report_find(report, CHECK_DEADLOCK, NULL, STATUS_VIOLATED);
}

static void hold_to_search(Means means) {
    uint64_t count = seed_count(1000), broken = 0, disagreements = 0;
    for (uint64_t seed = 0; seed < count; seed++) {
        Arena *arena = arena_new();
        Pipeline pipeline = pipeline_make(&(Dice){seed}, means);
        const char *failure = pipeline_explore(&pipeline);
        Trial *trial = trial_run(trial_load("%s", pipeline_spec(arena, &pipeline)));
        broken += failure != NULL;
        if (!agrees(&trial->report, failure)) {
            disagreements++;
            (void)fprintf(stderr, "seed %" PRIu64 ": the search finds that %s\n%s%s\n", seed,
                          failure ? failure : "all is well", trial->text, trial_transcript(trial));
        }
        trial_free(trial);
        arena_free(arena);
    }
    print_message("%" PRIu64 " pipelines, %" PRIu64 " of them broken\n", count, broken);
    assert_int_equal(disagreements, 0);
    assert_in_range(broken, count / 4, count * 3 / 4);
}

static void rings_of_mbarriers_get_the_verdict_of_all_interleavings(void **state) {
    (void)state;
    hold_to_search(MEANS_MBARRIER);
}

static void rings_of_semaphores_do(void **state) {
    (void)state;
    hold_to_search(MEANS_SEMAPHORE);
}

static void rings_of_named_barriers_do(void **state) {
    (void)state;
    hold_to_search(MEANS_NAMED_BARRIER);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rings_of_mbarriers_get_the_verdict_of_all_interleavings),
        cmocka_unit_test(rings_of_semaphores_do), cmocka_unit_test(rings_of_named_barriers_do)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
