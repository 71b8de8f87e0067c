# verify: ok
# sim: ok
spec: 1
about: Channels are unfolded into an image r times as wide and as high.
params:
  C: {min: 1, max: 64}
  H: {min: 1, max: 512}
  W: {min: 1, max: 512}
  r: {min: 1, max: 4}
buffers:
  in:  {type: float, size: C * r * r * H * W, init: random, read: once}
  out: {type: float, size: C * H * r * W * r, write: once}
launch:
  grid: ceil_div(C * H * r * W * r, 256)
  block: 256
kernel: |
  int idx = blockIdx.x * blockDim.x + threadIdx.x;
  int OW = W * r, OH = H * r;
  if (idx >= C * OH * OW) return;
  int ox = idx % OW, oy = idx / OW % OH, c = idx / OW / OH;
  int ic = c * r * r + (oy % r) * r + ox % r;
  out[idx] = in[(ic * H + oy / r) * W + ox / r];
cases:
  - {C: 2, H: 3, W: 5, r: 2}
