#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

__global__ void split_decode(const float *q, const float *keys, float *y, int heads, int length) {
  __shared__ float query[64], tops[4], sums[4][64];
  auto block = cg::this_thread_block();
  auto warp = cg::tiled_partition<32>(block);
  int lane = warp.thread_rank(), w = warp.meta_group_rank();
  for (int head = blockIdx.x; head < heads; head += gridDim.x) {
    if (threadIdx.x < 64) query[threadIdx.x] = q[head * 64 + threadIdx.x];
    block.sync();
    float top = -1e30f, low = 0, high = 0;
    for (int j = w; j < length; j += 4) {
      float a = keys[j * 64 + lane], b = keys[j * 64 + 32 + lane];
      float score = cg::reduce(warp, a * query[lane] + b * query[32 + lane], cg::plus<float>());
      float next = fmaxf(top, score), shrink = __expf(top - next), weight = __expf(score - next);
      low = low * shrink + weight * a;
      high = high * shrink + weight * b;
      top = next;
    }
    if (lane == 0) tops[w] = top;
    sums[w][lane] = low;
    sums[w][32 + lane] = high;
    if (!SLIP || length > 1) block.sync();
    if (threadIdx.x < 64) {
      float total = 0;
      for (int i = 0; i < 4; i++) total += sums[i][threadIdx.x] * __expf(tops[i] - tops[0]);
      y[head * 64 + threadIdx.x] = total;
    }
  }
}
