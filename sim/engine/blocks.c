// Starts and ends blocks. What one block leaves behind serves the next.
#include "sim/engine/memory.h"
#include "sim/explain/history.h"
#include "sim/sync/sync.h"

enum { MOST_GROUPS = 128 };

static Area *open_areas(Engine *engine, Space space, uint32_t copies) {
    const Spec *spec = engine->run->spec;
    BufferSet used = engine->survey.read | engine->survey.written;
    Area *areas = NULL;
    for (BufferId id = 0; id < spec->buffers.count; id++) {
        const Buffer *buffer = &spec->buffers.items[id];
        if (buffer->space != space || (space == SPACE_LOCAL && !buffer_set_has(used, id)))
            continue;
        areas = areas ? areas : engine_take(engine, spec->buffers.count, sizeof(Area));
        if (areas)
            area_open_private(engine, &areas[id], id, copies);
    }
    return areas;
}

static void reset_areas(const Engine *engine, Area *areas, uint32_t rank, uint32_t copies) {
    for (size_t id = 0; areas && id < engine->run->spec->buffers.count; id++)
        if (areas[id].memory && !engine->stop)
            area_reset_private(&areas[id], rank, copies);
}

static Cta *take_block(Engine *engine) {
    Cta *block = engine->spare_blocks;
    if (block) {
        engine->spare_blocks = block->next_spare;
        return block;
    }
    block = arena_make(engine->arena, Cta);
    block->shared = open_areas(engine, SPACE_SHARED, 1);
    array_push(engine->arena, &engine->all_blocks, block);
    return block;
}

static Squad *take_squad(Engine *engine, uint32_t role, const Layout *layout) {
    Squad *squad = engine->spare_squads[role];
    if (squad) {
        engine->spare_squads[role] = squad->next_spare;
        return squad;
    }
    squad = arena_make(engine->arena, Squad);
    *squad = (Squad){.role = role, .layout = layout, .cohorts.size = layout->size};
    engine->room -= (int64_t)sizeof *squad;
    gang_init(&squad->gang, &engine->machine, engine->programs[role]);
    Frame *frame = &squad->gang.frame;
    memcpy(&frame->indices[INDEX_THREAD_X], layout->indices, sizeof layout->indices);
    frame->indices[INDEX_TEAM] = layout->lane_numbers;
    frame->lane_numbers = layout->lane_numbers.lanes;
    squad->locals = open_areas(engine, SPACE_LOCAL, layout->size);
    array_push(engine->arena, &engine->all_squads, squad);
    return squad;
}

// Most schedules keep a warp together, as a GPU mostly does. Some part it.
static uint32_t lanes_in_step(const Engine *engine, const Layout *layout) {
    uint64_t schedule = engine->trial.schedule;
    if (!schedule || engine->run->ranged)
        return MAX_LANES;
    return schedule % 3 ? WARP_LANES : (layout->size + MOST_GROUPS - 1) / MOST_GROUPS;
}

static void start_squad(Engine *engine, Cta *block, uint32_t role, const Layout *layout) {
    const Rank *rank = &engine->ranks[block->rank];
    Squad *squad = block->squads[block->squad_count++] = take_squad(engine, role, layout);
    squad->block = block;
    squad->is_at_meeting = false;
    squad->hollow = (Hollow){0};
    squad->may_straggle = engine->trial.schedule && !engine->run->ranged;
    squad->cohorts.first = block->first + layout->first_agent;
    cohorts_reset(&squad->cohorts, rank->start);
    reset_areas(engine, squad->locals, block->rank, layout->size);
    if (squad->mbarrier_waits)
        memset(squad->mbarrier_waits, 0, layout->size * sizeof *squad->mbarrier_waits);

    Column *indices = squad->gang.frame.indices;
    uint32_t at[3];
    block_coordinates(engine, block->index, at);
    for (int axis = 0; axis < 3; axis++)
        column_set_bits(&indices[INDEX_BLOCK_X + axis], at[axis]);
    int64_t first_block =
        point_integer(engine->run->point, engine->run->spec->roles.items[role].first_block);
    column_set_bits(&indices[INDEX_GROUP], (uint32_t)(block->index - (uint64_t)first_block));
    column_set_bits(&indices[INDEX_RANK], block->rank);
    column_set_bits(&indices[INDEX_LAUNCH], rank->launch);
    gang_start(&squad->gang, 0, layout->size, lanes_in_step(engine, layout));
    squad_make_ready(engine, squad);
    history_start(engine, squad);
}

// The host comes to know what the block knew. Its threads' own actions are added at the end.
static void end_block(Engine *engine, Cta *block) {
    Rank *rank = &engine->ranks[block->rank];
    flights_finish(engine, block);
    for (uint32_t i = 0; i < block->squad_count; i++) {
        Squad *squad = block->squads[i];
        if (engine->survey.is_coupled)
            array_each (cohort, &squad->cohorts)
                clock_join(&rank->end, cohort->clock);
        squad->next_spare = engine->spare_squads[squad->role];
        engine->spare_squads[squad->role] = squad;
    }
    Cta *last = engine->residents.items[--engine->residents.count];
    engine->residents.items[block->place] = last;
    last->place = block->place;
    block->next_spare = engine->spare_blocks;
    engine->spare_blocks = block;
    engine->ended_count++;
    if (--rank->resident_count == 0 && rank->next_block == rank->end_block)
        launch_end(engine, block->rank);
}

void block_start(Engine *engine, uint32_t rank_index) {
    const Spec *spec = engine->run->spec;
    Rank *rank = &engine->ranks[rank_index];
    Cta *block = take_block(engine);
    block->rank = rank_index;
    block->index = rank->next_block++;
    if (engine->trial.schedule & 2)
        block->index = engine->block_count - 1 - block->index;
    block->serial = ++engine->started_count;
    block->first = rank_index * engine->rank_agents + (uint32_t)block->index * engine->block_agents;
    block->squad_count = 0;
    block->steps = 0;
    block->place = engine->residents.count;
    array_push(engine->arena, &engine->residents, block);
    rank->resident_count++;
    reset_areas(engine, block->shared, rank_index, 1);
    named_barriers_reset(block);
    for (uint32_t role = 0; role < spec->roles.count; role++) {
        if (!role_runs_in(engine, &spec->roles.items[role], rank_index, block->index))
            continue;
        const Layout *layout = engine_layout(engine, spec->roles.items[role].threads);
        if (layout->size && block->squad_count < MAX_BLOCK_TEAMS)
            start_squad(engine, block, role, layout);
    }
    block->running_count = block->squad_count;
    if (!block->running_count)
        end_block(engine, block);
}

void squad_retire(Engine *engine, Squad *squad) {
    Cta *block = squad->block;
    history_retire(engine, squad);
    gang_retire(&squad->gang);
    if (!mask_any(&squad->gang.live) && --block->running_count == 0)
        end_block(engine, block);
    else
        barriers_notice_exit(engine, squad);
}

static void close_areas(const Engine *engine, Area *areas) {
    for (size_t id = 0; areas && id < engine->run->spec->buffers.count; id++)
        area_close(&areas[id]);
}

void blocks_free(Engine *engine) {
    array_each (block, &engine->all_blocks)
        close_areas(engine, (*block)->shared);
    array_each (squad, &engine->all_squads) {
        close_areas(engine, (*squad)->locals);
        cohorts_free(&(*squad)->cohorts);
    }
}
