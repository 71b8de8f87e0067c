// Recording, as far as it needs no GPU: reading images, and making a spec of a captured launch.
#include <stdlib.h>

#include "gpu/record/image.h"
#include "gpu/record/recording.h"
#include "tests/gpu/support.h"

static const char PTX[] = ".version 8.0\n.target sm_90\n.address_size 64\n"
                          ".global .align 4 .u32 offset = 1;\n"
                          ".visible .entry _Z3addPiPKPKi(.param .u64 y, .param .u64 rows) {\n"
                          ".reg .b32 %r<3>; .reg .b64 %a<2>;\n"
                          "ld.param.u64 %a0, [y]; ld.param.u64 %a1, [rows]; ld.u64 %a1, [%a1+8];\n"
                          "ld.u32 %r0, [%a1]; ld.global.u32 %r1, [offset]; add.s32 %r2, %r0, %r1;\n"
                          "st.u32 [%a0], %r2; ret;\n}\n";

static unsigned char *read_sevens(void *context, const char *name, size_t *size) {
    (void)context;
    *size = strcmp(name, "pair") == 0 ? 2 : 4;
    return strcmp(name, "lost") == 0 ? NULL : memset(calloc(4, 1), 7, 1);
}

static const char *with_values(Arena *arena, const char *ptx, bool is_whole) {
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    assert_int_equal(image_write_with_values(file, ptx, read_sevens, NULL), is_whole);
    fclose(file);
    const char *kept = arena_string(arena, text, size);
    free(text);
    return kept;
}

static void variables_get_their_values_as_initializers(void **state) {
    assert_string_equal(
        with_values(*state,
                    ".visible .const .align 1 .b8 pair[2] = {1, 2}; // x\n.global .f32 one;\n"
                    ".global .u64 to = generic(one);\n.global .u32 lost;",
                    false),
        ".visible .const .align 1 .b8 pair[2] = {0x07,0x00}; // x\n.global .f32 one = 0f00000007;\n"
        ".global .u64 to = generic(one);\n.global .u32 lost;");
}

// Each entry is a header of 64 bytes, with its kind, its sizes and its architecture, and 8 of text.
static void a_fatbin_gives_the_ptx_that_the_device_would_run(void **state) {
    (void)state;
    uint32_t words[4 + 3 * 18] = {0xba55ed50, 1 | 16 << 16, 3 * 72};
    for (uint32_t at = 0; at < 3; at++) {
        uint32_t *entry = words + 4 + (size_t)18 * at;
        memcpy(entry, (uint32_t[]){1, 64, 8, [7] = 80 + 10 * at}, 32);
        entry[16] = 'a' + at;
    }
    bool stays;
    Image image = image_at(words, &stays);
    assert_int_equal(image.size, sizeof words);
    char *ptx = image_ptx(image, 90);
    assert_string_equal(ptx, "b");
    free(ptx);
    assert_null(image_ptx(image, 75));
    for (image.size = 16; image.size < 16 + 72; image.size++)
        assert_null(image_ptx(image, 90));
}

static void put_file(Arena *arena, const char *folder, const char *name, const void *bytes,
                     size_t size) {
    assert_true(
        file_write(arena, arena_format(arena, "%s/%s", folder, name), bytes, size, &(Error){0}));
}

// The kernel reads x[1] through a table, and adds a variable to it.
static const Spec *record(Arena *arena, const char *folder, int32_t result) {
    const uint64_t y = 0x7f0000000000, rows = y + 512, x = y + 1024, table[] = {0, x + 4};
    Capture *capture = arena_make(arena, Capture);
    *capture = (Capture){"_Z3addPiPKPKi",
                         "H100",
                         .architecture = 90,
                         .grid = {1, 1, 1},
                         .block = {1, 1, 1},
                         .parameter_count = 2,
                         .allocation_count = 3,
                         .parameters = {{0, 8}, {8, 8}},
                         .allocations = {{y, 4}, {rows, 16}, {x, 8}}};
    memcpy(capture->arguments, (uint64_t[]){y, rows}, 16);
    const char *ptx = with_values(arena, PTX, true);
    put_file(arena, folder, CAPTURE_PTX_FILE, ptx, strlen(ptx));
    for (int is_after = 0; is_after < 2; is_after++) {
        const char *when = is_after ? "after" : "before";
        put_file(arena, folder, arena_format(arena, "0.%s", when), &(int32_t){is_after * result},
                 4);
        put_file(arena, folder, arena_format(arena, "1.%s", when), table, sizeof table);
        put_file(arena, folder, arena_format(arena, "2.%s", when), (int32_t[]){20, 30}, 8);
    }
    Error error = {0};
    if (!recording_write(arena, &(CapturedLaunch){folder, capture}, folder, &error))
        fail_msg("%s", error.message);
    return load_spec(arena, arena_format(arena, "%s/spec.yaml", folder));
}

