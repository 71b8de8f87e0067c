// Finds a use of a value that may come from a variable which has none. Of the conditions, it reads
// only those on threadIdx.x, so it may find a use that no run has.
#include <string.h>

#include "verify/order/data/thread_sets.h"
#include "verify/solve/logic/interval.h"

// By variable, the threads that may get here without a value in it. One more item has all that may
// get here.
typedef const ThreadSet **Lacking;

typedef struct Flow {
    const Spec *spec;
    ThreadSets sets;
    bool rows_hold_warps; // lanes that differ in some bits differ in the same bits of threadIdx.x
    size_t count;         // of the variables
    Map at_label;         // a Lacking: at the end of the scope with that label
    Lacking now, at_exit;
    ARRAY(Lacking) spare; // for reuse, since a large kernel takes one for each branch
    const Stmt *use;
} Flow;

static Lacking nowhere(Flow *flow) {
    if (!flow->spare.count)
        return arena_array(flow->sets.arena, const ThreadSet *, flow->count + 1);
    return memset(flow->spare.items[--flow->spare.count], 0, (flow->count + 1) * sizeof *flow->now);
}

static void release(Flow *flow, Lacking lacking) {
    array_push(flow->sets.arena, &flow->spare, lacking);
}

// Returns whether it grew.
static bool join(const Flow *flow, Lacking into, Lacking more) {
    bool has_grown = false;
    for (size_t i = 0; i <= flow->count; i++)
        if (more[i]) {
            const ThreadSet *before = into[i];
            into[i] = threads_union(&flow->sets, before, more[i]);
            has_grown |= into[i] != before;
        }
    return has_grown;
}

static void assign(const Flow *flow, Lacking into, Lacking from) {
    memcpy(into, from, (flow->count + 1) * sizeof *into);
}

static Lacking snapshot(Flow *flow) {
    Lacking copy = nowhere(flow);
    assign(flow, copy, flow->now);
    return copy;
}

static void narrow(Flow *flow, const ThreadSet *threads) {
    for (size_t i = 0; threads != flow->sets.all && i <= flow->count; i++)
        flow->now[i] = threads_common(&flow->sets, flow->now[i], threads);
}

static const ThreadSet *lacking_in(const Flow *flow, const Expr *expr) {
    if (expr->op == OP_UNDEFINED || expr->op == OP_VARIABLE)
        return flow->now[expr->op == OP_VARIABLE ? expr->variable : flow->count];
    const ThreadSet *lacking = NULL;
    for (unsigned i = 0; i < expr_operand_count(expr); i++)
        lacking = threads_union(&flow->sets, lacking, lacking_in(flow, expr->operands[i]));
    return lacking;
}

static bool is_butterfly(const Flow *flow, const Stmt *stmt) {
    int64_t flip;
    return stmt->kind == STMT_WARP && stmt->warp.kind == WARP_SHUFFLE_XOR &&
           flow->rows_hold_warps && expr_is_number(stmt->warp.lane, &flip) && flip >= 0 &&
           flip < WARP_SIZE;
}

// The input that the statement only hands on to its output, or NULL. Triton's reductions compute
// with lanes that hold nothing, and store from the others.
static const Expr *const *handed_on(const Flow *flow, const Stmt *stmt) {
    if (is_butterfly(flow, stmt))
        return &stmt->warp.value;
    return stmt->kind == STMT_ASSIGN &&
                   (stmt->assign.value->op == OP_UNDEFINED ||
                    flow->spec->variables.items[stmt->assign.variable].storage == STORAGE_THREAD)
               ? &stmt->assign.value
               : NULL;
}

