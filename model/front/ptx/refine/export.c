// Copies the finished code out of the scratch spec.
#include <string.h>

#include "model/front/ptx/refine/solver.h"

enum { DRIVER_SHARED_BYTES = 1024, PACKED_SHARED_ALIGN = 128 };

typedef struct Exporter {
    const Draft *draft;
    Builder *builder;
    VariableId *variables; // the new id plus 1, or 0
    BufferId *buffers;     // likewise, by object
    Names names;           // of the buffers that are copied
} Exporter;

static Expr *copy_expr(Exporter *exporter, const Expr *expr);

static VariableId copy_variable(Exporter *exporter, VariableId id) {
    if (id < exporter->draft->first_variable)
        return id;
    const Variable *variable = &exporter->draft->builder.spec->variables.items[id];
    if (!exporter->variables[id])
        exporter->variables[id] =
            1 + build_variable(exporter->builder, NULL, variable->type, variable->span);
    return exporter->variables[id] - 1;
}

static VariableId host_variable(Exporter *exporter, const Expr *value) {
    Builder host = {exporter->builder->arena, exporter->builder->spec,
                    exporter->draft->launch->host, STORAGE_HOST};
    return build_define(&host, NULL, value);
}

// Instances of one kernel share their buffers' names, so that a finding has one subject in all.
static const char *unique_name(Exporter *exporter, const char *wanted) {
    Arena *arena = exporter->builder->arena;
    const char *name = arena_string(arena, wanted, strlen(wanted));
    for (size_t number = exporter->names.count + 1;; number++) {
        const Buffer *known = spec_find_buffer(exporter->builder->spec, name);
        if (!names_get(&exporter->names, name) && (!known || known->is_internal))
            break;
        name = arena_format(arena, "%s_%zu", wanted, number);
    }
    names_set(exporter->draft->builder.arena, &exporter->names, name, exporter);
    return name;
}

// Whatever the code names takes room, even if nothing is left that accesses it.
static int64_t static_shared_bytes(const Draft *draft) {
    uint64_t end = 0;
    array_each (object, &draft->objects)
        if (object->symbol && object->symbol->space == STATE_SHARED)
            end = ((end + object->symbol->align - 1) & -(uint64_t)object->symbol->align) +
                  object->size;
    return (int64_t)end;
}

// ptxas packs the static arrays in an order of its own, from an aligned start. So each is also sure
// of an alignment that the size of every other one has.
static uint32_t packed_align(const Draft *draft, const Object *own) {
    uint64_t sizes = PACKED_SHARED_ALIGN;
    array_each (object, &draft->objects)
        if (object != own && object->symbol && object->symbol->space == STATE_SHARED)
            sizes |= object->size;
    return (uint32_t)(sizes & -sizes);
}

static void size_buffer(Exporter *exporter, Buffer *buffer, const Object *object) {
    Builder *builder = exporter->builder;
    Span span = buffer->span;
    unsigned element = type_size(buffer->type);
    const Expr *count = build_constant(builder, TYPE_I64, object->size / element, span);
    if (!object->symbol) {
        const Expr *zero = build_constant(builder, TYPE_I64, 0, span);
        count = exporter->draft->launch->dynamic_shared_bytes;
        if (count->type != TYPE_I64)
            count = build_op(builder, OP_CONVERT, TYPE_I64, span, count, NULL, NULL);
        count = build_op(builder, OP_DIVIDE, TYPE_I64, span,
                         build_op(builder, OP_MAX, TYPE_I64, span, count, zero, NULL),
                         build_constant(builder, TYPE_I64, element, span), NULL);
        buffer->shared_offset = host_variable(exporter, zero);
        // It follows the static arrays, and the driver's own kilobyte.
        if (!static_shared_bytes(exporter->draft) && buffer->align < DRIVER_SHARED_BYTES)
            buffer->align = DRIVER_SHARED_BYTES;
    } else if (buffer->space == SPACE_SHARED) {
        uint32_t packed = packed_align(exporter->draft, object);
        buffer->align = buffer->align < packed ? packed : buffer->align;
    }
    buffer->count = host_variable(exporter, count);
    array_push(builder->arena, &buffer->extents, buffer->count);
}

