// What each lane of a team knows. Neighbours that know the same share one clock.
#pragma once

#include "sim/lanes/mask.h"
#include "sim/order/clock.h"

// All zeroes is a team that has not started.
typedef struct Cohorts {
    Agent first; // of lane 0
    uint32_t size;
    Cohort *items, *spare;
    size_t count, capacity;
} Cohorts;

// Gives every lane this clock.
void cohorts_reset(Cohorts *cohorts, Clock *clock);
void cohorts_free(Cohorts *cohorts);

// Adds to a clock all that these lanes know, and their own actions until `now`.
void cohorts_release(const Cohorts *cohorts, const Mask *lanes, Time now, Clock **into);
void cohorts_acquire(Cohorts *cohorts, const Mask *lanes, Clock *clock);

// An agent of which `needed` knows more than one of these lanes does, or NO_AGENT.
Agent cohorts_find_gap(const Cohorts *cohorts, const Mask *lanes, const Clock *needed,
                       uint32_t *lane);
