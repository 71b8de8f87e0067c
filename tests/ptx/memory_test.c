// Variables, pointers, signs and uninitialized values.
#include "tests/ptx/kernels.h"

#define TILES ".shared .align 16 .b8 _ZZ6samplevE4tile[256]; .shared .align 16 .b8 other[256];"
#define FILL_TILE                                                                                  \
    "mov.u32 %r0, _ZZ6samplevE4tile; shl.b32 %r1, %t, 2; add.s32 %r2, %r0, %r1;"                   \
    "st.shared.u32 [%r2], %t; st.shared.u32 [other], 0; bar.sync 0;"
#define LOAD_X_AT(index) "mad.wide.s32 %d9, " index ", 4, %x; ld.global.u32 %v, [%d9];"

static void each_variable_has_its_own_bounds(void **state) {
    (void)state;
    CHECK_PTX(
        {FILL_TILE "ld.shared.u32 %v, [%r2+4];", .verdict = "bounds", "tile[64]", TILES},
        {"and.b32 %r0, %t, 3; mov.u64 %d0, table; mad.wide.u32 %d1, %r0, 2, %d0; ld.const.s16 %v, "
         "[%d1];",
         "i % 4 == 0 ? 7 : i % 4 == 1 ? -1 : 0",
         .module = ".const .align 2 .b8 table[8] = {7, 0, 255, 255};"},
        {"ld.global.f32 %f0, [rows+8]; cvt.rzi.s32.f32 %v, %f0;", "3",
         .module = ".global .f32 rows[2][2] = {{1.0}, {0f40400000, 4.0}};"},
        {"ld.global.u32 %v, [one+4];", .verdict = "bounds", .module = ".global .u32 one = 1;"},
        {"ld.global.u64 %d0, [where+8]; ld.u32 %v, [%d0];", "6",
         .module = ".global .u32 two[2] = {5, 6}; .global .u64 where[2] = {0, generic(two)+4};"},
        {"mov.u32 %r0, a; mad.lo.u32 %r1, %t, 4, %r0; st.shared.u32 [%r1], %t; bar.sync 0; "
         "ld.shared.u32 %v, [b+8];",
         "2", .module = ".extern .shared .align 4 .b8 a[]; .extern .shared .align 4 .b8 b[];",
         "grid: 1, block: 64, shared_bytes: 256"},
        {"ld.shared.u32 %v, [a+8];", .verdict = "bounds",
         .module = ".extern .shared .align 4 .b8 a[];", "grid: 1, block: 64, shared_bytes: 8"});
}

#define THREE ".const .align 16 .u32 three[3] = {4, 5, 6};"
#define LOAD_FOUR "ld.const.v4.u32 {%r0, %r1, %r2, %r3}, [three];"

static void a_load_may_take_in_padding_that_it_does_not_use(void **state) {
    (void)state;
    CHECK_PTX({LOAD_FOUR "mad.lo.u32 %v, %r0, %r1, %r2;", "26", .module = THREE},
              {LOAD_FOUR "mov.u32 %v, %r3;", .verdict = "bounds", .module = THREE});
}

#define STACK(mask)                                                                                \
    ".local .align 8 .b8 __local_depot0[16]; .reg .b64 %SP, %SPL; mov.u64 %SPL, __local_depot0;"   \
    "cvta.local.u64 %SP, %SPL; add.u64 %d0, %SPL, 0; add.u64 %d1, %SP, 8;"                         \
    "st.local.u32 [%d0], 10; or.b64 %d2, %d0, 4; st.local.u32 [%d2], 11; st.v2.u32 [%d1], {12, "   \
    "13};"                                                                                         \
    "and.b32 %r0, %t, " #mask "; mad.wide.u32 %d3, %r0, 4, %d0; ld.local.u32 %v, [%d3];"

static void each_object_on_the_stack_has_its_own_bounds(void **state) {
    (void)state;
    CHECK_PTX({STACK(1), "10 + i % 2"}, {STACK(2), .verdict = "bounds"});
}

