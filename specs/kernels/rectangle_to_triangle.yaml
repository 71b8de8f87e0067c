# verify: ok
# sim: ok
spec: 1
about: A rectangle of blocks is folded onto the strict lower triangle.
params:
  n: {min: 2, max: 8192}
buffers:
  c: {type: int, size: [n, n], write: once, region: "i % n < i / n"}
launch:
  grid: ceil_div(n * (n - 1) / 2, 128)
  block: 128
kernel: |
  int k = blockIdx.x * 128 + threadIdx.x;
  if (k >= n * (n - 1) / 2) return;
  int i = k / n, j = k % n;
  if (j <= i) {
    i = n - i - 2;
    j = n - j - 1;
  }
  c[j * n + i] = 1;
cases:
  - {n: 21}
