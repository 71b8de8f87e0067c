// PTX's memory model: a release and an acquire synchronize if the acquire reads what the release,
// or a chain of atomics after it, wrote, and each has the other's thread in its scope. A fence
// lends its scope and its semantics to the relaxed writes after it and the relaxed reads before it.
#include <limits.h>

#include "sim/memory/operation.h"
#include "sim/state/strong.h"

static unsigned level_of(ThreadScope scope) {
    assert(scope != SCOPE_THREAD && scope != SCOPE_WARP);
    return scope - SCOPE_BLOCK;
}

// Clocks are kept only for the scopes that the kernel names.
static bool is_used(const Engine *engine, unsigned level) {
    return engine->kernel.uses_scope[SCOPE_BLOCK + level];
}

static bool releases(MemoryOrder order) {
    return order == MEMORY_RELEASE || order == MEMORY_ACQUIRE_RELEASE;
}

static bool acquires(MemoryOrder order) {
    return order == MEMORY_ACQUIRE || order == MEMORY_ACQUIRE_RELEASE;
}

static void take_snapshot(Snapshot *snapshot, const Accessor *accessor, uint32_t lane) {
    clock_drop(snapshot->clock);
    *snapshot = (Snapshot){clock_keep(accessor_class(accessor, lane)->clock), accessor->time};
}

// Neighbours have mostly found the same, and then acquire it together.
static void acquire_pending(Engine *engine, ResidentTeam *team, unsigned level) {
    Mask lanes = {0};
    Clock *found = NULL;
    mask_each (lane, &team->simt.active.mask) {
        Clock **pending = &strong_thread(engine, team->clocks.first + lane)->pending[level];
        if (*pending != found) {
            team_clocks_acquire(&team->clocks, &lanes, found);
            clock_drop(found);
            found = clock_keep(*pending);
            lanes = (Mask){0};
        }
        mask_put(&lanes, lane, true);
        clock_drop(*pending);
        *pending = NULL;
    }
    team_clocks_acquire(&team->clocks, &lanes, found);
    clock_drop(found);
}

void run_fence(Engine *engine, ResidentTeam *team, const Stmt *stmt) {
    const Sync *fence = &stmt->sync;
    if (fence->skips_global)
        engine_note_dependence(engine, stmt->span,
                               "this fence is restricted to some shared memory, and the simulator "
                               "takes it to order all memory");
    if (!engine->kernel.has_memory_order && engine->grid.cluster_blocks == 1)
        return;
    unsigned widest = level_of(fence->scope);
    for (unsigned level = 0; acquires(fence->order) && level <= widest; level++)
        acquire_pending(engine, team, level);
    if (!releases(fence->order))
        return;
    team->block->has_new_fences = true;
    Accessor accessor = team_accessor(engine, team);
    mask_each (lane, &team->simt.active.mask) {
        StrongThread *thread = strong_thread(engine, team->clocks.first + lane);
        for (unsigned level = 0; level <= widest; level++)
            take_snapshot(&thread->released[level], &accessor, lane);
    }
}

static bool may_fence_cluster(const Engine *engine) {
    const bool *uses = engine->kernel.uses_scope;
    return uses[SCOPE_CLUSTER] || uses[SCOPE_DEVICE] || uses[SCOPE_SYSTEM];
}

static void join_released(Engine *engine, Agent agent, unsigned level, Clock **into) {
    Snapshot released = strong_thread(engine, agent)->released[level];
    clock_join(into, released.clock);
    if (released.time)
        clock_learn(into, (Segment){agent, agent + 1, released.time, released.time});
}

void fences_release_to_cluster(Engine *engine, const ResidentTeam *team, const Mask *lanes,
                               Clock **into) {
    if (may_fence_cluster(engine))
        mask_each (lane, lanes)
            join_released(engine, team->clocks.first + lane, level_of(SCOPE_CLUSTER), into);
}

void fences_defer_from_cluster(Engine *engine, ResidentTeam *team, const Mask *lanes,
                               Clock *clock) {
    if (!clock || !may_fence_cluster(engine))
        return;
    team->block->has_new_fences = true;
    mask_each (lane, lanes)
        clock_join(
            &strong_thread(engine, team->clocks.first + lane)->pending[level_of(SCOPE_CLUSTER)],
            clock);
}

