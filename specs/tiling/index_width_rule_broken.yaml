# verify: overflow
# sim: ok
spec: 1
about: 32-bit indices are chosen whenever the last element's index fits, but the last block's threads run past it.
params:
  n:     {min: 1, max: INT32_MAX}
  width: {in: [96, 128, 384]}
assume: ["n - 1 <= INT32_MAX"]
buffers:
  x: {type: half, size: n, init: random}
  y: {type: float, size: n, write: once, expect: "2.0f * x[i]"}
launch:
  grid: ceil_div(n, width)
  block: width
kernel: |
  int at = int(blockIdx.x) * width + int(threadIdx.x);
  if (at < n) y[at] = 2.0f * x[at];
cases:
  - {n: 1000, width: 96}
