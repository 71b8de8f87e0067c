# verify: ok
# sim: ok
spec: 1
about: One radix-2 pass of a Stockham transform.
params:
  log_n: {min: 1, max: 24}
  pass:  {min: 0, max: 23}
assume: ["pass < log_n"]
host: |
  int half_n = 1 << (log_n - 1), p = 1 << pass;
buffers:
  x: {type: float, size: 2 * half_n, init: random, read: once}
  y: {type: float, size: 2 * half_n, write: once}
launch:
  grid: ceil_div(half_n, 128)
  block: 128
kernel: |
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= half_n) return;
  int k = i & (p - 1);
  float a = x[i], b = x[i + half_n];
  int j = ((i - k) << 1) + k;
  y[j] = a + b;
  y[j + p] = a - b;
cases:
  - {log_n: 9, pass: 3}
