# verify: ok
# sim: ok
spec: 1
about: Parts take turns at the k tiles, and each leaves its own plane of partial sums.
params:
  M: {min: 1, max: 2048}
  K: {min: 1, max: 65536}
  SPLIT_K: {min: 1, max: 16}
buffers:
  a: {type: half, size: [M, K], init: random, read: once}
  c: {type: float, size: [SPLIT_K, M], write: once}
launch:
  grid: ["ceil_div(M, 32)", SPLIT_K]
  block: 32
kernel: |
  int m = blockIdx.x * 32 + threadIdx.x;
  if (m >= M) return;
  const half *p = a + m * K + blockIdx.y * 16;
  float acc = 0.0f;
  for (int k = 0; k < (K + 16 * SPLIT_K - 1) / (16 * SPLIT_K); k++) {
    int k_remaining = K - k * (16 * SPLIT_K);
    for (int j = 0; j < 16; j++)
      if ((int)blockIdx.y * 16 + j < k_remaining) acc += p[j];
    p += 16 * SPLIT_K;
  }
  c[blockIdx.y * M + m] = acc;
cases:
  - {M: 33, K: 100, SPLIT_K: 3}
