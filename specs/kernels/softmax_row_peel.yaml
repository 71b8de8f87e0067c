# verify: ok
# sim: ok
spec: 1
about: Each row peels its own head, since rows of any length start at any alignment.
params:
  rows: {min: 1, max: 8192}
  cols: {min: 1, max: 65536}
buffers:
  x:   {type: float, size: [rows, cols], init: random, read: once}
  top: {type: float, size: [rows, 128], write: once}
launch: {grid: rows, block: 128}
kernel: |
  const float *row = x + (size_t)blockIdx.x * cols;
  int shift = ((uintptr_t)row % 16) / sizeof(float);
  int head = shift == 0 ? 0 : min(4 - shift, cols);
  float best = -1.0e30f;
  if (threadIdx.x < head) best = row[threadIdx.x];
  int size = cols - head;
  const float *data = row + head;
  int last = size % 4;
  for (int offset = threadIdx.x; offset * 4 < size - last; offset += blockDim.x) {
    float4 v = reinterpret_cast<const float4 *>(data)[offset];
    best = fmaxf(fmaxf(best, fmaxf(v.x, v.y)), fmaxf(v.z, v.w));
  }
  for (int offset = size - last + threadIdx.x; offset < size; offset += blockDim.x)
    best = fmaxf(best, data[offset]);
  top[blockIdx.x * 128 + threadIdx.x] = best;
cases:
  - {rows: 5, cols: 523}