static BufferId copy_buffer(Exporter *exporter, BufferId id) {
    const Draft *draft = exporter->draft;
    if (id < draft->first_buffer || id == NULL_BUFFER)
        return id;
    BufferId *copied = &exporter->buffers[id - draft->first_buffer];
    if (*copied)
        return *copied - 1;
    Arena *arena = exporter->builder->arena;
    Spec *spec = exporter->builder->spec;
    Buffer buffer = draft->builder.spec->buffers.items[id];
    buffer.name = unique_name(exporter, buffer.name);
    buffer.init_bytes.items =
        arena_copy(arena, buffer.init_bytes.items, buffer.init_bytes.count, 1);
    size_buffer(exporter, &buffer, &draft->objects.items[id - draft->first_buffer]);
    array_push(arena, &spec->buffers, buffer);
    *copied = (BufferId)spec->buffers.count;
    if (buffer.init_code.value) {
        const Expr *value = copy_expr(exporter, buffer.init_code.value);
        spec->buffers.items[*copied - 1].init_code.value = value;
    }
    return *copied - 1;
}

static Expr *copy_expr(Exporter *exporter, const Expr *expr) {
    const Expr *operands[3] = {0};
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        operands[at] = copy_expr(exporter, expr->operands[at]);
    Expr *copy = build_op(exporter->builder, expr->op, expr->type, expr->span, operands[0],
                          operands[1], operands[2]);
    if (expr->op != OP_POINTER) // which has just been given a list of targets
        *copy = *expr;
    memcpy(copy->operands, operands, sizeof operands);
    if (expr->op == OP_VARIABLE)
        copy->variable = copy_variable(exporter, expr->variable);
    else if (expr->op == OP_BUFFER)
        copy->buffer = copy_buffer(exporter, expr->buffer);
    return copy;
}

static MatrixProduct *copy_product(Arena *arena, const MatrixProduct *product) {
    MatrixProduct *copy = arena_copy(arena, product, 1, sizeof *product);
    ExprList *lists[] = {&copy->a, &copy->b, &copy->c};
    for (size_t at = 0; at < COUNT_OF(lists); at++)
        lists[at]->items = arena_copy(arena, lists[at]->items, lists[at]->capacity, sizeof(Expr *));
    copy->d.items = arena_copy(arena, copy->d.items, copy->d.capacity, sizeof(VariableId));
    return copy;
}

static Block copy_block(Exporter *exporter, const Block *block) {
    Arena *arena = exporter->builder->arena;
    Block copies = {arena_array(arena, Stmt *, block->count), 0, block->count};
    array_each (item, block) {
        Stmt *stmt = copies.items[copies.count++] = arena_copy(arena, *item, 1, sizeof **item);
        stmt->effects = NULL;
        if (stmt->kind == STMT_COPY && stmt->copy.box)
            stmt->copy.box = arena_copy(arena, stmt->copy.box, 1, sizeof(TensorBox));
        if (stmt->kind == STMT_MATRIX)
            stmt->product = copy_product(arena, stmt->product);
        stmt_update_effects(arena, stmt);
        array_each (input, &stmt->effects->inputs) {
            Expr *value = copy_expr(exporter, *input->value);
            // A report on how a value is used points at the use, wherever the value was made.
            if (stmt->kind != STMT_ASSIGN && value->op != OP_DIVIDE && value->op != OP_REMAINDER)
                value->span = stmt->span;
            *input->value = value;
        }
        array_each (output, &stmt->effects->outputs)
            **output = copy_variable(exporter, **output);
        if (stmt->kind == STMT_REQUIRE)
            stmt->require.message = arena_format(arena, "%s", stmt->require.message);
        Block *inner[MAX_INNER_BLOCKS];
        for (unsigned at = 0, count = stmt_blocks(stmt, inner); at < count; at++)
            *inner[at] = copy_block(exporter, inner[at]);
    }
    return copies;
}

void ptx_export(const Draft *draft, Builder *builder, PtxKernel *kernel) {
    Exporter exporter = {draft, builder, draft_table(draft, VariableId),
                         .buffers =
                             arena_array(draft->builder.arena, BufferId, draft->objects.count)};
    Block code = copy_block(&exporter, &draft->code);
    build_append(builder, &code);
    kernel->static_shared_bytes = static_shared_bytes(draft);
}
