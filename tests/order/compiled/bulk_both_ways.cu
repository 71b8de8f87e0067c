#include <cuda/ptx>

namespace ptx = cuda::ptx;

constexpr int STAGES = 3, BYTES = 512;

__device__ void wait(uint64_t *barrier, uint32_t parity) {
  while (!ptx::mbarrier_try_wait_parity(barrier, parity)) {}
}

__global__ void bulk_both_ways(const float *x, float *y, int tiles) {
  __shared__ alignas(128) float in[STAGES][128], out[2][128];
  __shared__ uint64_t full[STAGES], empty[STAGES];
  int t = threadIdx.x;
  if (t == 0) {
    for (int i = 0; i < STAGES; i++) {
      ptx::mbarrier_init(&full[i], 1);
      ptx::mbarrier_init(&empty[i], 128);
    }
    ptx::fence_proxy_async();
  }
  __syncthreads();
  int slot = 0, phase = 0;
  if (t == 128) {
    for (int k = 0; k < tiles; k++) {
      wait(&empty[slot], phase ^ 1);
      ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &full[slot], BYTES);
      ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, in[slot], x + k * 128, BYTES, &full[slot]);
      if (++slot == STAGES) slot = 0, phase ^= 1;
    }
  } else if (t < 128) {
    for (int k = 0; k < tiles; k++) {
      wait(&full[slot], phase);
      float v = in[slot][t];
      ptx::mbarrier_arrive(&empty[slot]);
      if (t == 0) ptx::cp_async_bulk_wait_group_read(ptx::n32_t<1 + SLIP>());
      asm volatile("bar.sync 1, 128;" ::: "memory");
      out[k % 2][t] = 2 * v;
      ptx::fence_proxy_async();
      asm volatile("bar.sync 1, 128;" ::: "memory");
      if (t == 0) {
        ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, y + k * 128, out[k % 2], BYTES);
        ptx::cp_async_bulk_commit_group();
      }
      if (++slot == STAGES) slot = 0, phase ^= 1;
    }
    if (t == 0) ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
  }
}
