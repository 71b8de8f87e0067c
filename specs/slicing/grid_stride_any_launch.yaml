# verify: ok
# sim: ok
spec: 1
about: A grid-stride loop covers its array whatever the grid and the block.
params:
  n:       {type: size_t, min: 0, max: 1 << 30}
  blocks:  {min: 1, max: 65536}
  threads: {min: 1, max: 1024}
buffers:
  x: {type: float, size: n, init: random}
  y: {type: float, size: n, init: random, write: once, expect: "fmaf(3.0f, x[i], y[i])"}
launch: {grid: blocks, block: threads}
kernel: |
  for (size_t at = blockIdx.x * blockDim.x + threadIdx.x; at < n; at += gridDim.x * blockDim.x)
    y[at] = fmaf(3.0f, x[at], y[at]);
cases:
  - {n: 0, blocks: 1, threads: 1}
  - {n: 10007, blocks: 5, threads: 77}
