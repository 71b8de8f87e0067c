spec: 1
about: A column steps by the block, and carries into the row.
params: {rows: {min: 1, max: 4096}, cols: {min: 128, max: 4096}}
buffers:
  y: {type: float, size: [rows, cols], write: once}
launch: {grid: 1, block: 128}
kernel: |
  int row = 0, col = threadIdx.x;
  while (row < rows) { y[row * cols + col] = 0; col += 128; if (col >= cols) { col -= cols; row++; } }
