spec: 1
about: Each rank writes its part to every rank.
params:
  n: {min: 0, max: 1 << 20}
  world: {min: 1, max: 8}
ranks: world
buffers:
  x: {type: int, size: n, init: random}
  y: {type: int, size: [world, n], write: once}
launch: {grid: 1, block: 2}
kernel: |
  for (uint32_t step = 0; step < rankDim; step++)
    team_copy(peer(y, (rankIdx + step) % rankDim) + rankIdx * n, x, n);
