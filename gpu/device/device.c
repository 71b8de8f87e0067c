#include "gpu/device/device.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gpu/device/compiler.h"

enum { WORKER_DISMISSED, WORKER_RUINED };
enum { CANCEL_CHECK_MILLISECONDS = 50 };

struct Gpu {
    Arena *arena;
    pthread_mutex_t turn;
    Channel *channel;
    int socket;
    pid_t keeper;
    bool was_asked;
    const char *unavailable;
    DeviceFacts facts;
};

static bool ring(int socket) {
    return send(socket, "", 1, MSG_NOSIGNAL) == 1;
}

static bool hear(int socket) {
    char byte;
    return TEMP_FAILURE_RETRY(recv(socket, &byte, 1, 0)) == 1;
}

static void answer(Channel *channel, int socket) {
    channel->is_busy = false;
    ring(socket);
}

static _Noreturn void work(Channel *channel, int socket) {
    while (hear(socket)) {
        channel->is_busy = true;
        channel_obey(channel, socket);
        bool is_ruined = channel->reply == REPLY_FAULTED;
        answer(channel, socket);
        if (is_ruined)
            _exit(WORKER_RUINED);
    }
    _exit(WORKER_DISMISSED);
}

// Workers are forked from this process, which has one thread and never touches CUDA. All end
// when the socket is closed, so an interrupt is left to the main process.
static _Noreturn void keep_a_worker(Channel *channel, int socket) {
    (void)signal(SIGINT, SIG_IGN);
    for (;;) {
        pid_t worker = fork();
        if (worker == 0)
            work(channel, socket);
        int status = 0;
        if (worker < 0 || TEMP_FAILURE_RETRY(waitpid(worker, &status, 0)) < 0 || status == 0)
            _exit(0);
        if (channel->is_busy) {
            channel->reply = REPLY_FAULTED;
            (void)snprintf(channel->error, sizeof channel->error, "the GPU worker crashed");
            answer(channel, socket);
        }
    }
}

