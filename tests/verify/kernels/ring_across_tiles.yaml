spec: 1
about: A stage counter lives on from one tile to the next.
params:
  tiles: {min: 1, max: 1 << 12}
  depth: {min: 0, max: 1 << 12}
  stages: {min: 1, max: 64}
buffers:
  ring: {type: int, size: [stages, 2], space: shared}
  pair: {type: int, size: [2, 2], space: shared}
  y: {type: int, size: tiles, write: once}
launch: {grid: 2, block: 2}
kernel: |
  int stage = 0, phase = 0;
  for (int tile = blockIdx.x; tile < tiles; tile += 2) {
    for (int k = 0; k < depth; k++) {
      ring[stage * 2 + threadIdx.x] = k;
      pair[phase * 2 + threadIdx.x] = k;
      if (++stage == stages) { stage = 0; phase ^= 1; }
    }
    if (threadIdx.x == 0) y[tile] = 0;
  }
