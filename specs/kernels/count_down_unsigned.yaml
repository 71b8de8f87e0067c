# verify: ok
# sim: ok
spec: 1
about: A reverse copy with the idiom `i-- > 0`, whose last decrement wraps.
params:
  n: {type: uint32_t, min: 0, max: 1 << 30}
  parts: {type: uint32_t, min: 1, max: 4096}
buffers:
  x: {type: int, size: n, init: random, read: once}
  y: {type: int, size: n, write: once}
launch: {grid: parts, block: 1}
kernel: |
  uint32_t q = n / parts, r = n % parts, p = blockIdx.x;
  uint32_t len = q + (p < r), begin = p < r ? p * (q + 1) : p * q + r;
  for (uint32_t i = len; i-- > 0;) y[n - 1 - (begin + i)] = x[begin + i];
cases:
  - {n: 100, parts: 7}
