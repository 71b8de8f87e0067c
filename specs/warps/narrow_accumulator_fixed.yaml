# verify: ok
# sim: ok
spec: 1
about: Each thread adds up a row in float.
params:
  rows: {min: 1, max: 1024}
  cols: {min: 1, max: 65536}
buffers:
  x: {type: bf16, size: [rows, cols], init: "1.0f + (i % 5) * 0.25f", read: once}
  y: {type: bf16, size: rows, write: once, expect: "sum(k, 0, cols, x[i * cols + k])", tolerance: {abs: 0, rel: 0.01}}
launch: {grid: 1, block: rows}
kernel: |
  float acc = 0.0f;
  for (int k = 0; k < cols; k++) acc += x[threadIdx.x * cols + k];
  y[threadIdx.x] = acc;
cases:
  - {rows: 4, cols: 8}
  - {rows: 4, cols: 4096}
