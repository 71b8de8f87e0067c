spec: 1
about: Each block adds up 256 elements in a tree in shared memory.
params:
  n: {min: 256, max: 1 << 28, multiple_of: 256}
buffers:
  a:    {type: float, size: n, init: random, read: once}
  sums: {type: float, size: n / 256, write: once, tolerance: auto,
         expect: "sum(k, 0, 256, a[i * 256 + k])"}
launch:
  grid: n / 256
  block: 256
kernel: |
  __shared__ float parts[256];
  int me = threadIdx.x;
  parts[me] = a[blockIdx.x * 256 + me];
  __syncthreads();
  for (int width = 128; width > 0; width >>= 1) {
    if (me < width) parts[me] += parts[me + width];
    __syncthreads();
  }
  if (me == 0) sums[blockIdx.x] = parts[0];
cases:
  - {n: 1 << 20}