static void flow_effects(Flow *flow, const Stmt *stmt) {
    const Expr *const *handed = handed_on(flow, stmt);
    bool discards = stmt_discards(flow->spec, stmt);
    array_each (input, &stmt->effects->inputs)
        if (!flow->use && input->value != handed && !(discards && input->use == USE_DATA) &&
            lacking_in(flow, *input->value))
            flow->use = stmt;
    const ThreadSet *lacking = handed ? lacking_in(flow, *handed) : NULL;
    // A lane gets its partner's value, or its own if the width keeps them apart.
    if (is_butterfly(flow, stmt))
        lacking =
            threads_union(&flow->sets, lacking,
                          threads_flipped(&flow->sets, lacking, (unsigned)stmt->warp.lane->bits));
    array_each (output, &stmt->effects->outputs)
        flow->now[**output] = lacking;
}

static void flow_block(Flow *flow, const Block *block);

static void flow_loop(Flow *flow, const Stmt *stmt) {
    Lacking top = snapshot(flow), after = nowhere(flow);
    do {
        assign(flow, flow->now, top);
        flow_block(flow, &stmt->loop.head);
        flow_effects(flow, stmt);
        assign(flow, after, flow->now);
        flow_block(flow, &stmt->loop.body);
        flow_block(flow, &stmt->loop.step);
    } while (join(flow, top, flow->now));
    assign(flow, flow->now, after);
    release(flow, top);
    release(flow, after);
}

static void flow_branch(Flow *flow, const Stmt *stmt) {
    const ThreadSet *sides[2];
    threads_split(&flow->sets, stmt->branch.condition, sides);
    Lacking then = snapshot(flow), otherwise = flow->now;
    flow->now = then;
    narrow(flow, sides[true]);
    flow_block(flow, &stmt->branch.then);
    flow->now = otherwise;
    narrow(flow, sides[false]);
    flow_block(flow, &stmt->branch.otherwise);
    join(flow, flow->now, then);
    release(flow, then);
}

static void flow_stmt(Flow *flow, const Stmt *stmt) {
    if (stmt->kind == STMT_LOOP) {
        flow_loop(flow, stmt);
        return;
    }
    flow_effects(flow, stmt);
    if (stmt->kind == STMT_IF) {
        flow_branch(flow, stmt);
    } else if (stmt->kind == STMT_SCOPE) {
        Lacking end = nowhere(flow);
        map_put(&flow->at_label, stmt->scope.label, end);
        flow_block(flow, &stmt->scope.body);
        join(flow, flow->now, end);
        release(flow, end);
    } else if (stmt->effects->is_jump) {
        join(flow,
             stmt->kind == STMT_LEAVE ? (Lacking)map_get(&flow->at_label, stmt->scope.label)
                                      : flow->at_exit,
             flow->now);
        narrow(flow, NULL);
    }
}

static void flow_block(Flow *flow, const Block *block) {
    array_each (stmt, block)
        if (!flow->use)
            flow_stmt(flow, *stmt);
}

// What the host leaves is there for all the code after it.
static void flow_code(Block *block, const Expr **value, void *context) {
    Flow *flow = context;
    flow->now[flow->count] = flow->sets.all;
    flow_block(flow, block);
    join(flow, flow->now, flow->at_exit);
    if (!flow->use && value && *value && lacking_in(flow, *value)) {
        static const Stmt unknown_place = {0};
        flow->use = &unknown_place;
    }
}

const Stmt *proof_unassigned_use(const Proof *proof) {
    const Spec *spec = proof->spec;
    Interval extents[3];
    for (int axis = 0; axis < 3; axis++)
        extents[axis] = proof_host_value(proof, spec->launch[LAUNCH_BLOCK + axis])->range;
    Arena *arena = arena_new();
    Flow flow = {
        spec,
        thread_sets_open(arena, spec,
                         (unsigned)wide_max(1, wide_min(extents[0].high, MAX_BLOCK_THREADS))),
        (extents[1].high == 1 && extents[2].high == 1) ||
            (extents[0].low == extents[0].high && extents[0].low % WARP_SIZE == 0),
        spec->variables.count, .at_label = {.arena = arena}};
    flow.now = nowhere(&flow);
    flow.at_exit = nowhere(&flow);
    spec_each_code((Spec *)spec, flow_code, &flow);
    arena_free(arena);
    return flow.use;
}
