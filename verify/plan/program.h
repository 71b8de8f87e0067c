// What each block does in each launch, as the trace of a symbolic execution shows it.
#pragma once

#include "verify/plan/ranges.h"

#define ALL_LANES UINT32_MAX

// One operand of a transfer.
typedef struct PlanAccess {
    uint32_t memory; // a buffer on a rank; see program_memory()
    const ByteRange *range;
    bool writes;
    unsigned packet_bytes; // or 0 for plain data
    unsigned stride;       // the bytes that fall to a thread at a time; 0 unless a team has them
} PlanAccess;

typedef enum ActionKind {
    ACTION_TRANSFER,
    ACTION_BLOCK_BARRIER,
    ACTION_GRID_BARRIER,
    ACTION_POST,
    ACTION_WAIT,
    ACTION_QUEUED_COPY,
    ACTION_QUEUED_POST,
    ACTION_FLUSH,
} ActionKind;

// A semaphore, a queue, or one id of blocks_sync on one rank.
typedef struct SyncPoint {
    uint32_t id;  // its place in Programs.points
    Wide initial; // a semaphore's value
} SyncPoint;

typedef struct Action {
    const Step *step;
    ActionKind kind;
    uint32_t lane;       // the one thread that runs it, or ALL_LANES
    const Formula *runs; // over the params
    const Term *count;   // of the iterations of the loop around it, if it runs; or NULL
    const SyncPoint *point, *queue;
    Wide teams;                 // that meet at a grid barrier
    ARRAY(PlanAccess) accesses; // reads come first
} Action;

static inline bool action_is_barrier(const Action *action) {
    return action->kind == ACTION_BLOCK_BARRIER || action->kind == ACTION_GRID_BARRIER;
}

typedef struct Program {
    const Role *role;
    uint32_t rank, launch, threads;
    ARRAY(Action) actions;
} Program;

typedef struct Programs {
    Execution *execution;
    Logic *logic;
    uint32_t ranks;
    ARRAY(Program) items; // launch by launch
    ARRAY(SyncPoint *) points;
    RangeSet ranges;
    const ByteRange *everything; // what the host touches of a buffer
    const char *refusal;         // why the kernel cannot be followed, or NULL
} Programs;

Programs *programs_read(Execution *execution, unsigned traced_launches);

static inline uint32_t program_memory(const Spec *spec, uint32_t rank, BufferId buffer) {
    return rank * (uint32_t)spec->buffers.count + buffer;
}

// "rank 0, block 1, op 3 (put)", or "the `team` at line 12".
const char *step_title(Arena *arena, const Step *step);
