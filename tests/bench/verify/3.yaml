spec: 1
about: A grid-stride loop.
params:
  n: {type: uint32_t, min: 0, max: 1 << 31}
  G: {type: uint32_t, min: 1, max: 65535}
  T: {type: uint32_t, min: 1, max: 1024}
buffers:
  dst: {type: uint8_t, size: n, write: once}
launch: {grid: G, block: T}
kernel: |
  for (uint32_t i = blockIdx.x * T + threadIdx.x; i < n; i += G * T) dst[i] = 0;
