# verify: coverage
# sim: coverage
spec: 1
about: Neither outer loop runs, although the product of their bounds is positive.
params:
  n: {min: 1, max: 100}
  g: {min: -4, max: -1}
  t: {min: -4, max: -1}
buffers:
  out: {type: int, size: n, write: once}
launch: {grid: 1, block: 1}
kernel: |
  for (int a = 0; a < g; a++)
    for (int b = 0; b < t; b++)
      for (int at = a * t + b; at < n; at += g * t) out[at] = 0;
cases:
  - {n: 1, g: -1, t: -1}
