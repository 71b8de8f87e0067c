// Where a lane stands in its block, and a block in the grid.
#include <inttypes.h>

#include "sim/state/engine.h"

static void thread_coordinates(const int64_t launch[], uint32_t thread, uint32_t coordinates[3]) {
    uint32_t width = (uint32_t)launch[LAUNCH_BLOCK], height = (uint32_t)launch[LAUNCH_BLOCK + 1];
    coordinates[0] = thread % width;
    coordinates[1] = thread / width % height;
    coordinates[2] = thread / width / height;
}

void block_coordinates(const Point *point, uint64_t block, uint32_t coordinates[3]) {
    const int64_t *grid = point->launch + LAUNCH_GRID;
    for (int axis = 0; axis < 3; axis++) {
        coordinates[axis] = (uint32_t)(block % (uint64_t)grid[axis]);
        block /= (uint64_t)grid[axis];
    }
}

uint64_t grid_block_of_cluster(const Grid *grid, const Point *point, uint64_t cluster,
                               uint32_t place) {
    uint64_t block = 0, stride = 1;
    for (int axis = 0; axis < 3; axis++) {
        uint64_t blocks = (uint64_t)point->launch[LAUNCH_GRID + axis], width = grid->cluster[axis];
        block += (cluster % (blocks / width) * width + place % width) * stride;
        cluster /= blocks / width;
        place /= grid->cluster[axis];
        stride *= blocks;
    }
    return block;
}

static void simplify_index(TeamLayout *layout, Column *index) {
    const uint64_t *bits = index->lanes->bits;
    bool is_uniform = true, counts_lanes = true;
    for (uint32_t lane = 0; lane < layout->size; lane++) {
        is_uniform &= bits[lane] == bits[0];
        counts_lanes &= bits[lane] == lane;
    }
    if (is_uniform)
        column_set_bits(index, bits[0]);
    else if (counts_lanes)
        *index = layout->lane_numbers;
}

static TeamLayout *make_layout(const Grid *grid, const SimRun *run, LanePool *pool,
                               Threads threads) {
    const int64_t *launch = run->point->launch;
    int pad_axis = run->spec->pad_axis;
    TeamLayout *layout = arena_make(run->arena, TeamLayout);
    lanes_count(column_open(&layout->lane_numbers, pool), 0, pool->width);
    for (int axis = 0; axis < 3; axis++)
        column_open(&layout->indices[axis], pool);
    layout->warp_count = (grid->block_threads + WARP_SIZE - 1) / WARP_SIZE;
    for (uint32_t thread = 0; thread < grid->block_threads; thread++) {
        uint32_t at[3];
        thread_coordinates(launch, thread, at);
        LaneRange *warp = &layout->warps[thread / WARP_SIZE];
        if (thread % WARP_SIZE == 0)
            *warp = (LaneRange){layout->size, layout->size};
        bool computes = pad_axis < 0 || at[pad_axis] < launch[LAUNCH_COMPUTE + pad_axis];
        if (threads != THREADS_ALL && computes != (threads == THREADS_COMPUTE))
            continue;
        for (int axis = 0; axis < 3; axis++)
            layout->indices[axis].lanes->bits[layout->size] = at[axis];
        layout->threads[layout->size] = (uint16_t)thread;
        warp->end = ++layout->size;
    }
    layout->first_agent = threads == THREADS_PADDING ? grid->block_threads - layout->size : 0;
    for (int axis = 0; axis < 3; axis++)
        simplify_index(layout, &layout->indices[axis]);
    return layout;
}

void grid_lay_out_teams(Grid *grid, const SimRun *run, LanePool *pool) {
    array_each (role, &run->spec->roles)
        if (!grid->layouts[role->threads])
            grid->layouts[role->threads] = make_layout(grid, run, pool, role->threads);
}

// The size of the objects in a buffer that are agents, or 0 if there are none.
static unsigned agent_bytes(const SimRun *run, BufferId id, Space space) {
    if (!run->uses[id].counts_copies || run->spec->buffers.items[id].space != space)
        return 0;
    return type_size(space == SPACE_SHARED ? TYPE_MBARRIER : TYPE_QUEUE);
}

