spec: 1
about: The search for a divisor is short enough to be unrolled.
params: {n: {min: 1, max: 4096}, rows: {min: 1, max: 64}}
host: int width = 7; for (; width > 1; width--) if (n % width == 0) break;
buffers:
  y: {type: float, size: [rows, n], write: once}
launch: {grid: [n / width, rows], block: width}
kernel: y[blockIdx.y * n + blockIdx.x * width + threadIdx.x] = 0;
