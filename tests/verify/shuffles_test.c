// Integers that the lanes of a warp pass to each other.
#include "tests/verify/fixture.h"

// The kernel has a `%s`, for which one text makes it right and the other wrong.
typedef struct Pair {
    const char *launch, *kernel, *right, *wrong;
} Pair;

static bool is_proved(Arena *arena, const Pair *pair, const char *text) {
    const char *hole = strstr(pair->kernel, "%s");
    const Spec *spec = spec_of(
        arena,
        arena_format(arena,
                     "spec: 1\nparams: {n: {min: 1, max: 1 << 20}}\nbuffers:\n"
                     "  x: {type: uint8_t, size: n, init: random}\n"
                     "  to: {type: int, size: n, values: {min: 0, max: n - 1}}\n"
                     "  y: {type: int, size: n}\nlaunch: {grid: 1, block: %s}\nkernel: |\n"
                     "  const unsigned ALL = 0xffffffff; int t = threadIdx.x; %.*s%s%s\n",
                     pair->launch, (int)(hole - pair->kernel), pair->kernel, text, hole + 2));
    Report report = {.arena = arena};
    verify_symbolically(spec, &(VerifyOptions){0}, &report);
    return report_verdict(&report) == VERDICT_OK;
}

#define SUM "for (int d = 16; d > 0; d /= 2) v += __shfl_down_sync(ALL, v, d); y[0] = v;"

static void a_shuffle_is_followed_only_where_it_must_give_that(void **state) {
    static const Pair pairs[] = {
        {"64", "int v = x[0] << %s; " SUM, "18", "19"},
        {"64", "int v = 0; for (int i = t; i < n; i += 64) v += x[i] * %s; " SUM, "16", "17"},
        {"64", "int v = t < n ? to[t] : %s; y[__shfl_xor_sync(ALL, v, 5)] = 0;", "0", "n"},
        {"64",
         "for (int i = t / 32 * 32; i < n; i += 64) { int v = i + t % 32; "
         "for (int j = 0; j < %s; j++) y[__shfl_sync(ALL, v, j)] = 0; }",
         "min(n - i, 32)", "32"},
        {"64",
         "int v = t % 16; if (n < 16) return; for (int d = 8; d > 0; d /= 2) { "
         "int u = __shfl_xor_sync(ALL, v, d); if (x[d] > x[0]) v = u; } y[v + %s] = 0;",
         "0", "1"},
        // The lane that is read has ended, does not exist, or is at another shuffle.
        {"64", "if (%s) return; y[__shfl_sync(ALL, t - t, 31)] = 0;", "t >= 32", "t == 31"},
        {"64", "if (%s) return; y[__shfl_sync(ALL, t / 64, 31)] = 0;", "n > 9", "x[t % n]"},
        {"64", "if (t / %s >= n) return; y[__shfl_xor_sync(ALL, t / 64, 4, 8)] = 0;", "8", "4"},
        {"64", "if (t / 8 % 2 < n % 2) return; y[__shfl_xor_sync(ALL, t / 64, %s, 8)] = 0;", "7",
         "8"},
        {"64",
         "if (t / 8 >= n) return; y[__shfl_xor_sync(ALL, t / 64, 4, 8)] = 0; "
         "y[__shfl_down_sync(ALL, t / 64, 4, %s)] = 0;",
         "8", "16"},
        {"48", "if (t < %s) y[__shfl_down_sync(ALL, 0, 16)] = 0;", "32", "48"},
        {"[48, 2]",
         "if (t < %s) y[__shfl_down_sync(ALL, (int)threadIdx.y, 1) - (int)threadIdx.y] = 0;", "0",
         "32"},
        {"32",
         "if (%s) __shfl_xor_sync(ALL, n, 1); y[__shfl_xor_sync(ALL, 0, 1)] = 0; "
         "if (t % 2 == 0 && n < 0) __shfl_xor_sync(ALL, n, 1);",
         "n > 9", "t % 2"},
        // So it is with lane 0, where a warp's number is broadcast.
        {"64", "if (%s) __shfl_sync(ALL, n, 0); y[__shfl_sync(ALL, t / 64, 0)] = 0;", "t < 32",
         "t == 0"},
        {"64", "if (x[%s]) return; y[__shfl_sync(ALL, t / 64, 0)] = 0;", "0", "t % n"},
        {"64",
         "for (int i = 0; i < n; i++) { y[__shfl_sync(ALL, t / 64, 0)] = 0; "
         "if (%s == 35) __shfl_sync(ALL, n, 0); }",
         "i", "i + t"},
        {"64", "%s y[__shfl_sync(ALL, t / 64, 0)] = 0; if (x[t % n]) __shfl_sync(ALL, n, 0);", "",
         "if (x[t % n]) __shfl_sync(ALL, n, 0);"},
        {"32", "for (int i = 0; i < n && (%s) % 7 != 5; i++) y[__shfl_xor_sync(ALL, 0, 1)] = 0;",
         "i / 8 * 7", "i + t"},
    };
    for (const Pair *pair = pairs; pair < pairs + COUNT_OF(pairs); pair++) {
        if (!is_proved(*state, pair, pair->right))
            fail_msg("not proved: %s", pair->kernel);
        if (is_proved(*state, pair, pair->wrong))
            fail_msg("proved with %s: %s", pair->wrong, pair->kernel);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shuffle_is_followed_only_where_it_must_give_that)};
    return cmocka_run_group_tests(tests, arena_setup, arena_teardown);
}
