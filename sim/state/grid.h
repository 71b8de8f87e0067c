// The shape of a launch: which threads make up each team, and which agent each one is.
#pragma once

#include "sim/lanes/column.h"
#include "sim/state/kernel.h"

enum { MBARRIER_BYTES = 8, MAX_CLUSTER_BLOCKS = 16 };

// Which threads of a block make up a team, for one value of Threads.
typedef struct TeamLayout {
    uint32_t size;
    uint32_t first_agent; // counted from the block's
    Column indices[3], lane_numbers;
    uint16_t threads[MAX_LANES]; // by lane: the linear thread index
    uint32_t warp_count;
    LaneRange warps[MAX_BLOCK_WARPS]; // by warp of the block: its lanes in this team
} TeamLayout;

typedef struct Rank {
    uint32_t launch;
    uint64_t next_block, end_block; // those still to start
    uint64_t resident_count;
    Clock *start, *end; // what the host knows before the launch, and so far of its end
} Rank;

// A rank's agents are each block's threads, channels and mbarriers, then its queues, then its host.
typedef struct Grid {
    uint64_t block_count;
    uint32_t block_threads, block_agents, rank_agents;
    uint32_t cluster_blocks, cluster[3];
    uint32_t channels[CHANNEL_COUNT]; // how far a thread's agent there lies after the thread, or 0
    uint32_t *first_agents; // by buffer: of the mbarriers or queues in it that copies go through
    const TeamLayout *layouts[3]; // by Threads; NULL if no role has them
    Rank *ranks;
} Grid;

// Numbers the agents. False if there are too many.
bool grid_open(Grid *grid, const SimRun *run, const KernelCode *kernel);
void grid_lay_out_teams(Grid *grid, const SimRun *run, LanePool *pool);

static inline Agent grid_host(const Grid *grid, uint32_t rank) {
    return (rank + 1) * grid->rank_agents - 1;
}

bool role_runs_in(const Point *point, const Role *role, uint32_t rank, uint64_t block);
void block_coordinates(const Point *point, uint64_t block, uint32_t coordinates[3]);
// The linear index of a block, from that of its cluster and its place in it.
uint64_t grid_block_of_cluster(const Grid *grid, const Point *point, uint64_t cluster,
                               uint32_t place);
