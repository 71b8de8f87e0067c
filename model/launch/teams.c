// The `padding`, `roles` and `registers` checks: how a block's threads are dealt to roles.
#include "model/launch/formula.h"
#include "model/launch/rules.h"

enum { LEAST_ROLE_REGISTERS = 24, MOST_ROLE_REGISTERS = 256, MAX_MEETING_PAIRS = 10000 };

#define SAY(...) arena_format(rules->builder->arena, __VA_ARGS__)

static const Expr *compute_fits(Rules *rules, const Launch *launch) {
    const Expr *fits = NULL;
    for (int axis = 0; axis < 3; axis++)
        fits = both(rules, fits,
                    within(rules, launch->values[LAUNCH_COMPUTE + axis], 1, MAX_BLOCK_THREADS));
    return fits;
}

// The product of the compute extents on axes `from` to `to` - 1.
static const Expr *compute_product(Rules *rules, const Launch *launch, int from, int to) {
    const Expr *product = number(rules, 1);
    for (int axis = from; axis < to; axis++)
        product = multiplied(rules, product, launch->values[LAUNCH_COMPUTE + axis]);
    return product;
}

const Expr *padded_extent(Builder *builder, const Launch *launch, Padding padding, Span span) {
    Rules *rules = &(Rules){builder, CHECK_PADDING, NULL, NULL};
    int axis = launch->pad_axis;
    const Expr *extent = launch->values[LAUNCH_COMPUTE + axis], *padded;
    assume(rules, compute_fits(rules, launch));
    if (padding.multiple_of) {
        assume(rules,
               require(rules, span, within(rules, padding.multiple_of, 1, INT32_MAX),
                       "the block is padded to a multiple of {}", NULL, padding.multiple_of));
        padded = multiplied(rules, over_rounded_up(rules, extent, padding.multiple_of),
                            padding.multiple_of);
    } else {
        const Expr *row = multiplied(rules, compute_product(rules, launch, 0, axis),
                                     compute_product(rules, launch, axis + 1, 3));
        assume(rules, require(rules, span, within(rules, padding.threads, 0, INT32_MAX),
                              "the block is padded by {} threads", NULL, padding.threads));
        require(rules, span, divides(rules, row, padding.threads),
                SAY("{} threads of padding are no whole number of rows: a step along %c adds {}",
                    'x' + axis),
                NULL, padding.threads, row);
        padded = plus(rules, extent, over(rules, padding.threads, row));
    }
    return choose(rules, rules->guard, padded, extent);
}

