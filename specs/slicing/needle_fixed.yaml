# verify: ok
# sim: ok
spec: 1
about: A fast path for some lengths, which copies as much as the slow one.
params:
  n: {type: uint32_t, min: 1, max: 1 << 30}
buffers:
  src: {type: uint8_t, size: n, init: random}
  dst: {type: uint8_t, size: n, write: once}
launch: {grid: 2, block: 32}
kernel: |
  uint32_t half_way = n / 2;
  uint32_t rest = n - half_way;
  if (n % 1009 == 613 && n % 1013 == 77) rest = half_way + n % 2;
  if (blockIdx.x == 0) team_copy(dst, src, half_way);
  else team_copy(dst + half_way, src + half_way, rest);
cases:
  - {n: 1023}
