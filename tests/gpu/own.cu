// Kernels as a user would write them, for device_test.c.
#include <algorithm>
#include <cassert>
#include <cuda_fp16.h>

// A compiler that fused either sum would change the last bits.
__global__ void mirror(const half *x, float *y, int n, float scale) {
    extern __shared__ float staged[];
    __shared__ half squares[128];
    const int first = blockIdx.x * blockDim.x;
    const int count = std::min<int>(blockDim.x, n - first);
    assert(count > 0);
    if (threadIdx.x < count) {
        const half value = x[first + threadIdx.x];
        squares[threadIdx.x] = value * value + value;
        staged[threadIdx.x] = __half2float(value) * scale + scale;
    }
    __syncthreads();
    if (threadIdx.x < count)
        y[first + threadIdx.x] = staged[count - 1 - threadIdx.x] + (float)squares[threadIdx.x];
}

__global__ void soften(const half *x, float *y, size_t n) {
    const size_t at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at < n)
        y[at] = expf(logf(2.0f + __half2float(x[at])));
}
