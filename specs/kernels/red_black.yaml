# verify: ok
# sim: ok
spec: 1
about: The two colours of a checkerboard are updated by the two layers of the grid.
params:
  h: {min: 1, max: 8192}
  w: {min: 1, max: 8192}
buffers:
  u: {type: float, size: [h, w], write: once}
launch:
  grid: ["ceil_div((w + 1) / 2, 64)", h, 2]
  block: 64
kernel: |
  int y = blockIdx.y;
  int x = 2 * (blockIdx.x * blockDim.x + threadIdx.x) + ((y + blockIdx.z) & 1);
  if (x < w) u[y * w + x] = 0.0f;
cases:
  - {h: 5, w: 131}
