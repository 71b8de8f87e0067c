// The barriers over a team, and over the teams of several blocks.
#include <inttypes.h>

#include "sim/sync/sync.h"

// A group_sync, or one id of blocks_sync.
struct GridBarrier {
    int64_t id, expected;
    ARRAY(ResidentTeam *) arrived;

    Clock *previous; // what the last use's teams knew when they left
};

struct GridBarriers {
    ARRAY(GridBarrier *) of_rank;
};

GridBarriers *grid_barriers_new(const SimRun *run) {
    return arena_array(run->arena, GridBarriers, run->ranks);
}

static bool all_wait(const ResidentTeam *team, WaitKind kind, const void *object) {
    if (team->simt.is_running)
        return false;
    array_each (split, &team->simt.parked)
        if (split->wait.kind != kind || split->wait.object != object)
            return false;
    return true;
}

// A team's barrier counts warps, and a warp that has ended never comes.
static bool has_all_warps(const ResidentTeam *team) {
    const TeamLayout *layout = team->layout;
    if (mask_find(&team->simt.live, 0, false) >= layout->size)
        return true;
    for (uint32_t i = 0; i < layout->warp_count; i++) {
        LaneRange warp = layout->warps[i];
        if (warp.first < warp.end && mask_find(&team->simt.live, warp.first, true) >= warp.end)
            return false;
    }
    return true;
}

static void order_team(const Engine *engine, ResidentTeam *team) {
    Clock *clock = NULL;
    team_clocks_release(&team->clocks, &team->simt.live, engine->now.time, &clock);
    team_clocks_reset(&team->clocks, clock);
    clock_drop(clock);
}

static void settle_team(Engine *engine, ResidentTeam *team) {
    if (all_wait(team, WAIT_TEAM, NULL) && has_all_warps(team)) {
        order_team(engine, team);
        team_wake(engine, team, &team->simt.live, false);
    }
}

void run_team_barrier(const Callers *callers) {
    Engine *engine = callers->engine;
    ResidentTeam *team = callers->team;
    timeline_signal(engine, team, &team->simt.active.mask, NULL);
    if (!team->simt.parked.count && has_all_warps(team)) {
        order_team(engine, team);
        return;
    }
    team_block(engine, team, &team->simt.active.mask, (Wait){.kind = WAIT_TEAM});
    settle_team(engine, team);
}

// The barrier counts arrivals, whoever they are. One that could come early would count wrongly.
static void check_early_arrival(Engine *engine, const ResidentTeam *team,
                                const GridBarrier *barrier) {
    Clock *known = NULL;
    team_clocks_release(&team->clocks, &team->simt.live, engine->now.time, &known);
    Agent gap = clock_first_gap(known, barrier->previous, NO_AGENT);
    if (gap != NO_AGENT)
        report_early_arrival(engine, team, team->simt.parked.items, gap,
                             arena_format(engine->arena, "blocks_sync %" PRId64, barrier->id));
    clock_drop(known);
}

// The teams' own actions come first, all at one time, so that however many there are, they take
// few segments.
static Clock *gather_knowledge(const Engine *engine, const GridBarrier *barrier) {
    Clock *known = NULL;
    array_each (member, &barrier->arrived) {
        Agent first = (*member)->clocks.first;
        mask_each_range (lanes, &(*member)->simt.live)
            clock_learn(&known, (Segment){first + lanes.first, first + lanes.end, engine->now.time,
                                          engine->now.time});
    }
    array_each (member, &barrier->arrived)
        team_clocks_release(&(*member)->clocks, &(*member)->simt.live, engine->now.time, &known);
    return known;
}

static void settle_grid_barrier(Engine *engine, ResidentTeam *team, GridBarrier *barrier) {
    if (team->is_at_grid_barrier || !all_wait(team, WAIT_GRID, barrier) || !has_all_warps(team))
        return;
    if (barrier->id >= 0)
        check_early_arrival(engine, team, barrier);
    team->is_at_grid_barrier = true;
    array_push(engine->arena, &barrier->arrived, team);
    if ((int64_t)barrier->arrived.count < barrier->expected)
        return;

    clock_drop(barrier->previous);
    barrier->previous = gather_knowledge(engine, barrier);
    array_each (member, &barrier->arrived) {
        (*member)->is_at_grid_barrier = false;
        team_clocks_reset(&(*member)->clocks, barrier->previous);
        team_wake(engine, *member, &(*member)->simt.live, false);
    }
    barrier->arrived.count = 0;
}

// A group's id is less than 0: -1 less its role.
static GridBarrier *find_grid_barrier(Engine *engine, uint32_t rank, int64_t id) {
    array_each (barrier, &engine->grid_barriers[rank].of_rank)
        if ((*barrier)->id == id)
            return *barrier;
    GridBarrier *barrier = arena_make(engine->arena, GridBarrier);
    barrier->id = id;

    engine_hold(engine, &barrier->previous);
    array_push(engine->arena, &engine->grid_barriers[rank].of_rank, barrier);
    return barrier;
}

void run_grid_barrier(const Callers *callers) {
    Engine *engine = callers->engine;
    ResidentTeam *team = callers->team;
    const SimRun *run = engine->run;
    int64_t id = callers->numbers[0], teams = callers->numbers[1];
    if (callers->stmt->sync.kind == SYNC_GROUP) {
        id = -1 - (int64_t)team->role;
        teams = point_integer(run->point, run->spec->roles.items[team->role].block_count);
    } else if (id < 0 || teams < 1) {
        report_misuse(engine, callers->lanes.first,
                      "blocks_sync needs an id of 0 or more, and at least one team");
        return;
    }
    GridBarrier *barrier = find_grid_barrier(engine, team->block->rank, id);
    if (barrier->arrived.count && barrier->expected != teams)
        report_misuse(engine, callers->lanes.first,
                      "the teams that meet here disagree on how many they are");
    else
        barrier->expected = teams;
    timeline_signal(engine, team, &callers->lanes.mask, NULL);
    team_block(engine, team, &callers->lanes.mask, (Wait){WAIT_GRID, barrier, 0});
    settle_grid_barrier(engine, team, barrier);
}

const char *grid_barrier_describe(Arena *arena, const GridBarrier *barrier) {
    return arena_format(arena, "%s, where %zu of %" PRId64 " teams have arrived",
                        barrier->id < 0 ? "the teams of the group" : "the other blocks",
                        barrier->arrived.count, barrier->expected);
}

bool team_barriers_settle(Engine *engine, ResidentTeam *team, Wait wait) {
    if (wait.kind == WAIT_TEAM)
        settle_team(engine, team);
    else if (wait.kind == WAIT_GRID)
        settle_grid_barrier(engine, team, wait.object);
    else
        return false;
    Mask waiting = simt_waiting(&team->simt, wait.kind, wait.object);
    return !mask_any(&waiting);
}
