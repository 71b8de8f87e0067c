// Saves one launch: its code, its arguments, and the memory that they point to, before and after.
#include <dlfcn.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "gpu/record/injected/recorder.h"

enum { CHUNK_BYTES = 16 << 20, LARGEST_VARIABLE_BYTES = 16 << 20 };
enum { DEFAULT_SHARED_BYTES = 48 << 10 };
// A caller may set a bit or two in a tensor map after the driver has encoded it, as CUTLASS does.
enum { MOST_PATCHED_BITS = 4 };
// PyTorch's default allocator cuts its tensors out of allocations of a multiple of this size.
enum { POOL_BYTES = 2 << 20 };
// Linux maps a device's memory far above 2^40 and below 2^47, where little other data lies.
enum { LEAST_ADDRESS_BITS = 40, MOST_ADDRESS_BITS = 47, MOST_ADDRESS_QUERIES = 1024 };

struct Saving {
    Recorder *recorder;
    const Driver *driver;
    char folder[PATH_MAX];
    CUmodule module;
    Capture capture;
    unsigned char chunk[CHUNK_BYTES];
};

#define SET_TEXT(array, ...) ((void)snprintf(array, sizeof(array), __VA_ARGS__))

static bool refuse(Saving *saving, const char *why) {
    SET_TEXT(saving->capture.refusal, "%s", why);
    return false;
}

__attribute__((format(printf, 2, 3))) static FILE *create(const Saving *saving, const char *format,
                                                          ...) {
    char name[NAME_MAX], path[PATH_MAX + NAME_MAX + 1];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    SET_TEXT(path, "%s/%s", saving->folder, name);
    return fopen(path, "wbe");
}

static bool finish(FILE *file) {
    bool is_whole = file && !ferror(file);
    return file && fclose(file) == 0 && is_whole;
}

static bool write_file(const Saving *saving, const char *name, const void *bytes, size_t size) {
    FILE *file = create(saving, "%s", name);
    if (file)
        (void)fwrite(bytes, 1, size, file);
    return finish(file);
}

static void describe_device(Saving *saving) {
    const Driver *driver = saving->driver;
    Capture *capture = &saving->capture;
    CUdevice device = 0;
    int major = 0, minor = 0;
    driver->cuCtxGetDevice(&device);
    driver->cuDeviceGetName(capture->device, sizeof capture->device, device);
    driver->cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    driver->cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    driver->cuDeviceGetAttribute(&capture->sm_count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
                                 device);
    capture->architecture = 10 * major + minor;
}

