# verify: ok
# sim: ok
spec: 1
about: A layout change in a grid-stride loop, with each coordinate worked out on its own.
params:
  N: {min: 1, max: 64}
  C: {min: 1, max: 256}
  H: {min: 1, max: 224}
  W: {min: 1, max: 224}
host: |
  int total = N * C * H * W;
buffers:
  src: {type: half, size: total, init: random, read: once}
  dst: {type: half, size: total, write: once}
launch:
  grid: min(ceil_div(total, 512), 4096)
  block: 512
kernel: |
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < total; i += blockDim.x * gridDim.x) {
    int w = i % W;
    int h = (i / W) % H;
    int c = (i / (W * H)) % C;
    int n = i / (W * H * C);
    dst[((n * H + h) * W + w) * C + c] = src[i];
  }
cases:
  - {N: 2, C: 3, H: 5, W: 7}
