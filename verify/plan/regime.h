// The proof for one regime: the params at which the same actions run, and order the same things.
//
// Its claims stand or fall together. Take the first event of a run that goes against the graph: a
// wait that takes another post, say. The claims put a chain of arcs before it, which all held, and
// that chain rules it out.
#pragma once

#include "verify/plan/graph.h"

// One action of one launch, in the graph.
typedef struct Task {
    struct Task *next; // of its block, or NULL
    const Program *program;
    const Action *action;
    Vertex *start, *end; // these differ where it waits for others, or where a queue does its work
    Vertex *finish;      // all of the block's threads are past it
} Task;

typedef ARRAY(Task *) Tasks;

// An access in one launch.
typedef struct Use {
    const Task *task; // NULL for the host
    const PlanAccess *access;
    Vertex *vertex;
    struct Use *source; // of a write that copies plain bytes, whatever they hold; or NULL
    bool may_carry_packets;
    bool changes_nothing;          // it writes packets back where it has just read them
    bool is_supplied;              // a read: `suppliers` is filled in
    ARRAY(struct Use *) suppliers; // the writes of the packets that it gets
} Use;

typedef ARRAY(Use *) Uses;

// Whether the read of packets gets the same with or without the write.
static inline bool use_repeats_for(const Use *write, const Use *read) {
    return write->task && read->task && write->changes_nothing && read->access->packet_bytes &&
           !read->access->writes && write->task->program->launch == read->task->program->launch;
}

// What a SyncPoint sees, in the graph's order.
typedef struct Traffic {
    Tasks posts, waits;
    Tasks tasks; // a queue's work and flushes, or the arrivals at a barrier
} Traffic;

// The text completes "could not prove that op 3 ...".
typedef struct PlanClaim {
    const Step *step;
    const char *text;
    const Formula *formula;
} PlanClaim;

typedef struct Regime {
    Programs *programs;
    Logic *logic;
    Arena *arena;
    const Formula *condition;
    Graph graph;
    Uses *uses; // by memory
    size_t memories;
    Traffic *traffic; // by SyncPoint
    bool has_polls;   // some thread waits for packets

    ARRAY(PlanClaim) claims; // since the last that were settled
    Map claimed;
    const char *doubt; // NULL while the proof stands
    Formulas hopes;    // conditions on the params; the proof might stand on each side of one
} Regime;

static inline const Formula *uses_overlap(const Regime *regime, const Use *a, const Use *b) {
    return ranges_overlap(&regime->programs->ranges, a->access->memory, a->access->range,
                          b->access->range);
}

// ---- regime.c

// Whether it is proved throughout the regime.
bool regime_shows(Regime *regime, const Formula *formula);
// The same for a condition on the params. If it is not, the regime may be split there.
bool regime_hopes(Regime *regime, const Formula *condition);
// The proof needs this, and regime_settle() decides it.
void regime_claim(Regime *regime, const Step *step, const char *text, const Formula *formula);
// The proof ends here. A run is likely to go wrong where the formula is false; NULL is everywhere.
void regime_fail(Regime *regime, const Step *step, const char *text, const Formula *formula);
// Returns whether the proof still stands. If not, the claims that it needed are kept.
bool regime_settle(Regime *regime);

// ---- The stages of the proof, in order

// Adds each block's tasks with their program order, and the host between the launches.
void blocks_connect(Regime *regime);
// Orders each read of packets after the writes that supply it.
void packets_connect(Regime *regime);
// Runs one schedule, which puts the vertices in order, and lists the traffic.
void schedule_run(Regime *regime);
// Adds the order that semaphores, barriers and queues give, and proves it the same in any schedule.
void signals_connect(Regime *regime);
// Claims that nothing overwrites packets before they are read.
void packets_claim_kept(Regime *regime);
// Claims that unordered accesses share no byte.
void conflicts_claim_none(Regime *regime);
