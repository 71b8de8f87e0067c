// Division by a multiplier that the host works out.
#include "tests/verify/fixture.h"

// A transpose that finds its row and column by `quotient`, which is to be `at / cols`.
static Report report_on(Arena *arena, const char *cols, const char *host, const char *quotient) {
    const Spec *spec =
        spec_of(arena, arena_format(arena,
                                    "spec: 1\nparams: {cols: {%s}, rows: {min: 1, max: 4096}}\n"
                                    "functions: |\n  unsigned high(unsigned a, unsigned b) { "
                                    "return (uint64_t)a * b >> 32; }\n"
                                    "host: |\n  unsigned d = cols; %s\n"
                                    "buffers: {y: {type: int, size: [cols, rows], write: once}}\n"
                                    "launch: {grid: 'ceil_div(rows * cols, 128)', block: 128}\n"
                                    "kernel: |\n  unsigned at = blockIdx.x * 128 + threadIdx.x;\n"
                                    "  if (at >= rows * d) return;\n"
                                    "  unsigned row = %s; y[(at - row * d) * rows + row] = 0;\n",
                                    cols, host, quotient));
    Report report = {.arena = arena};
    verify_symbolically(spec, &(VerifyOptions){0}, &report);
    return report;
}

static const char ANY[] = "min: 1, max: 65536";
static const char ROUNDED_UP[] = "unsigned s = 0; while (s < 32 && (1u << s) < d) s++; "
                                 "unsigned m = (1ull << 32) * ((1ull << s) - d) / d + 1;";

static void a_multiplier_that_is_rounded_up_divides(void **state) {
    Report any = report_on(*state, ANY, ROUNDED_UP, "(high(at, m) + at) >> s");
    assert_int_equal(report_verdict(&any), VERDICT_OK);
    Report seven = report_on(*state, "in: [7]", ROUNDED_UP, "(high(at, m) + at) >> s");
    assert_int_equal(report_verdict(&seven), VERDICT_OK);
}

static void a_multiplier_that_is_rounded_down_takes_an_increment(void **state) {
    const char *host = "unsigned s = 0; while (d >> s > 1) s++; uint64_t power = 1ull << (32 + s); "
                       "bool is_power = d == 1u << s; unsigned add = power % d < d - (1u << s); "
                       "unsigned m = is_power ? 0 : power / d + 1 - add;";
    Report report =
        report_on(*state, "in: [7, 12, 16]", host, "m ? high(at + add, m) >> s : at >> s");
    assert_int_equal(report_verdict(&report), VERDICT_OK);
}

static void a_multiplier_that_is_too_short_does_not(void **state) {
    Report report =
        report_on(*state, "in: [65535]", "unsigned m = (1ull << 32) / d + 1;", "high(at, m) >> 0");
    assert_int_equal(report_verdict(&report), VERDICT_VIOLATED);
}

static void a_short_multiplier_divides_only_small_values(void **state) {
    Report report = report_on(*state, "in: [12]", "", "at * 171 >> 11");
    assert_int_equal(report_verdict(&report), VERDICT_VIOLATED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_multiplier_that_is_rounded_up_divides),
        cmocka_unit_test(a_multiplier_that_is_rounded_down_takes_an_increment),
        cmocka_unit_test(a_multiplier_that_is_too_short_does_not),
        cmocka_unit_test(a_short_multiplier_divides_only_small_values),
    };
    return cmocka_run_group_tests(tests, arena_setup, arena_teardown);
}
