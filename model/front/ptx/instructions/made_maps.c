// The tensor maps that a Triton kernel makes for itself. One thread fills in a map in shared memory
// field by field, and its warp publishes it in global memory.
//
// Triton computes the fields alike in every thread. So each thread keeps them in variables of its
// own, whatever the instruction's guard says, and a map's bytes are never written.
#include <string.h>

#include "model/front/ptx/instructions/translator.h"

enum { STRIDE_UNIT = 16, SMALLEST_SWIZZLE = 32, SWIZZLE_MODES = 4 };

// By .elemtype. Those that flush or round what they copy have none.
static const Type ELEMENT_TYPES[] = {TYPE_U8,  TYPE_U16, TYPE_U32,  TYPE_I32, TYPE_U64, TYPE_I64,
                                     TYPE_F16, TYPE_F32, TYPE_VOID, TYPE_F64, TYPE_BF16};

bool ptx_makes_map(const Instruction *instruction) {
    return strcmp(instruction->name, "tensormap") == 0;
}

// The operand's register may change before the map is used.
static const Expr *read_field(Translator *t, Type type) {
    const Expr *value = ptx_source(t, t->at->operands.count - 1, t->types[0]->element);
    const Expr *kept = ptx_variable(t, type);
    ptx_assign(t, kept->variable, ptx_cast(t, type, value), true);
    return kept;
}

// The compiler may take a constant from a register that goes on to be a loop's counter. This looks
// through the register's last write in the basic block, if that is a plain move.
static const Operand *moved_operand(const Translator *t, const Operand *operand) {
    for (const Instruction *at = t->at; operand->kind == OPERAND_SYMBOL && at != t->node->first;) {
        const Operand *operands = (--at)->operands.items;
        if (!at->operands.count || !ptx_mentions(operands, operand->symbol))
            continue;
        bool is_move = strcmp(at->name, "mov") == 0 && !at->guard.kind && at->operands.count == 2 &&
                       operands[0].kind == OPERAND_SYMBOL && operands[1].kind == OPERAND_INTEGER;
        return is_move ? &operands[1] : operand;
    }
    return operand;
}

static uint64_t read_code(Translator *t, size_t index, uint64_t limit) {
    uint64_t code;
    const Expr *value = ptx_read(t, moved_operand(t, ptx_operand(t, index)), TYPE_U32);
    if (ptx_is_constant(t, value, &code) && code < limit)
        return code;
    ptx_refuse(t, NULL);
    return 0;
}

static void replace_axis_field(Translator *t, TensorBox *box) {
    enum { BOX, SIZE, STRIDE, STEP };
    int field = PTX_TAKE_ONE(t, ".box_dim", ".global_dim", ".global_stride", ".element_stride");
    uint64_t axis = read_code(t, 1, MAX_TENSOR_DIMENSIONS - (field == STRIDE));
    if (field == BOX)
        box->box[axis] = ptx_number(t, TYPE_I64, read_code(t, 2, UINT32_MAX));
    else if (field == SIZE)
        box->sizes[axis] = ptx_cast(t, TYPE_I64, read_field(t, TYPE_I32));
    else if (field == STRIDE)
        box->strides[axis + 1] = read_field(t, TYPE_I64);
    else if (field != STEP || read_code(t, 2, UINT32_MAX) != 1)
        ptx_refuse(t, NULL);
}

static void replace_field(Translator *t, PtxTensorMap *map) {
    TensorBox *box = &map->box;
    ptx_take(t, ".tile");
    if (t->at->operands.count == 3) {
        replace_axis_field(t, box);
    } else if (ptx_take(t, ".global_address")) {
        map->base = ptx_pointer_at(t, read_field(t, TYPE_U64));
    } else if (ptx_take(t, ".rank")) {
        box->dimensions = 1 + (unsigned)read_code(t, 1, MAX_TENSOR_DIMENSIONS);
    } else if (ptx_take(t, ".elemtype")) {
        box->type = ELEMENT_TYPES[read_code(t, 1, COUNT_OF(ELEMENT_TYPES))];
    } else if (ptx_take(t, ".swizzle_mode")) {
        uint64_t mode = read_code(t, 1, SWIZZLE_MODES);
        box->swizzle = mode ? (unsigned)SMALLEST_SWIZZLE << (mode - 1) : 0;
    } else if (PTX_TAKE_ONE(t, ".interleave_layout", ".fill_mode") >= 0) {
        read_code(t, 1, 1);
    }
}

