# verify: ok
# sim: ok
spec: 1
about: Eight 3-bit values fill three bytes, and the last group may be short.
params:
  n: {min: 1, max: 1 << 28}
host: |
  int bytes = (n * 3 + 7) / 8;
buffers:
  in:  {type: uint8_t, size: n, init: random, read: once}
  out: {type: uint8_t, size: bytes, write: once}
launch:
  grid: ceil_div(ceil_div(n, 8), 128)
  block: 128
kernel: |
  int g = blockIdx.x * blockDim.x + threadIdx.x;
  if (g * 8 >= n) return;
  uint32_t bits = 0;
  int count = min(8, n - g * 8);
  for (int i = 0; i < count; i++) bits |= (in[g * 8 + i] & 7u) << (3 * i);
  for (int b = 0; b * 8 < count * 3; b++) out[g * 3 + b] = (bits >> (8 * b)) & 255;
cases:
  - {n: 1003}
