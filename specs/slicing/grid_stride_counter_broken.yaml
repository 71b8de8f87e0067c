# verify: overflow or bounds
# sim: ok
spec: 1
about: A grid-stride loop with a 32-bit counter, which takes one more step after its last element.
params:
  n: {min: 1, max: INT32_MAX}
buffers:
  src: {type: uint8_t, size: n, init: random}
  dst: {type: uint8_t, size: n, write: once, expect: "src[i]"}
launch:
  grid: ceil_div(n, 256)
  block: 256
kernel: |
  int at = threadIdx.x + blockIdx.x * blockDim.x;
  while (at < n) {
    dst[at] = src[at];
    at += blockDim.x * gridDim.x;
  }
cases:
  - {n: 5000}
