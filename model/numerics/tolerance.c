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
