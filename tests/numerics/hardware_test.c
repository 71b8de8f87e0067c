// Each result that an H100 gave, from the reference arithmetic and from a simulated kernel.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/numerics/trial.h"

enum { ROW_COUNT = 330, INEXPRESSIBLE_ROW_COUNT = 20 };

typedef struct Row {
    char name[40];
    Type type;
    uint64_t operands[3], result;
} Row;

// A type that is left out is the row's own. `op` is OP_COUNT where the code is several operations.
// A fused multiply-add has no code here, since its name depends on the type.
typedef struct Spelling {
    const char *name, *code;
    Op op;
    Type from, to;
} Spelling;

static const Spelling spellings[] = {
    {"add.rn", "a + b", OP_ADD},
    {"mul.rn", "a * b", OP_MULTIPLY},
    {"min", "fminf(a, b)", OP_MIN},
    {"max", "fmaxf(a, b)", OP_MAX},
    {"fma.rn", NULL, OP_FMA},
    {"neg", "-a", OP_NEGATE},
    {"abs", "fabsf(a)", OP_ABS},
    {"cvt.rn.from_f32", "a", OP_CONVERT, .from = TYPE_F32},
    {"cvt.rn.satfinite.from_f32", "a", OP_CONVERT, .from = TYPE_F32},
    {"cvt.to_f32", "a", OP_CONVERT, .to = TYPE_F32},
    {"cvt.to_f16", "a", OP_CONVERT, .to = TYPE_F16},
    {"cvt.to_f16.to_f32", "a", OP_CONVERT, .to = TYPE_F32},
    {"c:a*b+c", NULL, OP_FMA}, // the compiler fused these two by itself
    {"ptx:mul;add", NULL, OP_FMA},
    {"c:__fadd_rn(__fmul_rn(a,b),c)", "a * b + c", OP_COUNT},
    {"ptx:mul.rn;add.rn", "a * b + c", OP_COUNT},
    {"c:__fmul_rn(a,1.0f)", "a * 1.0f", OP_COUNT},
    {"c:__fadd_rn(a,-0.0f)", "a + -0.0f", OP_COUNT},
    {"c:-a", "-a", OP_NEGATE},
    {"c:fmaxf(a,0.0f)", "fmaxf(a, 0.0f)", OP_MAX},
    {"c:constant_inf*0", "(1e38f * 1e38f) * a", OP_COUNT},
    {"c:a/b", "a / b", OP_DIVIDE},
    {"c:sqrtf(a)", "sqrtf(a)", OP_SQRT},
};

// The language has no max.NaN and no saturating conversion to 16 bits, and it never folds
// `a * 1.0f` or `fmaxf(a, a)` to `a`.
static const Spelling *spelling_of(const Row *row) {
    if (strstr(row->name, "satfinite") && type_size(row->type) == 2)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (strcmp(spellings[i].name, row->name) == 0)
            return &spellings[i];
    return NULL;
}

static Type type_named(const char *name) {
    static const char *const names[TYPE_COUNT] = {[TYPE_E4M3] = "e4m3",
                                                  [TYPE_E5M2] = "e5m2",
                                                  [TYPE_F16] = "f16",
                                                  [TYPE_BF16] = "bf16",
                                                  [TYPE_F32] = "f32"};
    Type type = TYPE_E4M3;
    while (type < TYPE_F32 && strcmp(names[type], name) != 0)
        type++;
    assert_string_equal(names[type], name);
    return type;
}

static bool read_row(FILE *file, Row *row) {
    char type[8], numbers[4][16];
    if (fscanf(file, "%39s %7s %15s %15s %15s %15s", row->name, type, numbers[0], numbers[1],
               numbers[2], numbers[3]) != 6)
        return false;
    row->type = type_named(type);
    for (int i = 0; i < 3; i++)
        row->operands[i] = strtoull(numbers[i], NULL, 16);
    row->result = strtoull(numbers[3], NULL, 16);
    return true;
}

static void each_row(void (*check)(const Row *row, Spelling spelling)) {
    FILE *file = fopen("tests/data/h100-numerics.tsv", "re");
    assert_non_null(file);
    assert_int_equal(fscanf(file, "%*[^\n]"), 0);
    int rows = 0, left_out = 0;
    for (Row row; read_row(file, &row); rows++) {
        const Spelling *known = spelling_of(&row);
        left_out += !known;
        if (!known)
            continue;
        Spelling spelling = *known;
        spelling.from = known->from ? known->from : row.type;
        spelling.to = known->to ? known->to : row.type;
        check(&row, spelling);
    }
    assert_int_equal(fclose(file), 0);
    assert_int_equal(rows, ROW_COUNT);
    assert_int_equal(left_out, INEXPRESSIBLE_ROW_COUNT);
}

static void assert_result(const Row *row, uint64_t result) {
    if (result != row->result)
        fail_msg("%s on %s %#" PRIx64 ", %#" PRIx64 ", %#" PRIx64 " gives %#" PRIx64
                 ", not %#" PRIx64,
                 row->name, type_name(row->type), row->operands[0], row->operands[1],
                 row->operands[2], result, row->result);
}

static void check_reference(const Row *row, Spelling spelling) {
    const uint64_t *operands = row->operands;
    if (spelling.op == OP_CONVERT)
        assert_result(row, number_convert(spelling.from, spelling.to, operands[0]));
    else if (spelling.op != OP_COUNT)
        assert_result(row,
                      float_apply(spelling.op, row->type, operands[0], operands[1], operands[2]));
}

// The simulator has one path for what is the same in all lanes, and one for what is not.
static void check_kernel(const Row *row, Spelling spelling) {
    const char *from = type_name(spelling.from), *code = spelling.code;
    if (spelling.op == OP_FMA)
        code = row->type == TYPE_F32 ? "fmaf(a, b, c)" : "__hfma(a, b, c)";
    Trial *trial = trial_run(
        trial_load("buffers:\n"
                   "  bits: {type: uint%u_t, size: 96,\n"
                   "         init: \"i < 32 ? %" PRIu64 " : i < 64 ? %" PRIu64 " : %" PRIu64 "\"}\n"
                   "  out: {type: %s, size: 64}\n"
                   "launch: {grid: 1, block: 32}\n"
                   "kernel: |\n"
                   "  const %s *x = (const %s *)bits;\n"
                   "  { auto a = x[0], b = x[32], c = x[64]; out[threadIdx.x] = %s; }\n"
                   "  x += threadIdx.x;\n"
                   "  { auto a = x[0], b = x[32], c = x[64]; out[32 + threadIdx.x] = %s; }\n",
                   8 * type_size(spelling.from), row->operands[0], row->operands[1],
                   row->operands[2], type_name(spelling.to), from, from, code, code));
    assert_verdict(trial, VERDICT_OK);
    for (int i = 0; i < 64; i++)
        assert_result(row, trial_element(trial, "out", i));
    trial_free(trial);
}

static void the_reference_arithmetic_matches(void **state) {
    (void)state;
    each_row(check_reference);
}

static void simulated_kernels_match(void **state) {
    (void)state;
    each_row(check_kernel);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_reference_arithmetic_matches),
                                       cmocka_unit_test(simulated_kernels_match)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
