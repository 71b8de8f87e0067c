// Finds sync objects by their addresses, and hands each call to the file that knows its kind.
#include "sim/sync/sync.h"

void *find_object(Engine *engine, const MemoryAccess *access, Value pointer, uint32_t lane,
                  size_t size, bool *is_new) {
    unsigned bytes = access->unit;
    Type type = access->type;
    Allocation *allocation = check_address(engine, &(AddressOperand){access, bytes}, pointer, lane);
    if (!allocation)
        return NULL;
    const Memory *memory = allocation->memory;
    if (!allocation->objects)
        allocation->objects =
            engine_take(engine, (uint64_t)memory->size / bytes, sizeof(SyncObject *));
    SyncObject **slot = allocation->objects ? &allocation->objects[pointer.bits / bytes] : NULL;
    if (slot && !*slot)
        *slot = engine_take(engine, 1, size);
    if (!slot || !*slot)
        return NULL;
    uint32_t rank = memory->rank;
    uint64_t generation = allocation->block               ? allocation->block->serial
                          : memory->buffer->is_persistent ? 1
                                                          : engine->grid.ranks[rank].launch + 1;
    *is_new = (*slot)->generation != generation;
    if (*is_new)
        **slot = (SyncObject){type, memory, (int64_t)pointer.bits, rank, .generation = generation};
    assert((*slot)->type == type);
    return *slot;
}

void object_touch(Engine *engine, const SyncObject *object, const Accessor *accessor,
                  uint32_t lane) {
    const Memory *memory = object->memory;
    if (memory->buffer->space != SPACE_GLOBAL)
        return;
    const Allocation *allocation = engine_allocation(engine, memory->id, memory->rank);
    int64_t size = type_size(object->type), first = object->offset;
    if (allocation->shadow)
        shadow_access(
            allocation->shadow, &(AccessContext){engine->run, accessor, .use = ACCESS_UPDATE},
            &(LaneAccess){
                {first, first + size}, {lane, lane + 1}, (uint32_t)size, .origin = first});
}

static void serve(const Callers *callers) {
    switch (callers->stmt->sync.kind) {
    case SYNC_BLOCK:
    case SYNC_BAR_SYNC:
    case SYNC_BAR_ARRIVE: run_block_barrier(callers); break;
    case SYNC_WARP: run_warp_barrier(callers); break;
    case SYNC_TEAM: run_team_barrier(callers); break;
    case SYNC_GROUP:
    case SYNC_BLOCKS: run_grid_barrier(callers); break;
    case SYNC_MBAR_INIT: run_mbarrier_init(callers); break;
    case SYNC_INIT_FENCE: run_init_fence(callers); break;
    case SYNC_MBAR_INVALIDATE: run_mbarrier_invalidate(callers); break;
    case SYNC_MBAR_ARRIVE:
    case SYNC_MBAR_EXPECT:
    case SYNC_MBAR_DROP: run_mbarrier_arrival(callers); break;
    case SYNC_MBAR_ADD_BYTES: run_mbarrier_add_bytes(callers); break;
    case SYNC_MBAR_AFTER_COPIES: run_mbarrier_after_copies(callers); break;
    case SYNC_MBAR_WAIT: run_mbarrier_wait(callers); break;
    case SYNC_MBAR_TEST: run_mbarrier_test(callers); break;
    case SYNC_ASYNC_COMMIT: run_group_commit(callers); break;
    case SYNC_ASYNC_WAIT:
    case SYNC_ASYNC_WAIT_READ: run_group_wait(callers); break;
    case SYNC_PROXY_FENCE: run_proxy_fence(callers); break;
    case SYNC_CLUSTER_ARRIVE:
    case SYNC_CLUSTER_ARRIVE_RELAXED:
    case SYNC_CLUSTER_WAIT: run_cluster_barrier(callers); break;
    case SYNC_POST:
    case SYNC_WAIT:
    case SYNC_POST_RELAXED:
    case SYNC_WAIT_RELAXED: run_semaphore(callers); break;
    case SYNC_QUEUE_POST:
    case SYNC_QUEUE_FLUSH: run_queue(callers); break;
    case SYNC_FENCE: // it meets nobody, and so is not served here
    case SYNC_KIND_COUNT: assert(false);
    }
}

