spec: 1
about: Two unsigned counters that end by wrapping.
params:
  n: {type: uint32_t, min: 0, max: 1 << 30}
buffers:
  y: {type: int, size: n, write: once}
  z: {type: int, size: n, write: once}
launch: {grid: 1, block: 1}
kernel: |
  for (uint32_t i = n - 1; i < n; i--) y[i] = 0;
  uint32_t left = n;
  while (left-- > 0) z[left] = 0;
