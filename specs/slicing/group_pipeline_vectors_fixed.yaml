# verify: ok
# sim: ok
spec: 1
about: Pipeline, group and threads together, with 16-byte accesses. The unit is a multiple of 16.
params:
  total:   {type: uint32_t, min: 1, max: 1GiB}
  unit:    {type: uint32_t, min: 16, max: 16MiB, multiple_of: 16}
  blocks:  {type: uint32_t, min: 1, max: 128}
  threads: {type: uint32_t, min: 32, max: 1024, multiple_of: 32}
functions: |
  uint32_t share_start(uint32_t bytes, uint32_t member, uint32_t members) {
    if (member == members) return bytes;
    uint32_t units = bytes / 16;
    return 16 * (member * (units / members) + min(member, units % members));
  }
buffers:
  src: {type: uint8_t, size: total, init: random}
  dst: {type: uint8_t, size: total, write: once, expect: "src[i]"}
launch: {grid: blocks, block: threads}
kernel: |
  for (uint32_t at = 0; at < total; at += unit) {
    uint32_t slice = min(unit, total - at);
    uint32_t lo = at + share_start(slice, groupIdx, groupDim);
    uint32_t bytes = at + share_start(slice, groupIdx + 1, groupDim) - lo;
    for (uint32_t v = threadIdx.x; v < bytes / 16; v += blockDim.x)
      ((int4 *)(dst + lo))[v] = ((const int4 *)(src + lo))[v];
    for (uint32_t b = bytes / 16 * 16 + threadIdx.x; b < bytes; b += blockDim.x)
      dst[lo + b] = src[lo + b];
  }
cases:
  - {total: 5003, unit: 2048, blocks: 3, threads: 32}
  - {total: 5003, unit: 96, blocks: 3, threads: 64}
