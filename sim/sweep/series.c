// A long sum for a few elements would leave most lanes idle. So its terms are worked out side by
// side instead, and then added in their order, which gives the same bits.
#include "sim/sweep/state.h"

enum { MOST_ELEMENTS = 32, MOST_SUMS = 4 };

// A loop that carries nothing from turn to turn but a counter and sums.
typedef struct Series {
    const Program *program;
    const Instruction *turn;
    VariableId counter, sums[MOST_SUMS];
    unsigned sum_count;
    unsigned additions, sum_reads; // if these are equal, only its own additions read a sum
} Series;

// The other operand of `x = x + ...`, or NULL.
static const Expr *addend(const Instruction *instruction) {
    if (instruction->action != ACTION_ASSIGN)
        return NULL;
    const Assign *assign = &instruction->stmt->assign;
    const Expr *first = assign->value->operands[0];
    bool adds = assign->value->op == OP_ADD && first->op == OP_VARIABLE &&
                first->variable == assign->variable;
    return adds ? assign->value->operands[1] : NULL;
}

static bool is_sum(const Series *series, VariableId variable) {
    for (unsigned i = 0; i < series->sum_count; i++)
        if (series->sums[i] == variable)
            return true;
    return false;
}

static void count_sum_read(VariableId variable, void *series) {
    ((Series *)series)->sum_reads += is_sum(series, variable);
}

static void count_sum_reads(const Expr *expr, void *series) {
    expr_each_variable(expr, count_sum_read, series);
}

// Integers can be added in any grouping. A float must get one term in each turn.
static bool add_sum(Series *series, const Instruction *instruction) {
    const Assign *assign = &instruction->stmt->assign;
    bool is_known = is_sum(series, assign->variable);
    bool is_one_term = !is_known && instruction->nest == series->turn->nest;
    Type type = assign->value->type;
    if (!addend(instruction) || assign->variable == series->counter ||
        !(type == TYPE_I64 || (type == TYPE_F64 && is_one_term)) || series->sum_count == MOST_SUMS)
        return false;
    if (!is_known)
        series->sums[series->sum_count++] = assign->variable;
    series->additions++;
    return true;
}

static bool recognize(Series *series) {
    const Instruction *turn = series->turn, *step = turn - 1;
    const Instruction *head = &series->program->code.items[turn->target];
    const Expr *stride = addend(step);
    if (turn->nest->has_way_out || !stride || stride->op != OP_CONSTANT || stride->bits != 1 ||
        stride->type != TYPE_I64 || step->nest != turn->nest || turn->stmt->loop.step.count != 1)
        return false;
    series->counter = step->stmt->assign.variable;
    for (const Instruction *at = head; at < step; at++) {
        if (at->action == ACTION_EFFECT && at->stmt->kind == STMT_STORE)
            return false;
        if (at->action == ACTION_ASSIGN &&
            program_slot(series->program, at->stmt->assign.variable)->first < turn->target &&
            !add_sum(series, at))
            return false;
    }
    for (const Instruction *at = head; at < step; at++)
        instruction_each_input(at, count_sum_reads, series);
    return series->sum_reads == series->additions;
}

// Runs one turn in each lane of Sweep.terms, from sums of 0. Returns how many turns the loop has
// left among them, or 0 if any goes wrong: then the loop itself must say how.
static uint32_t run_turns(Sweep *sweep, const Series *series, uint64_t first_turn) {
    Gang *elements = sweep->gang, *terms = sweep->gang = sweep->terms;
    const Instruction *next;
    lanes_count(column_open(frame_variable(&terms->frame, series->counter), &sweep->machine.pool),
                first_turn, SWEEP_LANES);
    for (unsigned i = 0; i < series->sum_count; i++)
        column_set_bits(frame_variable(&terms->frame, series->sums[i]), 0);
    gang_start(terms, series->turn->target, SWEEP_LANES, SWEEP_LANES);
    terms->watch.next_look = 0;
    while ((next = gang_advance(terms)) < series->turn && sweep->machine.steps < SWEEP_STEP_LIMIT)
        if (next->action == ACTION_EFFECT)
            sweep_run_effect(sweep, next->stmt);
    sweep->gang = elements;
    bool has_failed = next != series->turn || sweep->fault.message;
    sweep->fault.message = NULL;
    return has_failed ? 0 : mask_find(&terms->active.mask, 0, false);
}