// Gives an agent to each place in this space where an mbarrier or a queue could lie, from `first`
// on. Returns the next.
static uint64_t number_objects(Grid *grid, const SimRun *run, Space space, uint64_t first) {
    for (BufferId id = 0; id < run->spec->buffers.count && first < NO_AGENT; id++) {
        const Buffer *buffer = &run->spec->buffers.items[id];
        if (!agent_bytes(run, id, space))
            continue;
        grid->first_agents[id] = (uint32_t)first;
        first += (uint64_t)((Wide)point_integer(run->point, buffer->count) *
                            type_size(buffer->type) / agent_bytes(run, id, space));
    }
    return first;
}

bool grid_open(Grid *grid, const SimRun *run, const KernelCode *kernel) {
    const int64_t *size = run->point->launch + LAUNCH_GRID;
    const int64_t *block = run->point->launch + LAUNCH_BLOCK;
    bool launches = run->point->outcome == POINT_LAUNCHES;
    grid->block_count = launches ? (uint64_t)size[0] * (uint64_t)size[1] * (uint64_t)size[2] : 0;
    grid->block_threads = launches ? (uint32_t)(block[0] * block[1] * block[2]) : 1;
    grid->first_agents = arena_array(run->arena, uint32_t, run->spec->buffers.count);
    grid->ranks = arena_array(run->arena, Rank, run->ranks);
    bool has_cluster = launches && run->point->launch[LAUNCH_HAS_CLUSTER];
    grid->cluster_blocks = 1;
    for (int axis = 0; axis < 3; axis++) {
        grid->cluster[axis] = has_cluster ? (uint32_t)run->point->launch[LAUNCH_CLUSTER + axis] : 1;
        grid->cluster_blocks *= grid->cluster[axis];
    }
    assert(grid->cluster_blocks <= MAX_CLUSTER_BLOCKS &&
           grid->block_count % grid->cluster_blocks == 0);
    uint32_t next = grid->block_threads;
    for (Channel channel = 0; channel < CHANNEL_COUNT; channel++)
        if (kernel->uses_channel[channel]) {
            grid->channels[channel] = next;
            next += grid->block_threads;
        }
    uint64_t block_agents = number_objects(grid, run, SPACE_SHARED, next);
    double in_blocks = fmin((double)block_agents * (double)grid->block_count, NO_AGENT);
    uint64_t rank_agents = number_objects(grid, run, SPACE_GLOBAL, (uint64_t)in_blocks) + 1;
    grid->block_agents = (uint32_t)block_agents;
    grid->rank_agents = (uint32_t)rank_agents;
    return (double)rank_agents * run->ranks < NO_AGENT && grid->block_threads <= MAX_LANES;
}

bool role_runs_in(const Point *point, const Role *role, uint32_t rank, uint64_t block) {
    if (role->rank != NO_VARIABLE && point_integer(point, role->rank) != rank)
        return false;
    return role->is_whole_grid || block - (uint64_t)point_integer(point, role->first_block) <
                                      (uint64_t)point_integer(point, role->block_count);
}

// CHANNEL_COUNT if this agent of a block is a thread or an mbarrier's.
static Channel channel_of(const Grid *grid, uint32_t in_block) {
    Channel channel = 0;
    while (channel < CHANNEL_COUNT &&
           (!grid->channels[channel] || in_block - grid->channels[channel] >= grid->block_threads))
        channel++;
    return channel;
}

