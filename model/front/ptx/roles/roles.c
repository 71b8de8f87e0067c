// A compiled kernel's roles are branches on the warp's number. This names them, and holds what they
// ask of setmaxnreg to the `registers` check.
#include <string.h>

#include "model/front/ptx/roles/reach.h"
#include "model/launch/formula.h"

enum { MOST_GROUPS = MAX_BLOCK_WARPS / WARP_GROUP_WARPS };

typedef struct WarpGroup {
    const RegisterChange *change; // the first that it may come to
    const RegisterChange *split;  // one that only some of its threads may come to
    bool has_several;             // it may ask for different counts
} WarpGroup;

typedef struct Roles {
    Draft *draft;
    uint32_t threads, warps;
    uint32_t role[MAX_BLOCK_WARPS]; // the first warp that has come to all the same marks so far
    Span start[MAX_BLOCK_WARPS];    // the first mark that not all warps come to
    WarpGroup groups[MOST_GROUPS];
} Roles;

static const RegisterChange *change_at(const Draft *draft, const Stmt *stmt) {
    for (size_t at = 0; stmt->kind == STMT_SCOPE && at < draft->register_changes.count; at++)
        if (draft->register_changes.items[at].place == stmt)
            return &draft->register_changes.items[at];
    return NULL;
}

// What sets a role apart: where it changes its registers, or waits for another.
static bool is_mark(const Draft *draft, const Stmt *stmt) {
    return change_at(draft, stmt) ||
           (stmt->kind == STMT_SYNC &&
            (stmt->sync.kind == SYNC_MBAR_WAIT || stmt->sync.kind == SYNC_BAR_SYNC));
}

static void note_change(Roles *roles, const RegisterChange *change, const ThreadSet *threads) {
    for (uint32_t index = 0; index < MOST_GROUPS; index++) {
        uint32_t some = 0, all = UINT32_MAX;
        for (uint32_t warp = index * WARP_GROUP_WARPS; warp < (index + 1) * WARP_GROUP_WARPS;
             warp++) {
            some |= threads->lanes[warp];
            all &= threads->lanes[warp];
        }
        WarpGroup *group = &roles->groups[index];
        if (!some)
            continue;
        group->has_several |= group->change && group->change->count != change->count;
        group->change = group->change ? group->change : change;
        group->split = all == UINT32_MAX ? group->split : change;
    }
}

static void visit(const Stmt *stmt, const ThreadSet *threads, void *context) {
    Roles *roles = context;
    if (!is_mark(roles->draft, stmt))
        return;
    if (change_at(roles->draft, stmt))
        note_change(roles, change_at(roles->draft, stmt), threads);
    bool is_for_all = true;
    for (uint32_t warp = 0; warp < roles->warps; warp++)
        is_for_all &= threads->lanes[warp] != 0;
    for (uint32_t warp = roles->warps; warp-- > 0;) {
        uint32_t like = 0;
        while (roles->role[like] != roles->role[warp] ||
               !threads->lanes[like] != !threads->lanes[warp])
            like++;
        roles->role[warp] = like;
        if (threads->lanes[warp] && !is_for_all && !roles->start[warp].source)
            roles->start[warp] = stmt->span;
    }
}

// Roles share the helpers in which they wait, so each is named by the outermost call.
static uint32_t outermost_line(Span span) {
    for (Span frame = span; frame.source; frame = span_caller(frame))
        span = frame.source->is_library ? span : frame;
    return span_locate(span).line;
}

static void name_roles(const Roles *roles, Arena *arena, const char *names[MAX_BLOCK_WARPS]) {
    for (uint32_t first = 0, end; first < roles->warps; first = end) {
        for (end = first + 1; end < roles->warps && roles->role[end] == roles->role[first];)
            end++;
        const char *warps = end - first == 1 ? arena_format(arena, "warp %u", first)
                                             : arena_format(arena, "warps %u-%u", first, end - 1);
        const char *name =
            arena_format(arena, "%s at line %u", warps, outermost_line(roles->start[first]));
        for (uint32_t warp = first; warp < end && roles->start[first].source; warp++)
            names[warp] = name;
    }
}

