# proves: race deadlock
# slip: SLIP: 0
# with: SLIP: 1
# breaks: race
spec: 1
about: A scan of each row, a piece at a time.
source: {file: kernels.py, kernel: running_sum}
params:
  rows: {min: 1, max: 16384}
  cols: {min: 1, max: 65536}
  BLOCK: 512
  SLIP: 0
buffers:
  x:      {type: float, size: [rows, cols], init: random}
  y:      {type: float, size: [rows, cols], write: once}
  totals: {type: float, size: rows}
launch: {grid: rows}
