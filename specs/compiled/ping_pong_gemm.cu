// c = a * transpose(b) in f16, on Hopper. One warp group fills a ring of stages by tensor copies.
// Two more take the block's 64 x 16 tiles of c alternately, so that one multiplies while the
// other stores.
#include <cuda.h>
#include <cuda/ptx>
#include <cuda_fp16.h>

namespace ptx = cuda::ptx;

constexpr int ROWS = 64, COLS = 16, DEPTH = 64, STAGES = 3, GROUP = 128;

struct alignas(1024) Stage {
  half a[ROWS * DEPTH], b[COLS * DEPTH];
};

// Where the work of a whole block stands in the ring.
struct Cursor {
  int stage;
  unsigned parity;
  __device__ Cursor(int step) : stage(step % STAGES), parity(step / STAGES & 1) {}
};

__device__ void await(uint64_t &barrier, unsigned parity) {
  while (!ptx::mbarrier_try_wait_parity(&barrier, parity)) {
  }
}

__device__ void fetch(half *to, const CUtensorMap &map, int column, int row, uint64_t &landed) {
  const int32_t corner[2] = {column, row};
  ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, to, &map, corner, &landed);
}

// The 128-byte swizzle, with 1,024 bytes from one group of eight rows to the next.
__device__ uint64_t descriptor(const half *matrix) {
  return 0x4000004000010000 | __cvta_generic_to_shared(matrix) / 16 % 0x4000;
}

__device__ void accumulate(float (&sum)[8], const Stage &stage) {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  for (int at = 0; at < DEPTH; at += 16)
    asm volatile("wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16"
                 " {%0, %1, %2, %3, %4, %5, %6, %7}, %8, %9, 1, 1, 1, 0, 0;"
                 : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3]), "+f"(sum[4]),
                   "+f"(sum[5]), "+f"(sum[6]), "+f"(sum[7])
                 : "l"(descriptor(stage.a + at)), "l"(descriptor(stage.b + at)));
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
               : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3]), "+f"(sum[4]),
                 "+f"(sum[5]), "+f"(sum[6]), "+f"(sum[7])::"memory");
}

template <bool TAKE_TURNS>
__global__ void __launch_bounds__(3 * GROUP)
    ping_pong_gemm(const __grid_constant__ CUtensorMap a_map,
                   const __grid_constant__ CUtensorMap b_map, float *c, int m, int n, int k) {
  __shared__ Stage ring[STAGES];
  __shared__ uint64_t full[STAGES], empty[STAGES], turn[2];
  const int group = threadIdx.x / GROUP, member = threadIdx.x % GROUP;
  const int wide = n / COLS, tiles = m / ROWS * wide, steps = (k + DEPTH - 1) / DEPTH;

  if (threadIdx.x == 0) {
    for (uint64_t &barrier : full) ptx::mbarrier_init(&barrier, 1);
    for (uint64_t &barrier : empty) ptx::mbarrier_init(&barrier, +GROUP);
    for (uint64_t &barrier : turn) ptx::mbarrier_init(&barrier, +GROUP);
    ptx::fence_proxy_async();
  }
  __syncthreads();

  if (group == 2) {
    if (member != 0) return;
    for (int own = 0, tile = blockIdx.x; tile < tiles; own++, tile += gridDim.x)
      for (int step = 0; step < steps; step++) {
        const Cursor at(own * steps + step);
        await(empty[at.stage], at.parity ^ 1);
        ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared,
                                       &full[at.stage], sizeof(Stage));
        fetch(ring[at.stage].a, a_map, step * DEPTH, tile / wide * ROWS, full[at.stage]);
        fetch(ring[at.stage].b, b_map, step * DEPTH, tile % wide * COLS, full[at.stage]);
      }
    return;
  }

  for (int own = group, tile = blockIdx.x + group * gridDim.x; tile < tiles;
       own += 2, tile += 2 * gridDim.x) {
    float sum[8] = {};
    if (TAKE_TURNS) await(turn[group], (own + 1) / 2 & 1 ^ 1);
    for (int step = 0; step < steps; step++) {
      const Cursor at(own * steps + step);
      await(full[at.stage], at.parity);
      accumulate(sum, ring[at.stage]);
      ptx::mbarrier_arrive(&empty[at.stage]);
    }
    if (TAKE_TURNS) ptx::mbarrier_arrive(&turn[1 - group]);

    const size_t top = tile / wide * ROWS + member / 32 * 16 + member % 32 / 4;
    float *corner = c + top * n + tile % wide * COLS + member % 4 * 2;
    for (int j = 0; j < 8; j++) corner[j / 2 % 2 * 8 * n + j / 4 * 8 + j % 2] = sum[j];
  }
}
