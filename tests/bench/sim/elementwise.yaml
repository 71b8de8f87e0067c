spec: 1
about: One multiply and one add for each element.
params:
  n: {min: 1, max: 1 << 28}
buffers:
  a: {type: float, size: n, init: random}
  b: {type: float, size: n, init: random}
  c: {type: float, size: n, write: once, expect: "2.0f * a[i] + b[i]"}
launch:
  grid: ceil_div(n, 256)
  block: 256
kernel: |
  int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at < n) c[at] = 2.0f * a[at] + b[at];
cases:
  - {n: 1 << 20}
