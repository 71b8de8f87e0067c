// Writes the test of a rotated loop over the variables that the loop carries.
//
// A compiler turns `while (c) body` into `if (c) do body while (c)`, and tests a temporary or the
// counter's old value. Here the whole iteration goes into Loop.head, and the test is made to read
// the carried variables as the next iteration finds them. Wherever that test also holds on entry,
// the loop is the source's `while` again, and the prover takes it as one.
#include "model/ir/build.h"
#include "model/ir/effects.h"
#include "model/passes/passes.h"

enum { DEEPEST_EXPANSION = 16, LARGEST_TEST = 200 };

// How a variable is used in some code.
typedef struct Uses {
    uint32_t reads, writes;
    // Places in the iteration, from 1: the first that reads it, and the last that assigns it.
    size_t first_read, last_place;
} Uses;

typedef struct Latch {
    Builder builder;
    Uses *everywhere, *inside; // by variable
    Block iteration;           // the loop's head, and then its body
    size_t place;              // while they are counted
    bool has_changed;
} Latch;

// A statement's place, and that of the statement around it.
typedef struct Position {
    const Block *block;
    size_t index;
    const struct Position *outer;
} Position;

static void count_reads(Uses *uses, const Expr *expr, size_t place) {
    if (expr->op == OP_VARIABLE && !uses[expr->variable].reads++)
        uses[expr->variable].first_read = place + 1;
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        count_reads(uses, expr->operands[at], place);
}

static void count_uses(Stmt *stmt, void *context) {
    Latch *latch = context;
    array_each (input, &stmt->effects->inputs)
        count_reads(latch->inside, *input->value, latch->place);
    array_each (output, &stmt->effects->outputs) {
        latch->inside[**output].writes++;
        latch->inside[**output].last_place = latch->place + 1;
    }
}

static void clear_reads(Uses *uses, const Expr *expr) {
    if (expr->op == OP_VARIABLE)
        uses[expr->variable] = (Uses){0};
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        clear_reads(uses, expr->operands[at]);
}

static void clear_uses(Stmt *stmt, void *context) {
    Latch *latch = context;
    array_each (input, &stmt->effects->inputs)
        clear_reads(latch->inside, *input->value);
    array_each (output, &stmt->effects->outputs)
        latch->inside[**output] = (Uses){0};
}

static const Expr *as(Latch *latch, Type type, const Expr *value) {
    return value->type == type
               ? value
               : build_op(&latch->builder, OP_CONVERT, type, value->span, value, NULL, NULL);
}

// Past a change of sign, which keeps both the bits and the ideal value.
static const Expr *without_sign(const Expr *expr) {
    while (expr->op == OP_CONVERT && type_is_integer(expr->operands[0]->type) &&
           type_is_integer(expr->type) && type_size(expr->type) >= 4 &&
           type_size(expr->type) == type_size(expr->operands[0]->type))
        expr = expr->operands[0];
    return expr;
}

static bool is_read_of(const Expr *expr, VariableId variable) {
    expr = without_sign(expr);
    return expr->op == OP_VARIABLE && expr->variable == variable;
}

// The one assignment that the iteration makes to a variable, if it always makes it.
static const Assign *sole_assignment(const Latch *latch, VariableId variable) {
    const Uses *uses = &latch->inside[variable];
    const Stmt *stmt = uses->writes == 1 ? latch->iteration.items[uses->last_place - 1] : NULL;
    return stmt && stmt->kind == STMT_ASSIGN ? &stmt->assign : NULL;
}

static bool is_carried(const Latch *latch, VariableId variable) {
    return latch->everywhere[variable].writes > latch->inside[variable].writes;
}

// A carried variable that ends the iteration as a copy of this one, or NO_VARIABLE.
static VariableId carried_copy(const Latch *latch, VariableId variable) {
    for (size_t at = latch->inside[variable].last_place; at < latch->iteration.count; at++) {
        const Stmt *stmt = latch->iteration.items[at];
        if (stmt->kind == STMT_ASSIGN && is_read_of(stmt->assign.value, variable) &&
            is_carried(latch, stmt->assign.variable) &&
            latch->inside[stmt->assign.variable].last_place == at + 1)
            return stmt->assign.variable;
    }
    return NO_VARIABLE;
}

static const Expr *at_end(Latch *latch, const Expr *expr, size_t place, int depth);

// What a counter was before its step: `i - step` or `p - step`. NULL if it is no counter.
static const Expr *before_step(Latch *latch, const Expr *counter, int depth) {
    const Assign *assign = sole_assignment(latch, counter->variable);
    size_t place = latch->inside[counter->variable].last_place;
    const Expr *next = assign ? without_sign(assign->value) : NULL;
    if (next && next->op == OP_VARIABLE && latch->inside[next->variable].last_place < place &&
        (assign = sole_assignment(latch, next->variable))) {
        place = latch->inside[next->variable].last_place;
        next = without_sign(assign->value);
    }
    if (!next || (next->op != OP_OFFSET &&
                  (next->op != OP_ADD || type_is_signed(next->type) || type_is_float(next->type))))
        return NULL;
    bool is_first = is_read_of(next->operands[0], counter->variable);
    if (!is_first && !is_read_of(next->operands[1], counter->variable))
        return NULL;
    const Expr *step = at_end(latch, next->operands[is_first], place - 1, depth);
    if (!step)
        return NULL;
    Builder *builder = &latch->builder;
    if (next->op == OP_ADD)
        return as(latch, counter->type,
                  build_op(builder, OP_SUBTRACT, next->type, next->span,
                           as(latch, next->type, counter), step, NULL));
    const Expr *back =
        build_op(builder, OP_NEGATE, TYPE_U64, next->span, as(latch, TYPE_U64, step), NULL, NULL);
    return build_with_operands(builder, next,
                               (const Expr *[3]){counter, as(latch, TYPE_I64, back)});
}

