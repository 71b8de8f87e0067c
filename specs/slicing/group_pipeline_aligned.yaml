# verify: ok
# sim: ok
spec: 1
about: The 16-byte split is right if the total and the unit are both multiples of 16.
params:
  total:  {type: uint32_t, min: 16, max: 1GiB, multiple_of: 16}
  unit:   {type: uint32_t, min: 1, max: 16MiB}
  blocks: {type: uint32_t, min: 1, max: 128}
assume: ["unit % 16 == 0"]
functions: |
  uint32_t share_start(uint32_t bytes, uint32_t member, uint32_t members) {
    uint32_t units = bytes / 16;
    uint32_t extra = units % members;
    return 16 * (member * (units / members) + (member < extra ? member : extra));
  }
host: |
  uint32_t iterations = ceil_div(total, unit);
buffers:
  src: {type: uint8_t, size: total, init: random}
  dst: {type: uint8_t, size: total, write: once, expect: "src[i]"}
launch: {grid: blocks + 2, block: 128}
kernel:
  copier:
    blocks: {first: 2, count: blocks}
    code: |
      for (uint32_t k = 0; k < iterations; k++) {
        uint32_t slice = min(unit, total - k * unit);
        uint32_t lo = share_start(slice, groupIdx, groupDim);
        uint32_t n = share_start(slice, groupIdx + 1, groupDim) - lo;
        team_copy(&dst[k * unit + lo], &src[k * unit + lo], n);
      }
cases:
  - {total: 1008, unit: 256, blocks: 3}
  - {total: 16, unit: 4096, blocks: 8}
