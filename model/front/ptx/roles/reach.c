#include "model/front/ptx/roles/reach.h"

#include "model/eval/eval.h"

enum { DEEPEST_LOOK = 64 };

typedef struct OpenScope {
    uint32_t label;
    ThreadSet leaving;
    struct OpenScope *outer;
} OpenScope;

// A variable's value in the thread that was last asked for.
typedef struct Known {
    const Stmt *writer;
    uint32_t writes;
    uint32_t thread; // plus 1
    Value value;
} Known;

struct Walker {
    const uint32_t *shape;
    Known *variables;
    ReachVisit *visit;
    void *context;
    unsigned open_loops;
};

// A value that depends on more than the thread's index is marked as undefined.
static const Value UNKNOWN = {.is_undefined = true};

static Value value_in(Walker *walker, const Expr *expr, uint32_t thread, unsigned depth);

bool ptx_block_shape(const Draft *draft, const PtxEntry *entry, uint32_t shape[3]) {
    uint64_t total = 1;
    for (int axis = 2; axis >= 0; axis--) {
        const Expr *extent = draft->launch->block[axis];
        uint64_t size = extent->op == OP_CONSTANT ? extent->bits : entry->required_block[axis];
        size = size || axis ? size : MAX_BLOCK_THREADS / total;
        if (!size || size > MAX_BLOCK_THREADS / total)
            return false;
        total *= shape[axis] = (uint32_t)size;
    }
    return true;
}

// A warp's number is often broadcast from lane 0, to tell the compiler that it is uniform.
static Value written_value(Walker *walker, const Stmt *writer, uint32_t thread, unsigned depth) {
    if (writer->kind == STMT_ASSIGN)
        return value_in(walker, writer->assign.value, thread, depth);
    const WarpOp *warp = writer->kind == STMT_WARP ? &writer->warp : NULL;
    if (!warp || warp->kind != WARP_SHUFFLE_INDEX || warp->lane->op != OP_CONSTANT ||
        warp->width->op != OP_CONSTANT || warp->width->bits != WARP_SIZE)
        return UNKNOWN;
    return value_in(walker, warp->value, thread - thread % WARP_SIZE + warp->lane->bits % WARP_SIZE,
                    depth);
}

static Value index_in(const Walker *walker, Index index, uint32_t thread) {
    const uint32_t *shape = walker->shape;
    switch (index) {
    case INDEX_THREAD_X: return value_from_bits(TYPE_U32, thread % shape[0]);
    case INDEX_THREAD_Y: return value_from_bits(TYPE_U32, thread / shape[0] % shape[1]);
    case INDEX_THREAD_Z: return value_from_bits(TYPE_U32, thread / shape[0] / shape[1]);
    default: return UNKNOWN;
    }
}

static Value value_in(Walker *walker, const Expr *expr, uint32_t thread, unsigned depth) {
    if (depth == DEEPEST_LOOK || !type_is_integer(expr->type))
        return UNKNOWN;
    if (expr->op == OP_CONSTANT)
        return value_from_bits(expr->type, expr->bits);
    if (expr->op == OP_INDEX)
        return index_in(walker, expr->index, thread);
    if (expr->op == OP_VARIABLE) {
        Known *known = &walker->variables[expr->variable];
        if (known->writes == 1 && known->thread != thread + 1) {
            known->value = written_value(walker, known->writer, thread, depth + 1);
            known->thread = thread + 1;
        }
        return known->writes == 1 ? known->value : UNKNOWN;
    }
    Value operands[3] = {0}, result;
    bool is_known = expr_operand_count(expr) > 0,
         is_logic = expr->op == OP_BOTH || expr->op == OP_EITHER;
    for (unsigned at = 0; at < expr_operand_count(expr); at++) {
        operands[at] = value_in(walker, expr->operands[at], thread, depth + 1);
        is_known &= !operands[at].is_undefined;
        if (is_logic && !operands[at].is_undefined && operands[at].bits == (expr->op == OP_EITHER))
            return operands[at];
    }
    return is_known && !op_apply(expr, operands, &result) ? result : UNKNOWN;
}

