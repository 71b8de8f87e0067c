# verify: ok
# sim: ok
spec: 1
about: Each block walks its span from the end, one tile's worth at a time.
params:
  tiles: {min: 1, max: 4096}
  iters: {min: 1, max: 512}
  blocks: {min: 1, max: 264}
buffers:
  work:  {type: int, size: [tiles, iters], write: once}
  owner: {type: int, size: tiles, write: once}
launch: {grid: blocks, block: 1}
kernel: |
  int begin = (int64_t)blockIdx.x * tiles * iters / blocks;
  int end = (int64_t)(blockIdx.x + 1) * tiles * iters / blocks;
  while (end > begin) {
    int tile = (end - 1) / iters;
    int from = max(begin, tile * iters);
    for (int it = from; it < end; it++) work[it] = blockIdx.x;
    if (from == tile * iters) owner[tile] = blockIdx.x;
    end = from;
  }
cases:
  - {tiles: 5, iters: 7, blocks: 3}
