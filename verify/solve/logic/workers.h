// Runs tasks in child processes, which can be killed whatever they are doing. A child starts with
// a copy of this process's memory, and nothing that it changes comes back but what it sends.
#pragma once

#include "model/model.h"

typedef enum WorkerEnd {
    WORKER_DONE,      // or stopped on purpose
    WORKER_EXHAUSTED, // it ran out of memory or of processor time
    WORKER_CRASHED,
} WorkerEnd;

typedef struct WorkerTasks {
    size_t count;
    unsigned cpu_seconds; // for each; a child that uses more is killed
    void *owner;
    // In the child.
    void (*run)(void *owner, size_t task, int channel);
    // In the parent, in order of the tasks, with all that was sent. False drops the later tasks.
    bool (*finish)(void *owner, size_t task, const char *bytes, size_t size, WorkerEnd end);
} WorkerTasks;

// When the control says to stop, the running tasks are killed and finished, and no more start.
// Returns 0, or the errno of a child that could not be started.
int workers_run(const WorkerTasks *tasks, const Control *control);
void worker_send(int channel, const void *bytes, size_t size);

// A child that stays, and answers one request after another. All zeroes is one that is not running.
typedef struct Resident {
    int process, channel;
    unsigned requests; // since it started
} Resident;

typedef void Service(const char *request, Text *reply);

// Starts the child if need be, with this service. False if it could not be started, has died, or
// was killed because the control says to stop.
bool resident_ask(Resident *resident, Service *service, const Text *request, Text *reply,
                  const Control *control);
void resident_stop(Resident *resident);
