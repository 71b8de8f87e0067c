// cp.async, and bulk copies with or without a tensor map.
#include "sim/sync/copies.h"

static bool is_local(CopyEnd end) {
    return end.allocation && end.allocation->memory->buffer->space == SPACE_LOCAL;
}

static void hold_local_source(ResolvedCopy *copy, uint32_t lane) {
    const Allocation *allocation = copy->source.allocation;
    int64_t at = lane * allocation->memory->size + copy->source.offset;
    assert(copy->bytes <= TEAM_PIECE_BYTES);
    memcpy(copy->held[0], allocation->memory->bytes + at, (size_t)copy->bytes);
    memcpy(copy->held[1], allocation->undefined + at, (size_t)copy->bytes);
}

static void move_range(Engine *engine, const AsyncWork *work, const ResolvedCopy *copy,
                       uint8_t *bytes, uint8_t *undefined) {
    CopyEnd from = copy->source, to = copy->destination;
    if (is_local(from)) {
        async_write(engine, work, to.allocation, (Range){to.offset, to.offset + copy->bytes},
                    copy->held[0], copy->held[1]);
        return;
    }
    int64_t read = from.allocation ? copy->source_bytes : 0;
    bool has_undefined =
        read && async_read(engine, work, from.allocation, (Range){from.offset, from.offset + read},
                           bytes, undefined);
    memset(bytes + read, 0, (size_t)(copy->bytes - read));
    memset(undefined + read, 0, (size_t)(copy->bytes - read));
    async_write(engine, work, to.allocation, (Range){to.offset, to.offset + copy->bytes}, bytes,
                has_undefined ? undefined : NULL);
}

static void move(Engine *engine, const AsyncWork *work, const ResolvedCopy *copy) {
    const Copy *stated = &work->stmt->copy;
    CopyEnd from = copy->source, to = copy->destination;
    bool is_stored = stated->box && stated->box->is_stored;
    if (!(is_stored ? from : to).allocation)
        return;
    if (!stated->is_raw) { // it may carry packets
        if (from.allocation)
            async_move(engine, work,
                       &(TransferPlace){from.allocation->memory, .offset = from.offset},
                       &(TransferPlace){to.allocation->memory, .offset = to.offset}, copy->bytes);
        return;
    }
    uint8_t *bytes = memory_scratch(&engine->memory, 2 * (size_t)copy->bytes);
    (is_stored     ? box_store
     : stated->box ? box_load
                   : move_range)(engine, work, copy, bytes, bytes + copy->bytes);
}

// The bytes of a copy that cannot be made still count, so that one fault is not also a deadlock.
static void land(Engine *engine, AsyncWork *work, void *data) {
    const ResolvedCopy *copy = data;
    if (copy->barrier)
        work->time = engine_tick(engine, work->stmt);
    if (work->stmt->copy.unit == UNIT_BULK)
        timeline_copy(engine, work->block, work->stmt, work->issued,
                      (const SyncObject *)copy->barrier);
    move(engine, work, copy);
    if (copy->barrier)
        mbarrier_count_bytes(engine, copy->barrier, work, copy->bytes);
}

// A statement's arguments, for all lanes.
typedef struct CopyArguments {
    const Column *source, *destination, *through, *bytes, *source_bytes, *multicast;
} CopyArguments;

static CopyEnd locate(Engine *engine, const MemoryAccess *access, Value pointer, uint32_t lane,
                      int64_t bytes, const BoxShape *shape) {
    if (access->box)
        return box_locate(engine, access, pointer, lane, shape);
    return (CopyEnd){bytes ? check_address(engine, &(AddressOperand){access, bytes}, pointer, lane)
                           : NULL,
                     (int64_t)pointer.bits};
}

