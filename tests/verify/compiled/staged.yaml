spec: 1
params: {n: {min: 1, max: 1 << 20}}
buffers:
  rows: {type: int, size: n, values: {min: 0, max: n - 1}}
  other: {type: int, size: n, values: {min: 0, max: n}}
  y: {type: int, size: [n, 4]}
launch: {grid: 1, block: 32}
source: {file: staged.ptx, arguments: [rows, other, y, n]}
