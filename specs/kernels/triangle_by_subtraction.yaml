# verify: ok
# sim: ok
spec: 1
about: A block finds its tile of the upper triangle by taking rows off its index.
params:
  n: {min: 1, max: 2048}
buffers:
  done: {type: int, size: [n, n], write: once, region: "i % n >= i / n"}
launch: {grid: n * (n + 1) / 2, block: 1}
kernel: |
  int t = blockIdx.x, row = 0;
  while (t >= n - row) {
    t -= n - row;
    row++;
  }
  done[row * n + row + t] = 1;
cases:
  - {n: 9}
