// What the lanes that make an access are ordered after.
#include "sim/order/clock.h"

const ClockClass *accessor_class(const Accessor *accessor, uint32_t lane) {
    size_t low = 0, high = accessor->class_count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (accessor->clocks[middle].end <= lane)
            low = middle + 1;
        else
            high = middle;
    }
    return &accessor->clocks[low];
}

HappensBefore accessor_order(const Accessor *accessor, uint32_t lane, Agent agent, Time time) {
    if (agent == accessor->first + lane)
        return ORDER_FIRM;
    return clock_order(accessor_class(accessor, lane)->clock, agent, agent + 1, time);
}

HappensBefore accessor_order_all(const Accessor *accessor, Agent first, Agent end, Time time) {
    HappensBefore weakest = ORDER_FIRM;
    for (size_t i = 0; i < accessor->class_count && weakest != ORDER_NONE; i++) {
        HappensBefore order = clock_order(accessor->clocks[i].clock, first, end, time);
        weakest = order < weakest ? order : weakest;
    }
    return weakest;
}

Clock *accessor_release(const Accessor *accessor) {
    Clock *clock = NULL;
    for (size_t i = 0; i < accessor->class_count; i++)
        clock_join(&clock, accessor->clocks[i].clock);
    clock_learn(&clock, (Segment){accessor->first, accessor->first + accessor->size, accessor->time,
                                  accessor->time});
    return clock;
}
