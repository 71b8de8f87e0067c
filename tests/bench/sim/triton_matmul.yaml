spec: 1
about: Triton's matmul in halves, with cp.async and wgmma. Like the interpreter, it is timed with no reference.
source: {file: kernels.py, kernel: matmul, options: {num_warps: 4, num_stages: 3}}
params:
  n: {min: 16, max: 16384, multiple_of: 16}
  TILE: 64
  DEPTH: 32
buffers:
  a: {type: half, size: [n, n], init: random}
  b: {type: half, size: [n, n], init: random}
  c: {type: half, size: [n, n], write: once}
launch: {grid: ["ceil_div(n, TILE)", "ceil_div(n, TILE)"]}
cases:
  - {n: 512}
