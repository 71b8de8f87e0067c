// Starts and ends blocks. What one block leaves behind serves the next.
#include "sim/engine/engine.h"
#include "sim/matrix/matrix.h"

enum { MOST_GROUPS = 128 };

// Blocks and teams that have ended are kept for the next ones to use.
struct BlockPool {
    Cluster *spare_clusters;
    ResidentTeam **spare_teams; // by role
    ARRAY(Cta *) all_blocks;
    ARRAY(ResidentTeam *) all_teams;
    uint64_t started_count;
};

BlockPool *block_pool_new(const SimRun *run) {
    BlockPool *pool = arena_make(run->arena, BlockPool);
    pool->spare_teams = arena_array(run->arena, ResidentTeam *, run->spec->roles.count);
    return pool;
}

static Allocation *open_allocations(Engine *engine, Space space, uint32_t copies) {
    const Spec *spec = engine->run->spec;
    Allocation *allocations = NULL;
    for (BufferId id = 0; id < spec->buffers.count; id++) {
        const Buffer *buffer = &spec->buffers.items[id];
        if (buffer->space != space || (space == SPACE_LOCAL && !engine->run->uses[id].is_read &&
                                       !engine->run->uses[id].is_written))
            continue;
        allocations = allocations ? allocations
                                  : engine_take(engine, spec->buffers.count, sizeof(Allocation));
        if (allocations)
            allocation_open_private(engine, &allocations[id], id, copies);
    }
    return allocations;
}

static void reset_allocations(const Engine *engine, Allocation *allocations, uint32_t rank,
                              uint32_t copies) {
    for (size_t id = 0; allocations && id < engine->run->spec->buffers.count; id++)
        if (allocations[id].memory && !engine->budget.stop)
            allocation_reset_private(&allocations[id], rank, copies);
}

static Cluster *take_cluster(Engine *engine) {
    Cluster *cluster = engine->blocks->spare_clusters;
    if (cluster) {
        engine->blocks->spare_clusters = cluster->next_spare;
        return cluster;
    }
    cluster = arena_make(engine->arena, Cluster);
    engine_hold(engine, &cluster->gathering);
    engine_hold(engine, &cluster->completed);
    for (uint32_t i = 0; i < engine->grid.cluster_blocks; i++) {
        Cta *block = cluster->blocks[i] = arena_make(engine->arena, Cta);
        block->cluster = cluster;
        block->shared = open_allocations(engine, SPACE_SHARED, 1);
        for (size_t id = 0; block->shared && id < engine->run->spec->buffers.count; id++)
            block->shared[id].block = block;
        engine_hold(engine, &block->departed);
        array_push(engine->arena, &engine->blocks->all_blocks, block);
    }
    return cluster;
}

static ResidentTeam *take_team(Engine *engine, uint32_t role, const TeamLayout *layout) {
    ResidentTeam *team = engine->blocks->spare_teams[role];
    if (team) {
        engine->blocks->spare_teams[role] = team->next_spare;
        return team;
    }
    team = arena_make(engine->arena, ResidentTeam);
    *team = (ResidentTeam){.role = role, .layout = layout, .clocks.size = layout->size};
    engine->budget.room -= (int64_t)sizeof *team;
    simt_init(&team->simt, &engine->machine, engine->kernel.programs[role]);
    LaneFrame *frame = &team->simt.frame;
    memcpy(&frame->indices[INDEX_THREAD_X], layout->indices, sizeof layout->indices);
    frame->indices[INDEX_TEAM] = layout->lane_numbers;
    frame->lane_numbers = layout->lane_numbers.lanes;
    team->locals = open_allocations(engine, SPACE_LOCAL, layout->size);
    array_push(engine->arena, &engine->blocks->all_teams, team);
    return team;
}

// Most schedules keep a warp together, as a GPU mostly does. Some part it.
static uint32_t lanes_in_step(const Engine *engine, const TeamLayout *layout) {
    uint64_t schedule = engine->mode.schedule;
    if (!schedule || engine->run->is_ranged)
        return MAX_LANES;
    return schedule % 3 ? WARP_SIZE : (layout->size + MOST_GROUPS - 1) / MOST_GROUPS;
}

static void start_team(Engine *engine, Cta *block, uint32_t role, const TeamLayout *layout) {
    const Rank *rank = &engine->grid.ranks[block->rank];
    ResidentTeam *team = block->teams[block->team_count++] = take_team(engine, role, layout);
    team->block = block;
    team->is_at_grid_barrier = false;
    matrix_groups_clear(team);
    team->cluster_arrived = team->cluster_owes_wait = (Mask){0};
    groups_reset(team);
    team->may_diverge = engine->mode.schedule && !engine->run->is_ranged;
    team->clocks.first = block->first + layout->first_agent;
    team_clocks_reset(&team->clocks, rank->start);
    reset_allocations(engine, team->locals, block->rank, layout->size);
    if (team->mbarrier_waits)
        memset(team->mbarrier_waits, 0, layout->size * sizeof *team->mbarrier_waits);

    Column *indices = team->simt.frame.indices;
    uint32_t at[3];
    block_coordinates(engine->run->point, block->index, at);
    for (int axis = 0; axis < 3; axis++)
        column_set_bits(&indices[INDEX_BLOCK_X + axis], at[axis]);
    int64_t first_block =
        point_integer(engine->run->point, engine->run->spec->roles.items[role].first_block);
    column_set_bits(&indices[INDEX_GROUP], (uint32_t)(block->index - (uint64_t)first_block));
    column_set_bits(&indices[INDEX_RANK], block->rank);
    column_set_bits(&indices[INDEX_LAUNCH], rank->launch);
    simt_start(&team->simt, 0, layout->size, lanes_in_step(engine, layout));
    team_make_ready(engine, team);
    timeline_start(engine, team);
}

