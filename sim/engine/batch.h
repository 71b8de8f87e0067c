// What loads, stores and atomics share: each lane has its own address.
#pragma once

#include "sim/engine/memory.h"

// One statement's accesses.
typedef struct Batch {
    Engine *engine;
    Squad *squad;
    const Stmt *stmt;
    Crew crew;
    Sight sight;
    Reach reach;
    Type type;
    unsigned element, width; // the bytes of an element, and how many a lane takes
    const uint64_t *offsets; // by lane
    bool is_in_a_row;        // those of the lanes that are being served
    Column *results[MAX_VECTOR_WIDTH];
    const Column *values[MAX_VECTOR_WIDTH];
    bool has_undefined_values;
    const uint64_t *bits[MAX_VECTOR_WIDTH]; // of the values
    const uint8_t *packed;                  // by lane: the bytes to store
    const Mask *counted;                    // NULL if all reads count
} Batch;

// Neighbouring lanes whose addresses are good, and lie in one area.
typedef void Serve(Batch *batch, Area *area, Stretch lanes);

static inline Visit batch_next_visit(const Batch *batch, Stretch lanes) {
    int64_t size = batch->reach.bytes, first = (int64_t)batch->offsets[lanes.first];
    if (!batch->is_in_a_row)
        return visit_of_lanes(batch->offsets, lanes, (unsigned)size, batch->sight.use);
    return (Visit){
        {first, first + size * (lanes.end - lanes.first)}, lanes, (uint32_t)size, .origin = first};
}

// The engine, squad, statement, type and width are already set.
void batch_open(Batch *batch, const Address *address, Use use);
void batch_open_results(Batch *batch);
// Checks the active lanes' addresses, and serves the good ones. The others get results of 0.
void batch_serve(Batch *batch, Serve *serve);
// What all lanes got from one address is kept as one value.
void batch_assign(const Batch *batch, VariableId variable, Column *result);

// Where the lanes' bytes lie in a local array: sets one position for each.
void batch_find_positions(const Batch *batch, const Area *area, Stretch lanes, uint64_t *positions);
// Marks those of a lane's results that the bytes at this position leave undefined. Returns whether
// there are any.
bool batch_note_undefined(const Batch *batch, const Area *area, uint32_t lane, int64_t at);
// Shared and local memory keep a value undefined; global memory must not get one.
void batch_store_undefined(const Batch *batch, Area *area, Stretch lanes);
void batch_watch_write(Batch *batch, Area *area, const Visit *visit);
