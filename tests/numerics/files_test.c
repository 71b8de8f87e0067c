// --load, --save and --compare, on files that NumPy wrote.
#include <stdio.h>
#include <stdlib.h>

#include "sim/data/npy.h"
#include "tests/numerics/trial.h"

#define SAMPLES "tests/numerics/npy/"

static Trial *loading(const char *type, const char *size, const char *file) {
    Trial *trial = trial_load("buffers:\n"
                              "  x: {type: %s, size: %s}\n"
                              "  y: {type: %s, size: 1}\n"
                              "launch: {grid: 1, block: 1}\n"
                              "kernel: y[0] = x[0];\n",
                              type, size, type);
    array_push(trial->arena, &trial->options.loads,
               {"x", arena_format(trial->arena, SAMPLES "%s", file)});
    return trial_run(trial);
}

static void files_load_as_numpy_writes_them(void **state) {
    (void)state;
    static const struct {
        const char *file, *type, *size;
        int count;
    } files[] = {
        {"float32.npy", "float", "[2, 3]", 6},    {"float32.npy", "float", "6", 6},
        {"float32.npy", "float", "[2, 1, 3]", 6}, {"float16.npy", "half", "[2, 3]", 6},
        {"big_endian.npy", "int", "[2, 3]", 6},   {"column_major.npy", "int16_t", "[2, 3, 4]", 24},
        {"bfloat16.npy", "bf16", "[2, 3]", 6},    {"e4m3.npy", "fp8_e4m3", "[2, 3]", 6},
        {"e5m2.npy", "fp8_e5m2", "[2, 3]", 6},    {"bool.npy", "bool", "2", 2},
        {"scalar.npy", "double", "1", 1},         {"version3.npy", "uint64_t", "[2, 3]", 6},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        Trial *trial = loading(files[i].type, files[i].size, files[i].file);
        assert_verdict(trial, VERDICT_OK);
        for (int element = 0; element < files[i].count; element++)
            assert_true(number_double(trial->spec->buffers.items[0].type,
                                      trial_element(trial, "x", element)) == element);
        trial_free(trial);
    }
}

static void an_unfit_file_is_refused_with_the_cause(void **state) {
    (void)state;
    static const char *const refusals[][4] = {
        {"float32.npy", "double", "6", "it holds float32, but the type of x is double"},
        {"float16.npy", "bf16", "6", "void16 or a view as uint16"},
        {"e5m2.npy", "fp8_e4m3", "6", "it holds float8"},
        {"float32.npy", "float", "[3, 2]", "(2, 3), but in this case the shape of x is (3, 2)"},
        {"float32.npy", "float", "7", "the shape of x is (7,)"},
        {"complex.npy", "float", "12", "not integers, real numbers or booleans"},
        {"records.npy", "float", "6", "records"},
        {"archive.npz", "float", "6", "use numpy.save"},
        {"make.py", "float", "6", "not a .npy file"},
        {"absent.npy", "float", "6", "No such file"},
        {"", "float", "6", "not a regular file"},
    };
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        Trial *trial = loading(refusals[i][1], refusals[i][2], refusals[i][0]);
        assert_verdict(trial, VERDICT_ERROR);
        assert_says(trial, refusals[i][3]);
        trial_free(trial);
    }
}

static void a_wrong_shape_comes_with_the_case_that_fits(void **state) {
    (void)state;
    Trial *trial = trial_load("params: {m: {min: 1, max: 9}, n: {min: 1, max: 9}}\n"
                              "buffers: {x: {type: float, size: [m, n]}}\n"
                              "launch: {grid: 1, block: 1}\nkernel: return;\n"
                              "cases: [{m: 1, n: 1}]\n");
    array_push(trial->arena, &trial->options.loads, {"x", SAMPLES "float32.npy"});
    assert_says(trial_run(trial), "; try --set m=2 --set n=3");
    trial_free(trial);
}

static void ranks_are_the_first_axis_or_share_the_file(void **state) {
    (void)state;
    static const char *const buffers[] = {"size: 3, expect: 3 * rankIdx + i",
                                          "size: [2, 3], expect: i"};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        Trial *trial = trial_load("ranks: 2\nbuffers: {x: {type: float, %s}}\n"
                                  "launch: {grid: 1, block: 1}\nkernel: return;\n",
                                  buffers[i]);
        array_push(trial->arena, &trial->options.loads, {"x", SAMPLES "float32.npy"});
        array_push(trial->arena, &trial->options.compares, {"x", SAMPLES "float32.npy"});
        assert_verdict(trial_run(trial), VERDICT_OK);
        assert_says(trial, "matches the simulator's x");
        trial_free(trial);
    }
}

