#include "model/eval/eval.h"

Value value_from_bits(Type type, uint64_t bits) {
    return (Value){.bits = bits, .ideal = type_is_float(type) ? 0 : integer_decode(type, bits)};
}

Value value_from_integer(Type type, Wide number) {
    if (type == TYPE_BOOL)
        return value_from_bits(type, number != 0);
    if (type_is_float(type))
        return (Value){
            .bits = number_convert(number < 0 ? TYPE_I64 : TYPE_U64, type, (uint64_t)number)};
    return (Value){.bits = integer_cut(type, (uint64_t)number), .ideal = number};
}

Value value_from_double(Type type, double number) {
    return value_from_bits(type, number_convert(TYPE_F64, type, double_bits(number)));
}

Wide value_integer(Type type, Value value) {
    return integer_decode(type, value.bits);
}

double value_double(Type type, Value value) {
    return number_double(type, value.bits);
}

bool value_is_wrapped(Type type, Value value) {
    return !type_is_float(type) && (value.is_lost || value.ideal != value_integer(type, value));
}

const char *value_string(Arena *arena, Type type, Value value) {
    if (value.is_undefined)
        return "uninitialized";
    const char *number = number_string(arena, type, value.bits);
    if (type == TYPE_POINTER)
        number = arena_format(arena, "byte %s", number);
    if (!value_is_wrapped(type, value))
        return number;
    if (value.is_lost)
        return arena_format(arena, "%s (wrapped)", number);
    return arena_format(arena, "%s (wrapped from %s)", number, wide_string(arena, value.ideal));
}
