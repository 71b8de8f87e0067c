// The groups in which a thread waits for its asynchronous work.
//
// Work bears the time of its issue. A wait teaches the thread its own agent in the channel, up to
// the time at which the latest group that it covers was committed.
#include "sim/sync/sync.h"

typedef struct Commit {
    Mask lanes; // those whose waits have not covered it yet
    Time time;
} Commit;

struct AsyncGroups {
    ARRAY(Commit) commits[CHANNEL_COUNT]; // oldest first
};

void groups_reset(ResidentTeam *team) {
    for (Channel channel = 0; team->groups && channel < CHANNEL_COUNT; channel++)
        team->groups->commits[channel].count = 0;
}

// The groups of wgmma belong to a whole warpgroup, and sim/matrix keeps them.
static Channel read_channel(const Callers *callers) {
    assert(callers->stmt->sync.unit != UNIT_MATRIX);
    return callers->stmt->sync.unit == UNIT_BULK ? CHANNEL_BULK_READ : CHANNEL_COPY;
}

static void commit(const Callers *callers, Channel channel) {
    Engine *engine = callers->engine;
    ResidentTeam *team = callers->team;
    if (!engine->grid.channels[channel])
        return;
    if (!team->groups)
        team->groups = arena_make(engine->arena, AsyncGroups);
    array_push(engine->arena, &team->groups->commits[channel],
               {callers->lanes.mask, engine->now.time});
}

void run_group_commit(const Callers *callers) {
    commit(callers, read_channel(callers));
    if (callers->stmt->sync.unit == UNIT_BULK)
        commit(callers, CHANNEL_BULK_WRITE);
}

static void cover(const Callers *callers, Channel channel, const Mask *lanes, Time time) {
    Engine *engine = callers->engine;
    ResidentTeam *team = callers->team;
    async_finish_lanes(engine, team, lanes, channel, time);
    team_clocks_learn_own(&team->clocks, lanes, engine->grid.channels[channel], time);
}

// Goes from the newest group back, and counts for each lane the groups that it has passed over.
static void wait_in(const Callers *callers, Channel channel) {
    if (!callers->team->groups)
        return;
    __auto_type commits = &callers->team->groups->commits[channel];
    uint32_t passed[MAX_LANES];
    memset(passed + callers->lanes.first, 0,
           (callers->lanes.end - callers->lanes.first) * sizeof *passed);
    Mask open = callers->lanes.mask, done = {0};
    for (size_t i = commits->count; i-- > 0;) {
        Commit *group = &commits->items[i];
        Mask covered = {0}, own = group->lanes;
        mask_keep(&own, &open);
        mask_each_range (range, &own)
            for (uint32_t lane = range.first; lane < range.end; lane++)
                if (passed[lane]++ == callers->numbers[0])
                    mask_put(&covered, lane, true);
        if (mask_any(&covered))
            cover(callers, channel, &covered, group->time);
        mask_remove(&open, &covered);
        mask_add(&done, &covered);
        mask_remove(&group->lanes, &done);
    }
    size_t kept = 0;
    array_each (group, commits)
        if (mask_any(&group->lanes))
            commits->items[kept++] = *group;
    commits->count = kept;
}

void run_group_wait(const Callers *callers) {
    const Sync *sync = &callers->stmt->sync;
    wait_in(callers, read_channel(callers));
    if (sync->unit == UNIT_BULK && sync->kind == SYNC_ASYNC_WAIT)
        wait_in(callers, CHANNEL_BULK_WRITE);
}
