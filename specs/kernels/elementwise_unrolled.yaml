# verify: ok
# sim: ok
spec: 1
about: Full blocks store vectors; the last block falls back to guarded scalars.
params:
  N: {min: 1, max: 1 << 30}
host: |
  constexpr int num_threads = 128, thread_work = 8, block_work = num_threads * thread_work;
buffers:
  a:   {type: float, size: N, init: random, read: once}
  out: {type: float, size: N, write: once, expect: "a[i]"}
launch:
  grid: (N + block_work - 1) / block_work
  block: num_threads
kernel: |
  int base = block_work * blockIdx.x;
  int remaining = N - base;
  if (remaining < block_work) {
    int idx = threadIdx.x;
    #pragma unroll
    for (int i = 0; i < thread_work; i++) {
      if (idx >= remaining) break;
      out[base + idx] = a[base + idx];
      idx += num_threads;
    }
  } else {
    const float4 *from = reinterpret_cast<const float4 *>(a + base);
    float4 *to = reinterpret_cast<float4 *>(out + base);
    #pragma unroll
    for (int i = 0; i < thread_work / 4; i++) to[threadIdx.x + i * num_threads] = from[threadIdx.x + i * num_threads];
  }
cases:
  - {N: 2500}
