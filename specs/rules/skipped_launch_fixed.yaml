# verify: ok
# sim: ok
spec: 1
about: With nothing to do, the host returns early.
params:
  n: {min: 0, max: 4096}
host: |
  if (n == 0) return;
  int blocks = n;
buffers:
  y: {type: int, size: n, write: once}
launch: {grid: blocks, block: 1}
kernel: y[blockIdx.x] = 7;
cases:
  - {n: 3}
  - {n: 0}
