# verify: ok
# sim: ok
spec: 1
about: Rows are scattered by a permutation, so every row is written once.
params:
  tokens: {min: 1, max: 65536}
  hidden: {min: 8, max: 8192, multiple_of: 8}
buffers:
  order: {type: int, size: tokens, init: random, values: {min: 0, max: tokens - 1, distinct: true}}
  x:     {type: half, size: [tokens, hidden], init: random, read: once}
  y:     {type: half, size: [tokens, hidden], write: once}
launch: {grid: tokens, block: 256}
kernel: |
  const int4 *from = (const int4 *)(x + (size_t)blockIdx.x * hidden);
  int4 *to = (int4 *)(y + (size_t)order[blockIdx.x] * hidden);
  for (int v = threadIdx.x; v < hidden / 8; v += blockDim.x) to[v] = from[v];
cases:
  - {tokens: 9, hidden: 64}
