# verify: ok
# sim: ok
spec: 1
about: Sequences of any length lie end to end; blocks past a sequence's end return.
params:
  batch: {min: 1, max: 256}
  total: {min: 1, max: 1 << 20}
  dim:   {min: 1, max: 256}
buffers:
  cu_seqlens: {type: int, size: batch + 1, init: random, values: {min: 0, max: total, sorted: true}}
  out:        {type: half, size: [total, dim], write: at_most_once}
launch:
  grid: ["ceil_div(total, 16)", batch]
  block: 128
kernel: |
  const int begin = cu_seqlens[blockIdx.y];
  const int len = cu_seqlens[blockIdx.y + 1] - begin;
  const int first = blockIdx.x * 16;
  if (first >= len) return;
  for (int e = threadIdx.x; e < 16 * dim; e += blockDim.x) {
    int row = first + e / dim;
    if (row < len) out[(begin + row) * dim + e % dim] = 0.0f;
  }
cases:
  - {batch: 4, total: 100, dim: 24}
