# verify: ok
# sim: ok
spec: 1
about: Each rank gathers the parts of all ranks, starting with its own; the last part takes the remainder.
params:
  size:  {min: 1, max: 1 << 26}
  ngpus: {in: [2, 4, 6, 8]}
  rank:  {min: 0, max: 7}
  blocks: {min: 1, max: 36}
assume: ["rank < ngpus"]
buffers:
  result: {type: float, size: size, write: once}
launch: {grid: blocks, block: 512}
kernel: |
  int tid = blockIdx.x * blockDim.x + threadIdx.x;
  int stride = gridDim.x * blockDim.x;
  int part = size / ngpus;
  int largest_part = part + size % ngpus;
  for (int idx = tid; idx < largest_part; idx += stride)
    for (int i = 0; i < ngpus; i++) {
      int from = (rank + i) % ngpus;
      if (from == ngpus - 1 || idx < part) result[from * part + idx] = 1.0f;
    }
cases:
  - {size: 1003, ngpus: 4, rank: 1, blocks: 2}
