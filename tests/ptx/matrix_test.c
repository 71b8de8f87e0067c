// What tensor-core instructions may and may not be used with. Their bits and layouts are held to a
// GPU elsewhere.
#include "tests/ptx/kernels.h"

#define TILE ".shared .align 128 .b8 tile[256];"
#define WARPGROUP "grid: 1, block: [64, 2]"
// Fills the tile with halves of 1, and leaves its descriptor in %d0 and this thread's word in %r1.
#define FILL                                                                                       \
    "mov.b32 %r0, 0x3c003c00; mov.u32 %r2, tile; mad.lo.u32 %r1, %t, 4, %r2; mov.u32 %r3, %tid.y;" \
    "setp.eq.u32 %p0, %r3, 0; @%p0 st.shared.u32 [%r1], %r0; shr.u32 %r2, %r2, 4;"                 \
    "cvt.u64.u32 %d0, %r2; or.b64 %d0, %d0, 0x80000;"
#define FENCE "wgmma.fence.sync.aligned;"
#define PUBLISH "fence.proxy.async; bar.sync 0;" FENCE
#define WGMMA(keeps)                                                                               \
    "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f0, %f1, %f2, %f3},"                      \
    "{%r0, %r0, %r0, %r0}, %d0, " #keeps ", 1, 1, 0;"
#define COMMIT "wgmma.commit_group.sync.aligned;"
#define WAIT(pending) "wgmma.wait_group.sync.aligned " #pending ";"
#define USE "cvt.rzi.s32.f32 %v, %f3;"
#define OVERWRITE "bar.sync 0; @%p0 st.shared.u32 [%r1], 0;"

static void a_wgmma_has_its_registers_until_a_wait_covers_it(void **state) {
    (void)state;
    CHECK_PTX(
        {FILL PUBLISH WGMMA(0) WGMMA(1) COMMIT WAIT(0) USE, "32", NULL, NULL, TILE, WARPGROUP},
        {FILL PUBLISH WGMMA(0) COMMIT COMMIT WAIT(1) USE, "16", NULL, NULL, TILE, WARPGROUP},
        {FILL PUBLISH WGMMA(0) COMMIT "mov.f32 %f4, %f3;" WAIT(0) "cvt.rzi.s32.f32 %v, %f4;", "16",
         NULL, NULL, TILE, WARPGROUP},
        // Both branches are taken together, which only the run can tell.
        {FILL PUBLISH "setp.eq.u32 %p1, %n, 5;" WGMMA(0) COMMIT
         "@%p1 " WAIT(0) "mov.u32 %v, 0; @%p1 " USE,
         "16", NULL, NULL, TILE, WARPGROUP},
        {FILL PUBLISH WGMMA(0) COMMIT USE WAIT(0), NULL, "race", "still in flight", TILE,
         WARPGROUP},
        {FILL PUBLISH WGMMA(0) COMMIT WAIT(1) USE, NULL, "race", "still in flight", TILE,
         WARPGROUP},
        {FILL PUBLISH WGMMA(0) WAIT(0) USE, NULL, "race", "still in flight", TILE, WARPGROUP});
}

static void a_wgmma_has_its_shared_factors_as_long(void **state) {
    (void)state;
    CHECK_PTX(
        {FILL PUBLISH WGMMA(0) COMMIT WAIT(0) OVERWRITE USE, "16", NULL, NULL, TILE, WARPGROUP},
        {FILL PUBLISH WGMMA(0) COMMIT OVERWRITE WAIT(0) USE, NULL, "race", "wgmma", TILE,
         WARPGROUP},
        {FILL "bar.sync 0;" FENCE WGMMA(0) COMMIT WAIT(0) USE, NULL, "race", "proxy", TILE,
         WARPGROUP},
        {FILL "add.u64 %d0, %d0, 1;" PUBLISH WGMMA(0) COMMIT WAIT(0) USE, NULL, "bounds", NULL,
         TILE, WARPGROUP});
}

// Each thread writes 16 bytes of a, in the rows of its own warp or of the next, and then meets only
// its own warp.
#define FILL_ROWS(flip)                                                                            \
    FILL "fence.proxy.async; bar.sync 0; mad.lo.u32 %r4, %r3, 64, %t; xor.b32 %r4, %r4, " #flip    \
         "; mov.u32 %r5, rows; mad.lo.u32 %r6, %r4, 16, %r5;"                                      \
         "st.shared.v4.u32 [%r6], {%r0, %r0, %r0, %r0}; fence.proxy.async; bar.warp.sync -1;"      \
         "shr.u32 %r5, %r5, 4; cvt.u64.u32 %d1, %r5; or.b64 %d1, %d1, 0x1000080000;" FENCE         \
         "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f0, %f1, %f2, %f3}, %d1, %d0,"       \
         "0, 1, 1, 0, 0;" COMMIT WAIT(0) USE

static void each_warp_reads_its_own_rows_of_a(void **state) {
    (void)state;
    const char *module = TILE ".shared .align 128 .b8 rows[2048];";
    CHECK_PTX({FILL_ROWS(0), "16", NULL, NULL, module, WARPGROUP},
              {FILL_ROWS(32), NULL, "race", "wgmma", module, WARPGROUP});
}

