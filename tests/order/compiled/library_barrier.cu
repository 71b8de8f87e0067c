#include <cooperative_groups.h>
#include <cuda/barrier>

__global__ void library_barrier(const float *x, float *y, int tiles) {
  __shared__ alignas(16) float tile[256];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  auto block = cooperative_groups::this_thread_block();
  if (block.thread_rank() == 0) init(&barrier, block.size());
  block.sync();
  for (int k = blockIdx.x; k < tiles; k += gridDim.x) {
    cuda::memcpy_async(block, tile, x + k * 256, cuda::aligned_size_t<16>(sizeof tile), barrier);
    barrier.arrive_and_wait();
    y[k * 256 + threadIdx.x] = tile[255 - threadIdx.x];
    if (!SLIP) block.sync();
  }
}
