// Branches, loops, calls and assertions.
#include <stdlib.h>

#include "tests/ptx/kernels.h"

enum { THREADS = 64, MOST_BLOCKS = 12, FUEL = 40 };

// A block adds its number to a hash, and then branches on a bit of that.
typedef struct RandomBlock {
    unsigned bit, targets[2];
} RandomBlock;

static uint32_t walk(const RandomBlock blocks[], unsigned count, uint32_t hash) {
    for (unsigned at = 0, steps = 0; at < count;) {
        hash = hash * 1664525 + at + 1;
        unsigned target = blocks[at].targets[hash >> blocks[at].bit & 1];
        at = ++steps > FUEL && target <= at ? at + 1 : target;
    }
    return hash;
}

static const char *blocks_as_ptx(Arena *arena, const RandomBlock blocks[], unsigned count) {
    Text text = {.arena = arena};
    text_add(&text, "mov.u32 %%v, %%t; mov.u32 %%r0, 0;\n");
    for (unsigned at = 0; at < count; at++) {
        text_add(&text,
                 "B%u: { .reg .b32 a, b; .reg .pred p, q; mul.lo.s32 a, %%v, 1664525; add.s32 "
                 "%%r0, %%r0, 1;"
                 " add.s32 %%v, a, %u; bfe.u32 b, %%v, %u, 1; setp.eq.u32 p, b, 0;",
                 at, at + 1, blocks[at].bit);
        for (int side = 0; side < 2; side++) {
            unsigned target = blocks[at].targets[side];
            if (target <= at)
                text_add(&text, " setp.le.and.u32 q, %%r0, %d, %sp; @q bra B%u;", FUEL,
                         side ? "!" : "", target);
            else if (target > at + 1)
                text_add(&text, " @%sp bra B%u;", side ? "!" : "", target);
        }
        text_add(&text, " }\n");
    }
    text_add(&text, "B%u:", count);
    return text_string(&text);
}

static void random_graphs_take_the_same_paths(void **state) {
    (void)state;
    unsigned seed = 1;
    for (int round = 0; round < 300; round++) {
        Arena *arena = arena_new();
        RandomBlock blocks[MOST_BLOCKS];
        unsigned count = 2 + (unsigned)rand_r(&seed) % (MOST_BLOCKS - 1);
        for (unsigned at = 0; at < count; at++) {
            blocks[at].bit = 16 + (unsigned)rand_r(&seed) % 16;
            for (int side = 0; side < 2; side++)
                blocks[at].targets[side] =
                    rand_r(&seed) % 5 == 0 ? (unsigned)rand_r(&seed) % (at + 1)
                    : rand_r(&seed) % 2    ? at + 1
                                           : at + 1 + (unsigned)rand_r(&seed) % (count - at);
        }
        Text expect = {.arena = arena};
        for (uint32_t thread = 0; thread < THREADS; thread++)
            text_add(&expect, "i == %u ? int(%uu) : ", thread, walk(blocks, count, thread));
        text_add(&expect, "0");
        CHECK_PTX({blocks_as_ptx(arena, blocks, count), text_string(&expect)});
        arena_free(arena);
    }
}

static void threads_meet_again_after_a_branch(void **state) {
    (void)state;
    CHECK_PTX({"setp.lt.u32 %p0, %t, 8; @%p0 bra LOW; mov.u32 %r0, 1; bra JOIN;"
               "JOIN: activemask.b32 %v; bar.sync 0; bra END; LOW: mov.u32 %r0, 2; bra JOIN; END:",
               "-1"},
              {"mov.u32 %r0, 0; TOP: add.u32 %r0, %r0, 1; setp.gt.u32 %p0, %r0, %t; @%p0 bra OUT; "
               "bra TOP;"
               "OUT: bar.sync 0; activemask.b32 %v;",
               "-1"},
              {"mov.u32 %v, 0; setp.lt.u32 %p0, %t, 8; @%p0 bra LOW; bar.sync 0; bra END; LOW: "
               "bar.sync 0; END:",
               .verdict = "deadlock"},
              {"mov.u32 %v, 0; setp.lt.u32 %p0, %t, 32; @%p0 bra LOW; barrier.sync 0; bra END;"
               "LOW: barrier.sync 0; END:",
               "0"},
              {"mov.u32 %v, 0; L: bra L;", .verdict = "deadlock"});
}

static void a_guard_is_read_before_its_instruction(void **state) {
    (void)state;
    CHECK_PTX(
        {"mov.u32 %v, 0; setp.lt.u32 %p0, %t, 8; @%p0 setp.lt.u32 %p0, %t, 4; @%p0 mov.u32 %v, 1;",
         "i < 4"},
        {"mov.u32 %v, %t; mov.u32 %r0, %v; add.u32 %v, %v, 1; add.u32 %v, %v, %r0;", "2 * i + 1"});
}

static void a_long_row_of_exits_stays_shallow(void **state) {
    (void)state;
    Arena *arena = arena_new();
    Text text = {.arena = arena};
    for (int at = 0; at < 1500; at++)
        text_add(&text, "mov.u32 %%v, %d; setp.eq.u32 %%p0, %%t, %d; @%%p0 bra END;\n", at,
                 1499 - at);
    text_add(&text, "END:");
    CHECK_PTX({text_string(&text), "1499 - i"});
    arena_free(arena);
}

