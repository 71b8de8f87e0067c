#include "sim/lanes/evaluate.h"

#include <assert.h>

// What things cost in steps, roughly in proportion to their time.
enum { OPERATION_STEPS = 32, HARD_LANE_STEPS = 128 };
enum { RETRY_LANES = 16 };

// One operation under way.
typedef struct LaneOperation {
    Machine *machine;
    const Active *active;
    const Expr *expr;
    unsigned count;
    bool may_wrap;
    bool is_varying, has_marks; // of some operand
    const Column *in[3];
    Column *out;
    int64_t rank;
} LaneOperation;

Column *machine_temporary(Machine *machine) {
    if (machine->used == machine->temporaries.count)
        array_push(machine->pool.arena, &machine->temporaries,
                   arena_make(machine->pool.arena, Column));
    return machine->temporaries.items[machine->used++];
}

const uint64_t *machine_spread(Machine *machine, const Column *column, const Active *active) {
    if (column->is_varying)
        return column->lanes->bits;
    uint64_t *bits = column_open(machine_temporary(machine), &machine->pool);
    lanes_fill(bits + active->first, column->uniform.bits, active->end - active->first);
    return bits;
}

Value frame_get(const LaneFrame *frame, VariableId variable, uint32_t lane) {
    const Point *point = frame->machine->point;
    const Variable *declared = &point->spec->variables.items[variable];
    if (declared->storage == STORAGE_HOST)
        return point->variables[variable];
    return column_get(frame_variable(frame, variable), declared->type, lane);
}

// The reference's result for one lane, which stands for `count`.
static Value apply_to_lane(const LaneOperation *work, uint32_t lane, uint32_t count) {
    Machine *machine = work->machine;
    Value operands[3] = {0}, result;
    for (unsigned i = 0; i < work->count; i++)
        operands[i] = column_get(work->in[i], work->expr->operands[i]->type, lane);
    machine->steps += HARD_LANE_STEPS;
    if (work->expr->op == OP_ADDRESS)
        return address_of_pointer(machine->point, operands[0]);
    if (work->expr->op == OP_POINTER)
        return address_to_pointer(machine->point, work->expr, operands[0], work->rank);
    if (op_apply(work->expr, operands, &result) && !result.is_undefined && !machine->muted)
        machine->on_fault(machine->context, work->expr, operands, lane,
                          count ? count : mask_count(&work->active->mask));
    return result;
}

static void inherit_home(const LaneOperation *work) {
    if (work->expr->type == TYPE_POINTER) {
        work->out->uniform.buffer = work->in[0]->uniform.buffer;
        work->out->uniform.rank = work->in[0]->uniform.rank;
    }
}

static void apply_once(const LaneOperation *work) {
    const Column *const *in = work->in;
    Operands operands = {&in[0]->uniform.bits, &in[1]->uniform.bits, &in[2]->uniform.bits};
    uint64_t bits;
    if (!work->has_marks && lanes_apply(work->expr, work->may_wrap, &bits, &operands, 1)) {
        column_set_bits(work->out, bits);
        inherit_home(work);
    } else {
        column_set_all(work->out, work->expr->type, apply_to_lane(work, work->active->first, 0));
    }
}

static bool apply_to_range(const LaneOperation *work, const Operands *all, uint32_t first,
                           uint32_t end) {
    Operands operands = {all->a + first, all->b + first, all->c + first};
    return lanes_apply(work->expr, work->may_wrap, work->out->lanes->bits + first, &operands,
                       end - first);
}

// Narrows down which lanes the loops cannot do.
static void find_hard_lanes(const LaneOperation *work, const Operands *all, Mask *hard) {
    const Active *active = work->active;
    for (uint32_t first = active->first, end; first < active->end; first = end) {
        end = active->end - first > RETRY_LANES ? first + RETRY_LANES : active->end;
        if (apply_to_range(work, all, first, end))
            continue;
        for (uint32_t lane = first; lane < end; lane++)
            if (mask_has(&active->mask, lane) && !apply_to_range(work, all, lane, lane + 1))
                mask_put(hard, lane, true);
    }
}

