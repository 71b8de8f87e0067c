spec: 1
about: An even split into aligned slices; the last takes the tail.
params:
  size:   {type: uint32_t, min: 0, max: UINT32_MAX}
  slices: {type: uint32_t, min: 1, max: 1024}
functions: |
  uint32_t start(uint32_t size, uint32_t i, uint32_t parts, uint32_t align) {
    uint32_t units = size / align;
    return (i * (units / parts) + min(i, units % parts)) * align;
  }
buffers:
  dst: {type: uint8_t, size: size, write: once}
  src: {type: uint8_t, size: size, init: random}
launch: {grid: slices, block: 32}
kernel: |
  uint32_t lo = start(size, blockIdx.x, slices, 16);
  uint32_t n = blockIdx.x == slices - 1 ? size - lo : start(size, blockIdx.x + 1, slices, 16) - lo;
  assert(n == 0 || lo % 16 == 0);
  team_copy(dst + lo, src + lo, n);
