// The generated CUDA compiles. This needs NVRTC, but no device.
#include <stdio.h>

#include "tests/gpu/support.h"
#include "tests/seeds.h"

static Report compile(Arena *arena, const Spec *spec) {
    Report report = {.arena = arena};
    gpu_compile(spec, first_case(spec), &report);
    return report;
}

static void compiles_cleanly(Arena *arena, const char *path) {
    Report report = compile(arena, load_spec(arena, path));
    if (report.error.message || report.notes.count)
        fail_msg("%s: %s", path, report.notes.count ? report.notes.items[0] : report.error.message);
}

static void is_emitted(Arena *arena, const char *path) {
    const Spec *spec = load_spec(arena, path);
    assert_contains(gpu_emit(spec, first_case(spec), &(Report){.arena = arena}), "checked");
}

// The other specs of arithmetic differ only in their type. NVRTC is slow on ASan's heap, and none
// of its code is sanitized.
static void every_feature_compiles(void **state) {
    each_file(*state, "tests/gpu/specs/{arithmetic_bf16,atomics,[!a]*}.yaml",
              SEED_DIVISOR > 1 ? is_emitted : compiles_cleanly);
}

static void setmaxnreg_survives_the_checks(void **state) {
    each_file(*state, "specs/warps/ring_release_fixed.yaml", compiles_cleanly);
}

static void the_users_own_kernel_compiles(void **state) {
    compiles_cleanly(*state, "specs/source/source_kernel_fixed.yaml");
    const Spec *spec = load_spec(*state, "specs/source/source_kernel_fixed.yaml");
    Compiled compiled =
        compiler_run(*state, native_source(*state, first_point(*state, spec)), 90, &(Control){0});
    assert_contains(compiled.symbol, "scale_rows_fixedILi2E");
}

static void an_instruction_that_the_target_lacks_is_named(void **state) {
    Report report = compile(*state, parse_spec(*state, "spec: 1\n"
                                                       "target: sm_80\n"
                                                       "buffers: {y: {type: fp8_e4m3, size: 32}}\n"
                                                       "launch: {grid: 1, block: 32}\n"
                                                       "kernel: y[teamIdx] = 1.5f * teamIdx;\n"));
    assert_contains(report.error.message, "sm_80");
    assert_contains(report.error.message, "e4m3");
}

// No NVRTC has this architecture.
static void a_target_that_nvrtc_lacks_is_skipped(void **state) {
    Spec spec =
        *parse_spec(*state, "spec: 1\ntarget: [sm_70, sm_90]\nlaunch: {grid: 1, block: 1}\n");
    Target ancient = *spec.targets.items[0];
    ancient.architecture = 20;
    spec.targets.items[0] = &ancient;
    assert_null(compile(*state, &spec).skipped);
    spec.targets.count = 1;
    Report report = compile(*state, &spec);
    assert_contains(report.skipped, "sm_20");
    assert_null(report.error.message);
}

static void dropped_setmaxnreg_is_noticed_every_time(void **state) {
    CudaSource source = {"extern \"C\" __global__ void kernel() {\n"
                         "    asm volatile(\"setmaxnreg.inc.sync.aligned.u32 232;\");\n"
                         "}\n",
                         .is_specific = true};
    for (int time = 0; time < 2; time++)
        assert_contains(compiler_run(*state, source, 90, &(Control){0}).dropped, "setmaxnreg");
}

static void compiling_stops_when_the_time_is_over(void **state) {
    CudaSource source = {.text = "__global__ void late() {}"};
    assert_contains(compiler_run(*state, source, 90, &(Control){.deadline = 1e-9}).failure,
                    "time ran out");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_feature_compiles),
        cmocka_unit_test(setmaxnreg_survives_the_checks),
        cmocka_unit_test(the_users_own_kernel_compiles),
        cmocka_unit_test(an_instruction_that_the_target_lacks_is_named),
        cmocka_unit_test(a_target_that_nvrtc_lacks_is_skipped),
        cmocka_unit_test(compiling_stops_when_the_time_is_over),
        cmocka_unit_test(dropped_setmaxnreg_is_noticed_every_time),
    };
    if (compiler_unavailable()) {
        puts(compiler_unavailable());
        return SKIPPED_STATUS;
    }
    return cmocka_run_group_tests(tests, arena_setup, arena_teardown);
}
