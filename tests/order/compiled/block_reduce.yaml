# proves: race deadlock
# slip: SLIP: 0
# with: SLIP: 1
# breaks: race
spec: 1
about: CUB's reduction for each row, whose result one thread hands to the others.
source: {file: block_reduce.cu, compile: true, kernel: block_reduce, defines: {SLIP: 0}}
params:
  rows: {min: 1, max: 16384}
  cols: {min: 1, max: 16384}
buffers:
  x: {type: float, size: [rows, cols], init: random}
  y: {type: float, size: [rows, cols], write: once}
launch: {grid: "min(rows, 32)", block: 256}
