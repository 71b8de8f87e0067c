// Clocks as persistent trees. Most are one leaf. Where blocks signal each other in a chain, each
// has a clock that knows all those before it, and only sharing keeps their total size linear.
#include <stdlib.h>

#include "sim/heap.h"
#include "sim/order/leaves.h"

// A leaf is split past the first length, and a branch becomes a leaf again at the second.
enum { LONGEST_LEAF = 32, SHORT_LEAF = 16 };

// An aligned range of agents, in FANOUT parts of 2^shift.
typedef struct Frame {
    Agent first;
    uint32_t shift;
} Frame;

Clock *clock_keep(Clock *clock) {
    if (clock)
        clock->references++;
    return clock;
}

void clock_drop(Clock *clock) {
    if (!clock || --clock->references)
        return;
    for (unsigned i = 0; clock->children && i < FANOUT; i++)
        clock_drop(clock->children[i]);
    free(clock);
}

static void replace(Clock **clock, Clock *by) {
    clock_drop(*clock);
    *clock = by;
}

static uint64_t part_start(Frame frame, unsigned part) {
    return frame.first + ((uint64_t)part << frame.shift);
}

static Frame own_frame(const Clock *branch) {
    return (Frame){branch->first, branch->shift};
}

static bool has_frame(const Clock *clock, Frame frame) {
    return clock && clock->children && clock->shift == frame.shift && clock->first == frame.first;
}

// The bounds of the agents that a clock may know of.
static Agent lowest(const Clock *clock) {
    return clock->children ? clock->first : clock->segments[0].first;
}

static Agent highest(const Clock *clock) {
    return clock->children ? (Agent)(part_start(own_frame(clock), FANOUT) - 1)
                           : clock->segments[clock->count - 1].end - 1;
}

// The smallest that holds both.
static Frame frame_around(const Clock *a, const Clock *b) {
    Agent low = lesser(lowest(a), lowest(b)), high = greater(highest(a), highest(b));
    uint32_t shift = (31 - (uint32_t)__builtin_clz((low ^ high) | 1)) / FANOUT_BITS * FANOUT_BITS;
    return (Frame){low >> shift >> FANOUT_BITS << FANOUT_BITS << shift, shift};
}

// A new reference to what a clock that lies in the frame knows of one part.
static Clock *part_of(Clock *clock, Frame frame, unsigned part) {
    uint64_t first = part_start(frame, part), end = part_start(frame, part + 1);
    if (has_frame(clock, frame))
        return clock_keep(clock->children[part]);
    if (highest(clock) < first || lowest(clock) >= end)
        return NULL;
    return clock->children ? clock_keep(clock) : leaf_clip(clock, first, end);
}

// Gives up the children.
static Clock *branch_of(Frame frame, Clock *children[FANOUT]) {
    uint32_t count = 0, used = 0;
    Clock *last = NULL;
    for (unsigned i = 0; i < FANOUT; i++)
        if (children[i]) {
            count += children[i]->count;
            last = children[i];
            used++;
        }
    if (used <= 1)
        return last;
    if (count <= SHORT_LEAF) { // no child is a branch, since each has more
        Clock *leaf = leaf_concatenate(children, FANOUT);
        for (unsigned i = 0; i < FANOUT; i++)
            clock_drop(children[i]);
        return leaf;
    }
    Clock *branch = heap_resize(NULL, sizeof *branch + FANOUT * sizeof(Clock *));
    *branch = (Clock){1, count, frame.first, frame.shift, (Clock **)(branch + 1)};
    memcpy(branch->children, children, FANOUT * sizeof(Clock *));
    return branch;
}

// Gives up a leaf of any length.
static Clock *tree_of(Clock *leaf) {
    if (!leaf || leaf->count <= LONGEST_LEAF)
        return leaf;
    Frame frame = frame_around(leaf, leaf);
    Clock *children[FANOUT];
    for (unsigned i = 0; i < FANOUT; i++)
        children[i] = tree_of(part_of(leaf, frame, i));
    clock_drop(leaf);
    return branch_of(frame, children);
}

static bool has_children(const Clock *clock, Frame frame, Clock *const children[FANOUT]) {
    return has_frame(clock, frame) &&
           memcmp(clock->children, children, FANOUT * sizeof(Clock *)) == 0;
}

// A new reference to their join or their meet. What they share is not looked into.
static Clock *merged(Clock *a, Clock *b, bool is_join) {
    if (a == b || !a || !b)
        return is_join || a == b ? clock_keep(a ? a : b) : NULL;
    if (!a->children && !b->children)
        return tree_of(is_join ? leaf_join(a, b) : leaf_meet(a, b));
    Frame frame = frame_around(a, b);
    Clock *children[FANOUT];
    for (unsigned i = 0; i < FANOUT; i++) {
        Clock *left = part_of(a, frame, i), *right = part_of(b, frame, i);
        children[i] = merged(left, right, is_join);
        clock_drop(left);
        clock_drop(right);
    }
    Clock *same = has_children(b, frame, children)   ? b
                  : has_children(a, frame, children) ? a
                                                     : NULL;
    if (!same)
        return branch_of(frame, children);
    for (unsigned i = 0; i < FANOUT; i++)
        clock_drop(children[i]);
    return clock_keep(same);
}

