# verify: ok
# sim: ok
spec: 1
about: Each block takes an even span of all the tiles' iterations, and walks it tile by tile.
params:
  tiles:          {min: 1, max: 4096}
  iters_per_tile: {min: 1, max: 1024}
  sms:            {min: 1, max: 132}
buffers:
  work: {type: int, size: [tiles, iters_per_tile], write: once}
launch: {grid: sms, block: 1}
kernel: |
  int total = tiles * iters_per_tile;
  int full = total / sms, partial = total % sms;
  int pid = blockIdx.x;
  int start = pid * full + min(pid, partial);
  int last = (pid + 1) * full + min(pid + 1, partial);
  while (start < last) {
    int end = min(start + (iters_per_tile - start % iters_per_tile), last);
    int tile = start / iters_per_tile;
    for (int it = start; it < end; it++) work[tile * iters_per_tile + it % iters_per_tile] = pid;
    start = end;
  }
cases:
  - {tiles: 5, iters_per_tile: 7, sms: 3}
