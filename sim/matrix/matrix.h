// Tensor-core instructions: mma.sync, and wgmma with its groups.
#pragma once

#include "sim/sync/async.h"

// A matrix as encodings, row-major, and which of its lines along k hold an undefined value.
typedef struct Factor {
    uint32_t *elements;
    bool *is_undefined; // by row of a, or by column of b
} Factor;

// products.c

void run_matrix_product(Engine *engine, ResidentTeam *team, const Stmt *stmt);
// Leaves active only the lanes whose whole warp or warpgroup has come. False if there are none.
bool matrix_gather(ResidentTeam *team, unsigned threads);

// descriptors.c

// A factor in shared memory, with its descriptor worked out.
typedef struct SharedTile {
    Allocation *allocation; // NULL if it is in registers, or cannot be read
    uint64_t descriptor;
    int64_t origin; // the offset in its buffer of address 0
} SharedTile;

// For the warpgroup that starts at `lane`.
SharedTile shared_tile_find(Engine *engine, ResidentTeam *team, const Stmt *stmt, MatrixRole role,
                            uint32_t lane);
// Checks for races the read of some rows of a, or columns of b.
void shared_tile_watch(Engine *engine, const Accessor *reader, MatrixRole role,
                       const SharedTile *tile, Range lines);
void shared_tile_read(Engine *engine, const Stmt *stmt, MatrixRole role, const SharedTile *tile,
                      Factor *factor);

// groups.c

// One wgmma of one warpgroup, from its issue to the wait that covers it.
typedef struct IssuedProduct {
    const Stmt *stmt;
    Time time;
    uint64_t group; // how many were committed before it
    // What it takes to work it out again. These are set only under a schedule that reads late.
    SharedTile tiles[2];
    uint32_t *a;
    uint32_t *c, *d; // as matrices
} IssuedProduct;

void matrix_issue(Engine *engine, ResidentTeam *team, uint32_t lane, IssuedProduct product);
// wgmma.commit_group and wgmma.wait_group.
void run_matrix_group(Engine *engine, ResidentTeam *team, const Stmt *stmt);
// Forgets what a team that has ended left in flight.
void matrix_groups_clear(ResidentTeam *team);

// late_reads.c

// Whether this schedule has a wgmma read its shared factors only when it is waited for.
bool matrix_reads_late(const Engine *engine);
// Works the first of `count` products out again, and hands the new result on to whoever has the
// old.
void matrix_read_late(Engine *engine, ResidentTeam *team, uint32_t lane, IssuedProduct *products,
                      size_t count);
void matrix_release(IssuedProduct *product);

// fragments.c

typedef struct FragmentLayout {
    const MatrixForm *form;
    MatrixRole role;
    unsigned threads;
    uint32_t offsets[WARP_GROUP_THREADS]; // how far a thread's elements lie from those of thread 0
} FragmentLayout;

FragmentLayout fragment_layout(const MatrixForm *form, MatrixRole role);
// Register `index` of the threads from `lane` on. `undefined` has a flag for each element of the
// matrix, and starts clear.
void fragments_collect(const FragmentLayout *layout, const Column *column, unsigned index,
                       uint32_t lane, uint32_t *matrix, bool *undefined);
// The reverse, for the accumulator. `undefined` may be NULL.
void fragments_deal(const FragmentLayout *layout, const uint32_t *matrix, const bool *undefined,
                    unsigned index, uint32_t lane, Column *column);
