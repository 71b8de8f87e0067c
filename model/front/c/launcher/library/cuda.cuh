// CUDA's runtime as a launcher sees it. Every call succeeds. The names that start with two
// underscores are the target's figures, which runtime.c gives.
struct CUstream_st;
struct CUevent_st;
typedef CUstream_st *cudaStream_t;
typedef CUevent_st *cudaEvent_t;

enum cudaError {
    cudaSuccess,
    cudaErrorInvalidValue,
    cudaErrorMemoryAllocation,
    cudaErrorInvalidConfiguration = 9,
    cudaErrorLaunchOutOfResources = 701,
    cudaErrorMisalignedAddress = 716,
    cudaErrorLaunchFailure = 719,
    cudaErrorNotSupported = 801,
    cudaErrorUnknown = 999
};
typedef cudaError cudaError_t;

const char *cudaGetErrorString(cudaError_t) {
    return "";
}
const char *cudaGetErrorName(cudaError_t) {
    return "";
}

const int cudaStreamDefault = 0, cudaSharedmemCarveoutDefault = -1,
          cudaSharedmemCarveoutMaxShared = 100, cudaSharedmemCarveoutMaxL1 = 0;

// ---- The device

cudaError_t cudaGetDevice(int *device) {
    *device = 0;
    return cudaSuccess;
}

// An attribute stands for its own value, so only those that are used must be known.
cudaError_t cudaDeviceGetAttribute(int *value, int attribute, int) {
    *value = attribute;
    return cudaSuccess;
}

const int cudaDevAttrMultiProcessorCount = __sms, cudaDevAttrWarpSize = 32,
          cudaDevAttrMaxThreadsPerBlock = 1024, cudaDevAttrMaxGridDimX = INT_MAX,
          cudaDevAttrMaxGridDimY = 65535, cudaDevAttrMaxGridDimZ = 65535,
          cudaDevAttrMaxSharedMemoryPerBlock = 49152,
          cudaDevAttrMaxSharedMemoryPerBlockOptin = __shared_opt_in,
          cudaDevAttrMaxSharedMemoryPerMultiprocessor = __shared_per_sm,
          cudaDevAttrMaxThreadsPerMultiProcessor = __threads_per_sm,
          cudaDevAttrComputeCapabilityMajor = __architecture / 10,
          cudaDevAttrComputeCapabilityMinor = __architecture % 10;

struct cudaDeviceProp {
    static const int multiProcessorCount = __sms, warpSize = 32, maxThreadsPerBlock = 1024,
                     maxThreadsPerMultiProcessor = __threads_per_sm, major = __architecture / 10,
                     minor = __architecture % 10, maxGridSize[3] = {INT_MAX, 65535, 65535},
                     maxThreadsDim[3] = {1024, 1024, 64};
    static const size_t sharedMemPerBlock = 49152, sharedMemPerBlockOptin = __shared_opt_in,
                        sharedMemPerMultiprocessor = __shared_per_sm;
};

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *, int) {
    return cudaSuccess;
}

template <typename Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel, int, size_t) {
    *blocks = __blocks_per_sm;
    return cudaSuccess;
}

// ---- cudaLaunchKernelEx, which configured.c reads

enum cudaLaunchAttributeID {
    cudaLaunchAttributeIgnore,
    cudaLaunchAttributeCooperative = 2,
    cudaLaunchAttributeClusterDimension = 4,
    cudaLaunchAttributeClusterSchedulingPolicyPreference,
    cudaLaunchAttributeProgrammaticStreamSerialization,
    cudaLaunchAttributePriority = 8
};

enum cudaClusterSchedulingPolicy {
    cudaClusterSchedulingPolicyDefault,
    cudaClusterSchedulingPolicySpread,
    cudaClusterSchedulingPolicyLoadBalancing
};

// It is a union in CUDA. Here a member that was not the one written is uninitialized.
struct cudaLaunchAttributeValue {
    char pad;
    int cooperative, programmaticStreamSerializationAllowed, priority;
    uint3 clusterDim;
    cudaClusterSchedulingPolicy clusterSchedulingPolicyPreference;
};

struct cudaLaunchAttribute {
    cudaLaunchAttributeID id;
    cudaLaunchAttributeValue val;
};

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
    cudaStream_t stream;
    cudaLaunchAttribute *attrs;
    unsigned numAttrs;
};
