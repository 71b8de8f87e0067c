spec: 1
about: Each block takes a span of steps, which may cross from tile to tile.
params:
  tiles: {min: 1, max: 1 << 10}
  depth: {min: 1, max: 1 << 10}
  blocks: {min: 1, max: 256}
host: |
  int share = ceil_div(tiles * depth, blocks);
buffers:
  steps: {type: int, size: [tiles, depth], write: once}
launch: {grid: blocks, block: 1}
kernel: |
  int at = blockIdx.x * share;
  int end = min(at + share, tiles * depth);
  while (at < end) {
    int tile = at / depth;
    int stop = min(end, (tile + 1) * depth);
    for (int k = at - tile * depth; k < stop - tile * depth; k++) steps[tile * depth + k] = 0;
    at = stop;
  }
