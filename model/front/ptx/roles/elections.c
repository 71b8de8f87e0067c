// An election's leader is the lowest lane of its mask that has not exited. Where no branch on the
// way can part the lanes of a warp, that is a constant.
//
// As the uniformity pass does for a block, this ignores order: a variable varies between lanes if
// anything ever assigned to it does, or a branch that leads there.
#include "model/front/ptx/roles/reach.h"

// A scope around the statement being looked at. The outermost is the kernel, which an exit leaves.
typedef struct Enclosing {
    uint32_t label;
    bool is_left_by_some; // of a warp's lanes, so far
    struct Enclosing *outer;
} Enclosing;

typedef struct Divergence {
    Walker *walker;     // NULL if the block's shape is not known
    bool *varies;       // by variable
    bool *is_divergent; // by statement
    bool *is_common;    // by statement: a plain load of memory that all lanes share
    bool has_grown;
} Divergence;

static bool varies(const Divergence *divergence, const Expr *expr) {
    bool may_vary = expr->op == OP_VARIABLE ? divergence->varies[expr->variable]
                    : expr->op == OP_INDEX
                        ? expr->index == INDEX_THREAD_X || expr->index == INDEX_THREAD_Y ||
                              expr->index == INDEX_THREAD_Z || expr->index == INDEX_TEAM
                        : false;
    for (unsigned at = 0; at < expr_operand_count(expr) && !may_vary; at++)
        may_vary = varies(divergence, expr->operands[at]);
    return may_vary && !(divergence->walker && ptx_depends_on_warp_alone(divergence->walker, expr));
}

static bool gives_all_lanes_one_value(const Divergence *divergence, const WarpOp *warp) {
    if (!warp->mask || warp->mask->op != OP_CONSTANT || warp->mask->bits != UINT32_MAX)
        return false;
    if (!warp_is_shuffle(warp->kind))
        return warp->kind != WARP_MATCH_ANY;
    return warp->kind == WARP_SHUFFLE_INDEX && !varies(divergence, warp->lane) &&
           warp->width->op == OP_CONSTANT && warp->width->bits == WARP_SIZE;
}

// Whether its outputs, or the way that it branches, may differ between the lanes that run it.
static bool result_varies(const Divergence *divergence, const Stmt *stmt) {
    if (stmt->kind == STMT_WARP)
        return !gives_all_lanes_one_value(divergence, &stmt->warp);
    if (stmt->kind != STMT_ASSIGN && stmt->effects->outputs.count &&
        !divergence->is_common[stmt->id])
        return true;
    array_each (input, &stmt->effects->inputs)
        if (varies(divergence, *input->value))
            return true;
    return false;
}

static void raise_flag(Divergence *divergence, bool *flag, bool holds) {
    divergence->has_grown |= holds && !*flag;
    *flag |= holds;
}

static bool is_left_by_some(const Enclosing *scope) {
    return scope && (scope->is_left_by_some || is_left_by_some(scope->outer));
}

// What follows a trap never runs, since that ends the whole launch.
static bool traps(const Stmt *stmt) {
    return stmt->kind == STMT_REQUIRE && stmt->require.check == CHECK_ASSERT &&
           stmt->require.condition->op == OP_CONSTANT && !stmt->require.condition->bits;
}

static void analyse(Divergence *divergence, const Block *block, bool is_divergent,
                    Enclosing *scope) {
    for (size_t i = 0; i < block->count && !traps(block->items[i]); i++) {
        const Stmt *stmt = block->items[i];
        bool *own = &divergence->is_divergent[stmt->id];
        raise_flag(divergence, own, is_divergent || is_left_by_some(scope));
        bool parts = *own || result_varies(divergence, stmt);
        array_each (output, &stmt->effects->outputs)
            raise_flag(divergence, &divergence->varies[**output], parts);
        for (Enclosing *left = scope; left && stmt->effects->is_jump; left = left->outer)
            if (stmt->kind == STMT_EXIT ? !left->outer
                                        : left->outer && left->label == stmt->scope.label)
                left->is_left_by_some |= parts;

        Enclosing inside = {stmt->kind == STMT_SCOPE ? stmt->scope.label : 0, false, scope};
        Block *inner[MAX_INNER_BLOCKS];
        for (unsigned at = 0, count = stmt_blocks(stmt, inner); at < count; at++)
            analyse(divergence, inner[at], parts, stmt->kind == STMT_SCOPE ? &inside : scope);
        // A jump out of a loop also decides how often the statements before it run.
        if (stmt->kind == STMT_LOOP)
            raise_flag(divergence, own, is_left_by_some(scope));
    }
}

// With more than one row, a guess at the block's width would put the wrong threads in a warp.
static Walker *walker_for(Draft *draft, const PtxEntry *entry, uint32_t shape[3]) {
    bool has_width = draft->launch->block[0]->op == OP_CONSTANT || entry->required_block[0];
    return ptx_block_shape(draft, entry, shape) && (has_width || shape[1] * shape[2] == 1)
               ? ptx_start_walker(draft, shape)
               : NULL;
}

void ptx_settle_elections(Draft *draft, const PtxEntry *entry) {
    if (!draft->elections.count)
        return;
    Arena *arena = draft->builder.arena;
    Solver solver;
    ptx_start_solver(&solver, draft);
    uint32_t shape[3];
    Divergence divergence = {walker_for(draft, entry, shape), draft_table(draft, bool),
                             arena_array(arena, bool, solver.statements.count),
                             .is_common = arena_array(arena, bool, solver.statements.count)};
    array_each (access, &draft->spaced_accesses)
        if (solver_lists(&solver, access->stmt) && access->stmt->kind == STMT_LOAD)
            divergence.is_common[access->stmt->id] =
                access->space != STATE_LOCAL && access->stmt->access.order == MEMORY_WEAK;
    do {
        divergence.has_grown = false;
        analyse(&divergence, &draft->code, false, &(Enclosing){0});
    } while (divergence.has_grown);
    array_each (item, &draft->elections) {
        Stmt *stmt = *item;
        WarpOp election = stmt->warp;
        if (!solver_lists(&solver, stmt) || divergence.is_divergent[stmt->id] ||
            election.mask->op != OP_CONSTANT || election.mask->bits != UINT32_MAX)
            continue;
        Type type = draft->builder.spec->variables.items[election.result].type;
        stmt->kind = STMT_ASSIGN;
        stmt->assign =
            (Assign){election.result, build_constant(&draft->builder, type, 0, stmt->span)};
    }
}
