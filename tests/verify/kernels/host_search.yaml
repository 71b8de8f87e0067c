spec: 1
about: The host looks for the fewest splits that fill the device.
params:
  n: {min: 1, max: 1 << 20}
  heads: {min: 1, max: 64}
host: |
  int splits = 1;
  for (; splits < 128; splits++) {
    if (splits * heads >= 6 || splits >= n) break;
  }
  int share = ceil_div(n, splits);
buffers:
  y: {type: int, size: [heads, n], write: once}
launch:
  grid: [splits, heads]
  block: 2
kernel: |
  int end = min(n, ((int)blockIdx.x + 1) * share);
  for (int i = blockIdx.x * share + threadIdx.x; i < end; i += 2) y[blockIdx.y * n + i] = 0;