// `block` is the place in the cluster that a multicast sends it to, or -1.
static void issue(Engine *engine, const CopyArguments *arguments, uint32_t lane, ResolvedCopy *copy,
                  int block) {
    ResidentTeam *team = engine->now.team;
    const Stmt *stmt = engine->now.instruction->stmt;
    const MemoryAccess *accesses = stmt->effects->accesses.items;
    Value destination = column_get(arguments->destination, TYPE_POINTER, lane);
    destination.rank = block < 0 ? destination.rank : -1 - block;
    copy->destination = locate(engine, &accesses[1], destination, lane, copy->bytes, &copy->shape);
    if (arguments->through) {
        Value through = column_get(arguments->through, TYPE_POINTER, lane);
        through.rank = block < 0 ? through.rank : -1 - block;
        Mask alone = mask_of(lane, lane + 1);
        copy->barrier = find_mbarrier(engine, &accesses[2], through, &alone);
        if (!copy->barrier)
            return;
        const Allocation *written = copy->destination.allocation;
        if (written && written->block &&
            cluster_place(engine, team->block->cluster, mbarrier_agent(copy->barrier)) !=
                cluster_place(engine, team->block->cluster, written->block->first))
            report_misuse(engine, lane,
                          "the mbarrier of a copy must lie in the block that the copy writes to");
    }
    if (!copy->bytes)
        return;
    AsyncWork work = async_of_lane(engine, team, lane);
    bool is_bulk = stmt->copy.unit == UNIT_BULK;
    work.agent = copy->barrier
                     ? mbarrier_agent(copy->barrier)
                     : async_agent(engine, team, lane, is_bulk ? CHANNEL_BULK_READ : CHANNEL_COPY);
    work.needs_fence = is_bulk && stmt->copy.is_raw;
    work.repeats_reads = !copy->counts_reads;
    async_submit(engine, &work, land, copy, sizeof *copy);
}

// False, with a finding, if they are unfit.
static bool resolve_sizes(Engine *engine, const CopyArguments *arguments, uint32_t lane,
                          ResolvedCopy *copy) {
    const Stmt *stmt = engine->now.instruction->stmt;
    const Expr *size = stmt->copy.bytes,
               *source_size = stmt->copy.source_bytes ? stmt->copy.source_bytes : size;
    Value bytes = column_get(arguments->bytes, TYPE_I64, lane);
    Value read =
        arguments->source_bytes ? column_get(arguments->source_bytes, TYPE_I64, lane) : bytes;
    if (!check_number(engine, size, bytes, lane) || !check_number(engine, source_size, read, lane))
        return false;
    copy->bytes = (int64_t)bytes.bits;
    copy->source_bytes = (int64_t)read.bits;
    BufferId written = column_get(arguments->destination, TYPE_POINTER, lane).buffer;
    if (copy->source_bytes < 0) {
        report_negative_size(engine, lane, written, source_size, copy->source_bytes);
        return false;
    }
    if (copy->source_bytes > copy->bytes) {
        report_misuse(engine, lane, "this cp.async is given a source size above its own size");
        return false;
    }
    if (copy->bytes % stmt->effects->accesses.items[1].size_multiple)
        report_ragged_size(engine, lane, written, size, copy->bytes);
    if (stmt->copy.box)
        box_resolve(engine, stmt->copy.box, lane, &copy->shape);
    return true;
}

static const Column *argument(ResidentTeam *team, const Expr *expr) {
    return expr ? simt_evaluate(&team->simt, expr, true) : NULL;
}

void run_copy(Engine *engine, ResidentTeam *team, const Stmt *stmt) {
    const Copy *stated = &stmt->copy;
    CopyArguments arguments = {
        argument(team, stated->source.pointer),  argument(team, stated->destination.pointer),
        argument(team, stated->through.pointer), argument(team, stated->bytes),
        argument(team, stated->source_bytes),    argument(team, stated->multicast)};
    Mask lanes = team->simt.active.mask;
    ResolvedCopy copy = {0};
    mask_each (lane, &lanes) {
        if (!resolve_sizes(engine, &arguments, lane, &copy))
            continue;
        copy.source = locate(engine, stmt->effects->accesses.items,
                             column_get(arguments.source, TYPE_POINTER, lane), lane,
                             copy.source_bytes, &copy.shape);
        copy.counts_reads = true;
        if (is_local(copy.source))
            hold_local_source(&copy, lane);
        if (!arguments.multicast) {
            issue(engine, &arguments, lane, &copy, -1);
            continue;
        }
        Value blocks = column_get(arguments.multicast, TYPE_U32, lane);
        check_number(engine, stated->multicast, blocks, lane);
        for (; blocks.bits; blocks.bits &= blocks.bits - 1, copy.counts_reads = false)
            issue(engine, &arguments, lane, &copy, __builtin_ctzll(blocks.bits));
    }
}
