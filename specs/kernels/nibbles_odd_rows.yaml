# verify: ok
# sim: ok
spec: 1
about: Two values go in each byte, and rows of odd length end in half a byte.
params:
  rows: {min: 1, max: 8192}
  cols: {min: 1, max: 8192}
host: |
  int row_bytes = (cols + 1) >> 1;
buffers:
  x: {type: uint8_t, size: [rows, cols], init: random, read: once}
  y: {type: uint8_t, size: [rows, row_bytes], write: once}
launch: {grid: 128, block: 256}
kernel: |
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < rows * row_bytes; i += gridDim.x * blockDim.x) {
    unsigned r = i / row_bytes, c = (i - r * row_bytes) << 1;
    uint8_t lo = x[r * cols + c] & 15, hi = (c | 1) < cols ? x[r * cols + (c | 1)] & 15 : 0;
    y[i] = lo | hi << 4;
  }
cases:
  - {rows: 5, cols: 9}
