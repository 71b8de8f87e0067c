spec: 1
about: The pipeline with an alignment that is a param.
params:
  total:  {type: uint32_t, min: 0, max: (1 << 32) - (1 << 24)}
  unit:   {type: uint32_t, min: 1, max: 16MiB}
  slices: {type: uint32_t, min: 1, max: 1024}
  A:      {type: uint32_t, in: [4, 8, 16, 32, 64, 128]}
assume: ["unit % A == 0"]
functions: |
  uint32_t start(uint32_t size, uint32_t i, uint32_t parts, uint32_t align) {
    uint32_t units = size / align;
    return (i * (units / parts) + min(i, units % parts)) * align;
  }
buffers:
  dst: {type: uint8_t, size: total, write: once}
  src: {type: uint8_t, size: total, init: random}
launch: {grid: slices, block: 32}
kernel: |
  for (uint32_t k = 0; k < (total + (unit - 1)) / unit; k++) {
    uint32_t size = min(unit, total - k * unit), lo = start(size, blockIdx.x, slices, A);
    uint32_t n = blockIdx.x == slices - 1 ? size - lo : start(size, blockIdx.x + 1, slices, A) - lo;
    uint32_t at = k * unit + lo;
    assert(n == 0 || at % A == 0);
    team_copy(dst + at, src + at, n);
  }
