// Indices that come from counting bits, and from hashes.
#include "tests/verify/fixture.h"

static Verdict verdict_of(Arena *arena, const char *n, const char *code) {
    Report report = {.arena = arena};
    verify_symbolically(kernel_spec(arena, n, "init: 0", "grid: 1, block: 32", code),
                        &(VerifyOptions){0}, &report);
    return report_verdict(&report);
}

static void a_count_of_bits_is_held_to_its_word(void **state) {
    static const struct {
        int size; // the least that is safe
        const char *code;
    } cases[] = {
        {8, "y[__popc(x[0] & 127)] = 0;"}, {32, "y[__popc(x[0] & ((1u << threadIdx.x) - 1))] = 0;"},
        {33, "y[__popc(x[0])] = 0;"},      {32, "int m = x[0]; if (m) y[__clz(m)] = 0;"},
        {33, "y[__clz(x[0])] = 0;"},       {9, "y[32 - __clz(x[0] & 255)] = 0;"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++)
        for (int less = 0; less < 2; less++) {
            const char *n = arena_format(*state, "min: %d, max: 99", cases[at].size - less);
            if ((verdict_of(*state, n, cases[at].code) == VERDICT_OK) == less)
                fail_msg("%s with %s", cases[at].code, n);
        }
}

static void what_holds_of_any_value_holds_of_a_hash(void **state) {
    const char *code = "unsigned h = threadIdx.x, k = n; for (int i = 0; i < 10; i++) { "
                       "uint64_t p = (uint64_t)h * 0xd2511f53u; h = (unsigned)(p >> 32) ^ k; "
                       "k = wrapping((unsigned)p); } y[h % n] = 0;";
    assert_int_equal(verdict_of(*state, "min: 1, max: 100000", code), VERDICT_OK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_count_of_bits_is_held_to_its_word),
        cmocka_unit_test(what_holds_of_any_value_holds_of_a_hash),
    };
    return cmocka_run_group_tests(tests, arena_setup, arena_teardown);
}
