# verify: ok
# sim: ok
spec: 1
about: A transpose through a padded shared tile, with eight rows of threads.
params:
  width:  {min: 1, max: 16384}
  height: {min: 1, max: 16384}
buffers:
  in:  {type: float, size: [height, width], init: random, read: once}
  out: {type: float, size: [width, height], write: once, expect: "in[i % height * width + i / height]"}
launch:
  grid: ["(width + 31) / 32", "(height + 31) / 32"]
  block: [32, 8]
kernel: |
  __shared__ float tile[32][33];
  int x = blockIdx.x * 32 + threadIdx.x;
  int y = blockIdx.y * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8)
    if (x < width && y + j < height) tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * width + x];
  __syncthreads();
  x = blockIdx.y * 32 + threadIdx.x;
  y = blockIdx.x * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8)
    if (x < height && y + j < width) out[(y + j) * height + x] = tile[threadIdx.x][threadIdx.y + j];
cases:
  - {width: 70, height: 33}
