// Follows the program's calls of the driver, through CUPTI.
#include <cupti.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <regex.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpu/record/injected/recorder.h"

typedef struct LoadedImage {
    const void *handle;
    Image image;
    struct LoadedImage *earlier;
} LoadedImage;

typedef struct KernelName {
    char *name;
    bool matches;
    uint64_t launches;
} KernelName;

// What these point to lasts as long as the program.
static Recorder recorder;
static LoadedImage *images;
static void *kernel_names;
static regex_t pattern;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

Image hooks_image(const void *handle) {
    const LoadedImage *loaded = images;
    while (loaded && loaded->handle != handle)
        loaded = loaded->earlier;
    return loaded ? loaded->image : (Image){0};
}

// An image without bytes is listed too, since its handle may once have been another's.
static bool list_image(const void *handle, Image image) {
    LoadedImage *loaded = malloc(sizeof *loaded);
    if (loaded) {
        *loaded = (LoadedImage){handle, image, images};
        images = loaded;
    }
    return loaded;
}

static void add_image(const void *handle, const void *start) {
    bool stays;
    Image image = image_at(start, &stays);
    char *copy = stays ? NULL : malloc(image.size);
    if (!stays)
        image.bytes = copy ? memcpy(copy, image.bytes, image.size) : NULL;
    if (!list_image(handle, image))
        free(copy);
}

static void add_file(const void *handle, const char *path) {
    struct stat status;
    FILE *file = fopen(path, "rbe");
    char *bytes = file && fstat(fileno(file), &status) == 0 ? malloc((size_t)status.st_size) : NULL;
    list_image(handle, (Image){bytes, bytes ? fread(bytes, 1, (size_t)status.st_size, file) : 0});
    if (file)
        (void)fclose(file);
}

static void add_tensor_map(const cuTensorMapEncodeTiled_params *call) {
    EncodedMap *encoded = &recorder.maps[recorder.map_count++ % KEPT_TENSOR_MAPS];
    CapturedTensorMap *map = &encoded->map;
    memcpy(encoded->bytes, call->tensorMap, sizeof encoded->bytes);
    *map = (CapturedTensorMap){0,
                               call->tensorDataType,
                               call->tensorRank,
                               call->interleave,
                               call->swizzle,
                               call->oobFill,
                               .address = (uintptr_t)call->globalAddress};
    for (uint32_t axis = 0; axis < map->axis_count; axis++) {
        map->sizes[axis] = call->globalDim[axis];
        map->strides[axis] = axis + 1 < map->axis_count ? call->globalStrides[axis] : 0;
        map->box[axis] = call->boxDim[axis];
        map->steps[axis] = call->elementStrides[axis];
    }
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const KernelName *)left)->name, ((const KernelName *)right)->name);
}

static bool is_wanted(const char *symbol) {
    char *name = image_demangle(symbol);
    bool matches = regexec(&pattern, symbol, 0, NULL, 0) == 0 ||
                   (name && regexec(&pattern, name, 0, NULL, 0) == 0);
    free(name);
    return matches;
}

// The launch's number among its kernel's, or 0 if it is passed over. One more is let through than
// was asked for, so that the user learns that there were more.
static uint64_t count_launch(const char *name) {
    KernelName **found = tfind(&(KernelName){.name = (char *)name}, &kernel_names, by_name);
    KernelName *kernel = found ? *found : malloc(sizeof *kernel + strlen(name) + 1);
    if (!kernel)
        return 0;
    if (!found) {
        *kernel = (KernelName){memcpy(kernel + 1, name, strlen(name) + 1), is_wanted(name), 0};
        tsearch(kernel, &kernel_names, by_name);
    }
    uint64_t earlier = kernel->launches++;
    const CaptureRequest *request = &recorder.request;
    bool is_due = earlier >= request->skipped && earlier - request->skipped <= request->launches;
    return kernel->matches && is_due ? earlier + 1 : 0;
}

#define ID(function) CUPTI_DRIVER_TRACE_CBID_##function
#define PARAMS(function) ((const function##_params *)data->functionParams)
#define CONFIG(call)                                                                               \
    {                                                                                              \
        (call)->gridDimX, (call)->gridDimY, (call)->gridDimZ, (call)->blockDimX,                   \
            (call)->blockDimY, (call)->blockDimZ, (call)->sharedMemBytes, (call)->hStream, NULL, 0 \
    }

static const CUpti_CallbackId CALLS[] = {
    ID(cuLaunchKernel),        ID(cuLaunchKernel_ptsz),       ID(cuLaunchKernelEx),
    ID(cuLaunchKernelEx_ptsz), ID(cuLaunchCooperativeKernel), ID(cuLaunchCooperativeKernel_ptsz),
    ID(cuLibraryLoadData),     ID(cuLibraryLoadFromFile),     ID(cuLibraryGetModule),
    ID(cuModuleLoad),          ID(cuModuleLoadData),          ID(cuModuleLoadDataEx),
    ID(cuModuleLoadFatBinary), ID(cuTensorMapEncodeTiled)};

static Saving *before_call(CUpti_CallbackId id, const CUpti_CallbackData *data) {
    LaunchCall call;
    if (id == ID(cuLaunchKernel) || id == ID(cuLaunchKernel_ptsz)) {
        const cuLaunchKernel_params *given = data->functionParams;
        call = (LaunchCall){
            .function = given->f, CONFIG(given), false, given->kernelParams, given->extra};
    } else if (id == ID(cuLaunchCooperativeKernel) || id == ID(cuLaunchCooperativeKernel_ptsz)) {
        const cuLaunchCooperativeKernel_params *given = data->functionParams;
        call = (LaunchCall){.function = given->f, CONFIG(given), true, given->kernelParams, NULL};
    } else if ((id == ID(cuLaunchKernelEx) || id == ID(cuLaunchKernelEx_ptsz)) &&
               PARAMS(cuLaunchKernelEx)->config) {
        const cuLaunchKernelEx_params *given = data->functionParams;
        call = (LaunchCall){
            .function = given->f, *given->config, false, given->kernelParams, given->extra};
    } else {
        return NULL;
    }
    if (!call.config.hStream && strstr(data->functionName, "_ptsz"))
        call.config.hStream = CU_STREAM_PER_THREAD;
    call.name = data->symbolName;
    call.ordinal = call.name ? count_launch(call.name) : 0;
    return call.ordinal ? save_begin(&recorder, &call) : NULL;
}

