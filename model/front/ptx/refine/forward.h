// A forward dataflow analysis over a draft's structured code. Its state is a byte for each slot,
// and where paths meet, the least holds.
#pragma once

#include "model/front/ptx/refine/solver.h"

// Every slot has this at the start, and in code that is not reached.
enum { FORWARD_CLEAR = UINT8_MAX };

typedef struct ForwardAnalysis {
    Arena *arena;
    size_t slot_count;
    // Applies a statement, without the blocks inside it. It must be monotone.
    void (*step)(void *context, const Stmt *stmt, uint8_t *state);
    void *context;
} ForwardAnalysis;

// Steps through each statement, and through those of loops until nothing changes.
void ptx_analyse_forward(const ForwardAnalysis *analysis, Draft *draft);

// The variable whose bits these are, or NO_VARIABLE. A compiler copies registers freely, and ptxas
// removes the copies again.
static inline VariableId copied_variable(const Expr *expr) {
    while (expr->op == OP_BITCAST)
        expr = expr->operands[0];
    return expr->op == OP_VARIABLE ? expr->variable : NO_VARIABLE;
}

static inline bool stmt_is_wgmma(const Stmt *stmt) {
    return stmt->kind == STMT_MATRIX && stmt->product->form.is_wgmma;
}
