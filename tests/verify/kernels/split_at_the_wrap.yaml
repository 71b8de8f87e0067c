spec: 1
about: A copy into a ring is cut short where the ring ends.
params: {n: {type: uint32_t, min: 1, max: 1 << 28}, cap: {type: uint32_t, min: 1, max: 1 << 16}, unit: {type: uint32_t, min: 1, max: 1 << 16}}
buffers:
  x: {type: uint8_t, size: n, init: random, read: once}
  ring: {type: uint8_t, size: cap}
launch: {grid: 1, block: 2}
kernel: |
  uint32_t head = 0;
  for (uint32_t done = 0; done < n;) {
    uint32_t take = min(min(unit, n - done), cap - head);
    team_copy(ring + head, x + done, take);
    done += take; head += take; if (head == cap) head = 0;
  }
