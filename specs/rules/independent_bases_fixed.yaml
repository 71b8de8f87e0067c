# verify: ok
# sim: ok
spec: 1
about: A copy peels off a head to align the destination, and goes on in vectors only if the source is aligned too.
params:
  n: {min: 4, max: 1 << 20}
buffers:
  src: {type: float, size: n, align: 4, init: random}
  dst: {type: float, size: n, align: 4, write: once, expect: "src[i]"}
launch: {grid: 1, block: 32}
kernel: |
  int head = (16 - (uintptr_t)dst % 16) % 16 / 4;
  int vectors = (uintptr_t)(src + head) % 16 != 0 ? 0 : (n - head) / 4;
  if (threadIdx.x < head) dst[threadIdx.x] = src[threadIdx.x];
  for (int v = threadIdx.x; v < vectors; v += 32) ((float4 *)(dst + head))[v] = ((const float4 *)(src + head))[v];
  for (int e = head + 4 * vectors + threadIdx.x; e < n; e += 32) dst[e] = src[e];
cases:
  - {n: 301}
