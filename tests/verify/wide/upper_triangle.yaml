spec: 1
about: A block finds its row of a triangle whose rows get shorter.
params: {n: {min: 1, max: 1024}}
buffers:
  y: {type: int, size: [n, n], write: once, region: "i % n >= i / n"}
launch: {grid: n * (n + 1) / 2, block: 1}
kernel: |
  int t = blockIdx.x, row = 0, len = n;
  while (t >= len) { t -= len; len--; row++; }
  y[row * n + row + t] = 0;
