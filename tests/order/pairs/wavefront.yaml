# proves: race deadlock uninitialized
# slip: __syncthreads(); // a diagonal
# with: __syncwarp();
# breaks: race
spec: 1
about: A table of edit distances is filled one diagonal at a time.
params:
  n: {min: 1, max: 64}
  m: {min: 1, max: 64}
buffers:
  cost: {type: float, size: [n, m], init: random}
  y:    {type: float, size: 1, write: once}
launch: {grid: 1, block: 64}
kernel: |
  __shared__ float d[65][65];
  int t = threadIdx.x;
  if (t == 0) d[0][0] = 0;
  if (t < n) d[t + 1][0] = t + 1;
  if (t < m) d[0][t + 1] = t + 1;
  __syncthreads();
  for (int k = 0; k < n + m - 1; k++) {
    int i = t + 1, j = k - t + 1;
    if (i <= n && j >= 1 && j <= m)
      d[i][j] = fminf(d[i - 1][j - 1] + cost[t * m + j - 1], fminf(d[i - 1][j], d[i][j - 1]) + 1);
    __syncthreads(); // a diagonal
  }
  if (t == 0) y[0] = d[n][m];
