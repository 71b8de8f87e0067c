// The statements that touch memory, and the checks on each access.
#pragma once

#include "sim/explain/explain.h"

// allocations.c

// Room that lasts until the next call.
uint8_t *memory_scratch(MemorySystem *memory, size_t size);
// An estimate of what watching the global buffers takes.
uint64_t allocations_estimate(const SimRun *run);
void allocation_open_global(Engine *engine, Allocation *allocation, Memory *memory);
// A shared or local buffer; each copy lies `memory->size` bytes after the one before.
void allocation_open_private(Engine *engine, Allocation *allocation, BufferId id, uint32_t copies);
void allocation_reset_private(Allocation *allocation, uint32_t rank, uint32_t copies);
void allocation_close(Allocation *allocation);
// The first of these bytes that holds no value, or `bytes.end`.
int64_t allocation_find_undefined(const Allocation *allocation, Range bytes);
bool allocation_is_all_defined(Allocation *allocation); // for shared memory
// After a barrier over the whole block, what its threads did to shared memory can race no more.
void allocations_pass_barrier(const Engine *engine, const Cta *block);

// usage.c

static inline bool usage_forbids_repeats(Usage usage) {
    return usage == USAGE_ONCE || usage == USAGE_AT_MOST_ONCE;
}

void allocation_begin_launch(Engine *engine, Allocation *allocation, uint32_t launch);
// Reports an access that `write: never` or a region forbids.
void allocation_check_writable(Engine *engine, const Allocation *allocation,
                               const Accessor *accessor, const LaneAccess *access);
// Counts an access toward `read` or `write`.
void allocation_count(Engine *engine, Allocation *allocation, const Accessor *accessor,
                      const LaneAccess *access, bool writes);
// At the end of a launch, reports what breaks `coverage` and `overlap`.
void allocation_judge(Engine *engine, Allocation *allocation);

// Defined beside the mbarriers, whose state it needs.
void run_write_over_mbarriers(SimRun *run, const Allocation *allocation, const Accessor *accessor,
                              const LaneAccess *access);

// Before a write: it may hit the bytes of an mbarrier that is in use.
static inline void allocation_watch_mbarriers(const Engine *engine, const Allocation *allocation,
                                              const Accessor *accessor, const LaneAccess *access) {
    if (access->bytes.first < allocation->mbarrier_bytes.end &&
        access->bytes.end > allocation->mbarrier_bytes.first)
        run_write_over_mbarriers(engine->run, allocation, accessor, access);
}

// The lane that has a byte of an access.
static inline uint32_t access_lane(const LaneAccess *access, int64_t byte) {
    uint32_t lanes = access->lanes.end - access->lanes.first;
    return access->lanes.first +
           (access->piece ? (uint32_t)((byte - access->origin) / access->piece % lanes) : 0);
}

// address.c

// An access of a statement, with its size worked out.
typedef struct AddressOperand {
    const MemoryAccess *access;
    int64_t bytes;
} AddressOperand;

// Where a pointer leads for this team; NULL if its rank does not exist or may not be reached.
Allocation *team_allocation(const Engine *engine, const ResidentTeam *team, const Value *pointer);
// Reports what is wrong with one lane's address. NULL if the access cannot be made.
Allocation *check_address(Engine *engine, const AddressOperand *operand, Value pointer,
                          uint32_t lane);
// As check_address(), for a range that is moved as far as it lies inside its buffer. Sets the
// place's memory and offset, and returns how many bytes that is.
int64_t check_range(Engine *engine, const AddressOperand *operand, Value pointer, uint32_t lane,
                    TransferPlace *place);
// A count or another number of a statement. False, with a finding, if it is undefined.
bool check_number(Engine *engine, const Expr *expr, Value number, uint32_t lane);

// loads.c, stores.c and atomics.c

void run_load(Engine *engine, ResidentTeam *team, const Stmt *stmt);
void run_store(Engine *engine, ResidentTeam *team, const Stmt *stmt);
void run_atomic(Engine *engine, ResidentTeam *team, const Stmt *stmt);
void run_fence(Engine *engine, ResidentTeam *team, const Stmt *stmt);
// These lanes of a block's teams meet at a barrier, after which each can use the others' fences.
void fences_meet(Engine *engine, const Cta *block, const Mask lanes[]);
// Adds to a clock what these lanes' fences have released to their cluster.
void fences_release_to_cluster(Engine *engine, const ResidentTeam *team, const Mask *lanes,
                               Clock **into);
// Leaves a clock for each lane's next fence that acquires from its cluster.
void fences_defer_from_cluster(Engine *engine, ResidentTeam *team, const Mask *lanes, Clock *clock);
// Returns the old value.
uint64_t memory_update(const Memory *memory, const Atomic *atomic, int64_t offset, uint64_t value,
                       uint64_t expected);

// team_operation.c and moves.c

void run_team(Engine *engine, ResidentTeam *team, const Stmt *stmt);
// Checks and does a transfer, unless it must wait for packets.
TransferOutcome move_data(Engine *engine, const Accessor *accessor, const Transfer *transfer);

// lifetime.c

// Notes an access to a block's shared memory by agents other than its own threads.
void lifetime_check(Engine *engine, const Allocation *allocation, const Accessor *accessor,
                    LaneRange lanes);

// For lanes of the team that runs.
static inline void lifetime_check_lanes(Engine *engine, const Allocation *allocation,
                                        LaneRange lanes) {
    if (allocation->block && allocation->block != engine->now.team->block) {
        Accessor accessor = team_accessor(engine, engine->now.team);
        lifetime_check(engine, allocation, &accessor, lanes);
    }
}

// Before the active lanes end.
void lifetime_end_threads(const ResidentTeam *team);
void lifetime_end_block(Engine *engine, Cta *block);

// probe.c

// Notes who writes the elements that the mode's probe asks about.
void probe_write(const Engine *engine, const Allocation *allocation, const Accessor *accessor,
                 const LaneAccess *access);
