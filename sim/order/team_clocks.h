// What each lane of a team knows. Neighbours that know the same share one clock.
#pragma once

#include "sim/lanes/mask.h"
#include "sim/order/clock.h"

// All zeroes is a team that has not started.
typedef struct TeamClocks {
    Agent first; // of lane 0
    uint32_t size;
    ClockClass *items, *spare;
    size_t count, capacity;
} TeamClocks;

// Gives every lane this clock.
void team_clocks_reset(TeamClocks *clocks, Clock *clock);
void team_clocks_free(TeamClocks *clocks);

// Adds to a clock all that these lanes know, and their own actions until `now`.
void team_clocks_release(const TeamClocks *clocks, const Mask *lanes, Time now, Clock **into);
void team_clocks_acquire(TeamClocks *clocks, const Mask *lanes, Clock *clock);
// Each lane learns of its own agent, `offset` after itself, up to `time`.
void team_clocks_learn_own(TeamClocks *clocks, const Mask *lanes, uint32_t offset, Time time);
// Changes a clock, which the caller owns. `self` is the first thread that has it.
typedef void ClockChange(Clock **clock, Agent self, const void *context);
// Makes the change once for each clock that these lanes have.
void team_clocks_change(TeamClocks *clocks, const Mask *lanes, ClockChange *change,
                        const void *context);

// An agent of which `needed` knows more than one of these lanes does, or NO_AGENT.
Agent team_clocks_find_gap(const TeamClocks *clocks, const Mask *lanes, const Clock *needed,
                           uint32_t *lane);
