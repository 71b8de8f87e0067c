// Small ring pipelines, and a judge of them that shares no code with the simulator.
#pragma once

#include "model/base/text.h"
#include "tests/properties/dice.h"

enum { MAX_WARPS = 3, MAX_LANES = 2, MAX_STEPS = 64, MAX_STAGES = 3, STAGE_BYTES = 16 };
enum { FULL = 0, EMPTY = MAX_STAGES, BARRIER_COUNT = 2 * MAX_STAGES }; // plus the stage

typedef enum StepKind {
    STEP_READ,
    STEP_WRITE,
    STEP_COPY,
    STEP_WAIT,
    STEP_ARRIVE,
    STEP_EXPECT, // arrives, and expects one stage of bytes
    STEP_WARP_SYNC,
    STEP_POST,
    STEP_TAKE,
    STEP_BAR_ARRIVE,
    STEP_BAR_SYNC,
} StepKind;

// What the stages are handed over with.
typedef enum Means { MEANS_MBARRIER, MEANS_SEMAPHORE, MEANS_NAMED_BARRIER, MEANS_COUNT } Means;

typedef struct Step {
    StepKind kind;
    unsigned stage, barrier, parity;
    bool is_elected; // only the warp's first lane takes it
} Step;

// Its lanes all run the steps, each at its own pace.
typedef struct Warp {
    unsigned lanes, step_count;
    Step steps[MAX_STEPS];
} Warp;

typedef struct Pipeline {
    Means means;
    bool copies, elects;
    unsigned warp_count, stages, items;
    unsigned readers; // the arrivals that free a stage
    Warp warps[MAX_WARPS];
} Pipeline;

// A ring as it is usually written, with up to two mistakes.
Pipeline pipeline_make(Dice *dice, Means means);
const char *pipeline_spec(Arena *arena, const Pipeline *pipeline);

// Tries every interleaving. Returns what goes wrong in one of them, or NULL.
const char *pipeline_explore(const Pipeline *pipeline);
