#include "model/numerics/tolerance.h"

Margin tolerance_fixed(Type type) {
    if (!type_is_float(type) || type_size(type) > 2)
        return (Margin){0};
    if (type_size(type) == 1)
        return (Margin){float_decode(type, 1), float_epsilon(type)};
    return (Margin){2 * float_epsilon(type), 2 * float_epsilon(type)};
}

double tolerance_step(Type type) {
    return type_is_float(type) ? float_epsilon(type == TYPE_F64 ? TYPE_F64 : TYPE_F32) : 0;
}

Margin tolerance_auto(Type type, int64_t terms) {
    return margin_for_terms(tolerance_fixed(type), tolerance_step(type), terms);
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
