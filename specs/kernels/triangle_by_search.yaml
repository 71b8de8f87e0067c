# verify: ok
# sim: ok
spec: 1
about: A block finds its tile of the lower triangle by stepping over rows.
params:
  n: {min: 1, max: 2048}
buffers:
  done: {type: int, size: [n, n], write: once, region: "i % n <= i / n"}
launch: {grid: n * (n + 1) / 2, block: 1}
kernel: |
  int row = 0;
  while ((row + 1) * (row + 2) / 2 <= (int)blockIdx.x) row++;
  int col = blockIdx.x - row * (row + 1) / 2;
  done[row * n + col] = 1;
cases:
  - {n: 9}
