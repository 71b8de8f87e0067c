#include <cuda_pipeline.h>

constexpr int STAGES = 4;

__global__ void staged_copies(const float4 *x, float4 *y, int tiles) {
  __shared__ float4 ring[STAGES][128];
  int t = threadIdx.x;
  for (int k = 0; k < STAGES - 1; k++) {
    if (k < tiles) __pipeline_memcpy_async(&ring[k][t], &x[k * 128 + t], 16);
    __pipeline_commit();
  }
  for (int k = 0; k < tiles; k++) {
    __pipeline_wait_prior(STAGES - 2);
    __syncthreads();
    int ahead = k + STAGES - 1;
    if (ahead < tiles) __pipeline_memcpy_async(&ring[ahead % STAGES][t], &x[ahead * 128 + t], 16);
    if (!SLIP || ahead < tiles) __pipeline_commit();
    y[k * 128 + t] = ring[k % STAGES][127 - t];
  }
}
