// Right kernels in every usual form of loop are proved, over wide ranges and with no help from
// runs.
#include "tests/verify/fixture.h"

static void assert_all_proved(Arena *arena, const char *pattern) {
    Strings paths = files_matching(arena, pattern);
    array_each (path, &paths) {
        const Spec *spec = spec_of(arena, file_text(arena, *path));
        Report report = {.arena = arena};
        verify_symbolically(spec, &(VerifyOptions){0}, &report);
        if (report_verdict(&report) != VERDICT_OK)
            fail_msg("%s:\n%s", *path, report_text(spec, &report));
    }
}

// These have small blocks, so that the trust test can run their mutants at every point.
static void kernels_that_are_also_mutated(void **state) {
    assert_all_proved(*state, "tests/verify/kernels/*.yaml");
}

static void kernels_with_wide_blocks(void **state) {
    assert_all_proved(*state, "tests/verify/wide/*.yaml");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_that_are_also_mutated),
        cmocka_unit_test(kernels_with_wide_blocks),
    };
    return cmocka_run_group_tests(tests, arena_setup, arena_teardown);
}
