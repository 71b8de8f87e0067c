# verify: ok
# sim: ok
spec: 1
about: Rotary embedding turns the two halves of each head, and copies what lies past them.
params:
  tokens:    {min: 1, max: 8192}
  num_heads: {min: 1, max: 64}
  head_size: {min: 2, max: 256}
  rot_dim:   {min: 2, max: 256, multiple_of: 2}
assume: ["rot_dim <= head_size"]
buffers:
  q:   {type: float, size: [tokens, num_heads, head_size], init: random}
  out: {type: float, size: [tokens, num_heads, head_size], write: once}
launch:
  grid: tokens
  block: min(num_heads * rot_dim / 2, 512)
kernel: |
  const int embed_dim = rot_dim / 2;
  const int64_t token = (int64_t)blockIdx.x * num_heads * head_size;
  for (int i = threadIdx.x; i < num_heads * embed_dim; i += blockDim.x) {
    const int64_t head = token + i / embed_dim * head_size;
    const int offset = i % embed_dim;
    float x = q[head + offset], y = q[head + embed_dim + offset];
    out[head + offset] = x - y;
    out[head + embed_dim + offset] = x + y;
  }
  const int pass = head_size - rot_dim;
  for (int i = threadIdx.x; i < num_heads * pass; i += blockDim.x) {
    const int64_t at = token + i / pass * head_size + rot_dim + i % pass;
    out[at] = q[at];
  }
cases:
  - {tokens: 3, num_heads: 4, head_size: 16, rot_dim: 12}
