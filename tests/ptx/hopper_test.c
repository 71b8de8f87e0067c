// Asynchronous copies, mbarriers, clusters and roles.
#include "tests/ptx/kernels.h"

#define SHARED ".shared .align 128 .b8 tile[256]; .shared .align 8 .b8 landed[8];"
#define OWN_SLOT "mov.u32 %r0, tile; mad.lo.u32 %r1, %t, 4, %r0; mad.wide.u32 %d0, %t, 4, %x;"
#define READ_SLOT "ld.shared.u32 %v, [%r1];"
#define START_BULK_COPY                                                                            \
    OWN_SLOT "setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [landed], 1; "                 \
             "fence.proxy.async; bar.sync 0;"                                                      \
             "@%p0 mbarrier.arrive.expect_tx.shared.b64 _, [landed], 256;"                         \
             "@%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], "     \
             "[%x], 256, [landed];"
#define TRY "mbarrier.try_wait.parity.shared.b64 %p1, [landed], 0;"

static void copies_land_at_their_wait(void **state) {
    (void)state;
    CHECK_PTX({OWN_SLOT "cp.async.ca.shared.global [%r1], [%d0], 4; cp.async.wait_all;" READ_SLOT,
               "i - 32", .module = SHARED},
              {OWN_SLOT "cp.async.ca.shared.global [%r1], [%d0], 4; cp.async.commit_group; "
                        "cp.async.wait_group 1;" READ_SLOT "cp.async.wait_group 0;",
               .verdict = "race", .module = SHARED},
              {OWN_SLOT
               "setp.gt.u32 %p0, %t, 7; @%p0 add.s64 %d0, %d0, 4096;"
               "cp.async.ca.shared.global [%r1], [%d0], 4, %p0; cp.async.wait_all;" READ_SLOT,
               "i < 8 ? i - 32 : 0", .module = SHARED},
              {"cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%x, {0}], [tile];",
               .verdict = "refused", "no argument from `tensor_maps`", SHARED});
}

#define STORE_AFTER(fence)                                                                         \
    OWN_SLOT "st.shared.u32 [%r1], %t;" fence "bar.sync 0; setp.ne.u32 %p0, %t, 0; @%p0 exit;"     \
             "cp.async.bulk.global.shared::cta.bulk_group [%y], [tile], 256; "                     \
             "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; exit;"

static void a_proxy_fence_must_cover_shared_memory(void **state) {
    (void)state;
    CHECK_PTX({STORE_AFTER("fence.proxy.async.shared::cta;"), "i", .module = SHARED},
              {STORE_AFTER("fence.proxy.async.global;"), .verdict = "race", .module = SHARED});
}

// Each thread of the last block writes y[t], and block 0 then copies y to its tile.
#define PUBLISH_Y(fence)                                                                           \
    "mov.u32 %r0, %ctaid.x; mov.u32 %r1, %nctaid.x; sub.u32 %r1, %r1, 1; setp.eq.u32 %p2, %r0, "   \
    "%r1;"                                                                                         \
    "mad.wide.u32 %d0, %t, 4, %y; @%p2 st.global.u32 [%d0], %t; bar.sync 0;"                       \
    "setp.ne.u32 %p0, %t, 0; @%p0 exit; @%p2 st.release.gpu.u32 [flag], 1;"                        \
    "setp.ne.u32 %p0, %r0, 0; @%p0 exit;"                                                          \
    "SPIN: ld.acquire.gpu.u32 %r2, [flag]; setp.eq.u32 %p0, %r2, 0; @%p0 bra SPIN;"                \
    "mbarrier.init.shared.b64 [landed], 1;" fence                                                  \
    "mbarrier.arrive.expect_tx.shared.b64 _, [landed], 256;"                                       \
    "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%y], 256, "        \
    "[landed];"                                                                                    \
    "L:" TRY "@!%p1 bra L; exit;"

static void a_store_to_global_memory_needs_a_fence_for_that(void **state) {
    (void)state;
    static const char *const launches[] = {"grid: 1, block: 64", "grid: 3, block: 64"};
    const char *module = SHARED ".global .u32 flag;";
    for (size_t at = 0; at < COUNT_OF(launches); at++)
        CHECK_PTX({PUBLISH_Y("fence.proxy.async;"), "i", NULL, NULL, module, launches[at]},
                  {PUBLISH_Y("fence.proxy.async.global;"), "i", NULL, NULL, module, launches[at]},
                  {PUBLISH_Y("fence.proxy.async.shared::cta;"), NULL, "race", "no proxy fence",
                   module, launches[at]},
                  {PUBLISH_Y(""), NULL, "race", "no proxy fence", module, launches[at]});
}

