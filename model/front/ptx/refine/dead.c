// Removes dead code: whatever no effect depends on, for its value or for whether it runs.
#include <assert.h>

#include "model/front/ptx/refine/solver.h"

typedef struct Place {
    bool is_needed;
    Stmt *parent;
    Stmt *next_leave; // a scope's first, or the next that leaves the same scope
} Place;

typedef struct Marker {
    Solver solver;
    Place *places; // by statement
    bool *is_read; // by variable
} Marker;

static void place_block(Marker *marker, const Block *block, Stmt *parent) {
    array_each (item, block) {
        Stmt *stmt = *item;
        Place *place = &marker->places[stmt->id];
        place->parent = parent;
        Block *inner[MAX_INNER_BLOCKS];
        for (unsigned at = 0, count = stmt_blocks(stmt, inner); at < count; at++)
            place_block(marker, inner[at], stmt);
        if (stmt->kind != STMT_LEAVE)
            continue;
        const Stmt *scope = parent;
        while (scope && (scope->kind != STMT_SCOPE || scope->scope.label != stmt->scope.label))
            scope = marker->places[scope->id].parent;
        assert(scope);
        place->next_leave = marker->places[scope->id].next_leave;
        marker->places[scope->id].next_leave = stmt;
    }
}

static void need_value(Marker *marker, const Expr *expr) {
    if (draft_owns(marker->solver.draft, expr) && !marker->is_read[expr->variable]) {
        marker->is_read[expr->variable] = true;
        ptx_facts_changed(&marker->solver, expr->variable);
    }
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        need_value(marker, expr->operands[at]);
}

static void need_statement(Marker *marker, const Stmt *stmt) {
    for (; stmt && !marker->places[stmt->id].is_needed; stmt = marker->places[stmt->id].parent) {
        marker->places[stmt->id].is_needed = true;
        array_each (input, &stmt->effects->inputs)
            need_value(marker, *input->value);
        for (const Stmt *leave = marker->places[stmt->id].next_leave;
             leave && stmt->kind == STMT_SCOPE; leave = marker->places[leave->id].next_leave)
            need_statement(marker, leave);
    }
}

// A loop is an effect, since it may never end.
static void mark(Stmt *stmt, void *context) {
    Marker *marker = context;
    if (stmt->kind == STMT_ASSIGN
            ? marker->is_read[stmt->assign.variable]
            : stmt->kind != STMT_IF && stmt->kind != STMT_SCOPE && stmt->kind != STMT_LEAVE)
        need_statement(marker, stmt);
}

static void sweep(const Marker *marker, Block *block) {
    size_t kept = 0;
    array_each (item, block) {
        Stmt *stmt = *item;
        if (!marker->places[stmt->id].is_needed)
            continue;
        block->items[kept++] = stmt;
        Block *inner[MAX_INNER_BLOCKS];
        for (unsigned at = 0, count = stmt_blocks(stmt, inner); at < count; at++)
            sweep(marker, inner[at]);
        if (stmt->kind == STMT_ATOMIC && stmt->atomic.result != NO_VARIABLE &&
            !marker->is_read[stmt->atomic.result]) {
            stmt->atomic.result = NO_VARIABLE;
            stmt_update_effects(marker->solver.draft->builder.arena, stmt);
        }
    }
    block->count = kept;
}

void ptx_remove_dead_code(Draft *draft) {
    Marker marker = {.is_read = draft_table(draft, bool)};
    ptx_start_solver(&marker.solver, draft);
    marker.places = arena_array(draft->builder.arena, Place, marker.solver.statements.count);
    place_block(&marker, &draft->code, NULL);
    array_each (change, &draft->register_changes)
        if (solver_lists(&marker.solver, change->place))
            need_statement(&marker, change->place);
    ptx_solve(&marker.solver, true, mark, &marker);
    sweep(&marker, &draft->code);
}
