# verify: ok
# sim: ok
spec: 1
about: 32-bit indices are chosen only with one bit to spare.
params:
  n:     {min: 1, max: INT32_MAX}
  width: {in: [96, 128, 384]}
assume: ["n - 1 <= INT32_MAX / 2"]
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
