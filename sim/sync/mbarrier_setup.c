// Finds an mbarrier by its address, initializes it and invalidates it, and guards its bytes.
#include "sim/sync/mbarrier.h"

static const char OWN_BYTES_HELP[] =
    "keep data out of an mbarrier's 8 bytes until all its uses are over and mbarrier.inval has run";

static void set_up(Engine *engine, Mbarrier *barrier, int64_t arrivals) {
    Clock **clocks[] = {
        &barrier->gathering,         &barrier->completed,        &barrier->previous,
        &barrier->gathering_remote,  &barrier->completed_remote, &barrier->extended_for_arrival,
        &barrier->extended_for_copy, &barrier->later_arrivals,   &barrier->waits,
        &barrier->initializer};
    for (size_t i = 0; i < COUNT_OF(clocks); i++) {
        if (!barrier->block)
            engine_hold(engine, clocks[i]);
        clock_drop(*clocks[i]);
    }
    barrier->passes.count = 0;
    barrier->object.phase = 0;
    *barrier = (Mbarrier){barrier->object,
                          barrier->object.memory->owner->block,
                          engine->grid.first_agents[barrier->object.memory->id],
                          .expected = arrivals,
                          .pending = arrivals,
                          .passes = barrier->passes};
}

static Finding *report_unready(Engine *engine, const Mbarrier *barrier, uint32_t lane,
                               Check check) {
    const SimRun *run = engine->run;
    Span span = barrier->init ? barrier->init->span : engine->now.instruction->stmt->span;
    const char *subject = check == CHECK_RACE ? barrier->object.memory->buffer->name : NULL;
    Finding *finding = lane_violation(engine, lane, 1, check, subject, span);
    if (!finding)
        return NULL;
    Arena *arena = run->report->arena;
    finding->message = arena_format(
        arena,
        barrier->init ? "nothing orders this initialization of %s before another thread uses it"
                      : "%s is used, but has not been initialized",
        sync_object_name(run, arena, &barrier->object));
    if (barrier->init)
        array_push(arena, &finding->remarks,
                   {engine->now.instruction->stmt->span, "it is used here"});
    finding->help = "have one thread initialize it, and put __syncthreads() before its first use";
    return finding;
}

// Those of a buffer of mbarriers are set up from the start. Any other has no arrivals to expect
// until it is initialized.
static Mbarrier *mbarrier_at(Engine *engine, const MemoryAccess *access, Value pointer,
                             uint32_t lane) {
    bool is_new;
    Mbarrier *barrier = find_object(engine, access, pointer, lane, sizeof *barrier, &is_new);
    if (!barrier || !is_new)
        return barrier;
    const Buffer *buffer = barrier->object.memory->buffer;
    int64_t arrivals =
        buffer->type == TYPE_MBARRIER ? point_integer(engine->run->point, buffer->arrivals) : 0;
    set_up(engine, barrier, buffer->type == TYPE_MBARRIER && arrivals < 1 ? 1 : arrivals);
    return barrier;
}

static void report_overwritten(Engine *engine, const Mbarrier *barrier, uint32_t lane) {
    Finding *finding =
        lane_violation(engine, lane, 1, CHECK_UNINITIALIZED, NULL, barrier->overwriter->span);
    if (!finding)
        return;
    Arena *arena = engine->run->report->arena;
    finding->message = arena_format(arena, "this overwrites %s, which is then used again",
                                    sync_object_name(engine->run, arena, &barrier->object));
    array_push(arena, &finding->remarks, {engine->now.instruction->stmt->span, "it is used here"});
    finding->help = OWN_BYTES_HELP;
}

// A relaxed signal passes the setup on to another block only from behind an init fence.
static void check_init_is_released(Engine *engine, const Mbarrier *barrier, const Mask *lanes) {
    Accessor user = team_accessor(engine, engine->now.team);
    Agent agent = clock_first_known(barrier->initializer, 0);
    Time time = clock_segment(barrier->initializer, agent).time;
    mask_each (lane, lanes) {
        if (accessor_order(&user, lane, agent, time) != ORDER_RELAXED ||
            (barrier->fenced_at && accessor_order(&user, lane, agent, barrier->fenced_at)))
            continue;
        Finding *finding = report_unready(engine, barrier, lane, CHECK_RACE);
        if (finding)
            finding->help = "a relaxed signal does not show it to another block: have the thread "
                            "that initializes it run fence.mbarrier_init.release.cluster first";
        return;
    }
}

