spec: 1
about: What is done with two sums over tiles fits its type too.
params: {k: {min: 1, max: 65536}}
buffers:
  a: {type: int8_t, size: k, init: random}
  b: {type: int8_t, size: k, init: random}
  y: {type: int, size: 1}
launch: {grid: 1, block: 1}
kernel: |
  int s = 0, z = 0;
  for (int t = 0; t < k; t += 32) for (int j = t; j < min(k, t + 32); j++) { s += a[j] * b[j]; z += a[j]; }
  y[0] = s - 3 * z;
