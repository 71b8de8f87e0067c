// The `padding`, `roles` and `registers` checks: how a block's threads are dealt to roles.
#include "model/launch/formula.h"
#include "model/launch/rules.h"

enum { LEAST_ROLE_REGISTERS = 24, MOST_ROLE_REGISTERS = 256, MAX_MEETING_PAIRS = 10000 };

#define SAY(...) arena_format(rules->builder->arena, __VA_ARGS__)

static const Expr *compute_fits(Rules *rules, const Launch *launch) {
    const Expr *fits = NULL;
    for (int axis = 0; axis < 3; axis++)
        fits = rule_and(
            rules, fits,
            rule_within(rules, launch->values[LAUNCH_COMPUTE + axis], 1, MAX_BLOCK_THREADS));
    return fits;
}

// The product of the compute extents on axes `from` to `to` - 1.
static const Expr *compute_product(Rules *rules, const Launch *launch, int from, int to) {
    const Expr *product = rule_int(rules, 1);
    for (int axis = from; axis < to; axis++)
        product = rule_mul(rules, product, launch->values[LAUNCH_COMPUTE + axis]);
    return product;
}

const Expr *padded_extent(Builder *builder, const Launch *launch, Padding padding, Span span) {
    Rules *rules = &(Rules){builder, CHECK_PADDING, NULL, NULL};
    int axis = launch->pad_axis;
    const Expr *extent = launch->values[LAUNCH_COMPUTE + axis], *padded;
    rule_assume(rules, compute_fits(rules, launch));
    if (padding.multiple_of) {
        rule_assume(rules,
                    rule_require(rules, span, rule_within(rules, padding.multiple_of, 1, INT32_MAX),
                                 "the block is padded to a multiple of {}", NULL,
                                 padding.multiple_of));
        padded =
            rule_mul(rules, rule_ceil_div(rules, extent, padding.multiple_of), padding.multiple_of);
    } else {
        const Expr *row = rule_mul(rules, compute_product(rules, launch, 0, axis),
                                   compute_product(rules, launch, axis + 1, 3));
        rule_assume(rules,
                    rule_require(rules, span, rule_within(rules, padding.threads, 0, INT32_MAX),
                                 "the block is padded by {} threads", NULL, padding.threads));
        rule_require(
            rules, span, rule_divides(rules, row, padding.threads),
            SAY("{} threads of padding are no whole number of rows: a step along %c adds {}",
                'x' + axis),
            NULL, padding.threads, row);
        padded = rule_add(rules, extent, rule_div(rules, padding.threads, row));
    }
    return rule_select(rules, rules->guard, padded, extent);
}

void padding_rules(Builder *builder, const Launch *launch, const Expr *const padded[3]) {
    Rules *rules = &(Rules){builder, CHECK_PADDING, NULL, NULL};
    const Expr *const *block = launch->values + LAUNCH_BLOCK, *same = NULL;
    const Expr *const *compute = launch->values + LAUNCH_COMPUTE;
    for (int axis = 0; axis < 3; axis++)
        same = rule_and(rules, same, rule_eq(rules, block[axis], padded[axis]));
    rule_require(
        rules, block[0]->span, same,
        "the block is ({}, {}, {}), but compute ({}, {}, {}) with its padding makes ({}, {}, {})",
        "leave `block` out, and it follows from `compute` and `pad`", block[0], block[1], block[2],
        compute[0], compute[1], compute[2], padded[0], padded[1], padded[2]);
}

// In linear order a block is `repeats` runs of compute threads, each followed by a run of padding.
typedef struct Runs {
    const Expr *compute, *padding, *repeats;
} Runs;

static Runs runs_of(Rules *rules, const Launch *launch) {
    int axis = launch->pad_axis < 0 ? 2 : launch->pad_axis;
    const Expr *row = compute_product(rules, launch, 0, axis);
    const Expr *extent = launch->values[LAUNCH_COMPUTE + axis];
    return (Runs){
        rule_mul(rules, row, extent),
        rule_mul(rules, row, rule_sub(rules, launch->values[LAUNCH_BLOCK + axis], extent)),
        compute_product(rules, launch, axis + 1, 3)};
}

// Whether compute threads and padding meet only at multiples of `unit`.
static const Expr *runs_split_at(Rules *rules, Runs runs, int64_t unit) {
    const Expr *step = rule_int(rules, unit);
    return rule_or(rules, rule_not(rules, rule_is_set(rules, runs.padding)),
                   rule_and(rules, rule_divides(rules, step, runs.compute),
                            rule_or(rules, rule_eq(rules, runs.repeats, rule_int(rules, 1)),
                                    rule_divides(rules, step, runs.padding))));
}

static const Expr *end_of(Rules *rules, const RoleValues *role) {
    return rule_add(rules, role->first_block, role->block_count);
}

