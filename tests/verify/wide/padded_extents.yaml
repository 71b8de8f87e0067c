spec: 1
about: An index fits its type because the product of three extents does, of which two are sums.
params:
  w: {min: 1, max: 4096}
  h: {min: 1, max: 100000}
  c: {min: 1, max: 4096}
  left: {min: 0, max: 64}
  right: {min: 0, max: 64}
  top: {min: 0, max: 64}
  bottom: {min: 0, max: 64}
assume: [(left + w + right) * (top + h + bottom) * c <= INT32_MAX]
host: int cols = left + w + right, rows = top + h + bottom;
buffers:
  y: {type: float, size: [c, rows, cols], write: once}
launch: {grid: ["ceil_div(cols, 256)", "min(rows, 65535)", c], block: 256}
kernel: |
  int col = blockIdx.x * 256 + threadIdx.x;
  if (col >= cols) return;
  for (int row = blockIdx.y; row < rows; row += gridDim.y)
    for (int z = blockIdx.z; z < c; z += gridDim.z) y[z * (cols * rows) + row * cols + col] = 0;
