spec: 1
about: Every side of a test on data writes, and a count of them cannot overflow.
params:
  n: {min: 0, max: 1 << 30}
buffers:
  x: {type: float, size: n, init: random, read: once}
  y: {type: float, size: n, write: once}
  counts: {type: int, size: 2, write: once}
launch: {grid: 1, block: 2}
kernel: |
  int count = 0;
  for (int i = threadIdx.x; i < n; i += 2) {
    float value = x[i];
    if (value < 0.0f) { y[i] = 0.0f; count++; continue; }
    if (value > 0.5f) y[i] = 0.5f;
    else y[i] = value;
  }
  counts[threadIdx.x] = count;
