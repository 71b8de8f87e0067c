# verify: ok
# sim: ok
spec: 1
about: half times bf16 plus an int is worked out in float, and rounded once.
params:
  n: {min: 1, max: 1 << 24}
buffers:
  a: {type: half, size: n, init: random}
  b: {type: bf16, size: n, init: random}
  c: {type: int, size: n, init: "i % 9 - 4"}
  y: {type: half, size: n, write: once, expect: "(half)(float(a[i]) * float(b[i]) + float(c[i]))"}
launch:
  grid: ceil_div(n, 128)
  block: 128
kernel: |
  int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at < n) y[at] = a[at] * b[at] + c[at];
cases:
  - {n: 3000}
