// Where a tensor has fewer elements than a block has threads, Triton lets several threads load each
// element, and only the first of them store it. In a kernel that works in place, the others' loads
// would race with that store, though nothing comes of their values.
//
// So this finds the threads in which each variable can matter, backward from the statements with an
// effect. It ignores order, and a branch on more than the thread's index may go either way.
#include "model/front/ptx/roles/reach.h"

typedef struct Demand {
    Solver solver;
    ThreadSet *reach; // by statement
    ThreadSet *needs; // by variable
} Demand;

Block ptx_list_loads_in_place(Draft *draft, const BufferId *homes) {
    Arena *arena = draft->builder.arena;
    Solver solver;
    ptx_start_solver(&solver, draft);
    bool *is_stored = arena_array(arena, bool, draft->first_buffer);
    array_each (stmt, &solver.statements)
        if ((*stmt)->kind == STMT_STORE && homes[(*stmt)->id] < draft->first_buffer)
            is_stored[homes[(*stmt)->id]] = true;
    Block loads = {0};
    array_each (stmt, &solver.statements)
        if ((*stmt)->kind == STMT_LOAD && (*stmt)->access.order == MEMORY_WEAK &&
            homes[(*stmt)->id] < draft->first_buffer && is_stored[homes[(*stmt)->id]])
            array_push(arena, &loads, *stmt);
    return loads;
}

static void note_reach(const Stmt *stmt, const ThreadSet *threads, void *context) {
    const Demand *demand = context;
    demand->reach[stmt->id] = *threads;
}

static bool has_thread(const ThreadSet *threads, uint32_t thread) {
    return threads->lanes[thread / WARP_SIZE] >> thread % WARP_SIZE & 1;
}

static void need(Demand *demand, const Expr *expr, const ThreadSet *threads) {
    for (int warp = 0; draft_owns(demand->solver.draft, expr) && warp < MAX_BLOCK_WARPS; warp++) {
        uint32_t *lanes = &demand->needs[expr->variable].lanes[warp];
        if (threads->lanes[warp] & ~*lanes)
            ptx_facts_changed(&demand->solver, expr->variable);
        *lanes |= threads->lanes[warp];
    }
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        need(demand, expr->operands[at], threads);
}

// The threads that run the statement, and in which one of its results can matter.
static ThreadSet users_of(const Demand *demand, const Stmt *stmt) {
    ThreadSet users = {0};
    array_each (output, &stmt->effects->outputs)
        for (int warp = 0; warp < MAX_BLOCK_WARPS; warp++)
            users.lanes[warp] |=
                demand->needs[**output].lanes[warp] & demand->reach[stmt->id].lanes[warp];
    return users;
}

static bool is_butterfly(const Stmt *stmt) {
    const WarpOp *warp = &stmt->warp;
    return stmt->kind == STMT_WARP && warp->kind == WARP_SHUFFLE_XOR &&
           warp->lane->op == OP_CONSTANT && warp->lane->bits < WARP_SIZE &&
           warp->width->op == OP_CONSTANT && warp->width->bits == WARP_SIZE;
}

static ThreadSet partners_of(const ThreadSet *threads, uint32_t distance) {
    ThreadSet partners = {0};
    for (uint32_t thread = 0; thread < MAX_BLOCK_THREADS; thread++)
        partners.lanes[thread / WARP_SIZE] |= (uint32_t)has_thread(threads, thread ^ distance)
                                              << thread % WARP_SIZE;
    return partners;
}

static void pass_needs_back(Stmt *stmt, void *context) {
    Demand *demand = context;
    const ThreadSet *reach = &demand->reach[stmt->id];
    ThreadSet givers =
        stmt->kind == STMT_ASSIGN || is_butterfly(stmt) ? users_of(demand, stmt) : *reach;
    if (is_butterfly(stmt))
        givers = partners_of(&givers, (uint32_t)stmt->warp.lane->bits);
    array_each (input, &stmt->effects->inputs)
        need(demand, *input->value,
             stmt->kind == STMT_ASSIGN || input->use == USE_DATA ? &givers : reach);
}

// Replicas differ from the thread that stores in some bits of their index.
static void mark(Demand *demand, Stmt *load, uint32_t threads) {
    ThreadSet users = users_of(demand, load);
    uint32_t idle_bits = threads - 1;
    for (uint32_t thread = 0; thread < threads; thread++)
        idle_bits &= has_thread(&users, thread) ? ~thread : UINT32_MAX;
    if (!idle_bits)
        return;
    Builder *builder = &demand->solver.draft->builder;
    Span span = load->span;
    Expr *index = build_leaf(builder, OP_INDEX, TYPE_U32, span);
    index->index = INDEX_THREAD_X;
    const Expr *bits = build_op(builder, OP_AND, TYPE_U32, span, index,
                                build_constant(builder, TYPE_U32, idle_bits, span), NULL);
    load->access.used = build_op(builder, OP_EQUAL, TYPE_BOOL, span, bits,
                                 build_constant(builder, TYPE_U32, 0, span), NULL);
}

void ptx_mark_replicas(Draft *draft, const PtxEntry *entry, const Block *loads) {
    uint32_t shape[3];
    if (!loads->count || !ptx_block_shape(draft, entry, shape) || shape[1] * shape[2] != 1)
        return;
    Demand demand = {.needs = draft_table(draft, ThreadSet)};
    ptx_start_solver(&demand.solver, draft);
    demand.reach = arena_array(draft->builder.arena, ThreadSet, demand.solver.statements.count);
    ptx_find_reach(draft, shape, note_reach, &demand);
    ptx_solve(&demand.solver, true, pass_needs_back, &demand);
    array_each (load, loads)
        if (solver_lists(&demand.solver, *load))
            mark(&demand, *load, shape[0]);
}
