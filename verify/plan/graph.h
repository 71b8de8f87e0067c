// Happens-before between the actions of all launches, with each loop's body in it once.
#pragma once

#include "verify/plan/program.h"

// How many iterations lie between two vertices in loops of one count: instance i of the first is
// over before instance j of the second starts if j >= i + lag. LAG_ALL says that every instance is.
typedef int64_t Lag;
#define LAG_ALL ((Lag)-1)
#define LAG_NONE INT64_MAX

typedef struct Vertex Vertex;

typedef struct Arc {
    Vertex *to;
    Lag lag;
    bool orders; // otherwise the proof of `deadlock` only supposes that the target may wait for it
} Arc;

// One loop of one block in one launch. It takes one iteration at least.
typedef struct Pipeline {
    const Term *count;
} Pipeline;

struct Vertex {
    struct Task *task;        // that it is a part of; NULL for the host
    const Pipeline *pipeline; // or NULL
    ARRAY(Arc) arcs;
    size_t position; // in Graph.order, once it is there
    size_t awaited;  // vertices and events that must come before it has a position
};

typedef ARRAY(Vertex *) Vertices;

typedef struct Graph {
    Arena *arena;
    Vertices vertices;
    Vertices order; // the same, as one schedule runs them if each loop takes one iteration

    // For 64 vertices from `window` on, a bit in each later one's entry: it comes after the same
    // instance of that vertex, or after all instances.
    size_t window;
    uint64_t *after_same, *after_all;
    // The least lags from one vertex to those in `reached`.
    const Vertex *origin;
    Lag *lags;
    Vertices reached;
} Graph;

Vertex *graph_add(Graph *graph, Vertex vertex);
// Once the order is there, only an arc with a lag above 0, or one that does not order, may run
// against it.
void graph_connect(Graph *graph, Vertex *from, Arc arc);
// It is quick while the first vertex stays the same, or moves forward in the order.
Lag graph_lag(Graph *graph, const Vertex *from, const Vertex *to);
// Whether some schedule follows every arc, however many iterations the loops take.
bool graph_is_acyclic(const Graph *graph);
