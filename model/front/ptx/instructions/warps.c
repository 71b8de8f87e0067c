// What the threads of a warp or a block do together.
#include "model/front/ptx/instructions/translator.h"

// The mask is the instruction's last operand.
static const Expr *exchange(Translator *t, WarpOp warp) {
    if (warp.value && !ptx_take(t, ".sync"))
        ptx_refuse(t, NULL);
    warp.mask = warp.value ? ptx_source(t, t->at->operands.count - 1, TYPE_U32) : NULL;
    warp.result =
        ptx_temporary(t, warp_result_type(warp.kind, warp.value ? warp.value->type : TYPE_VOID));
    build_stmt(t->builder, STMT_WARP, t->span)->warp = warp;
    return build_read(t->builder, warp.result, t->span);
}

// The operand that takes the predicate in `d|p`, or NULL. Gives the other the value.
static const Operand *write_first(Translator *t, const Expr *value) {
    const Operand *results = ptx_operand(t, 0);
    ptx_write(t, results->kind == OPERAND_PAIR ? results->items : results, value);
    return results->kind == OPERAND_PAIR ? &results->items[1] : NULL;
}

// The width that CUDA's shuffles would encode as this control operand, or 0.
static unsigned width_in(WarpKind kind, const Expr *control) {
    if (control->op != OP_CONSTANT)
        return 0;
    unsigned segment = control->bits >> 8 & 31, width = 32 - segment;
    unsigned clamp = (unsigned)control->bits & 31 & ~segment;
    bool is_whole = clamp == (kind == WARP_SHUFFLE_UP ? 0 : width - 1);
    return is_whole && !(width & (width - 1)) ? width : 0;
}

void ptx_shuffle(Translator *t) {
    int mode = PTX_TAKE_ONE(t, ".idx", ".up", ".down", ".bfly"); // in the order of WarpKind
    if (mode < 0)
        ptx_refuse(t, NULL);
    WarpKind kind = mode < 0 ? WARP_SHUFFLE_INDEX : (WarpKind)(WARP_SHUFFLE_INDEX + mode);
    const Expr *value = ptx_source(t, 1, TYPE_U32), *step = ptx_source(t, 2, TYPE_I32);
    const Expr *control = ptx_source(t, 3, TYPE_U32);
    if (ptx_possible_bits(t, step) > 31)
        step = ptx_keep(t, ptx_op_by(t, OP_AND, step, 31));

    const Expr *lane = ptx_keep(t, ptx_cast(t, TYPE_I32, ptx_lane(t)));
    const Expr *segment =
        ptx_cast(t, TYPE_I32, ptx_op_by(t, OP_AND, ptx_op_by(t, OP_SHIFT_RIGHT, control, 8), 31));
    const Expr *within = ptx_op(t, OP_COMPLEMENT, segment, NULL);
    const Expr *first = ptx_op(t, OP_AND, lane, segment);
    const Expr *clamp = ptx_cast(t, TYPE_I32, ptx_op_by(t, OP_AND, control, 31));
    const Expr *limit = ptx_op(t, OP_OR, first, ptx_op(t, OP_AND, clamp, within));
    static const Op MOVES[] = {OP_OR, OP_SUBTRACT, OP_ADD, OP_XOR};
    const Expr *source = kind == WARP_SHUFFLE_INDEX
                             ? ptx_op(t, OP_OR, first, ptx_op(t, OP_AND, step, within))
                             : ptx_op(t, MOVES[kind - WARP_SHUFFLE_INDEX], lane, step);
    source = ptx_keep(t, source);
    const Expr *is_in_range = ptx_keep(
        t, ptx_op(t, kind == WARP_SHUFFLE_UP ? OP_GREATER_EQUAL : OP_LESS_EQUAL, source, limit));

    unsigned width = width_in(kind, control);
    WarpOp warp = {.kind = width ? kind : WARP_SHUFFLE_INDEX,
                   .value = value,
                   .lane = width ? step : ptx_select(t, is_in_range, source, lane),
                   .width = ptx_number(t, TYPE_I32, width ? width : 32)};
    const Operand *predicate = write_first(t, exchange(t, warp));
    if (predicate)
        ptx_write(t, predicate, is_in_range);
}

void ptx_vote(Translator *t) {
    int mode = PTX_TAKE_ONE(t, ".all", ".any", ".uni", ".ballot");
    if (mode < 0)
        ptx_refuse(t, NULL);
    else
        ptx_result(t, exchange(t, (WarpOp){.kind = (WarpKind)(WARP_VOTE_ALL + mode),
                                           .value = ptx_source(t, 1, TYPE_BOOL)}));
}

