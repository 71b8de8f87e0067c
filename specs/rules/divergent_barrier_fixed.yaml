# verify: ok
# sim: ok
spec: 1
about: Threads that have left hold no barrier up.
buffers:
  y: {type: int, size: 64, write: once}
launch: {grid: 1, block: 96}
kernel: |
  if (threadIdx.x >= 64) return;
  __syncthreads();
  y[threadIdx.x] = 1;
