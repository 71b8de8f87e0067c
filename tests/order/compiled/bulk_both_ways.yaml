# proves: race deadlock
# slip: SLIP: 0
# with: SLIP: 1
# breaks: race
spec: 1
about: A warp loads a ring by bulk copies, and the others store from two stages by bulk copies.
source: {file: bulk_both_ways.cu, compile: true, kernel: bulk_both_ways, defines: {SLIP: 0}}
target: h100
params:
  tiles: {min: 1, max: 1 << 16}
buffers:
  x: {type: float, size: [tiles, 128], init: random}
  y: {type: float, size: [tiles, 128], write: once}
launch: {grid: 1, block: 160}
