# verify: ok
# sim: ok
spec: 1
about: Each block runs its span in one loop, and stores a tile when it does that tile's last iteration.
params:
  tiles: {min: 1, max: 4096}
  iters: {min: 1, max: 512}
  blocks: {min: 1, max: 264}
buffers:
  a:   {type: float, size: [iters, tiles], init: random, read: once}
  out: {type: float, size: tiles, write: once}
launch: {grid: blocks, block: 1}
kernel: |
  int total = tiles * iters, per = (total + blocks - 1) / blocks;
  int it = blockIdx.x * per, stop = min(it + per, total);
  int tile = it / iters, k = it % iters;
  for (; it < stop; it++) {
    float v = a[k * tiles + tile];
    if (++k == iters) {
      out[tile] = v;
      k = 0;
      tile++;
    }
  }
cases:
  - {tiles: 5, iters: 7, blocks: 3}
