# verify: limits
# sim: limits
spec: 1
about: MLIR's NVGPU dialect caps the whole grid at 2^31 - 1 blocks.
target: [sm_90, mlir-nvgpu]
params:
  x: {min: 1, max: INT32_MAX}
  y: {min: 1, max: 65535}
launch:
  grid: [x, y]
  block: 32
cases:
  - {x: 8, y: 8}
  - {x: 65536, y: 32768}