static void apply_to_lanes(const LaneOperation *work) {
    Machine *machine = work->machine;
    const Active *active = work->active;
    const uint64_t *bits[3] = {0};
    for (unsigned i = 0; i < 3; i++)
        bits[i] = i < work->count ? machine_spread(machine, work->in[i], active) : bits[0];
    Operands all = {bits[0], bits[1], bits[2]};
    column_open(work->out, &machine->pool);
    inherit_home(work);
    machine->steps += active->end - active->first;
    bool is_easy = apply_to_range(work, &all, active->first, active->end);
    if (is_easy && !work->has_marks)
        return;

    Mask hard = {0};
    if (!is_easy)
        find_hard_lanes(work, &all, &hard);
    for (unsigned i = 0; i < work->count; i++) {
        Mask undefined = column_undefined(work->in[i], &active->mask);
        Mask boxed = column_boxed(work->in[i], &active->mask);
        if (work->expr->op == OP_AND && work->in[i]->has_undefined) { // the other's 0 decides
            Mask zeros = lanes_equal(bits[1 - i], 0, active),
                 both = column_undefined(work->in[1 - i], &zeros);
            mask_remove(&zeros, &both);
            mask_remove(&undefined, &zeros);
        }
        column_mark_undefined(work->out, &undefined);
        if (!work->may_wrap || work->expr->type == TYPE_POINTER || work->expr->op == OP_EXACT)
            mask_add(&hard, &boxed);
    }
    mask_each (lane, &hard) {
        Value result = apply_to_lane(work, lane, 1);
        if (lane == active->first && (work->expr->op == OP_POINTER || work->expr->op == OP_PEER))
            work->out->uniform = result; // no lane is easy, and most will point where this one does
        column_set(work->out, &machine->pool, work->expr->type, lane, result);
    }
}

// Between pointers and addresses, lanes that lie in one buffer all move by its address. That holds
// for all of them if it does for the lowest and the highest.
static bool move_by_one_distance(const LaneOperation *work) {
    if (work->expr->op != OP_ADDRESS && work->expr->op != OP_POINTER)
        return false;
    const uint64_t *bits = work->in[0]->lanes->bits;
    uint32_t low = work->active->first, high = low;
    active_each_range (lanes, work->active)
        for (uint32_t lane = lanes.first; lane < lanes.end; lane++) {
            low = bits[lane] < bits[low] ? lane : low;
            high = bits[lane] > bits[high] ? lane : high;
        }
    Value first = apply_to_lane(work, low, 1), last = apply_to_lane(work, high, 1);
    bool is_null = work->expr->op == OP_POINTER &&
                   work->machine->point->spec->buffers.items[first.buffer].is_null;
    if (is_null || first.buffer != last.buffer || first.rank != last.rank || bits[high] >> 63 ||
        value_is_wrapped(work->expr->type, first) || value_is_wrapped(work->expr->type, last))
        return false;
    uint64_t *out = column_open(work->out, &work->machine->pool), distance = first.bits - bits[low];
    work->out->uniform = first;
    for (uint32_t lane = work->active->first; lane < work->active->end; lane++)
        out[lane] = bits[lane] + distance;
    return true;
}

static bool apply_with_uniform(const LaneOperation *work) {
    const Column *const *in = work->in;
    if (work->count != 2 || in[0]->is_varying == in[1]->is_varying)
        return false;
    bool is_left = in[1]->is_varying;
    uint32_t first = work->active->first;
    uint64_t *out = column_open(work->out, &work->machine->pool);
    inherit_home(work);
    return lanes_apply_uniform(work->expr, out + first, in[is_left]->lanes->bits + first,
                               work->active->end - first, in[!is_left]->uniform.bits, is_left);
}

bool expr_carries_ideal(const Expr *expr) {
    switch (expr->op) {
    case OP_BITCAST:
    case OP_WRAPPING:
    case OP_INTRINSIC:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_COMPLEMENT: return false;
    default: return expr->type != TYPE_BOOL && !type_is_float(expr->type);
    }
}

// Compiled code moves floats as integers all the time, which then costs nothing.
static bool keeps_bits(const Expr *expr) {
    assert(expr->operands[0]);
    return expr->op == OP_WRAPPING ||
           (expr->op == OP_BITCAST && expr->type != TYPE_BOOL && !type_is_signed(expr->type) &&
            !type_is_signed(expr->operands[0]->type));
}

static inline void evaluate_operands(LaneOperation *work, LaneFrame *frame, const Active *active,
                                     const Expr *expr, bool needs_ideal) {
    needs_ideal = (needs_ideal && expr_carries_ideal(expr)) || expr->op == OP_EXACT;
    Column *out = machine_temporary(frame->machine);
    *work = (LaneOperation){frame->machine,
                            active,
                            expr,
                            .may_wrap = !needs_ideal,
                            .in = {out, out, out},
                            .out = out,
                            .rank = (int64_t)frame->indices[INDEX_RANK].uniform.bits};
    for (; work->count < 3 && expr->operands[work->count]; work->count++) {
        const Column *in = frame_evaluate(frame, active, expr->operands[work->count], needs_ideal);
        work->is_varying |= in->is_varying;
        work->has_marks |= in->has_undefined | in->has_boxed;
        work->in[work->count] = in;
    }
}

