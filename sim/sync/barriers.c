// The barriers over a block, over a team, and over the teams of several blocks.
#include <inttypes.h>

#include "sim/engine/memory.h"
#include "sim/explain/history.h"
#include "sim/sync/sync.h"

// A group_sync, or one id of blocks_sync.
struct Meeting {
    int64_t id, expected;
    ARRAY(Squad *) arrived;

    Clock *previous; // what the last use's teams knew when they left
};

static bool is_alone(const Squad *squad) {
    return !squad->gang.parked.count && squad->block->running_count == 1;
}

static bool all_wait(const Squad *squad, WaitKind kind, const void *object) {
    if (squad->gang.is_running)
        return false;
    array_each (strand, &squad->gang.parked)
        if (strand->wait.kind != kind || strand->wait.object != object)
            return false;
    return true;
}

// A thread that has ended counts as arrived, so what it did is ordered too.
static void order_block(const Engine *engine, const Cta *block) {
    Clock *clock = NULL;
    for (uint32_t i = 0; i < block->squad_count; i++)
        array_each (cohort, &block->squads[i]->cohorts)
            clock_join(&clock, cohort->clock);
    clock_learn(&clock, (Segment){block->first, block->first + engine->block_threads, engine->time,
                                  engine->time});
    for (uint32_t i = 0; i < block->squad_count; i++)
        cohorts_reset(&block->squads[i]->cohorts, clock);
    clock_drop(clock);
    areas_pass_barrier(engine, block);
}

static void check_one_call(Engine *engine, const Cta *block) {
    const Squad *first_squad = NULL;
    const Strand *first = NULL;
    for (uint32_t i = 0; i < block->squad_count; i++) {
        const Squad *squad = block->squads[i];
        array_each (strand, &squad->gang.parked) {
            if (first && strand_stmt(squad, strand) != strand_stmt(first_squad, first)) {
                report_divergent_barrier(engine, first_squad, first, squad, strand);
                return;
            }
            first_squad = squad;
            first = strand;
        }
    }
}

static void settle_block(Engine *engine, const Cta *block) {
    for (uint32_t i = 0; i < block->squad_count; i++)
        if (!all_wait(block->squads[i], WAIT_BLOCK, NULL))
            return;
    check_one_call(engine, block);
    order_block(engine, block);
    for (uint32_t i = 0; i < block->squad_count; i++)
        squad_wake(engine, block->squads[i], &block->squads[i]->gang.live, false);
}

void run_block_barrier(Engine *engine, Squad *squad) {
    history_signal(engine, squad, &squad->gang.active.mask, NULL);
    if (is_alone(squad)) {
        order_block(engine, squad->block);
        return;
    }
    squad_block(engine, squad, &squad->gang.active.mask, (Wait){.kind = WAIT_BLOCK});
    settle_block(engine, squad->block);
}

// A team's barrier counts warps, and a warp that has ended never comes.
static bool has_all_warps(const Squad *squad) {
    const Layout *layout = squad->layout;
    if (mask_find(&squad->gang.live, 0, false) >= layout->size)
        return true;
    for (uint32_t i = 0; i < layout->warp_count; i++) {
        Stretch warp = layout->warps[i];
        if (warp.first < warp.end && mask_find(&squad->gang.live, warp.first, true) >= warp.end)
            return false;
    }
    return true;
}

static void order_team(const Engine *engine, Squad *squad) {
    Clock *clock = NULL;
    cohorts_release(&squad->cohorts, &squad->gang.live, engine->time, &clock);
    cohorts_reset(&squad->cohorts, clock);
    clock_drop(clock);
}

static void settle_team(Engine *engine, Squad *squad) {
    if (all_wait(squad, WAIT_TEAM, NULL) && has_all_warps(squad)) {
        order_team(engine, squad);
        squad_wake(engine, squad, &squad->gang.live, false);
    }
}

void run_team_barrier(Engine *engine, Squad *squad) {
    history_signal(engine, squad, &squad->gang.active.mask, NULL);
    if (!squad->gang.parked.count && has_all_warps(squad)) {
        order_team(engine, squad);
        return;
    }
    squad_block(engine, squad, &squad->gang.active.mask, (Wait){.kind = WAIT_TEAM});
    settle_team(engine, squad);
}

// The barrier counts arrivals, whoever they are. One that could come early would count wrongly.
static void check_turn(Engine *engine, const Squad *squad, const Meeting *meeting) {
    Clock *known = NULL;
    cohorts_release(&squad->cohorts, &squad->gang.live, engine->time, &known);
    Agent gap = clock_first_gap(known, meeting->previous, NO_AGENT);
    if (gap != NO_AGENT)
        report_early_arrival(engine, squad, squad->gang.parked.items, gap,
                             arena_format(engine->arena, "blocks_sync %" PRId64, meeting->id));
    clock_drop(known);
}

