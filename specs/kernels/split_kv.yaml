# verify: ok
# sim: ok
spec: 1
about: Decoding attention walks its share of the key blocks backwards, and empty shares return early.
params:
  seqlen:     {min: 1, max: 1 << 17}
  heads:      {min: 1, max: 64}
  num_splits: {min: 1, max: 128}
  kBlockN:    {in: [64, 128, 256]}
buffers:
  keys: {type: float, size: [seqlen, heads], init: random, read: once}
  lse:  {type: float, size: [num_splits, heads], write: once}
launch:
  grid: [num_splits, heads]
  block: 64
kernel: |
  const int split = blockIdx.x, head = blockIdx.y;
  const int n_blocks = (seqlen + kBlockN - 1) / kBlockN;
  const int per_split = (n_blocks + num_splits - 1) / num_splits;
  const int n_block_min = split * per_split;
  const int n_block_max = min(n_blocks, (split + 1) * per_split);
  if (n_block_min >= n_block_max) {
    if (threadIdx.x == 0) lse[split * heads + head] = -1.0e30f;
    return;
  }
  float best = 0.0f;
  for (int n_block = n_block_max - 1; n_block >= n_block_min; --n_block)
    for (int j = threadIdx.x; j < kBlockN; j += blockDim.x) {
      int token = n_block * kBlockN + j;
      if (token < seqlen) best = fmaxf(best, keys[token * heads + head]);
    }
  if (threadIdx.x == 0) lse[split * heads + head] = best;
cases:
  - {seqlen: 300, heads: 2, num_splits: 4, kBlockN: 64}
