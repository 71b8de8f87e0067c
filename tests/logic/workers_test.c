#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/logic/notation.h"
#include "verify/solve/logic/workers.h"

typedef struct Log {
    size_t finished, sizes[3];
    WorkerEnd ends[3];
} Log;

// Task 1 says something and then never ends, as Z3 may.
static void run_task(void *owner, size_t task, int channel) {
    (void)owner;
    worker_send(channel, "abc", task + 1);
    for (volatile size_t spinning = task; spinning == 1;)
        ;
}

static bool finish_task(void *owner, size_t task, const char *bytes, size_t size, WorkerEnd end) {
    Log *log = owner;
    assert_int_equal(task, log->finished++);
    assert_true(size == 0 || bytes[0] == 'a');
    log->sizes[task] = size;
    log->ends[task] = end;
    return true;
}

static void a_task_that_spins_is_killed_and_the_rest_go_on(void **state) {
    (void)state;
    Log log = {0};
    WorkerTasks tasks = {3, .cpu_seconds = 1, &log, run_task, finish_task};
    assert_int_equal(workers_run(&tasks, &(Control){.jobs = 2}), 0);
    assert_int_equal(log.finished, 3);
    assert_memory_equal(log.sizes, ((size_t[]){1, 2, 3}), sizeof log.sizes);
    assert_int_equal(log.ends[0], WORKER_DONE);
    assert_int_equal(log.ends[1], WORKER_EXHAUSTED);
}

static void end_badly(void *owner, size_t task, int channel) {
    (void)owner;
    (void)channel;
    if (task == 0)
        _exit(OUT_OF_MEMORY_STATUS);
    signal(SIGABRT, SIG_DFL);
    if (task == 1)
        abort();
}

static void a_crash_is_told_from_a_lack_of_memory(void **state) {
    (void)state;
    Log log = {0};
    WorkerTasks tasks = {3, .cpu_seconds = 600, &log, end_badly, finish_task};
    assert_int_equal(workers_run(&tasks, &(Control){0}), 0);
    assert_memory_equal(log.ends, ((WorkerEnd[]){WORKER_EXHAUSTED, WORKER_CRASHED, WORKER_DONE}),
                        sizeof log.ends);
}

static void no_task_starts_after_the_deadline(void **state) {
    (void)state;
    Log log = {0};
    WorkerTasks tasks = {3, .cpu_seconds = 600, &log, run_task, finish_task};
    assert_int_equal(workers_run(&tasks, &(Control){.deadline = clock_seconds() + 0.2}), 0);
    assert_true(log.finished < 3);
}

// Answers with how many requests this process has had, and the last byte of this one.
static void count_requests(const char *request, Text *reply) {
    static int count;
    for (volatile char spinning = *request; spinning == 's';)
        ;
    if (*request == 'x')
        _exit(EXIT_FAILURE);
    text_add(reply, "%d%c", ++count, request[strlen(request) - 1]);
}

// NULL if there is no answer. The request is longer than a socket holds.
static const char *ask(Arena *arena, Resident *resident, char first, const Control *control) {
    Text request = {.arena = arena}, reply = {.arena = arena};
    text_add(&request, "%c%1000000s", first, "!");
    return resident_ask(resident, count_requests, &request, &reply, control) ? text_string(&reply)
                                                                             : NULL;
}

static void a_resident_stays_until_it_dies_or_is_killed(void **state) {
    (void)state;
    Arena *arena = arena_new();
    Resident resident = {0};
    const Control unlimited = {0};
    assert_string_equal(ask(arena, &resident, 'a', &unlimited), "1!");
    assert_string_equal(ask(arena, &resident, 'a', &unlimited), "2!");
    assert_null(ask(arena, &resident, 'x', &unlimited));
    assert_string_equal(ask(arena, &resident, 'a', &unlimited), "1!");
    assert_null(ask(arena, &resident, 's', &(Control){.deadline = clock_seconds() + 0.1}));
    assert_int_equal(resident.process, 0);
    arena_free(arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_task_that_spins_is_killed_and_the_rest_go_on),
        cmocka_unit_test(a_crash_is_told_from_a_lack_of_memory),
        cmocka_unit_test(no_task_starts_after_the_deadline),
        cmocka_unit_test(a_resident_stays_until_it_dies_or_is_killed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
