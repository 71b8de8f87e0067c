# verify: coverage
# sim: ok
spec: 1
about: A fast path that is wrong for one length in about a million, none of them near a power of two.
params:
  n: {type: uint32_t, min: 1, max: 1 << 30}
buffers:
  src: {type: uint8_t, size: n, init: random}
  dst: {type: uint8_t, size: n, write: once}
launch: {grid: 2, block: 32}
kernel: |
  uint32_t half_way = n / 2;
  uint32_t rest = n - half_way;
  if (n % 1009 == 613 && n % 1013 == 77) rest = half_way;
  if (blockIdx.x == 0) team_copy(dst, src, half_way);
  else team_copy(dst + half_way, src + half_way, rest);
cases:
  - {n: 1023}
