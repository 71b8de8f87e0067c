spec: 1
about: Every token between the first and last entries of a table is written.
params: {batch: {min: 1, max: 256}, total: {min: 1, max: 1 << 20}}
buffers:
  cu: {type: int, size: batch + 1, init: random, values: {min: 0, max: total, sorted: true}}
  y: {type: int, size: [total, 8], write: once, region: "i / 8 >= cu[0] && i / 8 < cu[batch]"}
launch: {grid: [batch, 4], block: 8}
kernel: |
  int s = cu[blockIdx.x], len = cu[blockIdx.x + 1] - s;
  for (int t = blockIdx.y; t < len; t += gridDim.y) y[(s + t) * 8 + threadIdx.x] = 0;
