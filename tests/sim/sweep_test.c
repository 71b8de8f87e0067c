// A buffer's init, region and expect, for many elements at a time.
#include "sim/sweep.h"
#include "tests/sim/harness.h"

static Simulation with_key(const char *type, const char *key, const char *code) {
    Arena *arena = arena_new();
    Simulation simulation = simulation_of(arena_format(
        arena,
        "functions: |\n  int digit(int64_t n, int at) { int all[3] = {(int)n %% 10, (int)n / 10 %% "
        "10,"
        " 7}; return all[at]; }\nlaunch: {grid: 1, block: 1}\nkernel: return;\n"
        "buffers: {x: {type: float, size: 5000, init: random}, y: {type: %s, size: 1, %s: '%s'}}",
        type, key, code));
    arena_free(arena);
    simulate(&simulation);
    return simulation;
}

static Value load_x(void *memory, const Stmt *load, Value pointer, unsigned lane) {
    const uint8_t *bytes = ((const Memory *)memory)->initial + pointer.bits;
    return value_from_bits(load->access.type, number_load(load->access.type, bytes, lane));
}

static Value reference_value(const SimRun *run, const Code *code, int64_t element) {
    Evaluator evaluator = {run->point, run->point->variables, .steps_left = UINT32_MAX,
                           .on_load = load_x, .context = run_memory(run, 0, 0)};
    evaluator.variables[run->spec->element] = value_from_integer(TYPE_I64, element);
    return evaluate_code(&evaluator, code);
}

// Few elements with long sums take another path than many do.
static void sums_have_the_bits_of_the_reference(void **state) {
    (void)state;
    static const char *const codes[] = {
        "sum(k, 0, 4000 + i, x[k] / 3)", "sum(k, i, 1500, k % 3 ? x[k] : -x[i]) * 0.5",
        "sum(k, 0, 700 + i, k * k % 7)", "sum(a, 0, 150, sum(b, a, 160 + i, x[a] * x[b]))",
        "sum(a, 0, 3, sum(b, 0, 1100, x[a + b + i]))"};
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        Simulation simulation = with_key("double", "expect", codes[i]);
        const Code *code = &simulation.spec->buffers.items[1].expect;
        Sweep *sweep = sweep_new(simulation.run, code, NO_VARIABLE, 0, 0);
        uint64_t few[3], many[40];
        sweep_run(sweep, 2, COUNT_OF(few), few, NULL);
        sweep_run(sweep, 2, COUNT_OF(many), many, NULL);
        assert_null(sweep_fault(sweep));
        for (size_t at = 0; at < COUNT_OF(few); at++)
            assert_int_equal(few[at], reference_value(simulation.run, code, 2 + (int64_t)at).bits);
        assert_memory_equal(few, many, sizeof few);
        sweep_free(sweep);
        simulation_free(&simulation);
    }
}

static void a_fault_names_its_element(void **state) {
    (void)state;
    static const struct {
        const char *code;
        Check check;
        int64_t element;
    } samples[] = {{"x[i * 1000]", CHECK_BOUNDS, 5},
                   {"sum(k, 0, 1000 * i, x[k])", CHECK_BOUNDS, 6},
                   {"sum(k, 0, 900, 5 / (k - 800 * (3 - i) - 800))", CHECK_OVERFLOW, 3},
                   {"digit(i, i)", CHECK_BOUNDS, 3}};
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        Simulation simulation = with_key("double", "expect", samples[i].code);
        Sweep *sweep =
            sweep_new(simulation.run, &simulation.spec->buffers.items[1].expect, NO_VARIABLE, 0, 0);
        double values[7];
        sweep_run(sweep, 0, i == 2 ? 4 : COUNT_OF(values), values, NULL);
        assert_int_equal(sweep_fault(sweep)->check, samples[i].check);
        assert_int_equal(sweep_fault(sweep)->element, samples[i].element);
        sweep_free(sweep);
        simulation_free(&simulation);
    }
}

static void regions_are_those_of_the_reference(void **state) {
    (void)state;
    static const char *const codes[] = {"i >= 700 && i < 2900",
                                        "i % 1024 < 1000",
                                        "i / 900 != 2 || i == 1801",
                                        "(i & 5) == 4",
                                        "!(min(i, 4000) * 3 - 7 <= 6000)",
                                        "x[i] > 0"};
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        Simulation simulation = with_key("int", "region", codes[i]);
        const Code *code = &simulation.spec->buffers.items[1].region;
        Sweep *sweep = sweep_new(simulation.run, code, NO_VARIABLE, 0, 0);
        bool holds[5000] = {0};
        RangeList ranges = sweep_where(sweep, simulation.arena, (Range){0, COUNT_OF(holds)});
        array_each (range, &ranges)
            memset(holds + range->first, true, (size_t)(range->end - range->first));
        for (size_t at = 0; at < COUNT_OF(holds); at++)
            assert_int_equal(holds[at], reference_value(simulation.run, code, (int64_t)at).bits);
        sweep_free(sweep);
        simulation_free(&simulation);
    }
}

static void a_linear_region_may_be_huge(void **state) {
    (void)state;
    Simulation simulation = with_key("int", "region", "3 * i > 1000000000000");
    Sweep *sweep =
        sweep_new(simulation.run, &simulation.spec->buffers.items[1].region, NO_VARIABLE, 0, 0);
    RangeList ranges = sweep_where(sweep, simulation.arena, (Range){0, 1LL << 50});
    assert_int_equal(ranges.count, 1);
    assert_int_equal(ranges.items->first, 333333333334);
    sweep_free(sweep);
    simulation_free(&simulation);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_have_the_bits_of_the_reference),
        cmocka_unit_test(a_fault_names_its_element),
        cmocka_unit_test(regions_are_those_of_the_reference),
        cmocka_unit_test(a_linear_region_may_be_huge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
