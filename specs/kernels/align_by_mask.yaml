# verify: ok
# sim: ok
spec: 1
about: Addresses are rounded with masks, and the head, the body and the tail are three loops.
params:
  n: {type: size_t, min: 1, max: 1 << 30}
buffers:
  dst: {type: half, size: n, align: 2, write: once}
launch: {grid: 32, block: 128}
kernel: |
  uintptr_t begin = (uintptr_t)dst, end = begin + n * 2;
  uintptr_t lo = (begin + 15) & ~(uintptr_t)15, hi = end & ~(uintptr_t)15;
  size_t tid = blockIdx.x * blockDim.x + threadIdx.x, all = gridDim.x * blockDim.x;
  if (lo >= hi) {
    for (size_t i = tid; i < n; i += all) dst[i] = 0.0f;
    return;
  }
  size_t head = (lo - begin) / 2, body = (hi - lo) / 16;
  uint4 zero;
  zero.x = zero.y = zero.z = zero.w = 0;
  for (size_t i = tid; i < head; i += all) dst[i] = 0.0f;
  for (size_t i = tid; i < body; i += all) ((uint4 *)(dst + head))[i] = zero;
  for (size_t i = (hi - begin) / 2 + tid; i < n; i += all) dst[i] = 0.0f;
cases:
  - {n: 1003}