static inline const Column *apply(const LaneOperation *work) {
    Machine *machine = work->machine;
    machine->steps += OPERATION_STEPS;
    if (!work->is_varying)
        apply_once(work);
    else if (!work->has_marks && (apply_with_uniform(work) || move_by_one_distance(work)))
        machine->steps += work->active->end - work->active->first;
    else
        apply_to_lanes(work);
    if (machine->on_float && type_is_float(work->expr->type))
        machine->on_float(machine->context, work->expr, work->in, work->out, work->active);
    return work->out;
}

static const Column *evaluate_operation(LaneFrame *frame, const Active *active, const Expr *expr,
                                        bool needs_ideal) {
    size_t used = frame->machine->used + 1; // the result keeps its temporary
    LaneOperation work;
    evaluate_operands(&work, frame, active, expr, needs_ideal);
    if (!work.has_marks && keeps_bits(expr))
        return work.in[0];
    const Column *result = apply(&work);
    frame->machine->used = used;
    return result;
}

// The operand that a ?:, && or || takes where its first operand is `holds`.
static const Column *evaluate_arm(LaneFrame *frame, const Active *active, const Expr *expr,
                                  bool holds, bool needs_ideal) {
    if (expr->op == OP_SELECT || holds == (expr->op == OP_BOTH))
        return frame_evaluate(frame, active,
                              expr->operands[expr->op == OP_SELECT && !holds ? 2 : 1], needs_ideal);
    Column *decided = machine_temporary(frame->machine);
    column_set_bits(decided, holds);
    return decided;
}

// Where the first side of && or || is undefined, the second may still decide. Takes those lanes out
// of `undefined`.
static void decide_by_second_side(LaneFrame *frame, const Expr *expr, Column *out,
                                  Mask *undefined) {
    Active lanes = {.mask = *undefined};
    active_measure(&lanes);
    frame->machine->muted++;
    const Column *second = frame_evaluate(frame, &lanes, expr->operands[1], false);
    frame->machine->muted--;
    bool decisive = expr->op == OP_EITHER;
    mask_each (lane, &lanes.mask)
        if (!column_is_undefined(second, lane) && column_bits(second, lane) == decisive) {
            column_set(out, &frame->machine->pool, TYPE_BOOL, lane,
                       value_from_bits(TYPE_BOOL, decisive));
            mask_put(undefined, lane, false);
        }
}

// Kept apart, so that its masks do not swell the frame of each frame_evaluate().
__attribute__((noinline)) static const Column *
evaluate_choice(LaneFrame *frame, const Active *active, const Expr *expr, bool needs_ideal) {
    Machine *machine = frame->machine;
    Test test;
    Share share = frame_test(frame, active, expr->operands[0], &test);
    if (share != SHARE_SOME && !test.has_undefined)
        return evaluate_arm(frame, active, expr, share == SHARE_ALL, needs_ideal);

    Column *out = machine_temporary(machine);
    size_t used = machine->used;
    Active arms[2] = {*active, *active};
    if (share != SHARE_ALL)
        arms[true].mask = share == SHARE_SOME ? test.holds : (Mask){0};
    mask_remove(&arms[false].mask, &arms[true].mask);
    column_open(out, &machine->pool);
    for (int holds = 1, done = 0; holds >= 0; holds--) {
        if (!active_measure(&arms[holds]))
            continue;
        const Column *arm = evaluate_arm(frame, &arms[holds], expr, holds, needs_ideal);
        if (!done++)
            out->uniform = arm->uniform;
        column_merge(out, &machine->pool, expr->type, arm, &arms[holds]);
    }
    if (test.has_undefined && expr->op != OP_SELECT)
        decide_by_second_side(frame, expr, out, &test.undefined);
    if (test.has_undefined)
        column_mark_undefined(out, &test.undefined);
    machine->used = used;
    return out;
}

static const Column *read_lane(Machine *machine, const Column *column, Type type, uint32_t lane) {
    Column *one = machine_temporary(machine);
    column_set_all(one, type, column_get(column, type, lane));
    return one;
}

