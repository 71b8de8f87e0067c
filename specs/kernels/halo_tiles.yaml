# verify: ok
# sim: ok
spec: 1
about: Blocks overlap by a halo, read all of their tile, and write only its inside.
params:
  h: {min: 1, max: 8192}
  w: {min: 1, max: 8192}
  radius: {min: 1, max: 4}
host: |
  int inner = 32 - 2 * radius;
buffers:
  in:  {type: float, size: [h, w], init: random, read: all}
  out: {type: float, size: [h, w], write: once}
launch:
  grid: ["ceil_div(w, inner)", "ceil_div(h, inner)"]
  block: [32, 32]
kernel: |
  int tx = threadIdx.x, ty = threadIdx.y;
  int x = (int)blockIdx.x * inner + tx - radius, y = (int)blockIdx.y * inner + ty - radius;
  float v = 0.0f;
  if (x >= 0 && x < w && y >= 0 && y < h) v = in[y * w + x];
  if (tx >= radius && tx < 32 - radius && ty >= radius && ty < 32 - radius && x < w && y < h) out[y * w + x] = v;
cases:
  - {h: 40, w: 70, radius: 2}
