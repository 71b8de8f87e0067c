// Sums up the effects of the statements in some code.
#include "verify/analysis/analysis.h"
#include "verify/solve/logic/map.h"

typedef struct Scanner {
    Analysis *analysis;
    Scan scan;
    Map assigned, touched, labels;
} Scanner;

// Whether it compares the thread's place in its team with a constant, and with which.
static bool compares_place(const Expr *expr, int64_t *number) {
    const Expr *place = expr->operands[0];
    Value bound;
    if (!op_compares(expr->op) || place->op != OP_INDEX || place->index != INDEX_TEAM ||
        !expr_constant(expr->operands[1], &bound))
        return false;
    *number = (int64_t)bound.bits;
    return true;
}

static bool tells_threads_apart(Index index) {
    return index == INDEX_THREAD_X || index == INDEX_THREAD_Y || index == INDEX_THREAD_Z ||
           index == INDEX_TEAM;
}

static void scan_expr(Scan *scan, const Expr *expr) {
    int64_t number;
    if (compares_place(expr, &number)) {
        scan->alike_from = number >= scan->alike_from ? number + 1 : scan->alike_from;
        return;
    }
    if (expr->op == OP_INDEX && tells_threads_apart(expr->index))
        scan->alike_from = INT64_MAX;
    scan->reads_launch |= expr->op == OP_INDEX && expr->index == INDEX_LAUNCH;
    for (unsigned i = 0; i < expr_operand_count(expr); i++)
        scan_expr(scan, expr->operands[i]);
}

static void scan_one(Stmt *stmt, void *context) {
    Scanner *scanner = context;
    Scan *scan = &scanner->scan;
    Arena *arena = scanner->analysis->arena;
    const Effects *effects = stmt->effects;
    array_each (input, &effects->inputs)
        scan_expr(scan, *input->value);
    array_each (output, &effects->outputs)
        if (map_add(&scanner->assigned, **output))
            array_push(arena, &scan->assigned, **output);
    array_each (access, &effects->accesses)
        array_each (id, &access->address->targets) {
            scanner->analysis->is_written[*id] |= access_writes(access);
            if (map_add(&scanner->touched, *id))
                array_push(arena, &scan->touched, *id);
        }
    scan->has_block_barrier |= analysis_is_block_barrier(stmt);
    if (stmt->kind == STMT_SCOPE)
        map_add(&scanner->labels, stmt->scope.label);
    scan->may_leave |= effects->is_jump &&
                       (stmt->kind != STMT_LEAVE || !map_get(&scanner->labels, stmt->scope.label));
}

static Scan scan_block(Analysis *analysis, const Block *block) {
    Map empty = {.arena = arena_new()};
    Scanner scanner = {analysis, .assigned = empty, .touched = empty, .labels = empty};
    block_walk(block, scan_one, &scanner);
    arena_free(empty.arena);
    return scanner.scan;
}

const Scan *analysis_scan(Analysis *analysis, const Stmt *stmt) {
    if (!analysis->scans[stmt->id]) {
        Scan scan = scan_block(analysis, &(Block){(Stmt **)&stmt, 1, 1});
        analysis->scans[stmt->id] = arena_copy(analysis->arena, &scan, 1, sizeof scan);
    }
    return analysis->scans[stmt->id];
}

static void note_loop(Stmt *stmt, void *has_loops) {
    *(bool *)has_loops |= stmt->kind == STMT_LOOP;
}

Analysis *analysis_new(Arena *arena, const Spec *spec, bool keeps_branches) {
    Analysis *analysis = arena_make(arena, Analysis);
    Scan *roles = arena_array(arena, Scan, spec->roles.count);
    *analysis = (Analysis){arena,
                           spec,
                           roles,
                           arena_array(arena, Relevance, spec->statements.count),
                           arena_array(arena, const Scan *, spec->statements.count),
                           arena_array(arena, const Handoff *, spec->statements.count),
                           arena_array(arena, const Handoff *, spec->statements.count),
                           arena_array(arena, bool, spec->buffers.count),
                           .launches = 1,
                           .keeps_branches = keeps_branches};
    for (size_t i = 0; i < spec->roles.count; i++) {
        roles[i] = scan_block(analysis, &spec->roles.items[i].code);
        if (roles[i].reads_launch)
            analysis->launches = spec->launch_count;
    }
    block_walk(&spec->host, note_loop, &analysis->host_has_loops);
    analysis_find_handoffs(analysis);
    analysis_find_relevance(analysis);
    return analysis;
}