static const Expr *place_rules(Rules rules_here, const Launch *launch, const RoleValues *role) {
    Rules *rules = &rules_here;
    const Expr *zero = rule_int(rules, 0), *blocks = launch_blocks(rules->builder, launch);
    if (role->rank)
        rule_require(rules, role->rank->span,
                     rule_and(rules, rule_le(rules, zero, role->rank),
                              rule_not(rules, rule_le(rules, launch->ranks, role->rank))),
                     SAY("'%s' runs on rank {}, and there are {} ranks", role->name), NULL,
                     role->rank, launch->ranks);
    if (role->is_whole_grid)
        return rule_eq(rules, zero, zero);
    const Expr *starts_inside = rule_and(rules, rule_le(rules, zero, role->first_block),
                                         rule_le(rules, zero, role->block_count));
    return rule_require(
        rules, role->block_count->span,
        rule_and(rules, starts_inside,
                 rule_le(rules, role->block_count, rule_sub(rules, blocks, role->first_block))),
        SAY("'%s' takes {} blocks from block {} on, and the grid has {}", role->name), NULL,
        role->block_count, role->first_block, blocks);
}

// A quick answer for the many pairs of a plan, whose roles are all constants.
static bool plainly_apart(const RoleValues *a, const RoleValues *b) {
    int64_t a_rank, b_rank, a_first, b_first, a_count, b_count;
    if (a->rank && b->rank && expr_is_number(a->rank, &a_rank) &&
        expr_is_number(b->rank, &b_rank) && a_rank != b_rank)
        return true;
    return expr_is_number(a->first_block, &a_first) && expr_is_number(b->first_block, &b_first) &&
           expr_is_number(a->block_count, &a_count) && expr_is_number(b->block_count, &b_count) &&
           ((Wide)a_first + a_count <= b_first || (Wide)b_first + b_count <= a_first);
}

static const Expr *share_a_block(Rules *rules, const RoleValues *a, const RoleValues *b) {
    const Expr *end = rule_min(rules, end_of(rules, a), end_of(rules, b));
    const Expr *apart =
        rule_or(rules, rule_le(rules, end, a->first_block), rule_le(rules, end, b->first_block));
    return rule_and(rules, a->rank && b->rank ? rule_eq(rules, a->rank, b->rank) : NULL,
                    rule_not(rules, apart));
}

static bool split_the_block(const RoleValues *a, const RoleValues *b) {
    return a->threads != THREADS_ALL && b->threads != THREADS_ALL && a->threads != b->threads;
}

static void pair_rules(Rules *rules, const Launch *launch, const RoleValues *a,
                       const RoleValues *b) {
    Runs runs = runs_of(rules, launch);
    if (split_the_block(a, b)) {
        rule_require(rules, b->span, runs_split_at(rules, runs, WARP_SIZE),
                     SAY("'%s' and '%s' share a warp: runs of {} compute threads and {} of padding "
                         "take turns",
                         a->name, b->name),
                     "pad the slowest axis, after a whole number of warps", runs.compute,
                     runs.padding);
        return;
    }
    bool needs_padding = a->threads == THREADS_PADDING || b->threads == THREADS_PADDING;
    const Expr *later = rule_select(rules, rule_le(rules, a->first_block, b->first_block),
                                    b->first_block, a->first_block);
    rule_require(rules, b->span,
                 needs_padding ? rule_not(rules, rule_is_set(rules, runs.padding))
                               : rule_is_set(rules, rule_int(rules, 0)),
                 SAY("'%s' and '%s' claim the same threads of block {}", a->name, b->name),
                 "give them different `blocks`, `threads` or `rank`", later);
}

static const Expr *register_count_rules(Rules rules_here, const Launch *launch,
                                        const RoleValues *role) {
    Rules *rules = &rules_here;
    const Expr *count = role->registers,
               *team = launch_team_size(rules->builder, launch, role->threads);
    array_each (target, &rules->builder->spec->targets)
        if (target_lacks(*target, FEATURE_SET_REGISTERS))
            rule_require(rules, role->span, rule_is_set(rules, rule_int(rules, 0)),
                         SAY("%s has no setmaxnreg, which needs sm_90 or later", (*target)->name),
                         NULL);
    const Expr *whole = rule_divides(rules, rule_int(rules, WARP_GROUP_THREADS), team);
    if (role->threads != THREADS_ALL)
        whole = rule_and(rules, whole,
                         runs_split_at(rules, runs_of(rules, launch), WARP_GROUP_THREADS));
    rule_require(
        rules, role->span, whole,
        SAY("the {} threads of '%s' are not whole warp groups, as setmaxnreg needs", role->name),
        "a warp group is 128 threads in a row, from a multiple of 128", team);
    return rule_require(
        rules, count->span,
        rule_and(rules, rule_within(rules, count, LEAST_ROLE_REGISTERS, MOST_ROLE_REGISTERS),
                 rule_divides(rules, rule_int(rules, 8), count)),
        SAY("'%s' asks for {} registers; setmaxnreg takes a multiple of 8 from 24 to 256",
            role->name),
        NULL, count);
}

