// Happens-before. A clock says, for each agent, up to what time its actions are known to be over.
#pragma once

#include "model/model.h"

// An agent is a thread, or something else that touches memory: the copies that an mbarrier counts,
// a queue, the host. The threads of a block have consecutive numbers, in every launch.
typedef uint32_t Agent;
#define NO_AGENT UINT32_MAX

// One counter serves all agents, and ticks for each statement that accesses or synchronizes.
// Time 0 is before the run, and so before everything.
typedef uint32_t Time;

// Agents [first, end) are known up to and including `time`, or `relaxed_time` if relaxed signals
// count. A team that acts as one takes a single segment.
typedef struct Segment {
    Agent first, end;
    Time time, relaxed_time;
} Segment;

// Immutable, and counted by reference within one host thread. NULL is the clock that knows nothing.
typedef struct Clock Clock;

typedef enum HappensBefore { ORDER_NONE, ORDER_RELAXED, ORDER_FIRM } HappensBefore;

Clock *clock_keep(Clock *clock);
void clock_drop(Clock *clock);

// These replace *clock, which the caller owns, and borrow their other arguments.
void clock_join(Clock **clock, Clock *other);
void clock_meet(Clock **clock, Clock *other);
void clock_learn(Clock **clock, Segment segment);
void clock_relax(Clock **clock); // all that it knows now rests on a relaxed signal

// As clock_relax(), for agents [first, end) alone.
void clock_weaken(Clock **clock, Agent first, Agent end);
// Learns of the agents from `to` on what it firmly knows of `count` agents from `from` on.
void clock_mirror(Clock **clock, Agent from, Agent to, uint32_t count);

// The first agent from `from` on of which it knows anything at all, or NO_AGENT.
Agent clock_first_known(const Clock *clock, Agent from);
// How much a clock knows of the least known of agents [first, end).
Segment clock_floor(const Clock *clock, Agent first, Agent end);
// A range of agents around `agent` of which a clock knows the same.
Segment clock_segment(const Clock *clock, Agent agent);
// Whether what all of agents [first, end) did at `time` is over. A thread's own clock need not
// know the thread itself: program order is the caller's to add.
HappensBefore clock_order(const Clock *clock, Agent first, Agent end, Time time);
// The first agent but `self` of which `other` knows more than `clock`, or NO_AGENT. Relaxed
// signals count.
Agent clock_first_gap(const Clock *clock, const Clock *other, Agent self);

// Lanes [first, end), which have one clock.
typedef struct ClockClass {
    uint32_t first, end;
    Clock *clock;
} ClockClass;

// Who makes an access: a whole team, or a single agent as a team of one. Piece p of a transfer
// belongs to lane p % size, and lane l is agent first + l.
typedef struct Accessor {
    Agent first;
    uint32_t size;
    Time time;
    const Stmt *stmt;         // NULL for the host
    const ClockClass *clocks; // in rising order, covering [0, size); most often there is one
    size_t class_count;
} Accessor;

const ClockClass *accessor_class(const Accessor *accessor, uint32_t lane);
// How an action of one agent is ordered before what one lane does now, program order included.
HappensBefore accessor_order(const Accessor *accessor, uint32_t lane, Agent agent, Time time);
// The weakest order between what agents [first, end) did at `time` and any lane, without program
// order. ORDER_FIRM settles the matter; otherwise ask lane by lane.
HappensBefore accessor_order_all(const Accessor *accessor, Agent first, Agent end, Time time);
// A new reference to a clock that knows all that the accessor knows, and its actions until now.
Clock *accessor_release(const Accessor *accessor);
