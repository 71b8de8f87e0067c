// Launches that come from a host function of a CUDA file.
#include "support.h"

// `source` goes on with `more`, which may close it and add keys.
static const char *spec_for(const char *launcher, const char *more) {
    return arena_format(arena,
                        HEAD "params: {n: {min: 0, max: 100}}\n"
                             "buffers: {x: {type: float, size: 200}, y: {type: float, size: 200}}\n"
                             "source:\n  file: launchers.cu\n  launcher: %s\n%s",
                        launcher, more);
}

static SpecAtCaseList runs_at(const char *text, int64_t n, Error *error) {
    Case at = {.params = arena_copy(arena, &n, 1, sizeof n)};
    return spec_for_case(arena, load_text(text), &at, &(Control){0}, error);
}

static SpecAtCase run_at(const char *text, int64_t n) {
    Error error = {0};
    SpecAtCaseList runs = runs_at(text, n, &error);
    if (!runs.count)
        fail_msg("line %u: %s", span_locate(error.span).line, error.message);
    return runs.items[0];
}

static void add_value(Text *text, const Point *point, const Expr *expr) {
    Value value = evaluate(&(Evaluator){point, .variables = point->variables}, expr);
    if (expr->type != TYPE_POINTER) {
        text_add(text, "%s", number_string(arena, expr->type, value.bits));
        return;
    }
    const Buffer *buffer = &point->spec->buffers.items[value.buffer];
    text_add(text, "%s", buffer->is_null ? "null" : buffer->name);
    if (value.bits)
        text_add(text, "+%jd", (intmax_t)value.bits / 4);
}

// As in "kernel<float,4> 2,1,1 32,1,1 0 x y+2 7": the grid, block, shared bytes and arguments.
static const char *launch_at(const char *spec_text, int64_t n) {
    SpecAtCase run = run_at(spec_text, n);
    const Point *point = point_at(run.spec, run.at.params);
    const NativeKernel *native = &run.spec->native;
    if (point->outcome == POINT_SKIPS)
        return "none";
    Text text = {.arena = arena};
    text_add(&text, "%s", native->name);
    array_each (argument, &native->template_arguments) {
        text_add(&text, "%s%s", argument == native->template_arguments.items ? "<" : ",",
                 argument->value ? "" : argument->type_name);
        if (argument->value)
            add_value(&text, point, argument->value);
    }
    text_add(&text, "%s", native->template_arguments.count ? ">" : "");
    for (int field = LAUNCH_GRID; field < LAUNCH_COMPUTE; field++)
        text_add(&text, "%s%jd", field % 3 ? "," : " ", (intmax_t)point->launch[field]);
    text_add(&text, " %jd", (intmax_t)point->launch[LAUNCH_SHARED_BYTES]);
    array_each (argument, &native->arguments) {
        text_add(&text, " ");
        add_value(&text, point, argument->value);
    }
    return text_string(&text);
}

static void assert_launch(const char *launcher, const char *more, int64_t n, const char *wanted) {
    assert_string_equal(launch_at(spec_for(launcher, more), n), wanted);
}

static const char *violations_of(const char *launcher, int64_t n) {
    SpecAtCase run = run_at(spec_for(launcher, ""), n);
    return violations_at(run.spec, run.at.params);
}

// The error must be on the line of the file that holds `code`.
static void assert_unread(const char *text, int64_t n, const char *code, const char *words) {
    Error error = {0};
    assert_int_equal(runs_at(text, n, &error).count, 0);
    assert_holds(error.message, words);
    Location place = span_locate(error.span);
    assert_holds(arena_string(arena, place.line_text, place.line_length), code);
}

static void a_launch_gives_its_shapes_and_arguments(void **state) {
    (void)state;
    assert_launch("shapes", "", 2, "ops::plain 1,2,1 32,4,1 0 x+1 y 2");
    assert_launch("shapes", "", 70, "ops::plain 3,3,1 32,4,1 35 x+35 y 70");
}

static void each_path_has_its_own_kernel(void **state) {
    (void)state;
    assert_launch("deduces", "", 0, "none");
    assert_launch("deduces", "", 9, "ops::tiled<float,1> 1,1,1 9,1,1 0 x y 9 7");
    assert_launch("deduces", "", 10, "ops::twice 1,1,1 10,1,1 0 y 0.5");
    assert_launch("deduces", "", 20, "ops::tiled<float,4> 2,1,1 20,1,1 0 null y 20 1");
}

