# verify: coverage
# sim: coverage
spec: 1
about: The kernel and its helper come from the user's own CUDA file.
source: {file: cuda/scale_rows.cu, functions: [ceil_quotient], kernel: scale_rows_broken}
params:
  rows:    {min: 1, max: 1 << 20}
  cols:    {min: 1, max: 1 << 16}
  kUnroll: {in: [1, 2, 4]}
buffers:
  x: {type: float, size: [rows, cols], init: random}
  y: {type: float, size: [rows, cols], write: once, expect: "0.5f * x[i]"}
launch:
  grid: ceil_quotient(rows, 4)
  block: [32, 4]
cases:
  - {rows: 9, cols: 256, kUnroll: 2}
  - {rows: 9, cols: 100, kUnroll: 2}
