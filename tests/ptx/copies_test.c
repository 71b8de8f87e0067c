// Bulk and tensor copies, their groups and their fences, as the simulator runs them.
#include <string.h>

#include "tests/ptx/kernels.h"

// The body has %t, the addresses %x and %y, those of two maps, %from of x and %to of y, and in
// shared memory %tile, %bar and the thread's own word %own. %first holds in thread 0.
typedef struct CopySample {
    const char *body;
    const char *y; // more keys of the buffer y
    const char *verdict, *words;
    unsigned swizzle, blocks;
} CopySample;

static const char KERNEL[] =
    ".version 8.4\n.target sm_90a\n.address_size 64\n"
    ".visible .entry sample(.param .align 64 .b8 from[128], .param .align 64 .b8 to[128],"
    " .param .u64 x, .param .u64 y) {\n"
    ".shared .align 1024 .b8 tile[2048]; .shared .align 8 .b8 bar[8];\n"
    ".reg .pred %%first, %%p; .reg .b16 %%mask; .reg .b32 %%t, %%tile, %%bar, %%own, %%v, %%r;\n"
    ".reg .b64 %%x, %%y, %%from, %%to, %%at;\n"
    "ld.param.u64 %%x, [x]; ld.param.u64 %%y, [y]; mov.u32 %%t, %%tid.x; setp.eq.u32 %%first, %%t, "
    "0;\n"
    "mov.b64 %%from, from; cvta.param.u64 %%from, %%from; mov.b64 %%to, to; cvta.param.u64 %%to, "
    "%%to;\n"
    "mov.u32 %%tile, tile; mov.u32 %%bar, bar; mad.lo.u32 %%own, %%t, 4, %%tile;\n"
    "@%%first mbarrier.init.shared::cta.b64 [%%bar], 1; bar.sync 0;\n%s\nret;\n}\n";

static const char KEYS[] =
    "source: {file: kernel.ptx, arguments: [from, to, x, y]}\n"
    "buffers: {x: {type: int, size: [16, 32], init: i + 1}, y: {type: int, size: [16, 32], %s}}\n"
    "tensor_maps:\n"
    "  from: {buffer: x, size: [32, 16], strides: [128], box: [32, 16], swizzle: %u}\n"
    "  to: {buffer: y, size: [32, 16], strides: [128], box: [32, 16], swizzle: %u}\n"
    "launch: {grid: %u, block: 512%s}";

static void check_copies(const CopySample *samples, size_t count) {
    for (const CopySample *sample = samples; sample < samples + count; sample++) {
        Arena *arena = arena_new();
        Error error = {0};
        const char *keys =
            arena_format(arena, KEYS, sample->y, sample->swizzle, sample->swizzle,
                         sample->blocks ? sample->blocks : 1, sample->blocks ? ", cluster: 2" : "");
        const Spec *spec = load_ptx(arena, arena_format(arena, KERNEL, sample->body), keys, &error);
        const char *verdict = "refused",
                   *words = spec ? run_spec(arena, spec, &verdict) : error.message;
        if (strcmp(verdict, sample->verdict) != 0 ||
            (sample->words && !strstr(words, sample->words)))
            fail_msg("%s\nwanted '%s', got '%s':\n%s", sample->body, sample->verdict, verdict,
                     words);
        arena_free(arena);
    }
}

#define CHECK_COPIES(...)                                                                          \
    check_copies((const CopySample[]){__VA_ARGS__},                                                \
                 sizeof((const CopySample[]){__VA_ARGS__}) / sizeof(CopySample))

#define EXPECT "@%first mbarrier.arrive.expect_tx.shared::cta.b64 _, [%bar], 2048;"
#define TENSOR_IN "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
#define LOAD(at) EXPECT "@%first " TENSOR_IN " [%tile], [%from, {" at "}], [%bar];"
#define WAIT "W: mbarrier.try_wait.parity.shared::cta.b64 %p, [%bar], 0; @!%p bra W;"
#define OWN_TO_Y "ld.shared.u32 %v, [%own]; mad.wide.u32 %at, %t, 4, %y; st.global.u32 [%at], %v;"
#define FILL "st.shared.u32 [%own], %t;"
#define FENCE "fence.proxy.async.shared::cta;"
#define COMMIT "@%first cp.async.bulk.commit_group;"
#define STORE(at)                                                                                  \
    "@%first cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%to, {" at "}], "              \
    "[%tile];" COMMIT
#define WAIT_READ "@%first cp.async.bulk.wait_group.read 0;"
#define CLUSTER_SYNC "barrier.cluster.arrive; barrier.cluster.wait;"

