# proves: race deadlock uninitialized
# slip: if (me == 0 || k + 1 < rounds) bar_arrive
# with: if (me == 0 || k + 1 < min(rounds, 9)) bar_arrive
# breaks: race or deadlock
spec: 1
about: Two warp groups take turns on one tile, by a named barrier each.
params:
  rounds: {min: 1, max: 1 << 16}
buffers:
  y: {type: float, size: [rounds, 256], write: once}
launch: {grid: 1, block: 256}
kernel: |
  __shared__ float s[128];
  int t = threadIdx.x % 128, me = threadIdx.x / 128;
  if (me == 1) {
    s[t] = 0;
    bar_arrive(1, 256);
  }
  for (int k = 0; k < rounds; k++) {
    bar_sync(1 + me, 256);
    s[t] += 1;
    y[k * 256 + threadIdx.x] = s[t];
    if (me == 0 || k + 1 < rounds) bar_arrive(2 - me, 256);
  }