static void describe_launch(Saving *saving, const LaunchCall *call, CUfunction function) {
    const CUlaunchConfig *config = &call->config;
    Capture *capture = &saving->capture;
    memcpy(capture->grid, (uint32_t[]){config->gridDimX, config->gridDimY, config->gridDimZ},
           sizeof capture->grid);
    memcpy(capture->block, (uint32_t[]){config->blockDimX, config->blockDimY, config->blockDimZ},
           sizeof capture->block);
    capture->shared_bytes = config->sharedMemBytes;
    capture->is_cooperative = call->is_cooperative;
    for (const CUlaunchAttribute *at = config->attrs; at && at < config->attrs + config->numAttrs;
         at++)
        if (at->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            memcpy(capture->cluster, &at->value.clusterDim, sizeof capture->cluster);
        else if (at->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            capture->is_cooperative = at->value.cooperative;
        else if (at->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
            capture->is_dependent = at->value.programmaticStreamSerializationAllowed;
    int most_dynamic = 0, fixed = 0, large_clusters = 0;
    saving->driver->cuFuncGetAttribute(&most_dynamic,
                                       CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function);
    saving->driver->cuFuncGetAttribute(&fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function);
    saving->driver->cuFuncGetAttribute(
        &large_clusters, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, function);
    capture->opts_in = most_dynamic + fixed > DEFAULT_SHARED_BYTES;
    capture->has_large_clusters = large_clusters;
}

static void copy_arguments(Saving *saving, const LaunchCall *call, CUfunction function) {
    Capture *capture = &saving->capture;
    const char *packed = NULL;
    for (void **extra = call->extra; extra && *extra != CU_LAUNCH_PARAM_END; extra += 2)
        if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) // NOLINT(performance-no-int-to-ptr)
            packed = extra[1];
    size_t offset, size;
    for (uint32_t at = 0;
         at < CAPTURE_PARAMETERS && (call->arguments || packed) &&
         saving->driver->cuFuncGetParamInfo(function, at, &offset, &size) == CUDA_SUCCESS &&
         offset + size <= sizeof capture->arguments;
         at++) {
        memcpy(capture->arguments + offset, call->arguments ? call->arguments[at] : packed + offset,
               size);
        capture->parameters[capture->parameter_count++] = (CapturedRange){offset, size};
    }
}

// Any word that lies in an allocation, or just past one, is taken for a pointer.
static bool find_allocation(const Driver *driver, uint64_t word, CapturedRange *found) {
    CUdeviceptr start;
    size_t size;
    if (word <= UINT32_MAX || (driver->cuMemGetAddressRange(&start, &size, word) &&
                               driver->cuMemGetAddressRange(&start, &size, word - 1)))
        return false;
    *found = (CapturedRange){start, size};
    return true;
}

// The driver's own pools give exact sizes. Every Python library has an allocator of its own.
static bool may_be_pool(const Driver *driver, CapturedRange range, uint64_t pointer) {
    CUmemoryPool pool = NULL;
    driver->cuPointerGetAttribute(&pool, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, range.start);
    return !pool && (dlsym(RTLD_DEFAULT, "Py_IsInitialized") ||
                     (pointer != range.start && range.size % POOL_BYTES == 0));
}

// False if there are too many allocations.
static bool follow(Saving *saving, uint64_t word) {
    Capture *capture = &saving->capture;
    CapturedRange range;
    if (!find_allocation(saving->driver, word, &range))
        return true;
    uint32_t at = 0;
    while (at < capture->allocation_count && capture->allocations[at].start != range.start)
        at++;
    if (at == CAPTURE_ALLOCATIONS)
        return refuse(saving, "it reaches more than 1024 allocations");
    if (at == capture->allocation_count)
        capture->allocations[capture->allocation_count++] =
            (CapturedAllocation){.start = range.start, range.size};
    capture->allocations[at].may_be_pool |= may_be_pool(saving->driver, range, word);
    return true;
}

static bool holds_pointer(const Driver *driver, const unsigned char *bytes, size_t size) {
    uint64_t word;
    for (size_t at = 0, queries = 0; at + sizeof word <= size && queries < MOST_ADDRESS_QUERIES;
         at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        if (!(word >> LEAST_ADDRESS_BITS) || word >> MOST_ADDRESS_BITS)
            continue;
        if (find_allocation(driver, word, &(CapturedRange){0}))
            return true;
        queries++;
    }
    return false;
}

static const EncodedMap *find_tensor_map(const Recorder *recorder, const unsigned char *bytes) {
    const EncodedMap *best = NULL;
    int fewest = MOST_PATCHED_BITS + 1;
    for (size_t at = 0; at < recorder->map_count && at < KEPT_TENSOR_MAPS; at++) {
        const EncodedMap *encoded = &recorder->maps[at];
        int bits = 0;
        if (memcmp(bytes, encoded->bytes, sizeof(uint64_t)) != 0)
            continue;
        for (size_t byte = 0; byte < TENSOR_MAP_BYTES; byte++)
            bits += __builtin_popcount((unsigned)(bytes[byte] ^ encoded->bytes[byte]));
        if (bits < fewest) {
            fewest = bits;
            best = encoded;
        }
    }
    return best;
}

static bool follow_parameter(Saving *saving, CapturedRange parameter) {
    Capture *capture = &saving->capture;
    uint64_t end = parameter.start + parameter.size, word;
    for (uint64_t at = parameter.start; at + sizeof word <= end; at += sizeof word) {
        const EncodedMap *encoded = at + TENSOR_MAP_BYTES <= end
                                        ? find_tensor_map(saving->recorder, capture->arguments + at)
                                        : NULL;
        memcpy(&word, capture->arguments + at, sizeof word);
        if (encoded && capture->tensor_map_count < CAPTURE_TENSOR_MAPS) {
            CapturedTensorMap *map = &capture->tensor_maps[capture->tensor_map_count++];
            *map = encoded->map;
            map->offset = (uint32_t)at;
            word = map->address;
            at += TENSOR_MAP_BYTES - sizeof word;
        }
        if (!follow(saving, word))
            return false;
    }
    return true;
}

// The list grows while it is walked, so tables of tables are followed too.
static bool find_allocations(Saving *saving) {
    Capture *capture = &saving->capture;
    uint64_t words[CAPTURE_TABLE_BYTES / sizeof(uint64_t)], bytes = 0;
    for (uint32_t at = 0; at < capture->parameter_count; at++)
        if (!follow_parameter(saving, capture->parameters[at]))
            return false;
    for (uint32_t at = 0; at < capture->allocation_count; at++) {
        CapturedAllocation allocation = capture->allocations[at];
        bytes += allocation.size;
        if (allocation.size > sizeof words ||
            saving->driver->cuMemcpyDtoH(words, allocation.start, allocation.size))
            continue;
        for (size_t word = 0; word < allocation.size / sizeof *words; word++)
            if (!follow(saving, words[word]))
                return false;
    }
    if (bytes > saving->recorder->request.bytes - saving->recorder->saved_bytes)
        return refuse(saving, "its memory would pass the limit; raise --bytes, or narrow --kernel");
    saving->recorder->saved_bytes += bytes;
    return true;
}

static bool save_memory(Saving *saving, const char *when) {
    for (uint32_t at = 0; at < saving->capture.allocation_count; at++) {
        CapturedAllocation *allocation = &saving->capture.allocations[at];
        CapturedRange rest = {allocation->start, allocation->size};
        FILE *file = create(saving, "%" PRIu32 ".%s", at, when);
        for (size_t part; file && rest.size; rest.start += part, rest.size -= part) {
            part = rest.size < CHUNK_BYTES ? rest.size : CHUNK_BYTES;
            if (saving->driver->cuMemcpyDtoH(saving->chunk, rest.start, part) ||
                fwrite(saving->chunk, 1, part, file) != part)
                break;
            allocation->holds_pointers |= holds_pointer(saving->driver, saving->chunk, part);
        }
        if (!finish(file) || rest.size)
            return refuse(saving, "its memory could not be copied to the disk");
    }
    return true;
}

static unsigned char *read_variable(void *context, const char *name, size_t *size) {
    Saving *saving = context;
    CUdeviceptr address;
    if (saving->driver->cuModuleGetGlobal(&address, size, saving->module, name) ||
        *size > LARGEST_VARIABLE_BYTES)
        return NULL;
    unsigned char *bytes = malloc(*size + 1);
    if (!bytes || saving->driver->cuMemcpyDtoH(bytes, address, *size)) {
        free(bytes);
        return NULL;
    }
    saving->capture.has_pointer_in_variable |= holds_pointer(saving->driver, bytes, *size);
    return bytes;
}

static bool save_code(Saving *saving, Image image, const char *ptx) {
    FILE *file = create(saving, CAPTURE_PTX_FILE);
    saving->capture.has_unsaved_variable =
        file && !image_write_with_values(file, ptx, read_variable, saving);
    bool is_saved =
        finish(file) &&
        (!image_is_cubin(image) || write_file(saving, CAPTURE_CUBIN_FILE, image.bytes, image.size));
    return is_saved || refuse(saving, "its PTX could not be written to the disk");
}

// The runtime launches a CUkernel of a library, and Triton a CUfunction of a module.
static Image find_code(Saving *saving, CUfunction *function) {
    const Driver *driver = saving->driver;
    CUlibrary library;
    if (driver->cuFuncGetModule(&saving->module, *function) == CUDA_SUCCESS)
        return hooks_image(saving->module);
    CUkernel kernel = (CUkernel)*function;
    if (driver->cuKernelGetLibrary(&library, kernel) ||
        driver->cuKernelGetFunction(function, kernel) ||
        driver->cuFuncGetModule(&saving->module, *function))
        return (Image){0};
    return hooks_image(library);
}

static bool save_before(Saving *saving, const LaunchCall *call) {
    CUfunction function = call->function;
    CUstreamCaptureStatus capturing = CU_STREAM_CAPTURE_STATUS_NONE;
    saving->driver->cuStreamIsCapturing(call->config.hStream, &capturing);
    if (capturing != CU_STREAM_CAPTURE_STATUS_NONE)
        return refuse(saving, "it is launched into a CUDA graph; run the program without graphs");
    if (saving->recorder->launch_count == CAPTURE_LAUNCHES)
        return refuse(saving, "256 launches were saved before it; narrow --kernel");
    describe_device(saving);
    Image image = find_code(saving, &function);
    char *ptx = image.bytes ? image_ptx(image, saving->capture.architecture) : NULL;
    if (!ptx)
        return refuse(saving, "it has no PTX for this device; build it with -lineinfo, or with an "
                              "-arch that keeps PTX");
    bool is_saved = saving->driver->cuCtxSynchronize() == CUDA_SUCCESS
                        ? save_code(saving, image, ptx)
                        : refuse(saving, "an earlier kernel has failed");
    free(ptx);
    describe_launch(saving, call, function);
    copy_arguments(saving, call, function);
    return is_saved && find_allocations(saving) && save_memory(saving, "before");
}

// The capture is written before the launch too, in case the program does not outlive it.
static void write_capture(const Saving *saving) {
    write_file(saving, CAPTURE_FILE, &saving->capture, sizeof saving->capture);
}

Saving *save_begin(Recorder *recorder, const LaunchCall *call) {
    Saving *saving = calloc(1, sizeof *saving);
    if (!saving)
        return NULL;
    Capture *capture = &saving->capture;
    const char *triton_cache = getenv("TRITON_CACHE_DIR");
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    saving->recorder = recorder;
    saving->driver = &recorder->driver;
    capture->time = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
    capture->ordinal = call->ordinal;
    SET_TEXT(capture->kernel, "%s", call->name);
    SET_TEXT(capture->triton_cache, "%s", triton_cache ? triton_cache : "");
    SET_TEXT(capture->failure, "the program ended before the kernel did");
    SET_TEXT(saving->folder, "%s/%d-%" PRIu64, recorder->folder, getpid(),
             recorder->folder_count++);
    capture->is_surplus = call->ordinal - recorder->request.skipped > recorder->request.launches;
    bool is_saved =
        mkdir(saving->folder, S_IRWXU) == 0 && !capture->is_surplus && save_before(saving, call);
    write_capture(saving);
    recorder->launch_count += is_saved;
    if (is_saved)
        return saving;
    free(saving);
    return NULL;
}

void save_end(Saving *saving, CUresult launched) {
    CUresult status = launched ? launched : saving->driver->cuCtxSynchronize();
    const char *name = "an unknown error";
    saving->driver->cuGetErrorName(status, &name);
    if (status)
        SET_TEXT(saving->capture.failure, "the %s with %s",
                 launched ? "launch was refused" : "kernel failed",
                 name ? name : "an unknown error");
    else if (save_memory(saving, "after"))
        saving->capture.failure[0] = 0;
    write_capture(saving);
    free(saving);
}
