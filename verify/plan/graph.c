#include "verify/plan/graph.h"

#include <assert.h>
#include <string.h>

enum { WINDOW = 64 };

Vertex *graph_add(Graph *graph, Vertex vertex) {
    Vertex *added = arena_copy(graph->arena, &vertex, 1, sizeof vertex);
    array_push(graph->arena, &graph->vertices, added);
    return added;
}

void graph_connect(Graph *graph, Vertex *from, Arc arc) {
    assert(arc.lag == LAG_ALL || (from->pipeline && arc.to->pipeline));
    array_push(graph->arena, &from->arcs, arc);
    graph->window = SIZE_MAX;
    graph->origin = NULL;
}

// An arc with a lag above 0 says nothing of the first instances of its target, or of the last of
// its source. So no path that orders all instances has one.
static void fill_window(Graph *graph, size_t window) {
    size_t count = graph->order.count;
    uint64_t *same = graph->after_same, *all = graph->after_all;
    memset(same + window, 0, (count - window) * sizeof *same);
    memset(all + window, 0, (count - window) * sizeof *all);
    for (size_t at = window; at < count; at++) {
        same[at] |= at - window < WINDOW ? UINT64_C(1) << (at - window) : 0;
        if (!same[at])
            continue;
        array_each (arc, &graph->order.items[at]->arcs) {
            if (!arc->orders || arc->lag > 0)
                continue;
            assert(arc->to->position > at);
            same[arc->to->position] |= same[at];
            all[arc->to->position] |= arc->lag == LAG_ALL ? same[at] : all[at];
        }
    }
    graph->window = window;
}

static void relax_arcs(Graph *graph, const Vertex *from, Lag so_far) {
    array_each (arc, &from->arcs) {
        Lag *known = &graph->lags[arc->to->position];
        if (arc->orders && arc->lag != LAG_ALL && so_far + arc->lag < *known) {
            *known = so_far + arc->lag;
            array_push(graph->arena, &graph->reached, arc->to);
        }
    }
}

// No lag is negative, so a path between two instances that take place has only such on it.
static void find_lags(Graph *graph, const Vertex *origin) {
    array_each (vertex, &graph->reached)
        graph->lags[(*vertex)->position] = LAG_NONE;
    graph->reached.count = 0;
    relax_arcs(graph, origin, 0);
    for (size_t next = 0; next < graph->reached.count; next++) {
        const Vertex *vertex = graph->reached.items[next];
        relax_arcs(graph, vertex, graph->lags[vertex->position]);
    }
    graph->origin = origin;
}

static void make_tables(Graph *graph) {
    size_t count = graph->order.count;
    graph->after_same = arena_array(graph->arena, uint64_t, count);
    graph->after_all = arena_array(graph->arena, uint64_t, count);
    graph->lags = arena_array(graph->arena, Lag, count);
    for (size_t at = 0; at < count; at++)
        graph->lags[at] = LAG_NONE;
    graph->window = SIZE_MAX;
}

Lag graph_lag(Graph *graph, const Vertex *from, const Vertex *to) {
    assert(graph->order.count == graph->vertices.count);
    if (!graph->lags)
        make_tables(graph);
    if (from->position < to->position) {
        if (from->position < graph->window || from->position - graph->window >= WINDOW)
            fill_window(graph, from->position);
        if (graph->after_all[to->position] >> (from->position - graph->window) & 1)
            return LAG_ALL;
    }
    if (!from->pipeline || !to->pipeline)
        return LAG_NONE;
    if (graph->origin != from)
        find_lags(graph, from);
    return graph->lags[to->position];
}

// Gives each vertex a stage that no arc lowers, and that each arc for all instances raises. The
// schedule then runs stage by stage, iteration by iteration, and within those in the graph's order.
// Each round takes in one more arc that runs against that order.
bool graph_is_acyclic(const Graph *graph) {
    size_t *stages = arena_array(graph->arena, size_t, graph->order.count);
    for (size_t round = 0;; round++) {
        size_t backward = 0;
        bool has_changed = false;
        array_each (vertex, &graph->order)
            array_each (arc, &(*vertex)->arcs) {
                size_t least = stages[(*vertex)->position] + (arc->lag == LAG_ALL);
                bool runs_back = arc->to->position <= (*vertex)->position;
                backward += runs_back;
                if (stages[arc->to->position] < least) {
                    stages[arc->to->position] = least;
                    has_changed |= runs_back;
                }
            }
        if (!has_changed || round > backward)
            return !has_changed;
    }
}
