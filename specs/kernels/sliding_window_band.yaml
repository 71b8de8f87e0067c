# verify: ok
# sim: ok
spec: 1
about: Each query tile visits the key tiles of its window, whose start may be negative.
params:
  n: {min: 1, max: 16384}
  window: {min: 0, max: 4096}
buffers:
  s: {type: float, size: [n, n], write: once, region: "i % n <= i / n && i % n >= i / n - window"}
launch:
  grid: ceil_div(n, 32)
  block: 32
kernel: |
  int m0 = blockIdx.x * 32, row = m0 + threadIdx.x;
  int first = max(0, (m0 - window) / 16), last = (min(m0 + 32, n) + 15) / 16;
  for (int t = last - 1; t >= first; t--)
    for (int j = 0; j < 16; j++) {
      int col = t * 16 + j;
      if (row < n && col <= row && col >= row - window) s[row * n + col] = 0.0f;
    }
cases:
  - {n: 100, window: 20}
