// The `limits` check: what a target's driver tests before it starts a kernel.
#include "model/launch/limits.h"

#include <string.h>

#include "model/eval/eval.h"
#include "model/launch/formula.h"
#include "model/launch/rules.h"

enum {
    DEFAULT_SHARED_BYTES = 48 * 1024,
    REGISTER_FILE = 65536,
    MAX_REGISTERS = 255,
    REGISTER_UNIT = 8,
    SM_PARTITIONS = 4,
    CLUSTERED_BLOCKS_PER_SM = 8,
};

static const int64_t max_block[3] = {1024, 1024, 64};
static const int64_t max_grid[3] = {INT32_MAX, 65535, 65535};

#define SAY(...) arena_format(rules->builder->arena, __VA_ARGS__)

static const Expr *axes_fit(Rules *rules, const Expr *const extents[3], const int64_t max[3]) {
    const Expr *fit = NULL;
    for (int axis = 0; axis < 3; axis++)
        fit = rule_and(rules, fit, rule_within(rules, extents[axis], 1, max[axis]));
    return fit;
}

const Expr *launch_blocks(Builder *builder, const Launch *launch) {
    Rules *rules = &(Rules){.builder = builder};
    const Expr *const *grid = launch->values + LAUNCH_GRID;
    return rule_select(rules, axes_fit(rules, grid, max_grid), rule_volume(rules, grid),
                       rule_int(rules, 0));
}

const Expr *launch_team_size(Builder *builder, const Launch *launch, Threads threads) {
    Rules *rules = &(Rules){.builder = builder};
    if (threads == THREADS_PADDING)
        return rule_sub(rules, launch_team_size(builder, launch, THREADS_ALL),
                        launch_team_size(builder, launch, THREADS_COMPUTE));
    const Expr *const *extents =
        launch->values + (threads == THREADS_ALL ? LAUNCH_BLOCK : LAUNCH_COMPUTE);
    return rule_select(rules, axes_fit(rules, extents, max_block), rule_volume(rules, extents),
                       rule_int(rules, 0));
}

static const Expr *axis_rules(Rules *rules, const char *name, const Expr *const extents[3],
                              const int64_t max[3], const char *help) {
    const Expr *fit = NULL;
    for (int axis = 0; axis < 3; axis++) {
        const Expr *extent = extents[axis], *limit = rule_int(rules, max[axis]);
        fit =
            rule_and(rules, fit,
                     rule_require(rules, extent->span, rule_le(rules, rule_int(rules, 1), extent),
                                  SAY("%s.%c is {}, and must be at least 1", name, "xyz"[axis]),
                                  "return from the host code when there is nothing to do", extent));
        fit = rule_and(rules, fit,
                       rule_require(rules, extent->span, rule_le(rules, extent, limit),
                                    SAY("%s.%c is {}, past the limit of {}", name, "xyz"[axis]),
                                    help, extent, limit));
    }
    return fit;
}

static void shape_rule(Rules *rules, const char *name, const Expr *const given[3],
                       const Expr *const required[3]) {
    const Expr *same = NULL;
    for (int axis = 0; axis < 3; axis++)
        same = rule_and(rules, same, rule_eq(rules, given[axis], required[axis]));
    rule_require(rules, required[0]->span.source ? required[0]->span : given[0]->span, same,
                 SAY("the %s is ({}, {}, {}), but the kernel requires ({}, {}, {})", name), NULL,
                 given[0], given[1], given[2], required[0], required[1], required[2]);
}

