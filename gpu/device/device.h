// The device, reached through a worker process.
#pragma once

#include "gpu/device/channel.h"
#include "gpu/gpu.h"

// Valid once gpu_unavailable() has returned NULL.
const DeviceFacts *device_facts(const Gpu *gpu);

// One thread's exclusive use of the device. After a call has failed, the later ones do nothing.
typedef struct Device {
    Gpu *gpu;
    Arena *arena;
    const Control *control;
    const char *failure; // NULL while all is well
    Reply reply;         // to the last command that was sent
    bool has_memory;
} Device;

// Waits until the device is free. Releasing it frees the memory.
Device device_acquire(Gpu *gpu, Arena *arena, const Control *control);
void device_release(Device *device);

// The one allocation, zeroed.
uint64_t device_allocate(Device *device, uint64_t size);
void device_set(Device *device, uint64_t address, uint8_t byte, uint64_t size);
// An address of 0 is what device_read() returned. Returns the seconds that it took.
double device_copy(Device *device, uint64_t to, uint64_t from, uint64_t size);
void device_write(Device *device, uint64_t address, const void *bytes, uint64_t size);
// At most WINDOW_BYTES, which stay valid until the next call. NULL after a failure.
void *device_read(Device *device, uint64_t address, uint64_t size);

// Writes the ENCODED_MAP_BYTES of a CUtensorMap.
void device_encode_map(Device *device, uint64_t address, const TensorMapRequest *map,
                       void *encoded);

void device_load(Device *device, Module module, Bytes cubin);
// The address of a variable.
uint64_t device_find(Device *device, Module module, const char *variable);
KernelFacts device_inspect(Device *device, Module module, const char *kernel,
                           const KernelLaunch *launch);
// Runs a kernel to its end, and returns the seconds that it took. `arguments` may be NULL.
double device_launch(Device *device, Module module, const char *kernel, const KernelLaunch *launch,
                     const KernelArguments *arguments);
