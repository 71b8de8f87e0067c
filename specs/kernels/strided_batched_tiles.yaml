# verify: ok
# sim: ok
spec: 1
about: Column-major matrices with a leading dimension and a batch stride.
params:
  m: {min: 1, max: 4096}
  n: {min: 1, max: 4096}
  ldc: {min: 1, max: 8192}
  batch: {min: 1, max: 64}
  stride: {type: int64_t, min: 1, max: 1 << 26}
assume: ["ldc >= m", "stride >= ldc * n"]
buffers:
  c: {type: float, size: batch * stride, write: once, region: "i % stride < ldc * n && i % stride % ldc < m"}
launch:
  grid: ["ceil_div(m, 64)", "ceil_div(n, 64)", batch]
  block: 256
kernel: |
  float *C = c + blockIdx.z * stride;
  int tr = threadIdx.x % 16, tc = threadIdx.x / 16;
  for (int j = 0; j < 4; j++)
    for (int i = 0; i < 4; i++) {
      int row = blockIdx.x * 64 + tr * 4 + i, col = blockIdx.y * 64 + tc + 16 * j;
      if (row < m && col < n) C[col * ldc + row] = 0.0f;
    }
cases:
  - {m: 70, n: 9, ldc: 72, batch: 2, stride: 700}
