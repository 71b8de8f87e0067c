#include "sim/order/leaves.h"

#include <stdlib.h>

#include "sim/heap.h"

enum { FEW_SEGMENTS = 8 };

typedef struct Segments {
    const Segment *next, *end;
} Segments;

static Segments segments_of(const Clock *clock) {
    return clock ? (Segments){clock->segments, clock->segments + clock->count} : (Segments){0};
}

// The segments that end after `agent`.
static Segments segments_from(const Clock *clock, Agent agent) {
    Segments rest = segments_of(clock);
    const Segment *found = clock ? leaf_find(clock, agent) : NULL;
    rest.next = found ? found : rest.end;
    return rest;
}

static inline void segments_skip(Segments *rest, Agent at) {
    while (rest->next != rest->end && rest->next->end <= at)
        rest->next++;
}

// What is known of the agents from `at` on, as far as it stays the same. `at` must not fall.
static inline Segment segments_at(Segments *rest, Agent at) {
    segments_skip(rest, at);
    if (rest->next == rest->end)
        return (Segment){at, NO_AGENT, 0, 0};
    if (rest->next->first > at)
        return (Segment){at, rest->next->first, 0, 0};
    return (Segment){at, rest->next->end, rest->next->time, rest->next->relaxed_time};
}

static Clock *leaf_new(size_t capacity) {
    Clock *leaf = heap_resize(NULL, sizeof *leaf + capacity * sizeof(Segment));
    *leaf = (Clock){.references = 1};
    return leaf;
}

// A leaf is made with room for the worst case, and may be kept for long.
static Clock *finished(Clock *leaf) {
    if (leaf->count >= FEW_SEGMENTS)
        return heap_resize(leaf, sizeof *leaf + leaf->count * sizeof(Segment));
    if (leaf->count)
        return leaf;
    free(leaf);
    return NULL;
}

static bool are_equal(const Clock *leaf, const Clock *other) {
    return leaf->count == other->count &&
           memcmp(leaf->segments, other->segments, leaf->count * sizeof(Segment)) == 0;
}

// Equal clocks are shared, so that lanes and parts of trees can be told alike by address.
static Clock *shared(Clock *result, Clock *leaf, Clock *other) {
    Clock *same = are_equal(result, other) ? other : are_equal(result, leaf) ? leaf : NULL;
    if (!same)
        return finished(result);
    free(result);
    return clock_keep(same);
}

static inline void append(Clock *clock, Segment segment) {
    if (!segment.relaxed_time)
        return;
    Segment *next = &clock->segments[clock->count];
    if (clock->count && next[-1].end == segment.first && next[-1].time == segment.time &&
        next[-1].relaxed_time == segment.relaxed_time) {
        next[-1].end = segment.end;
    } else {
        *next = segment;
        clock->count++;
    }
}

static void append_all(Clock *clock, const Segment *first, const Segment *end) {
    if (first == end)
        return;
    append(clock, *first++);
    memcpy(&clock->segments[clock->count], first, (size_t)(end - first) * sizeof *first);
    clock->count += (uint32_t)(end - first);
}

// Appends the greater or the lesser of two clocks for agents [at, end).
static inline void combine(Clock *into, Segments *a, Segments *b, Agent at, Agent end,
                           uint32_t (*choose)(uint32_t, uint32_t)) {
    while (at < end) {
        Segment left = segments_at(a, at), right = segments_at(b, at);
        Agent next = lesser(end, lesser(left.end, right.end));
        append(into, (Segment){at, next, choose(left.time, right.time),
                               choose(left.relaxed_time, right.relaxed_time)});
        at = next;
    }
}

static bool line_up(Segments a, Segments b, Agent at) {
    return a.next != a.end && b.next != b.end && a.next->first >= at &&
           a.next->first == b.next->first && a.next->end == b.next->end;
}

