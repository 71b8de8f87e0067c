# verify: ok
# sim: ok
spec: 1
about: An offset and a remainder are carried through the loop, and a slot wraps by hand.
params:
  n:      {min: 1, max: 1 << 28}
  unit:   {min: 1, max: 1024}
  stages: {min: 2, max: 8}
buffers:
  src:  {type: int, size: n, init: random}
  ring: {type: int, size: [stages, unit], space: shared}
  dst:  {type: int, size: n, write: once, expect: "src[i]"}
launch: {grid: 1, block: 64}
kernel: |
  int slot = 0, offset = 0;
  for (int left = n; left > 0; left -= unit) {
    int take = min(left, unit);
    team_copy(ring + slot * unit, src + offset, take);
    team_copy(dst + offset, ring + slot * unit, take);
    offset += unit;
    if (++slot == stages) slot = 0;
  }
cases:
  - {n: 5000, unit: 300, stages: 3}
