# verify: coverage
# sim: coverage
spec: 1
about: One byte of each word is written.
buffers:
  y: {type: uint32_t, size: 32, write: once}
launch: {grid: 1, block: 32}
kernel: ((uint8_t *)y)[4 * threadIdx.x] = 1;
