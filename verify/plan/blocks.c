// Program order. The threads of a block are ordered against each other only by its barriers.
#include "verify/plan/regime.h"

typedef struct LaneEnd {
    uint32_t lane;
    Vertex *vertex;
} LaneEnd;

// What the next task of a block comes after.
typedef struct Frontier {
    Vertex *barrier;      // for every thread
    Vertex *finish;       // of the task before
    ARRAY(LaneEnd) lanes; // for single threads, since that barrier
} Frontier;

typedef struct Linker {
    Regime *regime;
    const Program *program;
    Frontier frontier;
    Task *last;
    bool is_again; // a loop is in its second iteration
    Map relinked;  // the tasks that this has reached
} Linker;

static Use *add_use(Regime *regime, const Task *task, const PlanAccess *access, Vertex *vertex) {
    Use *use = arena_make(regime->arena, Use);
    *use = (Use){task, access, .vertex = vertex};
    array_push(regime->arena, &regime->uses[access->memory], use);
    return use;
}

static void add_uses(Regime *regime, const Task *task) {
    Use *source = NULL;
    size_t reads = 0;
    array_each (access, &task->action->accesses) {
        Use *use = add_use(regime, task, access, task->end);
        if (!access->writes)
            source = reads++ ? NULL : use;
        else if (source && !source->access->packet_bytes && !access->packet_bytes)
            use->source = source;
        else if (source && source->access->packet_bytes == access->packet_bytes)
            use->changes_nothing =
                source->access->memory == access->memory && source->access->range == access->range;
        regime->has_polls |= access->packet_bytes && !access->writes;
    }
}

static bool is_queued(const Action *action) {
    return action->kind == ACTION_QUEUED_COPY || action->kind == ACTION_QUEUED_POST;
}

static Task *add_task(Linker *linker, const Action *action, const Pipeline *pipeline) {
    Regime *regime = linker->regime;
    Graph *graph = &regime->graph;
    Lag within = pipeline ? 0 : LAG_ALL;
    Task *task = arena_make(regime->arena, Task);
    *task = (Task){.program = linker->program, .action = action};
    Vertex blank = {task, .pipeline = pipeline};
    task->start = task->end = graph_add(graph, blank);
    if (is_queued(action) || action->kind == ACTION_WAIT || action->kind == ACTION_GRID_BARRIER)
        graph_connect(graph, task->start, (Arc){task->end = graph_add(graph, blank), within, true});
    task->finish = task->end;
    if (!action_is_barrier(action))
        graph_connect(graph, is_queued(action) ? task->start : task->end,
                      (Arc){task->finish = graph_add(graph, blank), within, true});
    add_uses(regime, task);
    if (linker->last)
        linker->last->next = task;
    linker->last = task;
    return task;
}

// A loop's body is linked twice. The second time, only what the first left behind is news.
static void follow(Linker *linker, Vertex *from, Vertex *to, bool orders) {
    Lag lag = from->pipeline && from->pipeline == to->pipeline ? 0 : LAG_ALL;
    if (linker->is_again && (lag == LAG_ALL || map_get(&linker->relinked, (uintptr_t)from->task)))
        return;
    graph_connect(&linker->regime->graph, from, (Arc){to, linker->is_again ? 1 : lag, orders});
}

// A transfer of one piece at most is the first thread's alone.
static uint32_t lane_of(Linker *linker, const Action *action) {
    Regime *regime = linker->regime;
    Logic *logic = regime->logic;
    if (action->kind != ACTION_TRANSFER)
        return action->lane;
    if (linker->program->threads == 1)
        return 0;
    const ByteRange *range = action->accesses.items->range;
    const Formula *is_small = formula_implies(
        logic, range->is_touched[0],
        formula_le(logic, range->size[0], term_constant(logic, action->accesses.items->stride)));
    const Term *iteration = regime->programs->ranges.iterations[0];
    return regime_hopes(regime,
                        formula_replace(logic, is_small, iteration, term_constant(logic, 0))) &&
                   regime_shows(regime, is_small)
               ? 0
               : ALL_LANES;
}

