#include "sim/order/cohorts.h"

#include <stdlib.h>

#include "sim/heap.h"

static void reserve(Cohorts *cohorts, size_t count) {
    if (count <= cohorts->capacity)
        return;
    cohorts->capacity = 2 * count;
    cohorts->items = heap_resize(cohorts->items, cohorts->capacity * sizeof(Cohort));
    cohorts->spare = heap_resize(cohorts->spare, cohorts->capacity * sizeof(Cohort));
}

static void drop_clocks(const Cohort *items, size_t count) {
    for (size_t i = 0; i < count; i++)
        clock_drop(items[i].clock);
}

void cohorts_reset(Cohorts *cohorts, Clock *clock) {
    clock_keep(clock);
    drop_clocks(cohorts->items, cohorts->count);
    reserve(cohorts, 1);
    cohorts->items[0] = (Cohort){0, cohorts->size, clock};
    cohorts->count = 1;
}

void cohorts_free(Cohorts *cohorts) {
    drop_clocks(cohorts->items, cohorts->count);
    free(cohorts->items);
    free(cohorts->spare);
}

void cohorts_release(const Cohorts *cohorts, const Mask *lanes, Time now, Clock **into) {
    uint32_t next = mask_first(lanes);
    array_each (cohort, cohorts)
        if (next < cohort->end) {
            clock_join(into, cohort->clock);
            next = mask_find(lanes, cohort->end, true);
        }
    mask_each_stretch (stretch, lanes)
        clock_learn(into, (Segment){cohorts->first + stretch.first, cohorts->first + stretch.end,
                                    now, now});
}

// Adds a cohort to the spare list, which holds `*count` so far.
static void append(Cohorts *cohorts, size_t *count, uint32_t first, uint32_t end, Clock *clock) {
    if (*count && cohorts->spare[*count - 1].clock == clock) {
        cohorts->spare[*count - 1].end = end;
        return;
    }
    reserve(cohorts, *count + 1);
    cohorts->spare[(*count)++] = (Cohort){first, end, clock_keep(clock)};
}

void cohorts_acquire(Cohorts *cohorts, const Mask *lanes, Clock *clock) {
    if (!clock)
        return;
    size_t count = 0;
    for (size_t i = 0; i < cohorts->count; i++) {
        Cohort old = cohorts->items[i];
        Clock *joined = NULL;
        for (uint32_t first = old.first, end; first < old.end; first = end) {
            bool acquires = mask_has(lanes, first);
            end = mask_find(lanes, first, !acquires);
            end = end < old.end ? end : old.end;
            if (acquires && !joined) {
                joined = clock_keep(old.clock);
                clock_join(&joined, clock);
            }
            append(cohorts, &count, first, end, acquires ? joined : old.clock);
        }
        clock_drop(joined);
    }
    Cohort *old = cohorts->items;
    drop_clocks(old, cohorts->count);
    cohorts->items = cohorts->spare;
    cohorts->spare = old;
    cohorts->count = count;
}

Agent cohorts_find_gap(const Cohorts *cohorts, const Mask *lanes, const Clock *needed,
                       uint32_t *lane) {
    array_each (cohort, cohorts) {
        // A gap that is one lane's own actions is a gap for any other, so two lanes settle it.
        uint32_t from = cohort->first;
        for (int tries = 0; tries < 2; tries++) {
            *lane = mask_find(lanes, from, true);
            if (*lane >= cohort->end)
                break;
            Agent gap = clock_first_gap(cohort->clock, needed, cohorts->first + *lane);
            if (gap != NO_AGENT)
                return gap;
            from = *lane + 1;
        }
    }
    return NO_AGENT;
}