// The barrier lies in the tile's first two words, and all threads meet at it.
#define MEET_IN_TILE(between)                                                                      \
    OWN_SLOT                                                                                       \
    "setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [tile], 64; bar.sync 0;" between        \
    "mbarrier.arrive.shared.b64 _, [tile];"                                                        \
    "L: mbarrier.try_wait.parity.shared.b64 %p1, [tile], 0; @!%p1 bra L;"
#define WRITE_SLOT "st.shared.u32 [%r1], %t;"

static void an_mbarrier_keeps_its_bytes_while_it_is_used(void **state) {
    (void)state;
    CHECK_PTX(
        {MEET_IN_TILE("") "bar.sync 0; @%p0 mbarrier.inval.shared.b64 [tile];" WRITE_SLOT READ_SLOT,
         "i", .module = SHARED},
        {MEET_IN_TILE("") WRITE_SLOT READ_SLOT, NULL, "race", "may still be using", SHARED},
        {MEET_IN_TILE(WRITE_SLOT "bar.sync 0;") READ_SLOT, NULL, "uninitialized",
         "which is then used again", SHARED},
        {OWN_SLOT WRITE_SLOT MEET_IN_TILE("") "mov.u32 %v, 0;", NULL, "race", .module = SHARED},
        {OWN_SLOT WRITE_SLOT "bar.sync 0;" MEET_IN_TILE("") READ_SLOT, NULL, "uninitialized",
         .module = SHARED});
}

#define ELECT "elect.sync %v|%p1, -1;"

static void the_lowest_live_lane_is_elected(void **state) {
    (void)state;
    CHECK_PTX({"setp.lt.u32 %p0, %t, 3; @%p0 bra SKIP;" ELECT
               "bra END; SKIP: mad.wide.u32 %d0, %t, 4, %y;"
               "st.global.u32 [%d0], 9; exit; END:",
               "i < 3 ? 9 : i < 32 ? 3 : 0"},
              {"setp.eq.u32 %p0, %t, 0; @!%p0 " ELECT "bar.sync 0;", .verdict = "deadlock"});
    static const struct {
        const char *before;
        bool is_settled;
    } samples[] = {
        {"setp.lt.u32 %p0, %t, 32; @%p0 exit;", true},
        {"shfl.sync.idx.b32 %r0, %e, 0, 31, -1; setp.eq.u32 %p0, %r0, 0; @%p0 exit;", true},
        {"ld.global.u32 %r0, [%x]; setp.eq.u32 %p0, %r0, 0; @%p0 exit;", true},
        {"setp.eq.u32 %p0, %e, 99; @%p0 trap;", true},
        {"setp.lt.u32 %p0, %t, 33; @%p0 exit;", false},
        {"setp.eq.u32 %p0, %e, 0; @%p0 exit;", false},
        {"mov.u32 %r0, 0; setp.eq.u32 %p0, %t, 0; @%p0 mov.u32 %r0, 1; setp.eq.u32 %p2, %r0, 1; "
         "@%p2 exit;",
         false},
    };
    for (size_t at = 0; at < COUNT_OF(samples); at++) {
        Arena *arena = arena_new();
        const char *ir = sample_ir(
            arena, &(PtxSample){.body = arena_format(arena, "%s%s", samples[at].before, ELECT)});
        assert_int_equal(!strstr(ir, "redux.min"), samples[at].is_settled);
        arena_free(arena);
    }
}

static const char *store_box(Arena *arena, int coordinate, int swizzle) {
    const char *ptx = arena_format(
        arena,
        ".version 8.4\n.target sm_90a\n.address_size 64\n.entry k(.param .align 64 .b8 map[128]) "
        "{\n"
        ".shared .align 128 .b8 tile[16]; .reg .b64 a, b; mov.b64 a, map; cvta.param.u64 b, a;"
        "st.shared.v4.u32 [tile], {1, 2, 3, 4}; fence.proxy.async;"
        "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [b, {%d}], [tile];"
        "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; }",
        coordinate);
    const Spec *spec =
        load_ptx(arena, ptx,
                 arena_format(arena,
                              "source: {file: kernel.ptx, arguments: [map]}\n"
                              "buffers: {y: {type: int, size: 8}}\n"
                              "tensor_maps: {map: {buffer: y, size: [8], box: [4], swizzle: %d}}\n"
                              "launch: {grid: 1, block: 1}",
                              swizzle),
                 &(Error){0});
    assert_non_null(spec);
    const char *verdict;
    run_spec(arena, spec, &verdict);
    return verdict;
}

static void a_stored_box_has_rules_for_its_start_and_its_rows(void **state) {
    (void)state;
    Arena *arena = arena_new();
    assert_string_equal(store_box(arena, 4, 0), "");
    assert_string_equal(store_box(arena, -4, 0), "bounds");
    assert_string_equal(store_box(arena, 2, 0), "alignment");
    assert_string_equal(store_box(arena, 4, 32), "race? deadlock?");
    arena_free(arena);
}

