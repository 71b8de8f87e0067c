#include "verify/solve/logic/workers.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_WORKERS = 32, POLL_MILLISECONDS = 20, CHANNEL = 3 };
// Z3 keeps every term that it has seen, so a resident is replaced after so many requests.
enum { RESIDENT_REQUESTS = 256, RESIDENT_CPU_SECONDS = 30 };

typedef struct Child {
    pid_t process;
    int channel;
    bool ended;
    WorkerEnd end;
    Text received;
} Child;

typedef struct Pool {
    const WorkerTasks *tasks;
    Child *children; // one for each task
    size_t started, finished, running;
} Pool;

void worker_send(int channel, const void *bytes, size_t size) {
    for (size_t sent = 0; sent < size;) {
        ssize_t count = write(channel, (const char *)bytes + sent, size - sent);
        if (count < 0 && errno != EINTR)
            _exit(EXIT_FAILURE);
        sent += count > 0 ? (size_t)count : 0;
    }
}

static void set_up_child(unsigned cpu_seconds, int channel) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGINT, SIG_IGN); // the parent decides what Ctrl-C stops
    setrlimit(RLIMIT_CPU, &(struct rlimit){cpu_seconds, cpu_seconds});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    // Another thread's pipe must not be held open here, or it would wait for this child too.
    dup2(channel, CHANNEL);
    closefrom(CHANNEL + 1);
}

static _Noreturn void be_child(const WorkerTasks *tasks, size_t task, int channel) {
    set_up_child(tasks->cpu_seconds, channel);
    tasks->run(tasks->owner, task, CHANNEL);
    _exit(EXIT_SUCCESS);
}

static int start_child(Pool *pool) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return errno;
    pid_t process = fork();
    int failure = process < 0 ? errno : 0;
    if (!process)
        be_child(pool->tasks, pool->started, ends[1]);
    close(ends[1]);
    if (failure) {
        close(ends[0]);
        return failure;
    }
    Child *child = &pool->children[pool->started++];
    child->process = process;
    child->channel = ends[0];
    pool->running++;
    return 0;
}

// The kernel ends a process that is over a limit with SIGKILL or SIGXCPU.
static WorkerEnd end_of(int status) {
    if (WIFSIGNALED(status))
        return WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGXCPU ? WORKER_EXHAUSTED
                                                                          : WORKER_CRASHED;
    if (WEXITSTATUS(status) == OUT_OF_MEMORY_STATUS)
        return WORKER_EXHAUSTED;
    return WEXITSTATUS(status) == EXIT_SUCCESS ? WORKER_DONE : WORKER_CRASHED;
}

// A child that has closed its channel is exiting already, so the signal leaves its status alone.
static int reap(pid_t process, int channel) {
    int status = 0;
    kill(process, SIGKILL);
    while (waitpid(process, &status, 0) < 0 && errno == EINTR)
        ;
    close(channel);
    return status;
}

static void end_child(Pool *pool, Child *child, bool is_wanted) {
    int status = reap(child->process, child->channel);
    child->end = is_wanted ? end_of(status) : WORKER_DONE;
    child->ended = true;
    pool->running--;
}

static void receive(Pool *pool) {
    struct pollfd channels[MOST_WORKERS];
    Child *owners[MOST_WORKERS];
    nfds_t count = 0;
    for (size_t i = pool->finished; i < pool->started; i++)
        if (!pool->children[i].ended) {
            owners[count] = &pool->children[i];
            channels[count++] = (struct pollfd){.fd = pool->children[i].channel, .events = POLLIN};
        }
    if (poll(channels, count, POLL_MILLISECONDS) <= 0)
        return;
    for (nfds_t i = 0; i < count; i++) {
        char bytes[4096];
        if (!channels[i].revents)
            continue;
        ssize_t size = read(channels[i].fd, bytes, sizeof bytes);
        if (size > 0)
            text_add_bytes(&owners[i]->received, bytes, (size_t)size);
        else if (size == 0 || errno != EINTR)
            end_child(pool, owners[i], true);
    }
}

static bool finish_ended(Pool *pool) {
    while (pool->finished < pool->started && pool->children[pool->finished].ended) {
        const Child *child = &pool->children[pool->finished];
        if (!pool->tasks->finish(pool->tasks->owner, pool->finished++, child->received.bytes,
                                 child->received.length, child->end))
            return false;
    }
    return true;
}

