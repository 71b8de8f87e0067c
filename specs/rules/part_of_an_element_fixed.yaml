# verify: ok
# sim: ok
spec: 1
about: Every byte of each word is written.
buffers:
  y: {type: uint32_t, size: 32, write: once}
launch: {grid: 1, block: 128}
kernel: ((uint8_t *)y)[threadIdx.x] = 1;
