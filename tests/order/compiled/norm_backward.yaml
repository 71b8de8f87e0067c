# proves: race deadlock
# slip: SLIP: 0
# with: SLIP: 1
# breaks: race
spec: 1
about: Each program rewrites its rows of a gradient in place, and keeps a partial sum.
source: {file: kernels.py, kernel: norm_backward}
params:
  rows: {min: 1, max: 65536}
  cols: {min: 16, max: 1024, multiple_of: 16}
  BLOCK: 1024
  SLIP: 0
host: int programs = min(rows, 132), share = ceil_div(rows, programs);
buffers:
  x:  {type: float, size: [rows, cols], init: random}
  dy: {type: float, size: [rows, cols], init: random}
  dw: {type: float, size: [programs, cols], write: once}
launch: {grid: programs}
