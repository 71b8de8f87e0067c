// Holds the loops over lanes to the reference evaluator, on random trees over awkward values.
#include "model/ir/build.h"
#include "sim/lanes/evaluate.h"
#include "tests/sim/harness.h"

enum { LANES = 128, TREES = 20000, VARIABLES_OF_A_TYPE = 2 };

typedef struct Bench {
    uint64_t rolls;
    Builder builder;
    Machine machine;
    LaneFrame frame;
    Mask faulted;
    bool reference_faulted;
} Bench;

static uint64_t roll(Bench *bench, uint64_t sides) {
    return random_bits(1, bench->rolls++) % sides;
}

static uint64_t awkward_bits(Bench *bench, Type type) {
    static const double floats[] = {0, -0.0, 1, -1, 0.1, 65504, 1e-7, 1e-40, 3e38, INFINITY, NAN};
    uint64_t any = random_bits(2, bench->rolls++), power = 1ULL << roll(bench, 64);
    if (type_is_float(type))
        return roll(bench, 2) ? float_encode(type, floats[roll(bench, COUNT_OF(floats))])
                              : any >> (64 - 8 * type_size(type));
    uint64_t choices[] = {any % 40, any % 40, -(any % 5), power + any % 3 - 1, -power, any % power};
    return integer_cut(type, choices[roll(bench, COUNT_OF(choices))]);
}

static Type any_number_type(Bench *bench) {
    return (Type)(TYPE_BOOL + roll(bench, TYPE_F64 - TYPE_BOOL + 1));
}

static bool has_arithmetic(Type type) {
    return (type >= TYPE_I32 && type <= TYPE_U64) || type >= TYPE_F16;
}

static Op choose_op(Bench *bench, Type type) {
    static const Op integer[] = {OP_NEGATE,     OP_ADD,         OP_SUBTRACT, OP_MULTIPLY, OP_DIVIDE,
                                 OP_REMAINDER,  OP_CEIL_DIV,    OP_MIN,      OP_MAX,      OP_ABS,
                                 OP_SHIFT_LEFT, OP_SHIFT_RIGHT, OP_AND,      OP_OR,       OP_XOR,
                                 OP_COMPLEMENT, OP_WRAPPING,    OP_EXACT};
    static const Op real[] = {OP_NEGATE, OP_ADD, OP_SUBTRACT, OP_MULTIPLY, OP_DIVIDE,
                              OP_MIN,    OP_MAX, OP_ABS,      OP_FMA};
    if (roll(bench, 5) == 0)
        return roll(bench, 3) ? OP_CONVERT : OP_SELECT;
    if (type == TYPE_BOOL)
        return (Op)(OP_EQUAL + roll(bench, OP_EITHER - OP_EQUAL + 1));
    if (!has_arithmetic(type))
        return OP_CONVERT;
    return type_is_float(type) ? real[roll(bench, COUNT_OF(real))]
                               : integer[roll(bench, COUNT_OF(integer))];
}

static const Expr *grow(Bench *bench, Type type, unsigned depth) {
    static const Type compared[] = {TYPE_I32, TYPE_U32, TYPE_I64, TYPE_U64, TYPE_F32, TYPE_F64};
    if (!depth && roll(bench, 3) == 0)
        return build_constant(&bench->builder, type, awkward_bits(bench, type), (Span){0});
    if (!depth)
        return build_read(&bench->builder,
                          (type - TYPE_BOOL) * VARIABLES_OF_A_TYPE +
                              (VariableId)roll(bench, VARIABLES_OF_A_TYPE),
                          (Span){0});
    Op op = choose_op(bench, type);
    Type from = op == OP_CONVERT ? any_number_type(bench) : type;
    if (op >= OP_EQUAL && op <= OP_GREATER_EQUAL)
        from = compared[roll(bench, COUNT_OF(compared))];
    const Expr *operands[3] = {0};
    for (unsigned i = 0; i < op_operand_count(op); i++)
        operands[i] =
            grow(bench, op == OP_SELECT && !i ? TYPE_BOOL : from, (unsigned)roll(bench, depth));
    return build_op(&bench->builder, op, type, (Span){0}, operands[0], operands[1], operands[2]);
}

