spec: 1
about: Tiles in grouped order, on persistent blocks.
params:
  M: {min: 1, max: 4096}
  N: {min: 1, max: 4096}
  G: {min: 1, max: 16}
  S: {min: 1, max: 256}
buffers:
  dst: {type: uint8_t, size: M * N, write: once}
launch: {grid: S, block: 1}
kernel: |
  for (int p = blockIdx.x; p < M * N; p += S) {
    int first = p / (G * N) * G, height = min(M - first, G);
    dst[(first + p % (G * N) % height) * N + p % (G * N) / height] = 0;
  }