static const Expr *block_rules(Rules rules_here, const Launch *launch) {
    Rules *rules = &rules_here;
    const Expr *const *block = launch->values + LAUNCH_BLOCK;
    rule_assume(rules, axis_rules(rules, "block", block, max_block, NULL));
    const Expr *threads = rule_volume(rules, block), *limit = rule_int(rules, MAX_BLOCK_THREADS);
    rule_assume(rules, rule_require(rules, threads->span, rule_le(rules, threads, limit),
                                    "the block has {} threads, past the limit of {}", NULL, threads,
                                    limit));
    if (launch->launch_bounds)
        rule_require(rules, launch->launch_bounds->span,
                     rule_le(rules, threads, launch->launch_bounds),
                     "the block has {} threads, but the kernel's __launch_bounds__ allows {}", NULL,
                     threads, launch->launch_bounds);
    const Expr *fits = rules->guard;
    if (launch->demands.block[0])
        shape_rule(rules, "block", block, launch->demands.block);
    rule_assume(rules, rule_is_set(rules, launch->values[LAUNCH_HAS_REQUIRED_BLOCK]));
    shape_rule(rules, "block", block, launch->values + LAUNCH_REQUIRED_BLOCK);
    return fits;
}

static const Expr *grid_rules(Rules rules_here, const Launch *launch, const Target *target) {
    Rules *rules = &rules_here;
    const Expr *const *grid = launch->values + LAUNCH_GRID;
    rule_assume(rules, axis_rules(rules, "grid", grid, max_grid,
                                  "cap this axis, and loop over the rest in the kernel"));
    const Expr *blocks = rule_volume(rules, grid), *limit = rule_int(rules, target->grid_total);
    if (target->grid_total)
        rule_require(rules, blocks->span, rule_le(rules, blocks, limit),
                     "the grid has {} blocks in all, past the limit of {}", NULL, blocks, limit);
    return rules->guard;
}

static const Expr *shared_rules(Rules rules_here, const Launch *launch, const Target *target) {
    Rules *rules = &rules_here;
    const Expr *dynamic = launch->values[LAUNCH_SHARED_BYTES];
    const Expr *fixed = launch->values[LAUNCH_STATIC_SHARED_BYTES];
    const Expr *most = rule_int(rules, target->shared_opt_in);
    const Expr *usual = rule_int(rules, DEFAULT_SHARED_BYTES);
    rule_assume(rules,
                rule_require(rules, fixed->span, rule_within(rules, fixed, 0, DEFAULT_SHARED_BYTES),
                             "static shared memory is {} bytes, outside 0 to {}",
                             "make the large arrays dynamic, and opt in", fixed, usual));
    rule_assume(rules,
                rule_require(rules, dynamic->span, rule_le(rules, rule_int(rules, 0), dynamic),
                             "dynamic shared memory is {} bytes", NULL, dynamic));
    rule_assume(
        rules,
        rule_require(rules, dynamic->span, rule_le(rules, dynamic, rule_sub(rules, most, fixed)),
                     "shared memory is {} dynamic and {} static bytes, past the limit of {} in all",
                     NULL, dynamic, fixed, most));
    const Expr *total = rule_add(rules, dynamic, fixed);
    rule_require(
        rules, dynamic->span,
        rule_or(rules, rule_is_set(rules, launch->values[LAUNCH_SHARED_OPT_IN]),
                rule_le(rules, total, usual)),
        "shared memory is {} bytes ({} dynamic, {} static), past the {} allowed without opt-in",
        "opt in whenever dynamic plus static shared memory is above 48 KiB", total, dynamic, fixed,
        usual);
    return rules->guard;
}

static const Expr *warps_of(Rules *rules, const Launch *launch) {
    return rule_ceil_div(rules, rule_volume(rules, launch->values + LAUNCH_BLOCK),
                         rule_int(rules, WARP_SIZE));
}