static void a_box_is_clipped_and_swizzled(void **state) {
    (void)state;
    CHECK_COPIES(
        {LOAD("0, 0") WAIT OWN_TO_Y, "expect: i + 1", ""},
        {LOAD("-4, 3") WAIT OWN_TO_Y, "expect: \"i % 32 < 4 || i / 32 > 12 ? 0 : i + 93\"", ""},
        {LOAD("0, 0") WAIT OWN_TO_Y, "expect: \"(i ^ i / 32 % 8 * 4) + 1\"", "", .swizzle = 128},
        {LOAD("0, 0") WAIT STORE("0, 0") WAIT_READ, "expect: i + 1", "", .swizzle = 128},
        {FILL FENCE "bar.sync 0;" STORE("8, 14") WAIT_READ,
         "init: -1, expect: \"i % 32 >= 8 && i >= 448 ? i - 456 : -1\"", ""});
}

static void a_box_at_an_undefined_place_is_no_deadlock(void **state) {
    (void)state;
    CHECK_COPIES({LOAD("0, %r") WAIT OWN_TO_Y, "write: once", "uninitialized"});
}

static void a_store_needs_a_proxy_fence_and_a_wait(void **state) {
    (void)state;
    CHECK_COPIES(
        {FILL "bar.sync 0;" STORE("0, 0") WAIT_READ, "init: 0", "race", "no proxy fence"},
        {FILL "bar.sync 0; @%first " FENCE STORE("0, 0") WAIT_READ, "expect: i", ""},
        {FENCE FILL "bar.sync 0;" STORE("0, 0") WAIT_READ, "init: 0", "race", "no proxy fence"},
        {FILL FENCE STORE("0, 0") WAIT_READ, "init: 0", "race", "nothing orders"},
        {FILL FENCE "bar.sync 0;" STORE("0, 0"), "init: 0", "race", "the block ends while"},
        {FILL FENCE "bar.sync 0;" STORE("0, 0") COMMIT "@%first cp.async.bulk.wait_group.read 1;",
         "expect: i", ""},
        {FILL FENCE "bar.sync 0;" STORE("0, 0") WAIT_READ "@%first ld.global.u32 %v, [%y];",
         "init: 0", "race", "wait_group"},
        {FILL FENCE "bar.sync 0;" STORE(
             "0, 0") "@%first cp.async.bulk.wait_group 0; @%first ld.global.u32 %v, [%y];",
         "init: 0", ""});
}

static void a_cp_async_needs_one_too(void **state) {
    (void)state;
#define FETCH "mad.wide.u32 %at, %t, 4, %x; cp.async.ca.shared.global [%own], [%at], 4;"
#define THEN_STORE "bar.sync 0;" STORE("0, 0") WAIT_READ
    CHECK_COPIES({FETCH "cp.async.wait_all;" THEN_STORE, "init: 0", "race", "no proxy fence"},
                 {FETCH FENCE "cp.async.wait_all;" THEN_STORE, "init: 0", "race", "no proxy fence"},
                 {FETCH "cp.async.wait_all;" FENCE THEN_STORE, "expect: i + 1", ""});
}

static void reductions_do_not_race_with_each_other(void **state) {
    (void)state;
#define REDUCE                                                                                     \
    "@%first cp.reduce.async.bulk.global.shared::cta.bulk_group.add.s32 [%y], [%tile], 2048;"
    CHECK_COPIES({FILL FENCE "bar.sync 0;" REDUCE REDUCE COMMIT WAIT_READ,
                  "init: 1, expect: 2 * i + 1", ""});
}

static void a_multicast_lands_in_each_block(void **state) {
    (void)state;
#define MULTICAST                                                                                  \
    "mov.u32 %r, %ctaid.x; or.b32 %v, %r, %t; setp.eq.u32 %p, %v, 0; mov.b16 %mask, 3;"            \
    "@%p " TENSOR_IN ".multicast::cluster [%tile], [%from, {0, 0}], [%bar], %mask;"
#define SECOND_TO_Y "setp.eq.u32 %p, %r, 0; @%p ret;" OWN_TO_Y
    CHECK_COPIES({CLUSTER_SYNC EXPECT MULTICAST WAIT SECOND_TO_Y, "expect: i + 1", "", .blocks = 2},
                 {EXPECT MULTICAST WAIT SECOND_TO_Y, "init: 0", "race deadlock uninitialized",
                  "may not have started", .blocks = 2});
}

static void a_store_from_another_block_needs_a_proxy_fence(void **state) {
    (void)state;
#define FILL_FIRST_BLOCK                                                                           \
    CLUSTER_SYNC                                                                                   \
    "mov.u32 %r, %ctaid.x; setp.eq.u32 %p, %r, 1; mapa.shared::cluster.u32 %v, %own, 0;"           \
    "@%p st.shared::cluster.u32 [%v], %t;"
#define FIRST_BLOCK_STORES CLUSTER_SYNC "@%p ret;" STORE("0, 0") WAIT_READ
    CHECK_COPIES(
        {FILL_FIRST_BLOCK FIRST_BLOCK_STORES, "init: 0", "race", "no proxy fence", .blocks = 2},
        {FILL_FIRST_BLOCK "fence.proxy.async;" FIRST_BLOCK_STORES, "expect: i", "", .blocks = 2});
}

