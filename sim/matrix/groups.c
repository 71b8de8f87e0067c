// The wgmma instructions that a warpgroup has in flight. They are one agent's, and nothing is
// ordered after their reads until a wait has covered them.
#include "sim/matrix/matrix.h"

struct MatrixGroups {
    ARRAY(IssuedProduct) in_flight[MAX_LANES / WARP_GROUP_THREADS]; // oldest first
    // Empty groups count too: for each warpgroup, how many it has committed.
    uint64_t committed[MAX_LANES / WARP_GROUP_THREADS];
};

static MatrixGroups *groups_of(Engine *engine, ResidentTeam *team) {
    if (!team->matrix_groups)
        team->matrix_groups = arena_make(engine->arena, MatrixGroups);
    return team->matrix_groups;
}

void matrix_issue(Engine *engine, ResidentTeam *team, uint32_t lane, IssuedProduct product) {
    MatrixGroups *groups = groups_of(engine, team);
    product.group = groups->committed[lane / WARP_GROUP_THREADS];
    array_push(engine->arena, &groups->in_flight[lane / WARP_GROUP_THREADS], product);
}

// Waits until no more than `pending` of the latest groups are left.
static void wait_for(Engine *engine, ResidentTeam *team, uint32_t lane, uint64_t pending) {
    MatrixGroups *groups = groups_of(engine, team);
    __auto_type in_flight = &groups->in_flight[lane / WARP_GROUP_THREADS];
    size_t done = 0;
    for (; done < in_flight->count &&
           in_flight->items[done].group + pending < groups->committed[lane / WARP_GROUP_THREADS];
         done++) {
        if (matrix_reads_late(engine))
            matrix_read_late(engine, team, lane, in_flight->items + done, in_flight->count - done);
        matrix_release(&in_flight->items[done]);
    }
    if (!done)
        return;
    Agent agent = async_agent(engine, team, lane, CHANNEL_MATRIX);
    Time time = in_flight->items[done - 1].time;
    Mask lanes = mask_of(lane, lane + WARP_GROUP_THREADS);
    Clock *finished = NULL;
    clock_learn(&finished, (Segment){agent, agent + 1, time, time});
    // It ran only once the whole warpgroup had come to it, though that orders none of their memory.
    Agent first = team->clocks.first + lane;
    clock_learn(&finished, (Segment){first, first + WARP_GROUP_THREADS, .relaxed_time = time});
    team->block->cluster->has_weak_signals = true;
    team_clocks_acquire(&team->clocks, &lanes, finished);
    clock_drop(finished);
    in_flight->count -= done;
    memmove(in_flight->items, in_flight->items + done, in_flight->count * sizeof *in_flight->items);
}

void run_matrix_group(Engine *engine, ResidentTeam *team, const Stmt *stmt) {
    if (!matrix_gather(team, WARP_GROUP_THREADS))
        return;
    const Mask *active = &team->simt.active.mask;
    for (uint32_t lane = mask_first(active); lane < MAX_LANES;
         lane = mask_find(active, lane + WARP_GROUP_THREADS, true))
        if (stmt->sync.kind == SYNC_ASYNC_COMMIT)
            groups_of(engine, team)->committed[lane / WARP_GROUP_THREADS]++;
        else
            wait_for(engine, team, lane, stmt->sync.numbers[0]->bits);
}

void matrix_groups_clear(ResidentTeam *team) {
    for (size_t at = 0; team->matrix_groups && at < COUNT_OF(team->matrix_groups->in_flight);
         at++) {
        array_each (product, &team->matrix_groups->in_flight[at])
            matrix_release(product);
        team->matrix_groups->in_flight[at].count = 0;
    }
}
