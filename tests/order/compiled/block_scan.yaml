# proves: race deadlock
# slip: SLIP: 0
# with: SLIP: 1
# breaks: race
spec: 1
about: CUB's load, scan and store share one union of storage.
source: {file: block_scan.cu, compile: true, kernel: block_scan, defines: {SLIP: 0}}
params:
  n: {min: 1, max: 1 << 24}
buffers:
  x: {type: float, size: n, init: random}
  y: {type: float, size: n, write: once}
launch: {grid: 1, block: 128}
