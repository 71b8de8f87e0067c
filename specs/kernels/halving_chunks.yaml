# verify: ok
# sim: ok
spec: 1
about: A tail is copied in pieces of 8, 4, 2 and 1, by the bits of its length.
params:
  n: {min: 0, max: 1 << 24}
buffers:
  dst: {type: uint8_t, size: n, write: once}
launch:
  grid: n / 16 / 64 + 1
  block: 64
kernel: |
  int t = blockIdx.x * 64 + threadIdx.x;
  if (t < n / 16) {
    for (int b = 0; b < 16; b++) dst[t * 16 + b] = 0;
  } else if (t == n / 16) {
    int at = t * 16;
    for (int piece = 8; piece > 0; piece >>= 1)
      if (n & piece) {
        for (int b = 0; b < piece; b++) dst[at + b] = 0;
        at += piece;
      }
  }
cases:
  - {n: 1037}
