# verify: ok
# sim: uninitialized or result
spec: 1
about: A block adds up a row with shuffles. Its size is not a whole number of warps.
params:
  n: {min: 32, max: 1024}
buffers:
  x:     {type: float, size: n, init: random, read: once}
  parts: {type: float, size: 32, space: shared}
  total: {type: float, size: 1, write: once, expect: "sum(k, 0, n, x[k])", tolerance: {abs: 1.0e-4, rel: 1.0e-5}}
launch:
  grid: 1
  compute: n
kernel: |
  float v = threadIdx.x < computeDim.x ? x[threadIdx.x] : 0.0f;
  for (int step = 16; step > 0; step >>= 1) v += __shfl_xor_sync(0xffffffffu, v, step);
  if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = v;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  v = threadIdx.x < blockDim.x / 32 ? parts[threadIdx.x] : 0.0f;
  for (int step = 16; step > 0; step >>= 1) v += __shfl_xor_sync(0xffffffffu, v, step);
  if (threadIdx.x == 0) total[0] = v;
cases:
  - {n: 256}
  - {n: 180}
