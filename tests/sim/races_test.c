// Holds the compact clocks and shadows to the plain definition of a race, on random kernels: a
// vector clock for every thread, and a list of all accesses to every byte.
#include <stdlib.h>

#include "tests/sim/harness.h"

enum {
    BLOCKS = 2,
    THREADS = 64,
    AGENTS = BLOCKS * THREADS,
    BYTES = 8192,
    KERNELS = 1500,
    MOST_STEPS = 9
};

typedef enum Kind { READ, UPDATE, WRITE, TEAM_READ, WARP_SYNC, BLOCK_SYNC, GROUP_SYNC } Kind;

// Threads [first, end) of a block touch element (t / group * stride + start + b * shift) % count.
typedef struct Step {
    Kind kind;
    unsigned size, first, end, group, stride, start, shift;
} Step;

typedef struct Touched {
    unsigned agent, step, first, end;
    Kind kind;
} Touched;

typedef struct Model {
    bool is_shared;
    uint8_t known[AGENTS][AGENTS]; // the steps before this one are known to be over
    Touched touched[MOST_STEPS * AGENTS];
    size_t count;
    bool has_race, has_shared_write;
} Model;

static uint64_t rolls;

static unsigned roll(unsigned sides) {
    return (unsigned)(random_bits(7, rolls++) % sides);
}

static Step random_step(void) {
    static const Kind kinds[] = {READ,      READ,      READ,       UPDATE,     WRITE,     WRITE,
                                 TEAM_READ, WARP_SYNC, BLOCK_SYNC, BLOCK_SYNC, GROUP_SYNC};
    static const unsigned sizes[] = {1, 2, 4, 4, 4, 4, 8}, starts[] = {0, 0, 0, 1, 32, 1000};
    Step step = {kinds[roll(COUNT_OF(kinds))], sizes[roll(COUNT_OF(sizes))], 0, THREADS, 1, 1};
    if (roll(3) == 0) {
        step.first = roll(THREADS);
        step.end = step.first + 1 + roll(roll(2) ? 1 : THREADS - step.first);
    }
    step.size = step.kind == UPDATE ? 4 : step.size;
    step.group = step.kind != WRITE && roll(3) == 0 ? 1U << roll(7) : 1;
    step.stride = roll(3) ? 1 : 1 + roll(4);
    step.start = starts[roll(COUNT_OF(starts))];
    step.shift = roll(8) ? 2048 / step.size : 0;
    return step;
}

static void write_step(Text *text, const Step *step, unsigned number) {
    static const char *const syncs[] = {"__syncwarp();", "__syncthreads();", "group_sync();"};
    if (step->kind >= WARP_SYNC) {
        text_add(text, "%s", syncs[step->kind - WARP_SYNC]);
        return;
    }
    if (step->kind == TEAM_READ) {
        text_add(text, "team_copy(sink + %u, m + %u + b * 2048, %u);", number * 1024, step->start,
                 16 * step->end);
        return;
    }
    const char *element = arena_format(
        text->arena, "((uint%u_t *)m)[(t / %u * %u + %u + b * %u) %% %u]", 8 * step->size,
        step->group, step->stride, step->start, step->shift, BYTES / step->size);
    text_add(text, "if (t >= %u && t < %u) ", step->first, step->end);
    if (step->kind == READ)
        text_add(text, "{ auto v = %s; }", element);
    else if (step->kind == UPDATE)
        text_add(text, "atomicAdd(&%s, 1u);", element);
    else
        text_add(text, "%s = wrapping((b * 64 + t + %u) * 0x9e3779b97f4a7c15ull) >> %u;", element,
                 number * AGENTS + 1, 64 - 8 * step->size);
}

static void touch(Model *model, Touched now) {
    for (const Touched *old = model->touched; old < model->touched + model->count; old++) {
        bool conflicts = old->kind == WRITE || now.kind == WRITE ||
                         (old->kind == UPDATE) != (now.kind == UPDATE);
        if (!conflicts || old->agent == now.agent || old->first >= now.end ||
            now.first >= old->end || model->known[now.agent][old->agent] > old->step ||
            (model->is_shared && old->agent / THREADS != now.agent / THREADS))
            continue;
        // Two writes may happen to store the same value, which is no race.
        *(old->kind == WRITE && now.kind == WRITE ? &model->has_shared_write : &model->has_race) =
            true;
    }
    model->touched[model->count++] = now;
}

static void meet(Model *model, unsigned members, unsigned number) {
    for (unsigned first = 0; first < AGENTS; first += members)
        for (unsigned other = 0; other < AGENTS; other++) {
            uint8_t most = other - first < members ? (uint8_t)number : 0;
            for (unsigned agent = first; agent < first + members; agent++)
                most = model->known[agent][other] > most ? model->known[agent][other] : most;
            for (unsigned agent = first; agent < first + members; agent++)
                model->known[agent][other] = most;
        }
}

static void model_step(Model *model, const Step *step, unsigned number) {
    static const unsigned members[] = {32, THREADS, AGENTS};
    if (step->kind >= WARP_SYNC) {
        meet(model, members[step->kind - WARP_SYNC], number);
        return;
    }
    for (unsigned b = 0; b < BLOCKS; b++)
        for (unsigned t = step->kind == TEAM_READ ? 0 : step->first; t < step->end; t++) {
            unsigned size = step->kind == TEAM_READ ? 16 : step->size;
            unsigned at = step->kind == TEAM_READ
                              ? step->start + b * 2048 + 16 * t
                              : (t / step->group * step->stride + step->start + b * step->shift) *
                                    size % BYTES;
            touch(model, (Touched){b * THREADS + t, number, at, at + size, step->kind});
        }
}

static void races_are_those_of_the_definition(void **state) {
    (void)state;
    unsigned racy = 0, clean = 0;
    Model *model = malloc(sizeof *model);
    for (int kernel = 0; kernel < KERNELS; kernel++) {
        memset(model, 0, sizeof *model);
        model->is_shared = roll(2);
        Text text = {.arena = arena_new()};
        text_add(&text,
                 "launch: {grid: %d, block: %d}\nbuffers: {m: {type: uint8_t, size: %d, %s}, sink: "
                 "{type: uint8_t, size: %d, space: shared}}\nkernel: |\n  unsigned t = "
                 "threadIdx.x, b = blockIdx.x;",
                 BLOCKS, THREADS, BYTES, model->is_shared ? "space: shared" : "init: 0",
                 MOST_STEPS * 1024);
        for (unsigned number = 0, steps = 2 + roll(MOST_STEPS - 1); number < steps; number++) {
            Step step = random_step();
            text_add(&text, "\n  ");
            write_step(&text, &step, number);
            model_step(model, &step, number);
        }
        Simulation simulation = simulation_of(text_string(&text));
        simulate(&simulation);
        const char *verdict = simulation_verdict(&simulation);
        bool is_open = model->has_shared_write && !model->has_race && simulation.report.notes.count;
        bool has_race = model->has_race || model->has_shared_write;
        if (!is_open && strcmp(verdict, has_race ? "race" : "") != 0)
            fail_msg("got '%s' for\n%s", verdict, text_string(&text));
        *(has_race ? &racy : &clean) += 1;
        simulation_free(&simulation);
        arena_free(text.arena);
    }
    free(model);
    assert_true(racy > KERNELS / 5 && clean > KERNELS / 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(races_are_those_of_the_definition)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
