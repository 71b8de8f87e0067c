# proves: race deadlock
# slip: SLIP: 0
# with: SLIP: 1
# breaks: race
spec: 1
about: A matrix product with two stages in shared memory, and four by four sums in each thread.
source: {file: register_tiles.cu, compile: true, kernel: register_tiles, defines: {SLIP: 0}}
params:
  m: {min: 64, max: 8192, multiple_of: 64}
  n: {min: 64, max: 8192, multiple_of: 64}
  k: {min: 16, max: 8192, multiple_of: 16}
buffers:
  a: {type: float, size: [m, k], init: random}
  b: {type: float, size: [k, n], init: random}
  c: {type: float, size: [m, n], write: once}
launch: {grid: [n / 64, m / 64], block: 256}
