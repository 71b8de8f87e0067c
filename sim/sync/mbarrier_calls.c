// The forms of arriving at an mbarrier, and of waiting on one.
#include "sim/sync/mbarrier.h"

// Takes up to `count` lanes out of a set.
static Mask take_lanes(Mask *lanes, int64_t count) {
    Mask taken = *lanes;
    if (mask_count(lanes) > count) {
        taken = (Mask){0};
        mask_each (lane, lanes)
            mask_put(&taken, lane, count-- > 0);
    }
    mask_remove(lanes, &taken);
    return taken;
}

static Mbarrier *callers_barrier(const Callers *callers) {
    return find_mbarrier(callers->engine, callers->accesses, callers->objects[0],
                         &callers->lanes.mask);
}

// Under every schedule, what these lanes do must count toward the same phase.
static void check_phase(const Callers *callers, Mbarrier *barrier, const Mask *lanes) {
    const TeamClocks *clocks = &callers->team->clocks;
    uint32_t lane;
    if (team_clocks_find_gap(clocks, lanes, barrier->completed, &lane) != NO_AGENT)
        mbarrier_note_stray(callers->engine, barrier, callers->stmt,
                            team_clocks_find_gap(clocks, lanes, barrier->waits, &lane) == NO_AGENT);
}

static bool check_bytes(const Callers *callers, int64_t bytes) {
    if (bytes > MBARRIER_MOST_BYTES || bytes < -MBARRIER_MOST_BYTES)
        report_misuse(callers->engine, callers->lanes.first,
                      "an mbarrier can expect at most 1048575 bytes in a phase");
    return bytes <= MBARRIER_MOST_BYTES && bytes >= -MBARRIER_MOST_BYTES;
}

// What each lane's arrival brings.
typedef struct Arrival {
    int64_t count, bytes;
    bool drops;       // later phases expect that many fewer
    uint32_t channel; // Grid.channels: the work there that it stands for too, or 0
} Arrival;

static void extend_phase(const Callers *callers, Mbarrier *barrier, const Mask *lanes) {
    Agent first = callers->team->clocks.first;
    Time now = callers->engine->now.time;
    Clock **extended =
        barrier->bytes > 0 ? &barrier->extended_for_copy : &barrier->extended_for_arrival;
    mask_each_range (range, lanes)
        clock_learn(extended, (Segment){first + range.first, first + range.end, now, now});
    barrier->extender = callers->stmt;
}

static void release(const Callers *callers, Mbarrier *barrier, const Mask *lanes) {
    Engine *engine = callers->engine;
    const ResidentTeam *team = callers->team;
    const Sync *sync = &callers->stmt->sync;
    bool is_of_copies = sync->kind == SYNC_MBAR_AFTER_COPIES; // it releases nothing else
    if (team->block == barrier->block && !is_of_copies) {
        team_clocks_release(&team->clocks, lanes, engine->now.time, &barrier->gathering);
        return;
    }
    Clock *known = NULL, *released = NULL;
    team_clocks_release(&team->clocks, lanes, engine->now.time, &known);
    if (sync->scope == SCOPE_BLOCK)
        fences_release_to_cluster(engine, team, lanes, &released);
    else if (!is_of_copies)
        released = clock_keep(known);
    mbarrier_gather_weakly(engine, barrier, known, released);
    clock_drop(known);
    clock_drop(released);
}

