// A loop that only polls an mbarrier until it passes is a wait. What it does between two tries,
// such as backing off, or giving up with a trap, depends on timing alone and is left out.
#include "model/eval/eval.h"
#include "model/front/ptx/refine/solver.h"

typedef struct Poll {
    Draft *draft;
    const Stmt *loop;
    const Stmt **changed_by; // by variable: the loop whose iterations may see different values
    int *reads;              // by variable
    const Block *body;
    uint32_t continue_label; // or 0
} Poll;

static void mark_changed(Stmt *stmt, void *context) {
    Poll *poll = context;
    stmt_update_effects(poll->draft->builder.arena, stmt); // an inner loop may have become a wait
    array_each (output, &stmt->effects->outputs)
        poll->changed_by[**output] = poll->loop;
}

static bool varies(const Poll *poll, const Expr *expr) {
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        if (varies(poll, expr->operands[at]))
            return true;
    return expr->op == OP_VARIABLE && poll->changed_by[expr->variable] == poll->loop;
}

static const Expr *substituted(Builder *builder, const Expr *expr, VariableId variable,
                               const Expr *value) {
    if (expr->op == OP_VARIABLE && expr->variable == variable)
        return value;
    const Expr *operands[3] = {0};
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        operands[at] = substituted(builder, expr->operands[at], variable, value);
    return build_with_operands(builder, expr, operands);
}

// Whether the branch is taken if the test gives `passed`; -1 if that does not settle it.
static int is_taken(Poll *poll, const Stmt *test, const Stmt *branch, bool passed) {
    Builder *builder = &poll->draft->builder;
    const Expr *result = build_constant(builder, TYPE_U32, passed, test->span);
    Value value;
    return expr_constant(substituted(builder, branch->branch.condition, test->sync.result, result),
                         &value)
               ? value.bits != 0
               : -1;
}

static bool traps(const Block *block) {
    const Stmt *last = block->count ? block->items[block->count - 1] : NULL;
    return last && last->kind == STMT_REQUIRE && last->require.condition->op == OP_CONSTANT;
}

// `scopes` are those in the loop that lie around the block.
static bool only_passes_time(const Poll *poll, const Block *block, size_t first,
                             const Block *scopes) {
    for (size_t at = first; at < block->count && !traps(block); at++) {
        Stmt *stmt = block->items[at];
        Block around = *scopes, *inner[MAX_INNER_BLOCKS];
        bool stays = stmt->kind == STMT_LEAVE && stmt->scope.label == poll->continue_label;
        array_each (scope, scopes)
            stays |= stmt->kind == STMT_LEAVE && stmt->scope.label == (*scope)->scope.label;
        if (stmt->kind == STMT_SCOPE)
            array_push(poll->draft->builder.arena, &around, stmt);
        else if (stmt->kind != STMT_ASSIGN && stmt->kind != STMT_IF && !stays)
            return false;
        for (unsigned arm = 0, count = stmt_blocks(stmt, inner); arm < count; arm++)
            if (!only_passes_time(poll, inner[arm], 0, &around))
                return false;
    }
    return true;
}

// Returns the index of the statement after the assignments that start at `first`.
static size_t past_assignments(Poll *poll, size_t first) {
    const Block *body = poll->body;
    for (; first < body->count && body->items[first]->kind == STMT_ASSIGN; first++) {
        const Assign *assign = &body->items[first]->assign;
        poll->changed_by[assign->variable] = varies(poll, assign->value) ? poll->loop : NULL;
    }
    return first;
}

// A compiler may rotate the loop, so that it backs off before the test. That code stays, to run
// once, and so it must always come to the test.
static bool leads_to_test(Poll *poll, size_t test_at) {
    Poll before = *poll;
    before.continue_label = 0;
    for (size_t at = past_assignments(poll, 0); at < test_at; at = past_assignments(poll, at + 1)) {
        Block one = {.items = &poll->body->items[at], .count = 1};
        if (!only_passes_time(&before, &one, 0, &(Block){0}))
            return false;
        block_walk(&one, mark_changed, poll);
    }
    return true;
}

typedef struct Tally {
    const Poll *poll;
    int step;
    bool is_read; // some variable that varies
} Tally;

static void tally_expr(const Tally *tally, const Expr *expr) {
    if (expr->op == OP_VARIABLE)
        tally->poll->reads[expr->variable] += tally->step;
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        tally_expr(tally, expr->operands[at]);
}

static void tally_reads(Stmt *stmt, void *context) {
    array_each (input, &stmt->effects->inputs)
        tally_expr(context, *input->value);
}

static void find_read_output(Stmt *stmt, void *context) {
    Tally *tally = context;
    const Poll *poll = tally->poll;
    array_each (output, &stmt->effects->outputs)
        tally->is_read |= poll->changed_by[**output] == poll->loop && poll->reads[**output];
}

