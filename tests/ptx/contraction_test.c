// The multiply-adds that ptxas fuses, and the quotients that it works out ahead.
#include "model/front/ptx/ptx.h"
#include "tests/ptx/kernels.h"

static PtxRounding settle(Arena *arena, const char *body) {
    const char *ptx = sample_module(arena, &(PtxSample){body});
    Error error = {0};
    PtxModule *module =
        ptx_open(arena, source_from_text(arena, "kernel.ptx", ptx, strlen(ptx)), ".", &error);
    assert_non_null(module);
    return ptx_settle_rounding(module, "sample");
}

// %f0 is 1 + 2^-12, and %f1 is its square as rounded, which lost 2^-24. The body leaves its result
// in %f9, and `expected` counts in units of what was lost.
static void check_fused(const char *body, int expected) {
    Arena *arena = arena_new();
    body =
        arena_format(arena,
                     "mov.f32 %%f0, 0f3F800800; mov.f32 %%f1, 0f3F801000; setp.eq.u32 %%p0, %%n, "
                     "5; %s mul.rn.f32 %%f8, %%f9, 0f4B800000; cvt.rzi.s32.f32 %%v, %%f8;",
                     body);
    const char *fused = settle(arena, body).fused, *verdict;
    assert_int_equal(fused != NULL, expected != 0);
    if (fused) {
        const char *keys = arena_format(arena,
                                        "source: {file: kernel.ptx, arguments: [y, y, 5]}\n"
                                        "buffers: {y: {type: int, size: 1, init: 0, expect: %d}}\n"
                                        "launch: {grid: 1, block: 1}",
                                        expected);
        const Spec *spec = load_ptx(arena, fused, keys, &(Error){0});
        assert_non_null(spec);
        assert_string_equal(run_spec(arena, spec, &verdict), "");
    }
    arena_free(arena);
}

#define SQUARE "mul.f32 %f2, %f0, %f0;"
#define LOSS "sub.f32 %f9, %f2, %f1;"

static void a_product_is_fused_into_the_sums_that_read_it(void **state) {
    (void)state;
    check_fused(SQUARE LOSS, 1);
    check_fused(SQUARE "sub.f32 %f9, %f1, %f2;", -1);
    check_fused(SQUARE "neg.f32 %f3, %f2; mov.b32 %r0, %f3; add.f32 %f9, %f1, %r0;", -1);
    check_fused(SQUARE "sub.f32 %f3, %f2, %f1; sub.f32 %f4, %f2, %f1; add.f32 %f9, %f3, %f4;", 2);
    check_fused(SQUARE "mov.f32 %f0, 0f00000000; @%p0 " LOSS "@!%p0 add.f32 %f9, %f2, %f1;", 1);
    check_fused(SQUARE "mul.f32 %f3, %f0, %f0; sub.f32 %f9, %f3, %f2;", 1);
}

static void any_other_product_is_rounded(void **state) {
    (void)state;
    check_fused("mul.rn.f32 %f2, %f0, %f0;" LOSS, 0);
    check_fused(SQUARE "sub.rn.f32 %f9, %f2, %f1;", 0);
    check_fused(SQUARE LOSS "st.global.f32 [%x], %f2;", 0);
    check_fused(SQUARE "@!%p0 ret;" LOSS, 0);
}

static void only_atomic_sums_of_floats_depend_on_order(void **state) {
    (void)state;
    Arena *arena = arena_new();
    assert_true(settle(arena, "red.global.add.f32 [%x], 0f3F800000;").depends_on_order);
    assert_false(settle(arena, "red.global.add.u32 [%x], 1;").depends_on_order);
    arena_free(arena);
}

// The special function unit's reciprocal of 33 is one step from the nearest float.
#define DIVISOR "0f42040000"
#define STEPS_OFF "rcp.rn.f32 %f2, " DIVISOR "; setp.ne.f32 %p0, %f1, %f2; selp.b32 %v, 1, 0, %p0;"

static void the_reciprocal_of_a_literal_is_exact(void **state) {
    (void)state;
    CHECK_PTX({"div.full.f32 %f1, 0f3F800000, " DIVISOR ";" STEPS_OFF, "0"},
              {"mov.b32 %f0, " DIVISOR "; div.full.f32 %f1, 0f3F800000, %f0;" STEPS_OFF, "0"},
              {"mad.lo.u32 %r0, %n, 5, 8; cvt.rn.f32.u32 %f0, %r0; div.full.f32 %f1, 0f3F800000, "
               "%f0;" STEPS_OFF,
               "1"});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_product_is_fused_into_the_sums_that_read_it),
        cmocka_unit_test(any_other_product_is_rounded),
        cmocka_unit_test(only_atomic_sums_of_floats_depend_on_order),
        cmocka_unit_test(the_reciprocal_of_a_literal_is_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
