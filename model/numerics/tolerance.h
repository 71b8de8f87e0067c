// When a number is near enough to the one that was expected.
#pragma once

#include "model/numerics/number.h"

// A number passes within `absolute + relative * |expected|`. All zeroes asks for equality.
typedef struct Margin {
    double absolute, relative;
} Margin;

// `tolerance: auto`, for a result of this type whose sums have this many terms.
Margin tolerance_auto(Type type, int64_t terms);

// NaN matches NaN, an infinity only itself, and -0 matches +0.
bool number_passes(Type type, uint64_t actual, uint64_t expected, Margin margin);
// |a - b|, taken before 64-bit integers are rounded to double.
double number_distance(Type type, uint64_t a, uint64_t b);
