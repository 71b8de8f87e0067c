// Numbers of any type, held as in Expr.bits: an integer extended by its sign, or a float's
// encoding.
#pragma once

#include "model/numerics/floats.h"
#include "model/numerics/random.h"

// Cuts `bits` to the width of an integer type, and extends it again.
static inline uint64_t integer_cut(Type type, uint64_t bits) {
    switch (type) {
    case TYPE_BOOL: return bits != 0;
    case TYPE_I8: return (uint64_t)(int8_t)bits;
    case TYPE_U8: return (uint8_t)bits;
    case TYPE_I16: return (uint64_t)(int16_t)bits;
    case TYPE_U16: return (uint16_t)bits;
    case TYPE_I32: return (uint64_t)(int32_t)bits;
    case TYPE_U32: return (uint32_t)bits;
    default: return bits;
    }
}

static inline Wide integer_decode(Type type, uint64_t bits) {
    return type == TYPE_U64 ? (Wide)bits : (Wide)(int64_t)bits;
}

// Element `index` of an array in memory, which need not be aligned.
uint64_t number_load(Type type, const void *elements, int64_t index);
void number_store(Type type, void *elements, int64_t index, uint64_t bits);

uint64_t number_convert(Type from, Type to, uint64_t bits); // as OP_CONVERT
uint64_t number_bitcast(Type to, uint64_t bits);            // as OP_BITCAST
// One step of team_sum: integers wrap, unless the sum saturates.
uint64_t number_add(Type type, uint64_t a, uint64_t b, bool saturates);

double number_double(Type type, uint64_t bits);
// A float gets the fewest digits that tell it from its neighbours.
const char *number_string(Arena *arena, Type type, uint64_t bits);

RandomKind random_kind(Type type);