static const Expr *variable_at_end(Latch *latch, const Expr *expr, size_t place, int depth) {
    const Uses *uses = &latch->inside[expr->variable];
    if (uses->last_place > place)
        return depth < DEEPEST_EXPANSION ? before_step(latch, expr, depth + 1) : NULL;
    if (!uses->writes || is_carried(latch, expr->variable))
        return expr;
    VariableId copy = carried_copy(latch, expr->variable);
    if (copy != NO_VARIABLE)
        return as(latch, expr->type, build_read(&latch->builder, copy, expr->span));
    const Assign *assign = sole_assignment(latch, expr->variable);
    const Expr *value = assign && depth < DEEPEST_EXPANSION
                            ? at_end(latch, assign->value, uses->last_place - 1, depth + 1)
                            : NULL;
    return value ? value : expr;
}

// An expression that has, at the end of the iteration, the value that `expr` has before the
// statement at `place`. NULL if none was found.
static const Expr *at_end(Latch *latch, const Expr *expr, size_t place, int depth) {
    if (expr->op == OP_VARIABLE)
        return variable_at_end(latch, expr, place, depth);
    const Expr *operands[3] = {0};
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        if (!(operands[at] = at_end(latch, expr->operands[at], place, depth)))
            return NULL;
    expr = build_with_operands(&latch->builder, expr, operands);
    return expr->size <= LARGEST_TEST ? expr : NULL;
}

static bool may_fault(const Expr *expr) {
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        if (may_fault(expr->operands[at]))
            return true;
    return type_is_integer(expr->type) && (expr->op == OP_DIVIDE || expr->op == OP_REMAINDER);
}

// Whether each way into the loop assigns the variable afresh.
static bool is_set_on_entry(const Position *position, VariableId variable) {
    for (; position; position = position->outer) {
        for (size_t at = position->index; at--;) {
            const Stmt *stmt = position->block->items[at];
            if (stmt->kind == STMT_ASSIGN && stmt->assign.variable == variable)
                return true;
        }
        if (position->outer &&
            position->outer->block->items[position->outer->index]->kind == STMT_LOOP)
            return false;
    }
    return true;
}

// Whether the body may run once more, after the last test, without anything seeing that it did.
static bool is_unobserved(const Latch *latch, const Block *body, const Position *position) {
    array_each (stmt, body) {
        if ((*stmt)->kind != STMT_ASSIGN || may_fault((*stmt)->assign.value))
            return false;
        VariableId variable = (*stmt)->assign.variable;
        const Uses *uses = &latch->inside[variable];
        if (latch->everywhere[variable].reads > uses->reads ||
            (uses->first_read <= uses->last_place && !is_set_on_entry(position, variable)))
            return false;
    }
    return true;
}

static void rewrite_latch(Latch *latch, Loop *loop, const Position *position) {
    const Expr *old_test = loop->condition;
    latch->iteration = (Block){0};
    build_append(&latch->builder, &loop->head);
    build_append(&latch->builder, &loop->body);
    for (latch->place = 0; latch->place <= latch->iteration.count; latch->place++) {
        if (latch->place == loop->head.count)
            count_reads(latch->inside, old_test, latch->place);
        if (latch->place < latch->iteration.count)
            block_walk(&(Block){&latch->iteration.items[latch->place], 1, 1}, count_uses, latch);
    }
    const Expr *test = is_unobserved(latch, &loop->body, position)
                           ? at_end(latch, old_test, loop->head.count, 0)
                           : NULL;
    block_walk(&latch->iteration, clear_uses, latch);
    clear_reads(latch->inside, old_test);
    if (test) {
        *loop = (Loop){latch->iteration, test, .counter = loop->counter};
        count_reads(latch->everywhere, test, 0);
        latch->has_changed = true;
    }
}

static void rewrite_block(Latch *latch, const Block *block, const Position *outer) {
    for (Position position = {block, 0, outer}; position.index < block->count; position.index++) {
        Stmt *stmt = block->items[position.index];
        if (stmt->kind == STMT_LOOP && stmt->loop.head.count && !stmt->loop.step.count)
            rewrite_latch(latch, &stmt->loop, &position);
        Block *inner[MAX_INNER_BLOCKS];
        for (unsigned at = 0, count = stmt_blocks(stmt, inner); at < count; at++)
            rewrite_block(latch, inner[at], &position);
    }
}

bool pass_rewrite_latches(Arena *arena, Spec *spec, Error *error) {
    (void)error;
    Latch latch = {.inside = arena_array(arena, Uses, spec->variables.count)};
    latch.builder = (Builder){arena, spec, &latch.iteration, STORAGE_THREAD};
    array_each (stmt, &spec->statements)
        count_uses((Stmt *)*stmt, &latch);
    latch.everywhere = latch.inside;
    latch.inside = arena_array(arena, Uses, spec->variables.count);
    array_each (role, &spec->roles)
        rewrite_block(&latch, &role->code, NULL);
    return latch.has_changed;
}
