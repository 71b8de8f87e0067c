// Values that one thread stores to shared memory and others load after a barrier.
#include "tests/verify/fixture.h"

// Each tile of y is written up to `s[0]`, which `code` has to set to `valid`.
static Report report_on(Arena *arena, const char *code, const char *after) {
    const char *kernel = arena_format(
        arena,
        "__shared__ int s[33]; int t = threadIdx.x; for (int at = 0; at < n; at += 32) { "
        "int valid = min(n - at, 32); %s if (t < s[0]) y[at + t] = 0; %s }",
        code, after);
    Report report = {.arena = arena};
    verify_symbolically(
        kernel_spec(arena, "min: 1, max: 1 << 20", "write: once", "grid: 1, block: 32", kernel),
        &(VerifyOptions){0}, &report);
    return report;
}

static const char SYNC[] = "__syncthreads();";

static void a_value_is_followed_across_a_barrier(void **state) {
    const char *codes[] = {
        "if (t == 0) s[0] = valid; __syncthreads();",
        "if (t == 31) s[0] = valid; s[t + 1] = 0; __syncthreads();",
        "s[t] = valid + t; __syncthreads();",
        "if (t == 0) for (int j = 0; j < 33; j++) s[j] = valid + j; __syncthreads();",
        "for (int j = t; j < 33; j += 32) s[j] = valid - j; __syncthreads();",
        "for (int j = 32; j > 0; j /= 2) if (t == j - 1) s[j / 2] = valid * j; __syncthreads();",
        "s[t] = 0; __syncthreads(); if (t == 0) s[0] = valid; __syncthreads(); __syncthreads();",
    };
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        Report report = report_on(*state, codes[i], SYNC);
        if (report_verdict(&report) != VERDICT_OK)
            fail_msg("not proved: %s", codes[i]);
    }
}

static void a_value_that_may_be_another_is_not(void **state) {
    const char *codes[][2] = {
        {"if (t == 0) s[0] = valid;", SYNC},
        {"if (t == 0) s[0] = valid; __syncthreads();", ""},
        {"if (t == 32) s[0] = valid; __syncthreads();", SYNC},
        {"if (t == 0 && at == 0) s[0] = valid; __syncthreads();", SYNC},
        {"s[0] = valid + t; __syncthreads();", SYNC},
        {"if (t == 0) for (int j = 0; j < 2; j++) s[0] = valid + j; __syncthreads();", SYNC},
        {"if (t == 0) for (int j = 1; j < 3; j *= 2) s[0] = valid * j; __syncthreads();", SYNC},
        {"if (t == 0) for (int j = 0; j < at; j++) s[j] = valid; __syncthreads();", SYNC},
        {"if (t == 0) for (int j = 0; j < n && x[j % 4]; j++) s[j % 8] = valid; __syncthreads();",
         SYNC},
        {"if (t == 0) for (int j = 0; j < 32 && j % 7 != 5; j++) if (j == 6) s[0] = valid; "
         "__syncthreads();",
         SYNC},
        {"if (t == 0) s[0] = valid; if (t == 1) s[x[0]] = 32; __syncthreads();", SYNC},
        {"if (t == 0) s[0] = valid; __syncthreads(); if (t == 5) atomicAdd(s, 1);", SYNC},
        {"if (t == 0) s[0] = valid; __syncthreads();", "((char *)s)[t + 3] = 1; __syncthreads();"},
        {"if (t == 0 && x[0]) s[0] = valid; __syncthreads();", SYNC},
        {"if (t == 0) s[0] = valid; __syncthreads();",
         "__syncthreads(); if (t == 0 && x[0]) return;"},
    };
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        Report report = report_on(*state, codes[i][0], codes[i][1]);
        if (report_find(&report, CHECK_BOUNDS, "y", STATUS_PROVED))
            fail_msg("proved: %s ... %s", codes[i][0], codes[i][1]);
    }
}

static void a_wrong_value_is_confirmed(void **state) {
    Report over =
        report_on(*state, "if (t == 31) s[0] = valid + (at == 64); __syncthreads();", SYNC);
    const Finding *finding = report_find(&over, CHECK_BOUNDS, "y", STATUS_VIOLATED);
    assert_non_null(finding);
    assert_int_equal(finding->at->params[0], 65);
    assert_mentions(finding->details.items[0], "at most 1 byte past the end of y");
    Report under = report_on(*state, "if (t == 0) s[0] = min(valid, 31); __syncthreads();", SYNC);
    assert_non_null(report_find(&under, CHECK_COVERAGE, "y", STATUS_VIOLATED));
}

