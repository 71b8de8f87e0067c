// The last pass over a new spec: what can be known only once all its code exists.
#pragma once

#include "model/ir/spec.h"

// Numbers the statements, finds what each address can point into, and lists the claims.
bool spec_finish(Arena *arena, Spec *spec, Error *error);
