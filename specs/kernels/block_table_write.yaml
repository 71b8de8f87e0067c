# verify: ok
# sim: ok
spec: 1
about: Each sequence's tokens go to the pages that its row of the block table names.
params:
  seqs:      {min: 1, max: 64}
  max_pages: {min: 1, max: 128}
  page:      {min: 1, max: 256}
  pages:     {min: 8192, max: 16384}
buffers:
  table: {type: int, size: [seqs, max_pages], init: random, values: {min: 0, max: pages - 1, distinct: true}}
  lens:  {type: int, size: seqs, init: random, values: {min: 0, max: max_pages * page}}
  cache: {type: half, size: [pages, page, 64], write: at_most_once}
launch: {grid: seqs, block: [64, 4]}
kernel: |
  int len = lens[blockIdx.x];
  for (int t = threadIdx.y; t < len; t += 4) {
    int p = table[blockIdx.x * max_pages + t / page];
    cache[(p * page + t % page) * 64 + threadIdx.x] = 0.0f;
  }
cases:
  - {seqs: 3, max_pages: 4, page: 5, pages: 8192}
