// Random kernels in which a barrier is about as often needed as missing.
#include "tests/order/support.h"

enum { MOST_DEPTH = 2 };

typedef struct Generator {
    Text text;
    Dice *dice;
    int loops; // around the statement; the innermost counts with the last of i, j and k
} Generator;

static const char *turn(Generator *g) {
    static const char *const counters[] = {"n", "i", "j", "k"};
    return counters[roll(g->dice, g->loops + 1)];
}

static const char *element(Generator *g) {
    Arena *arena = g->text.arena;
    const char *place =
        PICK(g->dice, "t", "t", "t", "t ^ 1", "t ^ 32", "63 - t", "t / 2", "0", "t + 1", "t % 32");
    if (!roll(g->dice, 8))
        return arena_format(arena, "g[(%s) %% 64 + %s]", place,
                            PICK(g->dice, "0", "64 * blockIdx.x", "64 * blockIdx.x"));
    if (!roll(g->dice, 3))
        return arena_format(arena, "s[(%s + %d) %% 2 * 64 + (%s) %% 64]", turn(g), roll(g->dice, 2),
                            place);
    return arena_format(arena, "s[(%s) %% 64 + %s]", place, PICK(g->dice, "0", "0", "64"));
}

static const char *condition(Generator *g) {
    if (roll(g->dice, 2))
        return arena_format(g->text.arena, "%s %s", turn(g),
                            PICK(g->dice, "% 2 == 0", "< 2", "> 0", "+ 1 < n", "== 3"));
    return PICK(g->dice, "t < 32", "t >= 32", "t == 0", "t % 32 < 16", "t < 16 * n",
                "blockIdx.x == 0", "d[0] > 0", "d[t] > 0", "v > 0", "s[0] > 0", "s[64] & 1",
                "g[0] & 1");
}

static const char *barrier(Generator *g) {
    if (roll(g->dice, 3))
        return "__syncthreads();";
    return PICK(g->dice, "__syncwarp();", "__syncwarp();", "team_sync();", "group_sync();",
                "bar_sync(1, 64);", "bar_sync(2 + t / 32, 32);", "bar_sync(1, 32);",
                "bar_arrive(1, 64);", "__syncwarp(0xffff << (t & 16));", "__syncwarp(0xffff);",
                "v += __shfl_xor_sync(0xffffffff, v, 1);");
}

// Two threads of a block take places from a counter, or one of them changes it in another way.
static void add_draw(Generator *g) {
    text_add(&g->text, "if (t %% 32 == 0) { unsigned p = atomicAdd(&count, %s); ",
             PICK(g->dice, "1", "1", "2"));
    text_add(&g->text, "if (p < 63) g[64 * blockIdx.x + p + %s] = v; } %s ",
             PICK(g->dice, "0", "0", "t / 32"),
             PICK(g->dice, "", "", "if (t == 0) atomicSub(&count, 1);",
                  "__syncthreads(); if (t == 0) count = 0; __syncthreads();"));
}

static void add_block(Generator *g, int depth);

static void add_statement(Generator *g, int depth) {
    int kind = roll(g->dice, depth < MOST_DEPTH ? 15 : 11);
    if (kind < 3) {
        text_add(&g->text, "%s = v; ", element(g));
    } else if (kind < 6) {
        text_add(&g->text, "v ^= %s; ", element(g));
    } else if (kind < 10) {
        text_add(&g->text, "%s ", barrier(g));
    } else if (kind == 10 && !roll(g->dice, 3)) {
        add_draw(g);
    } else if (kind == 10 && roll(g->dice, 2)) {
        text_add(&g->text, "atomicAdd(&%s, 1); ", element(g));
    } else if (kind == 10) {
        const char *jump = g->loops ? PICK(g->dice, "return", "break", "continue") : "return";
        text_add(&g->text, "if (%s) %s; ", condition(g), jump);
    } else if (kind < 13) {
        text_add(&g->text, "if (%s) ", condition(g));
        add_block(g, depth + 1);
    } else {
        char counter = (char)('i' + g->loops++);
        const char *first = PICK(g->dice, "0", "0", "0", "1", "t / 32", "blockIdx.x");
        const char *end =
            PICK(g->dice, "n", "n", "2", "n - 1", "(n + t / 32) / 2", "(d[1] & 3)", "(s[1] & 3)");
        text_add(&g->text, "for (int %c = %s; %c < %s; %c++) ", counter, first, counter, end,
                 counter);
        add_block(g, depth + 1);
        g->loops--;
    }
}

static void add_block(Generator *g, int depth) {
    text_add(&g->text, "{ ");
    for (int count = 1 + roll(g->dice, 4); count > 0; count--)
        add_statement(g, depth);
    text_add(&g->text, "} ");
}

const char *generate_barriers(Arena *arena, Dice *dice) {
    Generator g = {{.arena = arena}, dice, 0};
    text_add(&g.text,
             "spec: 1\nparams:\n  n: {min: 1, max: 4}\nbuffers:\n"
             "  d: {type: int, size: 64, init: random}\n  g: {type: int, size: 128%s}\n"
             "  y: {type: int, size: 128}\nlaunch: {grid: 2, block: 64}\nkernel: |\n"
             "  __shared__ int s[128], count;\n  int t = threadIdx.x, v = d[t];\n"
             "  if (t == 0) count = 0;\n  %s\n  ",
             PICK(dice, ", init: random", ""),
             PICK(dice, "s[t] = s[t + 64] = v; __syncthreads();", "s[t] = v; __syncthreads();",
                  "s[t] = v;"));
    add_block(&g, 0);
    add_block(&g, 0);
    text_add(&g.text, "\n  y[blockIdx.x * 64 + t] = v;\n");
    return text_string(&g.text);
}
