// Runs the graph once, with one iteration of each loop. That pairs waits with posts and gathers the
// blocks at barriers in one way, which signals.c proves to be the only one.
#include "verify/plan/regime.h"

static bool holds_up(const Arc *arc) {
    return arc->lag <= 0;
}

typedef struct Scheduler {
    Regime *regime;
    Vertices ready;
} Scheduler;

static void release(Scheduler *scheduler, Vertex *vertex) {
    if (--vertex->awaited == 0)
        array_push(scheduler->regime->arena, &scheduler->ready, vertex);
}

static void post(Scheduler *scheduler, Task *task) {
    const SyncPoint *point = task->action->point;
    Traffic *traffic = &scheduler->regime->traffic[point->id];
    Wide taker = point->initial + (Wide)traffic->posts.count;
    array_push(scheduler->regime->arena, &traffic->posts, task);
    if (taker >= 0 && taker < (Wide)traffic->waits.count)
        release(scheduler, traffic->waits.items[taker]->end);
}

static void await_post(Scheduler *scheduler, Task *task) {
    const SyncPoint *point = task->action->point;
    Traffic *traffic = &scheduler->regime->traffic[point->id];
    task->end->awaited += (Wide)traffic->waits.count >= point->initial + (Wide)traffic->posts.count;
    array_push(scheduler->regime->arena, &traffic->waits, task);
}

// The blocks leave in the order in which they came.
static void arrive(Scheduler *scheduler, Task *task) {
    Regime *regime = scheduler->regime;
    Traffic *traffic = &regime->traffic[task->action->point->id];
    Tasks *gathered = &traffic->waits;
    task->end->awaited++;
    array_push(regime->arena, gathered, task);
    if (gathered->items[0]->action->teams != task->action->teams)
        regime_fail(regime, task->action->step, "meets blocks that agree on their number", NULL);
    if ((Wide)gathered->count < task->action->teams)
        return;
    array_each (member, gathered) {
        array_push(regime->arena, &traffic->tasks, *member);
        release(scheduler, (*member)->end);
    }
    gathered->count = 0;
}

// A queue keeps the order of its work, since those vertices become ready in that order.
static void run_vertex(Scheduler *scheduler, Vertex *vertex) {
    Regime *regime = scheduler->regime;
    Task *task = vertex->task;
    const Action *action = task ? task->action : NULL;
    vertex->position = regime->graph.order.count;
    array_push(regime->arena, &regime->graph.order, vertex);
    if (task && vertex == task->start) {
        if (action->queue)
            array_push(regime->arena, &regime->traffic[action->queue->id].tasks, task);
        if (action->kind == ACTION_WAIT)
            await_post(scheduler, task);
        else if (action->kind == ACTION_GRID_BARRIER)
            arrive(scheduler, task);
    }
    if (task && vertex == task->end &&
        (action->kind == ACTION_POST || action->kind == ACTION_QUEUED_POST))
        post(scheduler, task);
    array_each (arc, &vertex->arcs)
        if (holds_up(arc))
            release(scheduler, arc->to);
}

void schedule_run(Regime *regime) {
    Scheduler scheduler = {.regime = regime};
    const Vertices *vertices = &regime->graph.vertices;
    array_each (vertex, vertices)
        array_each (arc, &(*vertex)->arcs)
            arc->to->awaited += holds_up(arc);
    array_each (vertex, vertices)
        if (!(*vertex)->awaited)
            array_push(regime->arena, &scheduler.ready, *vertex);
    for (size_t next = 0; next < scheduler.ready.count; next++)
        run_vertex(&scheduler, scheduler.ready.items[next]);
    array_each (vertex, vertices)
        if ((*vertex)->awaited && (*vertex)->task && !regime->doubt)
            regime_fail(regime, (*vertex)->task->action->step, "ends its wait", NULL);
}
