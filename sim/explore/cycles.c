// Spots the spin loops that a warp or a block goes round together, and that no single thread's
// lookahead can follow. A run in which a block comes back to where it was, with no lasting effect,
// shows nothing that the run without that round does not.
#include "sim/explore/explore.h"
#include "sim/memory/memory.h"

BlockRecord *block_record(Engine *engine, uint64_t serial) {
    OrderRun *order = engine->mode.order;
    while (order->blocks.count <= serial)
        array_push(engine->arena, &order->blocks, {0});
    return &order->blocks.items[serial];
}

static bool writes_outside(const Engine *engine, const Stmt *stmt) {
    array_each (access, &stmt->effects->accesses)
        array_each (id, &access->address->targets) {
            Space space = engine->run->spec->buffers.items[*id].space;
            if (access_writes(access) && space != SPACE_LOCAL &&
                (space == SPACE_GLOBAL || engine->grid.cluster_blocks > 1))
                return true;
        }
    return false;
}

// Whether it leaves state behind that lies neither in memory nor with the threads.
static bool is_opaque(const Stmt *stmt) {
    if (stmt->kind != STMT_SYNC)
        return stmt->kind == STMT_TEAM || stmt->kind == STMT_COPY ||
               (stmt->kind == STMT_MATRIX && stmt->effects->accesses.count);
    SyncKind kind = stmt->sync.kind;
    return kind != SYNC_BLOCK && kind != SYNC_BAR_SYNC && kind != SYNC_WARP && kind != SYNC_FENCE;
}

void cycles_note_effect(Engine *engine, const ResidentTeam *team, const Stmt *stmt) {
    const StepList *granted = &engine->mode.order->granted;
    BlockRecord *record = block_record(engine, team->block->serial);
    bool lasts = is_opaque(stmt) || (!granted->count && writes_outside(engine, stmt));
    array_each (step, granted)
        lasts |= (*step)->writes;
    if (lasts)
        record->visits.count = 0;
    record->has_stepped |= granted->count != 0;
    // A barrier for part of the block remembers who came last.
    bool is_partial =
        stmt->kind == STMT_SYNC && stmt->sync.kind == SYNC_BAR_SYNC && stmt->sync.numbers[1];
    record->is_opaque |= record->has_stepped && (is_opaque(stmt) || is_partial);
}

// A thread that reads for its block hands the value on through shared memory. What an earlier
// round has left in that place is about to be replaced, so it does not count.
static uint64_t digest_context(Engine *engine, const Step *step) {
    Value pointer;
    unsigned unit;
    const Allocation *place = poll_next_store(&step->poll, &pointer, &unit)
                                  ? team_allocation(engine, step->team, &pointer)
                                  : NULL;
    if (!place || place->block != step->team->block || place->memory->size < unit ||
        pointer.bits > (uint64_t)place->memory->size - unit)
        return digest_block(engine, step->team->block);
    uint8_t *bytes = place->memory->bytes + pointer.bits, *flags = place->undefined + pointer.bits;
    Contents kept_bytes, kept_flags;
    memcpy(kept_bytes.bytes, bytes, unit);
    memcpy(kept_flags.bytes, flags, unit);
    memset(bytes, 0, unit);
    memset(flags, 0, unit);
    uint64_t digest = digest_block(engine, step->team->block);
    memcpy(bytes, kept_bytes.bytes, unit);
    memcpy(flags, kept_flags.bytes, unit);
    return digest;
}

static bool is_in_loop(const Step *step) {
    return step->team->simt.program->code.items[step->poll.states.items->pc].nest;
}

static bool is_alone_in_block(const OrderRun *order, const Step *step) {
    array_each (other, &order->pending)
        if ((*other)->block == step->block && *other != step)
            return false;
    return true;
}

static uint64_t futile_key(const Step *step, const Message *message) {
    return digest_bytes(step->context, &message->contents, sizeof message->contents);
}

