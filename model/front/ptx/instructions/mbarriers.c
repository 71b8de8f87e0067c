// mbarriers. The state that an arrival returns is opaque, and here it is the phase's parity.
#include "model/front/ptx/instructions/translator.h"

static ThreadScope take_scope(Translator *t) {
    return PTX_TAKE_ONE(t, ".cta", ".cluster") == 1 ? SCOPE_CLUSTER : SCOPE_BLOCK;
}

// Releasing and acquiring are what these do unless told otherwise. Returns Sync.order.
static MemoryOrder take_order(Translator *t, const char *usual) {
    return !ptx_take(t, usual) && ptx_take(t, ".relaxed") ? MEMORY_RELAXED : MEMORY_WEAK;
}

static const Expr *with_result(Translator *t, Sync sync) {
    sync.has_result = true;
    sync.result = ptx_temporary(t, TYPE_U32);
    ptx_add_sync(t, sync);
    return build_read(t->builder, sync.result, t->span);
}

// Even through a generic address, another block's mbarrier cannot be set up, and returns no state.
static void require_own(Translator *t, const Expr *pointer, StateSpace space) {
    if (space == STATE_GENERIC)
        ptx_require_own_block(t, ptx_bits(t, pointer));
}

static void arrive(Translator *t, StateSpace space, bool drops) {
    MemoryOrder order = take_order(t, ".release");
    bool expects = ptx_take(t, ".expect_tx");
    size_t count = t->at->operands.count;
    if (count < 2U + expects || count > 3)
        ptx_refuse(t, NULL);
    Sync sync = {drops     ? SYNC_MBAR_DROP
                 : expects ? SYNC_MBAR_EXPECT
                           : SYNC_MBAR_ARRIVE,
                 {{.pointer = ptx_pointer_operand(t, 1, space)}},
                 .numbers = {count == 3 ? ptx_count_operand(t, 2) : NULL},
                 .order = order,
                 .scope = take_scope(t),
                 .must_not_complete = ptx_take(t, ".noComplete")};
    if (drops && expects) {
        ptx_add_sync(t,
                     (Sync){SYNC_MBAR_ADD_BYTES, {sync.objects[0]}, .numbers = {sync.numbers[0]}});
        sync.numbers[0] = NULL;
    }
    if (ptx_operand(t, 0)->kind == OPERAND_SINK) {
        ptx_add_sync(t, sync);
        return;
    }
    require_own(t, sync.objects[0].pointer, space);
    ptx_result(t, ptx_cast(t, TYPE_U64, with_result(t, sync)));
}

// How long try_wait may block changes nothing that the thread can rely on.
static void test(Translator *t, StateSpace space, bool may_block) {
    MemoryOrder order = take_order(t, ".acquire");
    const Expr *phase = ptx_source(t, 2, ptx_take(t, ".parity") ? TYPE_U32 : TYPE_U64);
    if (t->at->operands.count > 3U + may_block)
        ptx_refuse(t, NULL);
    if (ptx_possible_bits(t, phase) > 1)
        phase = ptx_op_by(t, OP_AND, phase, 1);
    Sync sync = {SYNC_MBAR_TEST,
                 {{.pointer = ptx_pointer_operand(t, 1, space)}},
                 .numbers = {ptx_cast(t, TYPE_I64, phase)},
                 .order = order,
                 .scope = take_scope(t)};
    ptx_result(t, ptx_op_by(t, OP_NOT_EQUAL, with_result(t, sync), 0));
}

void ptx_mbarrier(Translator *t) {
    enum { INIT, INVALIDATE, EXPECT, COMPLETE, ARRIVE, DROP, TEST, TRY };
    StateSpace space = ptx_take_space(t);
    int mode = PTX_TAKE_ONE(t, ".init", ".inval", ".expect_tx", ".complete_tx", ".arrive",
                            ".arrive_drop", ".test_wait", ".try_wait");
    if (mode < 0 || (space != STATE_GENERIC && space != STATE_SHARED)) {
        ptx_refuse(t, NULL);
    } else if (mode == ARRIVE || mode == DROP) {
        arrive(t, space, mode == DROP);
    } else if (mode == TEST || mode == TRY) {
        test(t, space, mode == TRY);
    } else {
        take_order(t, ".relaxed");
        take_scope(t);
        if (t->at->operands.count != 1U + (mode != INVALIDATE))
            ptx_refuse(t, NULL);
        const Expr *number = mode == INVALIDATE ? NULL : ptx_count_operand(t, 1);
        const Expr *pointer = ptx_pointer_operand(t, 0, space);
        if (mode == INIT || mode == INVALIDATE)
            require_own(t, pointer, space);
        ptx_add_sync(
            t, (Sync){mode == INIT         ? SYNC_MBAR_INIT
                      : mode == INVALIDATE ? SYNC_MBAR_INVALIDATE
                                           : SYNC_MBAR_ADD_BYTES,
                      {{.pointer = pointer}},
                      .numbers = {mode == COMPLETE ? ptx_op(t, OP_NEGATE, number, NULL) : number}});
    }
}
