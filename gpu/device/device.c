#include "gpu/device/device.h"

#include <errno.h>
#include <fcntl.h>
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

enum { WORKER_DISMISSED, WORKER_FAULTED };
enum { CANCEL_CHECK_MILLISECONDS = 50 };

struct Gpu {
    Arena *arena;
    Channel *channel;
    int socket;
    pid_t supervisor;
    bool was_asked;
    const char *unavailable;
    DeviceFacts facts;
};

static bool send_request(int socket, Request request) {
    return send(socket, &request, sizeof request, MSG_NOSIGNAL) == sizeof request;
}

static bool receive_request(int socket, Request *request) {
    return TEMP_FAILURE_RETRY(recv(socket, request, sizeof *request, 0)) == sizeof *request;
}

static void answer(Channel *channel, int socket) {
    channel->is_busy = false;
    send_request(socket, channel->running);
}

static _Noreturn void work(Channel *channel, int socket) {
    while (receive_request(socket, &channel->running)) {
        Command command = channel->running.command;
        channel->is_busy = true;
        if (command != COMMAND_NOTHING)
            channel_execute(channel, command, socket);
        bool has_faulted = command != COMMAND_NOTHING && channel->reply == REPLY_FAULTED;
        answer(channel, socket);
        if (has_faulted)
            _exit(WORKER_FAULTED);
    }
    _exit(WORKER_DISMISSED);
}

// Workers are forked from this process, which has one thread and never touches CUDA. All end
// when the socket is closed, so an interrupt is left to the main process.
static _Noreturn void supervise_workers(Channel *channel, int socket) {
    (void)signal(SIGINT, SIG_IGN);
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO); // for a kernel's printf()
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

