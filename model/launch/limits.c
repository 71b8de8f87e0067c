// The `limits` check: what a target's driver tests before it starts a kernel.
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
        fit = both(rules, fit, within(rules, extents[axis], 1, max[axis]));
    return fit;
}

const Expr *launch_blocks(Builder *builder, const Launch *launch) {
    Rules *rules = &(Rules){.builder = builder};
    const Expr *const *grid = launch->values + LAUNCH_GRID;
    return choose(rules, axes_fit(rules, grid, max_grid), product_of_three(rules, grid),
                  number(rules, 0));
}

const Expr *launch_team_size(Builder *builder, const Launch *launch, Threads threads) {
    Rules *rules = &(Rules){.builder = builder};
    if (threads == THREADS_PADDING)
        return minus(rules, launch_team_size(builder, launch, THREADS_ALL),
                     launch_team_size(builder, launch, THREADS_COMPUTE));
    const Expr *const *extents =
        launch->values + (threads == THREADS_ALL ? LAUNCH_BLOCK : LAUNCH_COMPUTE);
    return choose(rules, axes_fit(rules, extents, max_block), product_of_three(rules, extents),
                  number(rules, 0));
}

static const Expr *axis_rules(Rules *rules, const char *name, const Expr *const extents[3],
                              const int64_t max[3], const char *help) {
    const Expr *fit = NULL;
    for (int axis = 0; axis < 3; axis++) {
        const Expr *extent = extents[axis], *limit = number(rules, max[axis]);
        fit = both(rules, fit,
                   require(rules, extent->span, at_most(rules, number(rules, 1), extent),
                           SAY("%s.%c is {}, and must be at least 1", name, "xyz"[axis]),
                           "return from the host code when there is nothing to do", extent));
        fit = both(rules, fit,
                   require(rules, extent->span, at_most(rules, extent, limit),
                           SAY("%s.%c is {}, past the limit of {}", name, "xyz"[axis]), help,
                           extent, limit));
    }
    return fit;
}

static const Expr *block_rules(Rules rules_here, const Launch *launch) {
    Rules *rules = &rules_here;
    const Expr *const *block = launch->values + LAUNCH_BLOCK;
    const Expr *const *required = launch->values + LAUNCH_REQUIRED_BLOCK;
    assume(rules, axis_rules(rules, "block", block, max_block, NULL));
    const Expr *threads = product_of_three(rules, block), *limit = number(rules, MAX_BLOCK_THREADS);
    assume(rules, require(rules, threads->span, at_most(rules, threads, limit),
                          "the block has {} threads, past the limit of {}", NULL, threads, limit));
    if (launch->launch_bounds)
        require(rules, launch->launch_bounds->span, at_most(rules, threads, launch->launch_bounds),
                "the block has {} threads, but the kernel's __launch_bounds__ allows {}", NULL,
                threads, launch->launch_bounds);
    const Expr *fits = rules->guard, *same = NULL;
    assume(rules, is_set(rules, launch->values[LAUNCH_HAS_REQUIRED_BLOCK]));
    for (int axis = 0; axis < 3; axis++)
        same = both(rules, same, equal(rules, block[axis], required[axis]));
    require(rules, required[0]->span, same,
            "the block is ({}, {}, {}), but the kernel requires ({}, {}, {})", NULL, block[0],
            block[1], block[2], required[0], required[1], required[2]);
    return fits;
}

static const Expr *grid_rules(Rules rules_here, const Launch *launch, const Target *target) {
    Rules *rules = &rules_here;
    const Expr *const *grid = launch->values + LAUNCH_GRID;
    assume(rules, axis_rules(rules, "grid", grid, max_grid,
                             "cap this axis, and loop over the rest in the kernel"));
    const Expr *blocks = product_of_three(rules, grid), *limit = number(rules, target->grid_total);
    if (target->grid_total)
        require(rules, blocks->span, at_most(rules, blocks, limit),
                "the grid has {} blocks in all, past the limit of {}", NULL, blocks, limit);
    return rules->guard;
}

static const Expr *shared_rules(Rules rules_here, const Launch *launch, const Target *target) {
    Rules *rules = &rules_here;
    const Expr *dynamic = launch->values[LAUNCH_SHARED_BYTES];
    const Expr *fixed = launch->values[LAUNCH_STATIC_SHARED_BYTES];
    const Expr *most = number(rules, target->shared_opt_in);
    const Expr *usual = number(rules, DEFAULT_SHARED_BYTES);
    assume(rules, require(rules, fixed->span, within(rules, fixed, 0, DEFAULT_SHARED_BYTES),
                          "static shared memory is {} bytes, outside 0 to {}",
                          "make the large arrays dynamic, and opt in", fixed, usual));
    assume(rules, require(rules, dynamic->span, at_most(rules, number(rules, 0), dynamic),
                          "dynamic shared memory is {} bytes", NULL, dynamic));
    assume(rules,
           require(rules, dynamic->span, at_most(rules, dynamic, minus(rules, most, fixed)),
                   "shared memory is {} dynamic and {} static bytes, past the limit of {} in all",
                   NULL, dynamic, fixed, most));
    const Expr *total = plus(rules, dynamic, fixed);
    require(rules, dynamic->span,
            either(rules, is_set(rules, launch->values[LAUNCH_SHARED_OPT_IN]),
                   at_most(rules, total, usual)),
            "shared memory is {} bytes ({} dynamic, {} static), past the {} allowed without opt-in",
            "opt in whenever dynamic plus static shared memory is above 48 KiB", total, dynamic,
            fixed, usual);
    return rules->guard;
}

