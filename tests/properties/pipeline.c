#include "tests/properties/pipeline.h"

#include <string.h>

static void add(Warp *warp, Step step) {
    warp->steps[warp->step_count++] = step;
}

static void add_times(Warp *warp, Step step, unsigned times) {
    while (times--)
        add(warp, step);
}

static void produce(const Pipeline *pipeline, Warp *warp, unsigned item) {
    unsigned stage = item % pipeline->stages, turn = item / pipeline->stages;
    Step empty = {.barrier = EMPTY + stage}, full = {.barrier = FULL + stage};
    if (pipeline->means == MEANS_MBARRIER) {
        add(warp, (Step){STEP_WAIT, .barrier = empty.barrier, .parity = (turn + 1) % 2});
        if (pipeline->copies)
            add(warp, (Step){STEP_EXPECT, .barrier = full.barrier});
        add(warp, (Step){pipeline->copies ? STEP_COPY : STEP_WRITE, stage, full.barrier});
        if (!pipeline->copies)
            add(warp, (Step){STEP_ARRIVE, .barrier = full.barrier});
        return;
    }
    bool is_counted = pipeline->means == MEANS_SEMAPHORE;
    unsigned times = is_counted ? pipeline->readers : 1;
    empty.kind = is_counted ? STEP_TAKE : STEP_BAR_SYNC;
    full.kind = is_counted ? STEP_POST : STEP_BAR_ARRIVE;
    add_times(warp, empty, turn ? times : 0);
    add(warp, (Step){STEP_WRITE, stage});
    add_times(warp, full, times);
}

static void consume(const Pipeline *pipeline, Warp *warp, unsigned item) {
    static const StepKind waits[] = {STEP_WAIT, STEP_TAKE, STEP_BAR_SYNC};
    static const StepKind signals[] = {STEP_ARRIVE, STEP_POST, STEP_BAR_ARRIVE};
    unsigned stage = item % pipeline->stages;
    bool elects = pipeline->elects, one_waits = elects && pipeline->means == MEANS_SEMAPHORE;
    add(warp, (Step){waits[pipeline->means], .barrier = FULL + stage,
                     .parity = item / pipeline->stages % 2, .is_elected = one_waits});
    add_times(warp, (Step){STEP_WARP_SYNC}, one_waits);
    add(warp, (Step){STEP_READ, stage});
    add_times(warp, (Step){STEP_WARP_SYNC}, elects);
    if (pipeline->means == MEANS_MBARRIER || item + pipeline->stages < pipeline->items)
        add(warp, (Step){signals[pipeline->means], .barrier = EMPTY + stage, .is_elected = elects});
}

static void damage(Pipeline *pipeline, Dice *dice) {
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
    case 5: step->stage = dice_below(dice, pipeline->stages); break;
    case 6: step->is_elected ^= warp->lanes > 1 && step->kind != STEP_WARP_SYNC; break;
    default: pipeline->readers = 1 + dice_below(dice, 3);
    }
}

// Two consumer warps either both read every item, or take turns of a few items each.
// A named barrier counts whole warps, so there each warp is one thread of the model.
Pipeline pipeline_make(Dice *dice, Means means) {
    unsigned consumers = 1 + dice_below(dice, 2), turn_length = dice_below(dice, 3);
    unsigned lanes = means == MEANS_NAMED_BARRIER ? 1 : 1 + dice_below(dice, MAX_LANES);
    Pipeline pipeline = {means, .warp_count = 1 + consumers};
    pipeline.stages = 1 + dice_below(dice, MAX_STAGES);
    pipeline.items = 1 + dice_below(dice, 7);
    pipeline.copies = dice_below(dice, 2);
    pipeline.elects = lanes > 1 && dice_below(dice, 2);
    pipeline.readers = (turn_length ? 1 : consumers) * (pipeline.elects ? 1 : lanes);
    unsigned producer = dice_below(dice, pipeline.warp_count);
    for (unsigned w = 0, consumer = 0; w < pipeline.warp_count; consumer += w++ != producer) {
        Warp *warp = &pipeline.warps[w];
        warp->lanes = w == producer ? 1 : lanes;
        for (unsigned item = 0; item < pipeline.items; item++)
            if (w == producer)
                produce(&pipeline, warp, item);
            else if (!turn_length || item / turn_length % consumers == consumer)
                consume(&pipeline, warp, item);
    }
    for (unsigned mistakes = dice_below(dice, 3); mistakes > 0; mistakes--)
        damage(&pipeline, dice);
    return pipeline;
}

// No two writes store the same value, since that would be a note and not a race.
static void print_step(Text *text, const Pipeline *pipeline, const Warp *warp, const Step *step,
                       unsigned serial) {
    const char *barrier =
        arena_format(text->arena, "&%s[%u]", step->barrier < EMPTY ? "full" : "empty",
                     step->barrier % MAX_STAGES);
    unsigned word = step->stage * STAGE_BYTES / 4;
    bool is_elected =
        step->is_elected || (pipeline->means == MEANS_NAMED_BARRIER && step->kind == STEP_WRITE);
    text_add(text, "    %s", is_elected ? "if (lane == 0) " : "");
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
    case STEP_POST: text_add(text, "sem_post(&counts[%u]);\n", step->barrier); break;
    case STEP_TAKE: text_add(text, "sem_wait(&counts[%u]);\n", step->barrier); break;
    default:
        text_add(text, "bar_%s(%u, %u);\n", step->kind == STEP_BAR_SYNC ? "sync" : "arrive",
                 1 + step->barrier, 32 * (1 + pipeline->readers));
    }
}

const char *pipeline_spec(Arena *arena, const Pipeline *pipeline) {
    Text text = {.arena = arena};
    text_add(&text,
             "buffers:\n"
             "  x: {type: int, size: 1024, init: i + 1}\n"
             "  ring: {type: int, size: %d, space: shared}\n"
             "  full: {type: mbarrier, size: %d, arrivals: 1}\n"
             "  empty: {type: mbarrier, size: %d, arrivals: %u}\n"
             "  counts: {type: semaphore, size: %d}\n"
             "launch: {grid: 1, block: %u}\n"
             "kernel: |\n"
             "  int warp = threadIdx.x / 32, lane = threadIdx.x %% 32, seen = 0;\n",
             MAX_STAGES * STAGE_BYTES / 4, MAX_STAGES, MAX_STAGES, pipeline->readers, BARRIER_COUNT,
             32 * pipeline->warp_count);
    for (unsigned w = 0; w < pipeline->warp_count; w++) {
        const Warp *warp = &pipeline->warps[w];
        text_add(&text, "  if (warp == %u && lane < %u) {\n", w,
                 pipeline->means == MEANS_NAMED_BARRIER ? 32 : warp->lanes);
        for (unsigned i = 0; i < warp->step_count; i++)
            print_step(&text, pipeline, warp, &warp->steps[i], w * MAX_STEPS + i);
        text_add(&text, "  }\n");
    }
    return text_string(&text);
}
