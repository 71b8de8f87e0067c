spec: 1
about: The host halves the grid until it fits.
params: {n: {type: int64_t, min: 1, max: 1 << 34}}
host: |
  int64_t gx = ceil_div(n, 256), gy = 1;
  while (gx > 65535) { gx = (gx + 1) / 2; gy *= 2; }
buffers:
  y: {type: uint8_t, size: n, write: once}
launch: {grid: [gx, gy], block: 256}
kernel: |
  int64_t i = ((int64_t)blockIdx.y * gridDim.x + blockIdx.x) * 256 + threadIdx.x;
  if (i < n) y[i] = 0;