// The teams' own actions come first, all at one time, so that however many there are, they take
// few segments.
static Clock *gather_knowledge(const Engine *engine, const Meeting *meeting) {
    Clock *known = NULL;
    array_each (member, &meeting->arrived) {
        Agent first = (*member)->cohorts.first;
        mask_each_stretch (lanes, &(*member)->gang.live)
            clock_learn(&known, (Segment){first + lanes.first, first + lanes.end, engine->time,
                                          engine->time});
    }
    array_each (member, &meeting->arrived)
        cohorts_release(&(*member)->cohorts, &(*member)->gang.live, engine->time, &known);
    return known;
}

static void settle_meeting(Engine *engine, Squad *squad, Meeting *meeting) {
    if (squad->is_at_meeting || !all_wait(squad, WAIT_MEETING, meeting) || !has_all_warps(squad))
        return;
    if (meeting->id >= 0)
        check_turn(engine, squad, meeting);
    squad->is_at_meeting = true;
    array_push(engine->arena, &meeting->arrived, squad);
    if ((int64_t)meeting->arrived.count < meeting->expected)
        return;

    clock_drop(meeting->previous);
    meeting->previous = gather_knowledge(engine, meeting);
    array_each (member, &meeting->arrived) {
        (*member)->is_at_meeting = false;
        cohorts_reset(&(*member)->cohorts, meeting->previous);
        squad_wake(engine, *member, &(*member)->gang.live, false);
    }
    meeting->arrived.count = 0;
}

// A group's id is less than 0: -1 less its role.
static Meeting *find_meeting(Engine *engine, Rank *rank, int64_t id) {
    array_each (meeting, &rank->meetings)
        if ((*meeting)->id == id)
            return *meeting;
    Meeting *meeting = arena_make(engine->arena, Meeting);
    meeting->id = id;

    engine_hold(engine, &meeting->previous);
    array_push(engine->arena, &rank->meetings, meeting);
    return meeting;
}

void run_meeting(const Callers *callers) {
    Engine *engine = callers->engine;
    Squad *squad = callers->squad;
    const SimRun *run = engine->run;
    int64_t id = callers->numbers[0], teams = callers->numbers[1];
    if (callers->stmt->sync.kind == SYNC_GROUP) {
        id = -1 - (int64_t)squad->role;
        teams = point_integer(run->point, run->spec->roles.items[squad->role].block_count);
    } else if (id < 0 || teams < 1) {
        report_misuse(engine, callers->lanes.first,
                      "blocks_sync needs an id of 0 or more, and at least one team");
        return;
    }
    Meeting *meeting = find_meeting(engine, &engine->ranks[squad->block->rank], id);
    if (meeting->arrived.count && meeting->expected != teams)
        report_misuse(engine, callers->lanes.first,
                      "the teams that meet here disagree on how many they are");
    else
        meeting->expected = teams;
    history_signal(engine, squad, &callers->lanes.mask, NULL);
    squad_block(engine, squad, &callers->lanes.mask, (Wait){WAIT_MEETING, meeting, 0});
    settle_meeting(engine, squad, meeting);
}

const char *meeting_describe(Arena *arena, const Meeting *meeting) {
    return arena_format(arena, "%s, where %zu of %" PRId64 " teams have arrived",
                        meeting->id < 0 ? "the teams of the group" : "the other blocks",
                        meeting->arrived.count, meeting->expected);
}

void barriers_notice_exit(Engine *engine, Squad *squad) {
    Gang *gang = &squad->gang;
    settle_block(engine, squad->block);
    // Settling one wait moves strands about, so the search starts over until nothing moves.
    for (size_t i = 0; i < gang->parked.count; i++) {
        Strand strand = gang->parked.items[i];
        if (!strand.wait.kind)
            continue;
        Mask before = gang_waiting(gang, strand.wait.kind, strand.wait.object);
        switch (strand.wait.kind) {
        case WAIT_WARP:
        case WAIT_SHUFFLE: warps_settle(engine, squad, strand.wait.kind); break;
        case WAIT_TEAM: settle_team(engine, squad); break;
        case WAIT_MEETING: settle_meeting(engine, squad, strand.wait.object); break;
        case WAIT_NAMED: named_barrier_settle(engine, squad, strand.wait.object); break;
        case WAIT_TEAMMATES: gang_wake(gang, &strand.lanes, true); break;
        default: continue;
        }
        Mask waiting = gang_waiting(gang, strand.wait.kind, strand.wait.object);
        if (!mask_within(&before, &waiting))
            i = SIZE_MAX;
    }
}
