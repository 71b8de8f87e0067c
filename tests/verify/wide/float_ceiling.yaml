spec: 1
about: The grid is a quotient of doubles, rounded up.
params: {n: {min: 1, max: 1 << 30}}
host: |
  int blocks = (int)ceil(n / (double)100);
buffers:
  y: {type: float, size: n, write: once}
launch: {grid: blocks, block: 100}
kernel: |
  int i = blockIdx.x * 100 + threadIdx.x;
  if (i < n) y[i] = 0;
