spec: 1
about: The host counts down to a block that divides the size.
params: {n: {min: 1, max: 1 << 24}}
host: |
  int threads = min(n, 256);
  while (n % threads != 0) threads--;
buffers:
  y: {type: int, size: n, write: once}
launch: {grid: n / threads, block: threads}
kernel: y[blockIdx.x * blockDim.x + threadIdx.x] = 0;
