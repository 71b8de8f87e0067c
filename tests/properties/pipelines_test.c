// The simulator judges all schedules from one run. Here a search that tries them all checks it.
#include <inttypes.h>
#include <stdio.h>

#include "tests/numerics/trial.h"
#include "tests/properties/pipeline.h"

// One run sees one pairing of signals with waits. So `unknown` is a fair answer only where there
// are others; a broken pipeline gets it only with semaphores, whose posts carry no phase.
static bool agrees(const Report *report, Exploration found, Means means) {
    Verdict verdict = report_verdict(report);
    if (verdict == VERDICT_UNKNOWN)
        return found.failure ? means == MEANS_SEMAPHORE : found.has_stray_signal;
    if (!found.failure)
        return verdict == VERDICT_OK;
    return report_find(report, CHECK_RACE, NULL, STATUS_VIOLATED) ||
           report_find(report, CHECK_DEADLOCK, NULL, STATUS_VIOLATED);
}

static void hold_to_search(Means means, uint64_t most_unknown_percent) {
    uint64_t count = seed_count(1000), broken = 0, unknown = 0, disagreements = 0;
    for (uint64_t seed = 0; seed < count; seed++) {
        Arena *arena = arena_new();
        Pipeline pipeline = pipeline_make(&(Dice){seed}, means);
        Exploration found = pipeline_explore(&pipeline);
        Trial *trial = trial_run(trial_load("%s", pipeline_spec(arena, &pipeline)));
        broken += found.failure != NULL;
        unknown += report_verdict(&trial->report) == VERDICT_UNKNOWN;
        if (!agrees(&trial->report, found, means)) {
            disagreements++;
            (void)fprintf(stderr, "seed %" PRIu64 ": the search finds that %s\n%s%s\n", seed,
                          found.failure ? found.failure : "all is well", trial->text,
                          trial_transcript(trial));
        }
        trial_free(trial);
        arena_free(arena);
    }
    print_message("%" PRIu64 " pipelines: %" PRIu64 " broken, %" PRIu64 " unknown\n", count, broken,
                  unknown);
    assert_int_equal(disagreements, 0);
    assert_in_range(broken, count / 4, count * 3 / 4);
    assert_in_range(unknown, 0, count * most_unknown_percent / 100);
}

static void rings_of_mbarriers_get_the_verdict_of_all_interleavings(void **state) {
    (void)state;
    hold_to_search(MEANS_MBARRIER, 2);
}

static void rings_of_semaphores_do(void **state) {
    (void)state;
    hold_to_search(MEANS_SEMAPHORE, 25);
}

static void rings_of_named_barriers_do(void **state) {
    (void)state;
    hold_to_search(MEANS_NAMED_BARRIER, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rings_of_mbarriers_get_the_verdict_of_all_interleavings),
        cmocka_unit_test(rings_of_semaphores_do), cmocka_unit_test(rings_of_named_barriers_do)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