static void a_switch_falls_through(void **state) {
    (void)state;
    assert_launch("falls_through", "", 1, "ops::twice 1,1,1 112,1,1 0 y 1");
    assert_launch("falls_through", "", 2, "ops::twice 1,1,1 101,1,1 0 y 2");
    assert_launch("falls_through", "", 4, "none");
    assert_launch("falls_through", "", 5, "ops::twice 1,1,1 111,1,1 0 y 5");
}

static void a_lambda_captures_as_in_cpp(void **state) {
    (void)state;
    assert_launch("by_lambda", "", 4, "ops::tiled<float,2> 32,1,1 64,1,1 0 x y 4 7");
    assert_launch("by_lambda", "", 5, "ops::tiled<float,1> 32,1,1 64,1,1 0 x y 5 7");
}

static void a_kernel_may_be_passed_to_a_wrapper(void **state) {
    (void)state;
    assert_launch("wrapped", "", 5, "ops::tiled<float,1> 5,1,1 5,1,1 5 x y 5 3");
    assert_launch("wrapped", "", 52, "ops::tiled<float,8> 2,1,1 32,1,1 16 x y 52 3");
}

static void a_struct_binds_by_its_fields(void **state) {
    (void)state;
    static const char types[] = "  types: {T: float}\n";
    assert_launch("with_struct", types, 5, "ops::tiled<float,4> 9,1,1 6,1,1 0 x y+5 5 7");
    assert_launch("with_struct", "  types: {T: float}\n  arguments: [{n: 2 * n, x: y, y: x + 1}]\n",
                  5, "ops::tiled<float,4> 9,1,1 11,1,1 0 y x+11 10 7");
    assert_launch("with_tensor", "  arguments: [{data: y, extents: [1, n]}, [8, 16]]\n", 5,
                  "ops::twice 5,1,1 16,1,1 0 y 1");
    assert_refused(spec_for("with_tensor", "  arguments: [{data: y}, [8, 16]]\n"), 0,
                   "'extents' is needed here, and the spec does not give it");
    assert_refused(spec_for("with_tensor", "  arguments: [{data: y, size: 1}, [8, 16]]\n"), 7,
                   "for no field of Tensor");
}

static void pointers_may_be_tested_and_moved(void **state) {
    (void)state;
    static const char maybe[] = "  arguments: {x: 'n > 3 ? x : nullptr'}\n";
    assert_launch("optional", maybe, 3, "ops::plain 1,1,1 1,1,1 0 y y 3");
    assert_launch("optional", maybe, 4, "ops::plain 1,1,1 2,1,1 0 x+1 y 4");
    assert_refused(spec_for("on_stream", ""), 0, "does not say how these pointers compare");
}

static void shared_memory_needs_its_own_kernels_attribute(void **state) {
    (void)state;
    assert_string_equal(violations_of("opts_in", 47), "");
    assert_string_equal(violations_of("opts_in", 48), "limits ");
    assert_string_equal(violations_of("opts_in", 70), "");
    assert_string_equal(violations_of("opts_in", 71), "limits ");
}

static void a_proof_holds_each_kernel_to_its_own_limits(void **state) {
    (void)state;
    Error error = {0};
    SpecList specs =
        spec_for_proof(arena, load_text(spec_for("each_its_own", "")), &(Control){0}, &error);
    assert_int_equal(specs.count, 1);
    const Spec *spec = specs.items[0];
    assert_int_equal(point_at(spec, (int64_t[]){64})->launch[LAUNCH_STATIC_SHARED_BYTES], 32768);
    assert_int_equal(point_at(spec, (int64_t[]){66})->launch[LAUNCH_STATIC_SHARED_BYTES], 0);
    assert_string_equal(violations_at(spec, (int64_t[]){64}), "");
    assert_string_equal(violations_at(spec, (int64_t[]){65}), "limits ");
    assert_string_equal(violations_at(spec, (int64_t[]){66}), "");
}

static void what_the_launcher_rejects_is_a_finding(void **state) {
    (void)state;
    assert_string_equal(violations_of("rejects", 1), "assert ");
    for (int64_t n = 2; n <= 4; n++)
        assert_string_equal(violations_of("rejects", n), "limits ");
    assert_string_equal(violations_of("rejects", 71), "");
    assert_string_equal(violations_of("rejects", 72), "overflow ");
}