static const Expr *warps_of(Rules *rules, const Launch *launch) {
    return over_rounded_up(rules, product_of_three(rules, launch->values + LAUNCH_BLOCK),
                           number(rules, WARP_THREADS));
}

// Registers go to warps in units of 256, and warps to the SM's four partitions.
static const Expr *register_rules(Rules rules_here, const Launch *launch) {
    Rules *rules = &rules_here;
    const Expr *registers = launch->values[LAUNCH_REGISTERS];
    const Expr *given = is_set(rules, launch->values[LAUNCH_HAS_REGISTERS]);
    assume(rules, given);
    const Expr *legal = require(rules, registers->span, within(rules, registers, 1, MAX_REGISTERS),
                                "a thread has {} registers, outside 1 to 255", NULL, registers);
    assume(rules, legal);
    const Expr *lanes = multiplied(rules, rounded_up(rules, warps_of(rules, launch), SM_PARTITIONS),
                                   number(rules, WARP_THREADS));
    const Expr *taken = multiplied(rules, lanes, rounded_up(rules, registers, REGISTER_UNIT));
    const Expr *file = number(rules, REGISTER_FILE), *unit = number(rules, REGISTER_UNIT);
    const Expr *fit = require(
        rules, registers->span, at_most(rules, taken, file),
        "{} threads of {} registers take {} once rounded to the hardware's units, and an SM has {}",
        "this block can have at most {} registers for each thread",
        product_of_three(rules, launch->values + LAUNCH_BLOCK), registers, taken, file,
        multiplied(rules, over(rules, over(rules, file, lanes), unit), unit));
    return either(rules, negation(rules, given), both(rules, legal, fit));
}

static void preferred_cluster_rules(Rules rules_here, const Launch *launch) {
    Rules *rules = &rules_here;
    assume(rules, is_set(rules, launch->values[LAUNCH_HAS_PREFERRED_CLUSTER]));
    for (int axis = 0; axis < 3; axis++) {
        const Expr *preferred = launch->values[LAUNCH_PREFERRED_CLUSTER + axis];
        const Expr *regular = launch->values[LAUNCH_CLUSTER + axis];
        const Expr *grid = launch->values[LAUNCH_GRID + axis];
        const Expr *nested = both(rules, at_most(rules, number(rules, 1), preferred),
                                  divides(rules, regular, preferred));
        require(rules, preferred->span, both(rules, nested, divides(rules, preferred, grid)),
                SAY("preferred_cluster.%c is {}: it must be a multiple of the cluster's {} and "
                    "divide the grid's {}",
                    "xyz"[axis]),
                NULL, preferred, regular, grid);
    }
}

static const Expr *cluster_rules(Rules rules_here, const Launch *launch, const Target *target) {
    Rules *rules = &rules_here;
    const Expr *const *values = launch->values, *const *cluster = values + LAUNCH_CLUSTER;
    const Expr *given = is_set(rules, values[LAUNCH_HAS_CLUSTER]), *absent = negation(rules, given);
    require(
        rules, values[LAUNCH_PREFERRED_CLUSTER]->span,
        either(rules, given, negation(rules, is_set(rules, values[LAUNCH_HAS_PREFERRED_CLUSTER]))),
        "a preferred cluster needs a regular one", NULL);
    assume(rules, given);
    const Expr *one = number(rules, 1), *sane = NULL;
    for (int axis = 0; axis < 3; axis++)
        sane = both(rules, sane, within(rules, cluster[axis], 1, MAX_BLOCK_THREADS));
    const Expr *size = product_of_three(rules, cluster);
    const Expr *limit =
        choose(rules, is_set(rules, values[LAUNCH_NON_PORTABLE_CLUSTER]),
               number(rules, target->non_portable_cluster), number(rules, target->cluster));
    const Expr *fits =
        target->cluster
            ? require(rules, cluster[0]->span, both(rules, sane, at_most(rules, size, limit)),
                      "the cluster is ({}, {}, {}), and must have 1 to {} blocks", NULL, cluster[0],
                      cluster[1], cluster[2], limit)
            : require(rules, cluster[0]->span, both(rules, sane, equal(rules, size, one)),
                      "clusters need sm_90 or later", NULL);
    assume(rules, fits);
    for (int axis = 0; axis < 3; axis++) {
        const Expr *grid = values[LAUNCH_GRID + axis];
        require(rules, grid->span, divides(rules, cluster[axis], grid),
                SAY("grid.%c is {}, which is no multiple of the cluster's {}", "xyz"[axis]),
                "round the grid up, and guard the extra blocks", grid, cluster[axis]);
        if (axis > 0)
            require(rules, grid->span,
                    either(rules, negation(rules, is_set(rules, values[LAUNCH_HAS_REQUIRED_BLOCK])),
                           at_most(rules, multiplied(rules, grid, cluster[axis]),
                                   number(rules, max_grid[axis]))),
                    SAY("with a required block, grid.%c ({}) times the cluster's {} must be at "
                        "most 65535",
                        "xyz"[axis]),
                    NULL, grid, cluster[axis]);
    }
    preferred_cluster_rules(*rules, launch);
    return either(rules, absent, fits);
}

