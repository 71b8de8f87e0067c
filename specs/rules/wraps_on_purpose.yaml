# verify: ok
# sim: ok
spec: 1
about: A rotation and a hash both wrap, and mean to.
buffers:
  ring:  {type: int, size: 4, write: once}
  table: {type: int, size: 256, init: i}
launch: {grid: 1, block: 4}
kernel: ring[(threadIdx.x - 1) % 4] = table[wrapping(threadIdx.x * 2654435761u) / 16777216];
