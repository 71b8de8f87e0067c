# proves: race deadlock uninitialized
# slip: __syncthreads(); // all have read
# with: if (round < 2) __syncthreads();
# breaks: race or deadlock
spec: 1
about: A block repeats a step until a flag in shared memory says that it is done.
params:
  rounds: {min: 1, max: 1000}
buffers:
  x: {type: float, size: 64, init: random}
  y: {type: float, size: 64, write: once}
launch: {grid: 1, block: 64}
kernel: |
  __shared__ float s[64];
  __shared__ int is_done;
  int t = threadIdx.x;
  float v = x[t];
  for (int round = 0; round < rounds; round++) {
    s[t] = v;
    if (t == 0) is_done = v > 1000.0f;
    __syncthreads();
    if (is_done) break;
    v += s[63 - t];
    __syncthreads(); // all have read
  }
  y[t] = v;