static void a_second_launch_is_refused_where_it_is_reached(void **state) {
    (void)state;
    assert_launch("in_passes", "", 5, "ops::plain 1,1,1 1,1,1 0 x y 5");
    assert_unread(spec_for("in_passes", ""), 6, "twice<<<2, 2>>>", "second launch");
    assert_launch("in_passes", "  kernel: twice\n", 5, "none");
    assert_launch("in_passes", "  kernel: ops::twice\n", 6, "ops::twice 2,1,1 2,1,1 0 y 6");
    assert_launch("in_chunks", "", 8, "ops::twice 1,1,1 8,1,1 0 y 8");
    assert_unread(spec_for("in_chunks", ""), 9, "first += 8", "(reached at n = 9)");
    Error error = {0};
    spec_for_proof(arena, load_text(spec_for("in_passes", "")), &(Control){0}, &error);
    assert_holds(error.message, "second launch");
}

static void only_the_paths_that_are_taken_must_be_read(void **state) {
    (void)state;
    assert_launch("partly_unread", "", 9, "ops::twice 2,1,1 32,1,1 0 y 9");
    assert_unread(spec_for("partly_unread", ""), 10, "int item : unused", "a range-based for");
    assert_unread(spec_for("may_change", ""), 1, "adjusted(n)", "does not define it");
}

static void what_is_skipped_has_no_effect(void **state) {
    (void)state;
    const char *spec = spec_for("in_passing", "");
    assert_string_equal(launch_at(spec, 0), "ops::twice 1,1,1 1,1,1 0 y 0");
    assert_unread(spec, 1, "streams[n++]", "a side effect");
    assert_unread(spec, 2, "adjusted(n)", "a side effect");
    assert_unread(spec, 3, "n >>= 1", "a side effect");
    assert_unread(spec, 4, "rejects(same, 9)", "a launch in");
    assert_unread(spec, 5, "count_devices", "does not define it");
    assert_unread(spec, 6, "first", "a static const");
}

static void the_spec_may_stand_in_for_the_program(void **state) {
    (void)state;
    assert_launch("by_occupancy", "host: int blocks_per_sm = 3;\n", 1,
                  "ops::plain 6,1,1 32,1,1 0 x y 1");
    static const char launch[] = "ops::twice 264,1,1 9,1,1 0 y 1";
    assert_launch("asks", "target: h100\nhost: int devices = 2;\n", 1, launch);
    assert_launch("asks", "target: h100\nfunctions: int count_devices() { return 2; }\n", 1,
                  launch);
    assert_refused(spec_for("asks", "target: h100\n"), 0, "a param 'devices'");
    assert_unread(spec_for("asks", "host: int devices = 2;\n"), 1, "cudaDevAttrMultiProcessorCount",
                  "make `target` one device");
}

// The cluster's width or 0, and then whether the launch is a dependent one.
static const char *attributes_at(int64_t n) {
    SpecAtCase run = run_at(spec_for("by_configuration", ""), n);
    const int64_t *launch = point_at(run.spec, run.at.params)->launch;
    return arena_format(arena, "%jd %jd",
                        (intmax_t)(launch[LAUNCH_HAS_CLUSTER] * launch[LAUNCH_CLUSTER]),
                        (intmax_t)launch[LAUNCH_DEPENDENT]);
}

static void a_configuration_gives_the_launch_and_its_attributes(void **state) {
    (void)state;
    assert_launch("by_configuration", "", 4, "ops::tiled<float,2> 12,2,1 64,1,1 4 x y 4 5");
    assert_launch("by_configuration", "", 60, "ops::plain 1,1,1 60,1,1 0 x y 60");
    assert_string_equal(attributes_at(0), "0 0");
    assert_string_equal(attributes_at(1), "0 1");
    assert_string_equal(attributes_at(4), "4 0");
    assert_string_equal(attributes_at(60), "0 1");
    assert_string_equal(violations_of("by_configuration", 4), "");
    assert_string_equal(violations_of("by_configuration", 5), "limits ");
    assert_string_equal(violations_of("by_configuration", 3), "bounds ");
}

