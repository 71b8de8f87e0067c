spec: 1
about: Each row has a head up to the next aligned address, vectors and a tail.
params: {n: {min: 1, max: 32768}, rows: {min: 1, max: 65536}}
buffers:
  y: {type: uint8_t, size: [rows, n], write: once}
launch: {grid: rows, block: "min(n, 256)"}
kernel: |
  uint8_t *row = y + (int64_t)blockIdx.x * n;
  int head = min(n, (int)(-(uintptr_t)row & 15)), vectors = (n - head) / 16;
  for (int j = threadIdx.x; j < head; j += blockDim.x) row[j] = 0;
  for (int j = threadIdx.x; j < vectors; j += blockDim.x) ((int4 *)(row + head))[j] = make_int4(0, 0, 0, 0);
  for (int j = head + vectors * 16 + threadIdx.x; j < n; j += blockDim.x) row[j] = 0;
