// Workers take specs in order. The calling thread alone prints: each outcome as soon as all before
// it are done, and a line of progress while it waits.
#include "cli/work/batch.h"

#include <fts.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "cli/report/progress.h"
#include "cli/report/reporter.h"
#include "cli/work/examine.h"

enum { REDRAW_NANOSECONDS = 100 * 1000 * 1000, WORKER_STACK_BYTES = 64 << 20 };

// The prover forks. ASan's allocator, unlike glibc's, stays locked in the child if another thread
// was inside it, so under ASan each spec waits until the one before it has been reported.
#ifdef __SANITIZE_ADDRESS__
enum { TAKES_TURNS = true };
#else
enum { TAKES_TURNS = false };
#endif

typedef struct Batch Batch;

typedef struct Task {
    Batch *batch;
    const char *path;
    Stage stage;
    Outcome *outcome; // once it is done
} Task;

struct Batch {
    const Options *options;
    Control control;
    Gpu *gpu;
    ARRAY(Task) tasks;
    pthread_mutex_t lock; // over the tasks' stages and outcomes, and the counts below
    pthread_cond_t finished;
    sem_t turn;
    size_t started_count, finished_count;
};

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool names_a_spec(const char *name) {
    const char *suffix = strrchr(name, '.');
    return suffix && (strcmp(suffix, ".yaml") == 0 || strcmp(suffix, ".yml") == 0 ||
                      strcmp(suffix, ".json") == 0);
}

// Adds the specs below a folder, in the order of their names. Hidden files and folders are left.
static bool add_folder(Arena *arena, const char *folder, Words *paths, Error *error) {
    size_t earlier_count = paths->count;
    FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_level > 0 && entry->fts_name[0] == '.')
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
            error_set(error, arena, (Span){0}, "cannot read %s: %s", entry->fts_path,
                      strerror(entry->fts_errno));
        else if ((entry->fts_info == FTS_F || entry->fts_info == FTS_SLNONE) &&
                 names_a_spec(entry->fts_name))
            array_push(arena, paths, arena_format(arena, "%s", entry->fts_path));
    }
    if (walk)
        fts_close(walk);
    if (paths->count == earlier_count)
        error_set(error, arena, (Span){0}, "%s holds no .yaml, .yml or .json file", folder);
    return !error->message;
}

static bool list_tasks(Arena *arena, Batch *batch, Error *error) {
    const Options *options = batch->options;
    Words paths = {0};
    array_each (operand, &options->operands) {
        struct stat status;
        if (stat(*operand, &status) != 0 || !S_ISDIR(status.st_mode))
            array_push(arena, &paths, *operand);
        else if (!add_folder(arena, *operand, &paths, error))
            return false;
    }
    const char *flag = options->save_folder  ? "--save"
                       : options->trace_path ? "--trace"
                       : options->smt_folder ? "--dump-smt"
                                             : NULL;
    if (paths.count > 1 && flag)
        return error_set(error, arena, (Span){0}, "%s takes one spec, but %zu were given", flag,
                         paths.count);
    for (size_t at = 0; at < paths.count; at++)
        if (at % options->shard.count == options->shard.index - 1)
            array_push(arena, &batch->tasks, {.batch = batch, .path = paths.items[at]});
    return true;
}

static void hear_progress(void *listener, const char *name, uint64_t done, uint64_t total) {
    Task *task = listener;
    pthread_mutex_lock(&task->batch->lock);
    task->stage = (Stage){.done = done, .total = total};
    snprintf(task->stage.name, sizeof task->stage.name, "%s", name);
    pthread_mutex_unlock(&task->batch->lock);
}

static void *work(void *argument) {
    Batch *batch = argument;
    pthread_mutex_lock(&batch->lock);
    while (batch->started_count < batch->tasks.count && !control_should_stop(&batch->control)) {
        Task *task = &batch->tasks.items[batch->started_count++];
        pthread_mutex_unlock(&batch->lock);

        Control control = batch->control;
        control.listener = task;
        Outcome *outcome = outcome_new(batch->options->command, task->path);
        examine(outcome, batch->options, batch->gpu, control);

        pthread_mutex_lock(&batch->lock);
        task->outcome = outcome;
        batch->finished_count++;
        pthread_cond_signal(&batch->finished);
        if (TAKES_TURNS) {
            pthread_mutex_unlock(&batch->lock);
            sem_wait(&batch->turn);
            pthread_mutex_lock(&batch->lock);
        }
    }
    pthread_mutex_unlock(&batch->lock);
    return NULL;
}

// Returns false if the work was interrupted, since an outcome is then not to be trusted.
static bool await(Batch *batch, const Task *task, Progress *progress) {
    pthread_mutex_lock(&batch->lock);
    while (!task->outcome && !control_should_stop(&batch->control)) {
        progress_show(progress, batch->finished_count, task->path, &task->stage);
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_nsec += REDRAW_NANOSECONDS;
        until = (struct timespec){until.tv_sec + until.tv_nsec / 1000000000,
                                  until.tv_nsec % 1000000000};
        pthread_cond_clockwait(&batch->finished, &batch->lock, CLOCK_MONOTONIC, &until);
    }
    pthread_mutex_unlock(&batch->lock);
    progress_clear(progress);
    return !control_should_stop(&batch->control);
}

// Returns how many outcomes were reported.
static size_t run_tasks(Arena *arena, Batch *batch, Reporter *reporter, Error *error) {
    size_t jobs = batch->options->jobs, count = batch->tasks.count;
    size_t most = TAKES_TURNS ? 1 : jobs;
    size_t worker_count = most < count ? most : count, running = 0, reported = 0;
    batch->control.jobs = worker_count ? (unsigned)(jobs / worker_count) : 1;

    sem_init(&batch->turn, 0, 0);
    pthread_t *workers = arena_array(arena, pthread_t, worker_count);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
    while (running < worker_count && !pthread_create(&workers[running], &attributes, work, batch))
        running++;
    pthread_attr_destroy(&attributes);
    if (worker_count && !running)
        return error_set(error, arena, (Span){0}, "cannot start a thread");

    Progress progress = progress_start(count, !batch->options->prints_json);
    while (reported < count && await(batch, &batch->tasks.items[reported], &progress)) {
        Task *task = &batch->tasks.items[reported++];
        reporter_add(reporter, task->outcome);
        outcome_free(task->outcome);
        sem_post(&batch->turn);
    }
    sem_post(&batch->turn); // for a worker whose outcome an interrupt left unreported
    while (running)
        pthread_join(workers[--running], NULL);
    for (size_t at = reported; at < count; at++)
        outcome_free(batch->tasks.items[at].outcome);
    return reported;
}

ExitStatus batch_run(Arena *arena, const Options *options, const atomic_bool *interrupted,
                     Error *error) {
    Batch batch = {.options = options,
                   .control = {.cancelled = interrupted, .progress = hear_progress},
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .finished = PTHREAD_COND_INITIALIZER};
    if (!list_tasks(arena, &batch, error))
        return EXIT_BAD_INPUT;

    Reporter *reporter = reporter_open(arena, options, batch.tasks.count, error);
    if (!reporter)
        return EXIT_BAD_INPUT;
    batch.gpu = options->uses_gpu ? gpu_open() : NULL;
    size_t reported = run_tasks(arena, &batch, reporter, error);
    if (batch.gpu)
        gpu_close(batch.gpu);

    if (reported == batch.tasks.count)
        return reporter_finish(reporter, error);
    if (!error->message)
        fprintf(stderr, "interrupted after %zu of %zu specs\n", reported, batch.tasks.count);
    return EXIT_INTERRUPTED;
}
