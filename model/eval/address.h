// The addresses that code sees. Buffers lie far apart, so an address names its buffer, and memory
// can hold a pointer as plain bytes.
#pragma once

#include "model/eval/eval.h"

// No shared address within a block reaches this.
enum { SHARED_ADDRESS_LIMIT = 1 << 18 };

// Gives Point.shared_starts. The host code must have run, since it gives the sizes.
const uint32_t *address_lay_out_shared(Arena *arena, const Point *point);
// Where a buffer starts. The null buffer starts at 0.
uint64_t address_of_buffer(const Point *point, BufferId buffer, int64_t rank);
// OP_ADDRESS
Value address_of_pointer(const Point *point, Value pointer);
// OP_POINTER, for the node `expr`. Null is on `own_rank`.
Value address_to_pointer(const Point *point, const Expr *expr, Value address, int64_t own_rank);