// The host comes to know what the block knew. Its threads' own actions are added at the end.
static void end_block(Engine *engine, Cta *block) {
    Rank *rank = &engine->grid.ranks[block->rank];
    async_finish_block(engine, block);
    lifetime_end_block(engine, block);
    mbarriers_note_open_tests(engine, block);
    for (uint32_t i = 0; i < block->team_count; i++) {
        ResidentTeam *team = block->teams[i];
        if (engine->kernel.is_coupled)
            array_each (clock_class, &team->clocks)
                clock_join(&rank->end, clock_class->clock);
        team->next_spare = engine->blocks->spare_teams[team->role];
        engine->blocks->spare_teams[team->role] = team;
    }
    Cta *last = engine->queue.residents.items[--engine->queue.residents.count];
    engine->queue.residents.items[block->place] = last;
    last->place = block->place;
    block->team_count = 0;
    Cluster *cluster = block->cluster;
    if (--cluster->running_count) {
        cluster_barrier_settle(engine, cluster);
    } else {
        cluster->next_spare = engine->blocks->spare_clusters;
        engine->blocks->spare_clusters = cluster;
    }
    engine->queue.ended_count++;
    if (--rank->resident_count == 0 && rank->next_block == rank->end_block)
        launch_end(engine, block->rank);
}

static void start_block(Engine *engine, Cta *block, uint32_t rank_index, uint64_t index) {
    const Spec *spec = engine->run->spec;
    Rank *rank = &engine->grid.ranks[rank_index];
    block->rank = rank_index;
    block->index = index;
    block->has_ended = block->has_met_after_exits = false;
    block->unfenced.count = 0;
    block->open_tests = 0;
    block->serial = ++engine->blocks->started_count;
    block->first =
        rank_index * engine->grid.rank_agents + (uint32_t)block->index * engine->grid.block_agents;
    block->team_count = 0;
    block->steps = 0;
    block->place = engine->queue.residents.count;
    array_push(engine->arena, &engine->queue.residents, block);
    rank->resident_count++;
    reset_allocations(engine, block->shared, rank_index, 1);
    block_barriers_reset(block);
    for (uint32_t role = 0; role < spec->roles.count; role++) {
        if (!role_runs_in(engine->run->point, &spec->roles.items[role], rank_index, block->index))
            continue;
        const TeamLayout *layout = engine->grid.layouts[spec->roles.items[role].threads];
        if (layout->size && block->team_count < MAX_BLOCK_TEAMS)
            start_team(engine, block, role, layout);
    }
    block->running_count = block->team_count;
}

void cluster_start(Engine *engine, uint32_t rank) {
    const Grid *grid = &engine->grid;
    uint64_t index = grid->ranks[rank].next_block / grid->cluster_blocks;
    grid->ranks[rank].next_block += grid->cluster_blocks;
    if (engine->mode.schedule & 2)
        index = grid->block_count / grid->cluster_blocks - 1 - index;
    Cluster *cluster = take_cluster(engine);
    cluster->running_count = grid->cluster_blocks;
    cluster_barrier_reset(cluster);
    for (uint32_t i = 0; i < grid->cluster_blocks; i++)
        start_block(engine, cluster->blocks[i], rank,
                    grid->cluster_blocks == 1
                        ? index
                        : grid_block_of_cluster(grid, engine->run->point, index, i));
    for (uint32_t i = 0; i < grid->cluster_blocks; i++)
        if (!cluster->blocks[i]->running_count)
            end_block(engine, cluster->blocks[i]);
}

void team_retire(Engine *engine, ResidentTeam *team) {
    Cta *block = team->block;
    timeline_retire(engine, team);
    lifetime_end_threads(team);
    simt_retire(&team->simt);
    if (!mask_any(&team->simt.live) && --block->running_count == 0)
        end_block(engine, block);
    else
        sync_notice_exit(engine, team);
}

static void close_allocations(const Engine *engine, Allocation *allocations) {
    for (size_t id = 0; allocations && id < engine->run->spec->buffers.count; id++)
        allocation_close(&allocations[id]);
}

void block_pool_free(const Engine *engine) {
    array_each (block, &engine->blocks->all_blocks)
        close_allocations(engine, (*block)->shared);
    array_each (team, &engine->blocks->all_teams) {
        close_allocations(engine, (*team)->locals);
        team_clocks_free(&(*team)->clocks);
        matrix_groups_clear(*team);
    }
}
