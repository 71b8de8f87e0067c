# verify: overlap
# sim: overlap
spec: 1
about: Every element is written twice by its own thread, which this spec forbids.
buffers:
  y: {type: double, size: 64, write: once, expect: "0.1 * i"}
launch: {grid: 2, block: 32}
kernel: |
  int at = blockIdx.x * 32 + threadIdx.x;
  y[at] = 0.0;
  y[at] = 0.1 * at;