static bool start_supervisor(Gpu *gpu) {
    int sockets[2];
    gpu->channel = mmap(NULL, sizeof *gpu->channel, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (gpu->channel == MAP_FAILED ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
        return false;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&gpu->channel->lock, &attributes);
    gpu->socket = sockets[0];
    gpu->supervisor = fork();
    if (gpu->supervisor == 0) {
        close(sockets[0]);
        supervise_workers(gpu->channel, sockets[1]);
    }
    close(sockets[1]);
    return gpu->supervisor > 0;
}

Gpu *gpu_open(void) {
    Arena *arena = arena_new();
    Gpu *gpu = arena_make(arena, Gpu);
    *gpu = (Gpu){arena, .socket = -1};
    if (!start_supervisor(gpu))
        gpu->unavailable = arena_format(arena, "the GPU worker cannot start: %s", strerror(errno));
    return gpu;
}

void gpu_close(Gpu *gpu) {
    if (gpu->socket >= 0) {
        shutdown(gpu->socket, SHUT_RDWR); // other children of ours may hold it open
        close(gpu->socket);
    }
    if (gpu->supervisor > 0)
        TEMP_FAILURE_RETRY(waitpid(gpu->supervisor, NULL, 0));
    if (gpu->channel != MAP_FAILED)
        munmap(gpu->channel, sizeof *gpu->channel);
    arena_free(gpu->arena);
}

static bool send_command(Gpu *gpu, Command command) {
    return send_request(gpu->socket, (Request){command, ++gpu->channel->tickets});
}

// False if the worker is gone.
static bool exchange(const Device *device, Command command) {
    Gpu *gpu = device->gpu;
    const atomic_bool *cancelled = device->control->cancelled;
    struct pollfd wanted = {.fd = gpu->socket, .events = POLLIN};
    bool is_open = send_command(gpu, command), has_cancelled = false;
    uint32_t ticket = gpu->channel->tickets;
    for (Request answered = {.ticket = ticket - 1}; is_open && answered.ticket != ticket;)
        if (poll(&wanted, 1, CANCEL_CHECK_MILLISECONDS) > 0)
            is_open = receive_request(gpu->socket, &answered);
        else if (cancelled && *cancelled && !has_cancelled)
            has_cancelled = send_command(gpu, COMMAND_NOTHING);
    return is_open;
}

// The command's other fields are in the channel already.
static bool call(Device *device, Command command, uint64_t address, uint64_t size) {
    Channel *channel = device->gpu->channel;
    if (device->failure)
        return false;
    channel->address = address;
    channel->size = size;
    bool is_answered = exchange(device, command);
    device->reply = is_answered ? channel->reply : REPLY_FAULTED;
    if (device->reply != REPLY_DONE)
        device->failure = arena_format(device->arena, "%s",
                                       is_answered ? channel->error : "the GPU worker is gone");
    return !device->failure;
}

// If the last user was killed, the worker may still be busy with its command.
Device device_acquire(Gpu *gpu, Arena *arena, const Control *control) {
    Device device = {gpu, arena, .control = control};
    if (pthread_mutex_lock(&gpu->channel->lock) == EOWNERDEAD) {
        exchange(&device, COMMAND_NOTHING);
        pthread_mutex_consistent(&gpu->channel->lock);
    }
    return device;
}

void device_release(Device *device) {
    Device tidying = {device->gpu, device->arena, .control = device->control};
    if (device->has_memory && device->reply != REPLY_FAULTED)
        call(&tidying, COMMAND_ALLOCATE, 0, 0);
    pthread_mutex_unlock(&device->gpu->channel->lock);
}

const char *gpu_unavailable(Gpu *gpu) {
    if (gpu->supervisor <= 0)
        return gpu->unavailable;
    Device device = device_acquire(gpu, gpu->arena, &(Control){0});
    if (!gpu->was_asked) {
        gpu->was_asked = true;
        if (call(&device, COMMAND_DESCRIBE, 0, 0))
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
    return call(device, COMMAND_ALLOCATE, 0, size) ? device->gpu->channel->address : 0;
}

void device_set(Device *device, uint64_t address, uint8_t byte, uint64_t size) {
    device->gpu->channel->source = byte;
    if (size)
        call(device, COMMAND_SET, address, size);
}

double device_copy(Device *device, uint64_t to, uint64_t from, uint64_t size) {
    device->gpu->channel->source = from;
    return size && call(device, COMMAND_COPY, to, size) ? device->gpu->channel->seconds : 0;
}

void device_write(Device *device, uint64_t address, const void *bytes, uint64_t size) {
    for (uint64_t at = 0; at < size && !device->failure; at += WINDOW_BYTES) {
        uint64_t part = size - at < WINDOW_BYTES ? size - at : WINDOW_BYTES;
        memcpy(device->gpu->channel->window, (const char *)bytes + at, part);
        device_copy(device, address + at, 0, part);
    }
}

void *device_read(Device *device, uint64_t address, uint64_t size) {
    device_copy(device, 0, address, size);
    return device->failure ? NULL : device->gpu->channel->window;
}

void device_encode_map(Device *device, uint64_t address, const TensorMapRequest *map,
                       void *encoded) {
    device->gpu->channel->tensor_map = *map;
    if (call(device, COMMAND_ENCODE, address, 0))
        memcpy(encoded, device->gpu->channel->window, ENCODED_MAP_BYTES);
}

void device_load(Device *device, Module module, Bytes cubin) {
    if (cubin.size > WINDOW_BYTES) {
        device->failure = "the compiled kernel is larger than 64 MiB";
        return;
    }
    memcpy(device->gpu->channel->window, cubin.start, cubin.size);
    device->gpu->channel->module = module;
    call(device, COMMAND_LOAD, 0, cubin.size);
}

static bool call_by_name(Device *device, Command kind, Module module, const char *name) {
    device->gpu->channel->module = module;
    (void)snprintf(device->gpu->channel->name, KERNEL_NAME_BYTES, "%s", name);
    return call(device, kind, 0, 0);
}

uint64_t device_find(Device *device, Module module, const char *variable) {
    return call_by_name(device, COMMAND_FIND, module, variable) ? device->gpu->channel->address : 0;
}

KernelFacts device_inspect(Device *device, Module module, const char *kernel,
                           const KernelLaunch *launch) {
    device->gpu->channel->launch = *launch;
    return call_by_name(device, COMMAND_INSPECT, module, kernel) ? device->gpu->channel->kernel
                                                                 : (KernelFacts){0};
}

double device_launch(Device *device, Module module, const char *kernel, const KernelLaunch *launch,
                     const KernelArguments *arguments) {
    if (arguments)
        device->gpu->channel->arguments = *arguments;
    device->gpu->channel->launch = *launch;
    return call_by_name(device, COMMAND_LAUNCH, module, kernel) ? device->gpu->channel->seconds : 0;
}
