// Random integer expressions: the host's C compiler judges the reference evaluator, and that
// judges the simulator's lanes. The compiled program traps where C leaves the result undefined.
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "model/base/file.h"
#include "tests/numerics/trial.h"
#include "tests/properties/dice.h"

enum { EXPRESSIONS = 300, INPUTS = 32, VARIABLES = 8, DEPTH = 4 };

// Variable v has type v. The later ones are only cast to.
static const char *const types[] = {
    "int8_t",   "uint8_t", "int16_t", "uint16_t", "int",       "unsigned",      "int64_t",
    "uint64_t", "bool",    "short",   "size_t",   "long long", "unsigned char", "unsigned long"};

typedef struct Batch {
    Arena *arena;
    Dice dice;
    const char *expressions[EXPRESSIONS];
    int64_t inputs[INPUTS][VARIABLES];
} Batch;

typedef struct Result {
    uint64_t bits;
    uint32_t size;
    bool is_signed, faults;
} Result;

typedef Result Results[INPUTS][EXPRESSIONS];

#define PICK(batch, table) (table)[dice_below(&(batch)->dice, COUNT_OF(table))]

static uint64_t edgy_number(Batch *batch) {
    static const int widths[] = {7, 8, 15, 16, 31, 32, 63};
    switch (dice_below(&batch->dice, 6)) {
    case 0: return dice_bits(&batch->dice);
    case 1: return (UINT64_C(1) << PICK(batch, widths)) - dice_below(&batch->dice, 2);
    case 2: return -(uint64_t)dice_below(&batch->dice, 9);
    default: return dice_below(&batch->dice, 40);
    }
}

// A decimal literal too large for int64_t has no type, so such a one is written in hex.
static const char *literal(Batch *batch) {
    static const char *const suffixes[] = {"", "", "", "u", "L", "ul", "LL", "ULL"};
    uint64_t number = edgy_number(batch);
    const char *suffix = PICK(batch, suffixes);
    unsigned base = dice_below(&batch->dice, 8);
    if (base == 0)
        return arena_format(batch->arena, "0%" PRIo64 "%s", number, suffix);
    if (base < 3 || number > INT64_MAX)
        return arena_format(batch->arena, "0x%" PRIx64 "%s", number, suffix);
    return arena_format(batch->arena, "%" PRIu64 "%s", number, suffix);
}

// Some parts go without brackets, which tests precedence.
static const char *expression(Batch *batch, int depth) {
    static const char *const unary[] = {"-", "+", "~", "!"};
    static const char *const binary[] = {"+", "+", "-",  "-", "*",  "*",  "/",  "%",  "&", "|",
                                         "^", "<", "<=", ">", ">=", "==", "!=", "&&", "||"};
    static const char *const shifts[] = {"<<", ">>"};
    Arena *arena = batch->arena;
    if (depth == 0 || (depth < DEPTH && dice_below(&batch->dice, 5) == 0))
        return dice_below(&batch->dice, 4)
                   ? arena_format(arena, "v%u", dice_below(&batch->dice, VARIABLES))
                   : literal(batch);
    const char *a = expression(batch, depth - 1), *b = expression(batch, depth - 1), *text;
    switch (dice_below(&batch->dice, 12)) {
    case 0: text = arena_format(arena, "%s %s", PICK(batch, unary), a); break;
    case 1:
    case 2: text = arena_format(arena, "(%s)(%s)", PICK(batch, types), a); break;
    case 3: text = arena_format(arena, "%s ? %s : %s", expression(batch, 1), a, b); break;
    case 4: text = arena_format(arena, "%s %s (%s & 35)", a, PICK(batch, shifts), b); break;
    default: text = arena_format(arena, "%s %s %s", a, PICK(batch, binary), b);
    }
    return dice_below(&batch->dice, 3) ? arena_format(arena, "(%s)", text) : text;
}

// The statements that leave the outcome of an expression in r and a number.
static const char *statement(Batch *batch, int number) {
    static const char *const compound[] = {"+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="};
    const char *value = expression(batch, DEPTH);
    if (dice_below(&batch->dice, 5))
        return arena_format(batch->arena, "auto r%d = +(%s);", number, value);
    unsigned variable = dice_below(&batch->dice, VARIABLES);
    return arena_format(batch->arena, "auto r%d = v%u; r%d %s %s;", number, variable, number,
                        PICK(batch, compound), value);
}

static Batch make_batch(uint64_t seed) {
    Batch batch = {.arena = arena_new(), .dice = {seed}};
    for (int i = 0; i < EXPRESSIONS; i++)
        batch.expressions[i] = statement(&batch, i);
    for (int i = 0; i < INPUTS; i++)
        for (int v = 0; v < VARIABLES; v++)
            batch.inputs[i][v] = (int64_t)edgy_number(&batch);
    return batch;
}

