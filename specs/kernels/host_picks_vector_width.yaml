# verify: ok
# sim: ok
spec: 1
about: The host looks for the widest pack that divides the row, and for a block that covers it.
params:
  rows: {min: 1, max: 65536}
  cols: {min: 1, max: 8192}
host: |
  int pack = 8;
  while (cols % pack != 0) pack /= 2;
  int threads = 32;
  for (; threads < 1024; threads += 32)
    if (threads * pack >= cols) break;
buffers:
  x: {type: half, size: [rows, cols], init: random}
  y: {type: half, size: [rows, cols], write: once, expect: "x[i]"}
launch: {grid: rows, block: threads}
kernel: |
  int packs = cols / pack;
  for (int p = threadIdx.x; p < packs; p += blockDim.x)
    for (int e = 0; e < pack; e++) y[blockIdx.x * cols + p * pack + e] = x[blockIdx.x * cols + p * pack + e];
cases:
  - {rows: 3, cols: 300}