static void note_fault(void *context, const Expr *expr, const Value operands[], uint32_t lane,
                       uint32_t count) {
    (void)expr, (void)operands, (void)count;
    mask_put(&((Bench *)context)->faulted, lane, true);
}

// An operation on an undefined value is no fault.
static void note_reference_fault(void *context, const Expr *expr, const Value operands[]) {
    Value result;
    op_apply(expr, operands, &result);
    ((Bench *)context)->reference_faulted |= !result.is_undefined;
}

static void fill_variables(Bench *bench) {
    const Spec *spec = bench->builder.spec;
    for (VariableId id = 0; id < spec->variables.count; id++) {
        Type type = spec->variables.items[id].type;
        Column *column = frame_variable(&bench->frame, id);
        column_open(column, &bench->machine.pool);
        // One awkward lane sends all to the general loops, so half the columns lie close together.
        bool is_close = type_is_integer(type) && roll(bench, 2);
        uint64_t first = awkward_bits(bench, type);
        for (uint32_t lane = 0; lane < LANES; lane++) {
            Value value = value_from_bits(type, is_close ? integer_cut(type, first + roll(bench, 9))
                                                         : awkward_bits(bench, type));
            value.is_undefined = id % 2 && roll(bench, 50) == 0;
            column_set(column, &bench->machine.pool, type, lane, value);
        }
    }
}

static void compare_lanes(Bench *bench, const Expr *expr, const Active *active, bool needs_ideal) {
    Point *point = (Point *)bench->machine.point;
    bench->machine.used = 0;
    bench->faulted = (Mask){0};
    bench->reference_faulted = false;
    const Column *column = frame_evaluate(&bench->frame, active, expr, needs_ideal);
    mask_each (lane, &active->mask) {
        for (VariableId id = 0; id < point->spec->variables.count; id++)
            point->variables[id] = frame_get(&bench->frame, id, lane);
        Evaluator reference = {point, point->variables, .on_fault = note_reference_fault,
                               .context = bench};
        Value wanted = evaluate(&reference, expr), got = column_get(column, expr->type, lane);
        bool is_wrapped = value_is_wrapped(expr->type, wanted);
        if (got.bits == wanted.bits && got.is_undefined == wanted.is_undefined &&
            (!needs_ideal || (value_is_wrapped(expr->type, got) == is_wrapped &&
                              (!is_wrapped || wanted.is_lost || got.ideal == wanted.ideal))))
            continue;
        Text text = {.arena = bench->builder.arena};
        expr_print(&text, point->spec, expr);
        fail_msg("%s as %s is %llx, not %llx", text_string(&text), type_name(expr->type),
                 (unsigned long long)got.bits, (unsigned long long)wanted.bits);
    }
    assert_int_equal(mask_any(&bench->faulted), bench->reference_faulted);
}

static Active choose_lanes(Bench *bench) {
    uint32_t first = (uint32_t)roll(bench, LANES);
    Active active = {mask_of(first, first + 1 + (uint32_t)roll(bench, LANES - first))};
    for (size_t word = 0; word < LANES / 64 && roll(bench, 2); word++)
        active.mask.words[word] &= random_bits(3, bench->rolls);
    mask_put(&active.mask, first, true);
    active_measure(&active);
    return active;
}

