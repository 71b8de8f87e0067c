// The order that semaphores, barriers and queues give.
//
// The n-th wait on a semaphore takes the n-th post in every schedule if the posts are ordered among
// themselves, and the waits too. In loops, the posts of one loop must go with the waits of one that
// has the same count, so that each further iteration moves both on by as many.
#include <assert.h>
#include <stdlib.h>

#include "verify/plan/regime.h"

// That one vertex comes before another, by this lag at most.
typedef struct Precedence {
    const Vertex *first, *second;
    Lag most;
    const char *text; // as in PlanClaim, of the second
} Precedence;

typedef struct Connector {
    Regime *regime;
    ARRAY(Precedence) needed;
} Connector;

// The tasks of a list that lie in one loop.
typedef struct Burst {
    size_t first, end;
} Burst;

static const Pipeline *pipeline_of(const Task *task) {
    return task->start->pipeline;
}

// The first from that place on. It is empty if there is none.
static Burst next_burst(const Tasks *tasks, size_t from) {
    while (from < tasks->count && !pipeline_of(tasks->items[from]))
        from++;
    Burst burst = {from, from};
    while (burst.end < tasks->count &&
           pipeline_of(tasks->items[burst.end]) == pipeline_of(tasks->items[from]))
        burst.end++;
    return burst;
}

static const Term *count_of(const Regime *regime, const Task *task) {
    return pipeline_of(task) ? pipeline_of(task)->count : term_constant(regime->logic, 1);
}

static void claim_equal_counts(Regime *regime, const Task *task, const Task *other) {
    const char *text = "runs as often as the ops that it waits for";
    const Formula *equal =
        formula_eq(regime->logic, count_of(regime, task), count_of(regime, other));
    if (!pipeline_of(task) == !pipeline_of(other))
        regime_claim(regime, task->action->step, text, equal);
    else
        regime_fail(regime, task->action->step, text, equal);
}

// ---- Semaphores

// A queue's post is its work, and a wait must not even start before the last one is over.
static void need_chain(Connector *connector, const Tasks *tasks, const char *text) {
    Arena *arena = connector->regime->arena;
    for (size_t at = 0, loop_start = 0; at < tasks->count; at++) {
        const Task *task = tasks->items[at],
                   *next = at + 1 < tasks->count ? tasks->items[at + 1] : NULL;
        const Task *first = tasks->items[loop_start];
        bool waits = task->action->kind == ACTION_WAIT;
        bool goes_on = next && pipeline_of(task) && pipeline_of(next) == pipeline_of(task);
        if (next)
            array_push(arena, &connector->needed,
                       {task->end, waits ? next->start : next->end, goes_on ? 0 : LAG_ALL, text});
        if (pipeline_of(task) && !goes_on)
            array_push(arena, &connector->needed,
                       {task->end, waits ? first->start : first->end, 1, text});
        loop_start = goes_on ? loop_start : at + 1;
    }
}

// The credit is how many posts are left over when the two loops start.
static void connect_bursts(Regime *regime, const Traffic *traffic, Burst posts, Burst waits,
                           Wide credit) {
    Wide each = waits.end - waits.first;
    for (Wide place = 0; place < each; place++) {
        Wide lag = (credit - place + each - 1) / each;
        Task *post = traffic->posts.items[posts.first + (size_t)(place - credit + lag * each)];
        graph_connect(
            &regime->graph, post->end,
            (Arc){traffic->waits.items[waits.first + (size_t)place]->end, (Lag)lag, true});
    }
}

// A wait that takes a post from outside its own loop takes that one or a later one at any count.
// After a loop, that may be the loop's last.
static void connect_waits(Regime *regime, const SyncPoint *point, Burst waits, Burst posts,
                          bool are_in_loop) {
    const Traffic *traffic = &regime->traffic[point->id];
    for (size_t at = waits.first; at < waits.end; at++) {
        Vertex *wait = traffic->waits.items[at]->end;
        Wide taken = (Wide)at - point->initial;
        if (taken >= 0 && (!are_in_loop || taken < (Wide)posts.first))
            graph_connect(&regime->graph, traffic->posts.items[taken]->end,
                          (Arc){wait, LAG_ALL, true});
        if (!are_in_loop && posts.end && taken < (Wide)posts.end - 1)
            graph_connect(&regime->graph, traffic->posts.items[posts.end - 1]->end,
                          (Arc){wait, LAG_ALL, false});
    }
}

static void fail_to_match(Regime *regime, const Task *task) {
    const char *text = "has one partner in each iteration";
    regime_fail(regime, task->action->step, text, NULL);
    regime_fail(regime, task->action->step, text,
                formula_le(regime->logic, count_of(regime, task), term_constant(regime->logic, 1)));
}

