# verify: ok
# sim: ok
spec: 1
about: Part p starts at p * n / parts, worked out in 64 bits.
params:
  n:     {type: uint32_t, min: 1, max: 1 << 30}
  parts: {type: uint32_t, min: 1, max: 1024}
buffers:
  src: {type: uint8_t, size: n, init: random}
  dst: {type: uint8_t, size: n, write: once, expect: "src[i]"}
launch: {grid: parts, block: 64}
kernel: |
  uint32_t lo = (uint64_t)blockIdx.x * n / parts;
  uint32_t hi = (uint64_t)(blockIdx.x + 1) * n / parts;
  team_copy(dst + lo, src + lo, hi - lo);
cases:
  - {n: 1000, parts: 7}
  - {n: 3, parts: 7}
