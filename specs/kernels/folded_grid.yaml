# verify: ok
# sim: ok
spec: 1
about: Rows beyond 65535 spill from the grid's y into its z.
params:
  rows: {min: 1, max: 1 << 22}
  cols: {min: 1, max: 4096}
host: |
  int grid_z = (rows + 65534) / 65535;
  int grid_y = (rows + grid_z - 1) / grid_z;
buffers:
  x: {type: float, size: [rows, cols], init: random}
  y: {type: float, size: [rows, cols], write: once, expect: "x[i]"}
launch:
  grid: ["ceil_div(cols, 128)", grid_y, grid_z]
  block: 128
kernel: |
  int64_t row = blockIdx.z * gridDim.y + blockIdx.y;
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < rows && col < cols) y[row * cols + col] = x[row * cols + col];
cases:
  - {rows: 9, cols: 130}
