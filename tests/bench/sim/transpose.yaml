spec: 1
about: A transpose through padded 16 x 16 tiles in shared memory.
params:
  n: {min: 16, max: 16384, multiple_of: 16}
buffers:
  a: {type: float, size: [n, n], init: random}
  b: {type: float, size: [n, n], write: once, expect: "a[i % n * n + i / n]"}
launch:
  grid: [n / 16, n / 16]
  block: [16, 16]
kernel: |
  __shared__ float tile[16][17];
  int x = threadIdx.x, y = threadIdx.y;
  int left = blockIdx.x * 16, top = blockIdx.y * 16;
  tile[y][x] = a[(top + y) * n + left + x];
  __syncthreads();
  b[(left + y) * n + top + x] = tile[x][y];
cases:
  - {n: 1024}