static bool is_complete(const PtxTensorMap *map) {
    const TensorBox *box = &map->box;
    bool has_all = map->base && box->type && box->dimensions;
    for (unsigned axis = 0; axis < box->dimensions; axis++)
        has_all &= box->box[axis] && box->sizes[axis] && (!axis || box->strides[axis]);
    return has_all;
}

// What an address is a copy of: the start of a buffer, or a register that is assigned only once.
// NULL if it is neither.
static const Expr *origin_of(Translator *t, const Expr *address) {
    const Expr *found = NULL;
    for (const Expr *value;
         address->op == OP_VARIABLE || address->op == OP_ADDRESS || address->op == OP_POINTER;
         address = value) {
        value = address->op == OP_VARIABLE ? ptx_look_through(t, address) : address->operands[0];
        if (value == address)
            break;
        found = address->op == OP_VARIABLE ? address : found;
    }
    return address->op == OP_BUFFER ? address : found;
}

static bool is_same_origin(const Expr *a, const Expr *b) {
    return a && b && a->op == b->op &&
           (a->op == OP_BUFFER ? a->buffer == b->buffer : a->variable == b->variable);
}

static void publish(Translator *t) {
    const Expr *address = ptx_pointer_operand(t, 0, STATE_GLOBAL);
    t->untaken = 0;
    if (!is_complete(&t->staged_map))
        ptx_refuse(t, NULL);
    array_push(t->builder->arena, &t->made_maps, {t->staged_map, origin_of(t, address), t->node});
    t->staged_map = (PtxTensorMap){0};
}

void ptx_make_map(Translator *t) {
    if (!t->draft->launch->is_triton)
        ptx_refuse(t, "a tensor map that the kernel changes");
    else if (ptx_take(t, ".cp_fenceproxy"))
        publish(t);
    else if (t->types[0] && ptx_take(t, ".replace") && ptx_take(t, ".b1024") &&
             ptx_take_space(t) == STATE_SHARED)
        replace_field(t, &t->staged_map);
}

// The driver refuses such a map on the host. On the device nothing does, and the copy goes wrong.
static const Expr *checked_extent(Translator *t, const TensorBox *box) {
    const Expr *element = ptx_number(t, TYPE_I64, type_size(box->type)), *extent = element;
    for (unsigned axis = 0; axis < box->dimensions; axis++) {
        const Expr *size = box->sizes[axis], *stride = axis ? box->strides[axis] : element;
        ptx_require(t, CHECK_BOUNDS, ptx_op_by(t, OP_GREATER, size, 0),
                    "this copy's tensor descriptor has a size below 1");
        if (axis) {
            ptx_require(t, CHECK_BOUNDS, ptx_op_by(t, OP_GREATER_EQUAL, stride, 0),
                        "this copy's tensor descriptor has a negative stride");
            ptx_require(
                t, CHECK_ALIGNMENT,
                ptx_op_by(t, OP_EQUAL, ptx_op_by(t, OP_REMAINDER, stride, STRIDE_UNIT), 0),
                "this copy's tensor descriptor has a stride that is no multiple of 16 bytes");
        }
        extent = ptx_op(t, OP_ADD, extent,
                        ptx_op(t, OP_MULTIPLY, ptx_op_by(t, OP_SUBTRACT, size, 1), stride));
    }
    return extent;
}

bool ptx_find_made_map(Translator *t, const Expr *address, PtxTensorMap *map) {
    const Expr *wanted = origin_of(t, address);
    for (size_t at = t->made_maps.count; at--;) {
        const MadeMap *made = &t->made_maps.items[at];
        if (!is_same_origin(made->address, wanted))
            continue;
        if (t->node != made->node &&
            t->node->tree_first - made->node->tree_first >= made->node->tree_size)
            return false;
        *map = made->map;
        map->box.name = "descriptor";
        map->box.extent = checked_extent(t, &map->box);
        return true;
    }
    return false;
}