static void a_cp_async_may_complete_on_an_mbarrier(void **state) {
    (void)state;
#define PIECE "mad.wide.u32 %at, %t, 4, %x; cp.async.ca.shared.global [%own], [%at], 4;"
#define ARRIVE "bar.sync 0; @%first mbarrier.arrive.shared::cta.b64 _, [%bar];"
    CHECK_COPIES({PIECE "cp.async.mbarrier.arrive.shared.b64 [%bar];" ARRIVE WAIT OWN_TO_Y,
                  "expect: i + 1", ""},
                 {PIECE ARRIVE WAIT OWN_TO_Y, "init: 0", "race"},
                 {"@!%first ret;" PIECE
                  "cp.async.mbarrier.arrive.noinc.shared.b64 [%bar];" WAIT OWN_TO_Y,
                  "init: 0, expect: i == 0", ""});
}

static void a_relaxed_mbarrier_leaves_the_order_unknown(void **state) {
    (void)state;
    CHECK_COPIES({FILL
                  "@%first mbarrier.arrive.relaxed.cta.shared::cta.b64 _, [%bar];" WAIT OWN_TO_Y,
                  "expect: i", "race? deadlock?", "is relaxed"});
}

#define INVALIDATE "@%first mbarrier.inval.shared::cta.b64 [%bar];"

static void an_mbarrier_is_invalidated_after_a_lane_of_each_warp(void **state) {
    (void)state;
#define ARRIVE_AND_WAIT "@%first mbarrier.arrive.shared::cta.b64 _, [%bar];" WAIT
    CHECK_COPIES({ARRIVE_AND_WAIT "bar.sync 0;" INVALIDATE, "init: 0", ""},
                 {ARRIVE_AND_WAIT INVALIDATE, "init: 0", "deadlock", "may still be using"},
                 {"setp.gt.u32 %p, %t, 31; @%p ret;" ARRIVE_AND_WAIT INVALIDATE, "init: 0", ""});
}

static void registers_can_be_sent_to_another_block(void **state) {
    (void)state;
#define SEND(how)                                                                                  \
    "mov.u32 %r, %ctaid.x; setp.eq.u32 %p, %r, 1; mapa.shared::cluster.u32 %v, %own, 0;"           \
    "mapa.shared::cluster.u32 %r, %bar, 0;"                                                        \
    "@%p " how ".shared::cluster.mbarrier::complete_tx::bytes.u32 [%v], %t, [%r]; @%p ret;" EXPECT
    CHECK_COPIES({CLUSTER_SYNC SEND("st.async") WAIT OWN_TO_Y, "expect: i", "", .blocks = 2},
                 {CLUSTER_SYNC SEND("st.async") "ld.shared.u32 %r, [%own];" WAIT, "init: 0", "race",
                  .blocks = 2},
                 {FILL CLUSTER_SYNC SEND("red.async.relaxed.cluster.add") WAIT OWN_TO_Y,
                  "expect: 2 * i", "", .blocks = 2});
}

static void a_test_is_decided_only_if_a_wait_follows(void **state) {
    (void)state;
#define TEST "mbarrier.test_wait.parity.shared::cta.b64 %p, [%bar], 0;"
    CHECK_COPIES({LOAD("0, 0") TEST "@%p bra DONE;" WAIT "DONE:" OWN_TO_Y, "expect: i + 1", ""},
                 {"@%first mbarrier.arrive.shared::cta.b64 _, [%bar];" TEST "selp.u32 %v, 1, 0, %p;"
                  "st.shared.u32 [%own], %v;" OWN_TO_Y,
                  "init: 0", "race? deadlock?", "this test of an mbarrier"});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_box_is_clipped_and_swizzled),
        cmocka_unit_test(a_box_at_an_undefined_place_is_no_deadlock),
        cmocka_unit_test(a_store_needs_a_proxy_fence_and_a_wait),
        cmocka_unit_test(a_cp_async_needs_one_too),
        cmocka_unit_test(reductions_do_not_race_with_each_other),
        cmocka_unit_test(a_multicast_lands_in_each_block),
        cmocka_unit_test(a_store_from_another_block_needs_a_proxy_fence),
        cmocka_unit_test(a_cp_async_may_complete_on_an_mbarrier),
        cmocka_unit_test(a_relaxed_mbarrier_leaves_the_order_unknown),
        cmocka_unit_test(an_mbarrier_is_invalidated_after_a_lane_of_each_warp),
        cmocka_unit_test(registers_can_be_sent_to_another_block),
        cmocka_unit_test(a_test_is_decided_only_if_a_wait_follows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
