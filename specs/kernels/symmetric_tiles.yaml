# verify: ok
# sim: ok
spec: 1
about: Blocks on and above the diagonal write their tile and its mirror image.
params:
  n: {min: 1, max: 16384}
buffers:
  c: {type: float, size: [n, n], write: once}
launch:
  grid: ["ceil_div(n, 16)", "ceil_div(n, 16)"]
  block: [16, 16]
kernel: |
  if (blockIdx.x < blockIdx.y) return;
  int i = blockIdx.y * 16 + threadIdx.y, j = blockIdx.x * 16 + threadIdx.x;
  if (i >= n || j >= n) return;
  c[i * n + j] = 1.0f;
  if (blockIdx.x != blockIdx.y) c[j * n + i] = 1.0f;
cases:
  - {n: 40}
