# verify: ok
# sim: ok
spec: 1
about: A reduce-scatter halves its range at each step and sends the other half away.
params:
  count: {min: 1, max: 1 << 26}
  rank:  {min: 0, max: 7}
buffers:
  data: {type: float, size: count, init: random, read: once}
  sent: {type: float, size: count, write: once}
launch: {grid: 1, block: 256}
kernel: |
  int lo = 0, len = count;
  for (int mask = 4; mask > 0; mask >>= 1) {
    int low_half = len / 2;
    if (rank & mask) {
      team_copy(sent + lo, data + lo, low_half);
      lo += low_half;
      len -= low_half;
    } else {
      team_copy(sent + lo + low_half, data + lo + low_half, len - low_half);
      len = low_half;
    }
  }
  team_copy(sent + lo, data + lo, len);
cases:
  - {count: 1001, rank: 5}
