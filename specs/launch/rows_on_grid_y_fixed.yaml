# verify: ok
# sim: ok
spec: 1
about: grid.y is capped, and each block loops over rows.
params:
  rows: {type: int64_t, min: 1, max: 1 << 20}
  cols: {type: int64_t, min: 1, max: 65536}
buffers:
  x: {type: half, size: [rows, cols], init: random}
  y: {type: float, size: [rows, cols], write: once, expect: "x[i]"}
launch:
  grid: ["ceil_div(cols, 8)", "min(rows, 65535)"]
  block: 8
kernel: |
  int64_t col = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (col >= cols) return;
  for (int64_t row = blockIdx.y; row < rows; row += gridDim.y)
    y[row * cols + col] = x[row * cols + col];
cases:
  - {rows: 7, cols: 21}
  - {rows: 65536, cols: 2}
