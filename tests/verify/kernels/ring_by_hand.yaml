spec: 1
about: A column wraps by hand, and carries into the row.
params:
  rows: {min: 1, max: 1 << 12}
  cols: {min: 1, max: 1 << 12}
buffers:
  y: {type: int, size: [rows, cols], write: once}
launch: {grid: 1, block: 1}
kernel: |
  int row = 0, col = 0;
  for (int k = 0; k < rows * cols; k++) {
    y[row * cols + col] = k;
    if (++col == cols) { col = 0; row++; }
  }
