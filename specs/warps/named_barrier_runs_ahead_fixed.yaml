# verify: ok
# sim: ok
spec: 1
about: One role announces each tile on a named barrier, and waits on another until the tile is taken.
params:
  tiles: {min: 1, max: 256}
buffers:
  stage: {type: int, size: [tiles, 32], space: shared}
  out:   {type: int, size: [tiles, 32], write: once, expect: i}
launch:
  grid: 1
  compute: 32
  pad: {axis: x, threads: 32}
kernel:
  math:
    threads: compute
    code: |
      for (int t = 0; t < tiles; t++) {
        stage[t * 32 + teamIdx] = t * 32 + teamIdx;
        bar_arrive(1, 64);
        bar_sync(2, 64);
      }
  store:
    threads: padding
    code: |
      for (int t = 0; t < tiles; t++) {
        bar_sync(1, 64);
        out[t * 32 + teamIdx] = stage[t * 32 + teamIdx];
        bar_arrive(2, 64);
      }
cases:
  - {tiles: 5}
