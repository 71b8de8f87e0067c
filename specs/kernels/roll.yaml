# verify: ok
# sim: ok
spec: 1
about: A circular shift by an amount of either sign.
params:
  outer: {min: 1, max: 4096}
  size:  {min: 1, max: 65536}
  shift: {min: -100000, max: 100000}
buffers:
  in:  {type: float, size: [outer, size], init: random, read: once}
  out: {type: float, size: [outer, size], write: once}
launch:
  grid: ceil_div(outer * size, 256)
  block: 256
kernel: |
  int idx = blockIdx.x * blockDim.x + threadIdx.x;
  if (idx >= outer * size) return;
  int row = idx / size, col = idx % size;
  int to = ((col + shift) % size + size) % size;
  out[row * size + to] = in[idx];
cases:
  - {outer: 3, size: 100, shift: -217}
