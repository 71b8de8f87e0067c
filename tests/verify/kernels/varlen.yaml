spec: 1
about: Sequences lie between the entries of a sorted table.
params:
  batch: {min: 1, max: 1024}
  total: {min: 0, max: 1 << 20}
buffers:
  starts: {type: int, size: batch + 1, init: random, values: {min: 0, max: total, sorted: true}}
  y: {type: int, size: total, write: at_most_once}
launch: {grid: batch, block: 2}
kernel: |
  int first = starts[blockIdx.x], end = starts[blockIdx.x + 1];
  for (int i = first + threadIdx.x; i < end; i += 2) y[i] = 0;
