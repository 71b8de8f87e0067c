// Which variables a lane still needs at each instruction. One that only feeds itself, as a delay
// that is doubled for a sleep does, is not needed.
#pragma once

#include "sim/flow/program.h"

typedef struct Liveness {
    const SimtProgram *program;
    size_t words;
    uint64_t *sets; // by instruction: a bit for each slot that is live before it
} Liveness;

Liveness liveness_of(Arena *arena, const SimtProgram *program);

static inline bool liveness_has(const Liveness *liveness, uint32_t pc, VariableId variable) {
    size_t slot = variable - liveness->program->first_variable;
    return liveness->sets[pc * liveness->words + slot / 64] >> slot % 64 & 1;
}

// The first variable from `from` on that is live before an instruction, or NO_VARIABLE.
VariableId liveness_next(const Liveness *liveness, uint32_t pc, VariableId from);

// NOLINTBEGIN(bugprone-macro-parentheses)
#define liveness_each(variable, liveness, pc)                                                      \
    for (VariableId variable = liveness_next(liveness, pc, 0); variable != NO_VARIABLE;            \
         variable = liveness_next(liveness, pc, variable + 1))
// NOLINTEND(bugprone-macro-parentheses)
