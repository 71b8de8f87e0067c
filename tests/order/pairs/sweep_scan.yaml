# proves: race deadlock uninitialized
# slip: __syncthreads(); // down
# with: if (d < 64) __syncthreads();
# breaks: race
spec: 1
about: Blelloch's scan, with a sweep up the tree and one down.
params:
  rows: {min: 1, max: 65536}
  n:    {in: [64, 128, 256, 512]}
buffers:
  x: {type: float, size: [rows, n], init: random}
  y: {type: float, size: [rows, n], write: once}
launch: {grid: rows, block: n / 2}
kernel: |
  __shared__ float s[512];
  int t = threadIdx.x, offset = 1;
  s[2 * t] = x[blockIdx.x * n + 2 * t];
  s[2 * t + 1] = x[blockIdx.x * n + 2 * t + 1];
  for (int d = n >> 1; d > 0; d >>= 1) {
    __syncthreads();
    if (t < d) s[offset * (2 * t + 2) - 1] += s[offset * (2 * t + 1) - 1];
    offset *= 2;
  }
  if (t == 0) s[n - 1] = 0;
  for (int d = 1; d < n; d *= 2) {
    offset >>= 1;
    __syncthreads(); // down
    if (t < d) {
      int a = offset * (2 * t + 1) - 1, b = offset * (2 * t + 2) - 1;
      float kept = s[a];
      s[a] = s[b];
      s[b] += kept;
    }
  }
  __syncthreads();
  y[blockIdx.x * n + 2 * t] = s[2 * t];
  y[blockIdx.x * n + 2 * t + 1] = s[2 * t + 1];
