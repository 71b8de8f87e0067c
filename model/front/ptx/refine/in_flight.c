// Finds the uses of a wgmma's registers before the wait that covers it.
//
// A copy of a register only passes the state on. A dataflow analysis clears most kernels. One that
// it cannot clear gets a counter beside each register and a `race` check at each use, so that only
// a run accuses it.
#include "model/front/ptx/refine/forward.h"

// A register's age is the number of commits since its wgmma was issued.
enum { OLDEST = 64, SETTLED = FORWARD_CLEAR };

// A slot is one variable as a result, which must not be read, or as a factor, which must not be
// written. Slot 0 stands for all that are never in flight.
typedef uint32_t Slot;

typedef struct Flights {
    Builder builder;
    Slot *results, *factors; // by variable
    Slot count;
    bool has_grown, is_suspect;
    ARRAY(Slot) touched;      // by the current statement
    VariableId first_counter; // slot 0's; the groups committed and completed follow the last
} Flights;

static bool is_sync(const Stmt *stmt, SyncKind kind) {
    return stmt->kind == STMT_SYNC && stmt->sync.kind == kind && stmt->sync.unit == UNIT_MATRIX;
}

static Slot copied_slot(const Flights *flights, const Stmt *stmt) {
    VariableId source =
        stmt->kind == STMT_ASSIGN ? copied_variable(stmt->assign.value) : NO_VARIABLE;
    return source == NO_VARIABLE ? 0 : flights->results[source];
}

static void give_slot(Flights *flights, Slot *slots, VariableId variable) {
    if (variable != NO_VARIABLE && !slots[variable]) {
        slots[variable] = flights->count++;
        flights->has_grown = true;
    }
}

static void find_slots(Stmt *stmt, void *context) {
    Flights *flights = context;
    if (copied_slot(flights, stmt))
        give_slot(flights, flights->results, stmt->assign.variable);
    if (!stmt_is_wgmma(stmt))
        return;
    array_each (result, &stmt->product->d)
        give_slot(flights, flights->results, *result);
    array_each (factor, &stmt->product->a)
        give_slot(flights, flights->factors, copied_variable(*factor));
}

static void touch_reads(Flights *flights, const Expr *expr) {
    if (expr->op == OP_VARIABLE && flights->results[expr->variable])
        array_push(flights->builder.arena, &flights->touched, flights->results[expr->variable]);
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        touch_reads(flights, expr->operands[at]);
}

// Lists the slots that must be settled before a statement. A wgmma may add to what is in flight.
static void list_touched(Flights *flights, const Stmt *stmt) {
    flights->touched.count = 0;
    if (stmt->kind == STMT_ASSIGN && copied_variable(stmt->assign.value) != NO_VARIABLE)
        return;
    const ExprList *sums = stmt_is_wgmma(stmt) ? &stmt->product->c : &(ExprList){0};
    array_each (input, &stmt->effects->inputs)
        if ((uintptr_t)input->value - (uintptr_t)sums->items >= sums->count * sizeof *sums->items)
            touch_reads(flights, *input->value);
    array_each (output, &stmt->effects->outputs)
        if (flights->factors[**output] && !stmt_is_wgmma(stmt))
            array_push(flights->builder.arena, &flights->touched, flights->factors[**output]);
}

// Calls `set` for each slot that the statement changes: with the slot whose state it takes, or with
// `flights->count` if it is now in flight.
static void each_change(Flights *flights, const Stmt *stmt,
                        void (*set)(Flights *flights, void *state, Slot slot, Slot from),
                        void *state) {
    array_each (output, &stmt->effects->outputs)
        if (flights->results[**output])
            set(flights, state, flights->results[**output],
                stmt_is_wgmma(stmt) ? flights->count : copied_slot(flights, stmt));
    if (stmt_is_wgmma(stmt))
        array_each (factor, &stmt->product->a)
            if (copied_variable(*factor) != NO_VARIABLE)
                set(flights, state, flights->factors[copied_variable(*factor)], flights->count);
}

// ---- The analysis: the least age that each slot may have

static void set_age(Flights *flights, void *state, Slot slot, Slot from) {
    uint8_t *ages = state;
    ages[slot] = from == flights->count ? 0 : ages[from];
}

