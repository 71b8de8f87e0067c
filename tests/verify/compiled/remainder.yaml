spec: 1
about: An unrolled loop leaves a copy of its counter for the last element. A vector is read from an array that is only sure to be aligned by its neighbour's size.
source: {file: remainder.ptx, arguments: [y, n]}
params: {n: {min: 2, max: 1 << 20}}
buffers:
  y: {type: uint8_t, size: n, write: once}
launch: {grid: 1, block: 1}