ThreadPlace agent_place(const SimRun *run, Agent agent) {
    const Grid *grid = &run->engine->grid;
    uint32_t rank = agent / grid->rank_agents, in_rank = agent % grid->rank_agents;
    uint32_t block = in_rank / grid->block_agents, in_block = in_rank % grid->block_agents;
    ThreadPlace place = {.rank = rank, .launch = grid->ranks[rank].launch};
    if (block >= grid->block_count)
        return place;
    block_coordinates(run->point, block, place.block);
    if (channel_of(grid, in_block) != CHANNEL_COUNT)
        in_block %= grid->block_threads;
    array_each (role, &run->spec->roles) {
        if (!role_runs_in(run->point, role, rank, block))
            continue;
        const TeamLayout *layout = grid->layouts[role->threads];
        uint32_t lane = in_block - layout->first_agent;
        if (lane < layout->size) {
            place.is_known = true;
            const CompiledKernel *compiled = run->spec->compiled;
            place.role =
                compiled ? compiled->warp_roles[layout->threads[lane] / WARP_SIZE] : role->name;
            thread_coordinates(run->point->launch, layout->threads[lane], place.thread);
        }
    }
    return place;
}

// "5", or "(5, 1)" where there is more than one axis.
static const char *index_text(Arena *arena, const uint32_t at[3], const int64_t extents[3]) {
    if (extents[2] > 1)
        return arena_format(arena, "(%u, %u, %u)", at[0], at[1], at[2]);
    return extents[1] > 1 ? arena_format(arena, "(%u, %u)", at[0], at[1])
                          : arena_format(arena, "%u", at[0]);
}

const char *sync_object_name(const SimRun *run, Arena *arena, const SyncObject *object) {
    const Buffer *buffer = object->memory->buffer;
    const char *name = buffer->type == object->type
                           ? arena_format(arena, "%s[%" PRId64 "]", buffer->name,
                                          object->offset / type_size(object->type))
                           : arena_format(arena, "the %s at byte %" PRId64 " of %s",
                                          type_name(object->type), object->offset, buffer->name);
    return run->ranks > 1 && buffer->space == SPACE_GLOBAL
               ? arena_format(arena, "%s on rank %u", name, object->rank)
               : name;
}

// Without its rank, which the agent's name has.
static const char *agent_object(const SimRun *run, Arena *arena, Space space, uint32_t number) {
    const uint32_t *firsts = run->engine->grid.first_agents;
    BufferId id = (BufferId)run->spec->buffers.count - 1;
    while (!agent_bytes(run, id, space) || number < firsts[id])
        id--;
    SimRun one_rank = {.ranks = 1};
    SyncObject object = {space == SPACE_SHARED ? TYPE_MBARRIER : TYPE_QUEUE,
                         &(Memory){.buffer = &run->spec->buffers.items[id]},
                         .offset = (int64_t)(number - firsts[id]) * agent_bytes(run, id, space)};
    return sync_object_name(&one_rank, arena, &object);
}

const char *agent_name(const SimRun *run, Arena *arena, Agent agent) {
    const Grid *grid = &run->engine->grid;
    const int64_t *launch = run->point->launch;
    ThreadPlace place = agent_place(run, agent);
    uint32_t in_rank = agent % grid->rank_agents;
    Text text = {.arena = arena};
    if (agent == grid_host(grid, place.rank)) {
        text_add(&text, "the host");
    } else if (in_rank / grid->block_agents >= grid->block_count) {
        text_add(&text, "the queue %s", agent_object(run, arena, SPACE_GLOBAL, in_rank));
    } else {
        static const char *const works[CHANNEL_COUNT + 1] = {
            [CHANNEL_COPY] = "a cp.async of ",
            [CHANNEL_BULK_READ] = "a bulk copy of ",
            [CHANNEL_BULK_WRITE] = "a bulk copy of ",
            [CHANNEL_MATRIX] = "a wgmma of the warpgroup of "};
        const char *work = works[channel_of(grid, in_rank % grid->block_agents)];
        if (place.is_known)
            text_add(&text, "%sthread %s", work ? work : "",
                     index_text(arena, place.thread, launch + LAUNCH_BLOCK));
        else
            text_add(&text, "a copy counted by %s",
                     agent_object(run, arena, SPACE_SHARED, in_rank % grid->block_agents));
        if (grid->block_count > 1)
            text_add(&text, " of block %s", index_text(arena, place.block, launch + LAUNCH_GRID));
    }
    if (run->ranks > 1)
        text_add(&text, " on rank %u", place.rank);
    return text_string(&text);
}
