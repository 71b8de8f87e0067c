spec: 1
about: Each kind of shuffle, on several types and widths.
buffers:
  x: {type: double, size: 64, init: random}
  y: {type: double, size: [64, 4], write: once}
launch: {grid: 1, block: 64}
kernel: |
  double v = x[threadIdx.x];
  y[4 * threadIdx.x] = __shfl_sync(0xffffffffu, v, 5, 8);
  y[4 * threadIdx.x + 1] = __shfl_up_sync(0xffffffffu, (float)v, 3);
  __syncwarp();
  y[4 * threadIdx.x + 2] = __shfl_down_sync(0xffffffffu, (int)(v * 100), 2, 16);
  y[4 * threadIdx.x + 3] = __shfl_xor_sync(0xffffffffu, (half)v, 17);