// A lane that runs alone needs no loops.
static const Column *read_column(Machine *machine, const Active *active, const Column *column,
                                 Type type) {
    bool is_alone = column->is_varying && active->end - active->first == 1;
    return is_alone ? read_lane(machine, column, type, active->first) : column;
}

static const Column *evaluate_leaf(LaneFrame *frame, const Expr *expr) {
    Machine *machine = frame->machine;
    Column *out = machine_temporary(machine);
    column_set_bits(out, expr->op == OP_CONSTANT ? expr->bits : 0);
    if (expr->op == OP_VARIABLE) {
        column_set_all(out, expr->type, machine->point->variables[expr->variable]);
    } else if (expr->op == OP_BUFFER) {
        out->uniform.buffer = expr->buffer;
        out->uniform.rank = (int64_t)frame->indices[INDEX_RANK].uniform.bits;
    } else if (expr->op == OP_UNDEFINED) {
        out->has_undefined = true;
    }
    return out;
}

static bool keeps_every_value(Type from, Type to) {
    if (!type_is_integer(from) || !type_is_integer(to) || to == TYPE_BOOL)
        return false;
    return from == to || from == TYPE_BOOL ||
           (type_size(from) < type_size(to) && (type_is_signed(to) || !type_is_signed(from)));
}

const Column *frame_evaluate(LaneFrame *frame, const Active *active, const Expr *expr,
                             bool needs_ideal) {
    Machine *machine = frame->machine;
    switch (expr->op) {
    case OP_VARIABLE:
        if (machine->point->spec->variables.items[expr->variable].storage == STORAGE_HOST)
            return evaluate_leaf(frame, expr);
        return read_column(machine, active, frame_variable(frame, expr->variable), expr->type);
    case OP_INDEX: return read_column(machine, active, &frame->indices[expr->index], expr->type);
    case OP_CONSTANT:
    case OP_BUFFER:
    case OP_UNDEFINED: return evaluate_leaf(frame, expr);
    case OP_BOTH:
    case OP_EITHER:
    case OP_SELECT: return evaluate_choice(frame, active, expr, needs_ideal);
    case OP_CONVERT:
        if (keeps_every_value(expr->operands[0]->type, expr->type))
            return frame_evaluate(frame, active, expr->operands[0], needs_ideal);
        return evaluate_operation(frame, active, expr, needs_ideal);
    default: return evaluate_operation(frame, active, expr, needs_ideal);
    }
}

// Most conditions hold an index against a bound. Elections such as `teamIdx == 0` need no look at
// the lanes.
static Mask compare_with_uniform(const LaneFrame *frame, const Active *active,
                                 const Expr *condition, const Column *column, uint64_t bound) {
    if (column->lanes == frame->lane_numbers && bound < MAX_LANES &&
        (condition->op == OP_EQUAL || condition->op == OP_LESS)) {
        Mask holds = condition->op == OP_EQUAL ? mask_of((uint32_t)bound, (uint32_t)bound + 1)
                                               : mask_of(0, (uint32_t)bound);
        mask_keep(&holds, &active->mask);
        return holds;
    }
    return lanes_compare_uniform(condition->op, condition->operands[0]->type, column->lanes->bits,
                                 bound, active);
}

static Share share_of(const Active *active, const Mask *holds) {
    if (!mask_any(holds))
        return SHARE_NONE;
    return mask_within(&active->mask, holds) ? SHARE_ALL : SHARE_SOME;
}

Share frame_test(LaneFrame *frame, const Active *active, const Expr *condition, Test *test) {
    Machine *machine = frame->machine;
    size_t used = machine->used;
    test->has_undefined = false;
    const Column *column;
    if (op_compares(condition->op) && type_is_integer(condition->operands[0]->type)) {
        LaneOperation work;
        evaluate_operands(&work, frame, active, condition, false);
        if (work.is_varying && !work.in[1]->is_varying && !work.has_marks) {
            machine->used = used;
            machine->steps += OPERATION_STEPS + active->end - active->first;
            test->holds = compare_with_uniform(frame, active, condition, work.in[0],
                                               work.in[1]->uniform.bits);
            return share_of(active, &test->holds);
        }
        column = apply(&work);
    } else {
        column = frame_evaluate(frame, active, condition, false);
    }
    machine->used = used;
    if (column->has_undefined) {
        test->undefined = column_undefined(column, &active->mask);
        test->has_undefined = mask_any(&test->undefined);
    }
    if (!column->is_varying)
        return column->uniform.bits ? SHARE_ALL : SHARE_NONE;
    test->holds = lanes_equal(column->lanes->bits, 1, active);
    return share_of(active, &test->holds);
}
