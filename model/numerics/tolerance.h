// When a number is near enough to the one that was expected.
#pragma once

#include "model/numerics/margin.h"
#include "model/numerics/number.h"

// `tolerance: auto`, for a result of this type whose sums have this many terms.
Margin tolerance_auto(Type type, int64_t terms);
// Its two parts: the room for rounding to a narrow type, and the epsilon of the type in which sums
// are taken to be made. Both are 0 for an integer.
Margin tolerance_fixed(Type type);
double tolerance_step(Type type);

// |a - b|, taken before 64-bit integers are rounded to double.
static inline double number_distance(Type type, uint64_t a, uint64_t b) {
    if (type_is_float(type))
        return fabs(number_double(type, a) - number_double(type, b));
    bool is_greater = type == TYPE_U64 ? a > b : (int64_t)a > (int64_t)b;
    return (double)(is_greater ? a - b : b - a);
}

// NaN matches NaN, an infinity only itself, and -0 matches +0.
static inline bool number_passes(Type type, uint64_t actual, uint64_t expected, Margin margin) {
    if (actual == expected)
        return true;
    double got = number_double(type, actual), wanted = number_double(type, expected);
    if (!isfinite(got) || !isfinite(wanted))
        return isnan(got) && isnan(wanted);
    return number_distance(type, actual, expected) <=
           margin.absolute + margin.relative * fabs(wanted);
}