// Registers go to warps in units of 256, and warps to the SM's four partitions.
static const Expr *register_rules(Rules rules_here, const Launch *launch) {
    Rules *rules = &rules_here;
    const Expr *registers = launch->values[LAUNCH_REGISTERS];
    const Expr *given = rule_is_set(rules, launch->values[LAUNCH_HAS_REGISTERS]);
    rule_assume(rules, given);
    const Expr *legal =
        rule_require(rules, registers->span, rule_within(rules, registers, 1, MAX_REGISTERS),
                     "a thread has {} registers, outside 1 to 255", NULL, registers);
    rule_assume(rules, legal);
    const Expr *lanes =
        rule_mul(rules, rule_round_up(rules, warps_of(rules, launch), SM_PARTITIONS),
                 rule_int(rules, WARP_SIZE));
    const Expr *taken = rule_mul(rules, lanes, rule_round_up(rules, registers, REGISTER_UNIT));
    const Expr *file = rule_int(rules, REGISTER_FILE), *unit = rule_int(rules, REGISTER_UNIT);
    const Expr *fit = rule_require(
        rules, registers->span, rule_le(rules, taken, file),
        "{} threads of {} registers take {} once rounded to the hardware's units, and an SM has {}",
        "this block can have at most {} registers for each thread",
        rule_volume(rules, launch->values + LAUNCH_BLOCK), registers, taken, file,
        rule_mul(rules, rule_div(rules, rule_div(rules, file, lanes), unit), unit));
    return rule_or(rules, rule_not(rules, given), rule_and(rules, legal, fit));
}

static void preferred_cluster_rules(Rules rules_here, const Launch *launch) {
    Rules *rules = &rules_here;
    rule_assume(rules, rule_is_set(rules, launch->values[LAUNCH_HAS_PREFERRED_CLUSTER]));
    for (int axis = 0; axis < 3; axis++) {
        const Expr *preferred = launch->values[LAUNCH_PREFERRED_CLUSTER + axis];
        const Expr *regular = launch->values[LAUNCH_CLUSTER + axis];
        const Expr *grid = launch->values[LAUNCH_GRID + axis];
        const Expr *nested = rule_and(rules, rule_le(rules, rule_int(rules, 1), preferred),
                                      rule_divides(rules, regular, preferred));
        rule_require(
            rules, preferred->span, rule_and(rules, nested, rule_divides(rules, preferred, grid)),
            SAY("preferred_cluster.%c is {}: it must be a multiple of the cluster's {} and "
                "divide the grid's {}",
                "xyz"[axis]),
            NULL, preferred, regular, grid);
    }
}

static const Expr *cluster_rules(Rules rules_here, const Launch *launch, const Target *target) {
    Rules *rules = &rules_here;
    const Expr *const *values = launch->values, *const *cluster = values + LAUNCH_CLUSTER;
    const Expr *given = rule_is_set(rules, values[LAUNCH_HAS_CLUSTER]),
               *absent = rule_not(rules, given);
    rule_require(rules, values[LAUNCH_PREFERRED_CLUSTER]->span,
                 rule_or(rules, given,
                         rule_not(rules, rule_is_set(rules, values[LAUNCH_HAS_PREFERRED_CLUSTER]))),
                 "a preferred cluster needs a regular one", NULL);
    rule_assume(rules, given);
    const Expr *one = rule_int(rules, 1), *sane = NULL;
    for (int axis = 0; axis < 3; axis++)
        sane = rule_and(rules, sane, rule_within(rules, cluster[axis], 1, MAX_BLOCK_THREADS));
    const Expr *size = rule_volume(rules, cluster);
    const Expr *limit = rule_select(rules, rule_is_set(rules, values[LAUNCH_NON_PORTABLE_CLUSTER]),
                                    rule_int(rules, target->non_portable_cluster),
                                    rule_int(rules, target->cluster));
    const Expr *fits =
        target->cluster ? rule_require(rules, cluster[0]->span,
                                       rule_and(rules, sane, rule_le(rules, size, limit)),
                                       "the cluster is ({}, {}, {}), and must have 1 to {} blocks",
                                       NULL, cluster[0], cluster[1], cluster[2], limit)
                        : rule_require(rules, cluster[0]->span,
                                       rule_and(rules, sane, rule_eq(rules, size, one)),
                                       "clusters need sm_90 or later", NULL);
    rule_assume(rules, fits);
    const Expr *declared = launch->demands.max_cluster_blocks;
    if (declared)
        rule_require(rules, cluster[0]->span, rule_le(rules, size, declared),
                     "the cluster has {} blocks, but the kernel allows {}", NULL, size, declared);
    for (int axis = 0; axis < 3; axis++) {
        const Expr *grid = values[LAUNCH_GRID + axis];
        rule_require(rules, grid->span, rule_divides(rules, cluster[axis], grid),
                     SAY("grid.%c is {}, which is no multiple of the cluster's {}", "xyz"[axis]),
                     "round the grid up, and guard the extra blocks", grid, cluster[axis]);
        if (axis > 0)
            rule_require(
                rules, grid->span,
                rule_or(rules,
                        rule_not(rules, rule_is_set(rules, values[LAUNCH_HAS_REQUIRED_BLOCK])),
                        rule_le(rules, rule_mul(rules, grid, cluster[axis]),
                                rule_int(rules, max_grid[axis]))),
                SAY("with a required block, grid.%c ({}) times the cluster's {} must be at "
                    "most 65535",
                    "xyz"[axis]),
                NULL, grid, cluster[axis]);
    }
    preferred_cluster_rules(*rules, launch);
    return rule_or(rules, absent, fits);
}

