spec: 1
about: A group of blocks shares each slice of a pipelined copy of 1 GiB.
params:
  total:  1GiB
  unit:   4MiB
  blocks: 128
functions: |
  uint32_t share_start(uint32_t bytes, uint32_t member, uint32_t members) {
    uint32_t units = bytes / 16;
    return 16 * (member * (units / members) + min(member, units % members));
  }
buffers:
  src: {type: uint8_t, size: total, init: random}
  dst: {type: uint8_t, size: total, write: once, expect: "src[i]"}
launch: {grid: blocks, block: 512}
kernel: |
  for (uint32_t at = 0; at < total; at += unit) {
    uint32_t slice = min((uint32_t)unit, total - at);
    uint32_t lo = share_start(slice, groupIdx, groupDim);
    uint32_t hi = share_start(slice, groupIdx + 1, groupDim);
    team_copy(dst + at + lo, src + at + lo, hi - lo);
  }
