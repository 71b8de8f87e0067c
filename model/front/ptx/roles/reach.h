// Which threads of a block may come to each statement, going by the branches on their index.
#pragma once

#include "model/front/ptx/refine/solver.h"

typedef struct ThreadSet {
    uint32_t lanes[MAX_BLOCK_WARPS];
} ThreadSet;

typedef void ReachVisit(const Stmt *stmt, const ThreadSet *threads, void *context);

// The extents of the block. If only x is open, it is the most that it can be. False if another is.
bool ptx_block_shape(const Draft *draft, const PtxEntry *entry, uint32_t shape[3]);
// Visits each statement, in order.
void ptx_find_reach(Draft *draft, const uint32_t shape[3], ReachVisit *visit, void *context);

// Works out the values that depend only on the thread's index.
typedef struct Walker Walker;
Walker *ptx_start_walker(Draft *draft, const uint32_t shape[3]);
// Whether it is such a value, and the same in all lanes of each warp.
bool ptx_depends_on_warp_alone(Walker *walker, const Expr *expr);
