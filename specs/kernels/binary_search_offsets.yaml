# verify: ok
# sim: ok
spec: 1
about: Each token finds its sequence by bisecting the offsets.
params:
  batch: {min: 1, max: 1024}
  total: {min: 1, max: 1 << 20}
buffers:
  cu:    {type: int, size: batch + 1, init: random, values: {min: 0, max: total, sorted: true}}
  scale: {type: float, size: batch, init: random}
  out:   {type: float, size: total, write: once}
launch:
  grid: ceil_div(total, 256)
  block: 256
kernel: |
  int t = blockIdx.x * 256 + threadIdx.x;
  if (t >= total) return;
  int lo = 0, hi = batch;
  while (hi - lo > 1) {
    int mid = (lo + hi) / 2;
    if (cu[mid] <= t) lo = mid;
    else hi = mid;
  }
  out[t] = scale[lo];
cases:
  - {batch: 5, total: 300}
