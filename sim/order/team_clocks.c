#include "sim/order/team_clocks.h"

#include <stdlib.h>

#include "sim/heap.h"

static void reserve(TeamClocks *clocks, size_t count) {
    if (count <= clocks->capacity)
        return;
    clocks->capacity = 2 * count;
    clocks->items = heap_resize(clocks->items, clocks->capacity * sizeof(ClockClass));
    clocks->spare = heap_resize(clocks->spare, clocks->capacity * sizeof(ClockClass));
}

static void drop_clocks(const ClockClass *items, size_t count) {
    for (size_t i = 0; i < count; i++)
        clock_drop(items[i].clock);
}

void team_clocks_reset(TeamClocks *clocks, Clock *clock) {
    clock_keep(clock);
    drop_clocks(clocks->items, clocks->count);
    reserve(clocks, 1);
    clocks->items[0] = (ClockClass){0, clocks->size, clock};
    clocks->count = 1;
}

void team_clocks_free(TeamClocks *clocks) {
    drop_clocks(clocks->items, clocks->count);
    free(clocks->items);
    free(clocks->spare);
}

void team_clocks_release(const TeamClocks *clocks, const Mask *lanes, Time now, Clock **into) {
    uint32_t next = 0;
    array_each (clock_class, clocks) {
        next = next > clock_class->first ? next : mask_find(lanes, clock_class->first, true);
        if (next < clock_class->end)
            clock_join(into, clock_class->clock);
    }
    mask_each_range_below (range, lanes, clocks->size)
        clock_learn(into,
                    (Segment){clocks->first + range.first, clocks->first + range.end, now, now});
}

// Adds a clock class to the spare list, which holds `*count` so far.
static void append(TeamClocks *clocks, size_t *count, uint32_t first, uint32_t end, Clock *clock) {
    if (*count && clocks->spare[*count - 1].clock == clock) {
        clocks->spare[*count - 1].end = end;
        return;
    }
    reserve(clocks, *count + 1);
    clocks->spare[(*count)++] = (ClockClass){first, end, clock_keep(clock)};
}

// Unless the change `is_by_lane`, it is made once for each class.
static inline void change_lanes(TeamClocks *clocks, const Mask *lanes, bool is_by_lane,
                                ClockChange *change, const void *context) {
    size_t count = 0;
    for (size_t i = 0; i < clocks->count; i++) {
        ClockClass old = clocks->items[i];
        Clock *changed = NULL;
        for (uint32_t first = old.first, end; first < old.end; first = end) {
            bool changes = mask_has(lanes, first);
            end = changes && is_by_lane ? first + 1 : mask_find(lanes, first, !changes);
            end = end < old.end ? end : old.end;
            if (changes && (!changed || is_by_lane)) {
                clock_drop(changed);
                changed = clock_keep(old.clock);
                change(&changed, clocks->first + first, context);
            }
            append(clocks, &count, first, end, changes ? changed : old.clock);
        }
        clock_drop(changed);
    }
    ClockClass *old = clocks->items;
    drop_clocks(old, clocks->count);
    clocks->items = clocks->spare;
    clocks->spare = old;
    clocks->count = count;
}

static void join(Clock **clock, Agent self, const void *other) {
    (void)self;
    clock_join(clock, (Clock *)other);
}

void team_clocks_acquire(TeamClocks *clocks, const Mask *lanes, Clock *clock) {
    if (clock)
        change_lanes(clocks, lanes, false, join, clock);
}

static void learn_own(Clock **clock, Agent self, const void *relative) {
    Segment segment = *(const Segment *)relative;
    segment.first += self;
    segment.end += self;
    clock_learn(clock, segment);
}

void team_clocks_learn_own(TeamClocks *clocks, const Mask *lanes, uint32_t offset, Time time) {
    change_lanes(clocks, lanes, true, learn_own, &(Segment){offset, offset + 1, time, time});
}

void team_clocks_change(TeamClocks *clocks, const Mask *lanes, ClockChange *change,
                        const void *context) {
    change_lanes(clocks, lanes, false, change, context);
}

Agent team_clocks_find_gap(const TeamClocks *clocks, const Mask *lanes, const Clock *needed,
                           uint32_t *lane) {
    array_each (clock_class, clocks) {
        // A gap that is one lane's own actions is a gap for any other, so two lanes settle it.
        uint32_t from = clock_class->first;
        for (int tries = 0; tries < 2; tries++) {
            *lane = mask_find(lanes, from, true);
            if (*lane >= clock_class->end)
                break;
            Agent gap = clock_first_gap(clock_class->clock, needed, clocks->first + *lane);
            if (gap != NO_AGENT)
                return gap;
            from = *lane + 1;
        }
    }
    return NO_AGENT;
}