static const Expr *occupancy(Rules *rules, const Launch *launch, const Target *target) {
    const Expr *const *values = launch->values, *warps = warps_of(rules, launch);
    const Expr *blocks =
        rule_min(rules, rule_int(rules, target->blocks_per_sm),
                 rule_div(rules, rule_int(rules, target->threads_per_sm / WARP_SIZE), warps));

    const Expr *shared = rule_add(
        rules, rule_add(rules, values[LAUNCH_SHARED_BYTES], values[LAUNCH_STATIC_SHARED_BYTES]),
        rule_int(rules, target->shared_reserved));
    const Expr *by_shared = rule_div(rules, rule_int(rules, target->shared_per_sm),
                                     rule_round_up(rules, shared, target->shared_unit));
    blocks =
        rule_select(rules, rule_is_set(rules, shared), rule_min(rules, blocks, by_shared), blocks);

    const Expr *warps_by_registers =
        rule_mul(rules, rule_int(rules, SM_PARTITIONS),
                 rule_div(rules, rule_int(rules, REGISTER_FILE / SM_PARTITIONS / WARP_SIZE),
                          rule_round_up(rules, values[LAUNCH_REGISTERS], REGISTER_UNIT)));
    return rule_select(rules, rule_is_set(rules, values[LAUNCH_HAS_REGISTERS]),
                       rule_min(rules, blocks, rule_div(rules, warps_by_registers, warps)), blocks);
}

static void residency_rules(Rules *rules, const Launch *launch, const Target *target) {
    const Expr *const *values = launch->values;
    const Expr *clustered = rule_is_set(rules, values[LAUNCH_HAS_CLUSTER]);
    const Expr *per_sm = occupancy(rules, launch, target);
    per_sm = rule_select(rules, clustered,
                         rule_min(rules, per_sm, rule_int(rules, CLUSTERED_BLOCKS_PER_SM)), per_sm);
    const Expr *in_large_clusters =
        rule_and(rules, clustered,
                 rule_le(rules, rule_int(rules, 3), rule_volume(rules, values + LAUNCH_CLUSTER)));
    const Expr *sms =
        rule_select(rules, in_large_clusters, rule_int(rules, target->cluster_sm_count),
                    rule_int(rules, target->sm_count));
    const Expr *room = rule_mul(rules, sms, per_sm),
               *blocks = rule_volume(rules, values + LAUNCH_GRID);
    Span span = values[LAUNCH_GRID]->span;
    rule_assume(
        rules,
        rule_require(rules, span,
                     rule_or(rules, rule_not(rules, rule_is_set(rules, values[LAUNCH_COOPERATIVE])),
                             rule_le(rules, blocks, room)),
                     "a cooperative launch has {} blocks, and {} fit at once: {} on each of {} SMs",
                     NULL, blocks, room, per_sm, sms));
    if (launch->waiting_blocks)
        rule_require(rules, span, rule_le(rules, launch->waiting_blocks, room),
                     "{} blocks wait for each other, and {} fit at once: {} on each of {} SMs",
                     NULL, launch->waiting_blocks, room, per_sm, sms);
}

