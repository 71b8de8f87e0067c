// Makes the code small: one expression for what PTX spreads over many registers.
#include "model/front/ptx/refine/readings.h"

enum { LARGEST_FOLDED_SIZE = 48 };

typedef struct Life {
    uint32_t reads, writes;
    uint32_t written_at, mentioned_at; // the latest statement so far, by its id plus 1
    Stmt *writer;                      // likewise
    const Stmt *loop;                  // the innermost one around the writer
} Life;

typedef struct Folder {
    Draft *draft;
    Solver solver;
    Life *lives;
    bool *is_dropped; // by statement
    const Stmt *loop;
    uint32_t now, straight_since; // no branch or scope starts or ends after the second
} Folder;

static void sweep(Folder *folder, Block *block) {
    size_t kept = 0;
    array_each (item, block) {
        Stmt *stmt = *item;
        Block *inner[MAX_INNER_BLOCKS];
        for (unsigned at = 0, count = stmt_blocks(stmt, inner); at < count; at++)
            sweep(folder, inner[at]);
        bool is_empty = stmt->kind == STMT_IF && !inner[0]->count && !inner[1]->count;
        if (!is_empty && !folder->is_dropped[stmt->id])
            block->items[kept++] = stmt;
    }
    block->count = kept;
}

static void count_reads(Folder *folder, const Expr *expr) {
    if (expr->op == OP_VARIABLE)
        folder->lives[expr->variable].reads++;
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        count_reads(folder, expr->operands[at]);
}

static void count_mentions(Stmt *stmt, void *context) {
    Folder *folder = context;
    array_each (input, &stmt->effects->inputs)
        count_reads(folder, *input->value);
    array_each (output, &stmt->effects->outputs)
        folder->lives[**output].writes++;
}

static Op opposite(Op op) {
    switch (op) {
    case OP_EQUAL: return OP_NOT_EQUAL;
    case OP_NOT_EQUAL: return OP_EQUAL;
    case OP_LESS: return OP_GREATER_EQUAL;
    case OP_LESS_EQUAL: return OP_GREATER;
    case OP_GREATER: return OP_LESS_EQUAL;
    default: return OP_LESS;
    }
}

// A 64-bit index that is scaled by a constant becomes the offset's stride.
static const Expr *with_stride(Builder *builder, const Expr *offset) {
    const Expr *bytes = offset->operands[1];
    if (is_integer_conversion(bytes) && bytes->operands[0]->type == TYPE_U64)
        bytes = bytes->operands[0];
    const Expr *scale =
        bytes->op == OP_MULTIPLY || bytes->op == OP_SHIFT_LEFT ? bytes->operands[1] : NULL;
    uint64_t most = bytes->op == OP_MULTIPLY ? 16 : 4;
    if (offset->stride != 1 || !scale || scale->op != OP_CONSTANT || !scale->bits ||
        scale->bits > most)
        return offset;
    const Expr *index = bytes->operands[0];
    if (is_integer_conversion(index) && index->type == TYPE_U64)
        index = index->operands[0];
    if (index->type != TYPE_I64)
        index = build_op(builder, OP_CONVERT, TYPE_I64, index->span, index, NULL, NULL);
    Expr *scaled =
        build_op(builder, OP_OFFSET, TYPE_POINTER, offset->span, offset->operands[0], index, NULL);
    scaled->stride = (uint32_t)(bytes->op == OP_MULTIPLY ? scale->bits : 1U << scale->bits);
    return scaled;
}

// Undoes what two instructions do to each other, once they are in one tree.
static const Expr *simplify(Builder *builder, const Expr *expr) {
    const Expr *inner = expr->operands[0], *innermost = inner ? inner->operands[0] : NULL;
    if (expr->op == OP_OFFSET)
        return with_stride(builder, expr);
    if (!innermost)
        return expr;
    if (expr->op == OP_NOT && inner->op == OP_NOT)
        return innermost;
    if (expr->op == OP_NOT && op_compares(inner->op) && !type_is_float(innermost->type))
        return build_op(builder, opposite(inner->op), TYPE_BOOL, inner->span, innermost,
                        inner->operands[1], NULL);
    bool is_chain = is_integer_conversion(expr) && is_integer_conversion(inner) &&
                    type_size(expr->type) <= type_size(inner->type);
    if (is_chain ||
        (expr->op == OP_BITCAST && inner->op == OP_BITCAST && type_is_float(innermost->type)))
        return expr->type == innermost->type
                   ? innermost
                   : build_op(builder, expr->op, expr->type, expr->span, innermost, NULL, NULL);
    return expr;
}

