// What loads, stores and atomics share: each lane has its own address.
#pragma once

#include "sim/memory/memory.h"

// One statement's accesses.
typedef struct MemoryOp {
    Engine *engine;
    ResidentTeam *team;
    const Stmt *stmt;
    Accessor accessor;
    AccessContext context;
    AddressOperand operand;
    Type type;
    unsigned element, width; // the bytes of an element, and how many a lane takes
    const uint64_t *offsets; // by lane
    bool is_in_a_row;        // those of the lanes that are being served
    bool has_results;
    Column *results[MAX_VECTOR_WIDTH];
    const Expr *const *value_exprs;
    const Column *values[MAX_VECTOR_WIDTH];
    bool has_undefined_values;
    const uint64_t *bits[MAX_VECTOR_WIDTH]; // of the values
    const uint8_t *packed;                  // by lane: the bytes to store
    const Mask *counted;                    // NULL if all reads count
    const Mask *used;                       // NULL if all reads can race
} MemoryOp;

// Neighbouring lanes whose addresses are good, and lie in one allocation.
typedef void ServeLanes(MemoryOp *op, Allocation *allocation, LaneRange lanes);

static inline LaneAccess memory_op_next_access(const MemoryOp *op, LaneRange lanes) {
    int64_t size = op->operand.bytes, first = (int64_t)op->offsets[lanes.first];
    if (!op->is_in_a_row)
        return access_of_lanes(op->offsets, lanes, (unsigned)size, op->context.use);
    return (LaneAccess){
        {first, first + size * (lanes.end - lanes.first)}, lanes, (uint32_t)size, .origin = first};
}

void memory_op_open(MemoryOp *op, Engine *engine, ResidentTeam *team, const Stmt *stmt);
void memory_op_open_results(MemoryOp *op);
// Checks the active lanes' addresses, and serves the good ones. The others get results of 0.
void memory_op_serve(MemoryOp *op, ServeLanes *serve);

// Where the lanes' bytes lie in a local array: sets one position for each.
void memory_op_find_positions(const MemoryOp *op, const Allocation *allocation, LaneRange lanes,
                              uint64_t *positions);
// Marks those of a lane's results that the bytes at this position leave undefined. Returns whether
// there are any.
bool memory_op_note_undefined(const MemoryOp *op, const Allocation *allocation, uint32_t lane,
                              int64_t at);
// Shared and local memory keep a value undefined; global memory must not get one.
void memory_op_store_undefined(const MemoryOp *op, Allocation *allocation, LaneRange lanes);
void memory_op_watch_write(MemoryOp *op, Allocation *allocation, const LaneAccess *access);

// Whether the access takes part in the memory model.
static inline bool memory_op_is_strong(const MemoryOp *op, const Allocation *allocation) {
    return op->engine->run->uses[allocation->memory->id].is_ordered &&
           op->operand.access->order != MEMORY_WEAK;
}

// Releases and acquires for one lane, once its access is made. It `observes` if it is a load, or an
// atomic whose result steers.
void strong_access(MemoryOp *op, Allocation *allocation, uint32_t lane, bool observes);
