# verify: ok
# sim: ok
spec: 1
about: The pointer is moved back to alignment and the first threads skip what lies before it.
params:
  rows: {min: 1, max: 1024}
  cols: {min: 1, max: 1 << 18}
buffers:
  out: {type: float, size: [rows, cols], write: once}
launch: {grid: rows, block: 256}
kernel: |
  int at = blockIdx.x * cols, size = cols;
  int shift = at % 4;
  int offset = threadIdx.x;
  if (shift > 0) {
    at -= shift;
    size += shift;
    if (offset >= shift && offset < size) out[at + offset] = 0.0f;
    size -= min((int)blockDim.x, size);
    at += blockDim.x;
  }
  int last = size % (4 * blockDim.x);
  float4 zero;
  zero.x = zero.y = zero.z = zero.w = 0.0f;
  for (; offset * 4 < size - last; offset += blockDim.x) reinterpret_cast<float4 *>(out + at)[offset] = zero;
  for (offset = size - last + threadIdx.x; offset < size; offset += blockDim.x) out[at + offset] = 0.0f;
cases:
  - {rows: 4, cols: 2311}
