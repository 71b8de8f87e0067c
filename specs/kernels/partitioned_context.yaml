# verify: ok
# sim: ok
spec: 1
about: Paged attention's partitions of 512 tokens, with warps over pages and lanes over tokens.
params:
  seq_len: {min: 1, max: 1 << 17}
  max_len: {min: 1, max: 1 << 17}
  BLOCK:   {in: [8, 16, 32]}
assume: ["seq_len <= max_len"]
buffers:
  logits: {type: float, size: seq_len, write: once}
launch:
  grid: ceil_div(max_len, 512)
  block: 128
kernel: |
  if (blockIdx.x * 512 >= seq_len) return;
  const int num_blocks = (seq_len + BLOCK - 1) / BLOCK, per_partition = 512 / BLOCK;
  const int start = blockIdx.x * per_partition, end = min(start + per_partition, num_blocks);
  const int group_size = max(32 / BLOCK, 1);
  const int warp = threadIdx.x / 32, group = threadIdx.x / group_size, group_offset = threadIdx.x % group_size;
  for (int block = start + warp; block < end; block += 4) {
    const int token = block * BLOCK + group % BLOCK;
    if (group_offset == 0 && token < seq_len) logits[token] = 0.0f;
  }
cases:
  - {seq_len: 700, max_len: 2000, BLOCK: 16}
