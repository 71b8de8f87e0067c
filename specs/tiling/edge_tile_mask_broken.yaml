# verify: bounds or overlap
# sim: bounds or overlap
spec: 1
about: Two-dimensional tiles of a strided matrix, whose edge tiles are stored whole.
params:
  m:  {min: 1, max: 8192}
  n:  {min: 1, max: 8192}
  ld: {min: 1, max: 8192}
assume: ["n <= ld"]
buffers:
  c: {type: int, size: [m, ld], write: once, region: "i % ld < n", expect: "i / ld - i % ld"}
launch:
  grid: ["ceil_div(n, 32)", "ceil_div(m, 16)"]
  block: [32, 4]
kernel: |
  int col = blockIdx.x * 32 + threadIdx.x;
  #pragma unroll
  for (int step = 0; step < 4; step++) {
    int row = blockIdx.y * 16 + step * 4 + threadIdx.y;
    c[row * ld + col] = row - col;
  }
cases:
  - {m: 32, n: 64, ld: 72}
  - {m: 33, n: 50, ld: 56}
