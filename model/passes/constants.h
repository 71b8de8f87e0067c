// The numbers and offsets that are the same wherever they are worked out.
#pragma once

#include "model/ir/spec.h"

typedef struct KnownConstants {
    const Expr **definitions; // by VariableId: its value, if it is assigned in just one place
} KnownConstants;

KnownConstants constants_find(Arena *arena, const Spec *spec);
// The value of an int64_t, or the byte offset of a pointer, if that is always the same.
bool constants_know(const KnownConstants *constants, const Expr *expr, int64_t *number);
