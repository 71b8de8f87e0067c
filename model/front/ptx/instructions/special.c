// Special registers.
#include <string.h>

#include "model/front/ptx/instructions/translator.h"

static const Expr *extent(Translator *t, const Expr *const extents[3], int axis) {
    return ptx_cast(t, TYPE_U32, extents[axis]);
}

// An index along an axis whose extent is 1 is 0.
static const Expr *position(Translator *t, Index first, const Expr *const extents[3], int axis) {
    if (extents[axis]->op == OP_CONSTANT && extents[axis]->bits == 1)
        return ptx_number(t, TYPE_U32, 0);
    Expr *index = build_leaf(t->builder, OP_INDEX, TYPE_U32, t->span);
    index->index = first + (Index)axis;
    return index;
}

const Expr *ptx_lane(Translator *t) {
    const Expr *const *block = t->draft->launch->block, *thread = NULL;
    for (int axis = 2; axis >= 0; axis--) {
        const Expr *index = position(t, INDEX_THREAD_X, block, axis);
        if (thread && thread->op != OP_CONSTANT)
            index =
                ptx_op(t, OP_ADD, ptx_op(t, OP_MULTIPLY, thread, extent(t, block, axis)), index);
        thread = index;
    }
    return ptx_op_by(t, OP_AND, thread, 31);
}

static const Expr *lane_mask(Translator *t, const char *relation) {
    const Expr *own = ptx_op(t, OP_SHIFT_LEFT, ptx_number(t, TYPE_U32, 1), ptx_lane(t));
    const Expr *below = ptx_op_by(t, OP_SUBTRACT, own, 1), *up_to = ptx_op(t, OP_OR, own, below);
    return strcmp(relation, "eq") == 0   ? own
           : strcmp(relation, "lt") == 0 ? below
           : strcmp(relation, "le") == 0 ? up_to
           : strcmp(relation, "ge") == 0 ? ptx_op(t, OP_COMPLEMENT, below, NULL)
           : strcmp(relation, "gt") == 0 ? ptx_op(t, OP_COMPLEMENT, up_to, NULL)
                                         : NULL;
}

const Expr *ptx_block_index(Translator *t, int axis) {
    return position(t, INDEX_BLOCK_X, t->draft->launch->grid, axis);
}

// A register such as %tid.y, by its name without the axis.
static const Expr *along_axis(Translator *t, const char *stem, int axis) {
    const PtxLaunch *launch = t->draft->launch;
    if (strcmp(stem, "%tid") == 0)
        return position(t, INDEX_THREAD_X, launch->block, axis);
    if (strcmp(stem, "%ctaid") == 0)
        return ptx_block_index(t, axis);
    if (strcmp(stem, "%ntid") == 0)
        return extent(t, launch->block, axis);
    if (strcmp(stem, "%nctaid") == 0)
        return extent(t, launch->grid, axis);
    if (strcmp(stem, "%cluster_ctaid") == 0)
        return ptx_cluster_position(t, axis);
    if (strcmp(stem, "%cluster_nctaid") == 0)
        return ptx_cluster_extent(t, axis);
    if (strcmp(stem, "%clusterid") == 0)
        return ptx_op(t, OP_DIVIDE, ptx_block_index(t, axis), ptx_cluster_extent(t, axis));
    if (strcmp(stem, "%nclusterid") == 0)
        return ptx_op(t, OP_DIVIDE, extent(t, launch->grid, axis), ptx_cluster_extent(t, axis));
    return NULL;
}

static bool starts_with(const char *name, const char *stem) {
    return strncmp(name, stem, strlen(stem)) == 0;
}

// Clocks, and where the hardware placed the thread. Such a value is refused only if it turns out to
// matter, and until then its variable has the refusal as its name.
static const Expr *unpredictable(Translator *t, const char *name) {
    static const char *const STEMS[] = {"%clock",  "%globaltimer", "%smid",  "%nsmid",
                                        "%warpid", "%nwarpid",     "%gridid"};
    for (size_t at = 0; at < COUNT_OF(STEMS); at++) {
        if (!starts_with(name, STEMS[at]))
            continue;
        const Expr *read = ptx_variable(t, TYPE_U64);
        t->builder->spec->variables.items[read->variable].name = arena_format(
            t->builder->arena, "the register '%s', whose value no run can foresee", name);
        ptx_assign(t, read->variable, build_leaf(t->builder, OP_UNDEFINED, TYPE_U64, t->span),
                   false);
        return read;
    }
    return NULL;
}

// The driver gives a cooperative launch the address of two zeroed words, on which grid.sync()
// builds its barrier, in the halves %envreg1 and %envreg2. Any other launch gets 0, and traps.
static const Expr *grid_workspace(Translator *t, bool is_high) {
    Symbol *workspace = names_get(&t->objects, "workspace");
    if (!workspace) {
        workspace = arena_make(t->builder->arena, Symbol);
        *workspace =
            (Symbol){SYMBOL_VARIABLE, "grid_barrier", t->span,    .type = ptx_data_type(".u32"),
                     STATE_GLOBAL,    .size = 8,      .align = 8, .is_array = true};
        names_set(t->builder->arena, &t->objects, "workspace", workspace);
        ptx_address_of(t, workspace);
        t->builder->spec->buffers.items[t->builder->spec->buffers.count - 1].is_scratch = true;
    }
    const Expr *flag = t->draft->launch->is_cooperative, *address = ptx_address_of(t, workspace);
    if (!flag || (flag->op == OP_CONSTANT && !flag->bits))
        ptx_refuse(t, "grid.sync() in a launch without `cooperative: true`");
    else if (flag->op != OP_CONSTANT)
        ptx_require(t, CHECK_ASSERT, ptx_op_by(t, OP_NOT_EQUAL, flag, 0),
                    "grid.sync() needs a cooperative launch");
    return ptx_cast(t, TYPE_U32,
                    is_high ? ptx_op_by(t, OP_SHIFT_RIGHT, address, 32)
                            : ptx_op_by(t, OP_AND, address, UINT32_MAX));
}

const Expr *ptx_special_register(Translator *t, const char *name) {
    const char *dot = strchr(name, '.');
    const Expr *value = NULL;
    if (dot && dot[1] >= 'x' && dot[1] <= 'z' && !dot[2])
        value = along_axis(t, arena_string(t->builder->arena, name, (size_t)(dot - name)),
                           dot[1] - 'x');
    else if (strcmp(name, "%envreg1") == 0 || strcmp(name, "%envreg2") == 0)
        value = grid_workspace(t, strcmp(name, "%envreg1") == 0);
    else if (strcmp(name, "%laneid") == 0)
        value = ptx_lane(t);
    else if (starts_with(name, "%lanemask_"))
        value = lane_mask(t, name + strlen("%lanemask_"));
    else if (strcmp(name, "%dynamic_smem_size") == 0)
        value = ptx_cast(t, TYPE_U32, t->draft->launch->dynamic_shared_bytes);
    else if (strcmp(name, "%cluster_ctarank") == 0)
        value = ptx_cluster_rank(t);
    else if (strcmp(name, "%cluster_nctarank") == 0)
        value = ptx_op(t, OP_MULTIPLY,
                       ptx_op(t, OP_MULTIPLY, ptx_cluster_extent(t, 0), ptx_cluster_extent(t, 1)),
                       ptx_cluster_extent(t, 2));
    else
        value = unpredictable(t, name);
    if (!value)
        ptx_refuse(t, arena_format(t->builder->arena, "the register '%s'", name));
    return value;
}
