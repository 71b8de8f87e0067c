spec: 1
about: Pointers move along their buffers until one reaches the end.
params:
  rows: {min: 1, max: 1 << 12}
  cols: {min: 1, max: 1 << 12}
buffers:
  x: {type: float, size: [rows, cols], init: random, read: once}
  y: {type: float, size: [rows, cols], write: once}
launch: {grid: rows, block: 1}
kernel: |
  const float *from = x + blockIdx.x * cols;
  float *to = y + blockIdx.x * cols, *end = to + cols;
  while (to != end) *to++ = *from++;