static void a_list_of_addresses_is_read_at_the_launch(void **state) {
    (void)state;
    const char *spec = spec_for("by_addresses", "target: h100\n");
    assert_string_equal(launch_at(spec, 3), "ops::plain 3,2,1 32,1,1 12 x y 4");
    for (int n = 9; n <= 10; n++) {
        SpecAtCase run = run_at(spec, n);
        assert_int_equal(point_at(run.spec, run.at.params)->launch[LAUNCH_COOPERATIVE], n == 10);
    }
    assert_unread(spec, 11, "&wide", "converts nothing");
    assert_unread(spec, 12, "change(arguments)", "change");
}

static void strings_and_structs_are_as_in_cpp(void **state) {
    (void)state;
    static const char plain[] = "  arguments: {mode: '\"plain\"'}\n";
    assert_launch("by_types", plain, 12, "ops::plain 3,1,1 16,1,1 604 x+8 y 16");
    assert_launch("by_types", plain, 9, "ops::plain 3,1,1 16,1,1 901 x+8 y 16");
    assert_launch("by_types", "  arguments: {mode: '\"idle\"'}\n", 1, "none");
    assert_unread(spec_for("by_types", "  arguments: {mode: '\"padded\"'}\n"), 1, "sizeof(Padded)",
                  "with padding");
    assert_launch("by_constants", "", 4, "ops::tiled<float,8> 8,1,1 256,1,1 0 x y 4 7");
    assert_unread(spec_for("by_constants", ""), 5, "kSpecial<float>>", "is specialized");
    assert_refused(spec_for("by_types", "  arguments: {mode: x}\n"), 7, "as a string");
}

static const char *tensor_spec(const char *launcher, const char *type, const char *more) {
    return arena_format(arena,
                        HEAD "target: h100\nparams: {n: {min: 1, max: 100}}\n"
                             "buffers: {x: {type: %s, size: [n, 8]}, y: {type: %s, size: [n, 8]}}\n"
                             "source: {file: tensors.cu, launcher: %s, arguments: {%s}}\n",
                        type, type, launcher, more);
}

static const char *tensor_violations(const char *launcher, const char *type, const char *more) {
    SpecAtCase run = run_at(tensor_spec(launcher, type, more), 2);
    return violations_at(run.spec, run.at.params);
}

static void a_tensor_is_a_buffer_or_a_view_of_one(void **state) {
    (void)state;
    static const char views[] =
        "x: {data: x + 1, sizes: [n, 4], strides: [8, 1]}, y: {data: y, sizes: [n, 4]}";
    assert_string_equal(launch_at(tensor_spec("normalize", "float", ""), 5),
                        "rows<float> 5,1,1 64,1,1 0 x y 8 8");
    assert_string_equal(launch_at(tensor_spec("normalize", "half", "bias: x"), 5),
                        "rows<__half> 5,1,1 5,1,1 0 x y 8 8");
    assert_string_equal(launch_at(tensor_spec("normalize", "float", views), 5),
                        "rows<float> 5,1,1 64,1,1 0 x+1 y 8 4");
    assert_string_equal(launch_at(tensor_spec("allocates", "float", ""), 5),
                        "rows<float> 132,1,1 5,1,1 0 x y 8 5");
    assert_unread(tensor_spec("allocates", "float", "x: {data: x, sizes: [n, 4], strides: [8, 1]}"),
                  2, "x.contiguous()", "not contiguous");
    assert_refused(tensor_spec("allocates", "float", "x: x + 1"), 0, "a whole buffer");
    assert_refused(tensor_spec("allocates", "float", "x: {data: x, size: [n]}"), 0, "a map of its");
}

static void what_pytorch_would_reject_is_a_finding(void **state) {
    (void)state;
    assert_string_equal(tensor_violations("normalize", "float", ""), "");
    assert_string_equal(tensor_violations("normalize", "int", ""), "limits ");
    assert_string_equal(tensor_violations("normalize", "double", ""), "limits ");
    assert_string_equal(tensor_violations("allocates", "half", ""), "limits ");
    assert_string_equal(tensor_violations("normalize", "float", "x: {data: x, sizes: [8, n]}"),
                        "limits ");
    assert_string_equal(
        tensor_violations("normalize", "float", "y: {data: y, sizes: [n, 8], strides: [1, n]}"),
        "limits ");
}

