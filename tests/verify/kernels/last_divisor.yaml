spec: 1
about: The host keeps the last divisor that it meets.
params: {n: {min: 1, max: 1 << 20}}
host: int t = 1; for (int c = 1; c <= 40; c++) if (n % c == 0) t = c;
buffers:
  y: {type: float, size: n, write: once}
launch: {grid: n / t, block: t}
kernel: y[blockIdx.x * blockDim.x + threadIdx.x] = 0;