// Clocks mostly cut the agents at the same places, and then need no search for the cuts.
static void append_greater(Clock *into, Segments a, Segments b) {
    for (Agent at = 0; at < NO_AGENT;) {
        Agent end = lesser(segments_at(&a, at).end, segments_at(&b, at).end);
        combine(into, &a, &b, at, end, greater);
        at = end;
        segments_skip(&a, at);
        segments_skip(&b, at);
        for (; line_up(a, b, at); a.next++, b.next++) {
            at = a.next->end;
            append(into, (Segment){a.next->first, at, greater(a.next->time, b.next->time),
                                   greater(a.next->relaxed_time, b.next->relaxed_time)});
        }
    }
}

Clock *leaf_join(Clock *leaf, Clock *other) {
    Clock *joined = leaf_new(2 * ((size_t)leaf->count + other->count));
    append_greater(joined, segments_of(leaf), segments_of(other));
    return shared(joined, leaf, other);
}

Clock *leaf_meet(Clock *leaf, Clock *other) {
    Segments a = segments_of(leaf), b = segments_of(other);
    Clock *met = leaf_new(2 * ((size_t)leaf->count + other->count));
    combine(met, &a, &b, 0, NO_AGENT, lesser);
    return shared(met, leaf, other);
}

// Only the segments that the new one touches are worked through: the rest are copied.
Clock *leaf_learn(const Clock *leaf, Segment segment) {
    Segments all = segments_of(leaf), old = segments_from(leaf, segment.first);
    Segments learnt = {&segment, &segment + 1};
    const Segment *after = old.next;
    while (after != old.end && after->first < segment.end)
        after++;
    bool overlaps = after != old.next;
    Agent first = overlaps ? lesser(old.next->first, segment.first) : segment.first;
    Agent end = overlaps ? greater(after[-1].end, segment.end) : segment.end;

    Clock *result = leaf_new((leaf ? leaf->count + (size_t)(after - old.next) : 0) + 3);
    append_all(result, all.next, old.next);
    combine(result, &old, &learnt, first, end, greater);
    append_all(result, after, all.end);
    return result->count ? result : finished(result);
}

Clock *leaf_weaken(const Clock *leaf, Agent first, Agent end) {
    Clock *weak = leaf_new(leaf->count + 2);
    for (Segments rest = segments_of(leaf); rest.next != rest.end; rest.next++)
        for (Segment part = *rest.next; part.first < rest.next->end; part.first = part.end) {
            bool is_inside = part.first >= first && part.first < end;
            part.end = lesser(rest.next->end, is_inside            ? end
                                              : part.first < first ? first
                                                                   : NO_AGENT);
            part.time = is_inside ? 0 : rest.next->time;
            append(weak, part);
        }
    return weak;
}

Clock *leaf_clip(Clock *leaf, uint64_t first, uint64_t end) {
    if (leaf->segments[0].first >= first && leaf->segments[leaf->count - 1].end <= end)
        return clock_keep(leaf);
    Segments inside = segments_from(leaf, (Agent)first);
    while (inside.end != inside.next && inside.end[-1].first >= end)
        inside.end--;
    if (inside.end == inside.next)
        return NULL;
    Clock *part = leaf_new((size_t)(inside.end - inside.next));
    append_all(part, inside.next, inside.end);
    Segment *last = &part->segments[part->count - 1];
    part->segments[0].first = greater(part->segments[0].first, (Agent)first);
    last->end = last->end < end ? last->end : (Agent)end;
    return part;
}

Clock *leaf_concatenate(Clock *const leaves[], size_t count) {
    size_t capacity = 0;
    for (size_t i = 0; i < count; i++)
        capacity += leaves[i] ? leaves[i]->count : 0;
    Clock *whole = leaf_new(capacity);
    for (size_t i = 0; i < count; i++)
        append_all(whole, segments_of(leaves[i]).next, segments_of(leaves[i]).end);
    return finished(whole);
}