// A kernel that declares a cluster runs in it, whether or not the launch repeats it.
static Launch with_declared_cluster(Rules rules_here, Launch launch) {
    Rules *rules = &rules_here;
    const KernelDemands *demands = &launch.demands;
    const Expr *is_given = rule_is_set(rules, launch.values[LAUNCH_HAS_CLUSTER]);
    if (demands->cluster[0]) {
        rule_assume(rules, is_given);
        shape_rule(rules, "cluster", launch.values + LAUNCH_CLUSTER, demands->cluster);
        memcpy(launch.values + LAUNCH_CLUSTER, demands->cluster, sizeof demands->cluster);
        launch.values[LAUNCH_HAS_CLUSTER] = rule_int(rules, true);
    } else if (demands->needs_cluster) {
        rule_assume(rules, rule_is_set(rules, demands->needs_cluster));
        rule_require(rules, launch.values[LAUNCH_GRID]->span, is_given,
                     "the kernel must be launched with a cluster", "give the launch a `cluster`");
    }
    return launch;
}

void limit_rules(Builder *builder, const Launch *given, const Target *target) {
    Rules all = {builder, CHECK_LIMITS, target->name, NULL};
    const Launch clustered = with_declared_cluster(all, *given), *launch = &clustered;
    const Expr *block_fits = block_rules(all, launch);
    const Expr *grid_fits = grid_rules(all, launch, target);
    if (!target->architecture)
        return;
    const Expr *shared_fits = shared_rules(all, launch, target);
    Rules for_block = all, for_grid = all;
    rule_assume(&for_block, block_fits);
    rule_assume(&for_grid, grid_fits);
    const Expr *registers_fit = register_rules(for_block, launch);
    const Expr *cluster_fits = cluster_rules(for_grid, launch, target);
    if (!target->sm_count)
        return;
    const Expr *earlier[] = {block_fits, grid_fits, shared_fits, registers_fit, cluster_fits};
    for (size_t at = 0; at < COUNT_OF(earlier); at++)
        rule_assume(&all, earlier[at]);
    residency_rules(&all, launch, target);
}

static Launch constant_launch(Rules *rules, const int64_t values[LAUNCH_FIELD_COUNT]) {
    Launch launch = {0};
    for (int field = 0; field < LAUNCH_FIELD_COUNT; field++)
        launch.values[field] = rule_int(rules, values[field]);
    return launch;
}

// With constants for values, every rule that holds folds away.
const char *target_refusal(Arena *arena, const Target *target,
                           const int64_t launch[LAUNCH_FIELD_COUNT]) {
    Block broken = {0};
    Builder builder = {.arena = arena, .block = &broken};
    Launch constants = constant_launch(&(Rules){.builder = &builder}, launch);
    limit_rules(&builder, &constants, target);
    if (!broken.count)
        return NULL;
    const Require *rule = &broken.items[0]->require;
    Wide *values = arena_array(arena, Wide, rule->values.count);
    for (size_t at = 0; at < rule->values.count; at++)
        values[at] = (int64_t)rule->values.items[at]->bits;
    const char *message, *help;
    require_describe(arena, rule, values, &message, &help);
    return message;
}

int64_t target_occupancy(const Target *target, const int64_t launch[LAUNCH_FIELD_COUNT]) {
    Builder builder = {.arena = arena_new()};
    Rules rules = {.builder = &builder};
    Launch constants = constant_launch(&rules, launch);
    int64_t blocks = 0;
    expr_is_number(occupancy(&rules, &constants, target), &blocks);
    arena_free(builder.arena);
    return blocks;
}
