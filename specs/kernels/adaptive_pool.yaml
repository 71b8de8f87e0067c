# verify: ok
# sim: ok
spec: 1
about: Adaptive pooling's windows may overlap, and together they read every input.
params:
  planes: {min: 1, max: 1024}
  in_w:  {min: 1, max: 4096}
  out_w: {min: 1, max: 4096}
buffers:
  x: {type: float, size: [planes, in_w], init: random, read: all}
  y: {type: float, size: [planes, out_w], write: once}
launch: {grid: planes, block: 64}
kernel: |
  for (int o = threadIdx.x; o < out_w; o += blockDim.x) {
    int start = (o / out_w) * in_w + ((o % out_w) * in_w) / out_w;
    int end = 1 + ((o + 1) * in_w - 1) / out_w;
    float sum = 0.0f;
    for (int i = start; i < end; i++) sum += x[blockIdx.x * in_w + i];
    y[blockIdx.x * out_w + o] = sum / (end - start);
  }
cases:
  - {planes: 2, in_w: 50, out_w: 7}