static bool is_unchanged_since(const Folder *folder, const Expr *expr, uint32_t time) {
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        if (!is_unchanged_since(folder, expr->operands[at], time))
            return false;
    return expr->op != OP_VARIABLE || folder->lives[expr->variable].written_at < time;
}

// A variable that has one assignment and one read, both in one loop, gives way to its value.
static const Expr *fold(Folder *folder, const Expr *expr) {
    const Life *life = expr->op == OP_VARIABLE ? &folder->lives[expr->variable] : NULL;
    if (life && life->reads == 1 && life->writes == 1 && life->writer &&
        life->writer->kind == STMT_ASSIGN && life->loop == folder->loop) {
        const Expr *value = life->writer->assign.value;
        if (value->size <= LARGEST_FOLDED_SIZE && value->op != OP_UNDEFINED &&
            is_unchanged_since(folder, value, life->written_at)) {
            folder->is_dropped[life->writer->id] = true;
            return value;
        }
    }
    const Expr *operands[3] = {0};
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        operands[at] = fold(folder, expr->operands[at]);
    return simplify(&folder->draft->builder,
                    build_with_operands(&folder->draft->builder, expr, operands));
}

static void note_reads(Folder *folder, const Expr *expr) {
    if (expr->op == OP_VARIABLE)
        folder->lives[expr->variable].mentioned_at = folder->now;
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        note_reads(folder, expr->operands[at]);
}

// A load whose result is only copied on may as well load into the copy.
static void receive_directly(Folder *folder, Stmt *copy) {
    const Expr *value = copy->assign.value;
    const Life *source = value->op == OP_VARIABLE ? &folder->lives[value->variable] : NULL;
    if (!source || source->reads != 1 || source->writes != 1 || !source->writer ||
        source->writer->kind == STMT_ASSIGN || source->written_at <= folder->straight_since ||
        folder->lives[copy->assign.variable].mentioned_at >= source->written_at)
        return;
    array_each (output, &source->writer->effects->outputs)
        if (**output == value->variable)
            **output = copy->assign.variable;
    folder->is_dropped[copy->id] = true;
}

static void fold_block(Folder *folder, const Block *block) {
    folder->straight_since = folder->now;
    array_each (item, block) {
        Stmt *stmt = *item;
        folder->now = stmt->id + 1;
        array_each (input, &stmt->effects->inputs) {
            *input->value = fold(folder, *input->value);
            note_reads(folder, *input->value);
        }
        if (stmt->kind == STMT_ASSIGN)
            receive_directly(folder, stmt);
        array_each (output, &stmt->effects->outputs) {
            Life *life = &folder->lives[**output];
            life->written_at = life->mentioned_at = folder->now;
            life->writer = folder->is_dropped[stmt->id] ? NULL : stmt;
            life->loop = folder->loop;
        }
        const Stmt *outer = folder->loop;
        folder->loop = stmt->kind == STMT_LOOP ? stmt : outer;
        Block *inner[MAX_INNER_BLOCKS];
        for (unsigned at = 0, count = stmt_blocks(stmt, inner); at < count; at++)
            fold_block(folder, inner[at]);
        folder->loop = outer;
    }
    folder->straight_since = folder->now;
}

void ptx_fold_values(Draft *draft) {
    ptx_remove_dead_code(draft);
    Folder folder = {draft, .lives = draft_table(draft, Life)};
    ptx_start_solver(&folder.solver, draft);
    folder.is_dropped = arena_array(draft->builder.arena, bool, folder.solver.statements.count);
    block_walk(&draft->code, count_mentions, &folder);
    fold_block(&folder, &draft->code);
    sweep(&folder, &draft->code);
}