static Bytes read_file(Arena *arena, const char *path) {
    enum { ROOM = 1024 };
    char *bytes = arena_array(arena, char, ROOM);
    FILE *file = fopen(path, "rbe");
    assert_non_null(file);
    size_t size = fread(bytes, 1, ROOM, file);
    assert_int_equal(fclose(file), 0);
    return (Bytes){bytes, size};
}

static void a_file_that_is_cut_short_is_refused(void **state) {
    (void)state;
    Arena *arena = arena_new();
    Bytes whole = read_file(arena, SAMPLES "float32.npy");
    NpyArray array;
    for (size_t size = 1; size <= whole.size + 1; size++) {
        void *exact = memcpy(malloc(size), whole.start, size); // so that ASan sees an overrun
        assert_int_equal(npy_parse(arena, exact, size, &array) == NULL, size == whole.size);
        free(exact);
    }
    arena_free(arena);
}

static Trial *counting_kernel(const char *value) {
    return trial_load("buffers:\n"
                      "  y: {type: float, size: [2, 3]}\n"
                      "launch: {grid: 2, block: 3}\n"
                      "kernel: |\n"
                      "  int at = blockIdx.x * 3 + threadIdx.x;\n"
                      "  %s;\n",
                      value);
}

static void a_saved_file_is_the_one_that_numpy_writes(void **state) {
    (void)state;
    char folder[] = P_tmpdir "/sliceproof-save-XXXXXX";
    assert_non_null(mkdtemp(folder));
    Trial *trial = trial_run(counting_kernel("y[at] = at"));
    const char *inner = arena_format(trial->arena, "%s/new", folder);
    const char *path = arena_format(trial->arena, "%s/y.npy", inner);
    assert_true(sim_save(trial->run, inner, &trial->report));
    Bytes ours = read_file(trial->arena, path);
    Bytes theirs = read_file(trial->arena, SAMPLES "float32.npy");
    assert_int_equal(ours.size, theirs.size);
    assert_memory_equal(ours.start, theirs.start, ours.size);

    assert_false(sim_save(trial->run, path, &trial->report));
    assert_says(trial, "Not a directory");
    assert_int_equal(remove(path), 0);
    assert_int_equal(remove(inner), 0);
    assert_int_equal(remove(folder), 0);
    trial_free(trial);
}

static Trial *comparing(const char *buffer, const char *statement) {
    Trial *trial = counting_kernel(statement);
    array_push(trial->arena, &trial->options.compares, {buffer, SAMPLES "float32.npy"});
    return trial_run(trial);
}

static void a_comparison_names_who_owns_the_elements_that_differ(void **state) {
    (void)state;
    Trial *trial = comparing("y", "y[at] = blockIdx.x == 1 ? 100 * at : at");
    assert_says(trial, "3 of 6 elements of y differ in " SAMPLES "float32.npy");
    assert_says(trial, "y[1, 0] is 3, simulated 300");
    assert_says(trial, "all their writers have blockIdx.x = 1");
    trial_free(trial);
}

static void a_comparison_leaves_out_what_the_kernel_never_writes(void **state) {
    (void)state;
    Trial *trial = comparing("y", "if (at % 2) y[at] = at");
    assert_verdict(trial, VERDICT_OK);
    assert_says(trial, "were not compared");
    assert_non_null(report_find(&trial->report, CHECK_RESULT, "y", STATUS_PASSED));
    trial_free(trial);
}

static void a_misspelt_buffer_is_an_error(void **state) {
    (void)state;
    Trial *trial = comparing("yy", "y[at] = at");
    assert_says(trial, "there is no such buffer");
    trial_free(trial);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_load_as_numpy_writes_them),
        cmocka_unit_test(an_unfit_file_is_refused_with_the_cause),
        cmocka_unit_test(a_wrong_shape_comes_with_the_case_that_fits),
        cmocka_unit_test(ranks_are_the_first_axis_or_share_the_file),
        cmocka_unit_test(a_file_that_is_cut_short_is_refused),
        cmocka_unit_test(a_saved_file_is_the_one_that_numpy_writes),
        cmocka_unit_test(a_comparison_names_who_owns_the_elements_that_differ),
        cmocka_unit_test(a_comparison_leaves_out_what_the_kernel_never_writes),
        cmocka_unit_test(a_misspelt_buffer_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
