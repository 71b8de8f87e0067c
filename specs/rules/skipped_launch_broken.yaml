# verify: limits
# sim: limits
spec: 1
about: With nothing to do, the host launches an empty grid.
params:
  n: {min: 0, max: 4096}
host: |
  int blocks = n;
buffers:
  y: {type: int, size: n, write: once}
launch: {grid: blocks, block: 1}
kernel: y[blockIdx.x] = 7;
cases:
  - {n: 3}
  - {n: 0}
