// Gives an endless loop one of its exits as its condition, and drops the jumps that are then idle.
//
//     for (;;) { A; if (c) { X; jump; } B; }    becomes    while (A, !c) { B; }  X; jump;
#include "model/ir/build.h"
#include "model/ir/effects.h"
#include "model/passes/passes.h"

static bool ends_in_jump(const Block *block) {
    return block->count && block->items[block->count - 1]->effects->is_jump;
}

static bool is_exit(const Stmt *stmt) {
    return stmt->kind == STMT_IF &&
           ends_in_jump(&stmt->branch.then) != ends_in_jump(&stmt->branch.otherwise);
}

// The latch, which only copies follow, is the test of a loop that the compiler has rotated.
// Without one, the first exit is taken. Returns the body's length if there is none.
static size_t choose_exit(const Block *body) {
    size_t last = body->count, first = 0;
    while (last && body->items[last - 1]->kind == STMT_ASSIGN)
        last--;
    if (last && is_exit(body->items[last - 1]))
        return last - 1;
    while (first < body->count && !is_exit(body->items[first]))
        first++;
    return first;
}

static const Expr *negated(Builder *builder, const Expr *condition) {
    return condition->op == OP_NOT
               ? condition->operands[0]
               : build_op(builder, OP_NOT, TYPE_BOOL, condition->span, condition, NULL, NULL);
}

// Appends what follows the loop to the builder's block. False if it leaves the loop as it is.
static bool take_exit(Builder *builder, Loop *loop) {
    int64_t always;
    size_t place = choose_exit(&loop->body);
    if (!expr_is_number(loop->condition, &always) || !always || loop->head.count ||
        place == loop->body.count)
        return false;
    const If *exit = &loop->body.items[place]->branch;
    bool leaves_if_true = ends_in_jump(&exit->then);
    Block rest = leaves_if_true ? exit->otherwise : exit->then;
    for (size_t at = 0; at < loop->body.count; at++)
        if (at != place)
            array_push(builder->arena, at < place ? &loop->head : &rest, loop->body.items[at]);
    loop->condition = leaves_if_true ? negated(builder, exit->condition) : exit->condition;
    loop->body = rest;
    build_append(builder, leaves_if_true ? &exit->then : &exit->otherwise);
    return true;
}

// Drops the jumps to `label` from which control would get there anyway. False if there are none.
static bool drop_idle_jumps(Block *block, uint32_t label) {
    bool has_dropped = false;
    Stmt *last = block->count ? block->items[block->count - 1] : NULL;
    if (last && last->kind == STMT_LEAVE && last->scope.label == label) {
        block->count--;
        drop_idle_jumps(block, label);
        has_dropped = true;
    } else if (last && last->kind != STMT_LOOP) {
        Block *inner[MAX_INNER_BLOCKS];
        for (unsigned at = 0, count = stmt_blocks(last, inner); at < count; at++)
            has_dropped |= drop_idle_jumps(inner[at], label);
    }
    return has_dropped;
}

static bool jumps_to(const Block *block, uint32_t label) {
    array_each (stmt, block) {
        if ((*stmt)->kind == STMT_LEAVE && (*stmt)->scope.label == label)
            return true;
        Block *inner[MAX_INNER_BLOCKS];
        for (unsigned at = 0, count = stmt_blocks(*stmt, inner); at < count; at++)
            if (jumps_to(inner[at], label))
                return true;
    }
    return false;
}

// Returns whether it changed anything.
static bool restructure(Builder builder, Block *block) {
    bool has_changed = false;
    Block result = {0};
    builder.block = &result;
    array_each (item, block) {
        Stmt *stmt = *item;
        Block *inner[MAX_INNER_BLOCKS];
        for (unsigned at = 0, count = stmt_blocks(stmt, inner); at < count; at++)
            has_changed |= restructure(builder, inner[at]);
        if (stmt->kind == STMT_SCOPE)
            has_changed |= drop_idle_jumps(&stmt->scope.body, stmt->scope.label);
        bool is_idle = stmt->kind == STMT_SCOPE && !jumps_to(&stmt->scope.body, stmt->scope.label);
        has_changed |= is_idle;
        if (is_idle)
            build_append(&builder, &stmt->scope.body);
        else
            array_push(builder.arena, &result, stmt);
        if (stmt->kind == STMT_LOOP)
            has_changed |= take_exit(&builder, &stmt->loop);
    }
    *block = result;
    return has_changed;
}

bool pass_find_loop_exits(Arena *arena, Spec *spec, Error *error) {
    (void)error;
    bool has_changed = false;
    array_each (role, &spec->roles)
        has_changed |= restructure((Builder){arena, spec, NULL, STORAGE_THREAD}, &role->code);
    return has_changed;
}
