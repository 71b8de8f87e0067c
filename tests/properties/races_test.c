// Random loads, stores and atomics of mixed widths between barriers. Comparing every pair of
// accesses to each half word judges what the simulator's compact shadow memory finds.
#include "tests/numerics/trial.h"
#include "tests/properties/dice.h"

enum { MAX_LINES = 6, UNITS = 4096 };

typedef enum Kind { KIND_LOAD, KIND_STORE, KIND_ATOMIC } Kind;
typedef enum Fence { FENCE_NONE, FENCE_WARP, FENCE_BLOCK } Fence;

// Where `t % every == 0 && t < limit`, thread t of block b accesses item
// `((t ^ flip) * stride + b * block_stride + shift) % count` of an array of `width` units.
typedef struct Line {
    Fence fence; // before the access
    Kind kind;
    unsigned width, every, limit, flip, stride, block_stride, shift;
} Line;

typedef struct Kernel {
    bool is_shared;
    unsigned blocks, threads, line_count;
    Line lines[MAX_LINES];
} Kernel;

#define PICK(dice, ...)                                                                            \
    ((const unsigned[]){__VA_ARGS__})[dice_below(dice, COUNT_OF(((unsigned[]){__VA_ARGS__})))]

// Each line is the one before with a change or two, so that many kernels only just race.
static Line next_line(Dice *dice, Line line) {
    line.fence = PICK(dice, FENCE_NONE, FENCE_NONE, FENCE_WARP, FENCE_BLOCK);
    line.kind = PICK(dice, KIND_LOAD, KIND_LOAD, KIND_STORE, KIND_STORE, KIND_ATOMIC);
    for (unsigned changes = dice_below(dice, 3); changes > 0; changes--)
        switch (dice_below(dice, 7)) {
        case 0: line.width = PICK(dice, 1, 2, 4, 8); break;
        case 1: line.every = PICK(dice, 1, 2, 3, 32); break;
        case 2: line.limit = PICK(dice, 1, 17, 32, 33, 128); break;
        case 3: line.flip = PICK(dice, 0, 1, 31, 32); break;
        case 4: line.stride = PICK(dice, 0, 1, 1, 2, 17); break;
        case 5: line.block_stride = PICK(dice, 0, 31, 128); break;
        default: line.shift = PICK(dice, 0, 1, 32, 127, 384);
        }
    if (line.kind == KIND_ATOMIC)
        line.width = 2;
    return line;
}

static Kernel make_kernel(Dice *dice) {
    Kernel kernel = {.is_shared = dice_below(dice, 2)};
    kernel.blocks = PICK(dice, 1, 2, 3);
    kernel.threads = PICK(dice, 32, 64, 96, 128);
    kernel.line_count = 2 + dice_below(dice, MAX_LINES - 1);
    Line line = {.width = 2, .every = 1, .limit = 128, .stride = 1, .block_stride = 128};
    for (unsigned i = 0; i < kernel.line_count; i++)
        kernel.lines[i] = line = next_line(dice, line);
    return kernel;
}

// Each half word that is stored holds a value of its own: rewriting a value would be only a note.
static void print_line(Text *text, const Line *line, unsigned number) {
    static const char *const fences[] = {"", "  __syncwarp();\n", "  __syncthreads();\n"};
    static const char *const types[] = {[1] = "short", [2] = "int", [4] = "int2", [8] = "int4"};
    static const char *const values[] = {
        [1] = "v & 0x7fff", [2] = "v", [4] = "make_int2(v, v)", [8] = "make_int4(v, v, v, v)"};
    const char *type = types[line->width];
    text_add(text, "%s  if (t %% %u == 0 && t < %u) {\n", fences[line->fence], line->every,
             line->limit);
    text_add(text, "    %s *p = (%s *)x + ((t ^ %u) * %u + b * %u + %u) %% %u;\n", type, type,
             line->flip, line->stride, line->block_stride, line->shift, UNITS / line->width);
    text_add(text, "    int v = (%u + b * 128 + t) * 0x10001;\n", (number + 1) * 512);
    if (line->kind == KIND_LOAD)
        text_add(text, "    %s seen = *p;\n  }\n", type);
    else if (line->kind == KIND_STORE)
        text_add(text, "    *p = %s;\n  }\n", values[line->width]);
    else
        text_add(text, "    atomicAdd(p, 0x40004000);\n  }\n");
}