static void pointers_are_followed(void **state) {
    (void)state;
    CHECK_PTX(
        {FILL_TILE "xor.b32 %r3, %r2, 4; ld.shared.u32 %v, [%r3];", "i ^ 1", .module = TILES},
        {FILL_TILE "and.b32 %r3, %r2, -16; ld.shared.u32 %v, [%r3];", "i & ~3", .module = TILES},
        {FILL_TILE "shfl.sync.bfly.b32 %r3, %r2, 2, 31, -1; ld.shared.u32 %v, [%r3];", "i ^ 2",
         .module = TILES},
        {FILL_TILE "cvt.u64.u32 %d0, %r2; cvta.shared.u64 %d1, %d0; setp.lt.u32 %p0, %t, 9;"
                   "selp.b64 %d2, %d1, %x, %p0; ld.u32 %v, [%d2]; isspacep.shared %p1, %d2; @%p1 "
                   "neg.s32 %v, %v;",
         "i < 9 ? -i : -32", .module = TILES},
        {"cvta.shared.u64 %d0, other; cvta.to.global.u64 %d1, %d0; st.global.u32 [%d1], 1; mov.u32 "
         "%v, 0;",
         .verdict = "bounds", "a pointer to shared memory", TILES},
        {"cvta.to.shared.u64 %d0, %x; red.shared.add.u32 [%d0], 1; mov.u32 %v, 0;",
         .verdict = "bounds", "a pointer to global memory"},
        {"sub.s64 %d0, %x, %y; mad.wide.u32 %d1, %t, 4, %y; add.s64 %d2, %d1, %d0; ld.global.u32 "
         "%v, [%d2];",
         "i - 32"},
        {"mov.b64 {%r0, %r1}, %x; shfl.sync.idx.b32 %r2, %r0, 0, 31, -1; shfl.sync.idx.b32 %r3, "
         "%r1, 0, 31, -1;"
         "mov.b64 %d0, {%r2, %r3}; ld.u32 %v, [%d0+4];",
         "-31"},
        {"mov.u64 %d0, %x; add.s64 %d1, %x, 12; mov.u32 %v, 0; L: ld.global.u32 %r0, [%d0]; "
         "add.s32 %v, %v, %r0;"
         "add.s64 %d0, %d0, 4; setp.lt.u64 %p0, %d0, %d1; @%p0 bra L;",
         "-93"},
        {"setp.lt.u32 %p0, %t, 9; selp.b64 %d0, %x, 0, %p0; setp.ne.s64 %p1, %d0, 0; mov.u32 %v, 0;"
         "@%p1 ld.u32 %v, [%d0];",
         "i < 9 ? -32 : 0"},
        {"setp.lt.u32 %p0, %t, 9; selp.b64 %d0, %x, 0, %p0; ld.u32 %v, [%d0];", .verdict = "bounds",
         "null"});
}

static void an_address_keeps_its_base(void **state) {
    (void)state;
    Arena *arena = arena_new();
    const char *ir = sample_ir(
        arena,
        &(PtxSample){FILL_TILE
                     "cvt.u64.u32 %d0, %r2; cvta.shared.u64 %d1, %d0; cvta.to.shared.u64 %d2, %d1;"
                     "and.b64 %d3, %d2, -8; ld.shared.f32 %f0, [%d3]; add.f32 %v, %f0, %f0;",
                     .module = TILES});
    assert_null(strstr(ir, "pointer("));
    assert_non_null(strstr(ir, "load float"));
    arena_free(arena);
}

static const char *run_with_struct(Arena *arena, const char *body, const char **verdict) {
    const char *ptx = arena_format(
        arena,
        ".version 8.4\n.target sm_90\n.address_size 64\n.entry k(.param .align 8 .b8 s[32]) {\n"
        ".reg .b32 %%t, %%r<3>; .reg .b64 %%d<5>; mov.u32 %%t, %%tid.x; mov.b64 %%d0, s; %s\n"
        "ld.param.u64 %%d4, [%%d0+8]; mad.wide.u32 %%d4, %%t, 4, %%d4; st.global.u32 [%%d4], %%r0; "
        "}",
        body);
    Error error = {0};
    const Spec *spec = load_ptx(
        arena, ptx,
        "source: {file: kernel.ptx, arguments: [[x, y, 3, 4, 5, 6]]}\n"
        "buffers: {x: {type: int, size: 4, init: i + 3}, y: {type: int, size: 4, expect: i + 3}}\n"
        "launch: {grid: 1, block: 4}",
        &error);
    assert_non_null(spec);
    return run_spec(arena, spec, verdict);
}

