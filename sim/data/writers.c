// Who wrote the wrong elements, and what sets them apart from those who wrote the right ones.
#include <inttypes.h>
#include <stdlib.h>

#include "sim/data/comparison.h"
#include "sim/data/pattern.h"

enum { SAMPLE_SIZE = 2048, MAX_SHOWN_STATEMENTS = 3 };

typedef struct WriterSample {
    const Comparison *comparison;
    const Mismatch *mismatch;
    Arena *arena;
    ARRAY(int64_t) elements; // wrong and right ones, in rising order
    const Writer *writers;
    int64_t wrong_count;
} WriterSample;

// Picks by a hash, since a fixed stride could fall in step with the pattern.
static void draw(WriterSample *sample) {
    const Mismatch *mismatch = sample->mismatch;
    int64_t counts[2] = {sample->comparison->judged_count - mismatch->count, mismatch->count};
    uint64_t thresholds[2];
    for (int i = 0; i < 2; i++)
        thresholds[i] =
            counts[i] <= SAMPLE_SIZE ? UINT64_MAX : UINT64_MAX / (uint64_t)counts[i] * SAMPLE_SIZE;
    array_each (range, &sample->comparison->judged)
        for (int64_t element = range->first; element < range->end; element++) {
            bool is_wrong = mismatch_has(mismatch, element);
            if (random_bits(0, (RandomWord)element) > thresholds[is_wrong] &&
                element != mismatch->first.element)
                continue;
            array_push(sample->arena, &sample->elements, element);
            sample->wrong_count += is_wrong;
        }
}

// The writer of a sampled element, if it has one and is wrong.
static const Writer *culprit(const WriterSample *sample, size_t index) {
    const Writer *writer = &sample->writers[index];
    return writer->stmt && mismatch_has(sample->mismatch, sample->elements.items[index]) ? writer
                                                                                         : NULL;
}

typedef enum WriterTraitKind {
    TRAIT_RANK,
    TRAIT_BLOCK,
    TRAIT_WARP,
    TRAIT_LANE,
    TRAIT_COUNTER
} WriterTraitKind;

// Something by which writers differ.
typedef struct WriterTrait {
    const char *name;
    WriterTraitKind kind;
    int axis;
} WriterTrait;

static int64_t linear_thread(const Point *point, const ThreadPlace *place) {
    const int64_t *block = &point->launch[LAUNCH_BLOCK];
    return place->thread[0] + block[0] * (place->thread[1] + block[1] * place->thread[2]);
}

static bool read_trait(const Point *point, WriterTrait trait, const Writer *writer,
                       int64_t *value) {
    switch (trait.kind) {
    case TRAIT_RANK: *value = writer->thread.rank; break;
    case TRAIT_BLOCK: *value = writer->thread.block[trait.axis]; break;
    case TRAIT_WARP: *value = linear_thread(point, &writer->thread) / WARP_SIZE; break;
    case TRAIT_LANE: *value = linear_thread(point, &writer->thread) % WARP_SIZE; break;
    case TRAIT_COUNTER:
        array_each (counter, &writer->counters)
            if (strcmp(counter->name, trait.name) == 0) {
                *value = counter->value;
                return true;
            }
        return false;
    }
    return writer->thread.is_known;
}

static void add_pattern(const WriterSample *sample, WriterTrait trait, Text *patterns) {
    Observation *seen = arena_array(sample->arena, Observation, sample->elements.count);
    size_t count = 0;
    for (size_t i = 0; i < sample->elements.count; i++) {
        seen[count].is_wrong = culprit(sample, i);
        if (read_trait(sample->comparison->run->point, trait, &sample->writers[i],
                       &seen[count].value))
            count++;
        else if (culprit(sample, i))
            return;
    }
    const char *pattern = pattern_find(sample->arena, trait.name, seen, count);
    if (pattern)
        text_add(patterns, "%s%s", patterns->length ? "; " : "", pattern);
}

