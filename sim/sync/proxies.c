// PTX's proxies. Bulk copies and wgmma see what threads and their cp.async have done only through
// a proxy fence for that state space.
//
// A thread has a further agent for each way of being fenced. A fence teaches those agents what its
// thread knows of the plain ones, and the news then travels as any other does. To an access in the
// async proxy, a plain agent is firmly known only as far as its fenced one is, so an order that
// lacks only the fence shows as a relaxed one.
#include "sim/sync/sync.h"

// Two agents of each thread, as Grid.channels counts them.
typedef struct Crossing {
    const Grid *grid;
    const Cluster *cluster; // whose shared memory it is about, or NULL for global memory
    uint32_t plain, fenced;
} Crossing;

typedef void BlockChange(Clock **clock, const Crossing *crossing, Agent first);

static void pass_fence(Clock **clock, const Crossing *crossing, Agent first) {
    clock_mirror(clock, first + crossing->plain, first + crossing->fenced,
                 crossing->grid->block_threads);
}

static void keep_fenced(Clock **clock, const Crossing *crossing, Agent first) {
    uint32_t threads = crossing->grid->block_threads;
    clock_weaken(clock, first + crossing->plain, first + crossing->plain + threads);
    clock_mirror(clock, first + crossing->fenced, first + crossing->plain, threads);
}

// Visits the blocks that can touch the memory. Of those of an earlier launch, all agents are known
// alike, so neither change would make a difference.
static void change_blocks(Clock **clock, const Crossing *crossing, BlockChange *change) {
    const Grid *grid = crossing->grid;
    for (uint32_t i = 0; crossing->cluster && i < grid->cluster_blocks; i++)
        change(clock, crossing, crossing->cluster->blocks[i]->first);
    for (Agent at = 0; !crossing->cluster && (at = clock_first_known(*clock, at)) != NO_AGENT;) {
        uint32_t in_rank = at % grid->rank_agents;
        Agent first = at - in_rank % grid->block_agents, end = clock_segment(*clock, at).end;
        if (in_rank / grid->block_agents >= grid->block_count) {
            at++;
        } else if (at == first && end - at >= grid->block_agents) {
            uint64_t alike = (end - at) / grid->block_agents,
                     left = grid->block_count - in_rank / grid->block_agents;
            at += (uint32_t)(alike < left ? alike : left) * grid->block_agents;
        } else {
            change(clock, crossing, first);
            at = first + grid->block_agents;
        }
    }
}

static void fence_clock(Clock **clock, Agent self, const void *crossing) {
    (void)self;
    change_blocks(clock, crossing, pass_fence);
}

// It covers the thread's own accesses, and those of others that it is ordered after.
static void fence(const Callers *callers, Crossing crossing) {
    TeamClocks *clocks = &callers->team->clocks;
    if (!crossing.fenced)
        return;
    team_clocks_change(clocks, &callers->lanes.mask, fence_clock, &crossing);
    if (!crossing.plain)
        team_clocks_learn_own(clocks, &callers->lanes.mask, crossing.fenced,
                              callers->engine->now.time);
}

void run_proxy_fence(const Callers *callers) {
    const Grid *grid = &callers->engine->grid;
    const Cluster *cluster = callers->team->block->cluster;
    const uint32_t *channels = grid->channels;
    if (!callers->stmt->sync.skips_shared) {
        fence(callers,
              (Crossing){grid, cluster, channels[CHANNEL_COPY], channels[CHANNEL_COPY_FENCED]});
        fence(callers, (Crossing){grid, cluster, 0, channels[CHANNEL_FENCED]});
    }
    if (!callers->stmt->sync.skips_global)
        fence(callers, (Crossing){grid, NULL, 0, channels[CHANNEL_GLOBAL_FENCED]});
}

void proxy_keep_fenced(const Engine *engine, const AsyncWork *work, const Memory *memory,
                       Clock **clock) {
    const Grid *grid = &engine->grid;
    const uint32_t *channels = grid->channels;
    if (memory->buffer->space == SPACE_GLOBAL) {
        if (buffer_crosses_proxies(&engine->run->uses[memory->id]))
            change_blocks(clock, &(Crossing){grid, NULL, 0, channels[CHANNEL_GLOBAL_FENCED]},
                          keep_fenced);
        return;
    }
    const Cluster *cluster = work->block->cluster;
    change_blocks(clock, &(Crossing){grid, cluster, 0, channels[CHANNEL_FENCED]}, keep_fenced);
    // Between cp.async and wgmma a missing fence is only a note, and one is enough.
    bool is_noted =
        work->stmt->kind == STMT_MATRIX && engine->memory.buffers[memory->id].has_copy_proxy_note;
    if (channels[CHANNEL_COPY_FENCED] && !is_noted)
        change_blocks(
            clock,
            &(Crossing){grid, cluster, channels[CHANNEL_COPY], channels[CHANNEL_COPY_FENCED]},
            keep_fenced);
}
