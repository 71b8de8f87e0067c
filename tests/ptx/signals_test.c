// What a signal orders: its scope, its phase, and the work that it stands for.
#include "tests/ptx/kernels.h"

#define SHARED ".shared .align 256 .b8 tile[512]; .shared .align 8 .b8 bar[8];"
#define PAIR "grid: 2, block: 64, cluster: 2"
#define CLUSTER_SYNC "barrier.cluster.arrive; barrier.cluster.wait;"
// %p0 holds in thread 0 and %p1 in block 1. %r1 is the thread's word of its own tile, %r2 that of
// block 0's tile, and %r3 is block 0's barrier.
#define START(arrivals)                                                                            \
    "setp.eq.u32 %p0, %t, 0; mov.u32 %r0, %ctaid.x; setp.eq.u32 %p1, %r0, 1; mov.u32 %r0, tile;"   \
    "mad.lo.u32 %r1, %t, 4, %r0; mapa.shared::cluster.u32 %r2, %r1, 0; mov.u32 %r3, bar;"          \
    "mapa.shared::cluster.u32 %r3, %r3, 0; @%p0 mbarrier.init.shared.b64 [bar], " #arrivals        \
    ";" CLUSTER_SYNC
#define WAIT(how) "W: mbarrier.try_wait.parity" how ".shared.b64 %p2, [bar], 0; @!%p2 bra W;"
#define SEND "@%p1 st.shared::cluster.u32 [%r2], %t;"
#define READ "ld.shared.u32 %v, [%r1];"
#define FENCE "fence.acq_rel.cluster;"

#define ARRIVE_AND_END(how) "@%p1 mbarrier.arrive" how ".shared::cluster.b64 _, [%r3]; @%p1 exit;"
#define RELEASE ".release.cluster"
#define ACQUIRE ".acquire.cluster"

static void an_mbarrier_orders_blocks_only_with_the_scope_of_the_cluster(void **state) {
    (void)state;
    static const struct {
        const char *signal;
        bool orders;
    } samples[] = {
        {ARRIVE_AND_END(RELEASE) WAIT(ACQUIRE), true},
        {FENCE ARRIVE_AND_END("") WAIT("") FENCE, true},
        {ARRIVE_AND_END("") WAIT(ACQUIRE), false},
        {ARRIVE_AND_END(RELEASE) WAIT(""), false},
        {"fence.acq_rel.cta;" ARRIVE_AND_END("") WAIT(ACQUIRE), false},
        {ARRIVE_AND_END(RELEASE) FENCE WAIT(""), false},
    };
    for (size_t at = 0; at < COUNT_OF(samples); at++) {
        Arena *arena = arena_new();
        const char *body = arena_format(arena, "%s%s%s", START(64) SEND, samples[at].signal, READ);
        if (samples[at].orders)
            CHECK_PTX({body, "i", NULL, NULL, SHARED, PAIR});
        else
            CHECK_PTX({body, NULL, "race", "the default scope is .cta", SHARED, PAIR});
        arena_free(arena);
    }
}

static void a_flag_elsewhere_does_not_excuse_the_scope(void **state) {
    (void)state;
    CHECK_PTX(
        {START(64) "mad.wide.u32 %d0, %t, 4, %y; @%p1 st.global.u32 [%d0], 99;" ARRIVE_AND_END("")
             WAIT("") "ld.volatile.global.u32 %v, [%x];",
         NULL, "race", "the default scope is .cta", SHARED, PAIR});
}

// This is how a pipeline that multicasts hands a stage back.
static void an_arrival_of_any_scope_shows_that_a_load_is_over(void **state) {
    (void)state;
    CHECK_PTX({START(64) "st.shared.u32 [%r1], 1;" CLUSTER_SYNC
                         "@%p1 ld.shared::cluster.u32 %v, [%r2];" ARRIVE_AND_END("")
                             WAIT("") "st.shared.u32 [%r1], %t;" READ,
               "i", NULL, NULL, SHARED, PAIR});
}

#define MEET_RELAXED "barrier.cluster.arrive.relaxed; barrier.cluster.wait; @%p1 exit;"

static void a_relaxed_cluster_barrier_carries_only_what_a_fence_released(void **state) {
    (void)state;
    CHECK_PTX({START(1) SEND MEET_RELAXED READ, NULL, "race", "drop .relaxed", SHARED, PAIR},
              {START(1) SEND FENCE MEET_RELAXED READ, "i", NULL, NULL, SHARED, PAIR},
              {START(1) FENCE SEND MEET_RELAXED READ, NULL, "race", "drop .relaxed", SHARED, PAIR},
              {START(1) "st.shared.u32 [%r1], %t; fence.release.sync_restrict::shared::cta.cluster;"
                        "barrier.cluster.arrive.relaxed; barrier.cluster.wait;"
                        "ld.shared::cluster.u32 %v, [%r2];" CLUSTER_SYNC "@%p1 exit;",
               "i", "race? deadlock?", "is restricted", SHARED, PAIR});
}

