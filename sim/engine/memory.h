// The statements that touch memory, and the checks on each access.
#pragma once

#include "sim/engine/engine.h"
#include "sim/explain/explain.h"

// areas.c

// An estimate of what watching the global buffers takes.
uint64_t areas_estimate(const SimRun *run);
void area_open_global(Engine *engine, Area *area, Memory *memory);
// A shared or local buffer; each copy lies `memory->size` bytes after the one before.
void area_open_private(Engine *engine, Area *area, BufferId id, uint32_t copies);
void area_reset_private(Area *area, uint32_t rank, uint32_t copies);
void area_close(Area *area);
// The first of these bytes that holds no value, or `bytes.end`.
int64_t area_find_undefined(const Area *area, Range bytes);
bool area_is_all_defined(Area *area); // for shared memory
// After a barrier over the whole block, what its threads did to shared memory can race no more.
void areas_pass_barrier(const Engine *engine, const Cta *block);

// usage.c

static inline bool usage_forbids_repeats(Usage usage) {
    return usage == USAGE_ONCE || usage == USAGE_AT_MOST_ONCE;
}

void area_begin_launch(Engine *engine, Area *area, uint32_t launch);
// Reports an access that `write: never` or a region forbids.
void area_check_writable(Engine *engine, const Area *area, const Crew *crew, const Visit *visit);
// Counts an access toward `read` or `write`.
void area_count(Engine *engine, Area *area, const Crew *crew, const Visit *visit, bool writes);
// At the end of a launch, reports what breaks `coverage` and `overlap`.
void area_judge(Engine *engine, Area *area);

// The lane that has a byte of a visit.
static inline uint32_t visit_lane(const Visit *visit, int64_t byte) {
    uint32_t lanes = visit->lanes.end - visit->lanes.first;
    return visit->lanes.first +
           (visit->piece ? (uint32_t)((byte - visit->origin) / visit->piece % lanes) : 0);
}

// address.c

// What an access needs of its address.
typedef struct Reach {
    const Expr *pointer;
    int64_t bytes;
    unsigned align;
    const char *verb; // "reads"
} Reach;

// Where a pointer leads for this squad; NULL if its rank does not exist or may not be reached.
Area *squad_area(const Engine *engine, const Squad *squad, const Value *pointer);
// Reports what is wrong with one lane's address. NULL if the access cannot be made.
Area *check_address(Engine *engine, const Reach *reach, Value pointer, uint32_t lane);
// A count or another number of a statement. False, with a finding, if it is undefined.
bool check_number(Engine *engine, const Expr *expr, Value number, uint32_t lane);

// loads.c, stores.c and atomics.c

void run_load(Engine *engine, Squad *squad, const Stmt *stmt);
void run_store(Engine *engine, Squad *squad, const Stmt *stmt);
void run_atomic(Engine *engine, Squad *squad, const Stmt *stmt);
// Returns the old value.
uint64_t memory_update(const Memory *memory, const Atomic *atomic, int64_t offset, uint64_t value);

// team.c and moves.c

void run_team(Engine *engine, Squad *squad, const Stmt *stmt);
// Checks and does a transfer, unless it must wait for packets. `block` has its shared memory.
TransferOutcome move_data(Engine *engine, const Cta *block, const Crew *crew,
                          const Transfer *transfer);
