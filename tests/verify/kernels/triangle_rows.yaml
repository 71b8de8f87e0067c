spec: 1
about: Rows of a packed triangle, from an offset that grows faster each turn.
params:
  n: {min: 0, max: 1 << 12}
buffers:
  y: {type: int, size: n * (n + 1) / 2, write: once}
launch: {grid: 1, block: 2}
kernel: |
  int offset = 0;
  for (int row = 0; row < n; row++) {
    for (int col = threadIdx.x; col <= row; col += 2) y[offset + col] = 0;
    offset += row + 1;
  }
