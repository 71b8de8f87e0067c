spec: 1
about: Two launches of an allreduce by flagged packets, with both kinds and a multicast.
params:
  n: 1001
  slot: 2016
ranks: 3
launches: 2
buffers:
  x:     {type: half, size: n, init: random}
  y:     {type: half, size: n, write: once, expect: {collective: allreduce, of: x}}
  inbox: {type: half, size: [2, 3, slot], init: 0, persistent: true}
launch: {grid: 1, block: 96}
kernel: |
  uint32_t flag = launchIdx + 1;
  half *slots = inbox + launchIdx * 3 * slot;
  if (launchIdx == 0) {
    team_copy<8>(multicast(packets16(slots + rankIdx * slot, flag)), x, n);
    team_sum<8>(y, n, packets16(slots, flag), packets16(slots + slot, flag), packets16(slots + 2 * slot, flag));
  } else {
    team_copy<4>(multicast(packets8(slots + rankIdx * slot, flag)), x, n);
    team_sum_saturated<4>(y, n, packets8(slots, flag), packets8(slots + slot, flag), packets8(slots + 2 * slot, flag));
  }