// False if the sum overflows, or if a term is not a plain number.
static bool add_terms(Type type, const Column *terms, uint32_t count, uint64_t *sum) {
    if (terms->has_odd || terms->has_undefined)
        return false;
    double real = double_from_bits(*sum);
    int64_t whole = (int64_t)*sum;
    bool overflows = false;
    for (uint32_t lane = 0; lane < count && type == TYPE_F64; lane++)
        real += double_from_bits(column_bits(terms, lane));
    for (uint32_t lane = 0; lane < count && type == TYPE_I64; lane++)
        overflows |= __builtin_add_overflow(whole, (int64_t)column_bits(terms, lane), &whole);
    *sum = type == TYPE_F64 ? double_bits(real) : (uint64_t)whole;
    return !overflows;
}

static void set_lane(Sweep *sweep, VariableId variable, uint32_t lane, uint64_t bits) {
    Column column = {.common.bits = bits};
    column_merge(frame_variable(&sweep->gang->frame, variable), &sweep->machine.pool, TYPE_I64,
                 &column, &(Active){mask_of(lane, lane + 1), lane, lane + 1});
}

// False if one of the element's values is not a plain number.
static bool share_element(Sweep *sweep, const Series *series, uint32_t lane) {
    const Program *program = series->program;
    for (size_t i = 0; i < program->slot_count; i++) {
        VariableId id = program->first_variable + (VariableId)i;
        if (!program->slots[i].is_used)
            continue;
        Column *column = frame_variable(&sweep->terms->frame, id);
        column_set_all(column, sweep->run->spec->variables.items[id].type,
                       frame_get(&sweep->gang->frame, id, lane));
        if ((id == series->counter || is_sum(series, id)) &&
            (column->has_odd || column->has_undefined))
            return false;
    }
    return true;
}

static void skip_for_element(Sweep *sweep, const Series *series, uint32_t lane) {
    const Frame *frame = &sweep->gang->frame;
    for (uint32_t count = SWEEP_LANES;
         count == SWEEP_LANES && share_element(sweep, series, lane);) {
        uint64_t counter = frame_get(frame, series->counter, lane).bits, sums[MOST_SUMS];
        count = run_turns(sweep, series, counter);
        for (unsigned i = 0; i < series->sum_count; i++) {
            VariableId id = series->sums[i];
            sums[i] = frame_get(frame, id, lane).bits;
            if (!add_terms(sweep->run->spec->variables.items[id].type,
                           frame_variable(&sweep->terms->frame, id), count, &sums[i]))
                return;
        }
        for (unsigned i = 0; i < series->sum_count; i++)
            set_lane(sweep, series->sums[i], lane, sums[i]);
        set_lane(sweep, series->counter, lane, counter + count);
    }
}

bool sweep_skip_series(Sweep *sweep, const Instruction *turn) {
    Gang *gang = sweep->gang;
    Series series = {gang->program, .turn = turn};
    if (mask_count(&gang->active.mask) > MOST_ELEMENTS || sweep->locals || sweep->fault.message ||
        !recognize(&series))
        return false;
    if (!sweep->terms) {
        sweep->terms = arena_make(sweep->machine.pool.arena, Gang);
        gang_init(sweep->terms, &sweep->machine, gang->program);
        memcpy(sweep->terms->frame.indices, gang->frame.indices, sizeof gang->frame.indices);
    }
    mask_each (lane, &gang->active.mask)
        skip_for_element(sweep, &series, lane);
    gang_forget_turns(gang);
    return true;
}
