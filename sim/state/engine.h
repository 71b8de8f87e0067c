// The state of one run, in parts. The folders that change it build on each other in this order:
// state, explain, memory, sync, engine.
#pragma once

#include "sim/findings.h"
#include "sim/hooks.h"
#include "sim/state/kernel.h"
#include "sim/state/mode.h"
#include "sim/state/team.h"

enum { RECENT_TICKS = 512 };

// What is happening now.
typedef struct Present {
    ResidentTeam *team; // the one that runs, or NULL
    const Instruction *instruction;
    const Accessor *mover;  // whose transfer is under way, or NULL
    bool needs_proxy_fence; // threads are firmly ordered before `mover` only by one
    Time time;
    const Stmt *recent[RECENT_TICKS]; // a ring, by time
} Present;

// Who is resident, and who can run.
typedef struct RunQueue {
    ARRAY(Cta *) residents;
    ARRAY(ResidentTeam *) ready;
    size_t next_ready;
    uint64_t ended_count; // blocks
    uint64_t random_count;
    uint64_t changes; // counts the events that could end a spin loop
    bool has_spinners;
} RunQueue;

typedef enum Stop {
    STOP_NONE,
    STOP_DEADLOCK,
    STOP_STEPS,
    STOP_CANCELLED,
    STOP_MEMORY,
    STOP_ERROR,
    STOP_ABANDONED, // a short cut of a speculative run has failed
} Stop;

// What ends a run early.
typedef struct Budget {
    int64_t room;                    // bytes that may still be taken
    uint64_t slice_start, next_poll; // in the machine's steps
    bool is_broken; // a thread has broken `overflow` or `bounds`, so its loops may have gone wild
    Stop stop;
    const char *stop_reason;
} Budget;

// What other schedules might change.
typedef struct ScheduleDependence {
    const char *reason; // why `race` and `deadlock` may not hold for all of them, or NULL
    Span span;
    ARRAY(ElementRef) contended; // semaphores at which the schedule decides which post a wait takes
    Span contended_span;
    ARRAY(EarlyWait) early_waits;
    const Finding *early_pass; // the first wait that passed before the phase that it is meant for
} ScheduleDependence;

// An atomic that is done only once all host threads have ended, in the order of the blocks.
typedef struct DeferredAtomic {
    uint32_t block;
    BufferId buffer;
    const Stmt *stmt;
    int64_t offset;
    uint64_t value, expected;
} DeferredAtomic;

// What is learnt about a buffer as the run goes, on all ranks and in all blocks.
typedef struct BufferState {
    bool has_racing_atomics;
    bool depends_on_order;       // of its strong accesses
    bool has_telling_atomic;     // one whose result is used, or that does not commute
    const Stmt *steering_atomic; // one whose result has a say in a branch
    bool has_note[CONFLICT_COUNT], has_proxy_note, has_copy_proxy_note;
} BufferState;

// How far the accesses of one `bounds` finding have left their buffer, in bytes.
typedef struct Overrun {
    Finding *finding;
    const MemoryAccess *access;
    BufferId buffer;
    Wide before, after;
} Overrun;

// The latest time that a load, or a shuffle if there is no `memory`, found no value.
typedef struct UndefinedLoad {
    const Stmt *stmt; // NULL if it never has
    const Memory *memory;
    int64_t byte;
} UndefinedLoad;

typedef struct MemorySystem {
    ARRAY(Overrun) overruns;
    UndefinedLoad *undefined_loads; // by statement
    Finding **undefined_uses;       // by statement: where its uses of undefined values are counted
    Allocation *globals;            // as SimRun.memories
    bool has_lent_fences;           // a barrier has passed one on to other threads
    BufferState *buffers;           // by buffer
    ARRAY(DeferredAtomic) deferred;
    ARRAY(TransferPlace) places;
    uint8_t *scratch;
    size_t scratch_size;
} MemorySystem;

// Each of these is private to one file.
typedef struct Timeline Timeline;
typedef struct BlockPool BlockPool;
typedef struct PendingWork PendingWork;
typedef struct Semaphores Semaphores;
typedef struct GridBarriers GridBarriers;
typedef struct StrongRecords StrongRecords;

struct Engine {
    SimRun *run;
    Arena *arena;
    RunMode mode;
    KernelCode kernel;
    Grid grid;
    Machine machine;
    Present now;
    RunQueue queue;
    Budget budget;
    ScheduleDependence dependence;
    MemorySystem memory;
    BlockPool *blocks;
    PendingWork *pending;
    Semaphores *semaphores;
    GridBarriers *grid_barriers;
    StrongRecords *strong;       // NULL until it is needed
    Timeline *timeline;          // NULL unless it is kept
    ARRAY(Clock **) held_clocks; // to drop at the end
};

// budget.c

Budget budget_new(void);
void engine_stop(Engine *engine, Stop stop, const char *reason);
// Stops the run if it is out of steps, memory or time.
void engine_poll(Engine *engine);
void engine_poll_time(Engine *engine);
// Zeroed memory of a size that the user chose. NULL, with the run stopped, if there is too little.
void *engine_take(Engine *engine, uint64_t count, uint64_t size);

// run_queue.c

void team_make_ready(Engine *engine, ResidentTeam *team);
// The next team to run, or NULL if none can.
ResidentTeam *team_take_ready(Engine *engine);
// As simt_block() and simt_wake().
void team_block(Engine *engine, ResidentTeam *team, const Mask *lanes, Wait wait);
void team_wake(Engine *engine, ResidentTeam *team, const Mask *lanes, bool retries);

// Keeps the first reason.
static inline void engine_note_dependence(Engine *engine, Span span, const char *reason) {
    if (!engine->dependence.reason) {
        engine->dependence.reason = reason;
        engine->dependence.span = span;
    }
}

// Has the clock dropped when the engine closes.
static inline void engine_hold(Engine *engine, Clock **clock) {
    array_push(engine->arena, &engine->held_clocks, clock);
}

static inline Allocation *engine_allocation(const Engine *engine, BufferId buffer, uint32_t rank) {
    return &engine->memory.globals[rank * engine->run->spec->buffers.count + buffer];
}

// Which of the cluster's blocks an agent belongs to, or -1.
static inline int cluster_place(const Engine *engine, const Cluster *cluster, Agent agent) {
    for (uint32_t i = 0; i < engine->grid.cluster_blocks; i++)
        if (agent - cluster->blocks[i]->first < engine->grid.block_agents)
            return (int)i;
    return -1;
}

static inline Time engine_tick(Engine *engine, const Stmt *stmt) {
    engine->now.recent[++engine->now.time % RECENT_TICKS] = stmt;
    return engine->now.time;
}

// NULL if that was too long ago.
static inline const Stmt *engine_stmt_at(const Engine *engine, Time time) {
    return engine->now.time - time < RECENT_TICKS ? engine->now.recent[time % RECENT_TICKS] : NULL;
}

// A number that only the schedule decides.
static inline uint64_t engine_random(Engine *engine) {
    return random_bits(engine->mode.schedule, engine->queue.random_count++);
}

// The team as it stands at the current statement. Any synchronization makes this stale.
static inline Accessor team_accessor(const Engine *engine, const ResidentTeam *team) {
    const TeamClocks *clocks = &team->clocks;
    return (Accessor){clocks->first, clocks->size, engine->now.time, engine->now.instruction->stmt,
                      clocks->items, clocks->count};
}