static void connect_semaphore(Connector *connector, const SyncPoint *point) {
    Regime *regime = connector->regime;
    const Traffic *traffic = &regime->traffic[point->id];
    if (traffic->posts.count != traffic->waits.count &&
        regime->programs->execution->spec->launch_count > 1)
        regime_fail(regime, traffic->waits.items[0]->action->step,
                    "finds its counter as it was in each further launch", NULL);
    need_chain(connector, &traffic->posts, "signals after the last signal to its counter");
    need_chain(connector, &traffic->waits, "waits after the last wait on its counter");
    for (Burst posts = {0}, waits = {0}; waits.end < traffic->waits.count && !regime->doubt;) {
        Burst next = next_burst(&traffic->waits, waits.end);
        connect_waits(regime, point, (Burst){waits.end, next.first}, posts, false);
        waits = next;
        posts = next_burst(&traffic->posts, posts.end);
        size_t each = waits.end - waits.first;
        Wide credit = point->initial + (Wide)posts.first - (Wide)waits.first;
        if (posts.end - posts.first != each || (each && credit < 0)) {
            fail_to_match(regime, each ? traffic->waits.items[waits.first]
                                       : traffic->posts.items[posts.first]);
        } else if (each) {
            claim_equal_counts(regime, traffic->waits.items[waits.first],
                               traffic->posts.items[posts.first]);
            connect_waits(regime, point, waits, posts, true);
            connect_bursts(regime, traffic, posts, waits, credit);
        }
    }
}

// ---- Barriers

static bool shares_loop(const Task *task, Task *const *others) {
    for (Wide at = 0; pipeline_of(task) && at < others[0]->action->teams; at++)
        if (pipeline_of(others[at]) == pipeline_of(task))
            return others[0]->action->teams == task->action->teams;
    return false;
}

// A meeting ends in its first block, and from there in the others. The barrier only counts, so no
// block may come before the last meeting is over. One that was at it in the same loop cannot.
static void connect_barrier(Connector *connector, const Tasks *arrivals) {
    Regime *regime = connector->regime;
    Task **last = NULL;
    for (Task **meeting = arrivals->items; meeting < arrivals->items + arrivals->count;) {
        Task **end = meeting + meeting[0]->action->teams;
        Lag lag = pipeline_of(meeting[0]) ? 0 : LAG_ALL;
        for (Task **member = meeting; member < end; member++) {
            claim_equal_counts(regime, *member, meeting[0]);
            if (last && !shares_loop(*member, last))
                array_push(regime->arena, &connector->needed,
                           {last[0]->end, (*member)->start, LAG_ALL,
                            "comes after the last meeting at its barrier"});
            if (member == meeting || regime->doubt)
                continue;
            graph_connect(&regime->graph, (*member)->start, (Arc){meeting[0]->end, lag, true});
            graph_connect(&regime->graph, meeting[0]->end, (Arc){(*member)->end, lag, true});
        }
        last = meeting;
        meeting = end;
    }
}

// ---- Queues

static int compare_precedences(const void *left, const void *right) {
    size_t a = ((const Precedence *)left)->first->position;
    size_t b = ((const Precedence *)right)->first->position;
    return (a > b) - (a < b);
}

// Work that was queued before other work, or before a flush, is over before that is.
static void connect_queues(Regime *regime) {
    ARRAY(Precedence) found = {0};
    array_each (vertex, &regime->graph.order) {
        const Task *task = (*vertex)->task;
        if (!task || *vertex != task->start || !task->action->queue ||
            task->action->kind == ACTION_FLUSH)
            continue;
        array_each (other, &regime->traffic[task->action->queue->id].tasks) {
            Lag lag = graph_lag(&regime->graph, task->start, (*other)->start);
            if (lag != LAG_NONE)
                array_push(regime->arena, &found, {task->end, (*other)->end, .most = lag});
        }
    }
    array_each (pair, &found)
        graph_connect(&regime->graph, (Vertex *)pair->first,
                      (Arc){(Vertex *)pair->second, pair->most, true});
}

// ---- All of them

static void check_precedences(Connector *connector) {
    Regime *regime = connector->regime;
    if (connector->needed.count)
        qsort(connector->needed.items, connector->needed.count, sizeof(Precedence),
              compare_precedences);
    array_each (needed, &connector->needed)
        if (!regime->doubt &&
            graph_lag(&regime->graph, needed->first, needed->second) > needed->most)
            regime_fail(regime, needed->second->task->action->step, needed->text, NULL);
}

// A cycle closes once the loops take more iterations than some wait has credit for.
static void check_progress(Regime *regime) {
    if (graph_is_acyclic(&regime->graph))
        return;
    array_each (vertex, &regime->graph.order)
        array_each (arc, &(*vertex)->arcs) {
            const Task *task = arc->to->task;
            if (task && (arc->lag > 0 || arc->to->position < (*vertex)->position) &&
                (*vertex)->pipeline)
                regime_fail(regime, task->action->step, "ends its wait however long its loop is",
                            formula_le(regime->logic, (*vertex)->pipeline->count,
                                       term_constant(regime->logic, arc->lag > 0 ? arc->lag : 1)));
        }
    assert(regime->doubt);
}

void signals_connect(Regime *regime) {
    Connector connector = {.regime = regime};
    array_each (point, &regime->programs->points) {
        const Traffic *traffic = &regime->traffic[(*point)->id];
        if (traffic->waits.count)
            connect_semaphore(&connector, *point);
        else if (traffic->tasks.count &&
                 traffic->tasks.items[0]->action->kind == ACTION_GRID_BARRIER)
            connect_barrier(&connector, &traffic->tasks);
    }
    if (!regime_settle(regime))
        return;
    connect_queues(regime);
    check_precedences(&connector);
    if (!regime->doubt)
        check_progress(regime);
}