#define EXPECT "mbarrier.expect_tx.shared.b64 [bar], 256;"
#define ARRIVE "mbarrier.arrive.shared.b64 _, [bar];"
#define BULK_COPY(to, barrier)                                                                     \
    "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [" to "], [%x], 256, "      \
    "[" barrier "];"
// Thread 0 expects the bytes and copies them, and thread 32 arrives.
#define EXPECT_THEN_ARRIVE(between)                                                                \
    START(1)                                                                                       \
    "setp.eq.u32 %p3, %t, 32; @%p0 " EXPECT between "@%p3 " ARRIVE                                 \
    "@%p0 " BULK_COPY("tile", "bar") WAIT("") READ

static void an_arrival_must_follow_what_adds_to_a_phase(void **state) {
    (void)state;
    CHECK_PTX({EXPECT_THEN_ARRIVE("bar.sync 0;"), "i - 32", .module = SHARED},
              {EXPECT_THEN_ARRIVE(""), NULL, "race", .module = SHARED});
}

static void the_bytes_of_all_threads_must_fit_the_count(void **state) {
    (void)state;
#define EXPECT_AND_RETURN(bytes)                                                                   \
    START(1)                                                                                       \
    "mbarrier.expect_tx.shared.b64 [bar], " #bytes "; bar.sync 0;"                                 \
    "mbarrier.complete_tx.shared.b64 [bar], " #bytes "; bar.sync 0; @%p0 " ARRIVE WAIT("") "exit;"
    CHECK_PTX({EXPECT_AND_RETURN(1024), .module = SHARED},
              {EXPECT_AND_RETURN(32768), NULL, "deadlock", "at most 1048575 bytes", SHARED});
}

static void the_mbarrier_of_a_copy_lies_where_it_writes(void **state) {
    (void)state;
#define COPY_FOR_BLOCK_0(to)                                                                       \
    START(1)                                                                                       \
    "and.pred %p3, %p0, %p1; @%p3 " BULK_COPY(to, "%r3") "@%p1 bra END;"                           \
                                                         "@%p0 " EXPECT "@%p0 " ARRIVE WAIT(       \
                                                             "") "END:" CLUSTER_SYNC "exit;"
    CHECK_PTX({COPY_FOR_BLOCK_0("%r2"), NULL, NULL, NULL, SHARED, PAIR},
              {COPY_FOR_BLOCK_0("tile"), NULL, "deadlock", "must lie in the block", SHARED, PAIR});
}

static void a_block_outlives_the_registers_that_are_sent_to_it(void **state) {
    (void)state;
#define SEND_ASYNC                                                                                 \
    START(1)                                                                                       \
    "@%p1 st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 [%r2], %t, [%r3];"             \
    "@%p1 exit; @%p0 " EXPECT "@%p0 " ARRIVE
    CHECK_PTX({SEND_ASYNC WAIT("") READ, "i", NULL, NULL, SHARED, PAIR},
              {SEND_ASYNC "exit;", NULL, "race", "end", SHARED, PAIR});
}

static void the_completion_of_a_copy_releases_no_store(void **state) {
    (void)state;
#define STORE "st.shared.u32 [%r1+256], %t;"
#define READ_OTHER "xor.b32 %r1, %r1, 128; ld.shared.u32 %v, [%r1+256];"
#define AFTER_COPIES(how) "cp.async.mbarrier.arrive" how ".shared.b64 [bar];"
    CHECK_PTX(
        {START(64) STORE AFTER_COPIES("") ARRIVE WAIT("") READ_OTHER, "i ^ 32", .module = SHARED},
        {START(64) STORE AFTER_COPIES(".noinc") WAIT("") READ_OTHER, NULL, "race",
         "completion of a copy", SHARED},
        {START(64) STORE AFTER_COPIES(".noinc") "setp.lt.u32 %p3, %t, 32; @%p3 exit;" WAIT("")
             READ_OTHER,
         NULL, "race", "completion of a copy", SHARED},
        {START(1) "@%p0 " EXPECT "@%p0 " ARRIVE "@%p0 " STORE "@%p0 " BULK_COPY("tile", "bar")
             WAIT("") "ld.shared.u32 %v, [tile+256];",
         NULL, "race", "completion of a copy", SHARED});
}