static void lanes_agree_with_the_reference(void **state) {
    (void)state;
    Arena *arena = arena_new();
    Spec spec = {0};
    Bench bench = {.builder = {arena, &spec, .storage = STORAGE_THREAD}};
    for (Type type = TYPE_BOOL; type <= TYPE_F64; type++)
        for (int i = 0; i < VARIABLES_OF_A_TYPE; i++)
            build_variable(&bench.builder, "v", type, (Span){0});
    Point point = {&spec, .variables = arena_array(arena, Value, spec.variables.count)};
    bench.machine = (Machine){{arena, LANES}, &point, .on_fault = note_fault, .context = &bench};
    bench.frame = (LaneFrame){&bench.machine, 0, arena_array(arena, Column, spec.variables.count)};
    for (int tree = 0; tree < TREES; tree++) {
        if (tree % 50 == 0)
            fill_variables(&bench);
        const Expr *expr = grow(&bench, any_number_type(&bench), 1 + (unsigned)roll(&bench, 4));
        Active active = choose_lanes(&bench);
        compare_lanes(&bench, expr, &active, tree % 3);
    }
    arena_free(arena);
}

// Half of them lie where activations do; the others are awkward, and some repeat.
static void fill_floats(Bench *bench, Type type, uint64_t *lanes, bool is_tame) {
    for (size_t i = 0; i < LANES; i++) {
        double tame = ldexp((double)roll(bench, 1 << 24) - 0x1p23, -(int)roll(bench, 12) - 16);
        lanes[i] = is_tame || roll(bench, 2) ? float_encode(type, tame) : awkward_bits(bench, type);
        if (i && roll(bench, 4) == 0)
            lanes[i] = lanes[i - 1];
    }
}

static void vector_intrinsics_agree_with_the_scalar_ones(void **state) {
    (void)state;
    Bench bench = {0};
    uint64_t a[LANES], b[LANES], c[LANES], out[LANES];
    const Expr operand = {.type = TYPE_F32};
    for (unsigned round = 0; round < 4000; round++) {
        static const IntrinsicKind kinds[] = {
            INTRINSIC_ADD,    INTRINSIC_MULTIPLY, INTRINSIC_FMA,
            INTRINSIC_DIVIDE, INTRINSIC_MAX,      INTRINSIC_SQRT,
            INTRINSIC_EX2,    INTRINSIC_DIV_FULL, INTRINSIC_DIV_APPROX};
        IntrinsicKind kind = kinds[round % COUNT_OF(kinds)];
        Expr expr = {OP_INTRINSIC, TYPE_F32,
                     .intrinsic = {kind, .flags = roll(&bench, 2) ? FLOAT_FTZ : 0}};
        for (unsigned i = 0; i < intrinsic_operand_count(kind); i++)
            expr.operands[i] = &operand;
        fill_floats(&bench, TYPE_F32, a, round % 2);
        fill_floats(&bench, TYPE_F32, b, round % 2);
        fill_floats(&bench, TYPE_F32, c, round % 2);
        size_t count = round % 4 ? LANES : 2;
        assert_true(lanes_apply(&expr, false, out, &(Operands){a, b, c}, count));
        for (size_t i = 0; i < count; i++)
            assert_int_equal(out[i], intrinsic_apply(&expr, a[i], b[i], c[i]));
    }
}

static void a_narrow_fma_rounds_once(void **state) {
    (void)state;
    Bench bench = {0};
    uint64_t a[LANES], b[LANES], c[LANES], out;
    for (unsigned round = 0; round < 2000; round++) {
        Type type = round % 2 ? TYPE_F16 : TYPE_BF16;
        Expr operand = {.type = type},
             expr = {OP_FMA, type, .operands = {&operand, &operand, &operand}};
        fill_floats(&bench, type, a, false);
        fill_floats(&bench, type, b, false);
        fill_floats(&bench, type, c, false);
        for (size_t i = 0; i < LANES; i++)
            if (lanes_apply(&expr, false, &out, &(Operands){a + i, b + i, c + i}, 1))
                assert_int_equal(out, float_apply(OP_FMA, type, a[i], b[i], c[i]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lanes_agree_with_the_reference),
        cmocka_unit_test(vector_intrinsics_agree_with_the_scalar_ones),
        cmocka_unit_test(a_narrow_fma_rounds_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