static void share_level(Engine *engine, const Cta *block, const Mask lanes[], unsigned level) {
    Clock *released = NULL, *pending = NULL;
    for (uint32_t i = 0; i < block->team_count; i++)
        mask_each (lane, &lanes[i]) {
            Agent agent = block->teams[i]->clocks.first + lane;
            const StrongThread *thread = strong_thread(engine, agent);
            join_released(engine, agent, level, &released);
            clock_join(&released, thread->borrowed[level]);
            clock_join(&pending, thread->pending[level]);
        }
    engine->memory.has_lent_fences |= released || pending;
    clock_relax(&released);
    clock_relax(&pending);
    for (uint32_t i = 0; (released || pending) && i < block->team_count; i++)
        mask_each (lane, &lanes[i]) {
            StrongThread *thread = strong_thread(engine, block->teams[i]->clocks.first + lane);
            clock_drop(thread->borrowed[level]);
            thread->borrowed[level] = clock_keep(released);
            clock_join(&thread->pending[level], pending);
        }
    clock_drop(released);
    clock_drop(pending);
}

// PTX wants the fence and the strong access in one thread. But NVIDIA's samples and PyTorch put a
// barrier between them, and hardware keeps that order, so it counts as a relaxed signal does.
void fences_meet(Engine *engine, const Cta *block, const Mask lanes[]) {
    for (unsigned level = 1; block->has_new_fences && level < SCOPE_LEVELS; level++)
        if (is_used(engine, level))
            share_level(engine, block, lanes, level);
}

static const MemoryAccess *shape_of(const StrongAccess *access) {
    return access->stmt->effects->accesses.items;
}

static bool is_after(const MemoryOp *op, uint32_t lane, const StrongAccess *earlier) {
    return !earlier->stmt ||
           accessor_order(&op->accessor, lane, earlier->agent, earlier->time) != ORDER_NONE;
}

// Two strong accesses race after all, unless each has the other's thread in its scope.
static void check_scopes(const MemoryOp *op, const Allocation *allocation, uint32_t lane,
                         const StrongAccess *earlier, const StrongAccess *now) {
    if (is_after(op, lane, earlier))
        return;
    const MemoryAccess *before = shape_of(earlier), *own = shape_of(now);
    unsigned first = level_of(before->scope), second = level_of(own->scope);
    unsigned level = first < second ? first : second;
    int64_t at = (int64_t)op->offsets[lane];
    if (earlier->domains[level] != now->domains[level] &&
        (access_writes(before) || access_writes(own)))
        run_conflict(
            op->engine->run, CONFLICT_RACE, allocation->memory, (Range){at, at + own->unit},
            (RacingAccess){earlier->agent, earlier->time, earlier->stmt, access_writes(before)},
            (RacingAccess){now->agent, now->time, now->stmt, access_writes(own)});
}

static void acquire(MemoryOp *op, uint32_t lane, StrongLocation *location, StrongThread *thread,
                    const StrongAccess *now) {
    const MemoryAccess *access = shape_of(now);
    Mask alone = mask_of(lane, lane + 1);
    for (unsigned level = 0; level <= level_of(access->scope); level++) {
        const Release *release =
            releases_find(thread->source ? &thread->source->releases : &location->releases, level,
                          now->domains[level]);
        if (release && acquires(access->order)) {
            team_clocks_acquire(&op->team->clocks, &alone, release->clock);
        } else if (release) {
            clock_join(&thread->pending[level], release->clock);
            op->team->block->has_new_fences = true;
        }
    }
    op->accessor = team_accessor(op->engine, op->team);
    if (thread->source && thread->source_is_stale)
        return;
    location->read = *now;
    thread->observed = location;
    thread->observed_at = now->time;
}