static void a_loop_that_polls_is_a_wait(void **state) {
    (void)state;
    static const char *const LOOPS[] = {
        "L:" TRY "@!%p1 bra L;",
        "L:" TRY "@%p1 bra DONE; bra L; DONE:",
        "mov.u32 %r2, 0; mov.u64 %d1, %globaltimer; L:" TRY
        "selp.b32 %r3, 1, 0, %p1; setp.ne.s32 %p2, %r3, 0;"
        "@%p2 bra DONE; add.s32 %r2, %r2, 1; setp.lt.s32 %p3, %r2, 16; @%p3 bra L; mov.u64 %d2, "
        "%globaltimer;"
        "sub.s64 %d3, %d2, %d1; setp.lt.s64 %p4, %d3, 4000; @%p4 bra L; nanosleep.u32 100; bra L; "
        "DONE:",
        "L:" TRY "@%p1 bra DONE; mov.u64 %d1, %clock64; setp.lt.u64 %p2, %d1, 99999; @%p2 bra L; "
        "trap; DONE:",
        "mov.u32 %r2, 0; mov.u64 %d1, %globaltimer;"
        "mbarrier.try_wait.parity.shared.b64 %p2, [landed], 0; @%p2 bra DONE;"
        "L: setp.lt.s32 %p3, %r2, 16; @%p3 bra COUNT; mov.u64 %d2, %globaltimer;"
        "sub.s64 %d3, %d2, %d1; setp.lt.s64 %p4, %d3, 4000; @%p4 bra AGAIN; nanosleep.u32 100;"
        "bra AGAIN; COUNT: add.s32 %r2, %r2, 1; AGAIN:" TRY "@!%p1 bra L; DONE:",
    };
    for (size_t at = 0; at < COUNT_OF(LOOPS); at++) {
        Arena *arena = arena_new();
        const PtxSample sample = {
            arena_format(arena, "%s%s%s", START_BULK_COPY, LOOPS[at], READ_SLOT), "i - 32",
            .module = SHARED};
        const char *ir = sample_ir(arena, &sample);
        assert_true(strstr(ir, "mbar_wait") && !strstr(ir, "loop"));
        check_ptx_samples(&sample, 1);
        arena_free(arena);
    }
}

static void a_loop_that_may_give_up_is_no_wait(void **state) {
    (void)state;
    Arena *arena = arena_new();
    const char *ir =
        sample_ir(arena, &(PtxSample){START_BULK_COPY "mov.u32 %v, 0; L:" TRY
                                                      "@%p1 bra DONE; add.s32 %v, %v, 1;"
                                                      "setp.lt.s32 %p2, %v, 3; @%p2 bra L; DONE:",
                                      .module = SHARED});
    assert_null(strstr(ir, "mbar_wait"));
    arena_free(arena);
}

static void a_loop_whose_tries_matter_is_no_wait(void **state) {
    (void)state;
    static const char *const LOOPS[] = {
        "L:" TRY "@%p1 bra DONE; add.s32 %v, %v, 1; bra L; DONE:",
        "L: add.s32 %v, %v, 1;" TRY "@!%p1 bra L;",
        "L: setp.lt.s32 %p2, %v, 16; @%p2 add.s32 %v, %v, 1;" TRY "@!%p1 bra L;",
    };
    for (size_t at = 0; at < COUNT_OF(LOOPS); at++) {
        Arena *arena = arena_new();
        const PtxSample sample = {
            arena_format(arena, "%smov.u32 %%v, 0;%s", START_BULK_COPY, LOOPS[at]),
            .module = SHARED};
        assert_null(strstr(sample_ir(arena, &sample), "mbar_wait"));
        arena_free(arena);
    }
}

static void a_try_before_a_wait_stays_a_try(void **state) {
    (void)state;
    CHECK_PTX(
        {START_BULK_COPY
         "mov.u32 %r2, 0; TOP:" TRY
         "@%p1 bra READY; L: mbarrier.try_wait.parity.shared.b64 %p2, [landed], 0; @!%p2 bra L;"
         "READY: add.u32 %r2, %r2, 1; setp.lt.u32 %p3, %r2, 2; @%p3 bra TOP;" READ_SLOT,
         "i - 32", .module = SHARED});
}

