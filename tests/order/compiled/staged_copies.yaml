# proves: race deadlock
# slip: SLIP: 0
# with: SLIP: 1
# breaks: race
spec: 1
about: Four stages of cp.async through the pipeline primitives, with one barrier a turn.
source: {file: staged_copies.cu, compile: true, kernel: staged_copies, defines: {SLIP: 0}}
params:
  tiles: {min: 1, max: 1 << 16}
buffers:
  x: {type: float, size: [tiles, 512], init: random}
  y: {type: float, size: [tiles, 512], write: once}
launch: {grid: 1, block: 128}
