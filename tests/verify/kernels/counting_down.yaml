spec: 1
about: A signed counter runs down to zero.
params:
  n: {min: 0, max: 1 << 30}
  threads: {min: 1, max: 1024}
buffers:
  y: {type: int, size: n, write: once}
launch: {grid: 1, block: threads}
kernel: |
  for (int i = n - 1 - (int)threadIdx.x; i >= 0; i -= (int)blockDim.x) y[i] = i;