static void a_table_is_followed_into_shared_memory(void **state) {
    for (int slip = 0; slip < 2; slip++) {
        const Spec *spec = spec_of(
            *state, arena_format(
                        *state,
                        "spec: 1\nparams: {n: {min: 1, max: 1000}}\nbuffers:\n"
                        "  to: {type: int, size: n, values: {min: 0, max: n - 1, distinct: true}}\n"
                        "  y: {type: int, size: n, write: once}\nlaunch: {grid: 1, block: [32, "
                        "2]}\nkernel: |\n"
                        "  __shared__ int s[1000]; int t = threadIdx.y * 32 + threadIdx.x;\n"
                        "  for (int j = t; j < n - %d; j += 64) s[j] = to[j];\n  __syncthreads();\n"
                        "  for (int j = t; j < n; j += 64) y[s[n - 1 - j]] = j;\n",
                        slip));
        Report report = {.arena = *state};
        verify_symbolically(spec, &(VerifyOptions){0}, &report);
        assert_int_equal(report_verdict(&report) == VERDICT_OK, !slip);
    }
}

// Each thread must get `at + t`, which is all that keeps its write inside y.
static void an_exchange_at_swizzled_offsets_is_followed(void **state) {
    static const struct {
        const char *stores, *load;
        bool is_right;
    } cases[] = {
        {"s[SWIZZLE(t)] = at + (t ^ 1);", "s[SWIZZLE(t ^ 1)]", true},
        {"if (t < 16) s[SWIZZLE(2 * t)] = at + 2 * t; if (t < 16) s[SWIZZLE(2 * t + 1)] = at + 2 * "
         "t + 1;",
         "s[SWIZZLE(t)]", true},
        {"s[SWIZZLE(t / 2)] = at + t / 2 * 2;", "s[SWIZZLE(t / 2)] + t % 2", true},
        {"s[SWIZZLE(t)] = at + t;", "s[SWIZZLE(t ^ 1)]", false},
        {"s[SWIZZLE(t / 2)] = at + t;", "s[SWIZZLE(t / 2)] + t % 2", false},
        {"if (t != 7) s[SWIZZLE(t)] = at + t;", "s[SWIZZLE(t)]", false},
        {"if (t < n) s[SWIZZLE(t)] = at + (t ^ 1);", "s[SWIZZLE(t ^ 1)]", false},
        {"if (at < 64) s[SWIZZLE(t)] = at + t;", "s[SWIZZLE(t)]", false},
        {"s[SWIZZLE(t)] = at + t; if (t == 3) ((char *)s)[9] = 1;", "s[SWIZZLE(t)]", false},
        {"s[SWIZZLE(t)] = at + t; if (t == 3) s[2] = n;", "s[SWIZZLE(t)]", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *kernel = arena_format(
            *state,
            "#define SWIZZLE(i) ((i) %% 4 * 8 + (i) / 4 ^ (i) %% 2)\n"
            "  __shared__ int s[32]; int t = threadIdx.x; for (int at = 0; at < n; at += 32) { %s "
            "__syncthreads(); if (at + t < n) y[%s] = 0; __syncthreads(); }",
            cases[i].stores, cases[i].load);
        Report report = {.arena = *state};
        verify_symbolically(
            kernel_spec(*state, "min: 1, max: 1 << 20", "", "grid: 1, block: 32", kernel),
            &(VerifyOptions){0}, &report);
        if (!report_find(&report, CHECK_BOUNDS, "y", STATUS_PROVED) == cases[i].is_right)
            fail_msg("%s ... %s", cases[i].stores, cases[i].load);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_is_followed_across_a_barrier),
        cmocka_unit_test(a_value_that_may_be_another_is_not),
        cmocka_unit_test(a_wrong_value_is_confirmed),
        cmocka_unit_test(a_table_is_followed_into_shared_memory),
        cmocka_unit_test(an_exchange_at_swizzled_offsets_is_followed),
    };
    return cmocka_run_group_tests(tests, arena_setup, arena_teardown);
}