static void note_writes(Stmt *stmt, void *context) {
    Known *variables = context;
    array_each (output, &stmt->effects->outputs) {
        variables[**output].writer = stmt;
        variables[**output].writes++;
    }
}

static Walker *new_walker(Draft *draft, const uint32_t shape[3]) {
    Walker *walker = arena_make(draft->builder.arena, Walker);
    *walker = (Walker){shape, .variables = draft_table(draft, Known)};
    return walker;
}

Walker *ptx_start_walker(Draft *draft, const uint32_t shape[3]) {
    Walker *walker = new_walker(draft, shape);
    block_walk(&draft->code, note_writes, walker->variables);
    return walker;
}

bool ptx_depends_on_warp_alone(Walker *walker, const Expr *expr) {
    const uint32_t *shape = walker->shape;
    uint64_t first = 0;
    for (uint32_t thread = 0; thread < shape[0] * shape[1] * shape[2]; thread++) {
        Value value = value_in(walker, expr, thread, 0);
        first = thread % WARP_SIZE ? first : value.bits;
        if (value.is_undefined || value.bits != first)
            return false;
    }
    return true;
}

static void add_threads(ThreadSet *set, const ThreadSet *more) {
    for (int warp = 0; warp < MAX_BLOCK_WARPS; warp++)
        set->lanes[warp] |= more->lanes[warp];
}

static void walk(Walker *walker, const Block *block, ThreadSet *threads, OpenScope *scopes);

static void walk_branch(Walker *walker, const If *branch, ThreadSet *threads, OpenScope *scopes) {
    ThreadSet others = *threads;
    for (uint32_t thread = 0; thread < MAX_BLOCK_THREADS; thread++) {
        uint32_t warp = thread / WARP_SIZE, lane = 1U << thread % WARP_SIZE;
        Value holds =
            threads->lanes[warp] & lane ? value_in(walker, branch->condition, thread, 0) : UNKNOWN;
        if (!holds.is_undefined)
            (holds.bits ? &others : threads)->lanes[warp] &= ~lane;
    }
    walk(walker, &branch->then, threads, scopes);
    walk(walker, &branch->otherwise, &others, scopes);
    add_threads(threads, &others);
}

// Any write in a loop may come before any of its reads.
static void walk_loop(Walker *walker, Loop *loop, ThreadSet *threads, OpenScope *scopes) {
    if (!walker->open_loops++)
        block_walk(&loop->body, note_writes, walker->variables);
    walk(walker, &loop->body, threads, scopes);
    walker->open_loops--;
}

// Only the writes so far count, since a register that picks a role is often reused later.
static void walk(Walker *walker, const Block *block, ThreadSet *threads, OpenScope *scopes) {
    array_each (item, block) {
        Stmt *stmt = *item;
        if (!walker->open_loops)
            note_writes(stmt, walker->variables);
        walker->visit(stmt, threads, walker->context);
        if (stmt->kind == STMT_IF) {
            walk_branch(walker, &stmt->branch, threads, scopes);
        } else if (stmt->kind == STMT_LOOP) {
            walk_loop(walker, &stmt->loop, threads, scopes);
        } else if (stmt->kind == STMT_SCOPE) {
            OpenScope scope = {stmt->scope.label, .outer = scopes};
            walk(walker, &stmt->scope.body, threads, &scope);
            add_threads(threads, &scope.leaving);
        }
        for (OpenScope *scope = scopes; scope && stmt->kind == STMT_LEAVE; scope = scope->outer)
            if (scope->label == stmt->scope.label)
                add_threads(&scope->leaving, threads);
        if (stmt->effects->is_jump || stmt->kind == STMT_LOOP) // only a jump ends a loop
            *threads = (ThreadSet){0};
    }
}

void ptx_find_reach(Draft *draft, const uint32_t shape[3], ReachVisit *visit, void *context) {
    Walker *walker = new_walker(draft, shape);
    walker->visit = visit;
    walker->context = context;
    ThreadSet threads = {0};
    for (uint32_t thread = 0; thread < shape[0] * shape[1] * shape[2]; thread++)
        threads.lanes[thread / WARP_SIZE] |= 1U << thread % WARP_SIZE;
    walk(walker, &draft->code, &threads, NULL);
}
