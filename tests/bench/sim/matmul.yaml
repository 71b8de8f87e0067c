spec: 1
about: A matrix product with 16 x 16 tiles in shared memory.
params:
  n: {min: 16, max: 4096, multiple_of: 16}
buffers:
  a: {type: float, size: [n, n], init: random}
  b: {type: float, size: [n, n], init: random}
  c: {type: float, size: [n, n], write: once, tolerance: auto,
      expect: "sum(k, 0, n, a[i / n * n + k] * b[k * n + i % n])"}
launch:
  grid: [n / 16, n / 16]
  block: [16, 16]
kernel: |
  __shared__ float left[16][16];
  __shared__ float right[16][16];
  int x = threadIdx.x, y = threadIdx.y;
  int column = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
  float total = 0.0f;
  for (int tile = 0; tile < n; tile += 16) {
    left[y][x] = a[row * n + tile + x];
    right[y][x] = b[(tile + y) * n + column];
    __syncthreads();
    for (int k = 0; k < 16; k++) total += left[y][k] * right[k][x];
    __syncthreads();
  }
  c[row * n + column] = total;
cases:
  - {n: 128}