// One thread starts the next phase, as CUTLASS frees a stage. Only the wgmma keeps it from doing so
// before the others have seen the last.
static void a_wait_shows_that_the_whole_warpgroup_had_come(void **state) {
    (void)state;
#define BARRIER TILE ".shared .align 8 .b64 turn;"
#define FIRST "setp.eq.and.u32 %p1, %t, 0, %p0; @%p1 mbarrier.init.shared.b64 [turn], 1;"
#define NEXT_PHASE "@%p1 mbarrier.arrive.shared.b64 _, [turn];"
#define SEE "SEE: mbarrier.try_wait.parity.shared.b64 %p2, [turn], 0; @!%p2 bra SEE;"
    CHECK_PTX({FILL FIRST PUBLISH NEXT_PHASE SEE WGMMA(0) COMMIT WAIT(0) NEXT_PHASE USE, "16", NULL,
               NULL, BARRIER, WARPGROUP},
              {FILL FIRST PUBLISH NEXT_PHASE SEE WGMMA(0) COMMIT NEXT_PHASE WAIT(0) USE, NULL,
               "deadlock", NULL, BARRIER, WARPGROUP});
}

static void a_wait_orders_no_store_of_another_warp(void **state) {
    (void)state;
    CHECK_PTX({FILL PUBLISH "mov.u32 %r4, words; mad.lo.u32 %r4, %t, 4, %r4;"
                            "@%p0 st.shared.u32 [%r4], 1;" WGMMA(0)
                                COMMIT WAIT(0) "ld.shared.u32 %v, [%r4];",
               NULL, "race", "orders no thread's stores", TILE ".shared .align 4 .b8 words[256];",
               WARPGROUP});
}

static void a_block_must_not_end_with_one_in_flight(void **state) {
    (void)state;
    CHECK_PTX({FILL PUBLISH WGMMA(0) COMMIT "exit;", NULL, "race", "the block ends while a wgmma",
               TILE, WARPGROUP},
              {FILL PUBLISH WGMMA(0) COMMIT WAIT(0) "exit;", NULL, NULL, NULL, TILE, WARPGROUP});
}

static void a_wgmma_needs_a_fence_before_it(void **state) {
    (void)state;
#define UNFENCED FILL "fence.proxy.async; bar.sync 0; setp.eq.u32 %p1, %n, 5;"
#define PRODUCT WGMMA(0) COMMIT WAIT(0) USE
    CHECK_PTX({UNFENCED PRODUCT, NULL, "race", "no wgmma.fence", TILE, WARPGROUP},
              {UNFENCED "@!%p1 " FENCE PRODUCT, NULL, "race", "no wgmma.fence", TILE, WARPGROUP},
              {UNFENCED "@%p1 " FENCE PRODUCT, "16", NULL, NULL, TILE, WARPGROUP});
}

static bool has_note(const char *body, const char *words) {
    Arena *arena = arena_new();
    const Spec *spec =
        load_sample(arena, &(PtxSample){body, .module = TILE, WARPGROUP}, &(Error){0});
    assert_non_null(spec);
    Simulation simulation = {arena, spec};
    simulate(&simulation);
    assert_string_equal(simulation_verdict(&simulation), "");
    bool has = false;
    array_each (note, &spec->notes)
        has |= strstr(*note, words) != NULL;
    array_each (note, &simulation.report.notes)
        has |= strstr(*note, words) != NULL;
    sim_run_free(simulation.run);
    arena_free(arena);
    return has;
}

static void fences_that_compilers_omit_are_notes(void **state) {
    (void)state;
#define SCALE "add.f32 %f3, %f3, %f3;"
#define AGAIN WGMMA(1) COMMIT WAIT(0) USE
    assert_true(has_note(FILL PUBLISH PRODUCT FENCE SCALE AGAIN, "after the last wgmma.fence"));
    assert_false(has_note(FILL PUBLISH PRODUCT SCALE FENCE AGAIN, "wgmma.fence"));
#define FETCH                                                                                      \
    FILL "mad.wide.u32 %d1, %t, 4, %x; @%p0 fence.proxy.async;"                                    \
         "@%p0 cp.async.ca.shared.global [%r1], [%d1], 4; cp.async.wait_all;"
    assert_true(has_note(FETCH "bar.sync 0;" FENCE PRODUCT, "between a cp.async to tile"));
    assert_false(has_note(FETCH PUBLISH PRODUCT, "proxy fence"));
}

#define MMA(a)                                                                                     \
    "mov.b32 %r0, 0x3c003c00; mov.f32 %f4, 0f00000000;"                                            \
    "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%f0, %f1, %f2, %f3}, {%r0, " a "}, {%r0},"  \
    "{%f4, %f4, %f4, %f4};"

static void an_mma_needs_its_whole_warp_and_only_its_own_rows(void **state) {
    (void)state;
    CHECK_PTX(
        {MMA("%r9") "cvt.rzi.s32.f32 %v, %f0;", "8"}, {MMA("%r9") USE, NULL, "uninitialized"},
        {"setp.eq.u32 %p0, %t, 3; @%p0 ret;" MMA("%r0") USE, NULL, "deadlock", "as one"},
        {"mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%d0, %d1}, {%d2}, {%d3}, {%d4, %d5};",
         NULL, "refused", "mma.sync"});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wgmma_has_its_registers_until_a_wait_covers_it),
        cmocka_unit_test(a_wgmma_has_its_shared_factors_as_long),
        cmocka_unit_test(each_warp_reads_its_own_rows_of_a),
        cmocka_unit_test(a_wait_shows_that_the_whole_warpgroup_had_come),
        cmocka_unit_test(a_wait_orders_no_store_of_another_warp),
        cmocka_unit_test(a_block_must_not_end_with_one_in_flight),
        cmocka_unit_test(a_wgmma_needs_a_fence_before_it),
        cmocka_unit_test(fences_that_compilers_omit_are_notes),
        cmocka_unit_test(an_mma_needs_its_whole_warp_and_only_its_own_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
