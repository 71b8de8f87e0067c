#include "tests/properties/pipeline.h"

#include <string.h>

static void add(Warp *warp, Step step) {
    warp->steps[warp->step_count++] = step;
}

static void produce(Warp *warp, unsigned stage, unsigned turn, bool copies) {
    add(warp, (Step){STEP_WAIT, .barrier = EMPTY + stage, .parity = (turn + 1) % 2});
    if (copies) {
        add(warp, (Step){STEP_EXPECT, .barrier = FULL + stage});
        add(warp, (Step){STEP_COPY, stage, FULL + stage});
    } else {
        add(warp, (Step){STEP_WRITE, stage});
        add(warp, (Step){STEP_ARRIVE, .barrier = FULL + stage});
    }
}

static void consume(Warp *warp, unsigned stage, unsigned turn, bool elects) {
    add(warp, (Step){STEP_WAIT, .barrier = FULL + stage, .parity = turn % 2});
    add(warp, (Step){STEP_READ, stage});
    if (elects)
        add(warp, (Step){STEP_WARP_SYNC});
    add(warp, (Step){STEP_ARRIVE, .barrier = EMPTY + stage, .is_elected = elects});
}

static void damage(Pipeline *pipeline, Dice *dice, unsigned stages) {
    Warp *warp = &pipeline->warps[dice_below(dice, pipeline->warp_count)];
    if (warp->step_count < 2)
        return;
    unsigned place = dice_below(dice, warp->step_count - 1);
    Step *step = &warp->steps[place], first = *step;
    switch (dice_below(dice, 8)) {
    case 0:
    case 1: memmove(step, step + 1, (--warp->step_count - place) * sizeof *step); break;
    case 2:
    case 3:
        step[0] = step[1];
        step[1] = first;
        break;
    case 4: step->parity ^= 1; break;
    case 5: step->stage = dice_below(dice, stages); break;
    case 6: step->is_elected = step->kind != STEP_WARP_SYNC && !step->is_elected; break;
    default: pipeline->empty_arrivals = 1 + dice_below(dice, 3);
    }
}

// Two consumer warps either both read every item, or take turns of a few items each.
Pipeline pipeline_make(Dice *dice) {
    unsigned stages = 1 + dice_below(dice, MAX_STAGES), items = 1 + dice_below(dice, 7);
    unsigned consumers = 1 + dice_below(dice, 2), lanes = 1 + dice_below(dice, MAX_LANES);
    unsigned turn_length = dice_below(dice, 3);
    bool copies = dice_below(dice, 2), elects = lanes > 1 && dice_below(dice, 2);
    Pipeline pipeline = {.warp_count = 1 + consumers,
                         .full_arrivals = 1,
                         .empty_arrivals = (turn_length ? 1 : consumers) * (elects ? 1 : lanes)};
    unsigned producer = dice_below(dice, pipeline.warp_count);
    for (unsigned w = 0, consumer = 0; w < pipeline.warp_count; consumer += w++ != producer) {
        Warp *warp = &pipeline.warps[w];
        warp->lanes = w == producer ? 1 : lanes;
        for (unsigned item = 0; item < items; item++)
            if (w == producer)
                produce(warp, item % stages, item / stages, copies);
            else if (!turn_length || item / turn_length % consumers == consumer)
                consume(warp, item % stages, item / stages, elects);
    }
    for (unsigned mistakes = dice_below(dice, 3); mistakes > 0; mistakes--)
        damage(&pipeline, dice, stages);
    return pipeline;
}

// No two writes store the same value, since that would be a note and not a race.
static void print_step(Text *text, const Warp *warp, const Step *step, unsigned serial) {
    const char *barrier =
        arena_format(text->arena, "&%s[%u]", step->barrier < EMPTY ? "full" : "empty",
                     step->barrier % MAX_STAGES);
    unsigned word = step->stage * STAGE_BYTES / 4;
    text_add(text, "    %s", step->is_elected ? "if (lane == 0) " : "");
    switch (step->kind) {
    case STEP_READ: text_add(text, "seen ^= ring[%u];\n", word); break;
    case STEP_WRITE: text_add(text, "ring[%u] = -1 - %u * 32 - lane;\n", word, serial); break;
    case STEP_COPY:
        text_add(text, "bulk_copy(&ring[%u], &x[%u], %d, %s);\n", word, serial * STAGE_BYTES / 4,
                 STAGE_BYTES, barrier);
        break;
    case STEP_WAIT: text_add(text, "mbar_wait(%s, %u);\n", barrier, step->parity); break;
    case STEP_ARRIVE: text_add(text, "mbar_arrive(%s);\n", barrier); break;
    case STEP_EXPECT: text_add(text, "mbar_arrive_expect(%s, %d);\n", barrier, STAGE_BYTES); break;
    case STEP_WARP_SYNC: text_add(text, "__syncwarp(%u);\n", (1U << warp->lanes) - 1); break;
    }
}

const char *pipeline_spec(Arena *arena, const Pipeline *pipeline) {
    Text text = {.arena = arena};
    text_add(&text,
             "buffers:\n"
             "  x: {type: int, size: 1024, init: i + 1}\n"
             "  ring: {type: int, size: %d, space: shared}\n"
             "  full: {type: mbarrier, size: %d, arrivals: %u}\n"
             "  empty: {type: mbarrier, size: %d, arrivals: %u}\n"
             "launch: {grid: 1, block: %u}\n"
             "kernel: |\n"
             "  int warp = threadIdx.x / 32, lane = threadIdx.x %% 32, seen = 0;\n",
             MAX_STAGES * STAGE_BYTES / 4, MAX_STAGES, pipeline->full_arrivals, MAX_STAGES,
             pipeline->empty_arrivals, 32 * pipeline->warp_count);
    for (unsigned w = 0; w < pipeline->warp_count; w++) {
        const Warp *warp = &pipeline->warps[w];
        text_add(&text, "  if (warp == %u && lane < %u) {\n", w, warp->lanes);
        for (unsigned i = 0; i < warp->step_count; i++)
            print_step(&text, warp, &warp->steps[i], w * MAX_STEPS + i);
        text_add(&text, "  }\n");
    }
    return text_string(&text);
}