void padding_rules(Builder *builder, const Launch *launch, const Expr *const padded[3]) {
    Rules *rules = &(Rules){builder, CHECK_PADDING, NULL, NULL};
    const Expr *const *block = launch->values + LAUNCH_BLOCK, *same = NULL;
    const Expr *const *compute = launch->values + LAUNCH_COMPUTE;
    for (int axis = 0; axis < 3; axis++)
        same = both(rules, same, equal(rules, block[axis], padded[axis]));
    require(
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
    return (Runs){multiplied(rules, row, extent),
                  multiplied(rules, row, minus(rules, launch->values[LAUNCH_BLOCK + axis], extent)),
                  compute_product(rules, launch, axis + 1, 3)};
}

// Whether compute threads and padding meet only at multiples of `unit`.
static const Expr *runs_split_at(Rules *rules, Runs runs, int64_t unit) {
    const Expr *step = number(rules, unit);
    return either(rules, negation(rules, is_set(rules, runs.padding)),
                  both(rules, divides(rules, step, runs.compute),
                       either(rules, equal(rules, runs.repeats, number(rules, 1)),
                              divides(rules, step, runs.padding))));
}

static const Expr *end_of(Rules *rules, const RoleValues *role) {
    return plus(rules, role->first_block, role->block_count);
}

static const Expr *place_rules(Rules rules_here, const Launch *launch, const RoleValues *role) {
    Rules *rules = &rules_here;
    const Expr *zero = number(rules, 0), *blocks = launch_blocks(rules->builder, launch);
    if (role->rank)
        require(rules, role->rank->span,
                both(rules, at_most(rules, zero, role->rank),
                     negation(rules, at_most(rules, launch->ranks, role->rank))),
                SAY("'%s' runs on rank {}, and there are {} ranks", role->name), NULL, role->rank,
                launch->ranks);
    if (role->is_whole_grid)
        return equal(rules, zero, zero);
    const Expr *starts_inside = both(rules, at_most(rules, zero, role->first_block),
                                     at_most(rules, zero, role->block_count));
    return require(rules, role->block_count->span,
                   both(rules, starts_inside,
                        at_most(rules, role->block_count, minus(rules, blocks, role->first_block))),
                   SAY("'%s' takes {} blocks from block {} on, and the grid has {}", role->name),
                   NULL, role->block_count, role->first_block, blocks);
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
    const Expr *end = least(rules, end_of(rules, a), end_of(rules, b));
    const Expr *apart =
        either(rules, at_most(rules, end, a->first_block), at_most(rules, end, b->first_block));
    return both(rules, a->rank && b->rank ? equal(rules, a->rank, b->rank) : NULL,
                negation(rules, apart));
}

static bool split_the_block(const RoleValues *a, const RoleValues *b) {
    return a->threads != THREADS_ALL && b->threads != THREADS_ALL && a->threads != b->threads;
}

static void pair_rules(Rules *rules, const Launch *launch, const RoleValues *a,
                       const RoleValues *b) {
    Runs runs = runs_of(rules, launch);
    if (split_the_block(a, b)) {
        require(rules, b->span, runs_split_at(rules, runs, WARP_THREADS),
                SAY("'%s' and '%s' share a warp: runs of {} compute threads and {} of padding "
                    "take turns",
                    a->name, b->name),
                "pad the slowest axis, after a whole number of warps", runs.compute, runs.padding);
        return;
    }
    bool needs_padding = a->threads == THREADS_PADDING || b->threads == THREADS_PADDING;
    const Expr *later = choose(rules, at_most(rules, a->first_block, b->first_block),
                               b->first_block, a->first_block);
    require(rules, b->span,
            needs_padding ? negation(rules, is_set(rules, runs.padding))
                          : is_set(rules, number(rules, 0)),
            SAY("'%s' and '%s' claim the same threads of block {}", a->name, b->name),
            "give them different `blocks`, `threads` or `rank`", later);
}

static const Expr *register_count_rules(Rules rules_here, const Launch *launch,
                                        const RoleValues *role) {
    Rules *rules = &rules_here;
    const Expr *count = role->registers,
               *team = launch_team_size(rules->builder, launch, role->threads);
    array_each (target, &rules->builder->spec->targets)
        if ((*target)->architecture && (*target)->architecture < 90)
            require(rules, role->span, is_set(rules, number(rules, 0)),
                    SAY("%s has no setmaxnreg, which needs sm_90 or later", (*target)->name), NULL);
    const Expr *whole = divides(rules, number(rules, WARP_GROUP_THREADS), team);
    if (role->threads != THREADS_ALL)
        whole =
            both(rules, whole, runs_split_at(rules, runs_of(rules, launch), WARP_GROUP_THREADS));
    require(
        rules, role->span, whole,
        SAY("the {} threads of '%s' are not whole warp groups, as setmaxnreg needs", role->name),
        "a warp group is 128 threads in a row, from a multiple of 128", team);
    return require(
        rules, count->span,
        both(rules, within(rules, count, LEAST_ROLE_REGISTERS, MOST_ROLE_REGISTERS),
             divides(rules, number(rules, 8), count)),
        SAY("'%s' asks for {} registers; setmaxnreg takes a multiple of 8 from 24 to 256",
            role->name),
        NULL, count);
}

// The pool is what the block was launched with. Threads outside `role` keep `others` each.
static void budget_rules(Rules rules_here, const Launch *launch, const RoleValues *role,
                         const Expr *others) {
    Rules *rules = &rules_here;
    const Expr *at_launch = launch->values[LAUNCH_REGISTERS], *eight = number(rules, 8);
    const Expr *threads = launch_team_size(rules->builder, launch, THREADS_ALL);
    const Expr *team = launch_team_size(rules->builder, launch, role->threads);
    assume(rules, is_set(rules, launch->values[LAUNCH_HAS_REGISTERS]));
    assume(rules, within(rules, at_launch, 1, MOST_ROLE_REGISTERS));
    assume(rules, at_most(rules, number(rules, 1), team));
    const Expr *pool = multiplied(rules, threads, at_launch), *rest = minus(rules, threads, team);
    const Expr *kept = multiplied(rules, rest, others);
    const Expr *needed = plus(rules, kept, multiplied(rules, team, role->registers));
    const Expr *fitting =
        multiplied(rules, over(rules, over(rules, minus(rules, pool, kept), team), eight), eight);
    require(rules, role->registers->span, at_most(rules, needed, pool),
            SAY("the block needs {} registers ({} x {} for '%s', {} x {} for the rest), and was "
                "launched with {} ({} x {})",
                role->name),
            SAY("{} for '%s' and {} for the rest would fit", role->name), needed, team,
            role->registers, rest, others, pool, threads, at_launch, fitting, others);
}

// Whether every block of `role` also runs `partner`.
static const Expr *covers(Rules *rules, const RoleValues *partner, const RoleValues *role) {
    const Expr *on_its_ranks = !partner->rank ? NULL
                               : role->rank   ? equal(rules, role->rank, partner->rank)
                                              : is_set(rules, number(rules, 0));
    if (partner->is_whole_grid)
        return both(rules, on_its_ranks, is_set(rules, number(rules, 1)));
    return both(rules, on_its_ranks,
                both(rules, at_most(rules, partner->first_block, role->first_block),
                     at_most(rules, end_of(rules, role), end_of(rules, partner))));
}

static void register_rules(Rules rules, const Launch *launch, const RoleValues *roles,
                           size_t count) {
    rules.check = CHECK_REGISTERS;
    Rules legal = rules;
    for (const RoleValues *role = roles; role < roles + count; role++)
        if (role->registers)
            assume(&legal, register_count_rules(rules, launch, role));
    for (const RoleValues *role = roles; role < roles + count; role++) {
        Rules alone = legal;
        for (const RoleValues *partner = roles; role->registers && partner < roles + count;
             partner++) {
            if (!partner->registers || !split_the_block(role, partner) ||
                plainly_apart(role, partner))
                continue;
            assume(&alone, negation(&alone, covers(&alone, partner, role)));
            if (role->threads != THREADS_COMPUTE)
                continue;
            Rules together = legal;
            if (!role->is_whole_grid || !partner->is_whole_grid || role->rank)
                assume(&together, share_a_block(&together, role, partner));
            budget_rules(together, launch, role, partner->registers);
        }
        if (role->registers)
            budget_rules(alone, launch, role, launch->values[LAUNCH_REGISTERS]);
    }
}

bool role_rules(Builder *builder, const Launch *launch, const RoleValues *roles, size_t count) {
    Rules rules = {builder, CHECK_ROLES, NULL, NULL};
    assume(&rules, is_set(&rules, launch_blocks(builder, launch)));
    const Expr *inside = NULL;
    for (const RoleValues *role = roles; role < roles + count; role++) {
        inside = both(&rules, inside, place_rules(rules, launch, role));
        if (inside->depth > 16)
            inside =
                build_read(builder, build_define(builder, NULL, both(&rules, rules.guard, inside)),
                           role->span);
    }
    if (inside)
        assume(&rules, inside);
    assume(&rules, compute_fits(&rules, launch));
    assume(&rules, is_set(&rules, launch_team_size(builder, launch, THREADS_ALL)));

    size_t meetings = 0;
    for (const RoleValues *b = roles; b < roles + count; b++)
        for (const RoleValues *a = roles; a < b; a++) {
            if (plainly_apart(a, b))
                continue;
            if (++meetings > MAX_MEETING_PAIRS)
                return false;
            Rules together = rules;
            assume(&together, share_a_block(&together, a, b));
            pair_rules(&together, launch, a, b);
        }
    register_rules(rules, launch, roles, count);
    return true;
}
