#include "gpu/emit/summary.h"

typedef struct Summarizer {
    const Spec *spec;
    KernelSummary *summary;
    RoleSummary *role;
} Summarizer;

static bool is_inexact(const Expr *expr) {
    return expr->op == OP_EXP || expr->op == OP_LOG || expr->op == OP_RSQRT;
}

static bool is_thread_index(const Expr *expr) {
    return expr->op == OP_INDEX &&
           (expr->index == INDEX_THREAD_X || expr->index == INDEX_THREAD_Y ||
            expr->index == INDEX_THREAD_Z || expr->index == INDEX_TEAM);
}

static bool expr_has(const Expr *expr, bool (*is_wanted)(const Expr *)) {
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        if (expr_has(expr->operands[at], is_wanted))
            return true;
    return is_wanted(expr);
}

static bool stmt_has(const Stmt *stmt, bool (*is_wanted)(const Expr *)) {
    array_each (input, &stmt->effects->inputs)
        if (input->use != USE_MESSAGE && expr_has(*input->value, is_wanted))
            return true;
    return false;
}

static bool is_division(const Expr *expr) {
    return expr->intrinsic.kind == INTRINSIC_DIV_APPROX ||
           expr->intrinsic.kind == INTRINSIC_DIV_FULL;
}

const char *summary_rewrite(const Expr *expr) {
    static const IntrinsicKind folded[] = {INTRINSIC_EX2,         INTRINSIC_LG2,
                                           INTRINSIC_SIN,         INTRINSIC_COS,
                                           INTRINSIC_SQRT_APPROX, INTRINSIC_RSQRT_APPROX};
    if (expr->op != OP_INTRINSIC)
        return NULL;
    if (is_division(expr))
        return "multiplies by the rounded reciprocal of a divisor that it knows, or fuses a "
               "division with the next addition";
    if (expr->intrinsic.kind == INTRINSIC_RCP_APPROX)
        return "rounds the reciprocal of a value that it knows correctly, or cancels two "
               "reciprocals";
    for (size_t at = 0; at < COUNT_OF(folded); at++)
        if (expr->intrinsic.kind == folded[at])
            return "rounds an approximate function correctly where it knows the operand";
    return NULL;
}

static void find_approximation(KernelSummary *summary, const Expr *expr) {
    const Expr *known = summary->approximation;
    if (summary_rewrite(expr) && (!known || (is_division(expr) && !is_division(known))))
        summary->approximation = expr;
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        find_approximation(summary, expr->operands[at]);
}

static bool is_sync(const Stmt *stmt, SyncKind kind) {
    return stmt->kind == STMT_SYNC && stmt->sync.kind == kind;
}

// Other blocks can only be reached through global memory. The device has no queues to wait for.
static bool waits_for_blocks(const Spec *spec, const Effects *effects) {
    bool can_reach = effects->accesses.count == 0;
    array_each (access, &effects->accesses)
        array_each (id, &access->address->targets)
            can_reach |=
                spec->buffers.items[*id].space == SPACE_GLOBAL && access->type != TYPE_QUEUE;
    return effects->may_wait && can_reach &&
           (effects->peers == SCOPE_DEVICE || effects->peers == SCOPE_SYSTEM);
}

static bool atomic_commutes(const Atomic *atomic) {
    if (atomic->kind == ATOMIC_ADD)
        return type_is_integer(atomic->value->type);
    return atomic->kind != ATOMIC_EXCHANGE && atomic->kind != ATOMIC_COMPARE_EXCHANGE;
}

static void add_access(KernelSummary *summary, const Stmt *stmt, const MemoryAccess *access) {
    unsigned size = access->alignment | (access->agent == AGENT_TEAM ? type_size(access->type) : 0);
    array_each (id, &access->address->targets) {
        summary->buffers[*id].write_sizes |= access_writes(access) ? size : 0;
        summary->buffers[*id].read_sizes |= access->kind == ACCESS_READ ? size : 0;
    }
    summary->must_not_exit |= access->agent == AGENT_ASYNC;
    summary->depends_on_order |=
        (access_reads(access) && access->order != MEMORY_WEAK && stmt->effects->outputs.count) ||
        (stmt->kind == STMT_ATOMIC && !atomic_commutes(&stmt->atomic));
}

static void add_team(KernelSummary *summary, const Team *team) {
    size_t operands = team->sources.count + team->destinations.count;
    const Team *other = summary->sum;
    if (operands > summary->team_operands)
        summary->team_operands = operands;
    if (team->sources.count < 2 || !team->destinations.count)
        return;
    summary->has_unlike_sums |=
        other && (other->type != team->type || other->saturates != team->saturates);
    summary->sum = team;
}