static const char *find_patterns(const WriterSample *sample, const Writer *first) {
    static const WriterTrait traits[] = {
        {"rank", TRAIT_RANK, 0},        {"blockIdx.x", TRAIT_BLOCK, 0},
        {"blockIdx.y", TRAIT_BLOCK, 1}, {"blockIdx.z", TRAIT_BLOCK, 2},
        {"warp", TRAIT_WARP, 0},        {"lane", TRAIT_LANE, 0}};
    Text patterns = {.arena = sample->arena};
    for (size_t i = 0; i < COUNT_OF(traits); i++)
        add_pattern(sample, traits[i], &patterns);
    array_each (counter, &first->counters)
        add_pattern(sample, (WriterTrait){counter->name, TRAIT_COUNTER, 0}, &patterns);
    return text_string(&patterns);
}

static void mark_statements(const WriterSample *sample, Finding *finding) {
    Arena *arena = sample->comparison->run->report->arena;
    const Writer *shown[MAX_SHOWN_STATEMENTS];
    size_t count = 0;
    for (size_t i = 0; i < sample->elements.count && count < MAX_SHOWN_STATEMENTS; i++) {
        const Writer *writer = culprit(sample, i);
        for (size_t j = 0; j < count && writer; j++)
            if (shown[j]->stmt == writer->stmt)
                writer = NULL;
        if (!writer)
            continue;
        shown[count++] = writer;
        const char *role = writer->thread.role;
        const char *text =
            arena_format(arena, "%s%swrites %s elements here", role ? role : "", role ? " " : "",
                         sample->comparison->path ? "differing" : "wrong");
        finding_add_remark(arena, finding, (Remark){writer->stmt->span, text});
    }
}

static void describe_first(const WriterSample *sample, size_t index, Finding *finding) {
    const SimRun *run = sample->comparison->run;
    const Writer *writer = &sample->writers[index];
    const uint32_t *block = writer->thread.block;
    Text text = {.arena = sample->arena};
    text_add(&text, "%s is written",
             element_name(run, sample->arena, sample->comparison->memory->buffer,
                          sample->elements.items[index]));
    if (writer->thread.is_known) {
        finding->thread = writer->thread;
        int64_t thread = linear_thread(run->point, &writer->thread);
        text_add(&text, " by lane %" PRId64 " of warp %" PRId64 " of block ", thread % WARP_SIZE,
                 thread / WARP_SIZE);
        if (run->point->launch[LAUNCH_GRID + 1] * run->point->launch[LAUNCH_GRID + 2] == 1)
            text_add(&text, "%u", block[0]);
        else
            text_add(&text, "(%u, %u, %u)", block[0], block[1], block[2]);
    }
    text_add(&text, " at line %u", span_locate(writer->stmt->span).line);
    array_each (counter, &writer->counters)
        text_add(&text, ", %s%s = %" PRId64, counter == writer->counters.items ? "when " : "",
                 counter->name, counter->value);
    finding_add_detail(run->report, finding, "%s", text_string(&text));
}

static void explain_sample(const WriterSample *sample, Finding *finding) {
    size_t first = 0;
    while (first < sample->elements.count && !culprit(sample, first))
        first++;
    if (first == sample->elements.count)
        return;
    mark_statements(sample, finding);
    describe_first(sample, first, finding);
    const char *patterns = find_patterns(sample, &sample->writers[first]);
    Report *report = sample->comparison->run->report;
    if (sample->mismatch->probe_count < 2 || !*patterns)
        return;
    if (sample->wrong_count == sample->mismatch->count)
        finding_add_detail(report, finding, "all their writers have %s", patterns);
    else
        finding_add_detail(report, finding,
                           "in a sample of %" PRId64 " of them, all the writers have %s",
                           sample->wrong_count, patterns);
}

void mismatch_explain_writers(const Comparison *comparison, const Mismatch *mismatch,
                              Finding *finding) {
    if (mismatch->probe_count == 0)
        return;
    WriterSample sample = {comparison, mismatch, .arena = arena_new()};
    draw(&sample);
    sample.writers =
        sim_writers(comparison->run, sample.arena, comparison->memory->id, comparison->memory->rank,
                    sample.elements.items, sample.elements.count);
    if (sample.writers)
        explain_sample(&sample, finding);
    arena_free(sample.arena);
}
