# verify: ok
# sim: ok
spec: 1
about: Each thread writes the scale x scale outputs of one input pixel.
params:
  planes: {min: 1, max: 256}
  h:      {min: 1, max: 512}
  w:      {min: 1, max: 512}
  scale:  {min: 1, max: 4}
buffers:
  out: {type: float, size: [planes, h * scale, w * scale], write: once}
launch:
  grid: ["ceil_div(w, 32)", "ceil_div(h, 8)", planes]
  block: [32, 8]
kernel: |
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  if (x >= w || y >= h) return;
  float *plane = out + blockIdx.z * h * w * scale * scale;
  for (int dy = 0; dy < scale; dy++)
    for (int dx = 0; dx < scale; dx++) plane[(y * scale + dy) * (w * scale) + x * scale + dx] = 1.0f;
cases:
  - {planes: 2, h: 9, w: 33, scale: 3}