Mbarrier *find_mbarrier(Engine *engine, const MemoryAccess *access, Value pointer,
                        const Mask *lanes) {
    uint32_t lane = mask_first(lanes);
    Mbarrier *barrier = mbarrier_at(engine, access, pointer, lane);
    if (barrier && !barrier->expected) {
        report_unready(engine, barrier, lane, CHECK_UNINITIALIZED);
        return NULL;
    }
    if (barrier && barrier->init &&
        team_clocks_find_gap(&engine->now.team->clocks, lanes, barrier->initializer, &lane) !=
            NO_AGENT)
        report_unready(engine, barrier, lane, CHECK_RACE);
    else if (barrier && barrier->init && barrier->block != engine->now.team->block)
        check_init_is_released(engine, barrier, lanes);
    if (barrier && barrier->overwriter)
        report_overwritten(engine, barrier, lane);
    return barrier;
}

// Whether each of the uses is over for some lane of its user's warp. cuda::pipeline counts the
// threads that have left it by one leader for each warp, and then invalidates its barriers.
static bool are_over_by_warps(const Callers *callers, const Clock *uses) {
    Accessor self = team_accessor(callers->engine, callers->team);
    Agent first = callers->team->block->first, end = first + callers->engine->grid.block_threads;
    for (Agent user = clock_first_known(uses, 0); user != NO_AGENT;
         user = clock_first_known(uses, user + 1)) {
        bool is_local = user >= first && user < end, is_over = false;
        Agent mate = is_local ? user - (user - first) % WARP_SIZE : user;
        for (Agent last = is_local ? mate + WARP_SIZE - 1 : user; mate <= last && !is_over; mate++)
            is_over = (mate < end || !is_local) &&
                      accessor_order(&self, callers->lanes.first, mate,
                                     clock_segment(uses, user).relaxed_time) != ORDER_NONE;
        if (!is_over)
            return false;
    }
    return true;
}

static void check_unused(const Callers *callers, const Mbarrier *barrier) {
    const Clock *uses[] = {barrier->gathering, barrier->completed, barrier->waits};
    uint32_t lane;
    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        if (team_clocks_find_gap(&callers->team->clocks, &callers->lanes.mask, uses[i], &lane) ==
            NO_AGENT)
            continue;
        if (callers->stmt->sync.kind != SYNC_MBAR_INVALIDATE ||
            !are_over_by_warps(callers, uses[i])) {
            report_misuse(callers->engine, lane,
                          "this resets an mbarrier that other threads may still be using");
            return;
        }
        report_note(callers->engine->run->report,
                    "an mbarrier is invalidated once one lane of each warp is done with it, which "
                    "holds for the other lanes only if each warp has met since");
    }
}

void run_mbarrier_invalidate(const Callers *callers) {
    Mbarrier *barrier = find_mbarrier(callers->engine, callers->accesses, callers->objects[0],
                                      &callers->lanes.mask);
    if (barrier) {
        check_unused(callers, barrier);
        set_up(callers->engine, barrier, 0);
    }
}

static void overwrite(Engine *engine, Mbarrier *barrier, const Accessor *accessor, uint32_t lane) {
    const Clock *uses[] = {barrier->gathering, barrier->completed, barrier->waits};
    const Clock *known = accessor_class(accessor, lane)->clock;
    Agent user = NO_AGENT;
    for (size_t i = 0; i < COUNT_OF(uses) && user == NO_AGENT; i++)
        user = clock_first_gap(known, uses[i], accessor->first + lane);
    if (user == NO_AGENT) {
        barrier->overwriter = accessor->stmt;
        return;
    }
    const SimRun *run = engine->run;
    Finding *finding =
        accessor_violation(engine, accessor, lane, CHECK_RACE, barrier->object.memory->buffer->name,
                           accessor->stmt->span);
    if (!finding)
        return;
    Arena *arena = run->report->arena;
    finding->message =
        arena_format(arena, "%s overwrites %s, which %s may still be using",
                     agent_name(run, arena, accessor->first + lane),
                     sync_object_name(run, arena, &barrier->object), agent_name(run, arena, user));
    array_push(arena, &finding->remarks, {barrier->init->span, "it is initialized here"});
    finding->help = OWN_BYTES_HELP;
}

