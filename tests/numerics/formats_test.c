// The float formats, conversions, tolerances and random contents.
#include "model/numerics/tolerance.h"
#include "tests/numerics/trial.h"

static const Type narrow_types[] = {TYPE_E4M3, TYPE_E5M2, TYPE_F16, TYPE_BF16};

static void assert_encodes(Type type, double number, uint64_t bits) {
    uint64_t sign = UINT64_C(1) << (8 * type_size(type) - 1);
    assert_int_equal(float_encode(type, number), bits);
    assert_int_equal(float_encode(type, -number), bits | sign);
    if (type == TYPE_F16 && (float)number == number)
        assert_int_equal(half_from_float((float)number), bits);
    if (type == TYPE_BF16 && (float)number == number)
        assert_int_equal(bf16_from_float((float)number), bits);
}

static void every_narrow_number_rounds_to_nearest_even(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(narrow_types); i++) {
        Type type = narrow_types[i];
        for (uint64_t bits = 0; float_decode(type, bits) < float_largest(type); bits++) {
            double low = float_decode(type, bits), high = float_decode(type, bits + 1);
            double middle = (low + high) / 2;
            assert_true(low < high);
            assert_encodes(type, low, bits);
            assert_encodes(type, middle, bits + bits % 2);
            assert_encodes(type, nextafter(middle, low), bits);
            assert_encodes(type, nextafter(middle, high), bits + 1);
            assert_encodes(type, nextafterf((float)middle, 0), bits);
            assert_encodes(type, nextafterf((float)middle, INFINITY), bits + 1);
        }
    }
}

static void wide_integers_round_once(void **state) {
    (void)state;
    // Just over a tie, by a bit that a double has no room for.
    uint64_t number = (UINT64_C(1) << 62) + (UINT64_C(1) << 38) + 1;
    assert_int_equal(number_convert(TYPE_I64, TYPE_F32, number), float_bits(0x1.000002p62F));
    assert_int_equal(number_convert(TYPE_I64, TYPE_F32, -number), float_bits(-0x1.000002p62F));
    assert_int_equal(number_convert(TYPE_U64, TYPE_F32, UINT64_MAX), float_bits(0x1p64F));
}

static void floats_become_integers_by_truncation_and_saturation(void **state) {
    (void)state;
    assert_int_equal(number_convert(TYPE_F32, TYPE_I32, float_bits(-2.9F)), -2);
    assert_int_equal(number_convert(TYPE_F32, TYPE_I32, float_bits(3e9F)), INT32_MAX);
    assert_int_equal(number_convert(TYPE_F32, TYPE_U32, float_bits(-5)), 0);
    assert_int_equal(number_convert(TYPE_F32, TYPE_U64, float_bits(INFINITY)), UINT64_MAX);
    assert_int_equal(number_convert(TYPE_F32, TYPE_I32, FLOAT_NAN), 0);
    assert_int_equal(number_convert(TYPE_F32, TYPE_BOOL, FLOAT_NAN), 1);
}

static void sums_wrap_or_saturate(void **state) {
    (void)state;
    assert_int_equal(number_add(TYPE_U8, 200, 100, false), 44);
    assert_int_equal(number_add(TYPE_U8, 200, 100, true), 255);
    assert_int_equal(number_add(TYPE_F16, 0x7bff, 0x7bff, false), 0x7c00);
    assert_int_equal(number_add(TYPE_F16, 0x7bff, 0x7bff, true), 0x7bff);
}

static bool passes(float actual, float expected, Margin margin) {
    return number_passes(TYPE_F32, float_bits(actual), float_bits(expected), margin);
}

static void special_values_match_only_their_like(void **state) {
    (void)state;
    Margin none = {0}, vast = {INFINITY, 1};
    assert_true(passes(-0.0F, 0, none));
    assert_true(passes(NAN, -NAN, none));
    assert_true(passes(INFINITY, INFINITY, none));
    assert_false(passes(INFINITY, 1, vast));
    assert_false(passes(1, INFINITY, vast));
    assert_false(passes(INFINITY, -INFINITY, vast));
    assert_false(passes(NAN, 1, vast));
    assert_false(number_passes(TYPE_I64, INT64_MAX, INT64_MAX - 1, none));
}

static void a_margin_grows_with_the_expected_value(void **state) {
    (void)state;
    Margin margin = {1, 0.5};
    assert_true(passes(7, 4, margin));
    assert_false(passes(7.001F, 4, margin));
    assert_false(passes(0.99F, 4, margin));
}

static float random_term(uint64_t key, uint64_t index) {
    return float_from_bits((uint32_t)random_word(RANDOM_F32, key, index));
}

static void the_automatic_tolerance_passes_serial_sums_and_fails_a_lost_term(void **state) {
    (void)state;
    for (int64_t terms = 2; terms <= 4096; terms *= 2)
        for (uint64_t key = 0; key < 200; key++) {
            float rounded = 0;
            double exact = 0;
            for (int64_t i = 0; i < terms; i++) {
                rounded += random_term(random_bits(key, 0), (uint64_t)i);
                exact += random_term(random_bits(key, 0), (uint64_t)i);
            }
            Margin margin = tolerance_auto(TYPE_F32, terms);
            assert_true(passes(rounded, (float)exact, margin));
            assert_false(passes(rounded + 0.002F, (float)exact, margin));
        }
}

static void random_floats_spread_over_minus_one_to_one(void **state) {
    (void)state;
    for (Type type = TYPE_E4M3; type <= TYPE_F64; type++) {
        double least = 0, most = 0;
        for (RandomWord index = 0; index < 4096; index++) {
            RandomWord word = random_word(random_kind(type), 1, index);
            for (unsigned i = 0; i < sizeof word / type_size(type); i++) {
                double number = float_decode(type, number_load(type, &word, i));
                assert_true(number >= -1 && number < 1);
                least = fmin(least, number);
                most = fmax(most, number);
            }
        }
        assert_true(least < -0.8 && most > 0.8);
    }
}

static void numbers_print_with_the_digits_that_tell_them_apart(void **state) {
    (void)state;
    Arena *arena = arena_new();
    assert_string_equal(number_string(arena, TYPE_F32, float_bits(0.1F)), "0.1");
    assert_string_equal(number_string(arena, TYPE_F32, float_bits(1) + 1), "1.0000001");
    assert_string_equal(number_string(arena, TYPE_F32, float_bits(6144)), "6144");
    assert_string_equal(number_string(arena, TYPE_U64, UINT64_MAX), "18446744073709551615");
    assert_int_equal(float_ulps(TYPE_F16, 0x8001, 0x0002), 3);
    arena_free(arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_narrow_number_rounds_to_nearest_even),
        cmocka_unit_test(wide_integers_round_once),
        cmocka_unit_test(floats_become_integers_by_truncation_and_saturation),
        cmocka_unit_test(sums_wrap_or_saturate),
        cmocka_unit_test(special_values_match_only_their_like),
        cmocka_unit_test(a_margin_grows_with_the_expected_value),
        cmocka_unit_test(the_automatic_tolerance_passes_serial_sums_and_fails_a_lost_term),
        cmocka_unit_test(random_floats_spread_over_minus_one_to_one),
        cmocka_unit_test(numbers_print_with_the_digits_that_tell_them_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
