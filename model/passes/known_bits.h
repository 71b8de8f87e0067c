// Which bits of each integer may ever be 1, at any params and in any thread.
#pragma once

#include "model/ir/bits.h"
#include "model/ir/spec.h"

typedef struct KnownBits {
    const Spec *spec;
    uint64_t *variables; // by VariableId
} KnownBits;

KnownBits known_bits_find(Arena *arena, const Spec *spec);
// As expr_possible_bits().
uint64_t known_bits_of(const KnownBits *known, const Expr *expr);
