spec: 1
about: Each block waits for the one before it, so the last knows of all the others.
params:
  n: {min: 1, max: 1 << 20}
buffers:
  sums: {type: int, size: n, write: once, expect: "i + 1"}
  done: {type: semaphore, size: n}
launch: {grid: n, block: 128}
kernel: |
  int b = blockIdx.x;
  if (threadIdx.x == 0 && b > 0) sem_wait(&done[b - 1]);
  __syncthreads();
  if (threadIdx.x == 32) sums[b] = b > 0 ? sums[b - 1] + 1 : 1;
  __syncthreads();
  if (threadIdx.x == 0) sem_post(&done[b]);
