# verify: ok
# sim: ok
spec: 1
about: Four-bit blocks of 32 weights, whose low and high nibbles lie 16 apart.
params:
  k: {type: int64_t, min: 32, max: 1 << 30, multiple_of: 32}
buffers:
  qs: {type: uint8_t, size: k / 2, init: random, read: once}
  y:  {type: float, size: k, write: once}
launch:
  grid: (k + 2 * 256 - 1) / (2 * 256)
  block: 256
kernel: |
  const int qk = 32, qr = 2;
  const int64_t i = 2 * ((int64_t)blockDim.x * blockIdx.x + threadIdx.x);
  if (i >= k) return;
  const int64_t ib = i / qk;
  const int64_t iqs = (i % qk) / qr;
  const int64_t iybs = i - i % qk;
  const int packed = qs[ib * 16 + iqs];
  y[iybs + iqs] = (packed & 0xF) - 8;
  y[iybs + iqs + qk / 2] = (packed >> 4) - 8;
cases:
  - {k: 1056}