void clock_join(Clock **clock, Clock *other) {
    if (other && other != *clock)
        replace(clock, merged(*clock, other, true));
}

void clock_meet(Clock **clock, Clock *other) {
    replace(clock, merged(*clock, other, false));
}

void clock_learn(Clock **clock, Segment segment) {
    if (!*clock || !(*clock)->children) {
        replace(clock, tree_of(leaf_learn(*clock, segment)));
        return;
    }
    Clock *learnt = leaf_learn(NULL, segment);
    clock_join(clock, learnt);
    clock_drop(learnt);
}

static Clock *weakened(Clock *clock, Agent first, Agent end) {
    if (!clock || highest(clock) < first || lowest(clock) >= end)
        return clock_keep(clock);
    if (!clock->children)
        return tree_of(leaf_weaken(clock, first, end));
    Clock *children[FANOUT];
    for (unsigned i = 0; i < FANOUT; i++)
        children[i] = weakened(clock->children[i], first, end);
    return branch_of(own_frame(clock), children);
}

void clock_weaken(Clock **clock, Agent first, Agent end) {
    replace(clock, weakened(*clock, first, end));
}

void clock_relax(Clock **clock) {
    clock_weaken(clock, 0, NO_AGENT);
}

// The first segment that ends after `agent`, or NULL.
static const Segment *find(const Clock *clock, Agent agent) {
    if (!clock || !clock->children)
        return clock ? leaf_find(clock, agent) : NULL;
    const Segment *found = NULL;
    for (uint32_t i = agent > clock->first ? (agent - clock->first) >> clock->shift : 0;
         i < FANOUT && !found; i++)
        found = find(clock->children[i], agent);
    return found;
}

// What is known of the agents from `agent` on, as far as it is sure to stay the same.
static Segment known_from(const Clock *clock, Agent agent) {
    const Segment *next = find(clock, agent);
    return next && next->first <= agent ? *next
                                        : (Segment){agent, next ? next->first : NO_AGENT, 0, 0};
}

void clock_mirror(Clock **clock, Agent from, Agent to, uint32_t count) {
    Clock *image = NULL;
    for (const Segment *next = find(*clock, from); next && next->first < from + count;
         next = next->end < from + count ? find(*clock, next->end) : NULL)
        clock_learn(&image,
                    (Segment){greater(next->first, from) - from + to,
                              lesser(next->end, from + count) - from + to, next->time, next->time});
    clock_join(clock, image);
    clock_drop(image);
}

Agent clock_first_known(const Clock *clock, Agent from) {
    const Segment *next = find(clock, from);
    return next ? greater(next->first, from) : NO_AGENT;
}

Segment clock_floor(const Clock *clock, Agent first, Agent end) {
    Segment floor = {first, end, UINT32_MAX, UINT32_MAX};
    for (Agent at = first; at < end && floor.relaxed_time;) {
        Segment known = known_from(clock, at);
        floor.time = lesser(floor.time, known.time);
        floor.relaxed_time = lesser(floor.relaxed_time, known.relaxed_time);
        at = known.end;
    }
    return floor;
}

Segment clock_segment(const Clock *clock, Agent agent) {
    const Segment *next = find(clock, agent);
    return next && next->first <= agent ? *next : (Segment){agent, agent + 1, 0, 0};
}

HappensBefore clock_order(const Clock *clock, Agent first, Agent end, Time time) {
    Segment floor = clock_floor(clock, first, end);
    return time <= floor.time           ? ORDER_FIRM
           : time <= floor.relaxed_time ? ORDER_RELAXED
                                        : ORDER_NONE;
}

// The smallest part of a clock that has all that it knows of the agents in another.
static const Clock *narrowed(const Clock *clock, const Clock *other) {
    while (clock && clock != other && clock->children && lowest(other) >= lowest(clock) &&
           highest(other) <= highest(clock) && !((lowest(other) ^ highest(other)) >> clock->shift))
        clock = clock->children[(lowest(other) - clock->first) >> clock->shift];
    return clock;
}

Agent clock_first_gap(const Clock *clock, const Clock *other, Agent self) {
    clock = other ? narrowed(clock, other) : NULL;
    if (clock == other)
        return NO_AGENT;
    Agent gap = NO_AGENT;
    for (unsigned i = 0; other->children && i < FANOUT && gap == NO_AGENT; i++)
        gap = clock_first_gap(clock, other->children[i], self);
    for (uint32_t i = 0; !other->children && i < other->count; i++)
        for (Agent at = other->segments[i].first; at < other->segments[i].end;) {
            Segment known = known_from(clock, at);
            bool is_behind = known.relaxed_time < other->segments[i].relaxed_time;
            if (is_behind && at != self)
                return at;
            at = is_behind ? at + 1 : known.end;
        }
    return gap;
}
