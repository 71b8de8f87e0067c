// A buffer of the spec as the Tensor of library/torch.cuh.
#include "model/front/c/launcher/launcher.h"

// PyTorch's number for each ScalarType, plus 1.
static const int scalar_types[TYPE_COUNT] = {
    [TYPE_U8] = 1,    [TYPE_I8] = 2,    [TYPE_I16] = 3,  [TYPE_I32] = 4,   [TYPE_I64] = 5,
    [TYPE_F16] = 6,   [TYPE_F32] = 7,   [TYPE_F64] = 8,  [TYPE_BOOL] = 12, [TYPE_BF16] = 16,
    [TYPE_E5M2] = 24, [TYPE_E4M3] = 25, [TYPE_U16] = 28, [TYPE_U32] = 29,  [TYPE_U64] = 30};

static void set_cell(Parser *p, Operand field, size_t place, const Expr *value) {
    const Expr *cell = field.cells.items[place];
    build_assign(&p->builder, cell->variable, c_converted(p, value, cell->type), field.span);
}

static void set_field(Parser *p, Operand object, const char *name, const Expr *value) {
    set_cell(p, record_member(p, object, name), 0, value);
}

static void set_list(Parser *p, Operand list, const ExprList *values) {
    Operand items = record_member(p, list, "items_");
    if (values->count > items.cells.count)
        c_fail(p, list.span, "a tensor has at most %zu dimensions here", items.cells.count);
    for (size_t at = 0; at < items.cells.count; at++)
        set_cell(p, items, at,
                 at < values->count ? values->items[at] : c_integer(p, TYPE_I64, 0, list.span));
    set_field(p, list, "count_", c_integer(p, TYPE_I64, (int64_t)values->count, list.span));
}

static ExprList extents_of(Parser *p, const Expr *pointer) {
    ExprList sizes = {0};
    if (pointer->op != OP_BUFFER || pointer->buffer == NULL_BUFFER)
        c_fail(p, pointer->span,
               "a tensor is a whole buffer, or a map of its `data`, `sizes` and `strides`");
    else
        array_each (extent, &p->builder.spec->buffers.items[pointer->buffer].extents)
            array_push(p->arena, &sizes, build_read(&p->builder, *extent, pointer->span));
    return sizes;
}

void tensor_fill(Parser *p, Operand tensor, Operand data, const ExprList *given_sizes,
                 const ExprList *strides) {
    Span span = tensor.span = data.span;
    const Expr *pointer = c_placed(p, c_pointer_of(p, data), span);
    Type type = c_failed(p) ? TYPE_VOID : data.type->target->scalar;
    ExprList sizes = given_sizes ? *given_sizes : extents_of(p, pointer), packed = sizes;
    if (!scalar_types[type])
        c_fail(p, span, "a tensor cannot hold %s", type_name(type));
    if (strides && strides->count != sizes.count)
        c_fail(p, span, "this tensor has %zu sizes and %zu strides", sizes.count, strides->count);
    if (c_failed(p))
        return;
    const Expr *one = c_integer(p, TYPE_I64, 1, span), *count = one,
               *is_packed = c_integer(p, TYPE_BOOL, true, span);
    packed.items = arena_array(p->arena, const Expr *, sizes.count);
    for (size_t axis = sizes.count; axis--;) {
        packed.items[axis] = count;
        if (strides) // the stride of a dimension of 1 does not matter
            is_packed = c_make(
                p, OP_BOTH, TYPE_BOOL, span, is_packed,
                c_make(p, OP_EITHER, TYPE_BOOL, span,
                       c_make(p, OP_EQUAL, TYPE_BOOL, span, sizes.items[axis], one, NULL),
                       c_make(p, OP_EQUAL, TYPE_BOOL, span, strides->items[axis], count, NULL),
                       NULL),
                NULL);
        count = c_pinned(p, c_make(p, OP_MULTIPLY, TYPE_I64, span, count, sizes.items[axis], NULL));
    }
    set_field(p, tensor, "data_", pointer);
    set_list(p, record_member(p, tensor, "sizes_"), &sizes);
    set_list(p, record_member(p, tensor, "strides_"), strides ? strides : &packed);
    set_field(p, tensor, "numel_", count);
    set_field(p, tensor, "element_size_", c_integer(p, TYPE_I64, type_size(type), span));
    set_field(p, tensor, "type_", c_integer(p, TYPE_I64, scalar_types[type] - 1, span));
    set_field(p, tensor, "is_contiguous_", is_packed);
    set_field(p, tensor, "is_defined_", one);
}
