# proves: race deadlock uninitialized
# slip: i < side * side; i += 256
# with: i < min(side * side, 512); i += 256
# breaks: uninitialized
spec: 1
about: A convolution loads a tile with its halo for each channel.
params:
  h:        {min: 1, max: 2048}
  w:        {min: 1, max: 2048}
  channels: {min: 1, max: 64}
  radius:   {min: 1, max: 4}
buffers:
  x: {type: float, size: [channels, h, w], init: random}
  y: {type: float, size: [h, w], write: once}
launch: {grid: ["ceil_div(w, 16)", "ceil_div(h, 16)"], block: [16, 16]}
kernel: |
  __shared__ float tile[24][24];
  int tx = threadIdx.x, ty = threadIdx.y, side = 16 + 2 * radius;
  int left = blockIdx.x * 16, top = blockIdx.y * 16;
  float sum = 0;
  for (int c = 0; c < channels; c++) {
    for (int i = ty * 16 + tx; i < side * side; i += 256) {
      int row = top + i / side - radius, col = left + i % side - radius;
      bool is_inside = row >= 0 && row < h && col >= 0 && col < w;
      tile[i / side][i % side] = is_inside ? x[(c * h + row) * w + col] : 0;
    }
    __syncthreads();
    for (int dy = 0; dy <= 2 * radius; dy++)
      for (int dx = 0; dx <= 2 * radius; dx++) sum += tile[ty + dy][tx + dx];
    __syncthreads();
  }
  if (top + ty < h && left + tx < w) y[(top + ty) * w + left + tx] = sum;