int workers_run(const WorkerTasks *tasks, const Control *control) {
    Arena *arena = arena_new();
    Pool pool = {.tasks = tasks, .children = arena_array(arena, Child, tasks->count)};
    for (size_t i = 0; i < tasks->count; i++)
        pool.children[i].received.arena = arena;
    size_t jobs = control->jobs > MOST_WORKERS ? MOST_WORKERS : control->jobs + !control->jobs;
    int failure = 0;
    bool wanted = true;
    while (wanted && pool.finished < tasks->count && !control_should_stop(control)) {
        failure = 0;
        while (!failure && pool.running < jobs && pool.started < tasks->count)
            failure = start_child(&pool);
        if (!pool.running)
            break;
        receive(&pool);
        wanted = finish_ended(&pool);
    }
    for (size_t i = pool.finished; i < pool.started; i++)
        if (!pool.children[i].ended)
            end_child(&pool, &pool.children[i], false);
    if (wanted)
        finish_ended(&pool);
    arena_free(arena);
    return wanted && pool.started < tasks->count ? failure : 0;
}

// ---- The resident

// A message is its length and then its bytes.
static bool send_message(int channel, const Text *message) {
    struct iovec parts[] = {{(void *)&message->length, sizeof message->length},
                            {message->bytes, message->length}};
    struct msghdr whole = {.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)};
    while (parts[0].iov_len || parts[1].iov_len) {
        ssize_t count = sendmsg(channel, &whole, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return false;
        for (size_t i = 0; i < COUNT_OF(parts) && count > 0; i++) {
            size_t sent = (size_t)count < parts[i].iov_len ? (size_t)count : parts[i].iov_len;
            parts[i] = (struct iovec){(char *)parts[i].iov_base + sent, parts[i].iov_len - sent};
            count -= (ssize_t)sent;
        }
    }
    return true;
}

// Without a control, it waits for as long as it takes.
static bool receive_bytes(int channel, void *bytes, size_t size, const Control *control) {
    for (size_t received = 0; received < size;) {
        if (control && control_should_stop(control))
            return false;
        if (control && poll(&(struct pollfd){channel, POLLIN, 0}, 1, POLL_MILLISECONDS) <= 0)
            continue;
        ssize_t count = read(channel, (char *)bytes + received, size - received);
        if (count == 0 || (count < 0 && errno != EINTR))
            return false;
        received += count > 0 ? (size_t)count : 0;
    }
    return true;
}

static bool receive_message(int channel, Text *message, const Control *control) {
    if (!receive_bytes(channel, &message->length, sizeof message->length, control))
        return false;
    message->capacity = message->length + 1;
    message->bytes = arena_array(message->arena, char, message->capacity);
    return receive_bytes(channel, message->bytes, message->length, control);
}

static _Noreturn void be_resident(Service *service, int channel) {
    set_up_child(RESIDENT_CPU_SECONDS, channel);
    for (;;) {
        Text request = {.arena = arena_new()}, reply = {.arena = request.arena};
        if (!receive_message(CHANNEL, &request, NULL))
            _exit(EXIT_SUCCESS);
        service(request.bytes, &reply);
        if (!send_message(CHANNEL, &reply))
            _exit(EXIT_FAILURE);
        arena_free(request.arena);
    }
}

static bool start_resident(Resident *resident, Service *service) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return false;
    pid_t process = fork();
    if (!process)
        be_resident(service, ends[1]);
    close(ends[1]);
    if (process < 0)
        close(ends[0]);
    else
        *resident = (Resident){process, ends[0], 0};
    return process > 0;
}

bool resident_ask(Resident *resident, Service *service, const Text *request, Text *reply,
                  const Control *control) {
    bool has_answered = (resident->process || start_resident(resident, service)) &&
                        send_message(resident->channel, request) &&
                        receive_message(resident->channel, reply, control);
    if (!has_answered || ++resident->requests == RESIDENT_REQUESTS)
        resident_stop(resident);
    return has_answered;
}

void resident_stop(Resident *resident) {
    if (resident->process)
        reap(resident->process, resident->channel);
    *resident = (Resident){0};
}