void run_write_over_mbarriers(SimRun *run, const Allocation *allocation, const Accessor *accessor,
                              const LaneAccess *access) {
    Range bytes = range_overlap(access->bytes, allocation->mbarrier_bytes);
    for (int64_t at = bytes.first; at < bytes.end; at += MBARRIER_BYTES - at % MBARRIER_BYTES) {
        Mbarrier *barrier = (Mbarrier *)allocation->objects[at / MBARRIER_BYTES];
        if (barrier && barrier->init && barrier->object.generation == allocation->block->serial &&
            !run->options.provable_only)
            overwrite(run->engine, barrier, accessor, access_lane(access, at));
    }
}

// In a buffer that holds data too, an initialization is a write. What it leaves there is opaque.
static void claim_bytes(const Callers *callers, const Mbarrier *barrier) {
    static const uint8_t zeros[MBARRIER_BYTES];
    const Memory *memory = barrier->object.memory;
    Allocation *allocation = memory->owner;
    const BufferUse *use = &callers->engine->run->uses[memory->id];
    if (!use->is_read && !use->is_written)
        return;
    Range bytes = {barrier->object.offset, barrier->object.offset + MBARRIER_BYTES};
    Range *hull = &allocation->mbarrier_bytes;
    hull->first = hull->end && hull->first < bytes.first ? hull->first : bytes.first;
    hull->end = hull->end > bytes.end ? hull->end : bytes.end;
    Accessor accessor = team_accessor(callers->engine, callers->team);
    LaneRange lane = {callers->lanes.first, callers->lanes.first + 1};
    if (allocation->shadow)
        shadow_access(allocation->shadow,
                      &(AccessContext){callers->engine->run, &accessor, .use = ACCESS_WRITE},
                      &(LaneAccess){bytes, lane, MBARRIER_BYTES, bytes.first, zeros});
    memset(memory->bytes + bytes.first, 0, MBARRIER_BYTES);
    memset(allocation->undefined + bytes.first, 1, MBARRIER_BYTES);
    allocation->defined_until = 0;
}

void run_mbarrier_init(const Callers *callers) {
    Engine *engine = callers->engine;
    int64_t arrivals = callers->numbers[0];
    Mbarrier *barrier =
        mbarrier_at(engine, callers->accesses, callers->objects[0], callers->lanes.first);
    if (!barrier)
        return;
    if (arrivals < 1 || arrivals > MBARRIER_MOST_ARRIVALS) {
        report_misuse(engine, callers->lanes.first,
                      "an mbarrier must expect 1 to 1048575 arrivals");
        arrivals = 1;
    }
    const TeamClocks *clocks = &callers->team->clocks;
    check_unused(callers, barrier);
    set_up(engine, barrier, arrivals);
    claim_bytes(callers, barrier);
    barrier->init = callers->stmt;
    mask_each_range (lanes, &callers->lanes.mask)
        clock_learn(&barrier->initializer,
                    (Segment){clocks->first + lanes.first, clocks->first + lanes.end,
                              engine->now.time, engine->now.time});
    if (engine->grid.cluster_blocks > 1)
        array_push(engine->arena, &callers->team->block->unfenced, barrier);
}

void run_init_fence(const Callers *callers) {
    const ResidentTeam *team = callers->team;
    size_t kept = 0;
    array_each (barrier, &team->block->unfenced) {
        Agent lane = clock_first_known((*barrier)->initializer, 0) - team->clocks.first;
        if (lane < team->layout->size && mask_has(&callers->lanes.mask, lane))
            (*barrier)->fenced_at = callers->engine->now.time;
        else if ((*barrier)->init)
            team->block->unfenced.items[kept++] = *barrier;
    }
    team->block->unfenced.count = kept;
}
