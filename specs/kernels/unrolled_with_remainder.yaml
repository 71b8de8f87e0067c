# verify: ok
# sim: ok
spec: 1
about: A grid-stride loop unrolled four times, and a second loop that takes over its index.
params:
  n:      {min: 1, max: 1 << 30}
  blocks: {min: 1, max: 1024}
buffers:
  x: {type: float, size: n, init: random}
  y: {type: float, size: n, write: once, expect: "x[i]"}
launch: {grid: blocks, block: 128}
kernel: |
  int stride = gridDim.x * blockDim.x;
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (; i + 3 * stride < n; i += 4 * stride) {
    y[i] = x[i];
    y[i + stride] = x[i + stride];
    y[i + 2 * stride] = x[i + 2 * stride];
    y[i + 3 * stride] = x[i + 3 * stride];
  }
  for (; i < n; i += stride) y[i] = x[i];
cases:
  - {n: 1700, blocks: 2}
