// The keys of a spec, and the YAML that holds them.
#include "support.h"

#define N "params: {n: {min: 0, max: 100}}\n"

static void numbers_are_worked_out_in_64_bits(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int64_t value;
    } spellings[] = {{"1 << 32", INT64_C(1) << 32},
                     {"INT32_MAX + 1", INT64_C(1) << 31},
                     {"1_000", 1000},
                     {"4 GiB - 1", UINT32_MAX},
                     {"1.5KiB", 1536},
                     {"(1 + 1) MiB", 2 << 20},
                     {"1e6", 1000000},
                     {"'0x10'", 16},
                     {"+7", 7},
                     {"3 * tile", 24},
                     {"0o17", 15}};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        const Spec *spec = load_text(arena_format(
            arena, HEAD "params:\n  tile: 8\n  n:\n    type: size_t\n    max: %s\n" LAUNCH,
            spellings[i].text));
        assert_int_equal(spec->params.items[0].max, spellings[i].value);
    }
}

static void a_range_ends_at_values_that_it_can_take(void **state) {
    (void)state;
    const Param *params =
        load_text(HEAD
                  "params:\n  a: {min: -7, max: 9, multiple_of: 4}\n  b: {in: [8, 2, 8]}\n" LAUNCH)
            ->params.items;
    assert_int_equal(params[0].min, -4);
    assert_int_equal(params[0].max, 8);
    assert_int_equal(params[1].choices.count, 2);
    assert_int_equal(params[1].min, 2);
}

static void constants_are_typed_as_literals(void **state) {
    (void)state;
    const Point *point =
        point_at(load_text(HEAD "params: {a: 4u, b: 1 << 31, c: 0.5f, d: 2KiB}\n"
                                "host: auto w = a; auto x = b; auto y = c; auto z = d;\n" LAUNCH),
                 NULL);
    assert_string_equal(host_variable_text(point, "w"), "uint32_t 4");
    assert_string_equal(host_variable_text(point, "x"), "int64_t 2147483648");
    assert_string_equal(host_variable_text(point, "y"), "float 0.5");
    assert_string_equal(host_variable_text(point, "z"), "int 2048");
}

static void settings_pin_params_and_change_constants(void **state) {
    (void)state;
    Setting settings[] = {{"n", "1 << 3"}, {"stages", "9"}};
    const Spec *spec =
        load_with(HEAD "params: {n: {min: 1, max: 9}, stages: 6u}\nhost: auto r = stages;\n"
                       "cases: [{n: 1}, {n: 2}]\n" LAUNCH,
                  &(LoadOptions){.settings = {settings, 2, 2}});
    assert_int_equal(spec->params.items[0].min, 8);
    assert_int_equal(spec->cases.count, 1);
    assert_int_equal(spec->cases.items[0].params[0], 8);
    assert_string_equal(host_variable_text(point_at(spec, spec->cases.items[0].params), "r"),
                        "uint32_t 9");
}

static void keys_that_say_what_is_meant_are_widened(void **state) {
    (void)state;
    const char *keys = HEAD "params: {n: {min: 1, max: 1 << 20}}\nprove: [n * n > 0]\n"
                            "buffers: {a: {type: int, size: n * n}}\n";
    int64_t large[] = {1 << 20};
    assert_string_equal(violations_at(load_text(arena_format(arena, "%s" LAUNCH, keys)), large),
                        "");
    assert_holds(
        violations_at(load_text(arena_format(arena, "%slaunch: {grid: n * n, block: 1}", keys)),
                      large),
        "overflow");
}

static void a_host_that_returns_launches_nothing(void **state) {
    (void)state;
    const Spec *spec = load_text(
        HEAD N
        "host: int later; if (!n) return; int share = later = 100 / n;\n"
        "prove: [share > 0, later > 0]\n"
        "buffers: {a: {type: int, size: 100 / share}}\nlaunch: {grid: n - 1u, block: 100 / n}\n");
    assert_string_equal(violations_at(spec, (int64_t[]){0}), "");
    assert_int_equal(point_at(spec, (int64_t[]){0})->outcome, POINT_SKIPS);
    assert_string_equal(violations_at(spec, (int64_t[]){1}), "limits ");
    assert_int_equal(point_at(spec, (int64_t[]){2})->outcome, POINT_LAUNCHES);
}

static void an_alias_is_a_window_on_its_buffer(void **state) {
    (void)state;
    const Spec *spec = load_text(
        HEAD N
        "ranks: 2\nbuffers:\n  mine: {alias: all, offset: rankIdx * n, size: n, write: once}\n"
        "  all: {type: int, size: 100}\n" LAUNCH);
    assert_int_equal(spec->buffers.count, 1);
    assert_int_equal(spec->buffers.items[0].write, USAGE_ONCE);
    assert_non_null(spec->buffers.items[0].window.value);
    assert_string_equal(violations_at(spec, (int64_t[]){50}), "");
    assert_string_equal(violations_at(spec, (int64_t[]){51}), "bounds ");
}

