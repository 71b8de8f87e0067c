// Lanes that run one program. Those at the same instruction run as one strand. Where a branch
// parts them, the strand that is furthest behind runs first, so they meet again where the paths do.
// A strand can wait while the others go on.
#pragma once

#include "sim/flow/program.h"
#include "sim/lanes/evaluate.h"

// What a strand waits for. Only the gang's owner knows what the fields mean.
typedef struct Wait {
    unsigned kind; // 0 while it can run
    void *object;
    int64_t number;
} Wait;

typedef struct Strand {
    Mask lanes;
    uint32_t pc;
    uint32_t group; // strands of different groups never run as one
    Wait wait;
} Strand;

// Brent's cycle detection, on a digest of what steers the lanes.
typedef struct LoopWatch {
    uint64_t turns, next_look;
    uint64_t taken_at; // the turn of the snapshot
    uint64_t first_lane, all_lanes;
} LoopWatch;

typedef struct Gang {
    Frame frame;
    const Program *program;
    Mask live;

    bool is_running; // if so, these three are the strand that runs
    Active active;
    uint32_t pc, group;

    ARRAY(Strand) parked;
    uint32_t horizon; // the first instruction at which a parked strand of this group could run
    LoopWatch watch;
    Mask undecided; // after an ACTION_BRANCH was returned: the lanes whose condition is undefined
    bool has_told;  // of those lanes
} Gang;

void gang_init(Gang *gang, Machine *machine, const Program *program);
// Puts lanes [0, size) at an instruction, in groups of `group_size`.
void gang_start(Gang *gang, uint32_t pc, uint32_t size, uint32_t group_size);

// Runs the current group as far as it can alone. Returns NULL if it has no strand left to run, or
// else the instruction at which the active lanes stand:
// - ACTION_EFFECT or ACTION_RECEIVE: do it, then call gang_proceed().
// - ACTION_EXIT: call gang_retire().
// - ACTION_TURN: now and then, a chance to stop a long loop. Ask gang_repeats(), and go on.
// - ACTION_BRANCH: the condition is undefined in some lanes. Go on.
const Instruction *gang_advance(Gang *gang);

static inline void gang_proceed(Gang *gang) {
    gang->pc++;
}

static inline const Column *gang_evaluate(Gang *gang, const Expr *expr, bool needs_ideal) {
    return frame_evaluate(&gang->frame, &gang->active, expr, needs_ideal);
}

// Assigns the active lanes. A temporary is used up.
void gang_assign(Gang *gang, VariableId variable, const Column *value);
// Ends the active lanes.
void gang_retire(Gang *gang);

// The active lanes in which a condition is false; false if there are none. Those in which it is
// undefined go to `undefined` instead, which may be NULL.
bool gang_find_failures(Gang *gang, const Require *require, Active *failed, Mask *undefined);
void gang_describe_failure(Gang *gang, Arena *arena, const Require *require, uint32_t lane,
                           const char **message, const char **help);

// Stops some active lanes at the current instruction.
void gang_block(Gang *gang, const Mask *lanes, Wait wait);
// Lets those of `lanes` that wait go on: after their instruction, or at it again.
void gang_wake(Gang *gang, const Mask *lanes, bool retries);
// The lanes that wait for this kind of thing, and for this object.
Mask gang_waiting(const Gang *gang, unsigned kind, const void *object);
// The parked strand that has this lane.
const Strand *gang_strand_of(const Gang *gang, uint32_t lane);
// Makes the active lanes take in those that wait at their instruction.
void gang_absorb(Gang *gang);

bool gang_can_run(const Gang *gang);
// Turns to the group of one of the strands that can run, chosen by a number of any size.
void gang_choose_group(Gang *gang, uint64_t choice);

// At an ACTION_TURN: whether all that steers the active lanes is as it was at an earlier turn.
bool gang_repeats(Gang *gang);
// Whether gang_repeats() has just taken the snapshot that later turns are held against.
static inline bool gang_took_snapshot(const Gang *gang) {
    return gang->watch.taken_at == gang->watch.turns;
}

void gang_forget_turns(Gang *gang);
