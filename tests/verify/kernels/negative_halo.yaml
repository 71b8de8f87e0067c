spec: 1
about: Negative operands of / and %, and a wrap that is undone.
params:
  n: {min: 1, max: 1 << 20}
  shift: {min: -1000, max: 1000}
buffers:
  x: {type: int, size: n, init: random}
  y: {type: int, size: n, write: once}
launch: {grid: n, block: 1}
kernel: |
  int at = blockIdx.x;
  int from = ((at + shift) % n + n) % n;
  y[blockIdx.x - 1 + 1] = x[from] | x[(at - 1) / 2];
