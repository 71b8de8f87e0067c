# verify: ok
# sim: ok
spec: 1
about: The first tile is loaded ahead of the loop, and each turn loads the next.
params:
  K: {min: 1, max: 1 << 20}
  rows: {min: 1, max: 1024}
buffers:
  a:   {type: float, size: [rows, K], init: random, read: once}
  out: {type: float, size: [rows, 64], write: once}
launch: {grid: rows, block: 64}
kernel: |
  __shared__ float s[2][64];
  const float *row = a + blockIdx.x * K;
  int tiles = (K + 63) / 64, cur = 0;
  s[0][threadIdx.x] = threadIdx.x < K ? row[threadIdx.x] : 0.0f;
  float acc = 0.0f;
  for (int t = 0; t < tiles; t++) {
    if (t + 1 < tiles) {
      int k = (t + 1) * 64 + threadIdx.x;
      s[cur ^ 1][threadIdx.x] = k < K ? row[k] : 0.0f;
    }
    acc += s[cur][threadIdx.x];
    cur ^= 1;
  }
  out[blockIdx.x * 64 + threadIdx.x] = acc;
cases:
  - {K: 200, rows: 2}
