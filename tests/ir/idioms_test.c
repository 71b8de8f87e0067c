// The rules that undo a compiler's idioms keep every value, and give back the source's form.
#include "tests/ir/kernel.h"

#define OPERANDS "uint32_t x = a, y = b, t = threadIdx.x; int s = a; "

// Returns the code after the passes, having held it to the code before them.
static const char *rewritten(Arena *arena, const char *code, uint64_t divisor) {
    const Spec *before = kernel_load(arena, code), *after = kernel_load_as_compiled(arena, code);
    const uint64_t edges[] = {0,
                              divisor,
                              -divisor,
                              INT32_MAX / divisor * divisor,
                              UINT32_MAX / divisor * divisor,
                              -(INT32_MAX / divisor * divisor),
                              INT32_MAX,
                              UINT32_MAX};
    for (uint64_t trial = 0; trial < 48; trial++) {
        int64_t a = (int64_t)(trial < 3 * COUNT_OF(edges) ? edges[trial / 3] + trial % 3 - 1
                                                          : random_bits(1, trial));
        int64_t b = (int64_t)random_bits(2, trial) >> trial;
        if (kernel_run(arena, before, a, b).hash != kernel_run(arena, after, a, b).hash)
            fail_msg("a = %jd, b = %jd:\n%s%s", (intmax_t)a, (intmax_t)b, code,
                     kernel_text(arena, after));
    }
    return kernel_text(arena, after);
}

static bool divides_by(Arena *arena, const char *code, uint64_t divisor) {
    return strstr(rewritten(arena, code, divisor),
                  arena_format(arena, " / %ju)", (uintmax_t)divisor));
}

// The multiplier that is one too large is exact for some divisors, so only its values are held.
static void magic_divisions_are_undone_where_they_are_exact(void **state) {
    (void)state;
    for (uint64_t trial = 0; trial < 60; trial++) {
        Arena *arena = arena_new();
        uint64_t d = trial < 30 ? 3 + trial : (random_bits(3, trial) >> (34 + trial % 24)) | 3;
        int log = 64 - __builtin_clzll(d - 1);
        for (Wide error = 0; error < 2 && (d & (d - 1)); error++) {
            unsigned wide = (unsigned)(((Wide)1 << (32 + log)) / d + 1 + 3 * error);
            unsigned narrow = (unsigned)(((Wide)1 << (31 + log)) / d + 1 + 3 * error);
            bool is_found = divides_by(
                arena,
                arena_format(
                    arena,
                    OPERANDS
                    "uint32_t h = (uint64_t)x * %uu >> 32; out[0] = ((x - h >> 1) + h) >> %d;",
                    wide, log - 1),
                d);
            is_found &= divides_by(
                arena,
                arena_format(arena,
                             OPERANDS "int q = (int)((uint32_t)((uint64_t)s * (uint64_t)%d >> 32) "
                                      "+ x) >> %d; out[0] = (int)(q + ((uint32_t)q >> 31));",
                             (int)narrow, log - 1),
                d);
            is_found &=
                divides_by(arena,
                           arena_format(arena, OPERANDS "out[0] = (uint64_t)(x >> 1) * %uu >> %d;",
                                        narrow, 31 + log),
                           d);
            rewritten(
                arena,
                arena_format(arena, OPERANDS "out[0] = (uint64_t)x * %uu >> %d;", narrow, 31 + log),
                d);
            assert_true(is_found || error);
        }
        arena_free(arena);
    }
}

static void idioms_get_their_source_forms(void **state) {
    (void)state;
    static const struct {
        const char *value, *has, *lacks;
    } idioms[] = {
        {"x << 7 | t", " + ", " | "},
        {"x << 6 | t", " | ", " + "},
        {"(int)(x + ((uint32_t)(s >> 31) >> 24)) >> 8", " / 256)", ">>"},
        {"(int)(x + (x >> 31)) >> 1", " / 2)", ">>"},
        {"(int)(x + ((uint32_t)(s >> 31) >> 24)) >> 7", ">>", " / "},
        {"x - ((x + ((uint32_t)(s >> 31) >> 27)) & -32)", " / 32)", " & "},
        {"(int)(x | y) > -1", " && ", " | "},
        {"(int)(x | y) < 0", " || ", " | "},
        {"(x | y) > 0", " | ", " || "},
        {"t ^ 127", "127 - ", " ^ "},
        {"t ^ 63", " ^ ", " - "},
    };
    for (size_t at = 0; at < COUNT_OF(idioms); at++) {
        Arena *arena = arena_new();
        const char *text =
            rewritten(arena, arena_format(arena, OPERANDS "out[0] = %s;", idioms[at].value), 256);
        if (!strstr(text, idioms[at].has) || strstr(text, idioms[at].lacks))
            fail_msg("%s became%s", idioms[at].value, text);
        arena_free(arena);
    }
}

