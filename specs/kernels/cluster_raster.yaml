# verify: ok
# sim: ok
spec: 1
about: Clusters of two blocks along m walk the tiles of a grid that is rounded up to whole clusters.
params:
  tm: {min: 1, max: 1024}
  tn: {min: 1, max: 1024}
  clusters: {min: 1, max: 66}
buffers:
  done: {type: int, size: [tm, tn], write: once}
launch: {grid: clusters * 2, block: 32}
kernel: |
  int padded_m = (tm + 1) / 2 * 2;
  for (uint64_t linear = blockIdx.x; linear < (uint64_t)padded_m * tn; linear += gridDim.x) {
    uint64_t cluster = linear / 2;
    int m = cluster / tn * 2 + blockIdx.x % 2, n = cluster % tn;
    if (m < tm && threadIdx.x == 0) done[m * tn + n] = 1;
  }
cases:
  - {tm: 5, tn: 7, clusters: 3}