static void arrive(const Callers *callers, Mbarrier *barrier, Arrival arrival) {
    Engine *engine = callers->engine;
    const TeamClocks *clocks = &callers->team->clocks;
    timeline_signal(engine, callers->team, &callers->lanes.mask, &barrier->object);
    for (Mask rest = callers->lanes.mask; mask_any(&rest);) {
        if (barrier->pending < arrival.count)
            report_misuse(engine, mask_first(&rest),
                          barrier->pending > 0
                              ? "this arrival counts for more than the phase still expects"
                              : "this arrival is one more than the phase expects: it has all its "
                                "arrivals, and waits only for bytes");
        Mask lanes = take_lanes(&rest, arrival.count && barrier->pending >= arrival.count
                                           ? barrier->pending / arrival.count
                                           : MAX_LANES);
        check_phase(callers, barrier, &lanes);
        release(callers, barrier, &lanes);
        if (!arrival.count || callers->stmt->sync.must_not_complete)
            extend_phase(callers, barrier, &lanes);
        else if (barrier->extended_for_arrival)
            team_clocks_release(clocks, &lanes, engine->now.time, &barrier->later_arrivals);
        Agent worker = clocks->first + arrival.channel;
        mask_each_range (range, &lanes)
            if (arrival.channel)
                clock_learn(&barrier->gathering, (Segment){worker + range.first, worker + range.end,
                                                           engine->now.time, engine->now.time});
        if (callers->stmt->sync.has_result)
            team_send(engine, callers->team, &lanes, barrier->object.phase & 1, false);
        int64_t count = mask_count(&lanes);
        barrier->pending -= arrival.count * count;
        barrier->bytes += arrival.bytes * count;
        check_bytes(callers, barrier->bytes);
        if (arrival.drops)
            barrier->expected = barrier->expected > arrival.count * count
                                    ? barrier->expected - arrival.count * count
                                    : MBARRIER_MOST_ARRIVALS;
        if (callers->stmt->sync.must_not_complete && barrier->pending <= 0 && !barrier->bytes)
            report_misuse(engine, mask_first(&lanes),
                          "this arrival has .noComplete, but completes its phase");
        mbarrier_complete_phases(engine, barrier, callers->stmt);
    }
}

void run_mbarrier_arrival(const Callers *callers) {
    const Sync *sync = &callers->stmt->sync;
    bool expects = sync->kind == SYNC_MBAR_EXPECT;
    Arrival arrival = {sync->numbers[0] && !expects ? callers->numbers[0] : 1,
                       expects ? callers->numbers[0] : 0, .drops = sync->kind == SYNC_MBAR_DROP};
    Mbarrier *barrier = callers_barrier(callers);
    if (sync->has_result)
        team_send(callers->engine, callers->team, &callers->lanes.mask, 0, false);
    if (!barrier)
        return;
    if (arrival.bytes < 0)
        report_negative_size(callers->engine, callers->lanes.first, barrier->object.memory->id,
                             sync->numbers[0], arrival.bytes);
    else if (arrival.count < 1 || arrival.count > MBARRIER_MOST_ARRIVALS)
        report_misuse(callers->engine, callers->lanes.first,
                      "an arrival must count for 1 to 1048575");
    else if (check_bytes(callers, arrival.bytes))
        arrive(callers, barrier, arrival);
}

void run_mbarrier_add_bytes(const Callers *callers) {
    Mbarrier *barrier = callers_barrier(callers);
    if (!barrier || !check_bytes(callers, callers->numbers[0]))
        return;
    check_phase(callers, barrier, &callers->lanes.mask);
    if (callers->numbers[0] > 0)
        extend_phase(callers, barrier, &callers->lanes.mask);
    barrier->bytes += callers->numbers[0] * mask_count(&callers->lanes.mask);
    check_bytes(callers, barrier->bytes);
    mbarrier_complete_phases(callers->engine, barrier, callers->stmt);
}

// Without .noinc it first raises the count that it then lowers, and so only holds the phase back.
void run_mbarrier_after_copies(const Callers *callers) {
    Engine *engine = callers->engine;
    Mbarrier *barrier = callers_barrier(callers);
    if (!barrier)
        return;
    async_finish_lanes(engine, callers->team, &callers->lanes.mask, CHANNEL_COPY, engine->now.time);
    arrive(callers, barrier,
           (Arrival){callers->numbers[0] != 0, .channel = engine->grid.channels[CHANNEL_COPY]});
}

// NULL, with a finding, unless the barrier lies in the callers' own block.
static Mbarrier *awaited_barrier(const Callers *callers) {
    Mbarrier *barrier = callers_barrier(callers);
    if (barrier && barrier->block != callers->team->block) {
        report_misuse(callers->engine, callers->lanes.first,
                      "a thread can wait only on an mbarrier of its own block");
        return NULL;
    }
    if (barrier && callers->numbers[0] & ~1LL && !barrier->has_bad_parity) {
        barrier->has_bad_parity = true;
        report_note(callers->engine->run->report,
                    "`%s` is given a parity other than 0 and 1, which PTX does not allow; its low "
                    "bit was used, so write `parity & 1`",
                    span_text(callers->engine->arena, callers->stmt->span));
    }
    return barrier;
}

