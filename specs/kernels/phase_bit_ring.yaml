# verify: ok
# sim: ok
spec: 1
about: A ring's index and phase are advanced by hand across the tiles of a persistent block.
params:
  tiles: {min: 1, max: 4096}
  k_iters: {min: 1, max: 256}
  stages: {min: 2, max: 8}
  blocks: {min: 1, max: 132}
buffers:
  a:    {type: float, size: [tiles, k_iters, 32], init: random, read: once}
  ring: {type: float, size: [stages, 32], space: shared}
  out:  {type: float, size: [tiles, 32], write: once}
launch: {grid: blocks, block: 32}
kernel: |
  int index = 0, phase = 0;
  for (int tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    float acc = 0.0f;
    int k = 0;
    for (int left = k_iters; left > 0; --left, ++k) {
      ring[index * 32 + threadIdx.x] = a[(tile * k_iters + k) * 32 + threadIdx.x];
      acc += ring[index * 32 + threadIdx.x];
      if (++index == stages) {
        index = 0;
        phase ^= 1;
      }
    }
    out[tile * 32 + threadIdx.x] = phase ? acc : -acc;
  }
cases:
  - {tiles: 5, k_iters: 7, stages: 3, blocks: 2}
