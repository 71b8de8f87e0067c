# verify: ok
# sim: ok
spec: 1
about: An image is shifted cyclically and cut into windows, as in a Swin transformer.
params:
  B:  {min: 1, max: 8}
  nH: {min: 1, max: 32}
  nW: {min: 1, max: 32}
  ws: {min: 1, max: 12}
  C:  {min: 1, max: 512}
  shift: {min: -6, max: 0}
assume: ["-shift < ws"]
host: |
  int H = nH * ws, W = nW * ws;
buffers:
  input:  {type: float, size: [B, H, W, C], init: random, read: once}
  output: {type: float, size: [B * nH * nW, ws, ws, C], write: once}
launch:
  grid: [ws, ws, B * nH * nW]
  block: 128
kernel: |
  int bx = blockIdx.x, by = blockIdx.y, bz = blockIdx.z;
  for (int i = threadIdx.x; i < C; i += blockDim.x) {
    int offset = ((bz * ws + by) * ws + bx) * C + i;
    int from = bz / (nH * nW) * H * W * C + (bz % (nH * nW) / nW * ws + by - shift + H) % H * W * C +
               (bz % nW * ws + bx - shift + W) % W * C + i;
    output[offset] = input[from];
  }
cases:
  - {B: 2, nH: 2, nW: 3, ws: 4, C: 5, shift: -2}
