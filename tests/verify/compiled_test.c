// What only PTX can say: tensor maps, multicasts, cp.async and rotated loops. Each kernel in
// compiled/ is held to twins that differ from it in a few words.
#include <stdlib.h>
#include <unistd.h>

#include "tests/verify/fixture.h"

typedef struct Twin {
    const char *old, *new; // in the PTX or in the spec
    Check check;
    int64_t params[2]; // the smallest that break it
} Twin;

static const char *edited(Arena *arena, const char *name, const char *suffix, const Twin *twin,
                          unsigned *edits) {
    const char *text =
        file_text(arena, arena_format(arena, "tests/verify/compiled/%s.%s", name, suffix));
    const char *at = twin ? strstr(text, twin->old) : NULL;
    *edits += at != NULL;
    return at ? arena_format(arena, "%.*s%s%s", (int)(at - text), text, twin->new,
                             at + strlen(twin->old))
              : text;
}

static Report report_on(Arena *arena, const char *name, const Twin *twin, const Spec **spec) {
    char folder[] = "/tmp/sliceproof-twin-XXXXXX";
    assert_non_null(mkdtemp(folder));
    Error error = {0};
    unsigned edits = 0;
    const char *path = arena_format(arena, "%s/%s.ptx", folder, name);
    const char *ptx = edited(arena, name, "ptx", twin, &edits),
               *yaml = edited(arena, name, "yaml", twin, &edits);
    assert_int_equal(edits, twin != NULL);
    assert_true(file_write(arena, path, ptx, strlen(ptx), &error));
    const Spec *outline = spec_parse(
        arena, source_from_text(arena, path_beside(arena, path, "test.yaml"), yaml, strlen(yaml)),
        &(LoadOptions){0}, &error);
    SpecList specs =
        outline ? spec_for_proof(arena, outline, &(Control){0}, &error) : (SpecList){0};
    unlink(path);
    rmdir(folder);
    Report report = {.arena = arena};
    if (specs.count != 1)
        fail_msg("%s", error.message);
    else
        verify_symbolically(*spec = specs.items[0], &(VerifyOptions){0}, &report);
    return report;
}

static void assert_proved(Arena *arena, const char *name, const Twin *twin) {
    const Spec *spec = NULL;
    Report report = report_on(arena, name, twin, &spec);
    if (report_verdict(&report) != VERDICT_OK)
        fail_msg("%s:\n%s", twin ? twin->new : name, report_text(spec, &report));
}

static void boxes_are_clipped_to_their_tensor(void **state) {
    static const Twin twins[] = {
        {"%row, %row, 8", "%row, %row, 7", CHECK_OVERLAP, {9, 4}},
        {"%col, %col, 16", "%col, %col, 20", CHECK_COVERAGE, {1, 20}},
        {"size: [cols, rows]", "size: [cols, rows + 1]", CHECK_BOUNDS, {1, 4}},
        {"size: [cols, rows]", "size: [cols, 'min(rows, 50)']", CHECK_COVERAGE, {51, 4}},
        {"[4 * cols]", "[4 * cols + 16]", CHECK_BOUNDS, {2, 4}},
        {"box: [16, 8]", "box: [16, 9]", CHECK_BOUNDS, {1, 4}},
        {"ceil_div(rows, 8)", "max(rows / 8, 1)", CHECK_COVERAGE, {9, 4}},
    };
    assert_proved(*state, "boxes", NULL);
    for (const Twin *twin = twins; twin < twins + COUNT_OF(twins); twin++) {
        const Spec *spec = NULL;
        Report report = report_on(*state, "boxes", twin, &spec);
        const Finding *finding = expect_finding(spec, &report, twin->check, STATUS_VIOLATED);
        if (memcmp(finding->at->params, twin->params, sizeof twin->params) != 0)
            fail_msg("%s:\n%s", twin->new, report_text(spec, &report));
    }
}

static void a_copied_index_is_an_entry_of_its_table(void **state) {
    static const char WAIT[] = "cp.async.wait_group 0; bar.sync 0;";
    static const Twin twins[] = {
        {.old = WAIT, "cp.async.wait_group 1; bar.sync 0;"},
        {.old = WAIT, "cp.async.wait_group 0;"},
        {.old = WAIT, "bar.sync 0; cp.async.wait_group 0;"},
        {.old = "cp.async.commit_group;", ""},
        {.old = "%copies, %lane, 0", "%copies, %t, 0"},
        {.old = "%place, 4, %rows", "%place, 4, %other"},
        {.old = "// the next", "st.shared.u8 [%slot + 3], %t;"},
        {.old = "ld.shared.u32 %row, [%slot]", "ld.shared.u32 %row, [%slot + 4]"},
        {.old = "selp.b32 %size, 4, 0", "selp.b32 %size, 1, 0"},
        {.old = "max: n - 1", "max: n"},
    };
    assert_proved(*state, "staged", NULL);
    assert_proved(
        *state, "staged",
        &(Twin){.old = WAIT, "cp.async.commit_group; cp.async.wait_group 1; bar.sync 0;"});
    for (const Twin *twin = twins; twin < twins + COUNT_OF(twins); twin++) {
        const Spec *spec = NULL;
        Report report = report_on(*state, "staged", twin, &spec);
        if (report_find(&report, CHECK_BOUNDS, "y", STATUS_PROVED))
            fail_msg("proved with `%s` for `%s`", twin->new, twin->old);
    }
}

static void a_multicast_must_stay_in_its_cluster(void **state) {
    const Spec *spec = NULL;
    Report report = report_on(*state, "multicast", NULL, &spec);
    const Finding *finding = expect_finding(spec, &report, CHECK_BOUNDS, STATUS_VIOLATED);
    assert_int_equal(finding->at->params[0], 4);
    assert_mentions(finding->message, "block 2 of a cluster of 2");
}

static void a_rotated_loop_leaves_its_values(void **state) {
    const Spec *spec = NULL;
    assert_proved(*state, "remainder", NULL);
    Report report =
        report_on(*state, "remainder", &(Twin){.old = "u8 [%to]", "u8 [%to + 1]"}, &spec);
    assert_int_equal(expect_finding(spec, &report, CHECK_BOUNDS, STATUS_VIOLATED)->at->params[0],
                     3);
}

static void an_array_is_aligned_as_the_sizes_of_the_others_are(void **state) {
    const Spec *spec = NULL;
    Report report = report_on(*state, "remainder", &(Twin){.old = "other[24]", "other[20]"}, &spec);
    expect_finding(spec, &report, CHECK_ALIGNMENT, STATUS_VIOLATED);
}

int main(void) {
    setenv("PATH", "", true); // ptxas would take most of the time
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(boxes_are_clipped_to_their_tensor),
        cmocka_unit_test(a_copied_index_is_an_entry_of_its_table),
        cmocka_unit_test(a_multicast_must_stay_in_its_cluster),
        cmocka_unit_test(a_rotated_loop_leaves_its_values),
        cmocka_unit_test(an_array_is_aligned_as_the_sizes_of_the_others_are),
    };
    return cmocka_run_group_tests(tests, arena_setup, arena_teardown);
}
