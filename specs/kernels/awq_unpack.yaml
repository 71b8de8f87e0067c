# verify: ok
# sim: ok
spec: 1
about: Eight 4-bit weights in each word, in the order 0 2 4 6 1 3 5 7.
params:
  rows: {min: 1, max: 16384}
  words: {min: 1, max: 4096}
buffers:
  q:   {type: uint32_t, size: [rows, words], init: random, read: once}
  out: {type: half, size: [rows, words * 8], write: once}
launch:
  grid: ["ceil_div(words, 8)", "ceil_div(rows, 8)"]
  block: [8, 8]
kernel: |
  int col = blockIdx.x * 8 + threadIdx.x, row = blockIdx.y * 8 + threadIdx.y;
  if (col >= words || row >= rows) return;
  uint32_t w = q[row * words + col];
  for (int i = 0; i < 8; i++) out[row * words * 8 + col * 8 + (i % 4) * 2 + i / 4] = (float)((w >> (4 * i)) & 15);
cases:
  - {rows: 9, words: 10}
