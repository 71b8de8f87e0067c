# verify: coverage or overlap or bounds
# sim: coverage or overlap or bounds
spec: 1
about: A persistent matmul walks its tiles in bands of rows, and forgets that the last band can be short.
params:
  tiles_m: {min: 1, max: 4096}
  tiles_n: {min: 1, max: 4096}
  band:    {in: [1, 2, 4, 8, 16]}
  sms:     {min: 1, max: 160}
buffers:
  done: {type: int, size: [tiles_m, tiles_n], write: once}
launch: {grid: sms, block: 1}
kernel: |
  for (int tile = blockIdx.x; tile < tiles_m * tiles_n; tile += gridDim.x) {
    int first = tile / (band * tiles_n) * band;
    int within = tile % (band * tiles_n);
    int height = band;
    done[(first + within % height) * tiles_n + within / height] = tile;
  }
cases:
  - {tiles_m: 16, tiles_n: 5, band: 8, sms: 7}
  - {tiles_m: 11, tiles_n: 5, band: 8, sms: 7}
