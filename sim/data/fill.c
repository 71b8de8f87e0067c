// Gives the buffers their initial contents.
#include <inttypes.h>

#include "sim/data/data.h"
#include "sim/data/table.h"
#include "sim/sweep.h"

enum { CHUNK_ELEMENTS = 1 << 16, WORD_BYTES = sizeof(RandomWord) };

// One buffer on one rank, which threads fill chunk by chunk.
typedef struct FillJob {
    SimRun *run;
    const Memory *memory;
    uint32_t launch;
    uint8_t *bytes;
    RandomWord key;
    _Atomic int64_t next;
    Sweep **sweeps; // by worker, for init code
} FillJob;

// With a constant kind, the compiler makes each case a vector loop.
static inline __attribute__((always_inline)) void
store_words(RandomKind kind, RandomWord key, int64_t first, int64_t end, uint8_t *bytes) {
    for (int64_t index = first; index < end; index++) {
        RandomWord word = random_word(kind, key, (RandomWord)index);
        memcpy(bytes + index * WORD_BYTES, &word, WORD_BYTES);
    }
}

VECTORIZED static void store_random(RandomKind kind, RandomWord key, Range span, uint8_t *bytes) {
    int64_t first = span.first / WORD_BYTES, end = span.end / WORD_BYTES;
    switch (kind) {
    case RANDOM_BITS: store_words(RANDOM_BITS, key, first, end, bytes); break;
    case RANDOM_F32: store_words(RANDOM_F32, key, first, end, bytes); break;
    case RANDOM_F16: store_words(RANDOM_F16, key, first, end, bytes); break;
    case RANDOM_BF16: store_words(RANDOM_BF16, key, first, end, bytes); break;
    default: store_words(kind, key, first, end, bytes);
    }
    RandomWord last = random_word(kind, key, (RandomWord)end);
    memcpy(bytes + end * WORD_BYTES, &last, (size_t)(span.end % WORD_BYTES));
}

static void fill_chunks(void *context, unsigned worker) {
    FillJob *job = context;
    const Memory *memory = job->memory;
    int64_t size = type_size(memory->buffer->type), first;
    while ((first = atomic_fetch_add(&job->next, CHUNK_ELEMENTS)) < memory->count &&
           !control_should_stop(&job->run->options.control)) {
        int64_t end =
            memory->count - first > CHUNK_ELEMENTS ? first + CHUNK_ELEMENTS : memory->count;
        if (job->sweeps)
            sweep_run(job->sweeps[worker], first, end - first, job->bytes + first * size, NULL);
        else
            store_random(random_kind(memory->buffer->type), job->key,
                         (Range){first * size, end * size}, job->bytes);
    }
}

static void fill_by_code(FillJob *job, unsigned workers) {
    SimRun *run = job->run;
    const Buffer *buffer = job->memory->buffer;
    job->sweeps = arena_array(run->arena, Sweep *, workers);
    for (unsigned i = 0; i < workers; i++)
        job->sweeps[i] =
            sweep_new(run, &buffer->init_code, NO_VARIABLE, job->memory->rank, job->launch);
    run_parallel(workers, fill_chunks, job);

    const CodeFault *first = NULL;
    for (unsigned i = 0; i < workers; i++) {
        const CodeFault *fault = sweep_fault(job->sweeps[i]);
        if (fault && (!first || fault->element < first->element))
            first = fault;
    }
    if (first && !run->options.provable_only)
        report_violation(run->report, run->spec, run->at, first->check, NULL, first->span,
                         "the `init` of %s goes wrong at i = %" PRId64 ": %s", buffer->name,
                         first->element, first->message);
    for (unsigned i = 0; i < workers; i++)
        sweep_free(job->sweeps[i]);
}

static void fill_from_bytes(const Memory *memory, uint8_t *bytes) {
    size_t given = memory->buffer->init_bytes.count;
    assert(given <= (size_t)memory->size);
    memset(bytes + given, 0, (size_t)memory->size - given);
    if (given)
        memcpy(bytes, memory->buffer->init_bytes.items, given);
}

static bool has_entries(const Case *at, BufferId buffer) {
    array_each (entry, &at->entries)
        if (entry->buffer == buffer)
            return true;
    return false;
}

static void note_breach(SimRun *run, const Memory *memory, const uint8_t *bytes) {
    const char *breach = table_first_breach(run, memory, bytes);
    if (breach)
        report_note(run->report, "proofs do not cover this run, whose %s breaks its `values`: %s",
                    memory->buffer->name, breach);
}

// Entries come from a proof, which does not rely on `init`, so they take its place.
static void generate(SimRun *run, const Memory *memory, uint32_t launch, uint8_t *bytes) {
    const Buffer *buffer = memory->buffer;
    const Tensor *loaded = &run->data->stores[memory->id].loaded;
    FillJob job = {run, memory, launch, bytes,
                   .key = random_key(run->at->seed, memory->id, memory->rank, launch)};
    unsigned workers = data_workers(run, memory->count / CHUNK_ELEMENTS);
    bool is_fixed = has_entries(run->at, memory->id);
    if (loaded->path)
        memcpy(bytes, loaded->bytes + memory->rank * loaded->rank_stride, (size_t)memory->size);
    else if (buffer->init == INIT_CODE && !is_fixed)
        fill_by_code(&job, workers);
    else if (buffer->init == INIT_BYTES)
        fill_from_bytes(memory, bytes);
    else if (buffer->values.are_known)
        sim_table(run->point, memory->id, memory->rank, launch, bytes);
    else if (buffer->init == INIT_RANDOM)
        run_parallel(workers, fill_chunks, &job);
    else if (launch > 0)
        memset(bytes, 0, (size_t)memory->size);
    if (buffer->values.are_known && (loaded->path || buffer->init == INIT_CODE || is_fixed))
        note_breach(run, memory, bytes);
}

static void fill_image(SimRun *run, BufferId id, uint32_t launch) {
    const BufferData *store = &run->data->stores[id];
    if (launch >= store->image_count)
        return;
    for (uint32_t rank = 0; rank < run->ranks; rank++) {
        const Memory *memory = run_memory(run, id, rank);
        generate(run, memory, launch, store->images[rank] + launch * memory->size);
    }
}

// Ranks do not wait for each other between launches, so one rank's `expect` may ask for contents
// that another has left behind, or has not come to. All images are therefore made at the start.
void images_fill(SimRun *run) {
    for (uint32_t launch = 0; launch < run->spec->launch_count; launch++) {
        data_select_launch(run, launch);
        for (BufferId id = 0; id < run->spec->buffers.count; id++)
            fill_image(run, id, launch);
    }
}

void data_fill(SimRun *run, uint32_t rank, uint32_t launch) {
    data_select_launch(run, launch);
    for (BufferId id = 0; id < run->spec->buffers.count; id++) {
        const Memory *memory = run_memory(run, id, rank);
        if (!run->data->stores[id].has_bytes || (launch > 0 && memory->buffer->is_persistent))
            continue;
        if (!run->data->stores[id].images)
            generate(run, memory, launch, memory->bytes);
        else if (memory->initial != memory->bytes && (memory->is_filled || launch > 0))
            memcpy(memory->bytes, memory->initial, (size_t)memory->size);
    }
}
