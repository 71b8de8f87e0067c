// barrier.cluster: each live thread of a cluster arrives, and later waits for all the others.
#include "sim/sync/sync.h"

void cluster_barrier_reset(Cluster *cluster) {
    clock_drop(cluster->gathering);
    clock_drop(cluster->completed);
    cluster->gathering = cluster->completed = NULL;
    cluster->has_weak_signals = false;
    memset(cluster->relaxed_arrivals, 0, sizeof cluster->relaxed_arrivals);
}

static void pass(const Cluster *cluster, ResidentTeam *team, const Mask *lanes) {
    team_clocks_acquire(&team->clocks, lanes, cluster->completed);
    mask_remove(&team->cluster_owes_wait, lanes);
}

void cluster_barrier_settle(Engine *engine, Cluster *cluster) {
    if (!cluster->gathering)
        return;
    for (uint32_t b = 0; b < engine->grid.cluster_blocks; b++)
        for (uint32_t i = 0; i < cluster->blocks[b]->team_count; i++) {
            const ResidentTeam *team = cluster->blocks[b]->teams[i];
            if (!mask_within(&team->simt.live, &team->cluster_arrived))
                return;
        }
    clock_drop(cluster->completed);
    cluster->completed = cluster->gathering;
    cluster->gathering = NULL;
    for (uint32_t b = 0; b < engine->grid.cluster_blocks; b++)
        for (uint32_t i = 0; i < cluster->blocks[b]->team_count; i++) {
            ResidentTeam *team = cluster->blocks[b]->teams[i];
            Mask waiting = simt_waiting(&team->simt, WAIT_CLUSTER, NULL);
            team->cluster_arrived = (Mask){0};
            pass(cluster, team, &waiting);
            if (mask_any(&waiting))
                team_wake(engine, team, &waiting, false);
        }
}

static void arrive(const Callers *callers, Cluster *cluster) {
    ResidentTeam *team = callers->team;
    const Mask *lanes = &callers->lanes.mask;
    Mask again = *lanes;
    mask_keep(&again, &team->cluster_owes_wait);
    if (mask_any(&again))
        report_misuse(
            callers->engine, mask_first(&again),
            "this thread arrives at the cluster's barrier again, without having waited there");
    Clock *known = NULL;
    team_clocks_release(&team->clocks, lanes, callers->engine->now.time, &known);
    if (callers->stmt->sync.kind == SYNC_CLUSTER_ARRIVE_RELAXED) {
        clock_relax(&known);
        fences_release_to_cluster(callers->engine, team, lanes, &known);
        cluster->relaxed_arrivals[cluster_place(callers->engine, cluster, team->block->first)] =
            callers->engine->now.time;
    }
    clock_join(&cluster->gathering, known);
    clock_drop(known);
    mask_add(&team->cluster_arrived, lanes);
    mask_add(&team->cluster_owes_wait, lanes);
    timeline_signal(callers->engine, team, lanes, NULL);
    cluster_barrier_settle(callers->engine, cluster);
}

// A thread that waits without having arrived holds up the phase that it waits for.
void run_cluster_barrier(const Callers *callers) {
    ResidentTeam *team = callers->team;
    Cluster *cluster = team->block->cluster;
    if (callers->stmt->sync.kind != SYNC_CLUSTER_WAIT) {
        arrive(callers, cluster);
        return;
    }
    Mask passing = callers->lanes.mask, waiting = passing;
    mask_keep(&passing, &team->cluster_owes_wait);
    mask_remove(&passing, &team->cluster_arrived);
    mask_remove(&waiting, &passing);
    pass(cluster, team, &passing);
    if (mask_any(&waiting))
        team_block(callers->engine, team, &waiting, (Wait){.kind = WAIT_CLUSTER});
}
