# verify: ok
# sim: ok
spec: 1
about: The host and the group both cut at the plan's alignment.
params:
  total:   {type: uint32_t, min: 4, max: 1GiB}
  align:   {type: uint32_t, in: [4, 8, 16, 32]}
  chunks:  {type: uint32_t, min: 1, max: 8}
  members: {type: uint32_t, min: 1, max: 16}
assume: ["total % align == 0"]
functions: |
  uint32_t cut(uint32_t bytes, uint32_t index, uint32_t parts, uint32_t step) {
    uint32_t units = bytes / step;
    return step * (index * (units / parts) + min(index, units % parts));
  }
buffers:
  src: {type: uint8_t, size: total, init: random}
  dst: {type: uint8_t, size: total, write: once, expect: "src[i]"}
launch:
  grid: [members, chunks]
  block: 64
kernel: |
  uint32_t chunk = cut(total, blockIdx.y, chunks, align);
  uint32_t bytes = cut(total, blockIdx.y + 1, chunks, align) - chunk;
  uint32_t lo = cut(bytes, blockIdx.x, members, align);
  uint32_t hi = cut(bytes, blockIdx.x + 1, members, align);
  team_copy(dst + chunk + lo, src + chunk + lo, hi - lo);
cases:
  - {total: 1024, align: 16, chunks: 3, members: 2}
  - {total: 1024, align: 4, chunks: 3, members: 2}
