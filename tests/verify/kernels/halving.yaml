spec: 1
about: A tree reduction in shared memory, for any block.
params:
  threads: {min: 1, max: 1024}
buffers:
  sums: {type: float, size: threads, space: shared}
  y: {type: float, size: 1, write: once}
launch: {grid: 1, block: threads}
kernel: |
  sums[threadIdx.x] = 1.0f;
  __syncthreads();
  for (unsigned step = blockDim.x / 2; step > 0; step >>= 1) {
    if (threadIdx.x < step) sums[threadIdx.x] += sums[threadIdx.x + step];
    __syncthreads();
  }
  if (threadIdx.x == 0) y[0] = sums[0];
