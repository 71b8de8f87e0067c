// Each body in pipelines/ is right, and says which checks are proved of it.
#include <stdio.h>

#include "tests/order/support.h"

enum { MOST_ROWS = 1 << 16, RUN_ROWS = 5, STEP_LIMIT = 1 << 22 };

static Report prove(Arena *arena, const Spec *spec) {
    assert_non_null(spec);
    Report report = {.arena = arena};
    verify_symbolically(spec, &(VerifyOptions){.required = 1U << CHECK_RACE}, &report);
    return report;
}

static Report run(Arena *arena, const Spec *spec) {
    Report report = {.arena = arena};
    simulate_case(NULL, spec, &(Case){.params = (int64_t[]){RUN_ROWS}}, &(Control){0}, STEP_LIMIT,
                  &report);
    return report;
}

static void right_pipelines_are_proved(void **state) {
    Strings paths = files_matching(*state, "tests/order/pipelines/*.ptx");
    unsigned misses = 0;
    array_each (path, &paths) {
        const char *body = file_text(*state, *path);
        const Spec *spec = pipeline_spec(*state, body, MOST_ROWS);
        Report proof = prove(*state, spec), seen = run(*state, spec);
        bool is_right = report_verdict(&seen) == VERDICT_OK;
        for (Check check = 0; check < CHECK_COUNT; check++)
            is_right &= !strstr(header_value(*state, body, "proves"), check_name(check)) ||
                        all_are(&proof, check, STATUS_PROVED);
        if (!is_right)
            printf("%s:\n%s%s", *path, report_text(spec, &proof), report_text(spec, &seen));
        misses += !is_right;
    }
    assert_int_equal(misses, 0);
}

#define WARP_GROUP "// launch: {grid: 1, block: 128}\n// y: init: 0\n"
#define FILL "st.shared.u32 [%own], %ones; fence.proxy.async; bar.sync 0;"

// A run finds each of these faults, though no two statements touch the same bytes.
static void faults_of_one_statement_are_not_proved_away(void **state) {
    static const struct {
        const char *body;
        Check check;
    } faults[] = {
        {WARP_GROUP "@%low wgmma.wait_group.sync.aligned 0; bar.sync 0;", CHECK_DEADLOCK},
        {WARP_GROUP FILL
         "shr.u32 %at, %tile, 4; cvt.u64.u32 %matrix, %at; or.b64 %matrix, %matrix, 0x80000;"
         "wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16"
         "{%f0, %f1, %f2, %f3}, {%ones, %ones, %ones, %ones}, %matrix, 1, 1, 1, 0;"
         "wgmma.commit_group.sync.aligned; @%long st.global.f32 [%to], %f0;"
         "wgmma.wait_group.sync.aligned 0;",
         CHECK_RACE},
        {WARP_GROUP
         "// y_map: strides: [256], box: [128, 2]\nst.shared.u32 [%own+512], %t;" FILL
         "@%first cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%y_map, {0, 0}], [%tile];"
         "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;",
         CHECK_RACE},
        {WARP_GROUP "@%first mbarrier.init.shared.b64 [%full], 128; bar.sync 0;"
                    "st.shared.u32 [%own], %t; cp.async.mbarrier.arrive.noinc.shared.b64 [%full];"
                    "L: mbarrier.try_wait.parity.shared.b64 %p, [%full], 0; @!%p bra L;"
                    "ld.shared.u32 %v, [%other]; st.global.u32 [%to], %v;",
         CHECK_RACE},
        {WARP_GROUP "@%first mbarrier.init.shared.b64 [%full], 128; bar.sync 0;"
                    "mbarrier.arrive.noComplete.shared.b64 %g, [%full], 1;",
         CHECK_DEADLOCK},
        {"// launch: {grid: 2, block: 128, cluster: 2}\n// y: init: 0\n"
         "barrier.cluster.arrive; barrier.cluster.wait; mapa.shared::cluster.u32 %at, %own, 0;"
         "@%second st.shared.u32 [%at], %t; barrier.cluster.arrive; barrier.cluster.wait;",
         CHECK_BOUNDS},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        const Spec *spec = pipeline_spec(*state, faults[i].body, MOST_ROWS);
        Report proof = prove(*state, spec), seen = run(*state, spec);
        expect_finding(spec, &seen, faults[i].check, STATUS_VIOLATED);
        if (all_are(&proof, faults[i].check, STATUS_PROVED))
            fail_msg("%s is proved of %s", check_name(faults[i].check), faults[i].body);
    }
}

static void only_those_at_one_barrier_share_its_vote(void **state) {
    static const char *const bodies[] = {
        WARP_GROUP "setp.lt.u32 %p, %t, 64; selp.u32 %k, 1, 2, %p;"
                   "bar.red.or.pred %p, %k, 64, %first; @%p bar.sync 0; bar.sync 0;",
        WARP_GROUP "vote.sync.any.pred %p, %first, -1; @%p bar.sync 0; bar.sync 0;"};
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        const Spec *spec = pipeline_spec(*state, bodies[i], MOST_ROWS);
        Report proof = prove(*state, spec), seen = run(*state, spec);
        expect_finding(spec, &seen, CHECK_DEADLOCK, STATUS_VIOLATED);
        assert_false(all_are(&proof, CHECK_DEADLOCK, STATUS_PROVED));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(right_pipelines_are_proved),
        cmocka_unit_test(only_those_at_one_barrier_share_its_vote),
        cmocka_unit_test(faults_of_one_statement_are_not_proved_away)};
    return cmocka_run_group_tests(tests, arena_setup, arena_teardown);
}
