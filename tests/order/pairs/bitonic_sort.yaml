# proves: race deadlock uninitialized
# slip: __syncthreads(); // exchanged
# with: if (j > 32) __syncthreads(); else __syncwarp();
# breaks: race
spec: 1
about: A bitonic sort of one row in shared memory.
params:
  rows:  {min: 1, max: 65536}
  width: {in: [32, 64, 128, 256]}
buffers:
  x: {type: int, size: [rows, width], init: random}
  y: {type: int, size: [rows, width], write: once}
launch: {grid: rows, block: width}
kernel: |
  __shared__ int s[256];
  int t = threadIdx.x;
  s[t] = x[blockIdx.x * width + t];
  __syncthreads();
  for (int k = 2; k <= width; k <<= 1)
    for (int j = k >> 1; j > 0; j >>= 1) {
      int other = t ^ j;
      if (other > t) {
        int a = s[t], b = s[other];
        if ((a > b) == ((t & k) == 0)) {
          s[t] = b;
          s[other] = a;
        }
      }
      __syncthreads(); // exchanged
    }
  y[blockIdx.x * width + t] = s[t];
