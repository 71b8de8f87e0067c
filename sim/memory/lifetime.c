// A block's shared memory exists only while the block runs. So a copy, a wgmma or a thread of
// another block, must be ordered after the block's start and before its end.
#include "sim/memory/memory.h"

static void report(Engine *engine, const OutsideAccess *access, Agent agent, const Cta *block,
                   bool is_too_early) {
    const char *name = access->memory->buffer->name;
    Finding *finding = agent_violation(engine, agent, CHECK_RACE, name, access->stmt->span);
    if (!finding)
        return;
    const SimRun *run = engine->run;
    Arena *arena = run->report->arena;
    const char *who = agent_name(run, arena, agent);
    if (is_too_early) {
        finding->message = arena_format(
            arena, "%s touches %s of another block, which may not have started yet", who, name);
        finding->help = "let the cluster meet first, with cluster.sync()";
    } else if (agent - block->first < engine->grid.block_agents) {
        finding->message = arena_format(
            arena,
            "the block ends while %s may still touch %s, which then belongs to another block", who,
            name);
        finding->help = "before the block ends, have a thread wait for this: on the mbarrier that "
                        "counts it, or for its group";
    } else {
        finding->message =
            arena_format(arena, "%s touches %s of another block, which may have ended", who, name);
        finding->help = "keep that block alive until then: end the kernel with cluster.sync()";
    }
}

void lifetime_check(Engine *engine, const Allocation *allocation, const Accessor *accessor,
                    LaneRange lanes) {
    Cta *block = allocation->block;
    OutsideAccess access = {{accessor->first + lanes.first, accessor->first + lanes.end,
                             accessor->time, accessor->time},
                            accessor->stmt,
                            allocation->memory};
    const Clock *known = accessor_class(accessor, lanes.first)->clock;
    if (engine->grid.cluster_blocks > 1 &&
        clock_first_known(known, block->first) >= block->first + engine->grid.block_threads)
        report(engine, &access, access.agents.first, block, true);
    if (block->has_ended) {
        report(engine, &access, access.agents.first, block, false);
        return;
    }
    array_each (old, &block->outside_accesses)
        if (old->agents.first == access.agents.first && old->agents.end == access.agents.end) {
            *old = old->agents.time > access.agents.time ? *old : access;
            return;
        }
    array_push(engine->arena, &block->outside_accesses, access);
}

void lifetime_end_threads(const ResidentTeam *team) {
    if (team->block->outside_accesses.count)
        team_clocks_release(&team->clocks, &team->simt.active.mask, 0, &team->block->departed);
}

void lifetime_end_block(Engine *engine, Cta *block) {
    array_each (access, &block->outside_accesses) {
        Agent agent = access->agents.first;
        while (agent < access->agents.end &&
               clock_segment(block->departed, agent).relaxed_time >= access->agents.time)
            agent = clock_segment(block->departed, agent).end;
        if (agent < access->agents.end)
            report(engine, access, agent, block, false);
    }
    block->outside_accesses.count = 0;
    block->has_ended = true;
    clock_drop(block->departed);
    block->departed = NULL;
}
