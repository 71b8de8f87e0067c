# verify: ok
# sim: ok
spec: 1
about: A four-dimensional permute that peels coordinates in a loop over small arrays.
params:
  d0: {min: 1, max: 128}
  d1: {min: 1, max: 128}
  d2: {min: 1, max: 128}
  d3: {min: 1, max: 128}
buffers:
  in:  {type: float, size: [d0, d1, d2, d3], init: random, read: once}
  out: {type: float, size: [d2, d0, d3, d1], write: once}
launch:
  grid: ceil_div(d0 * d1 * d2 * d3, 256)
  block: 256
kernel: |
  int idx = blockIdx.x * 256 + threadIdx.x;
  if (idx >= d0 * d1 * d2 * d3) return;
  int sizes[4] = {d1, d3, d0, d2};
  int strides[4] = {d2 * d3, 1, d1 * d2 * d3, d3};
  int offset = 0, rest = idx;
  #pragma unroll
  for (int dim = 0; dim < 4; dim++) {
    offset += rest % sizes[dim] * strides[dim];
    rest /= sizes[dim];
  }
  out[idx] = in[offset];
cases:
  - {d0: 2, d1: 3, d2: 4, d3: 5}
