# verify: ok
# sim: ok
spec: 1
about: The last tile is moved back to end at the edge, so nothing needs a mask.
params:
  n: {min: 256, max: 1 << 28}
  rows: {min: 1, max: 8}
buffers:
  y: {type: float, size: [rows, n], write: all}
launch:
  grid: ["ceil_div(n, 256)", rows]
  block: 256
kernel: |
  int start = min((int)blockIdx.x * 256, n - 256);
  y[(size_t)blockIdx.y * n + start + threadIdx.x] = 1.0f;
cases:
  - {n: 700, rows: 2}
