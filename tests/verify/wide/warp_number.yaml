spec: 1
about: A warp's number goes through a shuffle.
params: {rows: {min: 1, max: 65536}, cols: {min: 1, max: 4096}}
buffers:
  y: {type: float, size: [rows, cols], write: once}
launch: {grid: "ceil_div(rows, 4)", block: 128}
kernel: |
  int warp = __shfl_sync(0xffffffffu, threadIdx.x / 32, 0);
  int row = blockIdx.x * 4 + warp;
  if (row >= rows) return;
  for (int c = threadIdx.x % 32; c < cols; c += 32) y[row * cols + c] = 0;
