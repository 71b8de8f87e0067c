# verify: ok
# sim: ok
spec: 1
about: Values of 2, 4 or 8 bits are packed into words, and a row's last word may be short.
params:
  rows: {min: 1, max: 8192}
  cols: {min: 1, max: 16384}
  bits: {in: [2, 4, 8]}
host: |
  int per_word = 32 / bits;
  int words = (cols + per_word - 1) / per_word;
buffers:
  w:      {type: uint8_t, size: [rows, cols], init: random, read: once}
  packed: {type: uint32_t, size: [rows, words], write: once}
launch:
  grid: ["ceil_div(words, 64)", rows]
  block: 64
kernel: |
  int word = blockIdx.x * blockDim.x + threadIdx.x;
  if (word >= words) return;
  uint32_t value = 0;
  for (int j = 0; j < per_word; j++) {
    int col = word * per_word + j;
    if (col >= cols) break;
    value |= (w[blockIdx.y * cols + col] & ((1u << bits) - 1)) << (j * bits);
  }
  packed[blockIdx.y * words + word] = value;
cases:
  - {rows: 3, cols: 45, bits: 4}