// The pool is what the block was launched with. Threads outside `role` keep `others` each.
static void budget_rules(Rules rules_here, const Launch *launch, const RoleValues *role,
                         const Expr *others) {
    Rules *rules = &rules_here;
    const Expr *at_launch = launch->values[LAUNCH_REGISTERS], *eight = rule_int(rules, 8);
    const Expr *threads = launch_team_size(rules->builder, launch, THREADS_ALL);
    const Expr *team = launch_team_size(rules->builder, launch, role->threads);
    rule_assume(rules, rule_is_set(rules, launch->values[LAUNCH_HAS_REGISTERS]));
    rule_assume(rules, rule_within(rules, at_launch, 1, MOST_ROLE_REGISTERS));
    rule_assume(rules, rule_le(rules, rule_int(rules, 1), team));
    const Expr *pool = rule_mul(rules, threads, at_launch), *rest = rule_sub(rules, threads, team);
    const Expr *kept = rule_mul(rules, rest, others);
    const Expr *needed = rule_add(rules, kept, rule_mul(rules, team, role->registers));
    const Expr *fitting = rule_mul(
        rules, rule_div(rules, rule_div(rules, rule_sub(rules, pool, kept), team), eight), eight);
    rule_require(
        rules, role->registers->span, rule_le(rules, needed, pool),
        SAY("the block needs {} registers ({} x {} for '%s', {} x {} for the rest), and was "
            "launched with {} ({} x {})",
            role->name),
        SAY("{} for '%s' and {} for the rest would fit", role->name), needed, team, role->registers,
        rest, others, pool, threads, at_launch, fitting, others);
}

// Whether every block of `role` also runs `partner`.
static const Expr *covers(Rules *rules, const RoleValues *partner, const RoleValues *role) {
    const Expr *on_its_ranks = !partner->rank ? NULL
                               : role->rank   ? rule_eq(rules, role->rank, partner->rank)
                                              : rule_is_set(rules, rule_int(rules, 0));
    if (partner->is_whole_grid)
        return rule_and(rules, on_its_ranks, rule_is_set(rules, rule_int(rules, 1)));
    return rule_and(rules, on_its_ranks,
                    rule_and(rules, rule_le(rules, partner->first_block, role->first_block),
                             rule_le(rules, end_of(rules, role), end_of(rules, partner))));
}

static void register_rules(Rules rules, const Launch *launch, const RoleValues *roles,
                           size_t count) {
    rules.check = CHECK_REGISTERS;
    Rules legal = rules;
    for (const RoleValues *role = roles; role < roles + count; role++)
        if (role->registers)
            rule_assume(&legal, register_count_rules(rules, launch, role));
    for (const RoleValues *role = roles; role < roles + count; role++) {
        Rules alone = legal;
        for (const RoleValues *partner = roles; role->registers && partner < roles + count;
             partner++) {
            if (!partner->registers || !split_the_block(role, partner) ||
                plainly_apart(role, partner))
                continue;
            rule_assume(&alone, rule_not(&alone, covers(&alone, partner, role)));
            if (role->threads != THREADS_COMPUTE)
                continue;
            Rules together = legal;
            if (!role->is_whole_grid || !partner->is_whole_grid || role->rank)
                rule_assume(&together, share_a_block(&together, role, partner));
            budget_rules(together, launch, role, partner->registers);
        }
        if (role->registers)
            budget_rules(alone, launch, role, launch->values[LAUNCH_REGISTERS]);
    }
}

bool role_rules(Builder *builder, const Launch *launch, const RoleValues *roles, size_t count) {
    Rules rules = {builder, CHECK_ROLES, NULL, NULL};
    rule_assume(&rules, rule_is_set(&rules, launch_blocks(builder, launch)));
    const Expr *inside = NULL;
    for (const RoleValues *role = roles; role < roles + count; role++) {
        inside = rule_and(&rules, inside, place_rules(rules, launch, role));
        if (inside->depth > 16)
            inside = build_read(builder,
                                build_define(builder, NULL, rule_and(&rules, rules.guard, inside)),
                                role->span);
    }
    if (inside)
        rule_assume(&rules, inside);
    rule_assume(&rules, compute_fits(&rules, launch));
    rule_assume(&rules, rule_is_set(&rules, launch_team_size(builder, launch, THREADS_ALL)));

    size_t meetings = 0;
    for (const RoleValues *b = roles; b < roles + count; b++)
        for (const RoleValues *a = roles; a < b; a++) {
            if (plainly_apart(a, b))
                continue;
            if (++meetings > MAX_MEETING_PAIRS)
                return false;
            Rules together = rules;
            rule_assume(&together, share_a_block(&together, a, b));
            pair_rules(&together, launch, a, b);
        }
    register_rules(rules, launch, roles, count);
    return true;
}
