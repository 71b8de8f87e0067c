spec: 1
about: A block finds its row of a triangle by subtracting.
params:
  n: {min: 1, max: 1 << 10}
buffers:
  y: {type: int, size: [n, n], write: once, region: "i % n <= i / n"}
launch: {grid: n * (n + 1) / 2, block: 1}
kernel: |
  int row = 0, col = blockIdx.x;
  while (col > row) {
    col -= row + 1;
    row++;
  }
  y[row * n + col] = 0;