static void an_arrival_that_must_not_complete_is_held_to_that(void **state) {
    (void)state;
#define NOT_LAST "mbarrier.arrive.noComplete.shared.b64 %d0, [bar], 1;"
    CHECK_PTX({START(128) NOT_LAST ARRIVE WAIT("") "exit;", .module = SHARED},
              {START(128) ARRIVE NOT_LAST WAIT("") "exit;", NULL, "deadlock", "completes its phase",
               SHARED});
}

static void a_relaxed_barrier_shows_an_init_only_behind_its_fence(void **state) {
    (void)state;
#define INIT_FENCE "fence.mbarrier_init.release.cluster;"
#define SET_UP_ANEW(before, after)                                                                 \
    START(1)                                                                                       \
    "@%p0 mbarrier.init.shared.b64 [bar], 64;" before "barrier.cluster.arrive.relaxed;" after      \
    "barrier.cluster.wait;" ARRIVE_AND_END("") WAIT("") "exit;"
    CHECK_PTX({SET_UP_ANEW("@%p0 " INIT_FENCE, ""), NULL, NULL, NULL, SHARED, PAIR},
              {SET_UP_ANEW(FENCE, ""), NULL, NULL, NULL, SHARED, PAIR},
              {SET_UP_ANEW("", ""), NULL, "race", "fence.mbarrier_init", SHARED, PAIR},
              {SET_UP_ANEW("@!%p0 " INIT_FENCE, ""), NULL, "race", NULL, SHARED, PAIR},
              {SET_UP_ANEW("", INIT_FENCE), NULL, "race", NULL, SHARED, PAIR});
}

static void only_shared_cluster_reaches_another_block(void **state) {
    (void)state;
#define USE_BLOCK_0(use) START(64) use CLUSTER_SYNC "exit;"
#define TEST_SPACE(space)                                                                          \
    START(1)                                                                                       \
    "@%p1 exit; mov.u64 %d0, tile; cvta.shared.u64 %d0, %d0; and.b32 %r4, %t, 1;"                  \
    "mapa.u64 %d0, %d0, %r4; isspacep" space " %p3, %d0; selp.u32 %v, 1, 0, %p3;"
    CHECK_PTX({TEST_SPACE(".shared"), "1 - i % 2", NULL, NULL, SHARED, PAIR},
              {TEST_SPACE(".shared::cluster"), "1", NULL, NULL, SHARED, PAIR});
#define GENERIC "cvt.u64.u32 %d0, %r3; cvta.shared::cluster.u64 %d0, %d0;"
    CHECK_PTX(
        {USE_BLOCK_0(GENERIC "@%p1 mbarrier.arrive.b64 _, [%d0];"), NULL, NULL, NULL, SHARED, PAIR},
        {USE_BLOCK_0(GENERIC "@%p1 mbarrier.arrive.b64 %d1, [%d0];"), NULL, "bounds", "its own",
         SHARED, PAIR},
        {USE_BLOCK_0(GENERIC "and.pred %p3, %p0, %p1; @%p3 mbarrier.inval.b64 [%d0];"), NULL,
         "bounds", "its own", SHARED, PAIR},
        {USE_BLOCK_0("@!%p1 st.shared.u32 [%r2], 1;"), NULL, NULL, NULL, SHARED, PAIR},
        {USE_BLOCK_0("@%p1 st.shared.u32 [%r2], 1;"), NULL, "bounds", "its own", SHARED, PAIR},
        {USE_BLOCK_0("@%p1 mbarrier.arrive.shared::cta.b64 _, [%r3];"), NULL, "bounds", "its own",
         SHARED, PAIR});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_mbarrier_orders_blocks_only_with_the_scope_of_the_cluster),
        cmocka_unit_test(a_flag_elsewhere_does_not_excuse_the_scope),
        cmocka_unit_test(an_arrival_of_any_scope_shows_that_a_load_is_over),
        cmocka_unit_test(a_relaxed_cluster_barrier_carries_only_what_a_fence_released),
        cmocka_unit_test(an_arrival_must_follow_what_adds_to_a_phase),
        cmocka_unit_test(the_bytes_of_all_threads_must_fit_the_count),
        cmocka_unit_test(the_mbarrier_of_a_copy_lies_where_it_writes),
        cmocka_unit_test(a_block_outlives_the_registers_that_are_sent_to_it),
        cmocka_unit_test(the_completion_of_a_copy_releases_no_store),
        cmocka_unit_test(an_arrival_that_must_not_complete_is_held_to_that),
        cmocka_unit_test(a_relaxed_barrier_shows_an_init_only_behind_its_fence),
        cmocka_unit_test(only_shared_cluster_reaches_another_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
