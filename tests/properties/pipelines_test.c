// The simulator judges all schedules from one run. Here a search that tries them all checks it.
#include <inttypes.h>
#include <stdio.h>

#include "tests/numerics/trial.h"
#include "tests/properties/pipeline.h"

// `unknown` is a fair answer only for a sound pipeline in which an arrival can count toward either
// of two phases, since one run sees only one of them.
static bool agrees(const Report *report, Exploration found) {
    if (found.failure)
        return report_find(report, CHECK_RACE, NULL, STATUS_VIOLATED) ||
               report_find(report, CHECK_DEADLOCK, NULL, STATUS_VIOLATED);
    Verdict verdict = report_verdict(report);
    return verdict == VERDICT_OK || (verdict == VERDICT_UNKNOWN && found.has_stray_arrival);
}

static void one_run_gives_the_verdict_of_all_interleavings(void **state) {
    (void)state;
    uint64_t count = seed_count(1500), broken = 0, unknown = 0, disagreements = 0;
    for (uint64_t seed = 0; seed < count; seed++) {
        Arena *arena = arena_new();
        Pipeline pipeline = pipeline_make(&(Dice){seed});
        Exploration found = pipeline_explore(&pipeline);
        Trial *trial = trial_run(trial_load("%s", pipeline_spec(arena, &pipeline)));
        broken += found.failure != NULL;
        unknown += report_verdict(&trial->report) == VERDICT_UNKNOWN;
        if (!agrees(&trial->report, found)) {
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
    assert_in_range(unknown, 0, count / 50);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_run_gives_the_verdict_of_all_interleavings)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
