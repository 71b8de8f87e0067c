# verify: ok
# sim: ok
spec: 1
about: An up-sweep and a down-sweep over a shared array, padded against bank conflicts.
params:
  log_n: {min: 1, max: 11}
  segments: {min: 1, max: 4096}
host: |
  int n = 1 << log_n;
buffers:
  in:   {type: uint32_t, size: [segments, n], init: "i % 3", read: once}
  temp: {type: uint32_t, size: n + n / 32, space: shared}
  out:  {type: uint32_t, size: [segments, n], write: once}
launch: {grid: segments, block: n / 2}
kernel: |
  int t = threadIdx.x, a = t, b = t + n / 2, offset = 1;
  temp[a + (a >> 5)] = in[blockIdx.x * n + a];
  temp[b + (b >> 5)] = in[blockIdx.x * n + b];
  for (int d = n >> 1; d > 0; d >>= 1) {
    __syncthreads();
    if (t < d) {
      int ai = offset * (2 * t + 1) - 1, bi = offset * (2 * t + 2) - 1;
      temp[bi + (bi >> 5)] += temp[ai + (ai >> 5)];
    }
    offset *= 2;
  }
  __syncthreads();
  out[blockIdx.x * n + a] = temp[a + (a >> 5)];
  out[blockIdx.x * n + b] = temp[b + (b >> 5)];
cases:
  - {log_n: 7, segments: 2}
