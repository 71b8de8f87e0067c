spec: 1
about: Two pointers change places in each turn.
params: {n: {min: 1, max: 1024}, steps: {min: 0, max: 1000}}
buffers:
  a: {type: float, size: n, space: shared}
  b: {type: float, size: n, space: shared}
launch: {grid: 1, block: n}
kernel: |
  float *from = a, *to = b;
  for (int s = 0; s < steps; s++) { to[threadIdx.x] = from[threadIdx.x]; __syncthreads(); float *t = from; from = to; to = t; }