// Keeps the lanes that agree with the first one on an argument, and returns that.
static Value agree_on(Callers *callers, const Expr *expr, const Column *column) {
    if (column->is_varying)
        callers->lanes.mask = column_alike(column, &callers->lanes);
    return column_get(column, expr->type, callers->lanes.first);
}

void run_sync(Engine *engine, ResidentTeam *team, const Stmt *stmt) {
    const Sync *sync = &stmt->sync;
    const Column *objects[2] = {0}, *numbers[2] = {0};
    for (int i = 0; i < 2; i++) {
        if (sync->objects[i].pointer)
            objects[i] = simt_evaluate(&team->simt, sync->objects[i].pointer, true);
        if (sync->numbers[i])
            numbers[i] = simt_evaluate(&team->simt, sync->numbers[i], true);
    }
    engine->queue.changes += stmt->sync.kind != SYNC_MBAR_TEST;
    if (sync->order == MEMORY_RELAXED)
        engine_note_dependence(engine, stmt->span,
                               "this use of an mbarrier is relaxed, and the simulator does not "
                               "follow which fences make up for that");
    Active rest = team->simt.active;
    do {
        Callers callers = {engine, team, stmt, stmt->effects->accesses.items, .lanes = rest};
        bool is_defined = true;
        for (int i = 0; i < 2; i++) {
            if (objects[i])
                callers.objects[i] = agree_on(&callers, sync->objects[i].pointer, objects[i]);
            if (!numbers[i])
                continue;
            Value number = agree_on(&callers, sync->numbers[i], numbers[i]);
            callers.numbers[i] = (int64_t)number.bits;
            is_defined &= check_number(engine, sync->numbers[i], number, rest.first);
        }
        mask_remove(&rest.mask, &callers.lanes.mask);
        if (is_defined)
            serve(&callers);
    } while (active_measure(&rest));
}

Column *team_inbox(Engine *engine, ResidentTeam *team) {
    if (!team->inbox.is_varying) {
        column_open(&team->inbox, &engine->machine.pool);
        team->inbox.lanes->undefined = (Mask){0};
    }
    return &team->inbox;
}

void team_send(Engine *engine, ResidentTeam *team, const Mask *lanes, uint64_t bits,
               bool is_undefined) {
    Lanes *inbox = team_inbox(engine, team)->lanes;
    mask_each_range (range, lanes)
        lanes_fill(inbox->bits + range.first, bits, range.end - range.first);
    (is_undefined ? mask_add : mask_remove)(&inbox->undefined, lanes);
}

Value lane_argument(ResidentTeam *team, const Expr *expr, uint32_t lane) {
    Active alone = {mask_of(lane, lane + 1), lane, lane + 1};
    LaneFrame *frame = &team->simt.frame;
    size_t used = frame->machine->used;
    Value value = column_get(frame_evaluate(frame, &alone, expr, true), expr->type, lane);
    frame->machine->used = used;
    return value;
}

void team_receive(ResidentTeam *team, const Stmt *stmt) {
    SimtGroup *simt = &team->simt;
    Column received = team->inbox;
    Mask undefined = received.lanes->undefined;
    mask_keep(&undefined, &simt->active.mask);
    received.has_undefined = mask_any(&undefined);
    column_simplify(&received, &simt->active);
    simt_assign(simt, *stmt->effects->outputs.items[0], &received);
}

// Settling one wait moves splits about, so the search starts over until nothing moves.
void sync_notice_exit(Engine *engine, ResidentTeam *team) {
    SimtGroup *simt = &team->simt;
    block_barriers_settle(engine, team->block);
    cluster_barrier_settle(engine, team->block->cluster);
    warps_settle(engine, team);
    for (size_t i = 0; i < simt->parked.count; i++) {
        Split split = simt->parked.items[i];
        if (split.wait.kind == WAIT_TEAMMATES)
            simt_wake(simt, &split.lanes, true);
        else if (!team_barriers_settle(engine, team, split.wait))
            continue;
        i = SIZE_MAX;
    }
}
