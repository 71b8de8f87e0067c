# proves: race deadlock
# slip: SLIP: 0
# with: SLIP: 1
# breaks: race
spec: 1
about: Each warp attends to its share of the keys, and the block merges their results.
source: {file: split_decode.cu, compile: true, kernel: split_decode, defines: {SLIP: 0}}
params:
  heads:  {min: 1, max: 4096}
  length: {min: 1, max: 65536}
buffers:
  q:    {type: float, size: [heads, 64], init: random}
  keys: {type: float, size: [length, 64], init: random}
  y:    {type: float, size: [heads, 64], write: once}
launch: {grid: "min(heads, 16)", block: 128}
