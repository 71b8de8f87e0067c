spec: 1
about: Two values to a byte, with an odd one at the end.
params:
  n: {type: uint32_t, min: 1, max: 1 << 30}
buffers:
  packed: {type: uint8_t, size: (n + 1) / 2, init: random, read: all}
  y: {type: int, size: n, write: once}
launch: {grid: "ceil_div(n, 4)", block: 4}
kernel: |
  uint32_t at = blockIdx.x << 2 | threadIdx.x;
  if (at < n) y[at] = packed[at >> 1] >> (at & 1) * 4 & 15;
