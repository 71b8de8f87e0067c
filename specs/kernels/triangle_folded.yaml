# verify: ok
# sim: ok
spec: 1
about: Row r and row n - 1 - r of a triangle share a block, so that all blocks do equal work.
params:
  n: {min: 1, max: 8192}
buffers:
  out: {type: int, size: [n, n], write: once, region: "i % n <= i / n"}
launch: {grid: (n + 1) / 2, block: 128}
kernel: |
  int top = blockIdx.x, bottom = n - 1 - top;
  int work = top == bottom ? top + 1 : n + 1;
  for (int j = threadIdx.x; j < work; j += blockDim.x) {
    if (j <= top) out[top * n + j] = 0;
    else out[bottom * n + (j - top - 1)] = 0;
  }
cases:
  - {n: 9}
