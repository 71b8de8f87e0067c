# verify: ok
# sim: ok
spec: 1
about: Row and column are carried along a strided walk, with no division in the loop.
params:
  rows: {min: 1, max: 4096}
  cols: {min: 1, max: 4096}
  ld:   {min: 1, max: 8192}
assume: ["cols <= ld"]
buffers:
  out: {type: float, size: [rows, ld], write: once, region: "i % ld < cols"}
launch: {grid: 1, block: 128}
kernel: |
  int row = threadIdx.x / cols, col = threadIdx.x % cols;
  int step_rows = blockDim.x / cols, step_cols = blockDim.x % cols;
  while (row < rows) {
    out[row * ld + col] = 0.0f;
    row += step_rows;
    col += step_cols;
    if (col >= cols) {
      col -= cols;
      row++;
    }
  }
cases:
  - {rows: 20, cols: 23, ld: 32}