static bool is_named_barrier(const Stmt *stmt) {
    return is_sync(stmt, SYNC_BAR_SYNC) || is_sync(stmt, SYNC_BAR_ARRIVE);
}

static void add_statement(Stmt *stmt, void *context) {
    const Summarizer *summarizer = context;
    KernelSummary *summary = summarizer->summary;
    RoleSummary *role = summarizer->role;
    array_each (access, &stmt->effects->accesses)
        add_access(summary, stmt, access);
    array_each (input, &stmt->effects->inputs)
        find_approximation(summary, *input->value);
    if (stmt->kind == STMT_TEAM)
        add_team(summary, &stmt->team);
    summary->is_inexact |= stmt_has(stmt, is_inexact);
    summary->must_not_exit |= is_named_barrier(stmt);
    summary->depends_on_order |= stmt->kind == STMT_WARP && stmt->warp.kind == WARP_ACTIVE_MASK;
    role->syncs_team |= is_sync(stmt, SYNC_TEAM) || is_sync(stmt, SYNC_BLOCKS);
    role->syncs_group |= is_sync(stmt, SYNC_GROUP);
    role->waits_for_blocks |= waits_for_blocks(summarizer->spec, stmt->effects);
    summary->ranks_may_wait |= role->waits_for_blocks || summary->depends_on_order;
}

// `teamIdx == 3`, `teamIdx < 8`, or a conjunction with one.
static bool picks_from_first_warp(const Expr *condition) {
    if (condition->op == OP_BOTH)
        return picks_from_first_warp(condition->operands[0]) ||
               picks_from_first_warp(condition->operands[1]);
    Value bound;
    return (condition->op == OP_EQUAL || condition->op == OP_LESS) &&
           is_thread_index(condition->operands[0]) &&
           expr_constant(condition->operands[1], &bound) && bound.bits < WARP_SIZE;
}

// Whether the statement itself does the same with any number of threads.
static bool ignores_block_size(const Stmt *stmt) {
    array_each (access, &stmt->effects->accesses)
        if (access->agent != AGENT_TEAM)
            return false;
    return !stmt_has(stmt, is_thread_index) && !is_named_barrier(stmt) &&
           (stmt->kind == STMT_ASSIGN || !stmt->effects->outputs.count);
}

static bool can_shrink(const Block *block) {
    array_each (item, block) {
        const Stmt *stmt = *item;
        Block *inner[MAX_INNER_BLOCKS];
        unsigned count = stmt_blocks(stmt, inner);
        bool picks = stmt->kind == STMT_IF && picks_from_first_warp(stmt->branch.condition);
        if (!picks && !ignores_block_size(stmt))
            return false;
        for (unsigned at = picks ? 1 : 0; at < count; at++)
            if (!can_shrink(inner[at]))
                return false;
    }
    return true;
}

static void add_key_statement(Stmt *stmt, void *context) {
    BufferSummary *buffers = context;
    array_each (access, &stmt->effects->accesses)
        array_each (id, &access->address->targets)
            buffers[*id].is_read_by_keys = true;
}

KernelSummary summary_of_kernel(Arena *arena, const Point *point) {
    const Spec *spec = point->spec;
    const int64_t *block = point->launch + LAUNCH_BLOCK;
    KernelSummary summary = {arena_array(arena, BufferSummary, spec->buffers.count),
                             arena_array(arena, RoleSummary, spec->roles.count), .team_operands = 2,
                             .can_shrink_block = block[1] == 1 && block[2] == 1};
    Summarizer summarizer = {spec, &summary, summary.roles};
    array_each (role, &spec->roles) {
        block_walk(&role->code, add_statement, &summarizer);
        summary.can_shrink_block &= role->threads == THREADS_ALL &&
                                    role->registers == NO_VARIABLE && can_shrink(&role->code);
        summarizer.role++;
    }
    array_each (buffer, &spec->buffers) {
        const Code *keys[] = {&buffer->init_code, &buffer->region, &buffer->window, &buffer->exempt,
                              &buffer->expect};
        for (size_t at = 0; at < COUNT_OF(keys); at++)
            block_walk(&keys[at]->setup, add_key_statement, summary.buffers);
        if (buffer->collective.kind != COLLECTIVE_NONE)
            summary.buffers[buffer->collective.input].is_read_by_keys = true;
    }
    return summary;
}