static Verdict replay(Arena *arena, const Spec *spec) {
    Report report = {.arena = arena};
    SpecAtCase *point =
        spec_for_case(arena, spec, &(Case){0}, &(Control){.jobs = 1}, &report.error).items;
    if (!point) {
        fail_msg("%s", report.error.message);
        return VERDICT_ERROR;
    }
    SimOptions options = {
        .control.jobs = 1, .loads = spec->recorded_before, .compares = spec->recorded_after};
    sim_run_free(sim_run(point->spec, &point->at, &options, &report));
    assert_null(report.error.message);
    return report_verdict(&report);
}

static Status held_to(Arena *arena, const char *folder, const char *grid) {
    Report report = {.arena = arena};
    const char *text = arena_format(
        arena, "spec: 1\nparams: {n: {min: 1, max: 99}}\nlaunch: {grid: %s, block: 1}\n", grid);
    gpu_check_against(parse_spec(arena, text), folder, &(Control){.jobs = 1}, &report);
    assert_int_equal(report.findings.count, 1);
    return report.findings.items[0]->status;
}

static void a_captured_launch_replays(void **state) {
    char folder[] = "/tmp/sliceproof-record-XXXXXX";
    assert_non_null(mkdtemp(folder));
    assert_int_equal(replay(*state, record(*state, folder, 31)), VERDICT_VIOLATED);
    const Spec *spec = record(*state, folder, 37);
    assert_int_equal(replay(*state, spec), VERDICT_OK);
    assert_int_equal(spec_find_buffer(spec, "argument1")->type, TYPE_I32);
    assert_int_equal(held_to(*state, folder, "n"), STATUS_PASSED);
    assert_int_equal(held_to(*state, folder, "n + 1"), STATUS_VIOLATED);
    recording_remove(folder);
}

// Sixteen threads add 1000 each, and the GPU is said to have ended this many steps from the sum.
static Verdict replay_atomic_sum(Arena *arena, int steps) {
    static const char ptx[] = ".version 8.0\n.target sm_90\n.address_size 64\n"
                              ".visible .entry _Z3sumPf(.param .u64 y) { .reg .b64 %a;\n"
                              "ld.param.u64 %a, [y]; red.add.f32 [%a], 0f447A0000; ret;\n}\n";
    char folder[] = "/tmp/sliceproof-record-XXXXXX";
    assert_non_null(mkdtemp(folder));
    const uint64_t y = 0x7f0000000000;
    Capture *capture = arena_make(arena, Capture);
    *capture = (Capture){"_Z3sumPf",
                         "H100",
                         .architecture = 90,
                         .grid = {2, 1, 1},
                         .block = {8, 1, 1},
                         .parameter_count = 1,
                         .allocation_count = 1,
                         .parameters = {{0, 8}},
                         .allocations = {{y, 4}}};
    memcpy(capture->arguments, &y, sizeof y);
    put_file(arena, folder, CAPTURE_PTX_FILE, ptx, strlen(ptx));
    put_file(arena, folder, "0.before", &(float){0}, 4);
    put_file(arena, folder, "0.after", &(float){16000 + (float)steps / 1024}, 4);
    assert_true(recording_write(arena, &(CapturedLaunch){folder, capture}, folder, &(Error){0}));
    Verdict verdict = replay(arena, load_spec(arena, arena_format(arena, "%s/spec.yaml", folder)));
    recording_remove(folder);
    return verdict;
}

static void an_atomic_sum_may_differ_by_its_order_and_no_more(void **state) {
    assert_int_equal(replay_atomic_sum(*state, 6), VERDICT_OK);
    assert_int_equal(replay_atomic_sum(*state, 10), VERDICT_VIOLATED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variables_get_their_values_as_initializers),
        cmocka_unit_test(a_fatbin_gives_the_ptx_that_the_device_would_run),
        cmocka_unit_test(a_captured_launch_replays),
        cmocka_unit_test(an_atomic_sum_may_differ_by_its_order_and_no_more),
    };
    return cmocka_run_group_tests(tests, arena_setup, arena_teardown);
}