Analysis *analysis_for_order(const Analysis *plain, bool keeps_data) {
    Analysis *analysis = arena_copy(plain->arena, plain, 1, sizeof *plain);
    analysis->relevance = arena_array(plain->arena, Relevance, plain->spec->statements.count);
    analysis->keeps_order = true;
    analysis->keeps_data = keeps_data;
    analysis_find_relevance(analysis);
    return analysis;
}

// ---- Single nodes

bool analysis_is_table(const Analysis *analysis, BufferId id) {
    const Buffer *buffer = &analysis->spec->buffers.items[id];
    return !analysis->is_written[id] &&
           (buffer->values.are_known || (buffer->holds_pointers && buffer->init_code.value));
}

bool analysis_copies_table(const Analysis *analysis, const Stmt *stmt) {
    const Copy *copy = &stmt->copy;
    if (stmt->kind != STMT_COPY || copy->is_queued || copy->unit != UNIT_COPY ||
        copy->source.targets.count != 1 || copy->destination.targets.count != 1)
        return false;
    BufferId table = copy->source.targets.items[0];
    return analysis_is_table(analysis, table) &&
           !analysis->spec->buffers.items[table].holds_pointers;
}

static bool is_constant_within(const Expr *expr, Wide low, Wide high) {
    Value value;
    return expr_constant(expr, &value) && !value.is_undefined &&
           value_integer(expr->type, value) >= low && value_integer(expr->type, value) <= high;
}

static bool operation_may_fault(const Expr *expr, bool is_ptx) {
    if (expr->op == OP_EXACT)
        return true;
    if (expr->trusted || !type_is_integer(expr->type))
        return false;
    bool is_signed = type_is_signed(expr->type);
    switch (expr->op) {
    case OP_NEGATE:
    case OP_ABS:
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MULTIPLY: return is_signed;
    case OP_DIVIDE:
    case OP_REMAINDER:
    case OP_CEIL_DIV: return !is_constant_within(expr->operands[1], 1, UINT64_MAX);
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
        return (is_signed && expr->op == OP_SHIFT_LEFT) ||
               !(is_ptx || is_constant_within(expr->operands[1], 0, 8 * type_size(expr->type) - 1));
    default: return false;
    }
}

bool analysis_may_fault(const Expr *expr, bool is_ptx) {
    for (unsigned i = 0; i < expr_operand_count(expr); i++)
        if (analysis_may_fault(expr->operands[i], is_ptx))
            return true;
    return operation_may_fault(expr, is_ptx);
}

bool analysis_is_block_barrier(const Stmt *stmt) {
    return stmt->kind == STMT_SYNC && stmt->sync.kind == SYNC_BLOCK;
}

bool analysis_is_full_shuffle(const Stmt *stmt) {
    return stmt->kind == STMT_WARP && warp_is_shuffle(stmt->warp.kind) &&
           is_constant_within(stmt->warp.mask, UINT32_MAX, UINT32_MAX);
}

bool analysis_may_diverge(const Stmt *stmt) {
    return stmt->kind == STMT_WARP && warp_is_shuffle(stmt->warp.kind) &&
           stmt->varies & VARIES_BY_THREAD &&
           !is_constant_within(stmt->warp.mask, 0, UINT32_MAX - 1);
}

bool analysis_is_broadcast(const Stmt *stmt) {
    const WarpOp *warp = &stmt->warp;
    return analysis_is_full_shuffle(stmt) && warp->kind == WARP_SHUFFLE_INDEX &&
           is_constant_within(warp->lane, 0, 0) &&
           is_constant_within(warp->width, WARP_SIZE, WARP_SIZE);
}

const Buffer *analysis_size_subject(const Spec *spec, const Stmt *stmt,
                                    const MemoryAccess *access) {
    const MemoryAccess *subject = NULL;
    array_each (other, &stmt->effects->accesses)
        if (other->count == access->count &&
            (!subject || (access_writes(other) && !access_writes(subject))))
            subject = other;
    return &spec->buffers.items[(subject ? subject : access)->address->targets.items[0]];
}
