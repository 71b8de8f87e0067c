spec: 1
about: Each turn takes what is left, up to a unit.
params:
  total: {type: uint32_t, min: 0, max: 1 << 30}
  unit: {type: uint32_t, min: 1, max: 1 << 20}
buffers:
  x: {type: uint8_t, size: total, init: random, read: once}
  y: {type: uint8_t, size: total, write: once}
launch: {grid: 1, block: 2}
kernel: |
  uint32_t done = 0, left = total;
  while (left > 0) {
    uint32_t take = min(left, unit);
    team_copy(y + done, x + done, take);
    done += take;
    left -= take;
  }
