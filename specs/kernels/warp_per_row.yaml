# verify: ok
# sim: ok
spec: 1
about: Each warp takes rows in turn, and its lanes take pairs.
params:
  rows: {min: 1, max: 1 << 16}
  cols: {min: 1, max: 8192}
  warps: {min: 1, max: 32}
  blocks: {min: 1, max: 1024}
assume: ["cols % 2 == 0"]
buffers:
  x: {type: float, size: [rows, cols], init: random, read: once}
  y: {type: float, size: [rows, cols], write: once}
  norm: {type: float, size: rows, write: once}
launch: {grid: blocks, block: warps * 32}
kernel: |
  int warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  int all_warps = gridDim.x * blockDim.x / 32;
  for (int row = warp; row < rows; row += all_warps) {
    const float2 *from = (const float2 *)(x + row * cols);
    float2 *to = (float2 *)(y + row * cols);
    for (int c = lane; c < cols / 2; c += 32) to[c] = from[c];
    if (lane == 0) norm[row] = 1.0f;
  }
cases:
  - {rows: 9, cols: 70, warps: 2, blocks: 2}
