// Searches of loaded data, which stay in bounds whatever they find.
#include "tests/verify/fixture.h"

// `y` has n elements. It stands for the data too, so that each index is held to that range.
static Report report_on(Arena *arena, const char *code) {
    Report report = {.arena = arena};
    verify_symbolically(
        kernel_spec(arena, "min: 1, max: 1 << 22", "init: random", "grid: 1, block: 1", code),
        &(VerifyOptions){0}, &report);
    return report;
}

static void a_search_is_proved_and_its_slip_is_not(void **state) {
    static const char *const searches[][3] = {
        {"int lo = 0, hi = %s; while (lo < hi) { int m = (lo + hi) / 2; "
         "if (y[m] < 9) lo = m + 1; else hi = m; }",
         "n", "n + 1"},
        {"int lo = 0, hi = n; while (hi - lo > 1) { int m = (lo + hi) >> 1; "
         "if (y[m] <= 9) lo = %s; else hi = m; } y[lo] = 0;",
         "m", "m + 1"},
        {"const int *p = (int *)y; int left = n / 4; while (left > 0) { int h = left >> 1; "
         "if (p[h] < 9) { p += h + 1; left -= %s; } else left = h; }",
         "h + 1", "max(h, 1)"},
        {"int at = 0, same = 0, left = n; while (left > 1) { int h = left / 2; "
         "if (y[at + h] < 9) { at += h; same += %s; } left -= h; } y[same] = 0;",
         "h", "h + 1"},
        {"int best = 0; for (int j = 1; j < n; j++) if (y[j] > y[best]) best = %s; y[best] = 0;",
         "j", "j + 1"},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(searches); i++) {
        const char *const *search = searches[i / 2], *hole = strstr(search[0], "%s");
        const char *code = arena_format(*state, "%.*s%s%s", (int)(hole - search[0]), search[0],
                                        search[1 + i % 2], hole + 2);
        Report report = report_on(*state, code);
        if ((report_verdict(&report) == VERDICT_OK) == i % 2)
            fail_msg("%s: %s", i % 2 ? "proved" : "not proved", code);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_search_is_proved_and_its_slip_is_not)};
    return cmocka_run_group_tests(tests, arena_setup, arena_teardown);
}