static Trial *load_kernel(Arena *arena, const Kernel *kernel) {
    Text code = {.arena = arena};
    for (unsigned i = 0; i < kernel->line_count; i++)
        print_line(&code, &kernel->lines[i], i);
    return trial_load("buffers: {x: {type: short, size: %d, %s}}\n"
                      "launch: {grid: %u, block: %u}\n"
                      "kernel: |\n  int t = threadIdx.x, b = blockIdx.x;\n%s",
                      UNITS, kernel->is_shared ? "space: shared" : "init: 0, write: at_most_once",
                      kernel->blocks, kernel->threads, text_string(&code));
}

typedef struct Visit {
    unsigned block, thread, line;
} Visit;

static bool conflicts(const Kernel *kernel, Visit earlier, Visit later) {
    Kind kind = kernel->lines[earlier.line].kind;
    if (kind != KIND_STORE && kind == kernel->lines[later.line].kind)
        return false;
    if (earlier.block != later.block)
        return !kernel->is_shared;
    Fence needed =
        earlier.thread / WARP_SIZE == later.thread / WARP_SIZE ? FENCE_WARP : FENCE_BLOCK;
    for (unsigned line = earlier.line + 1; line <= later.line; line++)
        if (kernel->lines[line].fence >= needed)
            return false;
    return earlier.thread != later.thread;
}

typedef struct Judgement {
    Arena *arena;
    bool races, overlaps;
    ARRAY(Visit) visits[UNITS];
} Judgement;

static void judge_visit(Judgement *judgement, const Kernel *kernel, Visit visit) {
    const Line *line = &kernel->lines[visit.line];
    if (visit.thread % line->every != 0 || visit.thread >= line->limit)
        return;
    unsigned item =
        (visit.thread ^ line->flip) * line->stride + visit.block * line->block_stride + line->shift;
    for (unsigned part = 0; part < line->width; part++) {
        unsigned unit = item * line->width % UNITS + part;
        array_each (earlier, &judgement->visits[unit]) {
            judgement->races = judgement->races || conflicts(kernel, *earlier, visit);
            judgement->overlaps |= !kernel->is_shared && line->kind != KIND_LOAD &&
                                   kernel->lines[earlier->line].kind != KIND_LOAD;
        }
        array_push(judgement->arena, &judgement->visits[unit], visit);
    }
}

static const Judgement *judge(Arena *arena, const Kernel *kernel) {
    Judgement *judgement = arena_make(arena, Judgement);
    judgement->arena = arena;
    for (unsigned line = 0; line < kernel->line_count; line++)
        for (unsigned block = 0; block < kernel->blocks; block++)
            for (unsigned thread = 0; thread < kernel->threads; thread++)
                judge_visit(judgement, kernel, (Visit){block, thread, line});
    return judgement;
}

static void races_and_overlaps_are_found_exactly(void **state) {
    (void)state;
    uint64_t count = seed_count(1000), racing = 0;
    for (uint64_t seed = 0; seed < count; seed++) {
        Arena *arena = arena_new();
        Kernel kernel = make_kernel(&(Dice){seed});
        const Judgement *judgement = judge(arena, &kernel);
        Trial *trial = load_kernel(arena, &kernel);
        trial->options.control.jobs = 1 + seed % 2;
        assert_finds(trial_run(trial), CHECK_RACE, judgement->races);
        assert_finds(trial, CHECK_OVERLAP, judgement->overlaps);
        racing += judgement->races;
        trial_free(trial);
        arena_free(arena);
    }
    assert_in_range(racing, count / 4, count * 3 / 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(races_and_overlaps_are_found_exactly)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
