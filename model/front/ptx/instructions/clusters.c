// Clusters: where a block stands in its own, their barrier, and other blocks' shared memory.
#include "model/front/ptx/instructions/translator.h"

const Expr *ptx_cluster_extent(Translator *t, int axis) {
    const Expr *extent = t->draft->launch->cluster[axis];
    return extent ? ptx_cast(t, TYPE_U32, extent) : ptx_number(t, TYPE_U32, 1);
}

const Expr *ptx_cluster_position(Translator *t, int axis) {
    const Expr *extent = ptx_cluster_extent(t, axis);
    if (extent->op == OP_CONSTANT && extent->bits == 1)
        return ptx_number(t, TYPE_U32, 0);
    return ptx_op(t, OP_REMAINDER, ptx_block_index(t, axis), extent);
}

const Expr *ptx_cluster_rank(Translator *t) {
    const Expr *rank = ptx_cluster_position(t, 2);
    for (int axis = 1; axis >= 0; axis--)
        rank = ptx_op(t, OP_ADD, ptx_cluster_position(t, axis),
                      rank->op == OP_CONSTANT && !rank->bits
                          ? rank
                          : ptx_op(t, OP_MULTIPLY, rank, ptx_cluster_extent(t, axis)));
    return rank;
}

void ptx_cluster_barrier(Translator *t) {
    int mode = PTX_TAKE_ONE(t, ".wait", ".arrive");
    bool is_relaxed = mode == 1 && ptx_take(t, ".relaxed");
    ptx_take(t, mode ? ".release" : ".acquire");
    ptx_take(t, ".aligned");
    if (mode < 0 || !ptx_take(t, ".cluster"))
        ptx_refuse(t, NULL);
    ptx_add_sync(t, (Sync){.kind = is_relaxed ? SYNC_CLUSTER_ARRIVE_RELAXED
                                   : mode     ? SYNC_CLUSTER_ARRIVE
                                              : SYNC_CLUSTER_WAIT});
}

void ptx_map_address(Translator *t) {
    StateSpace space = ptx_take_space(t);
    if (space != STATE_GENERIC && space != STATE_SHARED)
        ptx_refuse(t, NULL);
    const Expr *own = ptx_pointer_at(t, ptx_generic_address(t, ptx_operand(t, 1), space));
    const Expr *rank =
        ptx_op(t, OP_SUBTRACT, ptx_number(t, TYPE_I64, UINT64_MAX), ptx_count_operand(t, 2));
    const Expr *address = ptx_bits(t, ptx_op(t, OP_PEER, own, rank));
    t->has_mapa = true;
    ptx_result(t, ptx_cast(t, t->types[0]->element, ptx_from_generic(t, space, address)));
}

bool ptx_is_mapped(Translator *t, const Expr *value) {
    if (!t->has_mapa)
        return false;
    const Definition *definition =
        value->op == OP_VARIABLE ? ptx_definition(t, value->variable) : NULL;
    bool is_mapped = value->op == OP_PEER || (definition && definition->is_mapped);
    for (unsigned at = 0; at < expr_operand_count(value) && !is_mapped; at++)
        is_mapped = ptx_is_mapped(t, value->operands[at]);
    return is_mapped;
}

// An address in another block has that block's rank plus 1 in its top byte.
static const Expr *rank_of(Translator *t, const Expr *address) {
    const Expr *top =
        ptx_op_by(t, OP_AND, ptx_op_by(t, OP_SHIFT_RIGHT, address, CLUSTER_SHIFT), 0xff);
    top = ptx_keep(t, ptx_cast(t, TYPE_U32, top));
    return ptx_select(t, ptx_op_by(t, OP_EQUAL, top, 0), ptx_cluster_rank(t),
                      ptx_op_by(t, OP_SUBTRACT, top, 1));
}

void ptx_rank_of_address(Translator *t) {
    ptx_result(t, rank_of(t, ptx_generic_address(t, ptx_operand(t, 1), ptx_take_space(t))));
}

const Expr *ptx_is_in_own_block(Translator *t, const Expr *address) {
    return ptx_is_mapped(t, address) ? ptx_op(t, OP_EQUAL, rank_of(t, address), ptx_cluster_rank(t))
                                     : ptx_number(t, TYPE_BOOL, true);
}

void ptx_require_own_block(Translator *t, const Expr *address) {
    ptx_require(t, CHECK_BOUNDS, ptx_is_in_own_block(t, address),
                "this address lies in another block of the cluster, and this form of the "
                "instruction reaches only the shared memory of its own");
}