static void only_the_sources_own_wraps_remain(void **state) {
    (void)state;
    static const struct {
        const char *value;
        int64_t a, b;
        bool is_wrapped;
    } cases[] = {
        {"(x + (y ^ 67108863)) << 6", 9, 2, false},     {"x + ~y", 9, 2, false},
        {"(x - (y & 268435424)) << 4", 100, 70, false}, {"x * 2654435761u >> 24", 9, 0, false},
        {"(int)(x << 28) >> 28", 0x35, 0, false},       {"x << 7 | t", 1 << 26, 0, true},
        {"x * y & -16", 1 << 20, 1 << 20, true},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        Arena *arena = arena_new();
        const char *code = arena_format(arena, OPERANDS "out[0] = %s;", cases[at].value);
        const char *text = rewritten(arena, code, 16);
        if (kernel_run(arena, kernel_load_as_compiled(arena, code), cases[at].a, cases[at].b)
                .is_last_wrapped != cases[at].is_wrapped)
            fail_msg("%s became%s", cases[at].value, text);
        arena_free(arena);
    }
}

static void a_hash_may_wrap_and_an_index_may_not(void **state) {
    (void)state;
    static const struct {
        const char *code;
        bool is_wrapped;
    } cases[] = {
        {"for (int i = 0; i < 9; i++) x = x * 33 + y;", false},
        {"x = (x ^ y) * 16777619u; x = (x ^ t) * 16777619u;", false},
        {"x = x * 1664525u + 1013904223u;", false},
        {"x = x * 2654435761u + 4000000000u + y;", false},
        {"x = (uint64_t)x * 0x9e3779b97f4a7c15ull;", false},
        {"x = (x * 2049 + y) * 2049 + t;", true},
        {"x = x * (8193 * 8193) + t;", true},
        {"x = x * 2654435761u % 1013 * y * y;", true},
        {"for (int i = 0; i < 9; i++) x *= 3;", true},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        Arena *arena = arena_new();
        const char *code = arena_format(arena, OPERANDS "%s out[0] = x;", cases[at].code);
        const char *text = rewritten(arena, code, 16);
        if (kernel_run(arena, kernel_load_as_compiled(arena, code), 1 << 20, 1 << 20)
                .is_last_wrapped != cases[at].is_wrapped)
            fail_msg("%s became%s", cases[at].code, text);
        arena_free(arena);
    }
}

static void a_product_that_goes_whole_into_an_address_is_no_hash(void **state) {
    (void)state;
    Arena *arena = arena_new();
#define VOLUME OPERANDS "x = x * 69426531u + t; " // 411 cubed
    const Spec *index = kernel_load_as_compiled(arena, VOLUME "if (x < y) out[x] = 1;");
    const Spec *hash = kernel_load_as_compiled(arena, VOLUME "out[x - x / 61 * 61] = 1;");
    assert_null(strstr(kernel_text(arena, index), "wrapping"));
    assert_non_null(strstr(kernel_text(arena, hash), "wrapping"));
    arena_free(arena);
}

static void a_definition_is_not_used_once_its_operands_change(void **state) {
    (void)state;
    Arena *arena = arena_new();
    assert_false(divides_by(
        arena,
        OPERANDS "uint64_t p = (uint64_t)x * 2863311531u; if (y & 1) x = y; out[0] = p >> 33;", 3));
    assert_false(divides_by(arena,
                            OPERANDS "uint64_t p = (uint64_t)x * 2863311531u; for (int i = 0; i < "
                                     "2; i++) { out[i] = p >> 33; x += 7; }",
                            3));
    arena_free(arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(magic_divisions_are_undone_where_they_are_exact),
        cmocka_unit_test(idioms_get_their_source_forms),
        cmocka_unit_test(only_the_sources_own_wraps_remain),
        cmocka_unit_test(a_hash_may_wrap_and_an_index_may_not),
        cmocka_unit_test(a_product_that_goes_whole_into_an_address_is_no_hash),
        cmocka_unit_test(a_definition_is_not_used_once_its_operands_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
