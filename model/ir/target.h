// What each architecture and device allows a launch.
#pragma once

#include <stdint.h>

#include "model/base/arena.h"

// The same on every target.
enum {
    WARP_SIZE = 32,
    WARP_GROUP_WARPS = 4,
    WARP_GROUP_THREADS = WARP_GROUP_WARPS * WARP_SIZE,
    MAX_BLOCK_THREADS = 1024,
    MAX_BLOCK_WARPS = MAX_BLOCK_THREADS / WARP_SIZE,
};

typedef struct Target {
    const char *name;
    const char *evidence; // which of its figures are measured, and which documented
    int architecture;     // 90 for sm_90; 0 for limits that belong to no hardware
    int sm_count;         // 0 unless it is a device
    int threads_per_sm, blocks_per_sm;
    int shared_per_sm, shared_opt_in, shared_reserved, shared_unit; // bytes
    int cluster, non_portable_cluster;                              // blocks; 0 for no clusters
    int cluster_sm_count; // the SMs that clusters of more than two can count on
    int64_t grid_total;   // blocks; 0 for no limit
} Target;

size_t target_count(void);
const Target *target_at(size_t index);
const Target *target_find(const char *name); // or NULL

// X(feature, name, the first architecture that has it). What the subset can ask for and older
// targets lack. For a compiled kernel, the compiler says so.
#define TARGET_FEATURES(X)                                                                         \
    X(FEATURE_BF16_ATOMIC, "an atomic on bf16", 80)                                                \
    X(FEATURE_MBARRIER, "mbarrier", 80)                                                            \
    X(FEATURE_MBARRIER_BYTES, "mbarrier.expect_tx", 90)                                            \
    X(FEATURE_MBARRIER_TRY_WAIT, "mbarrier.try_wait", 90)                                          \
    X(FEATURE_BULK_COPY, "cp.async.bulk", 90)                                                      \
    X(FEATURE_SET_REGISTERS, "setmaxnreg", 90)

typedef enum Feature {
#define X(feature, name, architecture) feature,
    TARGET_FEATURES(X)
#undef X
        FEATURE_COUNT
} Feature;

// "cp.async.bulk needs sm_90 or later", or NULL if the target has the feature. A target that is
// no hardware lacks nothing.
const char *target_lacks(const Target *target, Feature feature);

// The numbers that make up a launch. A field of three is x, y and z.
typedef enum LaunchField {
    LAUNCH_GRID,
    LAUNCH_BLOCK = LAUNCH_GRID + 3,
    LAUNCH_COMPUTE = LAUNCH_BLOCK + 3,
    LAUNCH_CLUSTER = LAUNCH_COMPUTE + 3,
    LAUNCH_PREFERRED_CLUSTER = LAUNCH_CLUSTER + 3,
    LAUNCH_REQUIRED_BLOCK = LAUNCH_PREFERRED_CLUSTER + 3,
    LAUNCH_SHARED_BYTES = LAUNCH_REQUIRED_BLOCK + 3,
    LAUNCH_STATIC_SHARED_BYTES, // the kernel's __shared__ arrays included
    LAUNCH_REGISTERS,
    LAUNCH_HAS_CLUSTER, // from here on, each is 0 or 1
    LAUNCH_HAS_PREFERRED_CLUSTER,
    LAUNCH_HAS_REQUIRED_BLOCK,
    LAUNCH_HAS_REGISTERS,
    LAUNCH_SHARED_OPT_IN,
    LAUNCH_NON_PORTABLE_CLUSTER,
    LAUNCH_COOPERATIVE,
    LAUNCH_DEPENDENT,
    LAUNCH_FIELD_COUNT
} LaunchField;
