# verify: ok
# sim: ok
spec: 1
about: Two tensors are joined along their middle axis, each by its own half of the grid's y.
params:
  outer: {min: 1, max: 1024}
  ca:    {min: 1, max: 512}
  cb:    {min: 1, max: 512}
  inner: {min: 1, max: 1024}
buffers:
  out: {type: float, size: [outer, ca + cb, inner], write: once}
launch: {grid: [64, 2], block: 256}
kernel: |
  int c = blockIdx.y == 0 ? ca : cb;
  int first = blockIdx.y == 0 ? 0 : ca;
  int count = outer * c * inner;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    int o = i / (c * inner), r = i % (c * inner);
    out[(o * (ca + cb) + first) * inner + r] = 1.0f;
  }
cases:
  - {outer: 3, ca: 2, cb: 5, inner: 7}