static void mistakes_are_named(void **state) {
    (void)state;
    assert_refused(spec_for("Shape", ""), 6, "is not a host function");
    assert_refused(spec_for("shapez", ""), 6, "did you mean 'shapes'");
    assert_refused(spec_for("plain", ""), 6, "name it as `kernel`");
    assert_refused(spec_for("idle", ""), 0, "launches no kernel");
    assert_refused(spec_for("shapes", "  kernel: twice\n"), 0, "no kernel called 'twice'");
    assert_refused(spec_for("shapes", "launch: {grid: 1}\n"), 7, "the launcher's to choose");
    assert_refused(spec_for("shapes", "  arguments: {z: 1}\n"), 7, "no parameter 'z'");
    assert_refused(spec_for("shapes", "  arguments: [x, y]\n"), 0, "'n' is needed here");
    assert_refused(spec_for("shapes", "  arguments: [x, y, x]\n"), 7, "this is a buffer");
    assert_refused(spec_for("with_struct", ""), 0, "`source.types`");
}

static void the_excerpt_leaves_the_launcher_out(void **state) {
    (void)state;
    const char *text = run_at(spec_for("shapes", ""), 1).spec->native.text;
    assert_holds(text, "plain");
    assert_null(strstr(text, "div_up"));
}

static const char *draft_in(const char *file, const char *name) {
    Error error = {0};
    const char *draft =
        spec_draft(arena, &(DraftRequest){file, name, .avoids_compiler = true}, &error);
    return draft ? draft : error.message;
}

static const char *draft_of(const char *name) {
    return draft_in("tests/model/files/launchers.cu", name);
}

static void a_draft_stands_in_for_what_the_file_lacks(void **state) {
    (void)state;
    assert_holds(draft_of("asks"), "  devices: {");
    assert_holds(draft_of("asks"), "target: h100\n");
    assert_holds(draft_of("by_setting"), "  is_exact: {type: bool");
    assert_holds(draft_of("by_occupancy"), "  blocks_per_sm: {");
    assert_holds(draft_of("may_change"), "  int adjusted(auto) { return 1; }\n");
    assert_holds(draft_in("tests/model/files/tensors.cu", "allocates"),
                 "  y: {type: float, size: [rows, cols]");
}

static void a_draft_takes_the_launcher_that_it_finds(void **state) {
    (void)state;
    assert_holds(draft_of("staged"), "launcher: opts_in\n");
    assert_holds(draft_of("staged"), "also launched by each_its_own");
    assert_null(strstr(draft_of("staged"), "launch:"));
    assert_holds(draft_of("with_struct"), "params: {n: n, spare: [spare0, spare1], x: x, y: y}");
    assert_holds(draft_of("in_chunks"),
                 "Some of these params reach tests/model/files/launchers.cu:");
    assert_holds(draft_of(NULL), "or one of their launchers: shapes, deduces");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_launch_gives_its_shapes_and_arguments),
        cmocka_unit_test(each_path_has_its_own_kernel),
        cmocka_unit_test(a_switch_falls_through),
        cmocka_unit_test(a_lambda_captures_as_in_cpp),
        cmocka_unit_test(a_kernel_may_be_passed_to_a_wrapper),
        cmocka_unit_test(a_struct_binds_by_its_fields),
        cmocka_unit_test(pointers_may_be_tested_and_moved),
        cmocka_unit_test(shared_memory_needs_its_own_kernels_attribute),
        cmocka_unit_test(a_proof_holds_each_kernel_to_its_own_limits),
        cmocka_unit_test(what_the_launcher_rejects_is_a_finding),
        cmocka_unit_test(a_second_launch_is_refused_where_it_is_reached),
        cmocka_unit_test(only_the_paths_that_are_taken_must_be_read),
        cmocka_unit_test(what_is_skipped_has_no_effect),
        cmocka_unit_test(the_spec_may_stand_in_for_the_program),
        cmocka_unit_test(a_configuration_gives_the_launch_and_its_attributes),
        cmocka_unit_test(a_list_of_addresses_is_read_at_the_launch),
        cmocka_unit_test(strings_and_structs_are_as_in_cpp),
        cmocka_unit_test(a_tensor_is_a_buffer_or_a_view_of_one),
        cmocka_unit_test(what_pytorch_would_reject_is_a_finding),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(a_draft_stands_in_for_what_the_file_lacks),
        cmocka_unit_test(a_draft_takes_the_launcher_that_it_finds),
        cmocka_unit_test(the_excerpt_leaves_the_launcher_out),
    };
    return cmocka_run_group_tests(tests, open_arena, close_arena);
}
