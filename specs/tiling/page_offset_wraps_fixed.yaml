# verify: ok
# sim: ok
spec: 1
about: A page's offset is multiplied in 64 bits.
params:
  pages: {type: uint32_t, min: 1, max: 1 << 21}
  page:  {type: uint32_t, min: 0, max: 1 << 21}
assume: ["page < pages"]
host: |
  uint32_t page_size = 16384;
buffers:
  pool: {type: half, size: [pages, page_size], init: random}
  out:  {type: half, size: page_size, write: once, expect: "pool[page * page_size + i]"}
launch: {grid: 64, block: 256}
kernel: |
  uint32_t at = blockIdx.x * blockDim.x + threadIdx.x;
  int64_t offset = (int64_t)page * page_size + at;
  out[at] = pool[offset];
cases:
  - {pages: 3, page: 2}
