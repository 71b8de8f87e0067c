# verify: ok
# sim: ok
spec: 1
about: One compare-and-swap step, at a distance that is a power of two.
params:
  log_n: {min: 1, max: 24}
  log_j: {min: 0, max: 23}
assume: ["log_j < log_n"]
host: |
  unsigned n = 1u << log_n, j = 1u << log_j;
buffers:
  v: {type: int, size: n, init: random, write: once}
launch:
  grid: ceil_div(n, 256)
  block: 256
kernel: |
  unsigned i = threadIdx.x + blockDim.x * blockIdx.x;
  unsigned ixj = i ^ j;
  if (i < n && ixj > i) {
    int a = v[i], b = v[ixj];
    v[i] = min(a, b);
    v[ixj] = max(a, b);
  }
cases:
  - {log_n: 9, log_j: 3}