// A replayed run must offer what it offered at first, so it does not use what was learnt later.
static bool is_futile(const OrderRun *order, const Step *step, const Message *message) {
    const Explorer *explorer = order->explorer;
    const size_t *place =
        step->context ? digest_map_get(&explorer->futile, futile_key(step, message)) : NULL;
    return place && (order->depth >= explorer->choices.count ||
                     *place < explorer->choices.items[order->depth].futile_count);
}

void step_feed(Engine *engine, Step *step, uint32_t index, const Message *message, bool is_latest) {
    if (is_futile(engine->mode.order, step, message))
        poll_pass_over(&step->poll, message);
    else
        poll_feed(engine->arena, &step->poll, index, message, is_latest);
}

// Only a lane that reads can have use for an old message.
static void note_reader(Explorer *explorer, const Step *step) {
    AtomicKind kind = step->stmt->kind == STMT_ATOMIC ? step->stmt->atomic.kind : ATOMIC_ADD;
    bool counts = kind == ATOMIC_ADD || kind == ATOMIC_INCREMENT || kind == ATOMIC_DECREMENT;
    Mask *readers = &explorer->readers[step->history->allocation->memory->id];
    if (mask_has(readers, step->lane) || (counts && step->poll.may_write))
        return;
    mask_put(readers, step->lane, true);
    explorer->has_learnt |= explorer->runs != 0;
}

void step_catch_up(Engine *engine, Step *step) {
    OrderRun *order = engine->mode.order;
    History *history = step->history;
    history_update(engine, history, NULL);
    if (step->fed == history->messages.count)
        return;
    if (!step->has_context && is_in_loop(step) && is_alone_in_block(order, step))
        step->context = digest_context(engine, step);
    step->has_context = true;
    for (; step->fed < history->messages.count; step->fed++)
        step_feed(engine, step, step->fed, history->messages.items[step->fed],
                  step->fed + 1 == history->messages.count);
    note_reader(order->explorer, step);
}

static bool cycle_is_current(const OrderRun *order, uint64_t block, size_t first, size_t end) {
    for (size_t at = first; at < end; at++) {
        const Step *read = order->steps.items[at];
        if (read->block == block && read->message + 1 < read->history->messages.count)
            return false;
    }
    return true;
}

bool step_is_asleep(const OrderRun *order, const Step *step) {
    return step->cycle_end && cycle_is_current(order, step->block, step->cycle, step->cycle_end);
}

// The steps of the round have read the latest messages, so it goes on until there is another.
static void put_to_sleep(const OrderRun *order, uint64_t block, size_t first) {
    array_each (item, &order->pending)
        for (size_t at = first; at < order->steps.count; at++)
            if (order->steps.items[at]->block == block &&
                order->steps.items[at]->agent == (*item)->agent) {
                (*item)->cycle = first;
                (*item)->cycle_end = order->steps.count;
            }
}

bool cycles_detect(Engine *engine, const Step *step) {
    OrderRun *order = engine->mode.order;
    if (!is_in_loop(step))
        return false;
    BlockRecord *record = block_record(engine, step->block);
    uint64_t digest = step->context ? step->context : digest_context(engine, step);
    Visit *visit = NULL;
    array_each (old, &record->visits)
        visit = old->digest == digest ? old : visit;
    if (!visit) {
        array_push(engine->arena, &record->visits, {digest, order->steps.count});
        return false;
    }
    size_t first = visit->first_step, count = 0;
    const Step *last = NULL;
    for (size_t at = first; at < order->steps.count; at++)
        if (order->steps.items[at]->block == step->block) {
            last = order->steps.items[at];
            count++;
        }
    visit->first_step = order->steps.count;
    if (!last)
        return false;
    if (count == 1 && last->context == digest)
        array_push(engine->arena, &order->futile,
                   futile_key(last, last->history->messages.items[last->message]));
    if (cycle_is_current(order, step->block, first, order->steps.count))
        put_to_sleep(order, step->block, first);
    else
        engine_stop(engine, STOP_ABANDONED, "");
    return engine->budget.stop || step_is_asleep(order, step);
}