// One line that declares the variables. Variable v is read from `before`, v and `after`.
static const char *declarations(const Batch *batch, const char *before, const char *after) {
    Text text = {.arena = batch->arena};
    for (int v = 0; v < VARIABLES; v++)
        text_add(&text, "%s v%d = %s%d%s; ", types[v], v, before, v, after);
    return text_string(&text);
}

static const char *program_text(const Batch *batch) {
    Text text = {.arena = batch->arena};
    text_add(&text,
             "#include <setjmp.h>\n#include <signal.h>\n#include <stdbool.h>\n"
             "#include <stdint.h>\n#include <stdio.h>\n"
             "#define auto __auto_type\n"
             "#define PUT(r) result = (Result){r, sizeof r, (__typeof__(r))-1 < 0}\n"
             "typedef struct { uint64_t bits; uint32_t size; bool is_signed, faults; } "
             "Result;\n"
             "Result result; sigjmp_buf escape;\n"
             "void trapped(int signal) { siglongjmp(escape, 1); }\n"
             "void work(const int64_t *p, int which) { %s switch (which) {\n",
             declarations(batch, "p[", "]"));
    for (int i = 0; i < EXPRESSIONS; i++)
        text_add(&text, "case %d: { %s PUT(r%d); return; }\n", i, batch->expressions[i], i);
    text_add(&text, "} }\nconst int64_t inputs[] = {");
    for (int i = 0; i < INPUTS * VARIABLES; i++)
        text_add(&text, "%" PRIu64 "u, ", (uint64_t)batch->inputs[i / VARIABLES][i % VARIABLES]);
    text_add(&text,
             "};\nint main(int argc, char **argv) {\n"
             "struct sigaction action = {.sa_handler = trapped};\n"
             "sigaction(SIGILL, &action, 0); sigaction(SIGFPE, &action, 0);\n"
             "sigaction(SIGTRAP, &action, 0);\n"
             "FILE *file = fopen(argv[1], \"wb\");\n"
             "for (volatile int i = 0; i < %d; i++) {\n"
             "if (sigsetjmp(escape, 1)) result = (Result){.faults = true};\n"
             "else work(inputs + i / %d * %d, i %% %d);\n"
             "fwrite(&result, sizeof result, 1, file); }\n"
             "return fclose(file); }\n",
             INPUTS * EXPRESSIONS, EXPRESSIONS, VARIABLES, EXPRESSIONS);
    return text_string(&text);
}