// The three calls that load a module from memory start with the same two parameters.
static void after_call(CUpti_CallbackId id, const CUpti_CallbackData *data) {
    if (id == ID(cuLibraryLoadData))
        add_image(*PARAMS(cuLibraryLoadData)->library, PARAMS(cuLibraryLoadData)->code);
    else if (id == ID(cuLibraryLoadFromFile))
        add_file(*PARAMS(cuLibraryLoadFromFile)->library, PARAMS(cuLibraryLoadFromFile)->fileName);
    else if (id == ID(cuLibraryGetModule))
        list_image(*PARAMS(cuLibraryGetModule)->pMod,
                   hooks_image(PARAMS(cuLibraryGetModule)->library));
    else if (id == ID(cuModuleLoad))
        add_file(*PARAMS(cuModuleLoad)->module, PARAMS(cuModuleLoad)->fname);
    else if (id == ID(cuModuleLoadData) || id == ID(cuModuleLoadDataEx) ||
             id == ID(cuModuleLoadFatBinary))
        add_image(*PARAMS(cuModuleLoadData)->module, PARAMS(cuModuleLoadData)->image);
    else if (id == ID(cuTensorMapEncodeTiled))
        add_tensor_map(data->functionParams);
}

static void on_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                    const void *details) {
    static _Thread_local bool is_our_own;
    static _Thread_local Saving *saving;
    const CUpti_CallbackData *data = details;
    (void)unused;
    if (is_our_own || domain != CUPTI_CB_DOMAIN_DRIVER_API)
        return;
    is_our_own = true;
    pthread_mutex_lock(&lock);
    if (data->callbackSite == CUPTI_API_ENTER) {
        saving = saving ? saving : before_call(id, data);
    } else if (saving && strstr(data->functionName, "Launch")) {
        save_end(saving, *(CUresult *)data->functionReturnValue);
        saving = NULL;
    } else if (*(CUresult *)data->functionReturnValue == CUDA_SUCCESS) {
        after_call(id, data);
    }
    pthread_mutex_unlock(&lock);
    is_our_own = false;
}

// The program's own copy comes first, since a process can hold only one.
static void *open_cupti(void) {
    static const char *const names[] = {"libcupti.so.13", "libcupti.so.12",
                                        CUDA_LIBRARY_FOLDER "/libcupti.so",
                                        CUDA_LIBRARY_FOLDER "/../extras/CUPTI/lib64/libcupti.so"};
    void *library = NULL;
    for (size_t at = 0, count = sizeof names / sizeof *names; !library && at < 2 * count; at++)
        library = dlopen(names[at % count], RTLD_NOW | (at < count ? RTLD_NOLOAD : 0));
    return library;
}

// cuda.h gives some of the functions a version, as a macro.
#define SYMBOL(name) #name

static const char *subscribe(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *cupti = open_cupti();
    if (!cupti)
        return "CUPTI was not found: install the CUDA toolkit or the wheel nvidia-cuda-cupti, and "
               "name the folder of libcupti.so in LD_LIBRARY_PATH";
#define X(name)                                                                                    \
    if (!driver || !(*(void **)&recorder.driver.name = dlsym(driver, SYMBOL(name))))               \
        return "the driver lacks " #name "; recording needs that of CUDA 12.8 or later";
    DRIVER_FUNCTIONS(X)
#undef X
    __typeof__(cuptiSubscribe) *start;
    __typeof__(cuptiEnableCallback) *enable;
    *(void **)&start = dlsym(cupti, "cuptiSubscribe");
    *(void **)&enable = dlsym(cupti, "cuptiEnableCallback");
    CUpti_SubscriberHandle subscriber;
    if (start(&subscriber, on_call, NULL) != CUPTI_SUCCESS)
        return "CUPTI takes one tool at a time, and another has it, or it does not fit this driver";
    for (size_t at = 0; at < sizeof CALLS / sizeof *CALLS; at++)
        enable(true, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, CALLS[at]);
    return NULL;
}

static FILE *open_in_folder(const char *name, const char *mode) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", recorder.folder, name) < PATH_MAX
               ? fopen(path, mode)
               : NULL;
}

// The driver calls this once, when it starts. The program goes on whatever happens here.
__attribute__((visibility("default"))) int InitializeInjection(void);

int InitializeInjection(void) {
    const char *folder = getenv(CAPTURE_FOLDER_VARIABLE);
    recorder.folder = folder ? strdup(folder) : NULL;
    FILE *file = recorder.folder ? open_in_folder(CAPTURE_REQUEST_FILE, "rbe") : NULL;
    if (!file)
        return true;
    bool is_read = fread(&recorder.request, sizeof recorder.request, 1, file) == 1 &&
                   regcomp(&pattern, recorder.request.pattern, REG_EXTENDED | REG_NOSUB) == 0;
    (void)fclose(file);
    const char *trouble = is_read ? subscribe() : NULL;
    if (trouble && (file = open_in_folder(CAPTURE_TROUBLE_FILE, "we"))) {
        (void)fputs(trouble, file);
        (void)fclose(file);
    }
    return true;
}
