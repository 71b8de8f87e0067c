# proves: race deadlock
# slip: SLIP: 0
# with: SLIP: 1
# breaks: race
spec: 1
about: A pipelined matrix product, split along its sum.
source: {file: kernels.py, kernel: split_product, options: {num_warps: 4, num_stages: 3}}
params:
  m:      {min: 1, max: 8192}
  n:      {min: 16, max: 8192, multiple_of: 16}
  k:      {min: 16, max: 8192, multiple_of: 16}
  splits: {min: 1, max: 8}
  B: 64
  SLIP: 0
buffers:
  a: {type: half, size: [m, k], init: random}
  b: {type: half, size: [k, n], init: random}
  c: {type: float, size: [m, n], init: 0}
launch: {grid: ["ceil_div(m, B)", "ceil_div(n, B)", splits]}
