// Applies the rules to each expression of a kernel, from its leaves up.
#include "model/ir/effects.h"
#include "model/passes/idioms/rewriter.h"
#include "model/passes/passes.h"

// The first that applies is taken.
static Rule *const rules[] = {
    undo_magic_division, undo_shift_division, mark_hash,
    undo_disjoint_or,    undo_negative_mask,  undo_trimmed_constants,
    undo_complement,     undo_joined_test,    mark_intended_wrap,
};

// Some rules use an operand twice, so one that is already this large is left as it is.
enum { LARGEST_REWRITTEN = 512 };

static const Expr *rewrite(Rewriter *rewriter, const Expr *expr, Fate fate) {
    const Expr *operands[3] = {0};
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        operands[at] = rewrite(rewriter, expr->operands[at], fate_of_operand(expr, at, fate));
    expr = build_with_operands(&rewriter->builder, expr, operands);
    if (!operands[0] || !type_is_integer(operands[0]->type) || !type_is_integer(expr->type) ||
        expr->size > LARGEST_REWRITTEN)
        return expr;
    rewriter->span = expr->span;
    rewriter->fate = fate;
    for (size_t at = 0; at < COUNT_OF(rules); at++) {
        const Expr *better = rules[at](rewriter, expr);
        if (better)
            return better;
    }
    return expr;
}

static void rewrite_inputs(Stmt *stmt, const Definitions *definitions, void *context) {
    Rewriter *rewriter = context;
    rewriter->definitions = definitions;
    array_each (input, &stmt->effects->inputs) {
        const Expr *better = rewrite(rewriter, *input->value, fate_of_input(rewriter->fates, stmt));
        rewriter->has_changed |= better != *input->value;
        *input->value = better;
    }
    hashes_follow(rewriter, stmt);
}

bool pass_undo_idioms(Arena *arena, Spec *spec, Error *error) {
    (void)error;
    Rewriter rewriter = {.builder = {arena, spec, NULL, STORAGE_THREAD},
                         .known = known_bits_find(arena, spec),
                         .growths = arena_array(arena, uint8_t, spec->variables.count),
                         .fates = hashes_find_fates(arena, spec)};
    array_each (role, &spec->roles)
        definitions_walk(arena, spec, &role->code, rewrite_inputs, &rewriter);
    return rewriter.has_changed;
}
