# verify: ok
# sim: ok
spec: 1
about: The hardware caps each axis of the grid, but not their product.
target: sm_90
params:
  x: {min: 1, max: INT32_MAX}
  y: {min: 1, max: 65535}
launch:
  grid: [x, y]
  block: 32
cases:
  - {x: 8, y: 8}
  - {x: 65536, y: 32768}
