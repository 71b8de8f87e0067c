# proves: race deadlock uninitialized
# slip: group_sync();
# with: if (step != 7) group_sync();
# breaks: race
spec: 1
target: h100
about: Time steps over two global arrays, with a barrier of the whole grid between them.
params:
  n:     {min: 3, max: 1 << 20}
  steps: {min: 1, max: 1000}
buffers:
  a: {type: float, size: n, init: random}
  b: {type: float, size: n}
launch: {grid: 8, block: 64, cooperative: true}
kernel: |
  float *from = a, *to = b;
  for (int step = 0; step < steps; step++) {
    for (int i = blockIdx.x * 64 + threadIdx.x; i < n; i += 512)
      to[i] = from[max(i - 1, 0)] + from[min(i + 1, n - 1)];
    group_sync();
    float *kept = from;
    from = to;
    to = kept;
  }
