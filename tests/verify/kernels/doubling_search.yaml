spec: 1
about: The host rounds a row up to a power of two.
params:
  cols: {min: 1, max: 1024}
  rows: {min: 1, max: 1 << 16}
host: |
  int width = 1;
  while (width < cols) width *= 2;
prove: ["width >= cols", "width < 2 * cols"]
buffers:
  y: {type: int, size: [rows, cols], write: once}
launch: {grid: rows, block: width}
kernel: |
  if (threadIdx.x < cols) y[blockIdx.x * cols + threadIdx.x] = 0;