static void run_command(char *const words[]) {
    pid_t child;
    int status;
    assert_int_equal(posix_spawnp(&child, words[0], NULL, NULL, words, environ), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void ask_compiler(const Batch *batch, Results *results) {
    char folder[] = P_tmpdir "/sliceproof-integers-XXXXXX";
    assert_non_null(mkdtemp(folder));
    char *source = arena_format(batch->arena, "%s/program.c", folder);
    char *program = arena_format(batch->arena, "%s/program", folder);
    char *output = arena_format(batch->arena, "%s/results", folder);
    const char *text = program_text(batch);
    assert_true(file_write(batch->arena, source, text, strlen(text), &(Error){0}));
    run_command((char *[]){HOST_COMPILER, "-w", "-fsanitize-undefined-trap-on-error",
                           "-fsanitize=signed-integer-overflow,shift-exponent",
                           "-fsanitize=integer-divide-by-zero", source, "-o", program, NULL});
    run_command((char *[]){program, output, NULL});
    FILE *file = fopen(output, "rbe");
    assert_non_null(file);
    assert_int_equal(fread(results, sizeof *results, 1, file), 1);
    assert_int_equal(fclose(file) | remove(source) | remove(program) | remove(output), 0);
    assert_int_equal(remove(folder), 0);
}

// The expressions as host code, one on each line from FIRST_LINE on.
enum { FIRST_LINE = 6 };

static Trial *load_as_host(const Batch *batch) {
    Text params = {.arena = batch->arena}, lines = params;
    for (int v = 0; v < VARIABLES; v++)
        text_add(&params, "p%d: {type: int64_t, min: INT64_MIN, max: INT64_MAX}, ", v);
    for (int i = 0; i < EXPRESSIONS; i++)
        text_add(&lines, "  %s\n", batch->expressions[i]);
    return trial_load("params: {%s}\nlaunch: {grid: 1, block: 1}\nhost: |\n  %s\n%s",
                      text_string(&params), declarations(batch, "p", ""), text_string(&lines));
}

static void ask_evaluator(const Batch *batch, Results *results) {
    Trial *trial = load_as_host(batch);
    const Spec *spec = trial->spec;
    for (int input = 0; input < INPUTS; input++) {
        Report report = {.arena = trial->arena};
        Case at = {.params = batch->inputs[input]};
        const Point *point = point_resolve(trial->arena, spec, &at, &report);
        for (size_t id = 0; id < spec->variables.count; id++) {
            const Variable *variable = &spec->variables.items[id];
            uint32_t place = span_locate(variable->span).line - FIRST_LINE;
            if (variable->name && variable->name[0] == 'r' && place < EXPRESSIONS)
                (*results)[input][place] =
                    (Result){point->variables[id].bits, type_size(variable->type),
                             type_is_signed(variable->type)};
        }
        array_each (finding, &report.findings)
            (*results)[input][span_locate((*finding)->span).line - FIRST_LINE].faults = true;
    }
    trial_free(trial);
}

static void disagree(const Batch *batch, int input, int place, const char *how) {
    for (int v = 0; v < VARIABLES; v++)
        print_error("%s v%d = %" PRId64 ";\n", types[v], v, batch->inputs[input][v]);
    fail_msg("seed %" PRIu64 ": %s\n%s", batch->dice.seed, batch->expressions[place], how);
}

// A compiler may fold an overflow away, and this one is not asked to check what `<<` pushes out. So
// where only the evaluator finds a fault, nothing can be concluded; but that has to be rare.
static void hold_to_compiler(const Batch *batch, Results *ours, Results *theirs) {
    int compared = 0, trapped = 0;
    for (int input = 0; input < INPUTS; input++)
        for (int place = 0; place < EXPRESSIONS; place++) {
            Result our = (*ours)[input][place], their = (*theirs)[input][place];
            trapped += their.faults;
            if (our.faults)
                continue;
            compared++;
            if (their.faults)
                disagree(batch, input, place, "C leaves it undefined, but no fault was found");
            if (our.bits != their.bits || our.size != their.size ||
                our.is_signed != their.is_signed)
                disagree(batch, input, place,
                         arena_format(
                             batch->arena, "C gives %" PRId64 " in %u bytes, not %" PRId64 " in %u",
                             (int64_t)their.bits, their.size, (int64_t)our.bits, our.size));
        }
    assert_true(compared > INPUTS * EXPRESSIONS * 2 / 3);
    assert_true(trapped > 0);
    assert_true(compared + trapped > INPUTS * EXPRESSIONS * 9 / 10);
}

// The inputs go to the lanes of one block, or each to a block, where they are the same in all
// lanes.
static void hold_simulator(const Batch *batch, Results *results, int place, int lanes) {
    Trial *trial = trial_load(
        "buffers:\n"
        "  p: {type: int64_t, size: %d, init: random, values: {min: INT64_MIN, max: INT64_MAX}}\n"
        "  out: {type: uint64_t, size: %d}\n"
        "launch: {grid: %d, block: %d}\n"
        "kernel: |\n  int input = %s.x;\n  %s\n  %s\n  out[input] = r%d;\n",
        INPUTS * VARIABLES, INPUTS, INPUTS / lanes, lanes, lanes > 1 ? "threadIdx" : "blockIdx",
        declarations(batch, "p[input * 8 + ", "]"), batch->expressions[place], place);
    for (int i = 0; i < INPUTS * VARIABLES; i++)
        array_push(trial->arena, &trial->at.entries,
                   {trial_buffer(trial, "p"), i, batch->inputs[i / VARIABLES][i % VARIABLES]});
    trial_run(trial);
    bool faults = false;
    for (int input = 0; input < INPUTS; input++) {
        faults |= (*results)[input][place].faults;
        if (trial_element(trial, "out", input) != (*results)[input][place].bits)
            disagree(batch, input, place, "the simulator gives another value");
    }
    assert_verdict(trial, faults ? VERDICT_VIOLATED : VERDICT_OK);
    trial_free(trial);
}

static void integer_results_are_those_of_c(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < seed_count(3); seed++) {
        Batch batch = make_batch(seed);
        Results *ours = arena_make(batch.arena, Results),
                *theirs = arena_make(batch.arena, Results);
        ask_compiler(&batch, theirs);
        ask_evaluator(&batch, ours);
        hold_to_compiler(&batch, ours, theirs);
        for (int place = 0; place < EXPRESSIONS; place++) {
            hold_simulator(&batch, ours, place, INPUTS);
            hold_simulator(&batch, ours, place, 1);
        }
        arena_free(batch.arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(integer_results_are_those_of_c)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