void ptx_match(Translator *t) {
    int mode = PTX_TAKE_ONE(t, ".any", ".all");
    if (mode < 0)
        ptx_refuse(t, NULL);
    const Expr *lanes = exchange(t, (WarpOp){.kind = mode ? WARP_MATCH_ALL : WARP_MATCH_ANY,
                                             .value = ptx_source(t, 1, t->types[0]->element)});
    const Operand *predicate = write_first(t, lanes);
    if (predicate)
        ptx_write(t, predicate, ptx_op_by(t, OP_NOT_EQUAL, lanes, 0));
}

void ptx_reduce(Translator *t) {
    int mode = PTX_TAKE_ONE(t, ".add", ".min", ".max", ".and", ".or", ".xor");
    if (mode < 0)
        ptx_refuse(t, NULL);
    else
        ptx_result(t, exchange(t, (WarpOp){.kind = (WarpKind)(WARP_REDUCE_ADD + mode),
                                           .value = ptx_source(t, 1, t->types[0]->element)}));
}

void ptx_active_mask(Translator *t) {
    ptx_result(t, exchange(t, (WarpOp){.kind = WARP_ACTIVE_MASK}));
}

const Expr *ptx_count_operand(Translator *t, size_t index) {
    return ptx_cast(t, TYPE_I64, ptx_source(t, index, TYPE_U32));
}

void ptx_add_sync(Translator *t, Sync sync) {
    build_stmt(t->builder, STMT_SYNC, t->span)->sync = sync;
}

// `all` holds if no thread brings false, so it counts those that do.
static void count_votes(Translator *t, Sync *sync) {
    enum { COUNT, ALL, ANY };
    int mode = PTX_TAKE_ONE(t, ".popc", ".and", ".or");
    if (mode < 0)
        ptx_refuse(t, NULL);
    sync->vote = ptx_source(t, t->at->operands.count - 1, TYPE_BOOL);
    if (mode == ALL)
        sync->vote = ptx_op(t, OP_NOT, sync->vote, NULL);
    sync->yes_count = ptx_temporary(t, TYPE_U32);
    const Expr *count = build_read(t->builder, sync->yes_count, t->span);
    ptx_result(t, mode == COUNT ? count
                                : ptx_op_by(t, mode == ALL ? OP_EQUAL : OP_NOT_EQUAL, count, 0));
}

// An aligned barrier 0 for the whole block is __syncthreads(): all must meet at one instruction.
void ptx_barrier(Translator *t) {
    enum { SYNC, ARRIVE, REDUCE };
    ptx_take(t, ".cta");
    bool is_aligned = t->row->variant || ptx_take(t, ".aligned");
    bool is_for_warp = t->row->variant && ptx_take(t, ".warp");
    int mode = PTX_TAKE_ONE(t, ".sync", ".arrive", ".red");
    size_t first = mode == REDUCE, numbers = t->at->operands.count - 2 * first;
    if (mode < 0 || (mode == REDUCE) != (t->types[0] != NULL) || (mode == ARRIVE && numbers != 2) ||
        (is_for_warp && (mode != SYNC || numbers != 1))) {
        ptx_refuse(t, NULL);
        return;
    }
    Sync sync = {is_for_warp      ? SYNC_WARP
                 : mode == ARRIVE ? SYNC_BAR_ARRIVE
                                  : SYNC_BAR_SYNC,
                 .yes_count = NO_VARIABLE};
    for (size_t at = 0; at < numbers; at++)
        sync.numbers[at] = ptx_count_operand(t, first + at);
    if (sync.kind == SYNC_BAR_SYNC && is_aligned && numbers == 1 &&
        sync.numbers[0]->op == OP_CONSTANT && sync.numbers[0]->bits == 0)
        sync = (Sync){SYNC_BLOCK, .yes_count = NO_VARIABLE};
    if (mode == REDUCE)
        count_votes(t, &sync);
    ptx_add_sync(t, sync);
}

// The hardware elects the lowest lane of the mask that has not exited.
void ptx_elect(Translator *t) {
    const Expr *lane = ptx_keep(t, ptx_lane(t));
    const Expr *leader = exchange(t, (WarpOp){.kind = WARP_REDUCE_MIN, .value = lane});
    const Block *block = t->builder->block;
    array_push(t->builder->arena, &t->draft->elections, block->items[block->count - 1]);
    const Operand *results = ptx_items(t, ptx_operand(t, 0), OPERAND_PAIR, 2);
    ptx_write(t, &results[0], leader);
    ptx_write(t, &results[1], ptx_op(t, OP_EQUAL, lane, leader));
}

// An empty scope holds its place, until it is known which warps come there.
void ptx_set_registers(Translator *t) {
    int mode = PTX_TAKE_ONE(t, ".dec", ".inc");
    const Expr *count = ptx_source(t, 0, TYPE_U32);
    if (mode < 0 || !ptx_take(t, ".sync") || !ptx_take(t, ".aligned") || count->op != OP_CONSTANT)
        ptx_refuse(t, NULL);
    array_push(t->builder->arena, &t->draft->register_changes,
               {build_stmt(t->builder, STMT_SCOPE, t->span), (uint32_t)count->bits, mode == 1});
}
