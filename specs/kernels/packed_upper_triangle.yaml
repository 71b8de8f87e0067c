# verify: ok
# sim: ok
spec: 1
about: Pairwise distances in condensed form, one row of the triangle for each block.
params:
  n: {min: 2, max: 32768}
buffers:
  x:    {type: float, size: n, init: random}
  dist: {type: float, size: n * (n - 1) / 2, write: once}
launch: {grid: n - 1, block: 128}
kernel: |
  int i = blockIdx.x;
  for (int j = i + 1 + threadIdx.x; j < n; j += blockDim.x)
    dist[n * i - i * (i + 1) / 2 + (j - i - 1)] = fabsf(x[i] - x[j]);
cases:
  - {n: 150}