static void an_arrival_gives_the_state_to_wait_on(void **state) {
    (void)state;
    CHECK_PTX({OWN_SLOT
               "elect.sync %r2|%p0, -1; setp.lt.and.u32 %p0, %t, 32, %p0; @%p0 "
               "mbarrier.init.shared.b64 [landed], 64;"
               "bar.sync 0; st.shared.u32 [%r1], %t; mbarrier.arrive.shared.b64 %d1, [landed];"
               "L: mbarrier.test_wait.shared.b64 %p1, [landed], %d1; @!%p1 bra L;"
               "xor.b32 %r3, %r1, 64; ld.shared.u32 %v, [%r3];",
               "i ^ 16", .module = SHARED});
}

#define CLUSTER_SYNC "barrier.cluster.arrive; barrier.cluster.wait;"
#define READ_PARTNER(offset)                                                                       \
    OWN_SLOT "mov.u32 %r2, %cluster_ctarank; add.u32 %r3, %t, %r2; st.shared.u32 [%r1], "          \
             "%r3;" CLUSTER_SYNC "xor.b32 %r4, %r2, 1; mapa.shared::cluster.u32 %r5, %r1, %r4;"    \
             "ld.shared::cluster.u32 %v, [%r5+" #offset                                            \
             "]; getctarank.shared::cluster.u32 %r6, %r5;"                                         \
             "add.u32 %v, %v, %r6;" CLUSTER_SYNC "setp.ne.u32 %p0, %r2, 0; @%p0 exit;"

static void blocks_of_a_cluster_read_each_other(void **state) {
    (void)state;
    CHECK_PTX(
        {READ_PARTNER(0), "i + 2", .module = SHARED, "grid: 2, block: 64, cluster: 2"},
        {READ_PARTNER(4), .verdict = "bounds", .module = SHARED, "grid: 2, block: 64, cluster: 2"});
}

// The first `producers` of 384 threads keep 40 registers.
static const char *run_roles(Arena *arena, int producers, int registers, const char **verdict) {
    const char *ptx = arena_format(
        arena,
        ".version 8.4\n.target sm_90a\n.address_size 64\n.entry k(.param .u64 y) .maxnreg 168 {\n"
        ".reg .b32 t, w, v; .reg .b64 p; .reg .pred low; mov.u32 t, %%tid.x; ld.param.u64 p, [y];\n"
        "shfl.sync.idx.b32 w, t, 0, 31, -1; setp.lt.u32 low, w, %d; @low bra PRODUCE;\n"
        "setmaxnreg.inc.sync.aligned.u32 %d; add.u32 w, w, 1; ld.global.u32 v, [p+4]; ret;\n"
        "PRODUCE: setmaxnreg.dec.sync.aligned.u32 40; }",
        producers, registers);
    Error error = {0};
    const Spec *spec =
        load_ptx(arena, ptx,
                 "source: {file: kernel.ptx, arguments: [y]}\n"
                 "buffers: {y: {type: int, size: 1, init: 0}}\nlaunch: {grid: 1, block: 384}",
                 &error);
    assert_non_null(spec);
    const char *words = run_spec(arena, spec, verdict);
    return arena_format(arena, "%s; %s; %s", spec->compiled->warp_roles[0],
                        spec->compiled->warp_roles[11], words);
}

static void roles_are_named_and_held_to_their_registers(void **state) {
    (void)state;
    Arena *arena = arena_new();
    const char *verdict;
    assert_non_null(
        strstr(run_roles(arena, 128, 232, &verdict), "warps 0-3 at line 8; warps 4-11 at line 7"));
    assert_string_equal(verdict, "bounds");
    assert_non_null(strstr(run_roles(arena, 128, 240, &verdict), "needs 66560 registers"));
    assert_string_equal(verdict, "registers");
    assert_non_null(strstr(run_roles(arena, 32, 232, &verdict), "only some of warps 0-3"));
    assert_non_null(strstr(run_roles(arena, 128, 160, &verdict),
                           "raise their registers to 160, and start with 168"));
    arena_free(arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_land_at_their_wait),
        cmocka_unit_test(a_proxy_fence_must_cover_shared_memory),
        cmocka_unit_test(a_store_to_global_memory_needs_a_fence_for_that),
        cmocka_unit_test(an_mbarrier_keeps_its_bytes_while_it_is_used),
        cmocka_unit_test(the_lowest_live_lane_is_elected),
        cmocka_unit_test(a_stored_box_has_rules_for_its_start_and_its_rows),
        cmocka_unit_test(a_loop_that_polls_is_a_wait),
        cmocka_unit_test(a_loop_that_may_give_up_is_no_wait),
        cmocka_unit_test(a_loop_whose_tries_matter_is_no_wait),
        cmocka_unit_test(a_try_before_a_wait_stays_a_try),
        cmocka_unit_test(an_arrival_gives_the_state_to_wait_on),
        cmocka_unit_test(blocks_of_a_cluster_read_each_other),
        cmocka_unit_test(roles_are_named_and_held_to_their_registers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