static void step(void *context, const Stmt *stmt, uint8_t *ages) {
    Flights *flights = context;
    list_touched(flights, stmt);
    array_each (slot, &flights->touched)
        flights->is_suspect |= ages[*slot] != SETTLED;
    each_change(flights, stmt, set_age, ages);
    for (Slot slot = 0; is_sync(stmt, SYNC_ASYNC_COMMIT) && slot < flights->count; slot++)
        ages[slot] = (uint8_t)(ages[slot] + (ages[slot] < OLDEST));
    for (Slot slot = 0; is_sync(stmt, SYNC_ASYNC_WAIT) && slot < flights->count; slot++)
        ages[slot] = ages[slot] > stmt->sync.numbers[0]->bits ? SETTLED : ages[slot];
}

// ---- The checks: each slot's counter is the number of the group that it waits for

static const Expr *counter(Flights *flights, Slot slot) {
    return build_read(&flights->builder, flights->first_counter + slot, (Span){0});
}

static const Expr *offset_by(Flights *flights, const Expr *value, int64_t amount) {
    Builder *builder = &flights->builder;
    return build_op(builder, OP_ADD, TYPE_I64, (Span){0}, value,
                    build_constant(builder, TYPE_I64, (uint64_t)amount, (Span){0}), NULL);
}

static void set_counter(Flights *flights, void *state, Slot slot, Slot from) {
    (void)state;
    const Expr *value = counter(flights, from);
    build_assign(&flights->builder, flights->first_counter + slot,
                 from == flights->count ? offset_by(flights, value, 1) : value, (Span){0});
}

static void add_checks(Flights *flights, Block *block) {
    Builder *builder = &flights->builder;
    Slot committed = flights->count, completed = committed + 1;
    Block old = *block, *outer = build_into(builder, block);
    *block = (Block){0};
    array_each (item, &old) {
        Stmt *stmt = *item;
        list_touched(flights, stmt);
        array_each (slot, &flights->touched)
            build_stmt(builder, STMT_REQUIRE, stmt->span)->require =
                (Require){CHECK_RACE, NULL,
                          build_op(builder, OP_LESS_EQUAL, TYPE_BOOL, stmt->span,
                                   counter(flights, *slot), counter(flights, completed), NULL),
                          .message = "this touches a register of a wgmma that is still in flight",
                          .help = "commit its group and wait for it first; then pass each register "
                                  "through asm volatile(\"\" : \"+f\"(x) :: \"memory\"), so that "
                                  "the compiler moves no use above the wait"};
        array_push(builder->arena, block, stmt);
        each_change(flights, stmt, set_counter, NULL);
        if (is_sync(stmt, SYNC_ASYNC_COMMIT))
            set_counter(flights, NULL, committed, committed);
        if (is_sync(stmt, SYNC_ASYNC_WAIT))
            build_assign(builder, flights->first_counter + completed,
                         build_op(builder, OP_MAX, TYPE_I64, stmt->span,
                                  counter(flights, completed),
                                  offset_by(flights, counter(flights, committed),
                                            -(int64_t)stmt->sync.numbers[0]->bits),
                                  NULL),
                         stmt->span);
        Block *inner[MAX_INNER_BLOCKS];
        for (unsigned at = 0, count = stmt_blocks(stmt, inner); at < count; at++)
            add_checks(flights, inner[at]);
    }
    build_into(builder, outer);
}

void ptx_watch_registers_in_flight(Draft *draft) {
    Flights flights = {draft->builder, draft_table(draft, Slot), draft_table(draft, Slot),
                       .count = 1};
    do {
        flights.has_grown = false;
        block_walk(&draft->code, find_slots, &flights);
    } while (flights.has_grown);
    if (flights.count == 1)
        return;
    ptx_analyse_forward(&(ForwardAnalysis){draft->builder.arena, flights.count, step, &flights},
                        draft);
    if (!flights.is_suspect)
        return;
    Block code = {0};
    build_into(&flights.builder, &code);
    flights.first_counter = (VariableId)draft->builder.spec->variables.count;
    for (Slot slot = 0; slot < flights.count + 2; slot++)
        build_define(&flights.builder, NULL,
                     build_constant(&flights.builder, TYPE_I64, 0, (Span){0}));
    add_checks(&flights, &draft->code);
    build_append(&flights.builder, &draft->code);
    draft->code = code;
}
