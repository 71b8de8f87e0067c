#include "model/passes/known_bits.h"

#include "model/ir/build.h"
#include "model/ir/effects.h"

// A counter gains a bit in each round, so after these a variable that still grows takes them all.
enum { EXACT_ROUNDS = 3 };

static uint64_t index_bits(const KnownBits *known, Index index) {
    const uint64_t most_threads = 1024;
    if (index != INDEX_THREAD_X && index != INDEX_THREAD_Y && index != INDEX_THREAD_Z)
        return INT32_MAX;
    uint64_t extent =
        known->variables[known->spec->launch[LAUNCH_BLOCK + (index - INDEX_THREAD_X)]];
    return extent ? mask_of_multiples((extent < most_threads ? extent : most_threads) - 1, 0) : 0;
}

static uint64_t leaf_bits(const Expr *leaf, const void *context) {
    const KnownBits *known = context;
    return leaf->op == OP_VARIABLE ? known->variables[leaf->variable]
           : leaf->op == OP_INDEX  ? index_bits(known, leaf->index)
                                   : UINT64_MAX;
}

uint64_t known_bits_of(const KnownBits *known, const Expr *expr) {
    return expr_possible_bits(expr, leaf_bits, known);
}

static uint64_t param_bits(const Param *param) {
    if (param->min == param->max)
        return (uint64_t)param->min;
    uint64_t chosen = 0;
    array_each (choice, &param->choices)
        chosen |= (uint64_t)*choice;
    if (param->choices.count)
        return chosen;
    return mask_of_multiples(param->min < 0 ? UINT64_MAX : (uint64_t)param->max,
                             mask_trailing_zeros((uint64_t)param->multiple_of));
}

KnownBits known_bits_find(Arena *arena, const Spec *spec) {
    KnownBits known = {spec, arena_array(arena, uint64_t, spec->variables.count)};
    array_each (param, &spec->params)
        known.variables[param->variable] = param_bits(param);
    for (unsigned round = 0, has_grown = true; has_grown; round++) {
        has_grown = false;
        array_each (item, &spec->statements) {
            const Stmt *stmt = *item;
            uint64_t given =
                stmt->kind == STMT_ASSIGN ? known_bits_of(&known, stmt->assign.value) : UINT64_MAX;
            array_each (output, &stmt->effects->outputs) {
                uint64_t *mask = &known.variables[**output];
                if (!(given & ~*mask))
                    continue;
                *mask |=
                    round < EXACT_ROUNDS ? given : ~low_mask(mask_trailing_zeros(given | *mask));
                has_grown = true;
            }
        }
    }
    return known;
}
