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

// NaN matches NaN, an infinity only itself, and -0 matches +0.
bool number_passes(Type type, uint64_t actual, uint64_t expected, Margin margin);
// |a - b|, taken before 64-bit integers are rounded to double.
double number_distance(Type type, uint64_t a, uint64_t b);
