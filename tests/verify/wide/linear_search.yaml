spec: 1
about: Each token walks a table to find its sequence.
params: {batch: {min: 1, max: 256}, total: {min: 1, max: 1 << 20}}
buffers:
  cu: {type: int, size: batch + 1, init: random, values: {min: 0, max: total, sorted: true}}
  pos: {type: int, size: total, write: once}
  s: {type: float, size: batch, init: random}
launch: {grid: "ceil_div(total, 128)", block: 128}
kernel: |
  int t = blockIdx.x * 128 + threadIdx.x;
  if (t >= total) return;
  int b = 0;
  while (b + 1 < batch && cu[b + 1] <= t) b++;
  pos[t] = t - cu[b] + (s[b] > 0);
