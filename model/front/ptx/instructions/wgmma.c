// wgmma: a warpgroup's asynchronous products, with their groups.
#include "model/front/ptx/instructions/matrices.h"

static const Expr *field(Translator *t, const Expr *descriptor, unsigned first, uint64_t mask) {
    return ptx_op_by(t, OP_AND, ptx_op_by(t, OP_SHIFT_RIGHT, descriptor, first), mask);
}

// An address or an offset, which a descriptor holds in units of 16 bytes.
static const Expr *byte_field(Translator *t, const Expr *descriptor, unsigned first) {
    return ptx_keep(t, ptx_op_by(t, OP_MULTIPLY, field(t, descriptor, first, 0x3fff), 16));
}

// From the descriptor's address to the end of the last piece, before any swizzle.
static const Expr *extent_of(Translator *t, const Expr *descriptor, unsigned lines,
                             bool is_transposed, unsigned row_bytes) {
    const Expr *leading = byte_field(t, descriptor, 16), *stride = byte_field(t, descriptor, 32);
    unsigned width = is_transposed ? 2 * lines : 32, rows = is_transposed ? 16 : lines;
    bool is_swapped = is_transposed && row_bytes == 16;
    const Expr *down = ptx_op_by(t, OP_MULTIPLY, is_swapped ? leading : stride, rows / 8 - 1);
    const Expr *across =
        ptx_op_by(t, OP_MULTIPLY, is_swapped ? stride : leading, (width - 1) / row_bytes);
    return ptx_op_by(t, OP_ADD, ptx_op(t, OP_ADD, down, across),
                     7 * row_bytes + (width < row_bytes ? width : row_bytes));
}

// A swizzle moves pieces within their rows, so the range that is read is one of whole rows.
static SharedFactor shared_factor(Translator *t, size_t index, unsigned lines, bool is_transposed) {
    static const unsigned ROW_BYTES[] = {16, 128, 64, 32};
    const Expr *descriptor =
        ptx_keep(t, ptx_op(t, OP_WRAPPING, ptx_source(t, index, TYPE_U64), NULL));
    const Expr *mode = ptx_keep(t, field(t, descriptor, 62, 3)),
               *address = byte_field(t, descriptor, 0);
    const Expr *slack = NULL, *bytes = NULL;
    for (unsigned at = 0; at < COUNT_OF(ROW_BYTES); at++) {
        const Expr *before = ptx_op_by(t, OP_AND, address, ROW_BYTES[at] - 1);
        const Expr *extent = ptx_op(t, OP_ADD, before,
                                    extent_of(t, descriptor, lines, is_transposed, ROW_BYTES[at]));
        const Expr *whole = ptx_op_by(
            t, OP_MULTIPLY, ptx_op_by(t, OP_CEIL_DIV, extent, ROW_BYTES[at]), ROW_BYTES[at]);
        const Expr *is_it = ptx_op_by(t, OP_EQUAL, mode, at);
        slack = slack ? ptx_select(t, is_it, before, slack) : before;
        bytes = bytes ? ptx_select(t, is_it, whole, bytes) : whole;
    }
    const Expr *start = ptx_to_generic(t, STATE_SHARED, ptx_op(t, OP_SUBTRACT, address, slack));
    return (SharedFactor){{.pointer = ptx_pointer_at(t, start)},
                          ptx_cast(t, TYPE_I64, bytes),
                          descriptor,
                          is_transposed};
}

// One of the two values that an immediate operand may have: whether it is `yes`.
static bool flag_at(Translator *t, size_t index, int64_t no, int64_t yes) {
    const Operand *operand = ptx_operand(t, index);
    if (operand->kind != OPERAND_INTEGER ||
        ((int64_t)operand->bits != no && (int64_t)operand->bits != yes))
        ptx_refuse(t, NULL);
    return (int64_t)operand->bits == yes;
}

static void multiply(Translator *t, MatrixQualifiers given) {
    MatrixForm form = ptx_take_matrix_form(t, &given, true);
    bool a_is_shared = ptx_operand(t, 1)->kind != OPERAND_VECTOR, is_float = type_is_float(form.a),
         may_transpose = type_size(form.a) == 2;
    size_t operand_count = 4U + 2U * is_float + (may_transpose ? 1U + a_is_shared : 0U);
    if (form.m != 64 || !form.n || form.n % 8 || form.k * type_size(form.a) != 32 ||
        given.type_count != 3 || !ptx_are_matrix_types(&form) ||
        t->at->operands.count != operand_count) {
        ptx_refuse(t, NULL);
        return;
    }
    form.negates = is_float && flag_at(t, 4, 1, -1) != flag_at(t, 5, 1, -1);
    MatrixProduct product = {.form = form};
    if (a_is_shared)
        product.shared[MATRIX_A] =
            shared_factor(t, 1, form.m, may_transpose && flag_at(t, 6, 0, 1));
    else
        product.a = ptx_read_fragment(t, 1, form.a, matrix_fragment_registers(&form, MATRIX_A));
    product.shared[MATRIX_B] =
        shared_factor(t, 2, form.n, may_transpose && flag_at(t, operand_count - 1, 0, 1));

    const Expr *keeps = ptx_operand(t, 3)->kind == OPERAND_INTEGER
                            ? ptx_number(t, TYPE_BOOL, flag_at(t, 3, 0, 1))
                            : ptx_source(t, 3, TYPE_BOOL);
    product.c =
        ptx_read_fragment(t, 0, form.accumulator, matrix_fragment_registers(&form, MATRIX_C));
    array_each (value, &product.c)
        *value = ptx_select(t, keeps, *value, ptx_number(t, (*value)->type, 0));
    ExprList d = {0};
    ptx_multiply_matrices(t, product, &d);
    ptx_write_fragment(t, 0, &d);
}

static void declare_fence_variable(Translator *t) {
    t->draft->has_fenced = ptx_variable(t, TYPE_BOOL);
    Block *outer = build_into(t->builder, &t->prologue);
    ptx_assign(t, t->draft->has_fenced->variable, ptx_number(t, TYPE_BOOL, false), false);
    build_into(t->builder, outer);
}

void ptx_wgmma(Translator *t) {
    enum { MULTIPLY, FENCE, COMMIT, WAIT };
    int kind = PTX_TAKE_ONE(t, ".mma_async", ".fence", ".commit_group", ".wait_group");
    MatrixQualifiers given = ptx_take_matrix_qualifiers(t);
    if (!t->draft->has_fenced)
        declare_fence_variable(t);
    if (kind == MULTIPLY) {
        multiply(t, given);
    } else if (kind < 0 || given.m || given.type_count || t->at->operands.count != (kind == WAIT) ||
               (kind == WAIT && (ptx_operand(t, 0)->kind != OPERAND_INTEGER ||
                                 ptx_operand(t, 0)->bits > INT16_MAX))) {
        ptx_refuse(t, NULL);
    } else if (kind == FENCE) {
        ptx_assign(t, t->draft->has_fenced->variable, ptx_number(t, TYPE_BOOL, true), false);
    } else {
        Sync sync = {kind == WAIT ? SYNC_ASYNC_WAIT : SYNC_ASYNC_COMMIT, .unit = UNIT_MATRIX};
        sync.numbers[0] = kind == WAIT ? ptx_number(t, TYPE_I64, ptx_operand(t, 0)->bits) : NULL;
        build_stmt(t->builder, STMT_SYNC, t->span)->sync = sync;
    }
}
