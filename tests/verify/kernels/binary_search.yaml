spec: 1
about: Each token looks up its sequence.
params:
  batch: {min: 1, max: 1 << 16}
  total: {min: 1, max: 1 << 20}
buffers:
  starts: {type: int, size: batch + 1, init: random, values: {min: 0, max: total, sorted: true}}
  scales: {type: float, size: batch, init: random}
  y: {type: float, size: total, write: once}
launch: {grid: total, block: 1}
kernel: |
  int token = blockIdx.x, low = 0, high = batch - 1;
  while (low < high) {
    int middle = (low + high + 1) / 2;
    if (starts[middle] <= token) low = middle;
    else high = middle - 1;
  }
  y[token] = scales[low];
