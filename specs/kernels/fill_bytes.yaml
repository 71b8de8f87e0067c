# verify: ok
# sim: ok
spec: 1
about: A memset that peels bytes up to a 16-byte boundary, then stores vectors, then the rest.
params:
  n:      {type: size_t, min: 0, max: 1 << 32}
  blocks: {min: 1, max: 1024}
buffers:
  dst: {type: uint8_t, size: n, align: 1, write: once, expect: 0}
launch: {grid: blocks, block: 256}
kernel: |
  size_t tid = blockIdx.x * blockDim.x + threadIdx.x;
  size_t stride = gridDim.x * blockDim.x;
  size_t head = (16 - ((uintptr_t)dst & 15)) & 15;
  if (head > n) head = n;
  if (tid < head) dst[tid] = 0;
  size_t vectors = (n - head) >> 4;
  uint4 *body = reinterpret_cast<uint4 *>(dst + head);
  uint4 zero;
  zero.x = zero.y = zero.z = zero.w = 0;
  for (size_t i = tid; i < vectors; i += stride) body[i] = zero;
  size_t done = head + (vectors << 4);
  if (done + tid < n) dst[done + tid] = 0;
cases:
  - {n: 1000, blocks: 2}
