// The launch's rules, lowered into named conditions that every engine reads alike.
#pragma once

#include "model/ir/build.h"

// What a kernel's own declaration demands of its launch. Each is NULL where it demands nothing.
typedef struct KernelDemands {
    const Expr *block[3];           // __block_size__, .reqntid
    const Expr *cluster[3];         // __cluster_dims__, .reqnctapercluster
    const Expr *max_cluster_blocks; // the third of __launch_bounds__, .maxclusterrank
    const Expr *needs_cluster;      // not 0 for .explicitcluster
} KernelDemands;

// Each value is an int64_t constant or host variable.
typedef struct Launch {
    const Expr *values[LAUNCH_FIELD_COUNT];
    int pad_axis;
    const Expr *ranks;
    const Expr *waiting_blocks; // how many blocks wait for each other, or NULL
    const Expr *launch_bounds;  // the kernel's __launch_bounds__, or NULL
    KernelDemands demands;
} Launch;

// A role's values, likewise. `rank` and `registers` may be NULL.
typedef struct RoleValues {
    const char *name;
    Span span;
    Threads threads;
    bool is_whole_grid;
    const Expr *rank, *first_block, *block_count, *registers;
} RoleValues;

typedef struct Padding {
    const Expr *threads, *multiple_of; // one is NULL
} Padding;

void limit_rules(Builder *builder, const Launch *given, const Target *target);
// Requires the target to have each instruction that the roles use.
void instruction_rules(Builder *builder, const Spec *spec, const Target *target);
// Requires the padding to be whole rows, and returns the padded extent.
const Expr *padded_extent(Builder *builder, const Launch *launch, Padding padding, Span span);
void padding_rules(Builder *builder, const Launch *launch, const Expr *const padded[3]);
// False if too many pairs of roles might overlap.
bool role_rules(Builder *builder, const Launch *launch, const RoleValues *roles, size_t count);

// These are 0 for a grid or block that no target takes.
const Expr *launch_blocks(Builder *builder, const Launch *launch);
const Expr *launch_team_size(Builder *builder, const Launch *launch, Threads threads);
