spec: 1
about: One counter serves an unrolled loop and the loop for what is left.
params:
  n: {min: 0, max: 1 << 28}
buffers:
  y: {type: int, size: n, write: once}
launch: {grid: 1, block: 2}
kernel: |
  int i = threadIdx.x;
  for (; i + 2 < n; i += 4) {
    y[i] = 0;
    y[i + 2] = 0;
  }
  for (; i < n; i += 2) y[i] = 0;