static void structs_are_read_at_any_offset(void **state) {
    (void)state;
    static const char *const BODIES[][2] = {
        {"ld.param.u64 %d1, [s]; mad.wide.u32 %d2, %t, 4, %d1; ld.u32 %r0, [%d2];", ""},
        {"ld.param.u64 %d1, [s+16]; mov.b64 {%r1, %r2}, %d1; add.s32 %r0, %r1, %t;", ""},
        {"mad.wide.u32 %d1, %t, 4, %d0; ld.param.u32 %r0, [%d1+16];", ""},
        {"cvta.param.u64 %d1, %d0; mad.wide.u32 %d2, %t, 4, %d1; ld.u32 %r0, [%d2+16];", ""},
        {"mad.wide.u32 %d1, %t, 4, %d0; ld.param.u32 %r0, [%d1+20]; add.s32 %r0, %t, 3;", "bounds"},
    };
    for (size_t at = 0; at < COUNT_OF(BODIES); at++) {
        Arena *arena = arena_new();
        const char *verdict;
        run_with_struct(arena, BODIES[at][0], &verdict);
        assert_string_equal(verdict, BODIES[at][1]);
        arena_free(arena);
    }
}

static void only_a_real_wrap_is_an_overflow(void **state) {
    (void)state;
    CHECK_PTX(
        {"add.s32 %r0, %t, -10; setp.lt.u32 %p0, %r0, 20; mov.u32 %v, 0; @!%p0 bra END;" LOAD_X_AT(
             "%r0") "END:",
         "i >= 10 && i < 30 ? i - 42 : 0"},
        {"shfl.sync.bfly.b32 %r0, %e, 1, 31, -1; add.s32 %r1, %r0, 32;" LOAD_X_AT("%r1"),
         "(i ^ 1) - 32"},
        {"and.b32 %r0, %e, -4; add.s32 %r1, %r0, 32; mul.wide.u32 %d0, %r1, 4; add.s64 %d1, %x, "
         "%d0;"
         "ld.global.u32 %v, [%d1];",
         "(i & ~3) - 32"},
        {"shr.s32 %r0, %e, 31; shr.u32 %r1, %r0, 30; add.s32 %r2, %e, %r1; shr.s32 %r3, %r2, 2;"
         "add.s32 %r4, %r3, 8;" LOAD_X_AT("%r4"),
         "(i - 32) / 4 - 24"},
        {"mul.lo.s32 %r0, %t, -1640531535; xor.b32 %r1, %r0, %e; add.s32 %r2, %r1, 1; rem.u32 %r3, "
         "%r2, 61;" LOAD_X_AT("%r3"),
         "int(((unsigned(wrapping(unsigned(i) * 2654435761u)) ^ unsigned(i - 32)) + 1) % 61) - 32"},
        {"setp.lt.u32 %p0, %t, 9; selp.b32 %r0, -1, 3, %p0; min.u32 %r1, %r0, 7;" LOAD_X_AT("%r1"),
         "i < 9 ? -25 : -29"},
        {"shl.b32 %r0, %t, 16; mul.lo.s32 %r1, %r0, 65536;" LOAD_X_AT("%r1"),
         .verdict = "overflow"},
        {"shl.b32 %v, 1, %t;", "i < 32 ? int(1u << i) : 0"});
}

#define SOME_LOADED "setp.lt.u32 %p0, %t, 9; @%p0 ld.global.u32 %r0, [%x];"

static void only_a_value_that_matters_is_uninitialized(void **state) {
    (void)state;
    CHECK_PTX({SOME_LOADED "selp.b32 %v, %r0, 0, %p0;", "i < 9 ? -32 : 0"},
              {SOME_LOADED "mov.b32 %v, %r0;", .verdict = "uninitialized"},
              {SOME_LOADED
               "setp.lt.s32 %p1, %r0, 0; and.pred %p2, %p1, %p0; selp.b32 %v, 1, 0, %p2;",
               "i < 9"},
              {SOME_LOADED "cvt.u16.u32 %h0, %r0; cvt.u16.u32 %h1, %t; mov.b32 %r1, {%h0, %h1}; "
                           "mov.b32 {%h2, %h3}, %r1;"
                           "cvt.u32.u16 %v, %h3;",
               "i"},
              {"bfi.b32 %r1, %t, %r0, 8, 8; prmt.b32 %v, %r1, %r2, 0x1111;", "i * 0x01010101"},
              {"mov.b32 %v, %r0;", .verdict = "uninitialized"});
}

static void a_non_coherent_load_may_miss_any_write_of_its_launch(void **state) {
    (void)state;
#define OWN_X "mad.wide.u32 %d0, %t, 4, %x;"
    CHECK_PTX(
        {OWN_X "ld.global.nc.u32 %v, [%d0]; st.global.u32 [%d0], 1;", "i - 32"},
        {OWN_X "st.global.u32 [%d0], 1; ld.global.u32 %v, [%d0];", "1"},
        {OWN_X "st.global.u32 [%d0], 1; ld.global.nc.u32 %v, [%d0];", NULL, "race", "non-coherent"},
        {OWN_X "st.global.u32 [%d0], 1; membar.gl; bar.sync 0; ld.global.nc.u32 %v, [%x];", NULL,
         "race", "non-coherent"});
}

