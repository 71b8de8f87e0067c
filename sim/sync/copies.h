// A copy by the bulk unit or by cp.async, with its arguments worked out.
#pragma once

#include "sim/sync/sync.h"

// As TensorBox. strides[0] is the size of an element.
typedef struct BoxShape {
    unsigned dimensions, swizzle;
    int64_t sizes[MAX_TENSOR_DIMENSIONS], strides[MAX_TENSOR_DIMENSIONS];
    int64_t box[MAX_TENSOR_DIMENSIONS], coordinates[MAX_TENSOR_DIMENSIONS];
} BoxShape;

typedef struct CopyEnd {
    Allocation *allocation; // NULL if it cannot be reached
    int64_t offset;
} CopyEnd;

typedef struct ResolvedCopy {
    CopyEnd source, destination;
    int64_t bytes, source_bytes;
    Mbarrier *barrier; // or NULL
    bool counts_reads; // of a multicast, only the first block's copy does
    // A local source is read when the copy is issued: its bytes, and then which are undefined.
    uint8_t held[2][TEAM_PIECE_BYTES];
    BoxShape shape; // only with a TensorBox
} ResolvedCopy;

// Reports a coordinate that is undefined.
void box_resolve(Engine *engine, const TensorBox *box, uint32_t lane, BoxShape *shape);
// Checks the address of the tensor, and that its elements in the box lie in their buffer.
CopyEnd box_locate(Engine *engine, const MemoryAccess *access, Value pointer, uint32_t lane,
                   const BoxShape *shape);
// `bytes` and `undefined` are room for a whole box.
void box_load(Engine *engine, const AsyncWork *work, const ResolvedCopy *copy, uint8_t *bytes,
              uint8_t *undefined);
void box_store(Engine *engine, const AsyncWork *work, const ResolvedCopy *copy, uint8_t *bytes,
               uint8_t *undefined);
