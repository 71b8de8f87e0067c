# verify: ok
# sim: ok
spec: 1
about: Each part of a split-K dot product takes a whole number of tiles; the last may be empty.
params:
  M:      {min: 1, max: 1024}
  K:      {min: 1, max: 1 << 20}
  splits: {min: 1, max: 64}
host: |
  int k_per_split = ((K + splits - 1) / splits + 31) / 32 * 32;
buffers:
  a:       {type: float, size: [M, K], init: random, read: once}
  partial: {type: float, size: [splits, M, 32], write: once}
launch:
  grid: [M, 1, splits]
  block: 32
kernel: |
  int k_begin = blockIdx.z * k_per_split;
  int k_end = min(K, k_begin + k_per_split);
  float acc = 0.0f;
  for (int k0 = k_begin; k0 < k_end; k0 += 32) {
    int k = k0 + threadIdx.x;
    if (k < k_end) acc += a[blockIdx.x * K + k];
  }
  partial[(blockIdx.z * M + blockIdx.x) * 32 + threadIdx.x] = acc;
cases:
  - {M: 3, K: 100, splits: 5}
