# verify: coverage or overlap
# sim: coverage or overlap
spec: 1
about: Blocks are dealt to eight dies in runs, as if their number were a multiple of eight.
params:
  tiles: {min: 1, max: 1 << 24}
buffers:
  done: {type: int, size: tiles, write: once}
launch: {grid: tiles, block: 1}
kernel: |
  int die = blockIdx.x % 8, nth = blockIdx.x / 8;
  done[die * (tiles / 8) + nth] = blockIdx.x;
cases:
  - {tiles: 64}
  - {tiles: 9}
