# verify: ok
# sim: ok
spec: 1
about: A one-dimensional job on a grid that the host folds over all three axes.
params:
  n: {type: int64_t, min: 1, max: 1ll << 40}
host: |
  int64_t blocks = (n + 255) / 256;
  int64_t gx = min(blocks, (int64_t)65535), gy = 1, gz = 1;
  if (blocks > 65535) {
    blocks = (blocks + 65534) / 65535;
    gy = min(blocks, (int64_t)65535);
    if (blocks > 65535) gz = (blocks + 65534) / 65535;
  }
buffers:
  y: {type: uint8_t, size: n, write: once}
launch: {grid: [gx, gy, gz], block: 256}
kernel: |
  int64_t block = ((int64_t)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  int64_t i = block * blockDim.x + threadIdx.x;
  if (i < n) y[i] = 0;
cases:
  - {n: 1000}