// The argument's second byte and its last two are padding.
static const char *verdict_of_field(Arena *arena, const char *extraction) {
    const char *ptx = arena_format(arena,
                                   ".version 8.4\n.target sm_90a\n.address_size 64\n"
                                   ".entry k(.param .u64 y, .param .align 8 .b8 s[8]) { .reg .b16 "
                                   "h, g; .reg .b32 v, low, high; .reg .b64 p, both;"
                                   "ld.param.u64 p, [y]; ld.param.u64 both, [s]; mov.b64 {low, "
                                   "high}, both; %s; st.global.u32 [p], v; }",
                                   extraction);
    const Spec *spec = load_ptx(
        arena, ptx,
        "source: {file: kernel.ptx, arguments: [y, [uint8_t(1), uint16_t(n), uint16_t(3)]]}\n"
        "host: int n = 2;\nbuffers: {y: {type: int, size: 1}}\nlaunch: {grid: 1, block: 1}",
        &(Error){0});
    assert_non_null(spec);
    const char *verdict;
    run_spec(arena, spec, &verdict);
    return verdict;
}

static void bytes_that_an_argument_lacks_stay_uninitialized_in_a_wider_load(void **state) {
    (void)state;
    static const char *const given[] = {"and.b32 v, low, 255", "shr.u32 v, low, 16",
                                        "mov.b32 v, high", "mov.b32 {h, g}, high; cvt.u32.u16 v, h",
                                        "bfe.s32 v, low, 0, 8"};
    static const char *const lacking[] = {
        "and.b32 v, low, 0xff00", "shr.s32 v, high, 16", "bfe.s32 v, low, 8, 8",
        "mov.b32 {h, g}, high; cvt.u32.u16 v, g", "prmt.b32 v, low, 0, 0x4441"};
    Arena *arena = arena_new();
    for (size_t at = 0; at < COUNT_OF(given); at++)
        assert_string_equal(verdict_of_field(arena, given[at]), "");
    for (size_t at = 0; at < COUNT_OF(lacking); at++)
        assert_string_equal(verdict_of_field(arena, lacking[at]), "uninitialized");
    arena_free(arena);
}

static void a_branch_that_only_selects_passes_an_undefined_condition_on(void **state) {
    (void)state;
#define SELECT                                                                                     \
    "setp.lt.u32 %p0, %t, 60; @%p0 mov.u32 %r0, %t; setp.lt.u32 %p1, %r0, 9; mov.u32 %v, 1;"       \
    "@%p1 bra JOIN; add.u32 %v, %t, %t; JOIN:"
    CHECK_PTX({SELECT "selp.u32 %v, %v, 0, %p0;", "i < 9 ? 1 : i < 60 ? 2 * i : 0"},
              {SELECT, NULL, "uninitialized", "is stored to global memory"},
              {SELECT "@%p1 exit; mov.u32 %v, 0;", NULL, "uninitialized", "decides a branch"});
}

static void an_allowance_may_leave_out_namespaces(void **state) {
    (void)state;
    const Finding finding = {.check = CHECK_RACE, .subject = "ops::detail::smem"};
    static const char *const names[] = {"smem", "detail::smem", "ops::detail::smem",
                                        "mem",  "ops::smem",    "ops"};
    for (size_t at = 0; at < COUNT_OF(names); at++)
        assert_int_equal(
            allowance_matches(&(Allowance){.check = CHECK_RACE, .subject = names[at]}, &finding),
            at < 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_allowance_may_leave_out_namespaces),
        cmocka_unit_test(a_non_coherent_load_may_miss_any_write_of_its_launch),
        cmocka_unit_test(bytes_that_an_argument_lacks_stay_uninitialized_in_a_wider_load),
        cmocka_unit_test(a_branch_that_only_selects_passes_an_undefined_condition_on),
        cmocka_unit_test(each_variable_has_its_own_bounds),
        cmocka_unit_test(a_load_may_take_in_padding_that_it_does_not_use),
        cmocka_unit_test(each_object_on_the_stack_has_its_own_bounds),
        cmocka_unit_test(pointers_are_followed),
        cmocka_unit_test(an_address_keeps_its_base),
        cmocka_unit_test(structs_are_read_at_any_offset),
        cmocka_unit_test(only_a_real_wrap_is_an_overflow),
        cmocka_unit_test(only_a_value_that_matters_is_uninitialized),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
