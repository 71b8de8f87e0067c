// An ordinary CUDA file. The specs beside this folder take the kernels and their launches from it.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

#define CUDA_CHECK(call)                                        \
  do {                                                          \
    cudaError_t status = (call);                                \
    if (status != cudaSuccess) {                                \
      fprintf(stderr, "%s\n", cudaGetErrorString(status));      \
      exit(1);                                                  \
    }                                                           \
  } while (0)

// Each thread copies kItems neighbours.
template <typename T, int kItems>
__global__ void copy_packs(const T *x, T *y, int n) {
  const int64_t first = (int64_t(blockIdx.x) * blockDim.x + threadIdx.x) * kItems;
  if (first >= n) return;
  for (int item = 0; item < kItems; item++) y[first + item] = x[first + item];
}

#define LAUNCH_COPY(items) \
  copy_packs<T, items><<<(n / items - 1) / threads + 1, threads, 0, stream>>>(x, y, n)

template <typename T>
void copy_broken(const T *x, T *y, int n, cudaStream_t stream) {
  if (n == 0) return;
  const int threads = 128;
  switch (n % 4) {
    case 0:
    case 2: LAUNCH_COPY(4); break;
    default: LAUNCH_COPY(1);
  }
  CUDA_CHECK(cudaGetLastError());
}

template <typename T>
void copy_fixed(const T *x, T *y, int n, cudaStream_t stream) {
  if (n == 0) return;
  const int threads = 128;
  switch (n % 4) {
    case 0: LAUNCH_COPY(4); break;
    case 2: LAUNCH_COPY(2); break;
    default: LAUNCH_COPY(1);
  }
  CUDA_CHECK(cudaGetLastError());
}
