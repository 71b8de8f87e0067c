spec: 1
about: The tail is copied in pieces of 8, 4, 2 and 1.
params: {n: {type: uint32_t, min: 0, max: 1 << 16}}
buffers:
  x: {type: uint8_t, size: n, init: random}
  y: {type: uint8_t, size: n, write: once}
launch: {grid: 1, block: 32}
kernel: |
  uint32_t at = 0;
  for (; at + 16 <= n; at += 16) team_copy(y + at, x + at, 16);
  for (uint32_t piece = 8; piece > 0; piece >>= 1) if (n & piece) { team_copy(y + at, x + at, piece); at += piece; }
