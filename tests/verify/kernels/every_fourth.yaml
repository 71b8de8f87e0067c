spec: 1
about: Every fourth iteration fetches for the next four.
params: {n: {min: 1, max: 1 << 20}}
buffers:
  y: {type: int, size: n, write: once}
launch: {grid: 1, block: 8}
kernel: |
  for (int step = 0; 2 * step < n; step++)
    if (step % 4 == 0 && 2 * step + threadIdx.x < n) y[2 * step + threadIdx.x] = 0;
