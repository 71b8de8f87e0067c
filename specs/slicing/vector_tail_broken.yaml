# verify: alignment
# sim: alignment
spec: 1
about: Rows are copied as float4 with a scalar tail, whatever the row length does to their alignment.
params:
  rows: {min: 1, max: 4096}
  cols: {min: 1, max: 16384}
buffers:
  src: {type: float, size: [rows, cols], init: random}
  dst: {type: float, size: [rows, cols], write: once, expect: "src[i]"}
launch: {grid: rows, block: 128}
kernel: |
  const float *from = src + blockIdx.x * cols;
  float *to = dst + blockIdx.x * cols;
  int vectors = cols / 4;
  for (int v = threadIdx.x; v < vectors; v += blockDim.x)
    reinterpret_cast<float4 *>(to)[v] = reinterpret_cast<const float4 *>(from)[v];
  for (int e = 4 * vectors + threadIdx.x; e < cols; e += blockDim.x)
    to[e] = from[e];
cases:
  - {rows: 1, cols: 1023}
  - {rows: 3, cols: 1024}
  - {rows: 3, cols: 46}
