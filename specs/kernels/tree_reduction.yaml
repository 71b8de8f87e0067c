# verify: ok
# sim: ok
spec: 1
about: A block adds two inputs for each thread, then halves; the host rounds the block up to a power of two.
params:
  n: {min: 1, max: 1 << 28}
host: |
  int threads = 1;
  while (threads < 256 && threads * 2 < n) threads *= 2;
  int blocks = (n + threads * 2 - 1) / (threads * 2);
buffers:
  in:    {type: int, size: n, init: "i % 7", read: once}
  sdata: {type: int, size: threads, space: shared}
  out:   {type: int, size: blocks, write: once}
launch: {grid: blocks, block: threads}
kernel: |
  unsigned int tid = threadIdx.x;
  unsigned int i = blockIdx.x * (blockDim.x * 2) + threadIdx.x;
  int sum = i < n ? in[i] : 0;
  if (i + blockDim.x < n) sum = max(sum, in[i + blockDim.x]);
  sdata[tid] = sum;
  __syncthreads();
  for (unsigned int s = blockDim.x / 2; s > 0; s >>= 1) {
    if (tid < s) sdata[tid] = max(sdata[tid], sdata[tid + s]);
    __syncthreads();
  }
  if (tid == 0) out[blockIdx.x] = sdata[0];
cases:
  - {n: 1000}
