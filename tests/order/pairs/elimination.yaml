# proves: race deadlock uninitialized
# slip: __syncthreads(); // the column is scaled
# with: __syncwarp();
# breaks: race
spec: 1
about: An LU factorization in shared memory, one pivot at a time.
params:
  batch: {min: 1, max: 65536}
  n:     {min: 1, max: 48}
buffers:
  x: {type: float, size: [batch, n, n], init: random}
  y: {type: float, size: [batch, n, n], write: once}
launch: {grid: batch, block: 64}
kernel: |
  __shared__ float a[48][49];
  int t = threadIdx.x;
  for (int i = t; i < n * n; i += 64) a[i / n][i % n] = x[blockIdx.x * n * n + i];
  __syncthreads();
  for (int k = 0; k < n - 1; k++) {
    if (t > k && t < n) a[t][k] /= a[k][k];
    __syncthreads(); // the column is scaled
    if (t > k && t < n)
      for (int row = k + 1; row < n; row++) a[row][t] -= a[row][k] * a[k][t];
    __syncthreads();
  }
  for (int i = t; i < n * n; i += 64) y[blockIdx.x * n * n + i] = a[i / n][i % n];
