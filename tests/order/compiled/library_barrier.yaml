# proves: race deadlock
# slip: SLIP: 0
# with: SLIP: 1
# breaks: race
spec: 1
about: A block copies each tile by cuda::memcpy_async, and waits at a cuda::barrier.
source: {file: library_barrier.cu, compile: true, kernel: library_barrier, defines: {SLIP: 0}}
target: h100
params:
  tiles: {min: 1, max: 1 << 16}
buffers:
  x: {type: float, size: [tiles, 256], init: random}
  y: {type: float, size: [tiles, 256], write: once}
launch: {grid: "min(tiles, 8)", block: 256}
