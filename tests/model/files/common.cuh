#pragma once
#include "common.cuh"

#define DEVICE_INLINE __device__ __forceinline__
#define GRID_STRIDE(i, n) \
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += blockDim.x * gridDim.x)

namespace util {
template <typename T> constexpr T div_up(T a, T b) { return (a + b - 1) / b; }
} // namespace util
