spec: 1
about: Each sequence is gone through from its last chunk to its first.
params: {batch: {min: 1, max: 256}, total: {min: 1, max: 1 << 20}}
buffers:
  starts: {type: int, size: batch + 1, values: {min: 0, max: total, sorted: true}}
  y: {type: float, size: total, write: once, region: "i >= starts[0] && i < starts[batch]"}
launch: {grid: batch, block: 128}
kernel: |
  int first = starts[blockIdx.x], length = starts[blockIdx.x + 1] - first;
  if (length < 1) return;
  for (int t = (length + 255) / 256 * 256 - 256 + threadIdx.x; t + 128 >= 1; t -= 256) {
    if (t < length) y[first + t] = 0;
    if (t + 128 < length) y[first + t + 128] = 0;
  }
