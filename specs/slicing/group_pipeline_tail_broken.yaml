# verify: coverage
# sim: coverage
spec: 1
about: A block group shares each pipeline slice in 16-byte units, and the last bytes of a slice belong to nobody.
params:
  total:  {type: uint32_t, min: 1, max: 1GiB}
  unit:   {type: uint32_t, min: 1, max: 16MiB}
  blocks: {type: uint32_t, min: 1, max: 128}
functions: |
  uint32_t share_start(uint32_t bytes, uint32_t member, uint32_t members) {
    uint32_t units = bytes / 16;
    return 16 * (member * (units / members) + min(member, units % members));
  }
buffers:
  src: {type: uint8_t, size: total, init: random}
  dst: {type: uint8_t, size: total, write: once, expect: "src[i]"}
launch: {grid: blocks, block: 256}
kernel: |
  for (uint32_t at = 0; at < total; at += unit) {
    uint32_t slice = min(unit, total - at);
    uint32_t lo = share_start(slice, groupIdx, groupDim);
    uint32_t hi = share_start(slice, groupIdx + 1, groupDim);
    team_copy(dst + at + lo, src + at + lo, hi - lo);
  }
cases:
  - {total: 4096, unit: 1024, blocks: 4}
  - {total: 1000, unit: 256, blocks: 3}
  - {total: 9, unit: 64, blocks: 2}
