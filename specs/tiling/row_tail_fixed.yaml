# verify: ok
# sim: ok
spec: 1
about: The blocks for each row are counted by rounding up, and the last is guarded.
params:
  rows: {min: 1, max: 4096}
  cols: {min: 256, max: 32768}
host: |
  int per_row = ceil_div(cols, 256);
buffers:
  x: {type: float, size: [rows, cols], init: random}
  y: {type: float, size: [rows, cols], write: once, expect: "x[i] + 1.0f"}
launch: {grid: rows * per_row, block: 256}
kernel: |
  int row = blockIdx.x / per_row;
  int col = blockIdx.x % per_row * 256 + threadIdx.x;
  if (col < cols) y[row * cols + col] = x[row * cols + col] + 1.0f;
cases:
  - {rows: 3, cols: 512}
  - {rows: 3, cols: 300}