static bool start_keeper(Gpu *gpu) {
    int sockets[2];
    gpu->channel = mmap(NULL, sizeof *gpu->channel, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (gpu->channel == MAP_FAILED || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
        return false;
    gpu->socket = sockets[0];
    gpu->keeper = fork();
    if (gpu->keeper == 0) {
        close(sockets[0]);
        keep_a_worker(gpu->channel, sockets[1]);
    }
    close(sockets[1]);
    return gpu->keeper > 0;
}

Gpu *gpu_open(void) {
    Arena *arena = arena_new();
    Gpu *gpu = arena_make(arena, Gpu);
    *gpu = (Gpu){arena, PTHREAD_MUTEX_INITIALIZER, .socket = -1};
    if (!start_keeper(gpu)) {
        gpu->was_asked = true;
        gpu->unavailable = arena_format(arena, "the GPU worker cannot start: %s", strerror(errno));
    }
    return gpu;
}

void gpu_close(Gpu *gpu) {
    if (gpu->socket >= 0) {
        shutdown(gpu->socket, SHUT_RDWR); // other children of ours may hold it open
        close(gpu->socket);
    }
    if (gpu->keeper > 0)
        TEMP_FAILURE_RETRY(waitpid(gpu->keeper, NULL, 0));
    if (gpu->channel != MAP_FAILED)
        munmap(gpu->channel, sizeof *gpu->channel);
    pthread_mutex_destroy(&gpu->turn);
    arena_free(gpu->arena);
}

static bool await_answer(const Device *device) {
    const atomic_bool *cancelled = device->control->cancelled;
    struct pollfd wanted = {.fd = device->gpu->socket, .events = POLLIN};
    while (poll(&wanted, 1, CANCEL_CHECK_MILLISECONDS) <= 0)
        device->gpu->channel->is_cancelled = cancelled && *cancelled;
    return hear(device->gpu->socket);
}

// The order's other fields are in the channel already.
static bool order(Device *device, Order kind, uint64_t address, uint64_t size) {
    Channel *channel = device->gpu->channel;
    if (device->failure)
        return false;
    channel->order = kind;
    channel->address = address;
    channel->size = size;
    bool was_heard = ring(device->gpu->socket) && await_answer(device);
    device->reply = was_heard ? channel->reply : REPLY_FAULTED;
    if (device->reply != REPLY_DONE)
        device->failure = arena_format(device->arena, "%s",
                                       was_heard ? channel->error : "the GPU worker is gone");
    return !device->failure;
}

Device device_acquire(Gpu *gpu, Arena *arena, const Control *control) {
    pthread_mutex_lock(&gpu->turn);
    return (Device){gpu, arena, .control = control};
}

void device_release(Device *device) {
    Device tidying = {device->gpu, device->arena, .control = device->control};
    if (device->has_memory && device->reply != REPLY_FAULTED)
        order(&tidying, ORDER_ALLOCATE, 0, 0);
    pthread_mutex_unlock(&device->gpu->turn);
}

const char *gpu_unavailable(Gpu *gpu) {
    Device device = device_acquire(gpu, gpu->arena, &(Control){0});
    if (!gpu->was_asked) {
        gpu->was_asked = true;
        if (order(&device, ORDER_DESCRIBE, 0, 0))
            gpu->facts = gpu->channel->device;
        else
            gpu->unavailable = arena_format(gpu->arena, "no GPU can be used: %s", device.failure);
    }
    device_release(&device);
    return gpu->unavailable ? gpu->unavailable : compiler_unavailable();
}

const DeviceFacts *device_facts(const Gpu *gpu) {
    return &gpu->facts;
}

uint64_t device_allocate(Device *device, uint64_t size) {
    device->has_memory = true;
    return order(device, ORDER_ALLOCATE, 0, size) ? device->gpu->channel->address : 0;
}

void device_clear(Device *device, uint64_t address, uint64_t size) {
    if (size)
        order(device, ORDER_CLEAR, address, size);
}

double device_copy(Device *device, uint64_t to, uint64_t from, uint64_t size) {
    device->gpu->channel->source = from;
    return size && order(device, ORDER_COPY, to, size) ? device->gpu->channel->seconds : 0;
}

void device_write(Device *device, uint64_t address, const void *bytes, uint64_t size) {
    for (uint64_t at = 0; at < size && !device->failure; at += WINDOW_BYTES) {
        uint64_t part = size - at < WINDOW_BYTES ? size - at : WINDOW_BYTES;
        memcpy(device->gpu->channel->window, (const char *)bytes + at, part);
        device_copy(device, address + at, 0, part);
    }
}

const void *device_read(Device *device, uint64_t address, uint64_t size) {
    device_copy(device, 0, address, size);
    return device->failure ? NULL : device->gpu->channel->window;
}

void device_load(Device *device, Bytes cubin) {
    if (cubin.size > WINDOW_BYTES) {
        device->failure = "the compiled kernel is larger than 64 MiB";
        return;
    }
    memcpy(device->gpu->channel->window, cubin.start, cubin.size);
    order(device, ORDER_LOAD, 0, cubin.size);
}

static bool order_by_name(Device *device, Order kind, const char *name) {
    (void)snprintf(device->gpu->channel->name, KERNEL_NAME_BYTES, "%s", name);
    return order(device, kind, 0, 0);
}

uint64_t device_find(Device *device, const char *variable) {
    return order_by_name(device, ORDER_FIND, variable) ? device->gpu->channel->address : 0;
}

KernelFacts device_inspect(Device *device, const char *kernel, const KernelLaunch *launch) {
    device->gpu->channel->launch = *launch;
    return order_by_name(device, ORDER_INSPECT, kernel) ? device->gpu->channel->kernel
                                                        : (KernelFacts){0};
}

double device_launch(Device *device, const char *kernel, const KernelLaunch *launch) {
    device->gpu->channel->launch = *launch;
    return order_by_name(device, ORDER_LAUNCH, kernel) ? device->gpu->channel->seconds : 0;
}
