#include "model/numerics/tolerance.h"

// Sums are taken to be made in float, or in double for a double, of terms near 1 in size. A narrow
// result is then rounded a few times. docs/numerics.md gives the reasons for the figures.
Margin tolerance_auto(Type type, int64_t terms) {
    if (!type_is_float(type))
        return (Margin){0};
    double count = terms > 1 ? (double)terms : 1, root = sqrt(count);
    double step = float_epsilon(type == TYPE_F64 ? TYPE_F64 : TYPE_F32);
    Margin margin = {step * (12 + 4 * root * sqrt(root)), step * (15 + root)};
    if (type_size(type) == 2) {
        margin.absolute += 2 * float_epsilon(type);
        margin.relative += 2 * float_epsilon(type);
    } else if (type_size(type) == 1) {
        margin.absolute += float_decode(type, 1);
        margin.relative += float_epsilon(type);
    }
    return margin;
}

double number_distance(Type type, uint64_t a, uint64_t b) {
    if (type_is_float(type))
        return fabs(float_decode(type, a) - float_decode(type, b));
    return (double)(integer_decode(type, a) > integer_decode(type, b) ? a - b : b - a);
}

bool number_passes(Type type, uint64_t actual, uint64_t expected, Margin margin) {
    if (actual == expected)
        return true;
    double got = number_double(type, actual), wanted = number_double(type, expected);
    if (!isfinite(got) || !isfinite(wanted))
        return isnan(got) && isnan(wanted);
    double distance =
        type_is_float(type) ? fabs(got - wanted) : number_distance(type, actual, expected);
    return distance <= margin.absolute + margin.relative * fabs(wanted);
}
