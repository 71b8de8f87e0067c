spec: 1
about: Tiles in grouped order.
params:
  M: {min: 1, max: 4096}
  N: {min: 1, max: 4096}
  G: {min: 1, max: 16}
buffers:
  dst: {type: uint8_t, size: M * N, write: once}
launch: {grid: M * N, block: 1}
kernel: |
  int p = blockIdx.x;
  int first = p / (G * N) * G, height = min(M - first, G);
  dst[(first + p % (G * N) % height) * N + p % (G * N) / height] = 0;