#define CASES                                                                                      \
    "T: .branchtargets A, B, A; brx.idx %r0, T; A: mov.u32 %v, 10; bra END; B: mov.u32 %v, 20; "   \
    "END:"

static void switches_take_their_case(void **state) {
    (void)state;
    CHECK_PTX({"rem.u32 %r0, %t, 3;" CASES, "i % 3 == 1 ? 20 : 10"},
              {"rem.u32 %r0, %t, 4;" CASES, .verdict = "bounds", "has no case"});
}

static void calls_are_inlined(void **state) {
    (void)state;
    CHECK_PTX(
        {"{ .param .align 8 .b8 a[16]; .param .b32 r; st.param.b64 [a], %x; st.param.v2.b32 [a+8], "
         "{%t, 1};"
         " call.uni (r), pick, (a); ld.param.b32 %v, [r]; }",
         "i < 63 ? i - 31 : 0",
         .module =
             ".func (.param .b32 out) pick(.param .align 8 .b8 in[16]) { .reg .b64 p, w; .reg .b32 "
             "i, k;"
             " .reg .pred far; ld.param.b64 p, [in]; ld.param.b64 w, [in+8]; mov.b64 {i, k}, w;"
             " add.u32 i, i, k; st.param.b32 [out], 0; setp.gt.u32 far, i, 63; @far ret;"
             " mad.wide.u32 p, i, 4, p; ld.u32 i, [p]; st.param.b32 [out], i; ret; }"},
        {"call (%r0), twice, (%t); mov.u32 %v, %r0; setp.lt.u32 %p0, %t, 8; @%p0 call (%v), twice, "
         "(%r0);",
         "i < 8 ? 4 * i : 2 * i",
         .module = ".func (.reg .b32 r) twice(.reg .b32 a) { add.u32 a, a, a; mov.u32 r, a; }"},
        {"call again;", .verdict = "refused", "a recursive call", ".func again() { call again; }"});
}

#define CALLEES                                                                                    \
    ".func (.reg .b32 r) next(.reg .b32 a) { add.u32 r, a, 1; }"                                   \
    ".func (.reg .b32 r) twice(.reg .b32 a) { add.u32 r, a, a; }"                                  \
    ".func (.reg .b32 r) unrelated(.reg .b32 a) { tex.1d.u32.u32 r, [a, {a}]; }"                   \
    ".func other() { trap; } .global .u64 table[3] = {next, twice, other};"
#define CALL "{ P: .callprototype (.reg .b32 _) _ (.reg .b32 _); call (%v), %d0, (%t), P; }"
#define FROM_TABLE(count)                                                                          \
    "rem.u32 %r0, %t, " #count "; mov.u64 %d1, table; mad.wide.u32 %d1, %r0, 8, %d1;"              \
    "ld.global.u64 %d0, [%d1];"

static void a_call_through_a_pointer_reaches_what_it_holds(void **state) {
    (void)state;
    CHECK_PTX({FROM_TABLE(2) CALL, "i % 2 ? 2 * i : i + 1", .module = CALLEES},
              {"mov.u64 %d0, next; setp.lt.u32 %p0, %t, 8; @%p0 mov.u64 %d0, twice;" CALL,
               "i < 8 ? 2 * i : i + 1", .module = CALLEES},
              {FROM_TABLE(3) CALL, NULL, "bounds", "no function of its type", CALLEES},
              {"mov.u64 %d0, %x;" CALL, NULL, "bounds", "no function of its type"});
}

#define RUNTIME                                                                                    \
    ".extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, .param .b64 d, "      \
    ".param .b64 e);"                                                                              \
    ".extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);"                         \
    ".global .b8 $str[8] = {37, 100, 32, 60, 32, 37, 100};"
#define TEXT "mov.u64 %d0, $str; cvta.global.u64 %d1, %d0; .param .b64 a; st.param.b64 [a], %d1;"
#define ASSERT_BELOW(limit)                                                                        \
    "mov.u32 %v, 1; setp.lt.u32 %p0, %t, " #limit "; @%p0 bra FINE; {" TEXT                        \
    "call.uni __assertfail, (a, a, a, a, a); } FINE:"

static void assertions_traps_and_printf(void **state) {
    (void)state;
    CHECK_PTX({ASSERT_BELOW(64), "1", .module = RUNTIME},
              {ASSERT_BELOW(63), "1", "assert", "`%d < %d` is false", RUNTIME},
              {"mov.u32 %v, 1; setp.eq.u32 %p0, %t, 9; @%p0 trap;", "1", "assert", "a trap"},
              {"{" TEXT ".param .b32 r; call.uni (r), vprintf, (a, a); ld.param.b32 %v, [r]; }",
               "2", .module = RUNTIME},
              {"griddepcontrol.wait; mov.u32 %r0, %clock; nanosleep.u32 %r0; mov.u32 %v, 3;"
               "griddepcontrol.launch_dependents;",
               "3"});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_take_the_same_paths),
        cmocka_unit_test(threads_meet_again_after_a_branch),
        cmocka_unit_test(a_guard_is_read_before_its_instruction),
        cmocka_unit_test(a_long_row_of_exits_stays_shallow),
        cmocka_unit_test(switches_take_their_case),
        cmocka_unit_test(calls_are_inlined),
        cmocka_unit_test(a_call_through_a_pointer_reaches_what_it_holds),
        cmocka_unit_test(assertions_traps_and_printf),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
