# verify: ok
# sim: ok
spec: 1
about: Unfolds an image into columns; one unsigned comparison checks both ends of the padding.
params:
  channels: {min: 1, max: 64}
  height:   {min: 1, max: 256}
  width:    {min: 1, max: 256}
  ksize:    {min: 1, max: 7}
  pad:      {min: 0, max: 3}
  stride:   {min: 1, max: 4}
assume: ["height + 2 * pad >= ksize", "width + 2 * pad >= ksize"]
host: |
  int height_col = (height + 2 * pad - ksize) / stride + 1;
  int width_col = (width + 2 * pad - ksize) / stride + 1;
  int n = channels * height_col * width_col;
buffers:
  im:  {type: float, size: [channels, height, width], init: random}
  col: {type: float, size: n * ksize * ksize, write: once}
launch:
  grid: (n + 511) / 512
  block: 512
kernel: |
  for (int index = blockIdx.x * blockDim.x + threadIdx.x; index < n; index += blockDim.x * gridDim.x) {
    int h_index = index / width_col;
    int h_col = h_index % height_col, w_col = index % width_col;
    int c_im = h_index / height_col;
    int c_col = c_im * ksize * ksize;
    float *to = col + (c_col * height_col + h_col) * width_col + w_col;
    for (int i = 0; i < ksize; ++i)
      for (int j = 0; j < ksize; ++j) {
        int h = h_col * stride - pad + i, w = w_col * stride - pad + j;
        bool inside = (unsigned)h < (unsigned)height && (unsigned)w < (unsigned)width;
        *to = inside ? im[(c_im * height + h) * width + w] : 0.0f;
        to += height_col * width_col;
      }
  }
cases:
  - {channels: 2, height: 7, width: 9, ksize: 3, pad: 1, stride: 2}
