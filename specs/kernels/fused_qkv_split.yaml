# verify: ok
# sim: ok
spec: 1
about: One pass over a fused projection sends each column to q, k or v.
params:
  tokens: {min: 1, max: 8192}
  hq: {min: 1, max: 64}
  hk: {min: 1, max: 16}
  d:  {min: 1, max: 256}
buffers:
  qkv: {type: half, size: [tokens, (hq + 2 * hk) * d], init: random, read: once}
  q: {type: half, size: [tokens, hq, d], write: once}
  kv: {type: half, size: [2, hk, tokens, d], write: once}
launch: {grid: tokens, block: 256}
kernel: |
  int width = (hq + 2 * hk) * d;
  for (int c = threadIdx.x; c < width; c += blockDim.x) {
    half v = qkv[blockIdx.x * width + c];
    int head = c / d;
    if (head < hq) q[blockIdx.x * hq * d + c] = v;
    else {
      int which = (head - hq) / hk, h = (head - hq) % hk;
      kv[((which * hk + h) * tokens + blockIdx.x) * d + c % d] = v;
    }
  }
cases:
  - {tokens: 3, hq: 4, hk: 2, d: 8}