static const Expr *occupancy(Rules *rules, const Launch *launch, const Target *target) {
    const Expr *const *values = launch->values, *warps = warps_of(rules, launch);
    const Expr *blocks =
        least(rules, number(rules, target->blocks_per_sm),
              over(rules, number(rules, target->threads_per_sm / WARP_THREADS), warps));

    const Expr *shared =
        plus(rules, plus(rules, values[LAUNCH_SHARED_BYTES], values[LAUNCH_STATIC_SHARED_BYTES]),
             number(rules, target->shared_reserved));
    const Expr *by_shared = over(rules, number(rules, target->shared_per_sm),
                                 rounded_up(rules, shared, target->shared_unit));
    blocks = choose(rules, is_set(rules, shared), least(rules, blocks, by_shared), blocks);

    const Expr *warps_by_registers =
        multiplied(rules, number(rules, SM_PARTITIONS),
                   over(rules, number(rules, REGISTER_FILE / SM_PARTITIONS / WARP_THREADS),
                        rounded_up(rules, values[LAUNCH_REGISTERS], REGISTER_UNIT)));
    return choose(rules, is_set(rules, values[LAUNCH_HAS_REGISTERS]),
                  least(rules, blocks, over(rules, warps_by_registers, warps)), blocks);
}

static void residency_rules(Rules *rules, const Launch *launch, const Target *target) {
    const Expr *const *values = launch->values;
    const Expr *clustered = is_set(rules, values[LAUNCH_HAS_CLUSTER]);
    const Expr *per_sm = occupancy(rules, launch, target);
    per_sm = choose(rules, clustered, least(rules, per_sm, number(rules, CLUSTERED_BLOCKS_PER_SM)),
                    per_sm);
    const Expr *in_large_clusters =
        both(rules, clustered,
             at_most(rules, number(rules, 3), product_of_three(rules, values + LAUNCH_CLUSTER)));
    const Expr *sms = choose(rules, in_large_clusters, number(rules, target->cluster_sm_count),
                             number(rules, target->sm_count));
    const Expr *room = multiplied(rules, sms, per_sm),
               *blocks = product_of_three(rules, values + LAUNCH_GRID);
    Span span = values[LAUNCH_GRID]->span;
    assume(rules,
           require(rules, span,
                   either(rules, negation(rules, is_set(rules, values[LAUNCH_COOPERATIVE])),
                          at_most(rules, blocks, room)),
                   "a cooperative launch has {} blocks, and {} fit at once: {} on each of {} SMs",
                   NULL, blocks, room, per_sm, sms));
    if (launch->waiting_blocks)
        require(rules, span, at_most(rules, launch->waiting_blocks, room),
                "{} blocks wait for each other, and {} fit at once: {} on each of {} SMs", NULL,
                launch->waiting_blocks, room, per_sm, sms);
}

void limit_rules(Builder *builder, const Launch *launch, const Target *target) {
    Rules all = {builder, CHECK_LIMITS, target->name, NULL};
    const Expr *block_fits = block_rules(all, launch);
    const Expr *grid_fits = grid_rules(all, launch, target);
    if (!target->architecture)
        return;
    const Expr *shared_fits = shared_rules(all, launch, target);
    Rules for_block = all, for_grid = all;
    assume(&for_block, block_fits);
    assume(&for_grid, grid_fits);
    const Expr *registers_fit = register_rules(for_block, launch);
    const Expr *cluster_fits = cluster_rules(for_grid, launch, target);
    if (!target->sm_count)
        return;
    const Expr *earlier[] = {block_fits, grid_fits, shared_fits, registers_fit, cluster_fits};
    for (size_t at = 0; at < COUNT_OF(earlier); at++)
        assume(&all, earlier[at]);
    residency_rules(&all, launch, target);
}

static Launch constant_launch(Rules *rules, const int64_t values[LAUNCH_FIELD_COUNT]) {
    Launch launch = {0};
    for (int field = 0; field < LAUNCH_FIELD_COUNT; field++)
        launch.values[field] = number(rules, values[field]);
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
