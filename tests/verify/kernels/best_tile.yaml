spec: 1
about: The host keeps the best of the tile sizes that it tries.
params:
  n: {min: 1, max: 1 << 20}
host: |
  int best = 1, least = n;
  for (int tile = 2; tile <= 100; tile++) {
    int waste = (tile - n % tile) % tile;
    if (waste <= least) { least = waste; best = tile; }
  }
buffers:
  y: {type: int, size: n, write: once}
launch: {grid: "ceil_div(n, best)", block: best}
kernel: |
  int at = blockIdx.x * best + threadIdx.x;
  if (at < n) y[at] = 0;