// Returns how many registers each thread of the group ends up with.
static int64_t group_rules(Rules rules, const WarpGroup *group, const Expr *threads, int64_t index,
                           int64_t at_launch) {
    const RegisterChange *change = group->split ? group->split : group->change;
    if (!change)
        return at_launch;
    const Expr *first = rule_int(&rules, index * WARP_GROUP_WARPS),
               *last = rule_int(&rules, (index + 1) * WARP_GROUP_WARPS - 1);
    const Expr *count = rule_int(&rules, change->count), *had = rule_int(&rules, at_launch);
    Span span = change->place->span;
    rule_assume(&rules, rule_le(&rules, rule_int(&rules, index * WARP_GROUP_THREADS + 1), threads));
    rule_require(
        &rules, span,
        rule_le(&rules,
                rule_int(&rules, group->split ? INT32_MAX : (index + 1) * WARP_GROUP_THREADS),
                threads),
        "only some of warps {}-{} run this setmaxnreg, which needs their whole warp group",
        "a warp group is 128 threads in a row, from a multiple of 128", first, last);
    if (at_launch > 0 && !group->has_several)
        rule_require(
            &rules, span,
            change->is_increase ? rule_le(&rules, had, count) : rule_le(&rules, count, had),
            change->is_increase ? "warps {}-{} raise their registers to {}, and start with {}"
                                : "warps {}-{} lower their registers to {}, and start with {}",
            NULL, first, last, count, had);
    return change->count;
}

// An increase waits for ever unless the others give up enough of what the block was launched with.
static bool register_rules(const Roles *roles, Builder *builder, int64_t registers) {
    const PtxLaunch *launch = roles->draft->launch;
    Builder host = {builder->arena, builder->spec, launch->host, STORAGE_HOST};
    Rules *rules = &(Rules){&host, CHECK_REGISTERS, NULL, launch->condition};
    const Expr *extents[3];
    for (int axis = 0; axis < 3; axis++) {
        const Expr *extent = launch->block[axis];
        extents[axis] = extent->type == TYPE_I64 ? extent
                                                 : build_op(&host, OP_CONVERT, TYPE_I64,
                                                            extent->span, extent, NULL, NULL);
        rule_assume(rules, rule_within(rules, extents[axis], 1, roles->threads));
    }
    const Expr *threads = rule_volume(rules, extents), *needed = rule_int(rules, 0);
    Text shares = {.arena = builder->arena};
    Span span = roles->draft->register_changes.items->place->span;
    bool is_decided = registers > 0;
    for (int64_t index = 0; index * WARP_GROUP_THREADS < roles->threads; index++) {
        const WarpGroup *group = &roles->groups[index];
        int64_t count = group_rules(*rules, group, threads, index, registers);
        const Expr *exists =
            rule_le(rules, rule_int(rules, (index + 1) * WARP_GROUP_THREADS), threads);
        needed = rule_add(rules, needed,
                          rule_select(rules, exists, rule_int(rules, count * WARP_GROUP_THREADS),
                                      rule_int(rules, 0)));
        text_add(&shares, "%s%d", index ? ", " : "", (int)count);
        span = group->change && group->change->is_increase ? group->change->place->span : span;
        is_decided &= !group->has_several;
    }
    if (is_decided) {
        const Expr *at_launch = rule_int(rules, registers),
                   *pool = rule_mul(rules, threads, at_launch);
        rule_require(
            rules, span, rule_le(rules, needed, pool),
            arena_format(
                builder->arena,
                "the block needs {} registers (its warp groups ask for %s a thread), and was "
                "launched with {} ({} x {})",
                text_string(&shares)),
            NULL, needed, pool, threads, at_launch);
    }
    return is_decided;
}

static void find_mark(Stmt *stmt, void *context) {
    Roles *roles = context;
    roles->warps |= is_mark(roles->draft, stmt);
}

static void drop_places(const Draft *draft, Block *block) {
    size_t kept = 0;
    array_each (item, block) {
        Block *inner[MAX_INNER_BLOCKS];
        for (unsigned at = 0, count = stmt_blocks(*item, inner); at < count; at++)
            drop_places(draft, inner[at]);
        if (!change_at(draft, *item))
            block->items[kept++] = *item;
    }
    block->count = kept;
}

void ptx_find_roles(Draft *draft, const PtxEntry *entry, Builder *builder, PtxKernel *kernel) {
    Roles roles = {.draft = draft};
    uint32_t shape[3];
    block_walk(&draft->code, find_mark, &roles);
    bool is_known = roles.warps && ptx_block_shape(draft, entry, shape);
    if (is_known) {
        roles.threads = shape[0] * shape[1] * shape[2];
        roles.warps = (roles.threads + WARP_SIZE - 1) / WARP_SIZE;
        ptx_find_reach(draft, shape, visit, &roles);
        name_roles(&roles, builder->arena, kernel->warp_roles);
    }
    if (!draft->register_changes.count)
        return;
    int64_t counted = draft->launch->registers;
    if (!is_known || !register_rules(&roles, builder, counted > 0 ? counted : entry->max_registers))
        array_push(builder->arena, &kernel->notes,
                   "whether the registers that setmaxnreg asks for fit was not checked: that needs "
                   "ptxas's count, a block whose y and z are constants, and one count for each "
                   "warp group");
    drop_places(draft, &draft->code);
}