// An atomic carries on the releases before it, and a store ends them.
static void release(MemoryOp *op, uint32_t lane, ReleaseList *list, const StrongThread *thread,
                    const StrongAccess *now) {
    const MemoryAccess *access = shape_of(now);
    for (; access->kind == ACCESS_WRITE && list->count; list->count--)
        clock_drop(list->items[list->count - 1].clock);
    for (unsigned level = 0; level <= level_of(access->scope); level++) {
        Snapshot known = releases(access->order)
                             ? (Snapshot){accessor_class(&op->accessor, lane)->clock, now->time}
                             : thread->released[level];
        if ((!known.time && !thread->borrowed[level]) || !is_used(op->engine, level))
            continue;
        if (!releases_find(list, level, now->domains[level]))
            array_push(op->engine->arena, list, {level, now->domains[level], NULL});
        Clock **clock = &releases_find(list, level, now->domains[level])->clock;
        clock_join(clock, thread->borrowed[level]);
        clock_join(clock, known.clock);
        if (known.time)
            clock_learn(clock, (Segment){now->agent, now->agent + 1, known.time, known.time});
    }
}

// The lane's results become those of an older message.
static void read_message(const MemoryOp *op, const Allocation *allocation, uint32_t lane,
                         const Contents *contents) {
    Mask alone = mask_of(lane, lane + 1);
    for (unsigned part = 0; part < op->width; part++) {
        op->results[part]->lanes->bits[lane] = number_load(op->type, contents->bytes, part);
        if (contents->is_undefined)
            column_mark_undefined(op->results[part], &alone);
    }
    if (contents->is_undefined)
        op->engine->memory.undefined_loads[op->stmt->id] =
            (UndefinedLoad){op->stmt, allocation->memory, (int64_t)op->offsets[lane]};
}

static bool knows_all(const MemoryOp *op, uint32_t lane, const Clock *accesses) {
    return !accesses || clock_first_gap(accessor_class(&op->accessor, lane)->clock, accesses,
                                        op->accessor.first + lane) == NO_AGENT;
}

// Only reads, and atomics whose results are not looked at, may come in any order among themselves.
static void watch_schedule(const MemoryOp *op, uint32_t lane, BufferId id, StrongLocation *location,
                           bool observes) {
    const MemoryAccess *access = op->operand.access;
    bool commutes = access->kind != ACCESS_WRITE && !observes;
    if (!knows_all(op, lane, commutes ? location->deciders : location->writers) ||
        (access_writes(access) && !knows_all(op, lane, location->readers))) {
        op->engine->memory.buffers[id].depends_on_order = true;
        engine_note_dependence(op->engine, op->stmt->span,
                               "the schedule decides which strong accesses come before this one");
    }
    Agent agent = op->accessor.first + lane;
    Segment own = {agent, agent + 1, op->accessor.time, op->accessor.time};
    if (access_writes(access))
        clock_learn(&location->writers, own);
    if (!commutes)
        clock_learn(access_writes(access) ? &location->deciders : &location->readers, own);
}

void strong_access(MemoryOp *op, Allocation *allocation, uint32_t lane, bool observes) {
    Engine *engine = op->engine;
    const MemoryAccess *access = op->operand.access;
    BufferId id = allocation->memory->id;
    StrongLocation *location = strong_location(engine, allocation, (int64_t)op->offsets[lane]);
    StrongAccess now = strong_access_by(engine, op->team, lane);
    StrongThread *thread = strong_thread(engine, now.agent);
    observes &= !engine->now.instruction->is_in_retry_loop;
    const StrongAccess *others[] = {&location->write, &location->foreign_write, &location->narrow,
                                    &location->read};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        check_scopes(op, allocation, lane, others[i], &now);
    if (engine->run->uses[id].strong_unit == UINT_MAX &&
        allocation->memory->buffer->space == SPACE_GLOBAL)
        engine_note_dependence(engine, op->stmt->span,
                               "the strong accesses to this buffer differ in size, and the "
                               "simulator does not follow their order");
    if (!location->history && !engine->memory.buffers[id].depends_on_order)
        watch_schedule(op, lane, id, location, observes);
    if (thread->source)
        read_message(op, allocation, lane, &thread->source->contents);
    if (observes)
        acquire(op, lane, location, thread, &now);
    if (access->scope == SCOPE_BLOCK || access->scope == SCOPE_CLUSTER)
        location->narrow = now;
    if (!access_writes(access))
        return;
    if (!thread->source)
        release(op, lane, &location->releases, thread, &now);
    if (location->write.domains[0] != now.domains[0])
        location->foreign_write = location->write;
    location->write = now;
}
