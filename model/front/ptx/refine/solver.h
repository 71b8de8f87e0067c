// Finds the fixed point of facts about variables, whatever the order of the statements.
#pragma once

#include "model/front/ptx/draft.h"
#include "model/ir/effects.h"

typedef ARRAY(Stmt *) StmtList;

typedef struct Solver {
    Draft *draft;
    StmtList statements; // each at its id, with its effects up to date
    uint32_t *starts;    // by variable: where the statements that mention it start in `mentions`
    Stmt **mentions;
    StmtList pending;
    bool *is_pending;
} Solver;

void ptx_start_solver(Solver *solver, Draft *draft);
// Visits each statement, and then again those that mention a variable whose facts have changed.
void ptx_solve(Solver *solver, bool is_backward, void (*visit)(Stmt *stmt, void *context),
               void *context);
void ptx_facts_changed(Solver *solver, VariableId variable);

// False for a statement that has been taken out of the code.
static inline bool solver_lists(const Solver *solver, const Stmt *stmt) {
    return stmt->id < solver->statements.count && solver->statements.items[stmt->id] == stmt;
}

static inline bool draft_owns(const Draft *draft, const Expr *expr) {
    return expr->op == OP_VARIABLE && expr->variable >= draft->first_variable;
}

// One zeroed item for each variable.
#define draft_table(draft, Item)                                                                   \
    arena_array((draft)->builder.arena, Item, (draft)->builder.spec->variables.count + 1)
