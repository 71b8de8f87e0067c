# verify: ok
# sim: ok
spec: 1
about: Frequencies from -n/2 up are put back in order, with negative remainders corrected.
params:
  h: {min: 1, max: 8192}
  w: {min: 1, max: 8192}
buffers:
  in:  {type: float, size: [h, w], init: random, read: once}
  out: {type: float, size: [h, w], write: once}
launch:
  grid: ["ceil_div(w, 16)", "ceil_div(h, 16)"]
  block: [16, 16]
kernel: |
  int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  if (x >= w || y >= h) return;
  int fx = (x + -w / 2) % w, fy = (y - h / 2) % h;
  if (fx < 0) fx += w;
  if (fy < 0) fy += h;
  out[y * w + x] = in[fy * w + fx];
cases:
  - {h: 17, w: 20}
