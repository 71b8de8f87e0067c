# verify: ok
# sim: ok
spec: 1
about: Keys go to the cache slots that a table names, in the layout that attention reads.
params:
  tokens:     {min: 1, max: 4096}
  num_blocks: {min: 512, max: 8192}
  num_heads:  {min: 1, max: 32}
  head_size:  {in: [64, 80, 128]}
  block_size: {in: [8, 16, 32]}
buffers:
  slot_mapping: {type: int64_t, size: tokens, init: random, values: {min: 0, max: num_blocks * block_size - 1, distinct: true}}
  key:          {type: half, size: [tokens, num_heads, head_size], init: random, read: once}
  key_cache:    {type: half, size: num_blocks * num_heads * head_size * block_size, write: at_most_once}
launch:
  grid: tokens
  block: min(num_heads * head_size, 512)
kernel: |
  const int x = 8;
  const int64_t token_idx = blockIdx.x;
  const int64_t slot_idx = slot_mapping[token_idx];
  const int64_t block_idx = slot_idx / block_size;
  const int64_t block_offset = slot_idx % block_size;
  const int n = num_heads * head_size;
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    const int head_idx = i / head_size;
    const int head_offset = i % head_size;
    const int64_t to = block_idx * num_heads * (head_size / x) * block_size * x +
                       head_idx * (head_size / x) * block_size * x +
                       head_offset / x * block_size * x + block_offset * x + head_offset % x;
    key_cache[to] = key[token_idx * n + i];
  }
cases:
  - {tokens: 5, num_blocks: 512, num_heads: 2, head_size: 64, block_size: 8}
