# verify: ok
# sim: ok
spec: 1
about: Persistent blocks take tiles row by row, every other row from the right.
params:
  tiles_m: {min: 1, max: 2048}
  tiles_n: {min: 1, max: 2048}
  sms:     {min: 1, max: 148}
buffers:
  done: {type: int, size: [tiles_m, tiles_n], write: once}
launch:
  grid: min(sms, tiles_m * tiles_n)
  block: 32
kernel: |
  int work = blockIdx.x;
  while (work < tiles_m * tiles_n) {
    int m = work / tiles_n;
    int n = work - m * tiles_n;
    if (m & 1) n = tiles_n - 1 - n;
    if (threadIdx.x == 0) done[m * tiles_n + n] = work;
    work += gridDim.x;
  }
cases:
  - {tiles_m: 5, tiles_n: 7, sms: 4}
