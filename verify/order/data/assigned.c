// Finds a read of a variable that some way through the code has left without a value. It ignores
// what the conditions say, so it may find one that no run has.
#include <string.h>

#include "verify/order/data/data.h"

typedef bool *Unassigned; // by variable

typedef struct Flow {
    const Spec *spec;
    Arena *arena;
    size_t count;   // of the variables
    Map at_label;   // an Unassigned: at the end of the scope with that label
    Unassigned now; // all false where no thread gets
    Unassigned at_exit;
    const Stmt *use;
} Flow;

static Unassigned snapshot(const Flow *flow) {
    return arena_copy(flow->arena, flow->now, flow->count, sizeof(bool));
}

// Returns whether it grew.
static bool join(const Flow *flow, Unassigned into, const bool *more) {
    bool has_grown = false;
    for (size_t i = 0; i < flow->count; i++) {
        has_grown |= more[i] && !into[i];
        into[i] |= more[i];
    }
    return has_grown;
}

static bool reads_unassigned(const Flow *flow, const Expr *expr) {
    for (unsigned i = 0; i < expr_operand_count(expr); i++)
        if (reads_unassigned(flow, expr->operands[i]))
            return true;
    return expr->op == OP_UNDEFINED || (expr->op == OP_VARIABLE && flow->now[expr->variable]);
}

static void flow_inputs(Flow *flow, const Stmt *stmt) {
    bool discards = stmt_discards(flow->spec, stmt);
    array_each (input, &stmt->effects->inputs)
        if (!flow->use && !(discards && input->use == USE_DATA) &&
            reads_unassigned(flow, *input->value))
            flow->use = stmt;
}

static void flow_block(Flow *flow, const Block *block);

static void flow_loop(Flow *flow, const Stmt *stmt) {
    Unassigned top = snapshot(flow), after = snapshot(flow);
    do {
        memcpy(flow->now, top, flow->count);
        flow_block(flow, &stmt->loop.head);
        flow_inputs(flow, stmt);
        memcpy(after, flow->now, flow->count);
        flow_block(flow, &stmt->loop.body);
        flow_block(flow, &stmt->loop.step);
    } while (join(flow, top, flow->now));
    memcpy(flow->now, after, flow->count);
}

static void flow_stmt(Flow *flow, const Stmt *stmt) {
    if (stmt->kind == STMT_LOOP) {
        flow_loop(flow, stmt);
        return;
    }
    bool unassigns = stmt->kind == STMT_ASSIGN && stmt->assign.value->op == OP_UNDEFINED;
    if (!unassigns)
        flow_inputs(flow, stmt);
    array_each (output, &stmt->effects->outputs)
        flow->now[**output] = unassigns;
    if (stmt->kind == STMT_IF) {
        Unassigned then = snapshot(flow), otherwise = flow->now;
        flow->now = then;
        flow_block(flow, &stmt->branch.then);
        flow->now = otherwise;
        flow_block(flow, &stmt->branch.otherwise);
        join(flow, flow->now, then);
    } else if (stmt->kind == STMT_SCOPE) {
        Unassigned end = arena_array(flow->arena, bool, flow->count);
        map_put(&flow->at_label, stmt->scope.label, end);
        flow_block(flow, &stmt->scope.body);
        join(flow, flow->now, end);
    } else if (stmt->effects->is_jump) {
        join(flow,
             stmt->kind == STMT_LEAVE ? (Unassigned)map_get(&flow->at_label, stmt->scope.label)
                                      : flow->at_exit,
             flow->now);
        memset(flow->now, 0, flow->count);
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
    flow_block(flow, block);
    join(flow, flow->now, flow->at_exit);
    if (!flow->use && value && *value && reads_unassigned(flow, *value)) {
        static const Stmt unknown_place = {0};
        flow->use = &unknown_place;
    }
}

const Stmt *spec_unassigned_use(const Spec *spec) {
    Arena *arena = arena_new();
    size_t count = spec->variables.count;
    Flow flow = {spec,
                 arena,
                 count,
                 {.arena = arena},
                 arena_array(arena, bool, count),
                 .at_exit = arena_array(arena, bool, count)};
    spec_each_code((Spec *)spec, flow_code, &flow);
    arena_free(arena);
    return flow.use;
}
