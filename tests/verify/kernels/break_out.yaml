spec: 1
about: A long loop is left by break, and a thread by return.
params:
  n: {min: 0, max: 1 << 20}
  blocks: {min: 1, max: 1024}
buffers:
  y: {type: int, size: n, write: once}
  z: {type: int, size: n, write: once}
launch: {grid: blocks, block: 2}
kernel: |
  int first = blockIdx.x * 2 + threadIdx.x;
  for (int k = 0; k < (1 << 20); k++) {
    int64_t at = (int64_t)k * blocks * 2 + first;
    if (at >= n) break;
    y[at] = 0;
  }
  int at = first;
  while (true) {
    if (at >= n) return;
    z[at] = 0;
    at += blocks * 2;
  }