static Mask *tested_lanes(const Callers *callers, Mbarrier *barrier) {
    return &barrier->tested[callers->team != barrier->block->teams[0]];
}

static bool try_to_pass(const Callers *callers, Mbarrier *barrier, const Mask *lanes) {
    if (!((barrier->object.phase ^ callers->numbers[0]) & 1))
        return false;
    Split split = {*lanes, .pc = callers->team->simt.pc};
    mbarrier_pass(callers->engine, barrier, (Waiters){callers->team, &split});
    timeline_signal(callers->engine, callers->team, lanes, &barrier->object);
    return true;
}

void run_mbarrier_wait(const Callers *callers) {
    Mbarrier *barrier = awaited_barrier(callers);
    if (!barrier)
        return;
    Mask *tested = tested_lanes(callers, barrier);
    if (barrier->block->open_tests) {
        barrier->block->open_tests -= mask_count(tested);
        mask_remove(tested, &callers->lanes.mask);
        barrier->block->open_tests += mask_count(tested);
    }
    if (!try_to_pass(callers, barrier, &callers->lanes.mask))
        team_block(callers->engine, callers->team, &callers->lanes.mask,
                   (Wait){WAIT_MBARRIER, barrier, 0});
}

typedef struct CarrySearch {
    const Instruction *reader, *head, *end;
    bool carries;
} CarrySearch;

static bool assigns(const Instruction *instruction, VariableId variable) {
    bool has_output = instruction->action == ACTION_ASSIGN || instruction->action == ACTION_RECEIVE;
    return has_output && *instruction->stmt->effects->outputs.items[0] == variable;
}

// A variable is carried round the loop if its first assignment there is not before this read.
static void find_carried(VariableId variable, void *context) {
    CarrySearch *search = context;
    const Instruction *first = search->head;
    while (first < search->end && !assigns(first, variable))
        first++;
    search->carries |= first >= search->reader && first < search->end;
}

static void find_carried_in(const Expr *expr, void *search) {
    expr_each_variable(expr, find_carried, search);
}

// Whether the test that runs is all that its loop does, so that every failed iteration is alike.
static bool only_polls(const Engine *engine) {
    const Instruction *test = engine->now.instruction,
                      *code = engine->now.team->simt.program->code.items;
    if (!test->nest)
        return false;
    CarrySearch search = {.head = code + test->nest->head, .end = code + test->nest->end};
    for (search.reader = search.head; search.reader < search.end && !search.carries;
         search.reader++) {
        if (search.reader->action == ACTION_EFFECT && search.reader != test)
            return false;
        instruction_each_input(search.reader, find_carried_in, &search);
    }
    return !search.carries;
}

// Most tests only spare the thread a wait that follows. So a lane's first test fails, as it may on
// a GPU, and the wait is checked as usual. If it tests again, or never waits, the schedule decides
// what it does.
void run_mbarrier_test(const Callers *callers) {
    Engine *engine = callers->engine;
    if (only_polls(engine)) {
        team_send(engine, callers->team, &callers->lanes.mask, true, false);
        run_mbarrier_wait(callers);
        return;
    }
    Mbarrier *barrier = awaited_barrier(callers);
    team_send(engine, callers->team, &callers->lanes.mask, !barrier, false);
    if (!barrier)
        return;
    Mask *tested = tested_lanes(callers, barrier), again = callers->lanes.mask;
    mask_keep(&again, tested);
    mask_add(tested, &callers->lanes.mask);
    barrier->block->open_tests += mask_count(&callers->lanes.mask) - mask_count(&again);
    barrier->block->last_test = callers->stmt;
    if (!mask_any(&again))
        return;
    mbarriers_note_open_tests(engine, barrier->block);
    if (try_to_pass(callers, barrier, &again))
        team_send(engine, callers->team, &again, true, false);
}

void mbarriers_note_open_tests(Engine *engine, const Cta *block) {
    if (block->open_tests)
        engine_note_dependence(engine, block->last_test->span,
                               "the schedule decides what this test of an mbarrier returns");
}