static void link_lane(Linker *linker, const Task *task, uint32_t lane) {
    Frontier *frontier = &linker->frontier;
    Vertex *last = is_queued(task->action) ? task->start : task->end;
    array_each (end, &frontier->lanes)
        if (end->lane == lane) {
            follow(linker, end->vertex, task->start, true);
            end->vertex = last;
            return;
        }
    array_push(linker->regime->arena, &frontier->lanes, {lane, last});
}

// To run a block's tasks one by one is one of its schedules, so each may wait for the one before.
static void link_task(Linker *linker, const Task *task) {
    Frontier *frontier = &linker->frontier;
    follow(linker, frontier->finish, task->start, action_is_barrier(task->action));
    if (action_is_barrier(task->action)) {
        frontier->barrier = task->end;
        frontier->lanes.count = 0;
    } else {
        follow(linker, frontier->barrier, task->start, true);
        follow(linker, frontier->finish, task->finish, true);
        uint32_t lane = lane_of(linker, task->action);
        if (lane != ALL_LANES)
            link_lane(linker, task, lane);
    }
    frontier->finish = task->finish;
}

static void close_loop(Linker *linker, Tasks *body) {
    linker->is_again = true;
    linker->relinked = (Map){.arena = linker->regime->arena};
    array_each (task, body) {
        link_task(linker, *task);
        map_add(&linker->relinked, (uintptr_t)*task);
    }
    linker->is_again = false;
    body->count = 0;
}

static bool runs(Regime *regime, const Action *action) {
    if (regime_shows(regime, action->runs))
        return true;
    if (!regime_hopes(regime, formula_not(regime->logic, action->runs)))
        regime_fail(regime, action->step, "runs at every size or at none", NULL);
    return false;
}

static void connect_program(Regime *regime, const Program *program, Vertex *before, Vertex *after) {
    Linker linker = {regime, program, .frontier = {before, .finish = before}};
    const Nest *nest = NULL;
    const Pipeline *pipeline = NULL;
    Tasks body = {0};
    array_each (action, &program->actions) {
        if (regime->doubt || !runs(regime, action))
            continue;
        if ((action->count ? action->step->nest : NULL) != nest) {
            close_loop(&linker, &body);
            nest = action->count ? action->step->nest : NULL;
            pipeline =
                nest ? arena_copy(regime->arena, &(Pipeline){action->count}, 1, sizeof *pipeline)
                     : NULL;
        }
        Task *task = add_task(&linker, action, pipeline);
        link_task(&linker, task);
        if (pipeline)
            array_push(regime->arena, &body, task);
    }
    close_loop(&linker, &body);
    follow(&linker, linker.frontier.finish, after, true);
}

// After each launch, the caller may do anything with the buffers that are its own.
static void add_host_uses(Regime *regime, uint32_t rank, Vertex *host) {
    const Spec *spec = regime->programs->execution->spec;
    for (BufferId id = 0; id < spec->buffers.count; id++) {
        const Buffer *buffer = &spec->buffers.items[id];
        PlanAccess all = {program_memory(spec, rank, id), regime->programs->everything,
                          .writes = true};
        if (!buffer->is_persistent || buffer->expect.value || buffer->collective.kind)
            add_use(regime, NULL, arena_copy(regime->arena, &all, 1, sizeof all), host);
    }
}

void blocks_connect(Regime *regime) {
    const Programs *programs = regime->programs;
    size_t stops = programs->execution->spec->launch_count + 1;
    Vertex **hosts = arena_array(regime->arena, Vertex *, stops * programs->ranks);
    for (size_t at = 0; at < stops * programs->ranks; at++) {
        hosts[at] = graph_add(&regime->graph, (Vertex){0});
        if (at % stops == 0)
            continue;
        graph_connect(&regime->graph, hosts[at - 1], (Arc){hosts[at], LAG_ALL, true});
        add_host_uses(regime, (uint32_t)(at / stops), hosts[at]);
    }
    array_each (program, &programs->items) {
        Vertex **before = &hosts[program->rank * stops + program->launch];
        connect_program(regime, program, before[0], before[1]);
    }
}
