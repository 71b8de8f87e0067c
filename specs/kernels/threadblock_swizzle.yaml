# verify: ok
# sim: ok
spec: 1
about: Output tiles under a swizzle that folds 2^log_tile columns into the grid's x.
params:
  tiles_m: {min: 1, max: 4096}
  tiles_n: {min: 1, max: 4096}
host: |
  int log_tile = tiles_n >= 6 ? 3 : tiles_n >= 3 ? 2 : tiles_n >= 2 ? 1 : 0;
  int tile = 1 << log_tile;
buffers:
  done: {type: int, size: [tiles_m, tiles_n], write: once}
launch:
  grid: ["tiles_m * tile", "(tiles_n + tile - 1) / tile"]
  block: 128
kernel: |
  int m = blockIdx.x >> log_tile;
  int n = (blockIdx.y << log_tile) + (blockIdx.x & ((1 << log_tile) - 1));
  if (m >= tiles_m || n >= tiles_n) return;
  if (threadIdx.x == 0) done[m * tiles_n + n] = 1;
cases:
  - {tiles_m: 5, tiles_n: 11}