// Whether code outside the loop reads a value that depends on the number of tries.
static bool tries_matter(const Poll *poll) {
    Tally tally = {poll, .step = -1};
    block_walk(poll->body, tally_reads, &tally);
    block_walk(poll->body, find_read_output, &tally);
    block_walk(poll->body, tally_reads, &(Tally){poll, .step = 1});
    return tally.is_read;
}

// Appends what stands for the loop, if the test is followed by assignments and a branch that leaves
// if it passed.
static bool write_wait(Poll *poll, size_t test_at) {
    Builder *builder = &poll->draft->builder;
    const Block *body = poll->body;
    Stmt *test = body->items[test_at];
    if (!leads_to_test(poll, test_at))
        return false;
    array_each (input, &test->effects->inputs)
        if (varies(poll, *input->value))
            return false;
    poll->changed_by[test->sync.result] = NULL; // the last try has passed
    size_t exit_at = past_assignments(poll, test_at + 1);
    const Stmt *exit = exit_at < body->count ? body->items[exit_at] : NULL;
    if (!exit || exit->kind != STMT_IF || exit->branch.otherwise.count ||
        exit->branch.then.count != 1)
        return false;
    Stmt *leave = exit->branch.then.items[0];
    if (leave->kind != STMT_LEAVE || leave->scope.label == poll->continue_label ||
        is_taken(poll, test, exit, true) != 1 || is_taken(poll, test, exit, false) != 0 ||
        !only_passes_time(poll, body, exit_at + 1, &(Block){0}) || tries_matter(poll))
        return false;
    for (size_t at = 0; at < exit_at; at++) {
        array_push(builder->arena, builder->block, body->items[at]);
        if (at == test_at)
            build_assign(builder, test->sync.result,
                         build_constant(builder, TYPE_U32, 1, test->span), test->span);
    }
    test->sync.kind = SYNC_MBAR_WAIT;
    test->sync.has_result = false;
    array_push(builder->arena, builder->block, leave);
    return true;
}

static bool is_test(const Stmt *stmt) {
    return stmt->kind == STMT_SYNC && stmt->sync.kind == SYNC_MBAR_TEST;
}

static bool replace_loop(Poll poll, const Stmt *loop) {
    poll.loop = loop;
    poll.body = &loop->loop.body;
    if (poll.body->count == 1 && poll.body->items[0]->kind == STMT_SCOPE) {
        poll.continue_label = poll.body->items[0]->scope.label;
        poll.body = &poll.body->items[0]->scope.body;
    }
    size_t test_at = 0;
    while (test_at < poll.body->count && !is_test(poll.body->items[test_at]))
        test_at++;
    if (test_at == poll.body->count)
        return false;
    block_walk(poll.body, mark_changed, &poll);
    return write_wait(&poll, test_at);
}

static void count_leaves(Stmt *stmt, void *context) {
    uint32_t *label_and_count = context;
    label_and_count[1] += stmt->kind == STMT_LEAVE && stmt->scope.label == label_and_count[0];
}

// A scope that only its own last statement leaves is no scope.
static bool is_needless(const Stmt *stmt) {
    const Block *body = &stmt->scope.body;
    const Stmt *last = body->count ? body->items[body->count - 1] : NULL;
    if (!last || last->kind != STMT_LEAVE || last->scope.label != stmt->scope.label)
        return false;
    uint32_t label_and_count[] = {stmt->scope.label, 0};
    block_walk(body, count_leaves, label_and_count);
    return label_and_count[1] == 1;
}

static void rewrite_block(const Poll *poll, Block *block) {
    Builder *builder = &poll->draft->builder;
    Block old = *block;
    *block = (Block){0};
    array_each (item, &old) {
        Stmt *stmt = *item;
        Block *inner[MAX_INNER_BLOCKS];
        for (unsigned at = 0, count = stmt_blocks(stmt, inner); at < count; at++)
            rewrite_block(poll, inner[at]);
        Block *outer = build_into(builder, block);
        if (stmt->kind == STMT_SCOPE && is_needless(stmt)) {
            stmt->scope.body.count--;
            build_append(builder, &stmt->scope.body);
        } else if (stmt->kind != STMT_LOOP || !replace_loop(*poll, stmt)) {
            array_push(builder->arena, block, stmt);
        }
        build_into(builder, outer);
    }
}

void ptx_find_waits(Draft *draft) {
    Poll poll = {draft, .changed_by = draft_table(draft, const Stmt *),
                 .reads = draft_table(draft, int)};
    block_walk(&draft->code, tally_reads, &(Tally){&poll, .step = 1});
    rewrite_block(&poll, &draft->code);
}