static void places_survive_how_the_file_was_saved(void **state) {
    (void)state;
    assert_refused("\xEF\xBB\xBFspec: 1\r\nabout: gr\xC3\xB6\xC3\x9F"
                   "e\r\n" LAUNCH "kernel: |\r\n  // \xE2\x89\xA4\r\n\r\n  nope;\r\n",
                   7, "'nope'");
    assert_refused(HEAD LAUNCH "kernel: \"int a;\\n\\\n  nope;\"\n", 4, "'nope'");
    assert_refused(HEAD LAUNCH "kernel: &code >\n  int a;\n  nope;\n", 5, "'nope'");
}

static void mistakes_are_named(void **state) {
    (void)state;
    static const char *const mistakes[][2] = {
        {"parms: {}", "did you mean 'params'?"},
        {"params: {n: {min: 010, max: 99}}", "octal or decimal"},
        {"params: {n: {min: 1, max: 4KB}}", "KiB, MiB and GiB"},
        {"params: {n: {min: 1, max: 1,000}}", "quote it"},
        {"params: {n: {min:1, max: 9}}", "a colon needs a space"},
        {"params: {n: {min: 1, max: 2.5}}", "not a whole number"},
        {"params: {n: {min: 1, max: 3, multiple_of: 4}}", "no multiple of 4"},
        {"params: {n: {type: float, min: 0, max: 1}}", "is an integer"},
        {"params: {n: [1, 2]}", "{in: [...]}"},
        {"params: {n: {max: 9}, m: {max: n}}", "not a constant"},
        {"params: {blockDim: 1}", "already has a meaning"},
        {"params: {my-size: 1}", "not a name"},
        {"assume: [!0]", "quote"},
        {"prove: [threadIdx.x < 32]", "has no value here"},
        {"functions: int f() { return threadIdx.x; }", "sees only its arguments"},
        {"functions: int f(int a) { return g(a); } int g(int a) { return f(a); }", "recursion"},
        {"functions: int f(int a) { a++; }", "returns no value"},
        {"functions: int f(int a) { return a;", "expected '}'"},
        {"buffers: {a: {type: float4, size: 1}}", "holds scalars"},
        {"buffers: {a: {type: float16, size: 1}}", "did you mean 'half'?"},
        {"```", "Markdown fence"},
        {"ranks:\xC2\xA0"
         "2\nabout: two",
         "non-breaking space"},
        {"buffers: {a: {type: int}}", "needs the key 'size'"},
        {"buffers: {a: {type: int, size: 1, write: onec}}", "did you mean 'once'?"},
        {"buffers: {a: {type: int, size: 1, align: 3}}", "power of two"},
        {"buffers: {a: {type: int, size: 1, space: shared, init: 0}}", "for global buffers"},
        {"buffers: {a: {type: mbarrier, size: 1}}", "'arrivals'"},
        {"buffers: {a: {type: int, size: 1, tolerance: auto}}", "needs an `expect`"},
        {"buffers: {a: {type: float, size: 1, values: {min: 0}}}", "of integers"},
        {"buffers: {a: {type: int, size: 1, init: 'a[i]'}}", "listed before"},
        {"buffers: {a: {type: int, size: 1}, b: {type: int, size: 'a[0]'}}", "before the launch"},
        {"kernel: {a: {threads: padding, code: ''}}", "no `pad`"},
        {"kernel: >\n  // a remark\n  return;", "the comment hides code"},
        {"source: {file: nowhere.cu}", "cannot read"},
        {"ranks: 0", "from 1 to"},
        {"cases: [{n: 1}]", "no param 'n'"},
        {"---\nspec: 1", "second YAML document"},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        assert_refused(arena_format(arena, HEAD LAUNCH "%s\n", mistakes[i][0]),
                       3 + (strchr(mistakes[i][0], '\n') != NULL), mistakes[i][1]);
    assert_refused(HEAD N LAUNCH "cases: [{}]", 4, "no value for 'n'");
    assert_refused(HEAD N LAUNCH "assume: [n > 5]\ncases: [{n: 1}]", 5, "`n > 5`");
    assert_refused(HEAD N LAUNCH "host: int n = 1;", 4, "already declared on line 2");
    assert_refused(HEAD N LAUNCH "functions: int f() { return n; }", 4, "pass 'n' as one");
    assert_refused(LAUNCH, 1, "`spec: 1`");
    assert_refused("", 1, "empty");
    assert_refused("}", 1, "bad YAML");
}

static void growth_is_refused_at_a_limit(void **state) {
    (void)state;
    Text text = {.arena = arena};
    text_add(&text, "a0: &a0 [x, x]\n");
    for (int i = 1; i < 60; i++)
        text_add(&text, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
    assert_refused(text_string(&text), 0, "aliases expand past");
    assert_refused(repeated("[", 5000), 1, "nested levels");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_worked_out_in_64_bits),
        cmocka_unit_test(a_range_ends_at_values_that_it_can_take),
        cmocka_unit_test(constants_are_typed_as_literals),
        cmocka_unit_test(settings_pin_params_and_change_constants),
        cmocka_unit_test(keys_that_say_what_is_meant_are_widened),
        cmocka_unit_test(a_host_that_returns_launches_nothing),
        cmocka_unit_test(an_alias_is_a_window_on_its_buffer),
        cmocka_unit_test(places_survive_how_the_file_was_saved),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(growth_is_refused_at_a_limit),
    };
    return cmocka_run_group_tests(tests, open_arena, close_arena);
}
